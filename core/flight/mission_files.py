"""One sortie as mission files: its checks, its waypoints, its way home and its battery."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import shapely

from ..geo.arrays import Floats, distances_along
from ..geo.projection import WGS84, to_position, transformer
from ..landscape.landscape import Landscape
from ..values.errors import InputError
from ..values.feedback import Feedback
from ..values.limits import MAX_BUDGET_M
from .budget import straight, with_way_home
from .dji_models import DjiModel, fly_model, pilot_model
from .drone import Drone, Flight
from .export_settings import ExportSettings
from .flight_notes import UNNOTICED_S, overrun
from .returning import Return
from .timing import WAYPOINT_RADIUS_M
from .turns import corners_cutting, dampings_m
from .waypoints import Zones, over_terrain, pieces, thinned

SHORTEST_M = 1.0
_ROUNDING_M = 0.05


@dataclass(frozen=True, kw_only=True, eq=False)
class Sortie:
    """`xy` starts at the launch point. One that `must_keep_battery` is refused if it does not.

    One that `lacks_zones` was planned around zones that are not at hand.
    """

    name: str
    xy: Floats
    drone: Drone
    zones: shapely.Geometry | None
    lacks_zones: bool
    must_keep_battery: bool
    record: Mapping[str, object]


@dataclass(frozen=True, kw_only=True, eq=False)
class MissionFile:
    """Rows of `waypoints` are longitude, latitude and metres above take-off, which is at `home`.

    `home_m` is its height above sea level, if that is known. At `return_m` above take-off, the way home from any
    waypoint clears the ground. A file that does not `take_off` goes on from the one
    before, and one that does not `return_home` ends in a hover. `record` has the sortie's fields of a path layer,
    for the formats that can hold them. An aircraft that `stops` comes to rest at each waypoint.

    In a format that can say so, each turn begins `dampings_m` before its waypoint, and 0 is a stop. `route_s` is the
    aircraft's time from the first waypoint to the last, if there is an aircraft. Each file starts and ends its own
    `recording`, so that it can be flown by itself; photos are `photo_spacing_m` apart.
    """

    name: str
    waypoints: Floats
    home: tuple[float, float]
    home_m: float | None
    return_m: float
    speed_mps: float
    take_off: bool
    return_home: bool
    dji_model: DjiModel | None
    stops: bool
    dampings_m: Floats
    route_s: float | None
    recording: str
    photo_spacing_m: float
    lost_link: str
    record: Mapping[str, object]


def flight_of(sortie: Sortie, landscape: Landscape, settings: ExportSettings, feedback: Feedback) -> Flight:
    """The flight through the waypoints that the files will hold. One that must not be flown is refused."""
    drone = sortie.drone
    zones = Zones(sortie.zones, drone.no_fly_margin_m)
    _check(sortie, landscape, settings, zones)
    if drone.corners == "stop" and not (settings.limits.can_stop or settings.limits.holds_plan):
        feedback.warn(f"The format {settings.format} flies through its corners, and is timed that way.")
        drone = replace(drone, corners="through")
    if sortie.lacks_zones and settings.limits.can_stop and drone.corners != "stop":
        feedback.warn("Without the zones, the aircraft stops at each waypoint. Give them to fly through the corners.")
        drone = replace(drone, corners="stop")

    route, strays_m = over_terrain(thinned(sortie.xy, settings, zones), landscape.terrain, settings)
    flight = drone.fly_waypoints(np.column_stack([route, landscape.rise_along(route) + drone.altitude_m]), landscape)
    if (ceiling_m := drone.ceiling_m) and (highest_m := drone.altitude_m + strays_m) > ceiling_m:
        feedback.warn(
            f"{sortie.name} flies up to {highest_m:,.0f} m above the ground, which is more than {ceiling_m:g} m."
        )
    _check_limits(flight)
    _check_battery(flight, sortie, landscape, feedback)
    return flight


def mission_files(
    sortie: Sortie, flight: Flight, home: Return, landscape: Landscape, settings: ExportSettings, feedback: Feedback
) -> list[MissionFile]:
    """The flight's waypoints, in as many files as the format needs."""
    drone = flight.drone
    crs = landscape.grid.crs
    parts = pieces(np.column_stack([flight.xy, flight.z]), settings)
    launch = to_position(flight.xy[0, 0], flight.xy[0, 1], crs)
    _report_sortie(sortie.name, flight, home, str(launch), len(parts), feedback)
    turns = _turns(sortie, drone, parts, landscape, settings, feedback)

    to_degrees = transformer(crs, WGS84).transform
    return [
        MissionFile(
            name=_part_name(sortie.name, number, len(parts)),
            waypoints=np.column_stack([*np.round(to_degrees(*part[:, :2].T), 8), part[:, 2].round(2)]),
            home=(round(launch.lon, 8), round(launch.lat, 8)),
            home_m=home.ground_m,
            return_m=home.return_m,
            speed_mps=float(drone.speed_mps),
            take_off=number == 1,
            return_home=home.may_return and number == len(parts),
            dji_model=_dji_model(drone, settings),
            stops=drone.corners == "stop",
            dampings_m=turns[number - 1],
            route_s=None if drone.aircraft is None else drone.fly_waypoints(part, landscape).route_s,
            recording=settings.recording,
            photo_spacing_m=photo_spacing_m(drone, settings),
            lost_link=settings.lost_link or "return",
            record=sortie.record,
        )
        for number, part in enumerate(parts, start=1)
    ]


def photo_spacing_m(drone: Drone, settings: ExportSettings) -> float:
    """The distance between photos that overlap as the settings ask. It is never 0, which would turn them off."""
    spacing_m = drone.footprint_length_m * (1 - settings.photo_overlap)
    return max(round(spacing_m, 1), 0.1)


def _dji_model(drone: Drone, settings: ExportSettings) -> DjiModel | None:
    if settings.format == "wpml":
        return pilot_model(drone.aircraft, settings.dji_model, settings.payload)
    if settings.format == "djifly":
        return fly_model(drone.aircraft)
    return None


def _turns(
    sortie: Sortie,
    drone: Drone,
    parts: list[Floats],
    landscape: Landscape,
    settings: ExportSettings,
    feedback: Feedback,
) -> list[Floats]:
    """The dampings of each part."""
    if settings.limits.is_mavlink:
        _warn_of_cut_corners(sortie, parts, feedback)
    if drone.corners == "stop" or not settings.limits.can_stop:
        return [np.zeros(len(part)) for part in parts]

    zones = Zones(sortie.zones, drone.no_fly_margin_m)
    turns = [dampings_m(part, zones, landscape.terrain, settings.height_tolerance_m) for part in parts]
    if stops := sum(int((each[1:-1] == 0).sum()) for each in turns):
        _report_stops(sortie.name, stops, drone, feedback)
    return turns


def _report_stops(name: str, stops: int, drone: Drone, feedback: Feedback) -> None:
    """Braking and speeding up again cost speed / acceleration."""
    text = f"{name} stops at {stops:,} of its corners, which leave no room for a turn."
    if drone.acceleration_mps2 is None:
        feedback.info(text)
    else:
        added_s = stops * drone.speed_mps / drone.acceleration_mps2
        feedback.warn(f"{text} That may add about {added_s:,.0f} s, which its time does not count.")


def _warn_of_cut_corners(sortie: Sortie, parts: list[Floats], feedback: Feedback) -> None:
    """The margin is there to be used for this, so only the zones themselves count."""
    zones = Zones(sortie.zones, margin_m=0)
    if corners := sum(corners_cutting(part, zones) for part in parts):
        feedback.warn(
            f"{sortie.name} may touch a no-fly zone at {corners:,} of its corners, which an autopilot cuts by its "
            f"waypoint radius, taken as {WAYPOINT_RADIUS_M:g} m. Plan with a margin of at least that."
        )


def _report_sortie(name: str, flight: Flight, home: Return, launch: str, count: int, feedback: Feedback) -> None:
    drone = flight.drone
    files = "1 file" if count == 1 else f"{count} files"
    lasting = "" if drone.aircraft is None else f", for {flight.duration_s / 60:,.1f} min"
    feedback.info(
        f"{name}: {len(flight.xy):,} waypoints at {drone.altitude_m:g} m and {drone.speed_mps:g} m/s "
        f"in {files}{lasting}. Take off at {launch}{_about_heights(home)}"
    )
    if not home.may_return:
        feedback.warn(
            f"{name} ends in a hover, because the straight way home may cross a no-fly zone or higher ground."
        )
    if drone.aircraft is not None and count > 1:
        feedback.warn(f"{name} hovers while each next file is loaded, and that time is not counted.")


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


def _check_limits(flight: Flight) -> None:
    drone = flight.drone
    if drone.max_height_m is not None and flight.z.max() > drone.max_height_m + _ROUNDING_M:
        raise InputError(
            f"It climbs to {flight.z.max():,.0f} m above take-off, and the height limit is {drone.max_height_m:g} m. "
            "Plan it with this limit, altitude and launch point, or raise the limit.",
            "max_height_m",
        )
    farthest_m = np.hypot(*(flight.xy - flight.xy[0]).T).max()
    if drone.max_range_m is not None and farthest_m > drone.max_range_m + SHORTEST_M:
        raise InputError(
            f"It goes {farthest_m:,.0f} m from the launch point, and the range is {drone.max_range_m:g} m. Plan it "
            "with this range and launch point, or raise the range.",
            "max_range_m",
        )


def _check_battery(flight: Flight, sortie: Sortie, landscape: Landscape, feedback: Feedback) -> None:
    if flight.drone.aircraft is None:
        _warn_of_budget(flight, sortie.name, landscape, feedback)
    elif figures := overrun(flight):
        advice = "Shorten it, or plan it again with the settings that it will fly."
        if sortie.must_keep_battery:
            raise InputError(f"It outlasts its battery: it {figures}. {advice}", "paths")
        feedback.warn(f"{sortie.name} outlasts its battery: it {figures}. {advice}")


def _about_heights(home: Return) -> str:
    if home.ground_m is None:
        return "."
    return (
        f", {home.ground_m:,.0f} m above sea level: the heights are right only from there. To clear the ground, a "
        f"straight way home needs {home.return_m:,.0f} m above take-off."
    )


def _warn_of_budget(flight: Flight, name: str, landscape: Landscape, feedback: Feedback) -> None:
    """The drone has to come home, whether the file or the pilot brings it."""
    drone = flight.drone
    round_trip = drone.fly(with_way_home(flight.xy, straight), landscape)
    if round_trip.duration_s <= drone.budget_s + UNNOTICED_S:
        return
    way_home_s = round_trip.duration_s - flight.duration_s
    of_which = f", of which {way_home_s / 60:,.1f} are the way home" if way_home_s > UNNOTICED_S else ""
    feedback.warn(
        f"{name} outlasts the plan's battery: it takes {round_trip.duration_s / 60:,.1f} minutes{of_which}, and the "
        f"budget is {drone.budget_s / 60:,.1f}. Plan it with a return to launch, at the speed that it will fly."
    )


def _part_name(name: str, number: int, count: int) -> str:
    return name if count == 1 else f"{name}-part-{number:0{len(str(count))}}"
