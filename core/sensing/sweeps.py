"""This module gives each drone its sensor, and groups flights by their sensors."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..flight.daylight import at_night, dark_spans_of
from ..flight.resource import Flight, Resource
from ..geo.arrays import Ints
from .area import AreaSensor
from .darkness import DayAndNight
from .disc import Disc
from .pinhole import Cone, Frame
from .sensor import Sensor


def sensor_of(drone: Resource, is_logged: bool = False) -> Sensor:
    """Return the sensor that a drone's figures describe. A flight `is_logged` if it has its own heights or angles."""
    camera = drone.camera
    radius_m = drone.footprint_radius_m
    given_pod = None if drone.pod is None else float(drone.pod)
    if drone.sweep_width_m is not None or (drone.is_on_foot and given_pod is None):
        given_pod = _pod_of_sweep(drone.team_width_m, radius_m)
    altitude_m = float(drone.altitude_m)
    if camera is not None and not camera.is_on_foot:
        return Frame(camera=camera, altitude_m=altitude_m, given_pod=given_pod, is_logged=is_logged)
    pod = given_pod or 1.0
    if is_logged:
        return Cone(fov_deg=float(drone.fov_deg), altitude_m=altitude_m, pod=pod, is_logged=True)
    return Disc(radius_m=radius_m, pod=pod)


def sensor_on(flight: Flight) -> Sensor:
    """Return the sensor of a flight, which follows the heights and angles that its file records, and the light.

    A flight that may still grow has one sensor for all of its budget.
    """
    if flight.area is not None:
        return AreaSensor(flight.area, flight.area.pod)
    resource = flight.resource
    is_logged = flight.sight is not None or (flight.has_own_heights and resource.frame is not None)
    by_day = sensor_of(resource, is_logged)
    if resource.start is None:
        return by_day
    may_grow = not flight.is_log and math.isfinite(resource.budget_s)
    changes_s = tuple(dark_spans_of(flight, flight.start_s + resource.budget_s if may_grow else 0).ravel().tolist())
    by_night = sensor_of(at_night(resource), is_logged) if resource.is_on_foot else None
    if not changes_s or by_night == by_day:
        return by_day
    if by_night is not None and changes_s == (-math.inf, math.inf):
        return by_night
    return DayAndNight(by_day=by_day, by_night=by_night, changes_s=changes_s)


def _pod_of_sweep(sweep_width_m: float, radius_m: float) -> float:
    """Return the POD of one pass that has this sweep width, by Koopman's random search.

    There, k passes give 1 - exp(-coverage), the coverage being k sweep widths per swath.
    """
    return -math.expm1(-sweep_width_m / (2 * radius_m))


@dataclass(frozen=True, eq=False)
class Sweep:
    """A sweep is the flights that share a sensor. `numbers` are their indexes among all flights."""

    sensor: Sensor
    flights: Sequence[Flight]
    numbers: Ints


def sees_anything(flight: Flight) -> bool:
    """Return False for a flight that is cut down to nothing, since it was aborted at once or was counted before."""
    return flight.whole is None or flight.length_m > 0


def sweeps_of(flights: Sequence[Flight]) -> list[Sweep]:
    """Return the flights grouped by their sensors. Beside others, one that is cut down to nothing is left out."""
    numbers: dict[Sensor, list[int]] = {}
    seeing = [number for number, flight in enumerate(flights) if sees_anything(flight)]
    for number in seeing or range(len(flights)):
        numbers.setdefault(sensor_on(flights[number]), []).append(number)
    return [Sweep(sensor, [flights[at] for at in own], np.array(own, np.int32)) for sensor, own in numbers.items()]


def mean_pod(flights: Sequence[Flight]) -> float:
    """Return the flights' POD per pass, weighted by length where it differs."""
    pods = [sensor_of(each.resource).pod if each.area is None else each.area.pod for each in flights]
    if len(set(pods)) == 1:
        return pods[0]
    return float(np.average(pods, weights=[flight.length_m + 1e-9 for flight in flights]))
