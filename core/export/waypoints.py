"""Fit a sortie to a format: its waypoints, its parts and turns, and the time that the aircraft takes over them."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np
import shapely

from ..flight import battery
from ..flight.clearance import SPARE_ABOVE_M
from ..flight.clocks import HOME_M, Drain
from ..flight.resource import Flight, Resource
from ..flight.waypoints import ZoneMargin, needed_vertices, over_obstacles, over_terrain
from ..flight.ways_home import needed_height_m
from ..geo.arrays import Floats, distances_along
from ..geo.lines import points_at
from ..landscape.landscape import Landscape
from ..values.aircraft import as_aircraft
from ..values.errors import InputError
from ..values.feedback import Feedback
from ..values.limits import MAX_BUDGET_M
from .dji_models import FLY_MODEL, DjiModel, fly_model, pilot_model
from .lines import SHORTEST_M, Line
from .own_heights import usual_height_m
from .settings import ExportSettings
from .turns import dampings_m

LOADING_S = 30.0
"""An aircraft is assumed to hover for this long while the next file of its sortie is loaded."""
_CORNERS = {"through": "flies through its corners", "stop": "stops at each waypoint"}


@dataclass(frozen=True, kw_only=True, eq=False)
class FittedSortie:
    """A fitted sortie is a flight through the waypoints that its files hold.

    Each of its `parts` is a file, with its `dampings_m`. The last `homeward` of its legs are a way home that export
    added. It has a `dji_model` in DJI's formats. It `has_other_corners` if the format does not fly them as planned.
    Beyond what the flight spends, the hovers between its parts take `loading_spent_s` from the battery.
    """

    flight: Flight
    parts: list[Floats]
    dampings_m: list[Floats]
    homeward: int = 0
    dji_model: DjiModel | None = None
    has_other_corners: bool = False
    loading_spent_s: float = 0.0

    @property
    def battery_left(self) -> float | None:
        """Return the share of the battery at landing, after the hovers too, or None if that is not worked out."""
        if (left := self.flight.battery_left) is None:
            return None
        drone = self.flight.resource
        return max(left - self.loading_spent_s / (drone.battery_s + drone.reserve_s), 0.0)


def fitted_to_format(
    line: Line,
    zones: shapely.Geometry | None,
    team_zones: shapely.Geometry | None,
    landscape: Landscape,
    settings: ExportSettings,
    feedback: Feedback,
) -> FittedSortie:
    """Return the line as the format's files will fly it, or refuse what the format cannot hold.

    Its turns and its way home keep out of the `zones` that bind its drone. Thinning keeps out of the `team_zones`,
    which bind any drone, because the plan was timed that way. A walk stays on the ground.
    """
    if line.is_left_out or line.flight.length_m < SHORTEST_M:
        return FittedSortie(flight=line.flight, parts=[], dampings_m=[])
    drone = line.flight.resource
    _check_fits(line, settings)
    dji_model = _dji_model(drone, settings)
    if settings.format == "djifly":
        drone = _with_cap_of_fly_model(drone)
    has_other_corners = settings.limits.corners not in (None, drone.corners)
    if has_other_corners:
        drone = replace(drone, corners=str(settings.limits.corners))
        feedback.warn(f"The format {settings.format} {_CORNERS[drone.corners]}, and is timed that way.")

    above_ground = _own_heights(line, landscape, settings, feedback)
    if above_ground is not None:
        drone = replace(drone, altitude_m=usual_height_m(above_ground) or drone.altitude_m)
    settings = replace(settings, height_tolerance_m=drone.clearance.tolerance_m(settings.height_tolerance_m))
    avoided = ZoneMargin(zones, drone.no_fly_margin_m)

    keeps_heights = above_ground is not None and line.heights is not None and not line.heights.is_log
    if above_ground is not None and keeps_heights:
        xyz = _at_own_heights(line, above_ground, landscape, settings)
    else:
        xy = _thinned(line.xy, settings, ZoneMargin(team_zones, drone.no_fly_margin_m))
        xyz = drone.clock.follow_ground(xy, landscape, settings.height_tolerance_m)
        if drone.is_on_foot:
            xyz[:, 2] = landscape.rise_along(xyz[:, :2])
    xyz = _without_long_legs(xyz, settings)
    searching = len(xyz)
    if settings.limits.is_for_aircraft:
        xyz = _without_long_legs(_with_way_home(xyz, keeps_heights, drone, avoided, landscape, settings), settings)
    is_full = settings.max_waypoints in (None, settings.limits.waypoints)
    if len(xyz) > searching and settings.limits.is_mavlink and is_full:
        settings = replace(settings, max_waypoints=settings.limits.waypoints - 1)  # turning the camera takes an item

    parts = _parts(xyz, settings)
    turns = [_dampings_m(part, drone, avoided, landscape, settings) for part in parts]
    flight = replace(drone.fly_waypoints(xyz, landscape, line.flight.start_s), has_own_heights=keeps_heights)
    if settings.limits.can_stop and drone.corners != "stop" and not drone.clock.is_even:
        flight = _with_stops(flight, turns, landscape)
    return FittedSortie(
        flight=flight,
        parts=parts,
        dampings_m=turns,
        homeward=len(xyz) - searching,
        dji_model=dji_model,
        has_other_corners=has_other_corners,
        loading_spent_s=float(
            _hovering_s(LOADING_S, np.array([part[0, 2] for part in parts[1:]]), flight, landscape).sum()
        ),
    )


def _check_fits(line: Line, settings: ExportSettings) -> None:
    """Refuse a line that is too long for any file, or whose speed the format cannot hold."""
    if not (length_m := distances_along(line.xy)[-1]) <= MAX_BUDGET_M:
        raise InputError(
            f"It is {length_m / 1000:,.0f} km long. Look for a stray vertex, or a wrong launch point.", "paths"
        )
    if line.flight.resource.speed_mps > settings.limits.speed_mps:
        raise InputError(
            f"The format {settings.format} holds at most {settings.limits.speed_mps:g} m/s. Plan for less.", "speed_mps"
        )


def _own_heights(line: Line, landscape: Landscape, settings: ExportSettings, feedback: Feedback) -> Floats | None:
    """Return the vertices with the heights above the ground that the line's file gives them, if it gives any."""
    if line.heights is None:
        return None
    try:
        above_ground = line.heights.above_ground(landscape)
    except InputError as error:
        if settings.limits.is_for_aircraft or error.parameter is None:
            raise
        feedback.warn(f"A path's own heights are not kept. {error}")
        above_ground = None
    if above_ground is None:
        feedback.warn(f"A path gives no height above the ground, so {line.flight.resource.altitude_m:g} m is used.")
    return above_ground


def _at_own_heights(line: Line, above_ground: Floats, landscape: Landscape, settings: ExportSettings) -> Floats:
    """Return a mission's waypoints as its file has them. Any way to them from the launch point follows the ground."""
    follows_ground = line.heights is not None and line.heights.reference == "ground"
    xyz = _waypoints_through(above_ground, follows_ground, landscape, settings)
    if len(line.xy) == len(above_ground):
        return xyz
    ends = np.array([[*line.xy[0], above_ground[0, 2]], above_ground[0]])
    way_there = _waypoints_through(ends, True, landscape, settings)
    xyz[:, 2] += way_there[-1, 2] - xyz[0, 2]
    return np.vstack([way_there[:-1], xyz])


def _waypoints_through(
    above_ground: Floats, follows_ground: bool, landscape: Landscape, settings: ExportSettings
) -> Floats:
    """Return waypoints that keep these heights above the ground, with heights above the ground at the first.

    Legs are straight, unless the route `follows_ground`. None is too short for the format.
    """
    points = [above_ground[0]]
    for point in above_ground[1:]:
        if math.dist(point, points[-1]) > settings.limits.leg_m[0]:
            points.append(point)
    start = above_ground[:1, :2]
    waypoints = [np.column_stack([start, above_ground[:1, 2] + landscape.rise_along(start)])]
    for first, last in pairwise(points):
        ends = np.array([first, last])
        xy = over_terrain(ends[:, :2], landscape.terrain if follows_ground else None, settings.height_tolerance_m)
        along_m = distances_along(xy)
        shares = along_m / along_m[-1] if along_m[-1] else np.array([0.0, 1.0])
        rise_m = landscape.rise_along(np.vstack([start, xy]))[1:]
        if not follows_ground:
            rise_m = np.interp(shares, [0, 1], rise_m[[0, -1]])
        waypoints.append(np.column_stack([xy, rise_m + np.interp(shares, [0, 1], ends[:, 2])])[1:])
    return np.concatenate(waypoints)


def _thinned(xy: Floats, settings: ExportSettings, zones: ZoneMargin) -> Floats:
    """Return the vertices that a file needs, with no leg shorter than its format allows."""
    kept = xy[needed_vertices(xy, settings.tolerance_m, zones)]
    shortest_m = settings.limits.leg_m[0]
    return _without_short_legs(kept, shortest_m, zones) if shortest_m else kept


def _parts(xyz: Floats, settings: ExportSettings) -> list[Floats]:
    """Split waypoints into parts that each fit a file. Each part starts where the one before ends."""
    limits, first, result = settings.limits, 0, []
    along_m = np.concatenate([[0], np.linalg.norm(np.diff(xyz, axis=0), axis=1).cumsum()])
    low_m, high_m = limits.height_m
    if xyz[:, 2].min() < low_m or xyz[:, 2].max() > high_m:
        raise InputError(
            f"The heights run from {xyz[:, 2].min():,.0f} to {xyz[:, 2].max():,.0f} m above take-off, and the format "
            f"{settings.format} holds {low_m:,.0f} to {high_m:,.0f} m. Launch at another height, or use another "
            "format.",
            "format",
        )
    while first < len(xyz) - 1:
        by_length = int(np.searchsorted(along_m, along_m[first] + limits.length_m, "right"))
        beyond = min(first + (settings.max_waypoints or limits.waypoints), by_length)
        result.append(xyz[first:beyond])
        first = beyond - 1
    return result


def _without_long_legs(xyz: Floats, settings: ExportSettings) -> Floats:
    """Return the same route, with each leg that is too long for the format along its slope cut into equal pieces."""
    legs_m = np.linalg.norm(np.diff(xyz, axis=0), axis=1)
    pieces = np.maximum(np.ceil(legs_m / settings.limits.leg_m[1]), 1)
    if (pieces == 1).all():
        return xyz
    vertices = np.concatenate([[0], pieces.cumsum()])
    return points_at(xyz, vertices, np.arange(vertices[-1] + 1))


def _without_short_legs(xy: Floats, shortest_m: float, zones: ZoneMargin) -> Floats:
    """Return the route with one point for each short leg, moved aside a little if its legs would touch a zone."""
    aside = [
        (0, 0),
        *((r * math.cos(a), r * math.sin(a)) for r in (0.3, 0.6, 1.0) for a in np.arange(12) * math.pi / 6),
    ]
    while len(xy) > 2 and (legs_m := np.hypot(*np.diff(xy, axis=0).T)).min() < shortest_m:
        at = int(legs_m.argmin())
        point = xy[at] if at == 0 else xy[-1] if at == len(xy) - 2 else xy[at : at + 2].mean(axis=0)
        tries = (np.concatenate([xy[:at], [point + offset], xy[at + 2 :]]) for offset in aside)
        mended = next((each for each in tries if zones.allow(each[max(at - 1, 0) : at + 2])), None)
        if mended is None:
            raise InputError(
                "A gap between no-fly zones is too narrow for this format's shortest leg. Plan with a margin."
            )
        xy = mended
    return xy


def _with_way_home(
    xyz: Floats, keeps_heights: bool, drone: Resource, zones: ZoneMargin, landscape: Landscape, settings: ExportSettings
) -> Floats:
    """Return the waypoints, followed by a way home over the ground if a level one would not clear all on it.

    A way home through a zone is left for `check` to find.
    """
    way = xyz[[-1, 0], :2]
    if math.dist(*way) < HOME_M or not zones.allow(way):
        return xyz
    launch_m = landscape.take_off_m(way[1])
    if xyz[-1, 2] + launch_m >= needed_height_m(way[0], way[1], landscape, drone.clearance):
        return xyz
    clearance = replace(drone.clearance, keeps_link=False)  # its start is not the launch point
    if keeps_heights:
        clearance = replace(clearance, altitude_m=xyz[-1, 2] + launch_m - landscape.ground_at(way)[0])
    way_home = over_obstacles(way, landscape, clearance, settings.height_tolerance_m, take_off_m=launch_m)
    is_level_with_end = way_home[0, 2] - xyz[-1, 2] < settings.limits.leg_m[0] + SPARE_ABOVE_M
    return np.vstack([xyz, way_home[1:] if is_level_with_end else way_home])


def _dampings_m(
    part: Floats, drone: Resource, zones: ZoneMargin, landscape: Landscape, settings: ExportSettings
) -> Floats:
    """Return how early each turn of a part begins. Turns stay under the ceiling, as the legs do."""
    if drone.corners == "stop" or not settings.limits.can_stop:
        return np.zeros(len(part))
    room_m = (drone.ceiling_m or math.inf) - drone.altitude_m
    return dampings_m(part, zones, landscape.terrain, min(settings.height_tolerance_m, max(room_m, 0)))


def _with_stops(flight: Flight, turns: list[Floats], landscape: Landscape) -> Flight:
    """Return the flight with the time and the battery that it loses at the corners that leave no room for a turn."""
    is_stop = np.concatenate([[True], *(np.append(each[1:-1] == 0, False) for each in turns)])
    is_stop[-1] = True
    if is_stop.sum() == 2 or flight.drain is None:
        return flight
    xyz = np.column_stack([flight.xy, flight.z])
    stretches = [xyz[first : last + 1] for first, last in pairwise(np.flatnonzero(is_stop))]
    clock = flight.resource.clock.at(flight.xy[0], landscape)
    lost_s = np.concatenate([clock.legs_s(each) for each in stretches]) - np.diff(flight.time_s)
    spent_s = np.append(0, _hovering_s(lost_s, flight.z[1:], flight, landscape).cumsum())
    return replace(
        flight,
        time_s=flight.time_s + np.append(0, lost_s.cumsum()),
        drain=Drain(flight.drain.at_waypoints_s + spent_s, flight.drain.total_s + float(spent_s[-1])),
    )


def _hovering_s(duration_s: Floats | float, z: Floats, flight: Flight, landscape: Landscape) -> Floats:
    """Return what hovers in the wind take from a flight's battery, at these heights above its take-off."""
    return battery.spent_s(duration_s, landscape.take_off_m(flight.xy[0]) + z, flight.resource.wind_mps, 0)


def _with_cap_of_fly_model(drone: Resource) -> Resource:
    """Return the drone under the height cap of the model that DJI Fly's files name, whatever its own aircraft is."""
    caps_m = (drone.height_cap_m, as_aircraft(FLY_MODEL).height_cap_m)
    return replace(drone, height_cap_m=min(filter(None, caps_m)))


def _dji_model(drone: Resource, settings: ExportSettings) -> DjiModel | None:
    """Return the numbers by which DJI's formats name a drone, or refuse one that their app does not fly."""
    if settings.format == "wpml":
        return pilot_model(drone.aircraft, settings.dji_model, settings.payload, drone.frame)
    if settings.format == "djifly":
        return fly_model(drone.aircraft)
    return None
