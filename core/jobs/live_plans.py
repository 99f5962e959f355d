"""These jobs plan and score for a window, on its `Setup`."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from ..files.rasters.raster import write_geotiff
from ..flight.height_profile import height_profile
from ..flight.layers.drone_names import drone_names
from ..flight.layers.plan_fields import PLAN_FIELDS, cells_of, label_of
from ..flight.layers.plan_from_layer import plan_from_layer
from ..flight.layers.plan_to_layer import sortie_layer
from ..flight.mission import Mission
from ..flight.notes import aircraft_names
from ..flight.plan import Plan
from ..flight.radio import hidden_share, lost_links
from ..flight.resource import Flight
from ..flight.rules import check
from ..flight.violations import Violation, summaries_of
from ..geo.projection import to_xy
from ..planning.comparison import differences
from ..probability.scenario import Scenario
from ..reports.palette import line_colours
from ..scoring.bound import bound_over_time
from ..scoring.live import LiveScore
from ..scoring.overlays import legs_in_zones, over_budget, timed_pieces, unsearched, ways_home
from ..scoring.score import Score
from ..scoring.scoring import score_plan
from ..sensing.detection import outline
from ..sensing.searched import earlier_periods
from ..values.clock_times import clock_text, describe_moment
from ..values.errors import InputError
from ..values.feedback import SILENT, Feedback
from ..values.planners import planner_names
from ..values.typed_text import name_key
from ..values.vocabulary import MOUNTAIN_PLANNERS
from .hazards import known_hazards
from .live_day import on_the_day
from .live_maps import with_features
from .live_setup import Setup
from .plans import make_plan

OPTIMISED = "optimised"
_MOST_PAIRS = 6
STILL_NOW_S = 15 * 60
"""A plan that was made for the present is timed anew once it is this old."""
_RULES_WITH_A_PLACE = ("hazard", "link", "way home", "ground", "battery", "light", "ceiling", "height limit", "range")
"""Where these are broken, the map gets a mark. Zones and conflicts have bands instead."""


@dataclass(frozen=True, kw_only=True, eq=False)
class ScoredPlan:
    """A scored plan has all that a window shows of it. Its `score` is None if it has no lines.

    One that was read from a `layer` keeps that, with the ids of its features. The `notes` say how the plan differs from
    the setup, and what its score assumes. A plan that was tasked for another setup `is_out_of_date`. The shapes are WKB
    in the scenario's CRS, and each flight has one of the `profiles`. The `shadow` has the hidden stretches of the
    sorties that lose their link. Those of the others are too short to matter.
    """

    name: str
    setup: Setup
    live: LiveScore
    score: Score | None = None
    layer: gpd.GeoDataFrame | None = None
    feature_ids: Sequence[int] = ()
    notes: Sequence[str] = ()
    is_out_of_date: bool = False
    swath: bytes = b""
    ways_home: bytes = b""
    excess: bytes = b""
    in_zones: bytes = b""
    too_near: bytes = b""
    shadow: gpd.GeoDataFrame | None = None
    probability_with_link: float | None = None
    summaries: Sequence[str] = ()
    profiles: Sequence[pd.DataFrame] = ()
    _violations: dict[str, list[Violation]] = field(default_factory=dict, repr=False)

    @property
    def plan(self) -> Plan:
        return self.live.plan

    @property
    def conflicts(self) -> gpd.GeoDataFrame | None:
        """Return the stretches on which aircraft could collide, or None if there are none."""
        if self.score is None or not self.plan.has_aircraft or self.score.conflicts.empty:
            return None
        return self.score.conflicts

    @property
    def out_of_sight(self) -> bytes:
        """Return the `shadow` as one shape."""
        return b"" if self.shadow is None else shapely.MultiLineString(list(self.shadow.geometry)).wkb

    @property
    def hidden_share(self) -> float:
        """Return the share of the plan's length that lies in the `shadow`."""
        return 0.0 if self.shadow is None else hidden_share(self.shadow, self.plan.flights)

    @property
    def faults(self) -> list[tuple[tuple[float, float], str]]:
        """Return the x and y of each place at which a rule is broken, with a few words on it."""
        violations = [each for each in self.violations() if each.rule in _RULES_WITH_A_PLACE]
        return [(to_xy(each.place, self.plan.crs), each.summary) for each in violations]

    def violations(self, lost_link: str | None = None) -> Sequence[Violation]:
        """Return the rules that the plan breaks, if need be with another action on a lost link than its drones' own."""
        if self.score is None:
            return []
        if lost_link is None or all(each.lost_link == lost_link for each in self.plan.drones):
            return self.score.violations
        if lost_link not in self._violations:
            score = self.score
            found = check(score.plan, score.landscape, lost_link=lost_link, conflicts=score.conflicts)
            self._violations[lost_link] = found
        return self._violations[lost_link]

    @property
    def colours(self) -> dict[object, str]:
        """Return the colour of each of the team's resources, and then of any others that the plan has."""
        return line_colours([*self.setup.names, *self.plan.by_drone])

    def lines(self) -> gpd.GeoDataFrame:
        """Return a line for each sortie, with all that the plan records and nothing that editing would make untrue."""
        return _plain_lines(self.plan)

    def as_planned(self) -> Plan:
        """Return the plan as one that is still to be flown. Logs and mission files count as plain lines in it."""
        is_from_files = any(each.is_recorded or each.has_own_heights or each.sight for each in self.plan.flights)
        if is_from_files or self.plan.unfit_to_clear is not None:
            return plan_from_layer(self.lines(), self.setup.scenario.landscape, Mission(), SILENT)
        return self.plan.decided()

    def flight_of(self, feature_id: int | None) -> Flight | None:
        """Return the last flight of a feature, if its drone flies no other after it."""
        last_flights = (flights[-1] for flights in self.plan.by_drone.values())
        return next((flight for flight in last_flights if self.feature_ids[flight.row] == feature_id), None)

    def heights(self, index: int) -> tuple[str, pd.DataFrame]:
        """Return the name of the team's resource at `index`, and the height profile of all its sorties in a row.

        If the plan lacks that resource, another of the plan's stands in.
        """
        names = list(self.plan.by_drone)
        wanted = self.setup.mission.name_of(index)
        name = wanted if wanted in names else names[index % len(names)]
        sorties = [each for each, drone in zip(self.profiles, self.plan.drones, strict=True) if drone.name == name]
        starts_km = np.cumsum([0, *(each["distance_km"].iloc[-1] for each in sorties[:-1])])
        shifted = [
            each.assign(distance_km=each["distance_km"] + km) for each, km in zip(sorties, starts_km, strict=True)
        ]
        return name, pd.concat(shifted)

    def playback(self) -> gpd.GeoDataFrame:
        """Return the flights in pieces of even speed, each with its times and its swath."""
        return timed_pieces(self.plan, self.setup.scenario.landscape)


@dataclass(frozen=True, eq=False)
class Sketch:
    """A sketch has the bare lines of a first draft, to be shown while that is scored."""

    setup: Setup
    lines: gpd.GeoDataFrame
    colours: dict[object, str]


def planners_in_order(setup: Setup, chosen: str, compares: bool) -> list[str]:
    """Return the planners to run, in their order: optimised, any that is `chosen`, and for a comparison all others."""
    if setup.why_grounded:
        return []
    patterns = [name for name in planner_names() if name != OPTIMISED and (compares or name == chosen)]
    return [OPTIMISED, *patterns]


def upper_bound_of(setup: Setup, _feedback: Feedback) -> pd.DataFrame:
    """Return the most that any plan of a setup can find, over time."""
    scenario, _ = setup.own_copies()
    return bound_over_time(scenario, setup.mission_in_service.of_drones())


def run_planner(
    setup: Setup,
    planner: str,
    features_file: Path | None,
    show_sketch: Callable[[Sketch], None],
    show_draft: Callable[[ScoredPlan], None],
    feedback: Feedback,
) -> Plan:
    """Return a planner's plan. Only optimised has a first draft, and warns, since its warnings stand for all."""
    if planner == "trails":
        setup = replace(setup, scenario=with_features(setup.scenario, features_file))
    if planner != OPTIMISED:
        return _planned(setup, planner, replace(feedback, warn=SILENT.warn))

    def show(draft: Plan) -> None:
        lines = gpd.GeoDataFrame(
            {"drone": [each.name for each in draft.drones], "sortie": draft.sortie_numbers},
            geometry=[each.line for each in draft.flights],
            crs=draft.crs,
        )
        show_sketch(Sketch(setup, lines, line_colours(setup.names)))
        show_draft(score_planned("", draft, setup, replace(SILENT, is_cancelled=feedback.is_cancelled)))

    return _planned(setup, planner, feedback, preview=show)


def use_what_is_left(drawn: ScoredPlan, feedback: Feedback) -> gpd.GeoDataFrame:
    """Return the lines of a plan that optimised has continued from the ends of the drawn ones."""
    setup = drawn.setup
    return _plain_lines(_with_launches(_planned(setup, OPTIMISED, feedback, after=drawn.as_planned()), setup))


def _plain_lines(plan: Plan) -> gpd.GeoDataFrame:
    layer = sortie_layer(plan)
    return layer[[*(name for name in PLAN_FIELDS if name in layer), "geometry"]]


def _planned(setup: Setup, planner: str, feedback: Feedback, **options: Any) -> Plan:
    setup.check_flyable()
    scenario, zones = setup.own_copies()
    return make_plan(scenario, planner, setup.mission_in_service, no_fly=zones, feedback=feedback, **options)


def is_repeat(plan: Plan, earlier: Sequence[Plan]) -> bool:
    """Return whether contour or trails found nothing to follow, and flew the pattern of an earlier plan."""

    def routes(of: Plan) -> list[bytes]:
        return [flight.xy.tobytes() for flight in of.flights]

    return plan.planner in MOUNTAIN_PLANNERS and routes(plan) in map(routes, earlier)


def score_planned(name: str, plan: Plan, setup: Setup, feedback: Feedback) -> ScoredPlan:
    """Score a planner's plan as it is."""
    return _scored(name, _with_launches(plan, setup), setup, [], feedback)


def score_layer(
    name: str,
    layer: gpd.GeoDataFrame,
    feature_ids: Sequence[int],
    setup: Setup,
    tasked_for: str | None,
    feedback: Feedback,
) -> ScoredPlan:
    """Score a layer of lines as it records them, with any hazards. The team serves for what it does not record.

    The wind, the start and the launch points are the setup's. The plan in force keeps its own, since its pilots have
    them: `tasked_for` is then the fingerprint of the setup for which it was made.
    """
    is_in_force = tasked_for is not None
    if not is_in_force:
        setup.check_flyable()
    scenario = setup.scenario
    if (layer.geometry.isna() | layer.geometry.is_empty).all():
        return plan_without_lines(name, setup)
    is_out_of_date = tasked_for not in (None, setup.fingerprint)
    hazards, _ = known_hazards(layer, scenario, scenario.crs)
    if hazards is not scenario.landscape.hazards:
        setup = replace(setup, scenario=scenario.with_hazards(hazards))
    warnings: list[str] = []
    lines = layer if is_in_force else on_the_day(layer, setup.mission)
    plan = _plan_of_layer(lines, setup, replace(feedback, warn=warnings.append))
    scored = _scored(name, plan if is_in_force else _with_launches(plan, setup), setup, warnings, feedback)
    return replace(
        scored,
        notes=warnings if is_in_force else scored.notes,
        layer=layer,
        feature_ids=feature_ids,
        is_out_of_date=is_out_of_date,
    )


def plan_without_lines(name: str, setup: Setup) -> ScoredPlan:
    nothing = Plan(crs=setup.scenario.crs, flights=(), zones=setup.no_fly, all_zones=setup.zones)
    return ScoredPlan(name=name, setup=setup, live=LiveScore(setup.scenario, nothing, setup.mission))


def as_handed_out(scored: ScoredPlan, now: datetime) -> ScoredPlan:
    """Return a plan that was made for now with the present as its start, unless its own is near that.

    It is refused if a colour camera would then be out after dusk.
    """
    setup, start = scored.setup, scored.plan.start
    if not setup.starts_now or start is None or abs(now.timestamp() - start.timestamp()) <= STILL_NOW_S:
        return scored
    now = now.astimezone(start.tzinfo)
    flights = tuple(replace(each, resource=replace(each.resource, start=now)) for each in scored.plan.flights)
    setup = replace(setup, mission=replace(setup.mission, start=now))
    later = _scored(scored.name, replace(scored.plan, flights=flights), setup, [], SILENT)
    if any(each.rule == "light" for each in later.violations()):
        raise InputError(
            f"“{scored.name}” was planned for {describe_moment(start)}. From now, at {clock_text(now)}, a colour "
            "camera would fly in the dark. Press Now on the page Team to plan anew, or type the start there.",
            "start",
        )
    return replace(later, layer=scored.layer, feature_ids=scored.feature_ids, is_out_of_date=scored.is_out_of_date)


def _scored(name: str, plan: Plan, setup: Setup, warnings: list[str], feedback: Feedback) -> ScoredPlan:
    """Return a plan with its score and its overlays. The score's warnings are added to `warnings`, as notes."""
    scenario, mission = setup.scenario, setup.mission
    landscape = scenario.landscape
    score = score_plan(scenario, plan, mission, setup.persons, "exact", replace(feedback, warn=warnings.append))
    return ScoredPlan(
        name=name,
        setup=setup,
        live=LiveScore(scenario, plan, mission, feedback),
        score=score,
        notes=[*differences(plan, scenario, mission), *warnings],
        swath=outline(plan.flights, rough=True, landscape=landscape).wkb,
        ways_home=shapely.MultiLineString(ways_home(plan.flights)).wkb,
        excess=over_budget(plan, mission, landscape).wkb,
        in_zones=legs_in_zones([(flight.xy, flight.resource) for flight in plan.flights], setup.no_fly).wkb,
        too_near=shapely.MultiLineString(list(score.conflicts.geometry)).wkb if plan.has_aircraft else b"",
        shadow=lost_link_shadow(score),
        probability_with_link=score.probability_with_link,
        summaries=summaries_of([each for each in score.violations if each.rule != "separation"]),
        profiles=[profile_of(flight, plan, scenario) for flight in plan.flights],
    )


def lost_link_shadow(score: Score) -> gpd.GeoDataFrame | None:
    """Return the hidden stretches of the sorties that lose their link, or None if none does."""
    plan, shadow = score.plan, score.radio_shadow
    lost = {(plan.drones[index].name, plan.sortie_numbers[index]) for index in lost_links(plan, score.landscape)}
    return shadow[[each in lost for each in zip(shadow["drone"], shadow["sortie"], strict=True)]] if lost else None


def profile_of(flight: Flight, plan: Plan, scenario: Scenario) -> pd.DataFrame:
    """Return a flight's height profile, in which a team on foot keeps to the ground."""
    heights = height_profile(flight, scenario.landscape, plan.zones)
    return heights.assign(drone_m=heights["ground_m"]) if flight.resource.is_on_foot else heights


def index_in_team(label: str, names: Sequence[str]) -> int | None:
    """Return the index of the resource that a line's label stands for: by its name, or else by its number.

    A number may lie beyond the team. Any other label gives None.
    """
    keys = [name_key(name) for name in names]
    if name_key(label) in keys:
        return keys.index(name_key(label))
    return int(label) - 1 if label.isdecimal() and int(label) > 0 else None


def _indices_in_team(labels: Sequence[str], setup: Setup) -> list[int]:
    """Return for each of a plan's drones the resource whose settings it takes. A stranger goes by its order."""
    indices = [index_in_team(label, setup.names) for label in labels]
    return [(order if index is None else index) % len(setup.team) for order, index in enumerate(indices)]


def _plan_of_layer(layer: gpd.GeoDataFrame, setup: Setup, feedback: Feedback) -> Plan:
    """Return a layer's plan under the team's names, and with its zones beside the layer's."""
    scenario, mission = setup.scenario, setup.mission
    usual, drone_field = mission, None
    if mission.team is not None:
        if all(mission.index_of(label_of(cell)) is not None for cell in cells_of(layer, "drone")):
            drone_field = "drone"
        indices = _indices_in_team(list(dict.fromkeys(drone_names(layer, drone_field, SILENT))), setup)
        usual = replace(mission, team=[mission.row_of(index) for index in indices], drones=len(indices))
    plan = plan_from_layer(
        layer,
        scenario.landscape,
        Mission(),
        feedback,
        drone_field,
        usual,
        earlier_periods(scenario),
    )
    plan = _with_names(plan, setup.names)
    return plan.with_zones(setup.zones, scenario.landscape) if setup.zones.zones else plan


def _with_names(plan: Plan, names: Sequence[str]) -> Plan:
    """Return the plan in which each drone that is called by its number has its name, unless another has that."""
    renamed: dict[str, str] = {}
    for label in plan.by_drone:
        index = index_in_team(label, names)
        if index is not None and index < len(names) and names[index] not in (*plan.by_drone, *renamed.values()):
            renamed[label] = names[index]
    if not renamed:
        return plan
    drones = [replace(drone, name=renamed.get(drone.name, drone.name)) for drone in plan.drones]
    return replace(
        plan, flights=tuple(replace(each, resource=drone) for each, drone in zip(plan.flights, drones, strict=True))
    )


def _with_launches(plan: Plan, setup: Setup) -> Plan:
    """Return the plan with the launch points that the window shows, wherever its lines start."""
    labels = list(plan.by_drone)
    return replace(plan, launches=dict(zip(labels, setup.launches[_indices_in_team(labels, setup)], strict=True)))


def describe_aircraft(setup: Setup, scored: ScoredPlan | None) -> str:
    """Return the kinds of aircraft that a plan's figures are for, or those of the team if there are no lines."""
    resources = scored.plan.drones if scored is not None and scored.plan.flights else setup.team
    names = aircraft_names(each for each in resources if not each.is_on_foot)
    return "; ".join(filter(None, [names, "on foot" if any(each.is_on_foot for each in resources) else ""]))


def place_of(violation: Violation, plan: Plan) -> shapely.Point:
    """Return where a plan breaks a rule, in its own coordinate system."""
    return shapely.Point(to_xy(violation.place, plan.crs))


def describe_pairs(conflicts: gpd.GeoDataFrame) -> str:
    """Return the first few pairs of drones that could collide, as in “1 + 2, 1 + 3”."""
    pairs = list(dict.fromkeys(conflicts["drone"] + " + " + conflicts["other_drone"]))
    listed = ", ".join(pairs[:_MOST_PAIRS])
    return listed if len(pairs) <= _MOST_PAIRS else f"{listed}, …"


def save_unsearched(scored: ScoredPlan, file: Path, feedback: Feedback) -> Path:
    """Write the probability that a plan leaves as a GeoTIFF, and return the file."""
    scenario = scored.setup.scenario
    write_geotiff(file, unsearched(scenario, scored.plan, feedback), scenario.grid, {})
    return file
