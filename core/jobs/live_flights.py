"""These jobs take what was flown in a window's open period, and work out what came of it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from hashlib import sha256
from pathlib import Path
from typing import Any

import geopandas as gpd
import pandas as pd

from ..flight.layers.plan_fields import cells_of
from ..flight.layers.plan_to_layer import drone_layer
from ..flight.layers.stated import with_stated
from ..flight.mission import Mission
from ..flight.plan import Plan
from ..geo.projection import WGS84, reproject
from ..operation.operation import Operation
from ..probability.scenario import Scenario
from ..values.aircraft import IDEAL
from ..values.feedback import SILENT, Feedback
from .coverage import Debrief, debrief, save_pod
from .live_maps import stored
from .live_plans import ScoredPlan
from .live_setup import Setup


def lines_as_flown(
    lines: gpd.GeoDataFrame,
    setup: Setup,
    index: int,
    stated: Mapping[str, Any],
    plans: Sequence[ScoredPlan],
    feedback: Feedback,
) -> gpd.GeoDataFrame:
    """Return the flights of the resource at `index` as a layer that records how they were flown.

    What the lines record counts before what the team has. `stated` has the user's `pod` and `altitude_m`, and the
    keywords of `with_stated`. A log without a take-off point gets that of the one of the `plans` that it follows.
    """
    others = dict(stated)
    given = {key: others.pop(key, None) for key in ("pod", "altitude_m")}
    planned = [reproject(each.lines() if each.layer is None else each.layer, WGS84) for each in plans if each.score]
    lines = with_stated(lines, feedback, plan=pd.concat(planned, ignore_index=True) if planned else None, **others)

    usual = setup.mission.alone(index).with_defaults()
    if setup.starts_now:
        # The moment of the import does not tell when a log without a date was flown, nor UTC what its clock showed.
        usual = replace(usual, start=None, time_zone=None if usual.time_zone == "UTC" else usual.time_zone)
    if not all(cells_of(lines, "camera")):
        if setup.mission.value_for("camera", index) is None:
            given |= {"aircraft": usual.aircraft, "fov_deg": usual.fov_deg}
        else:
            given["camera"] = usual.camera
    flown = Operation.of(setup.scenario, SILENT).as_flown(lines, Mission(**given), feedback, usual=usual)
    return drone_layer(_under_name(flown, setup.team[index].name, setup.names))


def _under_name(flown: Plan, name: str, names: Sequence[str]) -> Plan:
    """Return the flights of one drone under a resource's name, unless that is a number or they have one of `names`."""
    own, *others = flown.by_drone
    if others or name.isdecimal() or (own in names and not own.isdecimal()):
        return flown
    flights = tuple(replace(each, resource=replace(each.resource, name=name)) for each in flown.flights)
    return replace(flown, flights=flights, launches=dict(zip([name], flown.launches.values(), strict=False)))


def plan_as_flown(scored: ScoredPlan, stated: Mapping[str, Any], feedback: Feedback) -> gpd.GeoDataFrame:
    """Return a plan as a layer of flights, with the `pod` and the `altitude_m` that the user has `stated`."""
    plan = scored.as_planned()
    aircraft = None if plan.has_aircraft else IDEAL
    mission = Mission(aircraft=aircraft, pod=stated.get("pod"), altitude_m=stated.get("altitude_m"))
    return drone_layer(Operation.of(scored.setup.scenario, SILENT).as_flown(plan, mission, feedback))


def flights_by_period(scenario: Scenario) -> dict[int, tuple[str, gpd.GeoDataFrame]]:
    """Return the source and the layer of flights of each of a map's earlier periods whose flights are known."""
    return {each.number: (each.source, drone_layer(each.plan)) for each in Operation.of(scenario, SILENT).periods}


def debrief_period(
    scenario: Scenario,
    imports: Sequence[tuple[str, gpd.GeoDataFrame]],
    segments: gpd.GeoDataFrame | None,
    pod_file: Path,
    feedback: Feedback,
) -> tuple[Debrief, str]:
    """Return the `debrief` with a fingerprint of what it was made of, and write any POD so far to `pod_file`."""
    result = debrief(scenario, imports, segments, feedback)
    if result.coverage is not None:
        save_pod(result.coverage, pod_file)
    outlines = None if segments is None else segments.to_wkb().to_numpy().tolist()
    return result, sha256(repr((result.operation.now.fingerprint, outlines)).encode()).hexdigest()


def success_of_period(result: Debrief, period: int) -> float:
    """Return a period's chance of success on the map that it started from."""
    successes = [0.0, *(search.success for search in result.operation.now.origin.searches)]
    return 1 - (1 - successes[period]) / (1 - successes[period - 1])


def reopen_period(scenario: Scenario, folder: Path, feedback: Feedback) -> Scenario:
    """Save the map as it stood before its last period into a folder, and return it."""
    return stored(Operation.of(scenario, SILENT).without_last_period(feedback).now, folder, feedback)
