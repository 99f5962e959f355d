"""One sortie as mission files: its checks, its waypoints, its way home and its battery."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import shapely

from ..geo.arrays import Floats, distances_along
from ..geo.projection import WGS84, to_position, transformer
from ..landscape.landscape import Landscape
from ..values.errors import InputError
from ..values.feedback import Feedback
from ..values.limits import MAX_BUDGET_M
from .budget import straight, with_way_home
from .drone import Drone, Flight
from .export_settings import ExportSettings
from .waypoints import MissionFile, Zones, over_terrain, pieces, thinned

SHORTEST_M = 1.0
_WAYS_HOME = 100
_UNNOTICED_S = 3.0


@dataclass(frozen=True, kw_only=True, eq=False)
class Sortie:
    """`xy` starts at the launch point. It `lacks_zones` if it was planned around some that are not at hand."""

    name: str
    xy: Floats
    drone: Drone
    zones: shapely.Geometry | None
    lacks_zones: bool
    record: Mapping[str, object]


@dataclass(frozen=True, kw_only=True)
class _Home:
    """`ground_m` is above sea level. At `return_m` above that, the straight way home from anywhere is clear."""

    ground_m: float | None
    return_m: float
    may_return: bool


def mission_files(
    sortie: Sortie, landscape: Landscape, settings: ExportSettings, feedback: Feedback
) -> tuple[list[MissionFile], Flight]:
    """The files, and the flight through their waypoints."""
    zones = Zones(sortie.zones, sortie.drone.no_fly_margin_m)
    _check(sortie, landscape, settings, zones)
    route, strays_m = over_terrain(thinned(sortie.xy, settings, zones), landscape.terrain, settings)
    flight = sortie.drone.fly(route, landscape)
    parts = pieces(np.column_stack([flight.xy, flight.z]), settings)
    home = _home(flight, sortie, landscape, zones, feedback)

    crs = landscape.grid.crs
    launch = to_position(route[0, 0], route[0, 1], crs)
    files = "1 file" if len(parts) == 1 else f"{len(parts)} files"
    feedback.info(
        f"{sortie.name}: {len(route):,} waypoints at {sortie.drone.altitude_m:g} m and {sortie.drone.speed_mps:g} m/s "
        f"in {files}. Take off at {launch}{_about_heights(home)}"
    )
    if (highest_m := sortie.drone.altitude_m + strays_m) > settings.ceiling_m:
        feedback.warn(
            f"{sortie.name} flies up to {highest_m:,.0f} m above the ground, which is more than "
            f"{settings.ceiling_m:g} m."
        )
    if not home.may_return:
        feedback.warn(
            f"{sortie.name} ends in a hover, because the straight way home may cross a no-fly zone or higher ground."
        )
    _warn_of_battery(flight, sortie.name, landscape, feedback)

    to_degrees = transformer(crs, WGS84).transform
    return [
        MissionFile(
            name=_part_name(sortie.name, number, len(parts)),
            waypoints=np.column_stack([*np.round(to_degrees(*part[:, :2].T), 8), part[:, 2].round(2)]),
            home=(round(launch.lon, 8), round(launch.lat, 8)),
            home_m=home.ground_m,
            return_m=home.return_m,
            speed_mps=float(sortie.drone.speed_mps),
            take_off=number == 1,
            return_home=home.may_return and number == len(parts),
            aircraft=settings.aircraft,
            record=sortie.record,
        )
        for number, part in enumerate(parts, start=1)
    ], flight


def _check(sortie: Sortie, landscape: Landscape, settings: ExportSettings, zones: Zones) -> None:
    drone = sortie.drone
    if not (length_m := distances_along(sortie.xy)[-1]) <= MAX_BUDGET_M:
        raise InputError(
            f"It is {length_m / 1000:,.0f} km long. Look for a stray vertex, or a wrong launch point.", "paths"
        )
    if not zones.allow(sortie.xy, spare_m=-1e-3 if drone.no_fly_margin_m else 0):
        raise InputError(
            f"It enters a no-fly zone or its margin of {drone.no_fly_margin_m:g} m. Move it out. The zones in the "
            "paths' field “zones” count too.",
            "no_fly",
        )
    if drone.speed_mps > settings.limits.speed_mps:
        raise InputError(
            f"The format {settings.format} holds at most {settings.limits.speed_mps:g} m/s. Plan for less.", "speed_mps"
        )
    if landscape.terrain is not None and settings.height_tolerance_m > drone.altitude_m / 2:
        raise InputError(f"At an altitude of {drone.altitude_m:g} m, give at most half of that.", "height_tolerance_m")


def _home(flight: Flight, sortie: Sortie, landscape: Landscape, zones: Zones, feedback: Feedback) -> _Home:
    """The autopilot returns in a straight line. Half the altitude counts as enough clearance on that way."""
    xy, terrain = flight.xy, landscape.terrain
    is_closed = math.dist(xy[0], xy[-1]) < SHORTEST_M
    is_clear = is_closed or (not sortie.lacks_zones and zones.allow(xy[[-1, 0]]))
    if terrain is None:
        return _Home(ground_m=None, return_m=float(flight.z.max()), may_return=is_clear)

    ground_m = round(float(terrain.heights_along(xy[:1])[0]), 2)
    clearance_m = flight.drone.altitude_m / 2
    from_anywhere_m = terrain.highest_on_ways(xy[:: len(xy) // _WAYS_HOME + 1], xy[0], feedback) - ground_m
    from_end_m = terrain.highest_on_ways(xy[-1:], xy[0], feedback) - ground_m
    return _Home(
        ground_m=ground_m,
        return_m=max(float(flight.z.max()), max(from_anywhere_m, from_end_m) + clearance_m),
        may_return=is_clear and bool(flight.z[-1] >= from_end_m + clearance_m),
    )


def _about_heights(home: _Home) -> str:
    if home.ground_m is None:
        return "."
    return (
        f", {home.ground_m:,.0f} m above sea level: the heights are right only from there. To clear the ground, a "
        f"straight way home needs {home.return_m:,.0f} m above take-off."
    )


def _warn_of_battery(flight: Flight, name: str, landscape: Landscape, feedback: Feedback) -> None:
    """The drone has to come home, whether the file or the pilot brings it."""
    drone = flight.drone
    round_trip = drone.fly(with_way_home(flight.xy, straight), landscape)
    if round_trip.duration_s <= drone.budget_s + _UNNOTICED_S:
        return
    way_home_s = round_trip.duration_s - flight.duration_s
    of_which = f", of which {way_home_s / 60:,.1f} are the way home" if way_home_s > _UNNOTICED_S else ""
    feedback.warn(
        f"{name} outlasts the plan's battery: it takes {round_trip.duration_s / 60:,.1f} minutes{of_which}, and the "
        f"budget is {drone.budget_s / 60:,.1f}. Plan it with a return to launch, at the speed that it will fly."
    )


def _part_name(name: str, number: int, count: int) -> str:
    return name if count == 1 else f"{name}-part-{number:0{len(str(count))}}"
