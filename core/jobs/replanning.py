"""This job plans what is left of a search that has begun, and any area that is to be searched first.

Beside the plan's own fields, its layer records each drone's `batteries`, whether it has `failed`, and the `search_area`
that a sortie is for. So the next run needs none of them again.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import datetime

import geopandas as gpd
import shapely

from ..flight.airspace import scene_of
from ..flight.layers.assignment_layer import Reports
from ..flight.layers.plan_fields import RETURN_HEIGHT, cells_of, numbers_of, return_heights_of, states_of
from ..flight.layers.plan_from_paths import plan_from_paths
from ..flight.layers.plan_to_layer import sortie_layer
from ..flight.layers.recorded_sights import logged_rows
from ..flight.layers.repeats import NothingNewError
from ..flight.mission import Mission, PlannerSettings
from ..flight.notes import describe_basis, describe_day, report_aircraft
from ..flight.plan import Plan
from ..flight.resource import Flight
from ..flight.rules import check, outlasts_battery
from ..flight.violations import warn_of
from ..flight.zone_layers import GivenZones, as_zones
from ..flight.zones import NoFlyZones
from ..geo.shapes import Polygons, as_polygon
from ..operation.operation import Operation
from ..planning.replanning import Replanner
from ..planning.scope import Scope
from ..planning.search_areas import SEARCH_AREA, SearchArea, parts_left, recorded_areas
from ..planning.situation import Situation, SortieKey, count_sorties, describe_sorties
from ..probability.scenario import Scenario
from ..values.aircraft import IDEAL
from ..values.checks import check_choice
from ..values.clock_times import describe_moment, later, parse_moment
from ..values.errors import InputError, blaming
from ..values.feedback import DEFAULT_FEEDBACK, SILENT, Feedback, QuietLog
from ..values.limits import MAX_SORTIES
from ..values.parameters.planning import SEED
from ..values.parameters.sorties import AREA_PATTERNS, BATTERIES
from ..values.sortie_states import FLOWN, PLANNED, UNDER_WAY, Marks, sortie_title
from ..values.typed_text import name_key
from ..values.vocabulary import BUILT_IN_PLANNERS
from .arguments import Files, Layer, Lines, mission_or_default, polygons_of, scenario_of
from .assignments import searched_on_foot
from .exporting import exported_return_heights_m
from .hazards import GivenHazards, known_hazards, with_given_hazards
from .sorties import Logs, list_sorties, logs_layer, mark_sorties, sorties_layer, with_own_sorties, with_states

FAILED = "failed"

_LONGEST_PERIOD_H = 72
_EARLIEST_H = 2  # a time of day may lie so far before the start, and is otherwise the next day's

Names = str | Sequence[str]
"""Names are those of drones, as a list or as text with semicolons."""


@dataclass(frozen=True, kw_only=True, eq=False)
class Replanned:
    """A `plan` was made anew, and the `layer` holds it. The sorties that are `withdrawn` had been tasked."""

    plan: Plan
    layer: gpd.GeoDataFrame = field(repr=False)
    withdrawn: tuple[SortieKey, ...]
    summary: tuple[str, ...]

    def describe(self) -> list[str]:
        """Return lines for a log with what is kept and what is new."""
        return list(self.summary)


def replan_paths(
    scenario: Scenario,
    paths: Lines,
    mission: Mission | None = None,
    *,
    now: datetime | str | float | None = None,
    states: Marks | None = None,
    failed: Names = (),
    batteries: int | None = None,
    logs: Logs | None = None,
    assignments: Layer | None = None,
    reported: Reports | None = None,
    area: Polygons | Files = None,
    pattern: str = AREA_PATTERNS[0],
    area_drones: Names = (),
    keep_areas: bool = True,
    planner: str | None = None,
    no_fly: GivenZones | Files = None,
    within: Polygons | Files = None,
    anywhere: bool = False,
    hazards: GivenHazards | None = None,
    effort: float = 1.0,
    seed: int = 0,
    feedback: Feedback = DEFAULT_FEEDBACK,
) -> gpd.GeoDataFrame:
    """Plan the batteries that are left, and keep the sorties that are in the air or over.

    New sorties take off after `now`, keep clear of those in the air, and allow for what those and the others see.

    Args:
        scenario: The map, with any new clue. It need not be updated with the plan's own sorties. Unless it was given
            a size, the plan's counts.
        paths: The plan so far, as a frame or a file. A tasked sortie whose take-off has passed is under way.
        mission: What has changed, such as the wind. A row of its team that the plan lacks joins it, and a drone
            without a row flies no more.
        now: A datetime, a time such as "10:40", or the minutes since the plan's start. It is the present by default,
            or for a plan without a start the last landing that is over.
        states: Are set first, as by `mark_sorties`.
        failed: The names of drones that fly no more. The result remembers them.
        batteries: How many each drone has, the used ones too, unless its row says. By default, the plan tells.
        logs: Files or a frame. Each gives its sortie a state, and counts in its place.
        assignments: Those of the teams on the ground. What is over by its state, a track or a report is allowed for.
        reported: The teams' PODs, as for `score_paths`.
        area: Polygons to search first. The result remembers them until their sorties are flown.
        pattern: Over that area: "lawnmower", "square", "contour" or "trails".
        area_drones: The names of those that share the area. By default, the first to be ready that can cover it flies.
        keep_areas: Whether the areas that the plan remembers are still to be searched.
        planner: The built-in one that gets the other batteries. By default it is the plan's own, or else "optimised".
        no_fly: Zones, as for `plan_paths`, beside those that the plan records.
        within: Polygons that the planner keeps to, in place of those that the plan was made within.
        anywhere: Whether the plan's own polygons are given up.
        hazards: As for `plan_paths`, beside the scenario's and the plan's.
        effort: Multiplies the work of the planner optimised.
        seed: The same seed gives the same plan.
        feedback: Where messages and progress go.

    Returns:
        The whole plan, as `plan_paths` gives it: the sorties that are kept, and the new ones.

    Example:
        >>> scenario = load_scenario("steg")
        >>> paths = plan_paths(scenario, "lawnmower", Mission(drones=1, sorties=2, battery_min=10))
        >>> replan_paths(scenario, paths, states="1/1=40%")["state"].tolist()
        ['aborted', 'planned']
    """
    with QuietLog(feedback) as feedback:
        result = replan(
            scenario,
            paths,
            mission,
            now=now,
            states=states,
            failed=failed,
            batteries=batteries,
            logs=logs,
            assignments=assignments,
            reported=reported,
            area=area,
            pattern=pattern,
            area_drones=area_drones,
            keep_areas=keep_areas,
            planner=planner,
            no_fly=no_fly,
            within=within,
            anywhere=anywhere,
            hazards=hazards,
            effort=effort,
            seed=seed,
            feedback=feedback,
        )
        for line in result.describe():
            feedback.info(line)
    return result.layer


def replan(
    scenario: Scenario,
    paths: Lines,
    mission: Mission | None = None,
    *,
    now: datetime | str | float | None = None,
    states: Marks | None = None,
    failed: Names = (),
    batteries: int | None = None,
    logs: Logs | None = None,
    assignments: Layer | None = None,
    reported: Reports | None = None,
    area: Polygons | Files = None,
    pattern: str = AREA_PATTERNS[0],
    area_drones: Names = (),
    keep_areas: bool = True,
    planner: str | None = None,
    no_fly: GivenZones | Files = None,
    within: Polygons | Files = None,
    anywhere: bool = False,
    hazards: GivenHazards | None = None,
    effort: float = 1.0,
    seed: int = 0,
    feedback: Feedback = DEFAULT_FEEDBACK,
) -> Replanned:
    """Return the layer that `replan_paths` gives, with its plan and the sorties that are withdrawn."""
    scenario, mission = scenario_of(scenario), mission_or_default(mission)
    SEED.check(seed)
    check_choice(pattern, AREA_PATTERNS, "pattern", "pattern")
    feedback = feedback.without_repeats()
    layer = mark_sorties(paths, states, feedback=feedback) if states else sorties_layer(paths, feedback)
    planner = planner or _recorded_planner(layer)
    check_choice(planner, BUILT_IN_PLANNERS, "planner", "planner")
    as_exported = scenario.with_hazards(known_hazards(layer, scenario, scenario.crs)[0])
    scenario = with_given_hazards(as_exported, hazards, feedback)
    flown = logs_layer(logs, feedback)
    layer = _with_return_heights(_marked_by_logs(layer, flown, feedback), as_exported)
    plan = _plan_so_far(scenario, layer, no_fly, feedback)

    polygon = _shape(within, "within", scenario, feedback)
    scope = Scope.of(plan, polygon, anywhere, scenario.size, mission.overlap)
    mission, settings = replace(mission, overlap=scope.overlap), PlannerSettings(effort=effort)

    names = [*plan.by_drone, *(mission.name_of(index) for index in range(len(mission.team or ())))]
    out = {*_named(failed, names, "failed"), *_recorded(layer, FAILED, plan)}
    now_s = _now_s(now, plan.start or mission.start_moment, mission)
    counts = _recorded(layer, BATTERIES.key, plan)
    if batteries is not None:
        BATTERIES.check(batteries)
        mission, counts = replace(mission, sorties=batteries), dict.fromkeys(plan.by_drone, batteries)
    situation = Situation.of(plan, mission, now_s, out, counts, feedback)
    areas = recorded_areas(layer, plan.crs, feedback)
    waiting = parts_left(areas, situation.kept) if keep_areas else {}
    if (shape := _shape(area, "area", scenario, feedback)) is not None:
        drones = _named(area_drones, names, "area_drones")
        asked = SearchArea(shape=shape, crs=plan.crs, pattern=pattern, drones=drones, is_new=True)
        waiting = {asked: shape} | waiting

    flown = None if flown is None else with_own_sorties(flown, layer, assignments, feedback=feedback)
    searched, on_foot = searched_on_foot(scenario, flown, mission, assignments, reported, feedback)
    left = _what_remains(scenario, situation, searched, on_foot, feedback)
    replanner = Replanner(scenario=left, situation=situation, mission=mission, settings=settings, seed=seed)
    area_of = {flight: areas[flight.row] for flight in situation.kept if flight.row in areas}
    lines = []
    for each, part in waiting.items():
        flights = each.sorties(part, replanner, feedback.part(0, 0))
        replanner, area_of = replanner.after(flights), area_of | dict.fromkeys(flights, each)
        lines += [each.describe(part, flights, feedback)] if flights else []
    replanner = replanner.after(_rest(replanner, planner, scope, feedback))
    lines += scope.describe(left)

    joined = replace(replanner.plan(), scope=scope.cells)
    new = replace(joined, flights=tuple(replace(each, row=row) for row, each in enumerate(joined.flights))).decided()
    _report(new, situation, mission, scenario, feedback)
    return Replanned(
        plan=new,
        layer=_layer_of(new, situation, out, [area_of.get(each) for each in joined.flights], planner),
        withdrawn=situation.withdrawn,
        summary=(_describe_change(situation, replanner.added), *lines),
    )


def _recorded_planner(layer: gpd.GeoDataFrame) -> str:
    """Return the built-in planner that made a plan's sorties outside any area, or else optimised."""
    rows = zip(cells_of(layer, "planner"), cells_of(layer, SEARCH_AREA), strict=True)
    return next((str(name) for name, area in rows if name in BUILT_IN_PLANNERS and area is None), "optimised")


def _marked_by_logs(layer: gpd.GeoDataFrame, logs: gpd.GeoDataFrame | None, feedback: Feedback) -> gpd.GeoDataFrame:
    """Return a plan's layer with the states that the logs show."""
    if any(logged_rows(layer)):
        raise InputError("The paths hold logs. Give the plan here, and its logs as the logs.", "paths")
    if logs is not None:
        marked = states_of(layer)
        for entry in list_sorties(layer, logs=logs, feedback=feedback).entries:
            marked[entry.row] = entry.state, entry.flown_share
        layer = with_states(layer, marked)
    return layer


def _with_return_heights(layer: gpd.GeoDataFrame, scenario: Scenario) -> gpd.GeoDataFrame:
    """Return the layer in which each sortie that was handed out records the return height that its pilot was given."""
    with blaming("paths"):
        heights_m = return_heights_of(layer)
        lacking = {row for row, (state, _) in enumerate(states_of(layer)) if state != PLANNED and not heights_m[row]}
        plan = plan_from_paths(layer, scenario.landscape, Mission(), SILENT) if lacking else None
    if plan is None or not plan.has_aircraft:
        return layer
    for flight, height_m in zip(plan.flights, exported_return_heights_m(plan, scenario), strict=True):
        if flight.row in lacking and flight.resource.is_aircraft:
            heights_m[flight.row] = height_m
    return layer.assign(**{RETURN_HEIGHT: heights_m})


def _plan_so_far(scenario: Scenario, layer: gpd.GeoDataFrame, no_fly: GivenZones | Files, feedback: Feedback) -> Plan:
    """Return the plan as it records itself, with all zones."""
    with blaming("paths"):
        plan = plan_from_paths(layer, scenario.landscape, Mission(), replace(feedback, info=feedback.detail))
    if no_fly is not None and not isinstance(no_fly, NoFlyZones):
        with blaming("no_fly"):
            scene = scene_of(scenario, plan.starts)
            no_fly = as_zones(polygons_of(no_fly, "no_fly", feedback), scenario.crs, scene, feedback)
    if no_fly is None and plan.lacks_zones:
        raise InputError("The plan's file has lost its no-fly zones. Give them again.", "no_fly")
    return plan if no_fly is None else plan.with_zones(no_fly, scenario.landscape)


def _named(given: Names, known: Iterable[str], parameter: str) -> list[str]:
    """Return the drones that are named, in any letter case, as the plan or the team spells them."""
    by_key = {name_key(name): name for name in reversed(list(known))}
    texts = given if isinstance(given, list | tuple | set | frozenset) else [given or ""]
    names = [name for text in map(str, texts) for name in ([text] if name_key(text) in by_key else text.split(";"))]
    for name in names:
        if name.strip() and name_key(name) not in by_key:
            choices = ", ".join(sorted(by_key.values())[:20])
            raise InputError(f"There is no drone “{name.strip()[:40]}”. Give one of: {choices}.", parameter)
    return [by_key[name_key(name)] for name in names if name.strip()]


def _recorded(layer: gpd.GeoDataFrame, name: str, plan: Plan) -> dict[str, int]:
    """Return the count above 0 that each drone's features record in a field, by the drone's name."""
    with blaming("paths"):
        counts = numbers_of(layer, name)
    return {
        each.resource.name: int(min(counts[each.row], MAX_SORTIES)) for each in plan.flights if counts[each.row] >= 1
    }


def _now_s(now: datetime | str | float | None, start: datetime | None, mission: Mission) -> float:
    """Return the seconds from a plan's start to the present, which are 0 if that is not known or comes before it."""
    given = (now.strip() or None) if isinstance(now, str) else now
    with suppress(ValueError):
        given = float(given) if isinstance(given, str) else given
    if given is not None and not isinstance(given, datetime | str):
        if not 0 <= given <= 60 * _LONGEST_PERIOD_H:
            raise InputError(f"Give from 0 to {60 * _LONGEST_PERIOD_H:,} minutes since the plan's start.", "now")
        return 60.0 * given
    if start is None:
        if given is not None:
            raise InputError("The plan has no start time. Give that too, or the minutes since it began.", "now")
        return 0.0
    latest = later(start, (24 - _EARLIEST_H) * 3600)
    moment = parse_moment(given or "now", mission.time_zone or start.tzinfo, "now", latest) or start
    if (elapsed_s := moment.timestamp() - start.timestamp()) > 3600 * _LONGEST_PERIOD_H:
        raise InputError(
            f"The plan starts at {describe_moment(start)}, over {_LONGEST_PERIOD_H} hours before. Give a time in its "
            "period, or update the map with it and make a new plan.",
            "now",
        )
    return max(elapsed_s, 0.0)


def _shape(given: Polygons | Files, parameter: str, scenario: Scenario, feedback: Feedback) -> shapely.Geometry | None:
    """Return polygons or their files as one shape on the map, or None if none are given."""
    with blaming(parameter):
        polygons = polygons_of(given, parameter, feedback)
        return None if polygons is None else as_polygon(polygons, scenario.crs, feedback)


def _what_remains(
    scenario: Scenario,
    situation: Situation,
    logs: gpd.GeoDataFrame | Plan | None,
    on_foot: Sequence[Flight],
    feedback: Feedback,
) -> Scenario:
    """Return the map as it will be if the kept sorties find nobody, and nor did the logs and the teams on foot."""
    operation = first = Operation.of(scenario, feedback)
    quiet = replace(SILENT, is_cancelled=feedback.is_cancelled)

    def count(paths: gpd.GeoDataFrame | Plan | None, mission: Mission, areas: Sequence[Flight] = ()) -> Operation:
        with suppress(NothingNewError):
            return operation.after(paths, mission, "paths", quiet, areas)
        return operation

    if logs is not None:
        try:
            operation = count(logs, Mission())
        except InputError as error:
            feedback.warn(f"The logs give their sorties a state, but the planned lines count as what was seen. {error}")
    if over := [each for each in on_foot if each.is_over]:
        operation = count(None, Mission(), over)
    if seen := [each if each.is_over else each.with_state(FLOWN) for each in situation.kept if each.length_m]:
        plan = replace(situation.plan, flights=tuple(seen)).decided()
        operation = count(plan, Mission(aircraft=None if plan.has_aircraft else IDEAL))
    if operation is first:
        return scenario
    return operation.now.with_hazards(scenario.landscape.hazards).cut(scenario.size, quiet)


def _rest(replanner: Replanner, planner: str, scope: Scope, feedback: Feedback) -> list[Flight]:
    """Return the sorties of the other batteries. Beside those over an area, it is no error if there can be none."""
    if not replanner.situation.team:
        feedback.warn("No drone has a battery left. To fly on, give more batteries, or another drone.")
    scenario = replanner.scenario if replanner.scenario.size else replanner.scenario.cut(scope.size, feedback)
    settings = replace(replanner.settings, heading_deg=scope.heading_deg)
    try:
        flights = replace(replanner, scenario=scenario, settings=settings).rest(planner, scope.within, feedback)
    except InputError as error:
        if not replanner.added:
            raise InputError(replanner.explained(error), error.parameter) from None
        feedback.warn(f"The other batteries get no sorties. {error}")
        return []
    if idle := [each.name for each in replanner.team if all(new.resource.name != each.name for new in flights)]:
        feedback.warn(f"Drone {', '.join(idle)} has batteries left, but no room or light. Plan again after a landing.")
    return flights


def _describe_change(situation: Situation, new: Sequence[Flight]) -> str:
    """Return a line with the numbers of new sorties and of kept ones."""
    in_the_air = sum(each.state == UNDER_WAY for each in situation.kept)
    over = sum(each.is_over for each in situation.kept)
    kept = f"Kept: {in_the_air} in the air, {over} over."
    heights_m = {each.resource.name: each.return_height_m for each in situation.kept if each.state == UNDER_WAY}
    if told := [f"{name} {height_m:,.0f} m" for name, height_m in heights_m.items() if height_m]:
        kept += f" Return heights in the air: {', '.join(told)}."
    return f"From {situation.describe_now()}: {count_sorties(new)} planned anew. {kept}"


def _report(plan: Plan, situation: Situation, mission: Mission, scenario: Scenario, feedback: Feedback) -> None:
    """Tell which files the pilots must drop, which rules a sortie in the air now breaks, and what the plan assumes."""
    if situation.withdrawn:
        feedback.warn(
            f"Withdrawn: {describe_sorties(situation.withdrawn)}. Take their files and sheets back from the pilots, "
            "since new sorties have their numbers."
        )
    if any(each.state == UNDER_WAY for each in plan.flights):
        _warn_of_new_wind(plan, mission, scenario, feedback)
    if any(each.length_m and not each.has_begun for each in plan.flights):
        report_aircraft(plan, scenario.landscape, feedback)
    else:
        warn_of(check(plan, scenario.landscape), feedback)
    for line in (*describe_day(plan), describe_basis(plan.drones, scenario.origin.model)):
        feedback.info(line)


def _warn_of_new_wind(plan: Plan, mission: Mission, scenario: Scenario, feedback: Feedback) -> None:
    """Warn of each sortie in the air that could not have been flown in the mission's wind. The plan keeps its own."""
    for flight, number in zip(plan.flights, plan.sortie_numbers, strict=True):
        if flight.state != UNDER_WAY or not flight.resource.is_aircraft or mission.wind_mps is None:
            continue
        drone = replace(flight.resource, wind_mps=mission.wind_mps, wind_from_deg=mission.wind_from_deg)
        with suppress(InputError):
            if not outlasts_battery(drone.fly(flight.xy, scenario.landscape.with_voids_bridged(), zones=plan.zones)):
                continue
        feedback.warn(
            f"{sortie_title(drone.name, number)} is in the air, and {drone.conditions.describe_wind()} is too much for "
            "its battery or its aircraft. Tell the pilot, who may have to turn home."
        )


def _layer_of(
    plan: Plan, situation: Situation, failed: set[str], areas: Sequence[SearchArea | None], planner: str
) -> gpd.GeoDataFrame:
    """Return a plan's layer, with what the next run needs. `areas` has the one that each flight is for."""
    layer = sortie_layer(replace(plan, planner=planner))
    cells = {
        "planner": [planner if each is None else each.pattern for each in areas],
        BATTERIES.key: [situation.batteries[each.name] for each in plan.drones],
        FAILED: [int(each.name in failed) for each in plan.drones],
        SEARCH_AREA: [None if each is None else each.text for each in areas],
    }
    return layer.assign(**cells)
