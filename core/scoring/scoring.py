"""The scores of a set of paths."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from ..flight.mission import Mission
from ..flight.plan_from_layer import Flight, Paths, as_flights, count_turns
from ..geo.arrays import Floats, Ints, simple_parts
from ..geo.projection import reproject
from ..probability.scenario import Scenario
from ..sensing.coverage import Sightings, first_seen, sightings
from ..sensing.passes import Sweep, detections
from ..values.checks import check_choice, check_kind
from ..values.errors import InputError, blaming
from ..values.feedback import DEFAULT_FEEDBACK, Feedback
from ..values.vocabulary import CONVENTIONS
from .published import published_tallies

_TIMELINE_STEPS_S = (1, 2, 5, 10, 15, 30, 60, 120, 300, 600)
_TIMELINE_ROWS = 240
_SAME_START_M = 0.001
_NOTABLE_SHARE = 0.01
FORGOTTEN_FLIGHTS = (
    "The map's first version and earlier flights are not beside it, or one of them was edited. What remains in a "
    "cell is taken to be spread evenly over it, which overrates flying the same line again. To avoid that, use the "
    "scenario folder of the update."
)


@dataclass(frozen=True, kw_only=True, eq=False)
class Score:
    """How good a set of paths is. Probabilities and shares run from 0 to 1.

    The figures about persons are None where no persons were given. `drones` has a row per drone, credited with what
    it sees first; `timeline` has the team's scores over time; `persons` marks each as found or missed. `flights` is
    internal.
    """

    probability: float
    discounted_probability: float
    persons_found: int | None
    persons_found_share: float | None
    upper_bound: float
    search_area_share: float
    area_km2: float
    length_km: float
    duration_min: float
    turns_per_km: float
    waypoints_per_km: float
    pod: float = 1.0
    conventions: str = "exact"
    drones: pd.DataFrame = field(repr=False)
    timeline: pd.DataFrame = field(repr=False)
    persons: gpd.GeoDataFrame | None = field(repr=False)
    flights: Sequence[Flight] = field(repr=False)
    _footprint_radius_m: float = field(repr=False)
    _crs: str = field(repr=False)

    def summary(self) -> dict[str, Any]:
        """The single figures, as plain Python values."""
        return {item.name: getattr(self, item.name) for item in fields(self) if item.repr}

    def paths(self) -> gpd.GeoDataFrame:
        """The table of drones, with the lines that each flies."""
        return gpd.GeoDataFrame(self.drones, geometry=[flight.lines for flight in self.flights], crs=self._crs)

    def swath(self) -> gpd.GeoDataFrame:
        """The ground that each drone sees, as polygons."""
        paths = self.paths()
        return gpd.GeoDataFrame(paths[["drone"]], geometry=paths.buffer(self._footprint_radius_m))


def score_paths(
    scenario: Scenario,
    paths: Paths,
    mission: Mission | None = None,
    persons: gpd.GeoDataFrame | None = None,
    *,
    drone_field: str | None = None,
    conventions: str = "exact",
    feedback: Feedback = DEFAULT_FEEDBACK,
) -> Score:
    """Score paths as they are: each drone flies from its first vertex at time 0, and no budget cuts it short.

    `paths` is a GeoDataFrame or GeoSeries in any CRS, or shapely lines in the scenario's. Each is one drone, unless
    `drone_field` groups them. The conventions `published` compute the two probabilities as the SAREnv authors did.
    """
    check_choice(conventions, CONVENTIONS, "conventions", "conventions")
    mission = Mission() if mission is None else mission
    check_kind(scenario, Scenario, "scenario", "Open it with load_scenario.")
    check_kind(mission, Mission, "mission", "Make one, as in Mission(drones=2).")
    if persons is not None:
        check_kind(persons, gpd.GeoDataFrame, "persons", "Use the result of sample_persons.")
    if conventions == "published" and mission.pod != 1:
        raise InputError("The published conventions know no POD below 1. Use exact.", "conventions")
    radius_m = mission.footprint_radius_m
    with blaming("paths"):
        flights = as_flights(paths, scenario.crs, mission, drone_field, feedback)
        seen = sightings(scenario.grid, flights, radius_m, feedback.part(0, 0.8))
    warn_off_map(scenario, flights, radius_m, feedback)
    detected = seen
    if mission.pod < 1 or scenario.searched:
        sweep = Sweep(flights, radius_m, mission.pod)
        detected = detections(scenario.grid, sweep, scenario.searched, feedback.part(0.8, 0.8))
    if scenario.origin.searches and not scenario.searched:
        feedback.warn(FORGOTTEN_FLIGHTS)
    tallies = {
        name: (gain, detected.time_s, detected.drone) for name, gain in gains_of(scenario, detected, mission).items()
    }
    tallies["area_km2"] = (seen.area_m2 / 1e6, seen.time_s, seen.drone)
    if conventions == "published":
        tallies |= published_tallies(scenario, flights, radius_m, feedback.part(0.8, 0.8))

    found = None
    if persons is not None:
        with blaming("persons"):
            persons, time_s, finder = _mark_persons(scenario, persons, flights, mission, feedback.part(0.8, 1))
        found = int((finder >= 0).sum())
        tallies["persons_found"] = (np.ones(found), time_s[finder >= 0], finder[finder >= 0])

    times_s = _timeline_times_s(max(flight.end_s for flight in flights))
    totals: dict[str, float] = {}
    drones: dict[str, Any] = {}
    timeline: dict[str, Any] = {}
    bins: dict[int, Ints] = {}  # by row of the timeline and drone, once for the tallies that share their times
    for name, (values, when_s, who) in tallies.items():
        if id(when_s) not in bins:
            bins[id(when_s)] = _steps(when_s, times_s) * len(flights) + who
        sums = np.bincount(bins[id(when_s)], values, len(times_s) * len(flights)).reshape(len(times_s), -1)
        sums = sums.astype(int if name == "persons_found" else float)
        totals[name], drones[name], timeline[name] = float(sums.sum()), sums.sum(axis=0), sums.sum(axis=1).cumsum()

    length_m = sum(flight.length_m for flight in flights)
    tracks, per_km = [track for flight in flights for track in flight.tracks], 1000 / length_m if length_m else 0.0
    probability = totals["probability"]
    return Score(
        probability=probability,
        discounted_probability=totals["discounted_probability"],
        persons_found=found,
        persons_found_share=None if persons is None or found is None else found / len(persons),
        upper_bound=upper_bound(scenario, mission, length_m, _distinct_starts(flights)),
        search_area_share=probability / scenario.total,
        area_km2=totals["area_km2"],
        length_km=length_m / 1000,
        duration_min=float(times_s[-1]) / 60,
        turns_per_km=sum(count_turns(track.xy) for track in tracks) * per_km,
        waypoints_per_km=sum(len(track.xy) for track in tracks) * per_km,
        pod=mission.pod,
        conventions=conventions,
        drones=pd.DataFrame(
            {
                "drone": [flight.drone for flight in flights],
                **drones,
                "length_km": [flight.length_m / 1000 for flight in flights],
                "duration_min": [flight.end_s / 60 for flight in flights],
                "start_from_ipp_m": [math.dist(flight.tracks[0].xy[0], scenario.ipp_xy) for flight in flights],
                "conventions": conventions,
            }
        ),
        timeline=pd.DataFrame({"time_min": times_s / 60, **timeline, "conventions": conventions}),
        persons=persons,
        flights=flights,
        _footprint_radius_m=radius_m,
        _crs=scenario.crs,
    )


def gains_of(scenario: Scenario, seen: Sightings, mission: Mission) -> dict[str, Floats]:
    """What each sighting adds to the two probabilities."""
    gain = scenario.probability.take(seen.cell) * (seen.cell >= 0) * (seen.area_m2 / scenario.grid.cell_area_m2)
    return {"probability": gain, "discounted_probability": gain * np.exp(-mission.discount_rate_per_s * seen.time_s)}


def upper_bound(scenario: Scenario, mission: Mission, length_m: float, starts: int = 1) -> float:
    """The probability that no paths of this total length, from this many distinct starts, can exceed."""
    radius_m = mission.footprint_radius_m
    return scenario.best_probability(2 * radius_m * length_m + starts * math.pi * radius_m**2)


def describe_score(score: Score) -> list[str]:
    """The figures as lines for a log."""
    lines = [
        f"Probability of detection: {score.probability:.2%} ({score.search_area_share:.1%} of the search area's own)",
        f"Time-discounted probability: {score.discounted_probability:.2%}",
        f"Upper bound for this length: {score.upper_bound:.2%}",
        f"Area seen: {score.area_km2:,.2f} km²",
        f"Length flown: {score.length_km:,.2f} km by {len(score.drones)} drone{'s' * (len(score.drones) > 1)}, "
        f"in {score.duration_min:,.1f} min",
        f"Per km: {score.turns_per_km:.1f} turns, {score.waypoints_per_km:.1f} waypoints",
        f"Conventions: {score.conventions}; POD per pass: {score.pod:.3g}",
    ]
    if score.persons is not None:
        lines.insert(2, f"Persons found: {score.persons_found:,} of {len(score.persons):,}")
    return lines


def _distinct_starts(flights: Sequence[Flight]) -> int:
    starts = np.array([track.xy[0] for flight in flights for track in flight.tracks])
    return len(np.unique(np.rint((starts - starts[0]) / _SAME_START_M).astype(np.int64), axis=0))


def _timeline_times_s(end_s: float) -> Floats:
    """Round times from 0, and the end."""
    least_s = end_s / _TIMELINE_ROWS
    step_s = next((step for step in _TIMELINE_STEPS_S if step >= least_s), 3600 * math.ceil(least_s / 3600))
    return np.append(np.arange(0, end_s - 1e-6, step_s), end_s)


def _steps(time_s: Floats, times_s: Floats) -> Ints:
    """The first row of the timeline that includes each time."""
    step_s = times_s[1] if len(times_s) > 1 else 1.0
    steps: Ints = np.minimum(np.ceil(time_s / step_s), len(times_s) - 1).astype(np.int64)
    return steps


def warn_off_map(scenario: Scenario, flights: Sequence[Flight], radius_m: float, feedback: Feedback) -> None:
    """Warn of paths that lie outside the search area, wholly or in part."""
    straying = [
        flight for flight in flights if not all(scenario.contains(*track.xy.T).all() for track in flight.tracks)
    ]
    if not straying:
        return
    gaps_m = {flight.drone: scenario.search_area.distance(flight.lines) for flight in straying}
    if off := {drone: gap_m for drone, gap_m in gaps_m.items() if gap_m > radius_m}:
        feedback.warn(
            f"{len(off)} of {len(flights)} paths (drone {', '.join(list(off)[:10])}) lie wholly off the map, the "
            f"nearest {min(off.values()) / 1000:,.2f} km from the search area, and score nothing. "
            "Check their coordinate system and the size."
        )
    in_view = scenario.search_area.buffer(radius_m)
    outside_m = sum(flight.lines.difference(in_view).length for flight in straying if flight.drone not in off)
    if outside_m > _NOTABLE_SHARE * sum(flight.length_m for flight in flights):
        feedback.warn(f"{outside_m / 1000:,.2f} km of the paths run outside the search area, and score nothing there.")


def _mark_persons(
    scenario: Scenario, persons: gpd.GeoDataFrame, flights: Sequence[Flight], mission: Mission, feedback: Feedback
) -> tuple[gpd.GeoDataFrame, Floats, Ints]:
    """The persons with their fate, and for each the time and the index of the drone that finds it."""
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
    # Each person has the same luck against every plan, from a stream that no sampling of persons uses.
    missed = np.random.default_rng(np.random.SeedSequence(0, spawn_key=(1,))).geometric(mission.pod, len(xy)) - 1
    time_s, finder = first_seen(xy, flights, mission.footprint_radius_m, missed, feedback)
    names = np.array([*(flight.drone for flight in flights), None], dtype=object)
    fate = {
        "status": np.where(finder >= 0, "found", "missed"),
        "time_min": np.where(finder >= 0, time_s / 60, np.nan),
        "drone": pd.array(names[finder], dtype="string"),
    }
    columns = {name: values.array for name, values in persons.items()} | fate
    marked = gpd.GeoDataFrame(columns, index=persons.index, geometry=persons.active_geometry_name)
    return marked, time_s, finder
