"""Which sensor a drone has, and flights grouped by their sensors."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..flight.drone import Flight
from ..geo.arrays import Ints
from ..values.parameters.drone import DroneSettings
from .disc import Disc
from .sensor import Sensor


def sensor_of(drone: DroneSettings) -> Sensor:
    """The sensor that a drone's figures describe."""
    radius_m = drone.footprint_radius_m
    if drone.sweep_width_m is None:
        return Disc(radius_m=radius_m, pod=float(drone.pod))
    # Koopman's random search: k passes give 1 - exp(-coverage), the coverage being k sweep widths per swath.
    return Disc(radius_m=radius_m, pod=-math.expm1(-drone.sweep_width_m / (2 * radius_m)))


@dataclass(frozen=True, eq=False)
class Sweep:
    """The flights that share a sensor. `numbers` are their places among all flights."""

    sensor: Sensor
    flights: Sequence[Flight]
    numbers: Ints


def sweeps_of(flights: Sequence[Flight]) -> list[Sweep]:
    numbers: dict[Sensor, list[int]] = {}
    for number, flight in enumerate(flights):
        numbers.setdefault(sensor_of(flight.drone), []).append(number)
    return [Sweep(sensor, [flights[at] for at in own], np.array(own, np.int32)) for sensor, own in numbers.items()]


def mean_pod(flights: Sequence[Flight]) -> float:
    """The flights' POD per pass, weighted by length where it differs."""
    pods = [sensor_of(flight.drone).pod for flight in flights]
    if len(set(pods)) == 1:
        return pods[0]
    return float(np.average(pods, weights=[flight.length_m + 1e-9 for flight in flights]))
