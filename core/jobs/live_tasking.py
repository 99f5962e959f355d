"""These jobs write the mission files of a window's plan, and gather the facts for its tasking sheets."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, fields, replace
from functools import cached_property
from pathlib import Path

import geopandas as gpd
import pandas as pd
import shapely

from ..export.dji_models import lacks_payload, preset_name, usual_format
from ..export.settings import ExportSettings
from ..files.rasters.sources import NONE
from ..flight.conditions import Conditions
from ..flight.daylight import at_night, seconds_in_dark
from ..flight.notes import WAY_HOME_CROSSES
from ..flight.plan import Plan, lines_of
from ..flight.radio import hidden_share
from ..flight.resource import Flight, Resource
from ..flight.returning import Briefing, ReturnHeights, briefings_of, returns_of
from ..flight.rules import check
from ..flight.violations import Violation, messages_of
from ..geo.positions import notations
from ..operation.operation import Operation
from ..probability.profile import limits_of
from ..probability.scenario import Scenario
from ..scoring.score import Score
from ..sensing.notes import sensor_lines
from ..sensing.sweeps import sensor_of
from ..values.errors import InputError
from ..values.feedback import SILENT, Feedback
from ..values.mission_formats import FORMATS
from .exporting import Exported, export_mission
from .live_hazards import are_known, opened_beside, passed_over
from .live_plans import ScoredPlan, describe_pairs, lost_link_shadow, profile_of
from .live_team import TeamForm

_AT_THE_IPP_M = 2


@dataclass(frozen=True, kw_only=True)
class ExportForm:
    """An export form holds a window's choices for mission files. Empty text is not given.

    A choice that a plan does not ask for keeps its value, and does not count.
    """

    format: str = ""
    recording: str = "video"
    lost_link: str = ""
    payload: str = ""
    dji_model: str = ""
    level_ground: bool = False
    no_other_hazards: bool = False
    launch_height_m: float | None = None

    def holds_lost_link(self, team: TeamForm) -> bool:
        """Return whether the team's files say what to do on a lost link."""
        return FORMATS[self.format or format_of_team(team)].holds_lost_link

    def action_on_lost_link(self, team: TeamForm) -> str | None:
        """Return the action that the team's files get in place of each drone's own, if any."""
        return self.lost_link if self.lost_link and self.holds_lost_link(team) else None

    def asks_for(self, key: str, scored: ScoredPlan) -> bool:
        """Return whether the files must name a "dji_model" or a "payload" that the plan does not tell."""
        drones = scored.plan.drones
        needs_model = self.format == "wpml" and any(each.aircraft and not preset_name(each.aircraft) for each in drones)
        if key == "dji_model":
            return needs_model
        model = self.dji_model if needs_model else None
        return self.format in ("", "wpml") and any(lacks_payload(each.aircraft, model, each.frame) for each in drones)

    def settings(self, scored: ScoredPlan) -> ExportSettings:
        """Return the choices that count for a plan. Without a format, its aircraft's own app has one."""
        formats = {usual_format(each.aircraft) for each in scored.plan.drones if not each.is_on_foot}
        if not self.format and len(formats) > 1:
            raise InputError("The aircraft fly with different apps. Choose a format that all can use.", "format")
        chosen = self.format or next(iter(formats), usual_format(None))
        has_elevation = scored.setup.scenario.landscape.terrain is not None
        return ExportSettings(
            format=chosen,
            recording=self.recording,
            level_ground=self.level_ground,
            launch_height_m=self.launch_height_m if has_elevation else None,
            lost_link=(self.lost_link or None) if FORMATS[chosen].holds_lost_link else None,
            dji_model=(self.dji_model or None) if self.asks_for("dji_model", scored) else None,
            payload=(self.payload or None) if self.asks_for("payload", scored) else None,
        )


EXPORT_KEYS = tuple(each.name for each in fields(ExportForm))


def format_of_team(team: TeamForm) -> str:
    """Return the format of the app that flies the team's first drone."""
    aircraft = (team.value(index, "aircraft") for index in range(team.count))
    return usual_format(next(filter(None, aircraft), None))


@dataclass(frozen=True, kw_only=True, eq=False)
class SortieSheet:
    """A sortie's sheet has the `flight` as it was planned, and as it is `flown` by the aircraft of its mission files.

    `index` is the flight's in the plan. If it loses its link, `hidden_share` is that of its length which is hidden.
    """

    index: int
    flight: Flight
    flown: Flight
    home: ReturnHeights
    briefing: Briefing
    colour: str
    profile: pd.DataFrame
    hidden_share: float
    lost_link: str
    broken_rules: frozenset[str]

    @property
    def name(self) -> str:
        return self.flight.resource.name

    @property
    def number(self) -> int:
        return self.briefing.sortie

    @property
    def is_on_foot(self) -> bool:
        return self.flight.resource.is_on_foot

    @property
    def crosses_zone(self) -> bool:
        """Return whether an autopilot's straight way home can cross a no-fly zone or a landing place."""
        return self.home.crosses_zone and not self.is_on_foot

    @property
    def returns_above_ceiling(self) -> bool:
        return not self.is_on_foot and self.briefing.return_height_m > (self.flown.resource.ceiling_m or math.inf)

    @property
    def in_the_dark(self) -> tuple[float, float]:
        """Return the minutes that a team on foot walks in the dark, and its sweep width then."""
        return seconds_in_dark(self.flight) / 60, at_night(self.flight.resource).searcher_width_m

    @property
    def launch_notations(self) -> dict[str, str]:
        """Return the launch point in each notation, by the notation's name."""
        return notations(self.briefing.launch)


@dataclass(frozen=True, kw_only=True, eq=False)
class Tasking:
    """A tasking is all that the sheets tell of a scored plan for one `period` of an `incident`.

    The plan has its `name`, the `colours` of its resources, and `notes` on what its score assumes.
    After an export, it has the figures of the files that were `exported` to the `folder`, and that export's `warnings`.
    `lost_link` is the action that is set in place of each drone's own.
    """

    score: Score
    name: str
    colours: Mapping[object, str]
    notes: Sequence[str]
    incident: str
    period: int
    lost_link: str | None = None
    no_other_hazards: bool = False
    settings: ExportSettings | None = None
    folder: Path | None = None
    exported: Exported | None = None
    warnings: Sequence[str] = ()

    @property
    def plan(self) -> Plan:
        return self.score.plan

    @property
    def scenario(self) -> Scenario:
        return self.score.scenario

    @property
    def conflicts(self) -> gpd.GeoDataFrame | None:
        """Return the stretches on which aircraft could collide, or None if there are none."""
        return self.score.conflicts if self.plan.has_aircraft and len(self.score.conflicts) else None

    @cached_property
    def shadow(self) -> gpd.GeoDataFrame | None:
        """Return the hidden stretches of the sorties that lose their link, or None if none does."""
        return lost_link_shadow(self.score)

    @property
    def hidden_share(self) -> float:
        """Return the share of the plan's length that lies in the `shadow`."""
        return 0.0 if self.shadow is None else hidden_share(self.shadow, self.plan.flights)

    @property
    def has_elevation(self) -> bool:
        return self.score.landscape.terrain is not None

    @property
    def conditions(self) -> list[Conditions]:
        """Return the conditions that the aircraft are timed in, each once. Without aircraft, there are none."""
        return list(dict.fromkeys(each.briefing.conditions for each in self.sorties if each.flown.resource.is_aircraft))

    @property
    def ipp_text(self) -> str:
        """Return the IPP in degrees and in MGRS."""
        written = notations(self.scenario.ipp)
        return "; ".join(written[name] for name in ("Degrees", "MGRS") if name in written)

    @property
    def profile_limits(self) -> str:
        """Return the limits of the lost-person profile that the map rests on, if it records one."""
        profile = self.scenario.profile
        return "" if profile is None else limits_of(profile)

    @cached_property
    def sorties(self) -> list[SortieSheet]:
        """Return a sheet for each of the plan's flights."""
        plan = self.plan
        if self.exported is None:
            flown, returns = plan, self._returns[0]
            briefings = briefings_of(flown, returns)
        else:
            flown, returns, briefings = self.exported.plan, self.exported.returns, self.exported.briefings
        shadow, colours = self.shadow, self.colours
        return [
            SortieSheet(
                index=index,
                flight=flight,
                flown=flown.flights[index],
                home=returns[index],
                briefing=briefings[index],
                colour=colours[flight.resource.name],
                profile=profile_of(flight, plan, self.scenario),
                hidden_share=0 if shadow is None else hidden_share(shadow[shadow["sortie"] == number], [flight]),
                lost_link=self.lost_link or flight.resource.lost_link,
                broken_rules=frozenset(
                    each.rule for each in self.violations if (each.drone, each.sortie) == (flight.resource.name, number)
                ),
            )
            for index, (flight, number) in enumerate(zip(plan.flights, plan.sortie_numbers, strict=True))
        ]

    @property
    def other_warnings(self) -> list[str]:
        """Return the warnings of the export and the map, without those that the sheets word for each sortie."""
        own = self._returns[1] if self.exported is None else self.warnings
        worded = messages_of(self.violations)
        warnings = dict.fromkeys([*own, *self.scenario.origin.warnings])
        return [text for text in warnings if not text.startswith(WAY_HOME_CROSSES) and text not in worded]

    def broken_rules(self, sorties: Sequence[SortieSheet]) -> list[str]:
        """Return a message for each rule that these sorties break."""
        keys = {(each.briefing.drone, each.number) for each in sorties}
        return messages_of([each for each in self.violations if (each.drone, each.sortie) in keys])

    def hazards_of(self, sorties: Sequence[SortieSheet]) -> tuple[list[str], list[str], bool]:
        """Return the hazards that these sorties pass over, the opened ones, and whether the map tells all."""
        scenario, flights = self.scenario, [each.flight for each in sorties]
        hazards = scenario.landscape.hazards
        return passed_over(hazards, flights), opened_beside(hazards, flights), are_known(scenario, flights)

    def colliding_pairs(self, sorties: Sequence[SortieSheet]) -> str:
        """Return the pairs of drones that could collide, of which one flies any of these sorties."""
        if (conflicts := self.conflicts) is None:
            return ""
        names = {each.name for each in sorties}
        return describe_pairs(conflicts[conflicts["drone"].isin(names) | conflicts["other_drone"].isin(names)])

    def layers(self, launch_label: str) -> dict[str, gpd.GeoDataFrame]:
        """Return the layers "paths", "launches", "zones" and "searched" for the sheets' maps. Any may be empty.

        A path has the number of its `sheet`. Launch points at the IPP are left out, and several say who starts there.
        """
        scenario, plan = self.scenario, self.plan

        def layer(shapes: Sequence[shapely.Geometry]) -> gpd.GeoDataFrame:
            return gpd.GeoDataFrame({"number": range(len(shapes))}, geometry=list(shapes), crs=scenario.crs)

        starts: dict[shapely.Point, list[str]] = {}
        for name, flights in plan.by_drone.items():
            starts.setdefault(shapely.Point(flights[0].xy[0].round()), []).append(name)
        away = [point for point in starts if point.distance(shapely.Point(scenario.ipp_xy)) > _AT_THE_IPP_M]
        labels = [launch_label if len(starts) == 1 else f"{launch_label}: {', '.join(starts[each])}" for each in away]
        paths = layer([flight.line for flight in plan.flights])
        return {
            "paths": paths.assign(sheet=paths["number"] + 1, drone=[drone.name for drone in plan.drones]),
            "launches": layer(away).assign(label=labels),
            "zones": layer([] if plan.zones is None else [plan.zones]),
            "searched": layer([lines_of(period.flights) for period in Operation.of(scenario, SILENT).periods]),
        }

    @cached_property
    def violations(self) -> Sequence[Violation]:
        """Return the rules that the plan breaks, or that its mission files break if there are any."""
        if self.exported is not None:
            return self.exported.violations
        if self.lost_link is None:
            return self.score.violations
        return check(self.plan, self.score.landscape, lost_link=self.lost_link, conflicts=self.score.conflicts)

    @cached_property
    def _returns(self) -> tuple[list[ReturnHeights], list[str]]:
        """Return the return heights of a plan that was not exported, and the warnings about them."""
        warnings: list[str] = []
        return returns_of(self.plan, self.score.landscape, Feedback(warn=warnings.append)), warnings


def tasking_of(
    scored: ScoredPlan, incident: str, period: int, lost_link: str | None, no_other_hazards: bool
) -> Tasking:
    """Return the tasking of a window's plan, and refuse a plan without lines."""
    if scored.score is None:
        raise InputError("This layer has no lines yet. Draw some, or choose another plan.")
    return Tasking(
        score=scored.score,
        name=scored.name,
        colours=scored.colours,
        notes=scored.notes,
        incident=incident,
        period=period,
        lost_link=lost_link,
        no_other_hazards=no_other_hazards,
    )


def broken_rules(scored: ScoredPlan, lost_link: str | None) -> list[str]:
    """Return a message for each rule that a plan breaks with this action on a lost link. None is each drone's own."""
    return messages_of(scored.violations(lost_link))


def describe_sensor(resource: Resource) -> tuple[str, float]:
    """Return the figures of a camera or of a team on foot, which are empty for a plain disc, and the swath."""
    return " ".join(sensor_lines(resource)), sensor_of(resource).swath_m


def write_missions(
    scored: ScoredPlan, tasking: Tasking, form: ExportForm, folder: Path, prefix: str, feedback: Feedback
) -> Tasking:
    """Write a plan's mission files under names that start with `prefix`, and return its tasking with their figures."""
    settings = form.settings(scored)
    warnings: list[str] = []
    files = export_mission(
        scored.as_planned(),
        folder,
        scenario=scored.setup.scenario,
        hazards=NONE if form.no_other_hazards else None,
        prefix=prefix,
        feedback=feedback.recording(warnings),
        **asdict(settings),
    )
    written = replace(tasking, settings=settings, lost_link=settings.lost_link)
    return replace(written, folder=folder, exported=files.exported, warnings=tuple(warnings))
