"""A tasking is all that the sheets tell of the sorties and assignments that are handed out."""

from __future__ import annotations

import math
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import TypeAlias

import geopandas as gpd
import pandas as pd
import shapely

from ..export.app_advice import SEVERAL_FILES
from ..export.mission_files import MissionFile, rates_mps
from ..export.settings import ExportSettings
from ..flight.assignment import Assignment
from ..flight.conditions import Conditions
from ..flight.daylight import at_night, seconds_in_dark
from ..flight.layers.assignment_layer import assignment_layer
from ..flight.layers.searched_areas import without_areas
from ..flight.notes import WAY_HOME_CROSSES
from ..flight.plan import Plan, lines_of
from ..flight.radio import hidden_share
from ..flight.resource import Flight, Resource
from ..flight.returning import Briefing, ReturnHeights, briefings_of, returns_of
from ..flight.rules import check
from ..flight.violations import Violation, concerning, messages_of
from ..geo.positions import notations
from ..operation.operation import Operation
from ..probability.profile import limits_of
from ..probability.scenario import Scenario
from ..reports.palette import team_colours
from ..scoring.score import Score
from ..sensing.notes import sensor_lines
from ..sensing.sweeps import sensor_of
from ..values.errors import InputError
from ..values.feedback import SILENT, Feedback
from ..values.sortie_states import ASSIGNMENT, SORTIE, TASKED, UNDER_WAY
from .assignment_sheets import AssignmentSheet, assignment_sheets
from .exporting import Exported
from .live_hazards import are_known, opened_beside, passed_over
from .live_plans import describe_pairs, lost_link_shadow, profile_of
from .scores import score_paths

Task: TypeAlias = tuple[str, int, str]
"""A task is told by the name of its drone or team, its number, and its kind: "sortie" or "assignment"."""

_AT_THE_IPP_M = 2


@dataclass(frozen=True, kw_only=True, eq=False)
class WrittenFiles:
    """These are the files of one format, which were `exported` by the `settings` into a `folder` of the tasking's."""

    settings: ExportSettings
    folder: Path
    exported: Exported
    warnings: Sequence[str]


@dataclass(frozen=True, kw_only=True, eq=False)
class SortieSheet:
    """A sortie's sheet has the `flight` as it was planned, and as it is `flown` by the aircraft of its mission files.

    `index` is the flight's in the plan. If it loses its link, `hidden_share` is that of its length which is hidden.
    Its files are among those that were `written`, if it has any.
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
    written: WrittenFiles | None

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
    def files(self) -> list[MissionFile]:
        """Return its mission files, in the order in which they are flown."""
        if self.written is None:
            return []
        extension = self.written.settings.limits.extension
        return [each for each in self.written.exported.files if each.name + extension in self.briefing.files]

    @property
    def rates_mps(self) -> tuple[float, float]:
        """Return the climb rate and the descent rate by which an aircraft is timed."""
        return rates_mps(self.flown.resource)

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
    """A tasking hands out what has not begun of a plan and of the `assignments`, for one `period` of an `incident`.

    With `only`, it hands out just those tasks. The `score` is the plan's, and None without one. The plan has its
    `name`, the `colours` of its resources, and `notes` on what its score assumes.
    `lost_link` is the action that is set in place of each drone's own. After an export, it has the figures of the
    files that were `written` under the `folder`, and the names of the `assignment_files` by the assignments' indices.
    A window also knows the drones that have `failed`, the tasks that its logs show to be `over`, and the titles of the
    sorties that are `withdrawn`, by the folder of their files.
    """

    scenario: Scenario
    score: Score | None
    name: str
    colours: dict[object, str]
    notes: Sequence[str]
    incident: str
    period: int
    description: str = ""
    assignments: Sequence[Assignment] = ()
    only: Collection[Task] | None = None
    lost_link: str | None = None
    no_other_hazards: bool = False
    folder: Path | None = None
    written: Sequence[WrittenFiles] = ()
    assignment_files: dict[int, str] = field(default_factory=dict)
    failed: Sequence[str] = ()
    over: Collection[Task] = ()
    withdrawn: dict[str, list[str]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if not self.open_flights and not self.open_assignments:
            which = "Every sortie and assignment" if self.only is None else "What you chose"
            raise InputError(f"{which} is under way or over, so there is nothing to hand out. Plan what is left first.")

    @cached_property
    def plan(self) -> Plan:
        return Plan(crs=self.scenario.crs, flights=()) if self.score is None else without_areas(self.score.plan)

    @cached_property
    def probability(self) -> float:
        """Return the POS of the plan and the assignments together."""
        if self.score is not None and not self.assignments:
            return self.score.probability
        layer = assignment_layer(self.assignments, self.scenario.crs)
        paths = None if self.score is None else self.plan
        return float(score_paths(self.scenario, paths, assignments=layer, feedback=SILENT).probability)

    @cached_property
    def open_flights(self) -> dict[int, tuple[str, int]]:
        """Return the drone and the number of each sortie that is handed out, by its index in the plan."""
        return {
            index: (flight.resource.name, number)
            for index, (flight, number) in enumerate(zip(self.plan.flights, self.plan.sortie_numbers, strict=True))
            if not flight.has_begun and self._is_chosen((flight.resource.name, number, SORTIE))
        }

    @cached_property
    def open_assignments(self) -> dict[int, Assignment]:
        """Return the assignments that are handed out, by their indices."""
        return {
            index: each
            for index, each in enumerate(self.assignments)
            if not each.has_begun and self._is_chosen((each.name, each.sortie, ASSIGNMENT))
        }

    def _is_chosen(self, task: Task) -> bool:
        return self.only is None or task in self.only

    @property
    def has_overview(self) -> bool:
        """Return whether the sheets begin with an overview. One chosen task has none, unless any is withdrawn."""
        return self.only is None or bool(self.withdrawn) or len(self.open_flights) + len(self.open_assignments) > 1

    @property
    def begun(self) -> int:
        """Return how many sorties and assignments are under way or over."""
        return sum(each.has_begun for each in self.plan.flights) + sum(each.has_begun for each in self.assignments)

    @property
    def still_out(self) -> dict[Task, str]:
        """Return the state of each task that gets no sheet now, and is under way or was tasked earlier."""
        flights = zip(self.plan.flights, self.plan.sortie_numbers, strict=True)
        states = {(each.resource.name, number, SORTIE): each.state for each, number in flights if not each.is_over}
        states |= {(each.name, each.sortie, ASSIGNMENT): each.state for each in self.assignments if not each.is_over}
        return {
            task: state
            for task, state in states.items()
            if task not in self.over and (state == UNDER_WAY or (state == TASKED and not self._is_chosen(task)))
        }

    @property
    def file_names(self) -> list[str]:
        """Return the mission files and the assignments' files, by their paths within the `folder`."""
        names = [
            (each.written.folder / name).as_posix()
            for each in self.sorties
            if each.written is not None
            for name in each.briefing.files
        ]
        return [*names, *self.assignment_files.values()]

    @property
    def conflicts(self) -> gpd.GeoDataFrame | None:
        """Return the stretches on which aircraft could collide, or None if there are none."""
        if self.score is None or not self.plan.has_aircraft or self.score.conflicts.empty:
            return None
        return self.score.conflicts

    @cached_property
    def shadow(self) -> gpd.GeoDataFrame | None:
        """Return the hidden stretches of the sorties that lose their link, or None if none does."""
        return None if self.score is None else lost_link_shadow(self.score)

    @property
    def hidden_share(self) -> float:
        """Return the share of the plan's length that lies in the `shadow`."""
        return 0.0 if self.shadow is None else hidden_share(self.shadow, self.plan.flights)

    @property
    def has_elevation(self) -> bool:
        return self.scenario.landscape.terrain is not None

    @property
    def conditions(self) -> list[Conditions]:
        """Return the conditions that the aircraft are timed in, each once. Without aircraft, there are none."""
        return list(dict.fromkeys(each.briefing.conditions for each in self.sorties if each.flown.resource.is_aircraft))

    @property
    def conditions_of_the_day(self) -> list[Conditions]:
        """Return the conditions of all of the plan's aircraft, also of those that are not handed out."""
        return list(dict.fromkeys(drone.conditions for drone in self.plan.drones if drone.is_aircraft))

    def in_the_air_with(self, sortie: SortieSheet) -> list[Resource]:
        """Return the other drones that are due in the air during a sortie."""
        timed = self.written[0].exported.plan if self.written else self.plan
        own = timed.flights[sortie.index]
        others = (each for each in timed.flights if not each.is_over and not each.resource.is_on_foot)
        beside = {
            each.resource.name: each.resource
            for each in others
            if each.start_s < own.end_s and own.start_s < each.end_s
        }
        return [drone for name, drone in beside.items() if name != sortie.name]

    def drones_over(self, sheet: AssignmentSheet) -> list[str]:
        """Return the names of the drones that are still to fly over an assignment."""
        flights = (each for each in self.plan.flights if not each.is_over and not each.resource.is_on_foot)
        return list(
            dict.fromkeys(each.resource.name for each in flights if each.line.intersects(sheet.assignment.area))
        )

    def teams_under(self, sortie: SortieSheet) -> list[Resource]:
        """Return the teams whose unfinished assignments a sortie flies over."""
        under = (each for each in self.assignments if not each.is_over and each.area.intersects(sortie.flight.line))
        return list({each.name: each.resource for each in under}.values())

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
        """Return a sheet for each sortie that is handed out."""
        return [self._sheet(index, number) for index, (_, number) in self.open_flights.items()]

    def _sheet(self, index: int, number: int) -> SortieSheet:
        plan, flight, shadow = self.plan, self.plan.flights[index], self.shadow
        written = next((each for each in self.written if each.exported.briefings[index].files), None)
        if (timed_by := written or next(iter(self.written), None)) is None:
            flown, returns = plan, self._returns[0]
            briefings = briefings_of(flown, returns)
        else:
            flown, returns, briefings = timed_by.exported.plan, timed_by.exported.returns, timed_by.exported.briefings
        lost_link = self.lost_link if written is None else written.settings.lost_link
        return SortieSheet(
            index=index,
            flight=flight,
            flown=flown.flights[index],
            home=returns[index],
            briefing=briefings[index],
            colour=self.colours[flight.resource.name],
            profile=profile_of(flight, plan, self.scenario),
            hidden_share=0 if shadow is None else hidden_share(shadow[shadow["sortie"] == number], [flight]),
            lost_link=lost_link or flight.resource.lost_link,
            written=written,
        )

    @cached_property
    def teams(self) -> list[AssignmentSheet]:
        """Return a sheet for each assignment that is handed out."""
        colours = team_colours(each.name for each in self.assignments)
        sheets = assignment_sheets(self.open_assignments, self.scenario, colours)
        return [replace(each, file=self.assignment_files.get(each.index, "")) for each in sheets]

    @property
    def other_warnings(self) -> list[str]:
        """Return the warnings of the exports and the map, without those that the sheets word for each sortie."""
        own = [text for each in self.written for text in each.warnings] if self.written else self._returns[1]
        return self._unworded([*own, *self.scenario.origin.warnings])

    def warnings_of(self, sortie: SortieSheet) -> list[str]:
        """Return the notes on the plan, and the warnings of a sortie's export, that are not about others alone."""
        own = sortie.written.warnings if sortie.written else () if self.written else self._returns[1]
        if len(sortie.briefing.files) < 2:
            own = [text for text in own if text != SEVERAL_FILES]

        def is_about_others(text: str) -> bool:
            named = [
                name
                for name in self.plan.by_drone
                if re.search(rf"[Dd]rone (?:[^,.:]+, )*{re.escape(name)}(?!\w)", text)
            ]
            return "teams on foot (" in text or (bool(named) and sortie.name not in named)

        return [text for text in self._unworded([*self.notes, *own]) if not is_about_others(text)]

    def _unworded(self, warnings: Sequence[str]) -> list[str]:
        worded = messages_of(self.violations)
        return [
            text for text in dict.fromkeys(warnings) if not text.startswith(WAY_HOME_CROSSES) and text not in worded
        ]

    def violations_of(self, sortie: SortieSheet) -> list[Violation]:
        """Return each breach of a rule by one sortie."""
        return [each for each in self.violations if (each.drone, each.sortie) == (sortie.name, sortie.number)]

    @property
    def broken_rules(self) -> list[str]:
        """Return a message for each rule that is broken."""
        return messages_of(self.violations)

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

    def layers(self, launch_label: str, start_label: str) -> dict[str, gpd.GeoDataFrame]:
        """Return the layers for the sheets' maps by their names. Any may be empty.

        What belongs to a task has the number of its `sheet`. Launch points at the IPP are left out, and several say who
        starts there.
        """
        scenario, plan, teams = self.scenario, self.plan, self.teams

        def layer(shapes: Sequence[shapely.Geometry], **fields: Sequence[object]) -> gpd.GeoDataFrame:
            return gpd.GeoDataFrame({"number": range(len(shapes)), **fields}, geometry=list(shapes), crs=scenario.crs)

        starts: dict[shapely.Point, dict[str, None]] = {}
        for index, (name, _) in self.open_flights.items():
            starts.setdefault(shapely.Point(plan.flights[index].xy[0].round()), {})[name] = None
        away = [point for point in starts if point.distance(shapely.Point(scenario.ipp_xy)) > _AT_THE_IPP_M]
        labels = [launch_label if len(starts) == 1 else f"{launch_label}: {', '.join(starts[each])}" for each in away]
        shadow = self.shadow
        sheets = {sortie: index + 1 for index, sortie in self.open_flights.items()}
        shadow_sheets = (
            []
            if shadow is None
            else [sheets.get(each, 0) for each in zip(shadow["drone"], shadow["sortie"], strict=True)]
        )
        corners = [(each, side) for each in teams for side in each.sides]
        routed = [each for each in teams if each.assignment.route is not None]
        barring = [each for each in teams if not each.barred.is_empty]
        walking = [each for each in teams if each.walk_in is not None]
        return {
            "paths": layer(
                [flight.line for flight in plan.flights],
                sheet=range(1, len(plan.flights) + 1),
                drone=[drone.name for drone in plan.drones],
                is_open=[index in self.open_flights for index in range(len(plan.flights))],
            ),
            "shadow": layer([] if shadow is None else shadow.geometry, sheet=shadow_sheets),
            "launches": layer(away, label=labels),
            "areas": layer(
                [each.area for each in self.assignments],
                sheet=[len(plan.flights) + index + 1 for index in range(len(self.assignments))],
                drone=[each.name for each in self.assignments],
                label=[f"{each.name} {each.sortie}" for each in self.assignments],
                is_edged=[
                    index in self.open_assignments and each.route is None for index, each in enumerate(self.assignments)
                ],
            ),
            "routes": layer(
                [each.assignment.route for each in routed],
                sheet=list(map(self.number_of, routed)),
                drone=[each.name for each in routed],
            ),
            "barred": layer([each.barred for each in barring], sheet=list(map(self.number_of, barring))),
            "corners": layer(
                [shapely.Point(side.xy) for _, side in corners],
                sheet=[self.number_of(each) for each, _ in corners],
                label=[side.corner for _, side in corners],
            ),
            "starts": layer(
                [shapely.Point(each.assignment.approach.xy[0]) for each in teams],
                sheet=list(map(self.number_of, teams)),
                label=[start_label] * len(teams),
            ),
            "walks": layer([each.walk_in for each in walking], sheet=list(map(self.number_of, walking))),
            "zones": layer([] if plan.zones is None else [plan.zones]),
            "searched": layer([lines_of(period.flights) for period in Operation.of(scenario, SILENT).periods]),
        }

    def number_of(self, sheet: SortieSheet | AssignmentSheet) -> int:
        """Return the number by which the `layers` and the layout's ids tell a sheet."""
        return sheet.index + 1 + (len(self.plan.flights) if isinstance(sheet, AssignmentSheet) else 0)

    @cached_property
    def violations(self) -> Sequence[Violation]:
        """Return the rules that the sorties break, or that their mission files break if there are any."""
        if self.written:
            return list(dict.fromkeys(found for each in self.written for found in each.exported.violations))
        if (score := self.score) is None:
            return []
        found = score.violations
        if self.lost_link is not None:
            found = check(self.plan, score.landscape, lost_link=self.lost_link, conflicts=score.conflicts)
        return concerning(found, set(self.open_flights.values()), score.conflicts)

    @cached_property
    def _returns(self) -> tuple[list[ReturnHeights], list[str]]:
        """Return the return heights of a plan that was not exported, and the warnings about them."""
        warnings: list[str] = []
        if self.score is None:
            return [], warnings
        return returns_of(self.plan, self.score.landscape, Feedback(warn=warnings.append)), warnings


def describe_sensor(resource: Resource) -> tuple[str, float]:
    """Return the figures of a camera or of a team on foot, which are empty for a plain disc, and the swath."""
    return " ".join(sensor_lines(resource)), sensor_of(resource).swath_m
