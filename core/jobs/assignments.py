"""These jobs give teams on foot and dogs their ground, and read such assignments for the other jobs."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import replace
from datetime import datetime
from os import PathLike
from pathlib import Path

import geopandas as gpd
import numpy as np
import shapely

from ..export.assignment_files import gpx_names, stage_gpx
from ..flight.assignment import Assignment, footing_of
from ..flight.layers.assignment_layer import Reports, assignment_layer, assignments_in, with_reports
from ..flight.layers.plan_fields import cells_of, label_of
from ..flight.layers.plan_from_paths import plan_from_paths
from ..flight.layers.recorded_sights import logged_rows
from ..flight.layers.walked_tracks import as_walked
from ..flight.mission import Mission
from ..flight.plan import Plan
from ..flight.resource import Flight, Resource, team_of
from ..landscape.footing import STEEPEST_DEG
from ..operation.segments import cell_shares, named_polygons
from ..operation.sortie_list import SortieList
from ..planning.ground_areas import chosen_segments, drawn_areas
from ..planning.ground_routes import trail_routes
from ..planning.ground_work import GroundWork
from ..probability.scenario import Scenario
from ..scoring.gains import gains_of
from ..sensing.detection import outcome_of, share_left
from ..sensing.notes import DAYLIGHT, NO_COVER, report_assignments
from ..sensing.searched import earlier_periods, earlier_sweeps
from ..values.checks import check_kind
from ..values.errors import InputError, blaming
from ..values.feedback import DEFAULT_FEEDBACK, SILENT, Feedback, QuietLog
from ..values.limits import MAX_ASSIGNMENTS, MAX_GROUND_TEAMS
from ..values.parameters.assignments import HOURS
from ..values.sortie_states import OUT
from .arguments import File, Layer, Lines, mission_or_default, named_path, paths_of, scenario_of, segments_of
from .named_files import read_file
from .outputs import Staging, staged_outputs

_APART_M = 0.5
_FROM_THE_ROAD = "Teams are taken to be driven along any road or track, to the point nearest their ground."
_ON_TRAILS = "The map's trails may include fences, railways and climbing routes. Check each route before it is walked."


def assign_teams(
    scenario: Scenario,
    mission: Mission,
    hours: float = 4,
    paths: Lines | None = None,
    segments: Layer | None = None,
    *,
    routes: bool = False,
    redrawn: Layer | None = None,
    assignments: Layer | None = None,
    feedback: Feedback = DEFAULT_FEEDBACK,
) -> gpd.GeoDataFrame:
    """Give each team on foot and each dog the ground where it adds most to the chance of finding.

    A team finds with the POD 1 - exp(-sweep width × searchers × speed × time / area). Slopes slow it down, and the
    walk from the nearest road and back takes from its time. Water and ground steeper than 40° are left out.

    Args:
        scenario: The map. The searches of an updated one count.
        mission: Its `team` has the rows of the kinds foot and dog, and its `start` says when they leave the road.
            Without one, they leave at the start that the `paths` were planned for.
        hours: The time until each is back at a road.
        paths: The drones' plan or logs, as for `score_paths`. The teams get what those leave most of.
        segments: Polygons in a frame or a file, of which each team gets one. Without them, areas are drawn along
            trails, roads and streams, and else along the lines of the map's grid.
        routes: Whether each team gets a route along trails and roads in place of an area.
        redrawn: Assignments that you have edited or drawn, as a frame or a file. They keep their shapes and their
            hours and get new figures, and nothing else is assigned.
        assignments: The present ones, as a frame or a file. A team that is tasked or under way gets nothing new, and
            nobody gets its ground. Those that are over count once the map is updated with them.
        feedback: Where messages and progress go.

    Returns:
        A feature for each team, with its `poa`, its `planned_pod`, and the `pos` that it adds. Redraw any of them:
        the jobs that take `assignments` work the figures out from the shapes.

    Example:
        >>> team = [{"name": "Alpha", "kind": "foot", "searchers": 4}]
        >>> assignments = assign_teams(load_scenario("steg"), Mission(team=team), hours=2)
        >>> assignments["drone"].tolist(), bool(assignments["pos"].sum() > 0.01)
        (['Alpha'], True)
    """
    scenario, mission = scenario_of(scenario), mission_or_default(mission)
    HOURS.check(hours)
    if sum((bool(routes), segments is not None, redrawn is not None)) > 1:
        raise InputError("Give only one of these: segments, routes along trails, or redrawn assignments.", "segments")
    if redrawn is not None:
        return _redrawn(scenario, redrawn, mission, paths, feedback)
    with QuietLog(feedback) as feedback:
        teams = _ground_teams(mission)
        flights = _flights(scenario, paths, mission, feedback)
        if mission.start is None and (start := _planned_start(flights)) is not None:
            teams = _ground_teams(replace(mission, start=start))
        teams = _without_busy(teams, flights, feedback)
        present = read_assignments(scenario, assignments, mission, feedback=SILENT)
        out = [each for each in present if each.state in OUT]
        if present and not out:
            feedback.warn("None of the assignments is marked as tasked or under way, so no ground is kept for them.")
        if not (teams := [team for team in teams if all(each.name != team.name for each in out)]):
            raise InputError("Each team is tasked or under way. Mark those that are back as done.", "assignments")
        taken = shapely.union_all([each.area for each in out]).buffer(_APART_M, join_style="mitre")
        left = scenario.probability.copy()
        left.flat[footing_of(scenario).cells_in(taken)] = 0
        if flights:
            outcome = outcome_of(scenario.landscape, flights, earlier_sweeps(scenario), feedback.part(0, 0.3))
            left = left * share_left(scenario.grid, outcome.detected)
        work = GroundWork(
            scenario=scenario, left=left, teams=teams, hours=float(hours), taken=taken, feedback=feedback.part(0.3, 0.9)
        )
        if segments is not None:
            chosen = chosen_segments(work, *_segments(segments, scenario.crs, feedback))
        else:
            chosen = trail_routes(work) if routes else drawn_areas(work)
        _check_all_have_ground(work, chosen, feedback)
        new = [replace(each, sortie=_next_number(each.name, scenario, present)) for _, each in sorted(chosen.items())]
        _tell_what_is_known(scenario, new, feedback)
        return _with_figures(scenario, new, flights)


def read_assignments(
    scenario: Scenario,
    assignments: Layer | None,
    mission: Mission | None = None,
    reported: Reports | None = None,
    feedback: Feedback = DEFAULT_FEEDBACK,
) -> list[Assignment]:
    """Return the assignments of a frame or a file in its order, with the PODs that are `reported`. None has none."""
    if assignments is None:
        if reported:
            raise InputError("A reported POD is for an assignment. Give the assignments too.", "reported")
        return []
    if isinstance(assignments, str | PathLike):
        assignments = read_file(str(named_path(assignments)), "", "assignments")
    check_kind(assignments, gpd.GeoDataFrame, "assignments", "Give what assign_teams returned, or a file.")
    read = assignments_in(assignments, footing_of(scenario), mission_or_default(mission), feedback)
    return with_reports(read, reported) if reported else read


def refigured(
    scenario: Scenario,
    assignments: Layer,
    mission: Mission | None = None,
    paths: Lines | None = None,
    *,
    reported: Reports | None = None,
    feedback: Feedback = DEFAULT_FEEDBACK,
) -> gpd.GeoDataFrame:
    """Return assignments in their order, with the figures that their shapes now have beside the drones' `paths`."""
    read = read_assignments(scenario, assignments, mission, reported, feedback)
    flights = _flights(scenario, paths, mission_or_default(mission), SILENT)
    return _with_figures(scenario, read, flights)


def save_gpx(
    scenario: Scenario,
    assignments: Layer,
    folder: File,
    *,
    staging: Staging | None = None,
    feedback: Feedback = DEFAULT_FEEDBACK,
) -> list[Path]:
    """Write a GPX file for each assignment that has not begun, with its outline or route and the way from the road.

    Args:
        scenario: The map.
        assignments: What `assign_teams` returned, also after you have redrawn it, as a frame or a file.
        folder: Where the files go.
        staging: A front end's own, in which the files wait for its other outputs.
        feedback: Where messages go.

    Returns:
        The files, which are named as in "team-Alpha-assignment-1.gpx".

    Example:
        >>> scenario = load_scenario("steg")
        >>> assignments = assign_teams(scenario, Mission(team=[{"name": "Alpha", "kind": "foot"}]), hours=1)
        >>> [file.name for file in save_gpx(scenario, assignments, "teams")]
        ['team-Alpha-assignment-1.gpx']
    """
    read = read_assignments(scenario_of(scenario), assignments, feedback=feedback)
    pairs = zip(gpx_names(read), read, strict=True)
    files = {named_path(folder) / name: each for name, each in pairs if not each.has_begun}
    with staged_outputs("gpx", staging=staging) as staging:
        for file, assignment in files.items():
            stage_gpx(assignment, file, staging)
    return list(files)


def searched_on_foot(
    scenario: Scenario,
    lines: gpd.GeoDataFrame | Plan | None,
    mission: Mission,
    assignments: Layer | None,
    reported: Reports | None,
    feedback: Feedback,
) -> tuple[gpd.GeoDataFrame | Plan | None, list[Flight]]:
    """Return the lines, in which each track of an assignment's team records that team, and the assignments' flights."""
    read = read_assignments(scenario, assignments, mission, reported, feedback)
    if read and isinstance(lines, gpd.GeoDataFrame) and (rows := np.flatnonzero(logged_rows(lines)).tolist()):
        with blaming("paths"):
            matches = SortieList.of([assignment_layer(read, scenario.crs)], lines.iloc[rows]).matches
        by_place = {row: match.drone for row, match in zip(rows, matches, strict=True) if match.drone}
        others = team_of(mission) if mission.team else ()
        lines = as_walked(lines, [*others, *(each.resource for each in read)], by_place)
    if any(each.reported_pod is None for each in read):
        report_assignments(feedback)
    return lines, [each.as_flight() for each in read]


def describe_assignments(layer: gpd.GeoDataFrame) -> list[str]:
    """Return lines for a log: what all assignments add to the chance of finding, and the figures of each."""
    lines = [f"The teams on the ground add {layer['pos'].sum():.2%} to the chance of finding (POS)."]
    for row, segment in zip(layer.itertuples(), map(label_of, cells_of(layer, "segment")), strict=True):
        ground = f"{row.area_km2:,.2f} km²" if row.geometry.area else f"a route of {row.geometry.length / 1000:,.1f} km"
        lines.append(
            f"{row.drone}: {f'segment {segment}, ' if segment else ''}{ground}, {row.walk_in_min:,.0f} min from the "
            f"road. POA {row.poa:.1%}, planned POD {row.planned_pod:.0%}, adds {row.pos:.2%}"
        )
    return lines


def _redrawn(
    scenario: Scenario, redrawn: Layer, mission: Mission, paths: Lines | None, feedback: Feedback
) -> gpd.GeoDataFrame:
    """Return the user's assignments with their figures, and refuse a layer that could not be written as one."""
    try:
        layer = refigured(scenario, redrawn, mission, paths, feedback=feedback)
    except InputError as error:
        raise InputError(str(error), "redrawn" if error.parameter == "assignments" else error.parameter) from None
    if len(set(layer.area > 0)) != 1:
        raise InputError("Give at least one assignment, and either only areas or only routes.", "redrawn")
    report_assignments(feedback)
    return layer


def _ground_teams(mission: Mission) -> list[Resource]:
    """Return the teams on foot and the dogs, and refuse a mission without any."""
    teams = [each for each in team_of(mission) if each.is_on_foot]
    if not teams:
        raise InputError("There is no team on the ground. Add a row of the kind foot or dog to the team table.", "team")
    if len(teams) > MAX_GROUND_TEAMS:
        raise InputError(f"There are {len(teams):,} teams on the ground; the limit is {MAX_GROUND_TEAMS}.", "team")
    return teams


def _flights(scenario: Scenario, paths: Lines | None, mission: Mission, feedback: Feedback) -> Sequence[Flight]:
    """Return the flights of any paths. Only a team table says whom they belong to, and else they say it themselves."""
    if paths is None:
        return ()
    has_drones = mission.team is not None and len(mission.indices_on_foot) < mission.drones
    reading = replace(mission, start=None) if has_drones else Mission(time_zone=mission.time_zone)
    lines = paths_of(paths, scenario.crs, reading, feedback)
    with blaming("paths"):
        if isinstance(lines, gpd.GeoDataFrame):
            lines = as_walked(lines, team_of(mission))
        plan = plan_from_paths(lines, scenario.landscape, reading, feedback, searched=earlier_periods(scenario))
    if scenario.landscape.gaps is None and any(each.frame for each in plan.drones):
        feedback.warn(NO_COVER)
    return plan.flights


def _planned_start(flights: Sequence[Flight]) -> datetime | None:
    """Return the start that the sorties were planned for, unless any has begun."""
    if any(each.has_begun or each.is_recorded for each in flights):
        return None
    return min((each.resource.start for each in flights if each.resource.start is not None), default=None)


def _without_busy(teams: Sequence[Resource], flights: Sequence[Flight], feedback: Feedback) -> list[Resource]:
    """Return the teams that have no line among the paths which they are still to walk."""
    busy = {each.resource.name for each in flights if each.resource.is_on_foot and each.length_m and not each.is_over}
    free = [each for each in teams if each.name not in busy]
    advice = "For an assignment, remove that line, and any budget_km from the team's row."
    if not free:
        raise InputError(f"Each team on the ground has a line to walk among the paths. {advice}", "paths")
    for name in (each.name for each in teams if each.name in busy):
        feedback.warn(f"{name} has a line to walk among the paths, and gets nothing else. {advice}")
    return free


def _segments(segments: Layer, crs: str, feedback: Feedback) -> tuple[list[str], list[shapely.Geometry]]:
    """Return the names and the polygons of the user's segments."""
    with blaming("segments"):
        segments = segments_of(segments, feedback)
        if len(segments) > MAX_ASSIGNMENTS:
            raise InputError(f"There are {len(segments):,} segments; the limit is {MAX_ASSIGNMENTS:,}. Select some.")
        return named_polygons(segments, "", crs, feedback)


def _check_all_have_ground(work: GroundWork, chosen: Collection[int], feedback: Feedback) -> None:
    """Refuse to give no team anything, and warn of those that get nothing."""
    cause = f"ground on the map that can be walked, and reached from a road and left again within {work.hours:g} h"
    if not work.taken.is_empty:
        cause = f"free {cause}"
    if not chosen:
        raise InputError(f"There is no {cause}. Give more time, or check the map and any segments.", "hours")
    if idle := [team.name for index, team in enumerate(work.teams) if index not in chosen]:
        feedback.warn(f"Nothing is left for {', '.join(idle)}: the others have all {cause}.")


def _next_number(name: str, scenario: Scenario, present: Sequence[Assignment]) -> int:
    """Return the number after those of the team's assignments that are over, or in the map's earlier searches."""
    flights = [each for plan in earlier_periods(scenario) for each in plan.flights if each.resource.name == name]
    over = [each.sortie for each in present if each.name == name and each.is_over]
    return 1 + max([*over, *(each.area.number for each in flights if each.area)], default=0)


def _tell_what_is_known(scenario: Scenario, assignments: Sequence[Assignment], feedback: Feedback) -> None:
    """Tell what the assignments rest on, and warn of what the map does not know."""
    report_assignments(feedback)
    if scenario.landscape.terrain is None:
        feedback.warn(
            f"The map has no elevation, so all ground counts as level, and slopes over {STEEPEST_DEG}° are not left "
            "out. Add elevation, or check each assignment on a map with contours."
        )
    if scenario.features is None:
        feedback.warn(
            "The map has no features, so water is not left out, and teams walk from the IPP. Give its folder."
        )
    elif not len(footing_of(scenario).roads):
        feedback.warn("The map has no road, so the teams walk from the IPP.")
    else:
        feedback.assume("a lift along any road or track", _FROM_THE_ROAD)
    if any(each.route is not None for each in assignments):
        feedback.warn(_ON_TRAILS)
    if any(each.start is None and each.resource.minds_light for each in assignments):
        feedback.assume("daylight, since no start is given", DAYLIGHT)


def _with_figures(scenario: Scenario, assignments: Sequence[Assignment], flights: Sequence[Flight]) -> gpd.GeoDataFrame:
    """Return the layer in which each assignment has what it adds to the flights and to those before it."""
    if not assignments:
        return assignment_layer([], scenario.crs)
    others = [each for each in flights if each.area is None]
    areas = [each.as_flight() for each in assignments]
    # Each is put after all that comes before it, since a spot is credited to the first that finds it.
    starts_s = np.cumsum([max((each.end_s for each in others), default=0), *(each.route_s + 1 for each in areas)]) + 1
    in_turn = [*others, *(each.starting_at(start_s) for each, start_s in zip(areas, starts_s, strict=False))]
    detected = outcome_of(scenario.landscape, in_turn, earlier_sweeps(scenario), SILENT).detected
    pos = np.bincount(detected.flight, gains_of(scenario, detected, Mission())["probability"], len(in_turn))
    poa = [_poa(scenario, each) for each in assignments]
    return assignment_layer(assignments, scenario.crs, poa, pos[len(others) :].tolist())


def _poa(scenario: Scenario, assignment: Assignment) -> float:
    if not len(assignment.cells):
        return 0.0
    cells, shares = cell_shares(scenario.grid, assignment.ground)
    return float(shares @ scenario.probability.take(cells))
