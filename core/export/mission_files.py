"""One sortie as mission files: its waypoints, its turns, and the time that the aircraft takes over them."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise

import numpy as np
import shapely

from ..flight.clocks import HOME_M
from ..flight.multicopter import WAYPOINT_RADIUS_M
from ..flight.plan import Plan
from ..flight.resource import Flight, Resource
from ..flight.returning import Return
from ..flight.rules import violation_of
from ..flight.violations import Violation
from ..flight.waypoints import Zones, over_terrain
from ..geo.arrays import Floats, distances_along
from ..geo.projection import WGS84, to_position, transformer
from ..landscape.landscape import Landscape
from ..values.errors import InputError
from ..values.feedback import SILENT, Feedback
from ..values.limits import MAX_BUDGET_M
from .dji_models import DjiModel, fly_model, pilot_model
from .own_heights import OwnHeights, usual_height_m, waypoints_through
from .settings import ExportSettings
from .turns import corners_cutting, dampings_m
from .waypoints import pieces, thinned

SHORTEST_M = 1.0
LOADING_S = 30.0
"""How long an aircraft is assumed to hover while the next file of its sortie is loaded."""
_LOADING_SHARE = 0.5  # of the reserve


@dataclass(frozen=True, kw_only=True, eq=False)
class Line:
    """A planned flight as it goes to export, with any `heights` that its file gives, and any other `launch` point."""

    flight: Flight
    heights: OwnHeights | None
    launch: Floats | None

    @property
    def xy(self) -> Floats:
        """The route from the launch point."""
        if self.launch is None or math.dist(self.launch, self.flight.xy[0]) < HOME_M:
            return self.flight.xy
        return np.vstack([self.launch, self.flight.xy])


@dataclass(frozen=True, kw_only=True, eq=False)
class Fitted:
    """A flight through the waypoints that its files hold. Each of its `parts` is a file, with its `dampings_m`.

    The last `homeward` of its legs are a way home that export added.
    """

    flight: Flight
    parts: list[Floats]
    dampings_m: list[Floats]
    homeward: int = 0


@dataclass(frozen=True, kw_only=True, eq=False)
class MissionFile:
    """Rows of `waypoints` are longitude, latitude and metres above take-off, which is at `home`.

    `home_m` is its height above sea level, if that is known. At `return_m` above take-off, the way home from any
    waypoint clears the ground. A file that does not `take_off` goes on from the one before, and one that does not
    `return_home` ends in a hover until the next. `record` has the sortie's fields of a path layer, for the formats
    that can hold them. An aircraft that `stops` comes to rest at each waypoint.

    In a format that can say so, each turn begins `dampings_m` before its waypoint, and 0 is a stop. `route_s` is the
    time from the first waypoint to the last. Each file starts and ends its own `recording`, so that it can be flown by
    itself; photos are `photo_spacing_m` apart. From the waypoint `looks_ahead_from`, if there is one, the search is
    over and the camera faces the way home.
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
    route_s: float
    recording: str
    photo_spacing_m: float
    looks_ahead_from: int | None
    lost_link: str
    record: Mapping[str, object]


def fitted_to_format(
    line: Line, zones: shapely.Geometry | None, landscape: Landscape, settings: ExportSettings, feedback: Feedback
) -> Fitted:
    """Return the line as the format's files will fly it. What the format cannot hold is refused."""
    if line.flight.length_m < SHORTEST_M:
        return Fitted(flight=line.flight, parts=[], dampings_m=[])
    drone = line.flight.resource
    _check_fits(line, settings)
    if drone.corners == "stop" and settings.limits.is_mavlink:
        feedback.warn(f"The format {settings.format} flies through its corners, and is timed that way.")
        drone = replace(drone, corners="through")

    above_ground = _own_heights(line, landscape, settings, feedback)
    if above_ground is not None:
        drone = replace(drone, altitude_m=usual_height_m(above_ground) or drone.altitude_m)
    settings = replace(settings, height_tolerance_m=drone.clock.height_tolerance_m(settings.height_tolerance_m))
    avoided = Zones(zones, drone.no_fly_margin_m)

    keeps_heights = above_ground is not None and line.heights is not None and not line.heights.is_log
    if above_ground is not None and keeps_heights:
        xyz = _at_own_heights(line, above_ground, landscape, settings)
    else:
        xy = over_terrain(
            thinned(line.xy, settings, avoided),
            landscape.terrain,
            settings.height_tolerance_m,
            settings.limits.leg_m[1],
        )
        xyz = np.column_stack([xy, landscape.rise_along(xy) + drone.altitude_m])
    searching = len(xyz)
    if settings.limits.is_for_aircraft:
        xyz = _with_way_home(xyz, drone, avoided, landscape, settings)
    if len(xyz) > searching and settings.limits.is_mavlink and settings.max_waypoints is None:
        settings = replace(settings, max_waypoints=settings.limits.waypoints - 1)  # turning the camera takes an item

    parts = pieces(xyz, settings)
    turns = [_dampings_m(part, drone, avoided, landscape, settings) for part in parts]
    flight = replace(drone.fly_waypoints(xyz, landscape, line.flight.start_s), has_own_heights=keeps_heights)
    if settings.limits.can_stop and drone.corners != "stop" and drone.is_aircraft:
        flight = _with_stops(flight, turns)
    return Fitted(flight=flight, parts=parts, dampings_m=turns, homeward=len(xyz) - searching)


def format_violations(
    plan: Plan, index: int, fitted: Fitted, home: Return, settings: ExportSettings
) -> Iterator[Violation]:
    """Yield what makes the plan's flight at `index` unsafe in this format for aircraft, beside what `check` finds."""
    flight, drone = fitted.flight, fitted.flight.resource
    breaks = partial(violation_of, plan, index)
    if drone.is_on_foot:
        yield breaks("aircraft", "is that of a team on foot", "Use the format gpx or kml.", parameter="format")
        return

    # The margin is there to be used for corners, so only the zones themselves count.
    zones = Zones(plan.zones, margin_m=0)
    xyz = np.column_stack([flight.xy, flight.z])
    if settings.limits.is_mavlink and len(corners := corners_cutting(xyz, zones)):
        yield breaks(
            "zone",
            f"may cut {len(corners):,} of its corners into a no-fly zone, by the autopilot's waypoint radius",
            f"Plan it with a margin of at least {WAYPOINT_RADIUS_M:g} m.",
            xy=corners[0],
            parameter="no_fly",
        )

    loading_s = LOADING_S * (len(fitted.parts) - 1)
    reserve_s = drone.battery_s * drone.reserve_percent / (100 - drone.reserve_percent)
    if loading_s > max(drone.battery_s - flight.duration_s, 0) + _LOADING_SHARE * reserve_s:
        yield breaks(
            "battery",
            f"needs {len(fitted.parts):,} files, and hovers for {loading_s / 60:,.1f} minutes while they are loaded, "
            "which is more than its reserve can spare",
            "Raise the tolerances or the waypoints per file, use a format that holds more, or shorten it.",
            xy=fitted.parts[-1][0, :2],
            figure=(flight.duration_s + loading_s) / 60,
            parameter="format",
        )

    highest_m = settings.limits.height_m[1]
    if settings.limits.holds_lost_link and home.return_m > highest_m:
        yield breaks(
            "return height",
            f"needs a return height of {home.return_m:,.0f} m, and the format holds at most {highest_m:,.0f} m",
            "Launch from higher ground, or keep it on this side of the high ground.",
            figure=home.return_m,
        )


def mission_files(
    name: str, fitted: Fitted, home: Return, record: Mapping[str, object], crs: str, settings: ExportSettings
) -> list[MissionFile]:
    """Return a file for each part of the sortie that has this name."""
    flight, drone = fitted.flight, fitted.flight.resource
    launch = to_position(flight.xy[0, 0], flight.xy[0, 1], crs)
    to_degrees = transformer(crs, WGS84).transform
    count = len(fitted.parts)
    ends = np.cumsum([0, *(len(part) - 1 for part in fitted.parts)])
    last_searched = ends[-1] - fitted.homeward
    return [
        MissionFile(
            name=name if count == 1 else f"{name}-part-{number:0{len(str(count))}}",
            waypoints=np.column_stack([*np.round(to_degrees(*part[:, :2].T), 8), part[:, 2].round(2)]),
            home=(round(launch.lon, 8), round(launch.lat, 8)),
            home_m=home.ground_m,
            return_m=home.return_m,
            speed_mps=float(drone.speed_mps),
            take_off=number == 1,
            return_home=number == count,
            dji_model=_dji_model(drone, settings),
            stops=drone.corners == "stop",
            dampings_m=fitted.dampings_m[number - 1],
            route_s=float(flight.time_s[ends[number]] - flight.time_s[ends[number - 1]]),
            recording=settings.recording,
            photo_spacing_m=photo_spacing_m(drone, settings),
            looks_ahead_from=max(int(last_searched - ends[number - 1]), 0) if last_searched < ends[number] else None,
            lost_link=settings.lost_link or "return",
            record=record,
        )
        for number, part in enumerate(fitted.parts, start=1)
    ]


def photo_spacing_m(drone: Resource, settings: ExportSettings) -> float:
    """The distance between photos that overlap as the settings ask. It is never 0, which would turn them off."""
    spacing_m = drone.footprint_length_m * (1 - settings.photo_overlap)
    return max(round(spacing_m, 1), 0.1)


def _check_fits(line: Line, settings: ExportSettings) -> None:
    """Refuse a line that is too long for any file, or whose speed or aircraft the format cannot hold."""
    if not (length_m := distances_along(line.xy)[-1]) <= MAX_BUDGET_M:
        raise InputError(
            f"It is {length_m / 1000:,.0f} km long. Look for a stray vertex, or a wrong launch point.", "paths"
        )
    if line.flight.resource.speed_mps > settings.limits.speed_mps:
        raise InputError(
            f"The format {settings.format} holds at most {settings.limits.speed_mps:g} m/s. Plan for less.", "speed_mps"
        )
    if not line.flight.resource.is_on_foot:
        _dji_model(line.flight.resource, settings)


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
    xyz = waypoints_through(above_ground, follows_ground, landscape, settings)
    if len(line.xy) == len(above_ground):
        return xyz
    ends = np.array([[*line.xy[0], above_ground[0, 2]], above_ground[0]])
    way_there = waypoints_through(ends, True, landscape, settings)
    xyz[:, 2] += way_there[-1, 2] - xyz[0, 2]
    return np.vstack([way_there[:-1], xyz])


def _with_way_home(
    xyz: Floats, drone: Resource, zones: Zones, landscape: Landscape, settings: ExportSettings
) -> Floats:
    """Return the waypoints, followed by a way home over the ground if the ground rises too high for a level one.

    A way home through a zone is left for `check` to find.
    """
    way = xyz[[-1, 0], :2]
    if landscape.terrain is None or math.dist(*way) < HOME_M or not zones.allow(way):
        return xyz
    end_m, launch_m = landscape.ground_at(way)[0], landscape.take_off_m(way[1])
    if xyz[-1, 2] >= landscape.terrain.highest_on_ways(way[:1], way[1], SILENT) - launch_m + drone.clock.clearance_m:
        return xyz
    way_home = waypoints_through(np.column_stack([way, [xyz[-1, 2] + launch_m - end_m] * 2]), True, landscape, settings)
    way_home[:, 2] += end_m - launch_m
    return np.vstack([xyz, way_home[1:]])


def _dampings_m(part: Floats, drone: Resource, zones: Zones, landscape: Landscape, settings: ExportSettings) -> Floats:
    """Return how early each turn of a part begins. Turns stay under the ceiling, as the legs do."""
    if drone.corners == "stop" or not settings.limits.can_stop:
        return np.zeros(len(part))
    room_m = (drone.ceiling_m or math.inf) - drone.altitude_m
    return dampings_m(part, zones, landscape.terrain, min(settings.height_tolerance_m, max(room_m, 0)))


def _with_stops(flight: Flight, turns: list[Floats]) -> Flight:
    """Return the flight with the time that it loses at the corners that leave no room for a turn."""
    is_stop = np.concatenate([[True], *(np.append(each[1:-1] == 0, False) for each in turns)])
    is_stop[-1] = True
    if is_stop.sum() == 2:
        return flight
    xyz = np.column_stack([flight.xy, flight.z])
    stretches = [xyz[first : last + 1] for first, last in pairwise(np.flatnonzero(is_stop))]
    legs_s = np.concatenate([flight.resource.clock.legs_s(each) for each in stretches])
    return replace(flight, time_s=flight.time_s[0] + np.concatenate([[0], legs_s.cumsum()]))


def _dji_model(drone: Resource, settings: ExportSettings) -> DjiModel | None:
    if settings.format == "wpml":
        return pilot_model(drone.aircraft, settings.dji_model, settings.payload, drone.frame)
    if settings.format == "djifly":
        return fly_model(drone.aircraft)
    return None
