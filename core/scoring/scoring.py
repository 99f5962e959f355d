"""This module scores a plan: what it sees, what that is worth and whom it finds, in all, by drone and over time."""

from __future__ import annotations

from collections.abc import Sequence

import geopandas as gpd
import numpy as np
import shapely

from ..flight.crediting import with_tracks_for_reports
from ..flight.layers.plan_from_layer import Paths
from ..flight.layers.plan_from_paths import plan_from_paths, plan_with_areas
from ..flight.mission import Mission
from ..flight.notes import aircraft_names, camera_names, report_clock
from ..flight.plan import Plan, lines_of
from ..flight.radio import assume_line_of_sight
from ..flight.recorded import AIRBORNE_M
from ..flight.resource import Flight
from ..flight.violations import warn_of
from ..flight.zones import NoFlyZones
from ..geo.arrays import Floats, line_edges, simple_parts
from ..geo.projection import reproject
from ..probability.scenario import Scenario
from ..sensing.detection import Outcome, outcome_of
from ..sensing.finds import finds
from ..sensing.notes import report_sensors
from ..sensing.searched import FORGOTTEN_FLIGHTS, earlier_periods, earlier_sweeps
from ..sensing.sweeps import mean_pod, sweeps_of
from ..values.checks import check_choice
from ..values.errors import InputError, blaming
from ..values.feedback import DEFAULT_FEEDBACK, SILENT, Feedback
from ..values.vocabulary import CONVENTIONS
from .bound import bound_of
from .gains import Tally, gains_of, tally_tables, timeline_times_s
from .published import published_tallies
from .score import Score
from .tables import Fates

_NOTABLE_SHARE = 0.01

_OVER_THE_SPOT_M = 5.0  # a receiver's fixes wander less during a climb or a landing


def score_with_notes(
    scenario: Scenario,
    paths: Paths | Plan | None,
    mission: Mission,
    persons: gpd.GeoDataFrame | None,
    *,
    areas: Sequence[Flight] = (),
    drone_field: str | None = None,
    conventions: str = "exact",
    zones: NoFlyZones | None = None,
    feedback: Feedback = DEFAULT_FEEDBACK,
) -> Score:
    """Return the score of lines or a plan, and tell what it assumes and which rules the sorties break.

    The `zones` count beside any that the paths record. The `areas` are the flights of assignments.
    """
    check_choice(conventions, CONVENTIONS, "conventions", "conventions")
    usual = Mission().or_ideal() if conventions == "published" else None
    landscape, earlier = scenario.landscape, earlier_periods(scenario)

    def read() -> Plan:
        return plan_from_paths(
            paths, landscape, mission, feedback, drone_field=drone_field, usual=usual, searched=earlier
        )

    with blaming("paths"):
        plan = plan_with_areas(None if paths is None else read, areas, landscape, earlier, feedback)
        if list(earlier) != with_tracks_for_reports(earlier, plan, SILENT):
            raise InputError(
                "A track among the paths is that of an assignment which this map has counted by its POD. Leave it "
                "out, or update the map with it, where it takes the place of that POD."
            )
        if zones is not None:
            plan = plan.with_zones(zones, scenario.landscape)
    report_sensors(plan, scenario.landscape, feedback)
    score = score_plan(scenario, plan, mission, persons, conventions, feedback)
    report_clock(plan, scenario.landscape, feedback)
    if scenario.landscape.terrain is not None:
        assume_line_of_sight(feedback)
    warn_of(score.violations, feedback)
    return score


def score_plan(
    scenario: Scenario,
    plan: Plan,
    mission: Mission,
    persons: gpd.GeoDataFrame | None,
    conventions: str,
    feedback: Feedback,
) -> Score:
    """Return a plan's score. Only the mission's time horizon counts, since the plan has its own drones."""
    pod = mean_pod(plan.flights)
    if conventions == "published" and (pod != 1 or any(flight.resource.camera is not None for flight in plan.flights)):
        raise InputError(
            "The published conventions know no POD below 1, and no camera. Choose the aircraft ideal, or use exact.",
            "conventions",
        )
    if scenario.origin.searches and not earlier_sweeps(scenario):
        feedback.warn(FORGOTTEN_FLIGHTS)
    with blaming("paths"):
        outcome = outcome_of(scenario.landscape, plan.flights, earlier_sweeps(scenario), feedback.part(0, 0.8))
    tallies = _map_tallies(scenario, outcome, mission)
    warn_of_places(scenario, plan, feedback)
    if conventions == "published":
        tallies |= published_tallies(scenario, plan.flights, feedback.part(0.8, 0.8))
    fates = None
    if persons is not None:
        with blaming("persons"):
            persons, xy = placed_persons(scenario, persons, feedback)
            time_s, finder = finds(
                xy, scenario.landscape, plan.flights, earlier_sweeps(scenario), feedback.part(0.8, 1)
            )
        fates = Fates(persons.copy(), time_s, finder)
        tallies["persons_found"] = fates.tally

    tables = tally_tables(tallies, plan, timeline_times_s(plan.end_s))
    totals = {name: float(table.sum()) for name, table in tables.items()}
    per_km = 1000 / plan.length_m if plan.length_m else 0.0
    air_s, route_s = max(map(_air_and_route_s, plan.of_aircraft().flights or plan.flights))
    return Score(
        probability=totals["probability"],
        discounted_probability=totals["discounted_probability"],
        persons_found=None if persons is None else int(totals["persons_found"]),
        persons_found_share=None if persons is None else totals["persons_found"] / len(persons),
        upper_bound=bound_of(scenario, plan.flights, outcome),
        search_area_share=totals["probability"] / scenario.total,
        area_km2=totals["area_km2"],
        length_km=plan.length_m / 1000,
        duration_min=plan.end_s / 60,
        route_min=route_s / 60,
        flight_min=air_s / 60,
        battery_left=plan.battery_left,
        turns_per_km=sum(flight.turns for flight in plan.flights) * per_km,
        waypoints_per_km=sum(len(flight.xy) for flight in plan.flights if flight.area is None) * per_km,
        pod=pod,
        conventions=conventions,
        aircraft=aircraft_names(plan.drones),
        camera=camera_names(plan.drones),
        model=scenario.origin.model,
        plan=plan,
        scenario=scenario,
        _tables=tables,
        _fates=fates,
    )


def _map_tallies(scenario: Scenario, outcome: Outcome, mission: Mission) -> dict[str, Tally]:
    """Return the tallies of the two probabilities and of the area in view."""
    seen = outcome.seen
    detected = outcome.detected
    gains = gains_of(scenario, detected, mission)
    tallies = {name: Tally(gain, detected.time_s, detected.flight) for name, gain in gains.items()}
    return tallies | {"area_km2": Tally(seen.area_m2 / 1e6, seen.time_s, seen.flight)}


def placed_persons(
    scenario: Scenario, persons: gpd.GeoDataFrame, feedback: Feedback
) -> tuple[gpd.GeoDataFrame, Floats]:
    """Return the persons in the scenario's CRS, and the x and y of each."""
    persons = reproject(persons, scenario.crs) if len(persons) else persons
    points, owner = simple_parts(persons.geometry.to_numpy())
    if not len(points) or not np.array_equal(owner, np.arange(len(persons))) or shapely.get_dimensions(points).any():
        raise InputError("The persons must be one point each, and at least one. Use the output of Sample lost persons.")
    xy = shapely.get_coordinates(points)
    if outside := int((~scenario.contains(xy[:, 0], xy[:, 1])).sum()):
        feedback.warn(
            f"{outside:,} of {len(xy):,} persons lie outside the search area, and count all the same. "
            "Sample and score at the same size to compare the share found with the map."
        )
    return persons, xy


def warn_of_places(scenario: Scenario, plan: Plan, feedback: Feedback) -> None:
    """Warn of paths that lie outside the search area, wholly or in part."""
    straying = {
        name: lines_of(flights)
        for name, flights in plan.by_drone.items()
        if not all(flight.area or scenario.contains(*flight.xy.T).all() for flight in flights)
    }
    if not straying:
        return
    reach_m = max(sweep.sensor.swath_m for sweep in sweeps_of(plan.flights)) / 2
    gaps_m = {name: scenario.search_area.distance(lines) for name, lines in straying.items()}
    if off := {name: gap_m for name, gap_m in gaps_m.items() if gap_m > reach_m}:
        feedback.warn(
            f"{len(off)} of {len(plan.by_drone)} paths (drone {', '.join(list(off)[:10])}) lie wholly off the map, "
            f"the nearest {min(off.values()) / 1000:,.2f} km from the search area, and score nothing. "
            "Check their coordinate system and the size."
        )
    in_view = scenario.search_area.buffer(reach_m)
    outside_m = sum(_length_outside_m(lines, in_view) for name, lines in straying.items() if name not in off)
    if outside_m > _NOTABLE_SHARE * plan.length_m:
        feedback.warn(f"{outside_m / 1000:,.2f} km of the paths run outside the search area, and score nothing there.")


def _length_outside_m(lines: shapely.MultiLineString, area: shapely.Geometry) -> float:
    """Return the length of the lines outside an area. It goes by edges, since an overlay is slow where lines cross."""
    starts, ends, _ = line_edges(shapely.get_parts(lines))
    edges = shapely.linestrings(np.stack([starts, ends], axis=1))
    shapely.prepare(area)
    edges = edges[~shapely.covers(area, edges)]
    inside = shapely.intersection(edges[shapely.intersects(area, edges)], area)
    return float(shapely.length(edges).sum() - shapely.length(inside).sum())


def _air_and_route_s(flight: Flight) -> tuple[float, float]:
    """Return the time from take-off to landing, and that from the first waypoint to the last.

    A log that starts on the ground is on its route once it leaves that spot, and likewise until it is over the spot
    on which it ends.
    """
    heights_m = flight.sight.height_m if flight.is_recorded and flight.sight is not None else None
    if heights_m is None or not len(aloft := np.flatnonzero(heights_m > AIRBORNE_M)):
        return flight.duration_s, flight.route_s
    last = len(heights_m) - 1
    take_off, landing = max(aloft[0] - 1, 0), min(aloft[-1] + 1, last)
    first_waypoint, last_waypoint = take_off, landing
    if aloft[0] > 0:
        first_waypoint = max(_last_over_start(flight.xy), take_off)
    if aloft[-1] < last:
        last_waypoint = min(last - _last_over_start(flight.xy[::-1]), landing)
    times_s = flight.time_s
    route_s = max(times_s[last_waypoint] - times_s[first_waypoint], 0)
    return float(times_s[landing] - times_s[take_off]), float(route_s)


def _last_over_start(xy: Floats) -> int:
    """Return the last vertex before a track first leaves the spot on which it starts."""
    is_away = np.hypot(*(xy - xy[0]).T) > _OVER_THE_SPOT_M
    return int(np.argmax(np.append(is_away, True))) - 1
