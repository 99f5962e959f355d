"""These jobs set the minutes that a window's team planned with against those that its logs give."""

from __future__ import annotations

import json
import math
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass

import numpy as np

from ..geo.projection import to_xy
from ..logs.discharges import Discharge, discharges_of, each_once, what_is_lacking
from ..logs.recordings import FlightFile
from ..values.errors import InputError
from ..values.position import Position
from .batteries import LEAST_PERCENT, BatteryFit, fitted
from .live_setup import Setup
from .live_team import TeamForm, equipment_name


@dataclass(frozen=True, kw_only=True)
class BatteryCheck:
    """A check has the `fit` of the logs that the team's drones at `indices` flew, or else the `refusal` of one.

    `planned_min` is what they had at the first import, if anything. If it `lacks_height`, sea level was assumed.
    """

    indices: tuple[int, ...]
    planned_min: float | None
    fit: BatteryFit | None = None
    refusal: str = ""
    lacks_height: bool = False

    def applied_to(self, team: TeamForm) -> TeamForm:
        """Return the team with the fitted minutes for these drones."""
        if self.fit is not None:
            for index in self.indices:
                team = team.with_value(index, "battery_min", self.fit.battery_min)
        return team

    def is_open(self, team: TeamForm) -> bool:
        """Return whether there are fitted minutes that any of these drones does not have yet."""
        fit = self.fit
        return fit is not None and any(team.value(index, "battery_min") != fit.battery_min for index in self.indices)


def battery_record(read: Sequence[FlightFile], setup: Setup, index: int) -> str:
    """Return a record of the files' discharges for `battery_checks`, which may be empty.

    They are those of the resource at `index`, unless a log has another's name. The wind is the day's, and the map's
    elevation serves for logs that lack their height above the sea.
    """
    terrain = setup.scenario.landscape.terrain

    def ground_m(lon: float, lat: float) -> float:
        if terrain is None:
            return math.nan
        return float(terrain.heights_at(np.array([to_xy(Position(lon=lon, lat=lat), terrain.crs)]))[0])

    named = {drone.name: drone for drone in setup.team if not drone.name.isdecimal()}
    records = []
    for file in read:
        for recording in file.recordings:
            drone = named.get(recording.name, setup.team[index])
            if drone.is_aircraft and what_is_lacking(recording) is None:
                whole_s = drone.battery_s + drone.reserve_s
                records.append(
                    {
                        "drone": drone.name,
                        "aircraft": drone.aircraft,
                        "planned_min": round(whole_s / 60, 1) if math.isfinite(whole_s) else None,
                        "flights": list(map(asdict, discharges_of(recording, file.name, drone.conditions, ground_m))),
                    }
                )
    return json.dumps(records) if records else ""


def battery_checks(records: Iterable[str], team: TeamForm) -> list[BatteryCheck]:
    """Return a check for each kind of drone in the team whose logs, in the `records` of imports, are long enough."""
    planned_min: dict[tuple[int, ...], float | None] = {}
    flown: dict[tuple[int, ...], list[Discharge]] = {}
    for record in (each for text in records if text for each in json.loads(text)):
        if indices := _drones_like(record["drone"], record["aircraft"], team):
            planned_min.setdefault(indices, record["planned_min"])
            flown.setdefault(indices, []).extend(Discharge(**flight) for flight in record["flights"])

    checks = []
    for indices, given in flown.items():
        discharges = each_once(given)
        if sum(each.used_percent for each in discharges) < LEAST_PERCENT:
            continue
        try:
            fit, refusal = fitted(discharges), ""
        except InputError as error:
            fit, refusal = None, str(error)
        lacks_height = any(each.lacks_height for each in discharges)
        checks.append(
            BatteryCheck(
                indices=indices, planned_min=planned_min[indices], fit=fit, refusal=refusal, lacks_height=lacks_height
            )
        )
    return checks


def _drones_like(name: str, aircraft: str, team: TeamForm) -> tuple[int, ...]:
    """Return the indices of the drones that a log stands for, or none if its drone is gone or has another aircraft.

    A drone with a name stands for itself. One without stands for all such that have its aircraft and its camera.
    """
    if name not in team.names:
        return ()
    own = team.names.index(name)
    if not team.counts(own, "battery_min") or equipment_name(team.value(own, "aircraft")) != aircraft:
        return ()
    keys = ("name", "aircraft", "camera")
    return tuple(
        index for index in range(team.count) if all(team.value(index, key) == team.value(own, key) for key in keys)
    )
