"""Read what a log or a mission file says of its heights and its camera, and ask for or assume what it does not say."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

import geopandas as gpd
import numpy as np
import shapely

from ...geo.arrays import Floats, Geometries, distances_along
from ...geo.projection import WGS84, transformer
from ...landscape.landscape import Landscape
from ...values import limits
from ...values.cameras import Camera
from ...values.errors import InputError
from ...values.feedback import Feedback
from ..clocks import HOME_M
from ..recorded import AIRBORNE_M, FLATTEST_DEG, STRAIGHT_DOWN_DEG, Sight
from ..resource import Resource
from .plan_fields import LEVEL, cells_of, listed_numbers, numbers_of

_KNOWN_REFERENCES = ("ground", "take-off", "sea level")
_NOTABLE_SHARE = 0.05
_HIGHEST_ON_FOOT_M = 10.0
_OTHER_LENS = 0.1
_LARGEST_ANGLE_DEG = 720
_EXPORTED = re.compile(r"drone-.+?-sortie-\d+(-part-0*1)?\.")
_GIVE_ALTITUDE = "Give the altitude: the height above the ground that was flown."

LOWEST_FLOWN_M = 5.0
_TAKE_OFF_WITHIN_M = 1000.0
_SAME_HEIGHT_M = 10.0


@dataclass(frozen=True, kw_only=True, eq=False)
class _Log:
    """This holds one feature: the vertices of all its parts with their heights, and its fields.

    One that `is_stored` was written by an earlier step, which has said what it assumed.
    """

    xyz: Floats
    is_photos: bool
    is_mission: bool
    is_stored: bool
    is_level: bool
    is_thermal: bool
    reference: str | None
    pitch_deg: Floats | None
    yaw_deg: Floats | None
    home_xy: Floats
    home_m: float
    frame: Floats

    @property
    def noun(self) -> str:
        return "mission" if self.is_mission else "log"


@dataclass
class Assumptions:
    """This collects each assumption that is to be told, with the drones that it concerns."""

    drones: dict[str, list[str]] = field(default_factory=dict)

    def add(self, drone: Resource, text: str) -> None:
        self.drones.setdefault(text, []).append(drone.name)

    def warn(self, feedback: Feedback) -> None:
        for text, names in self.drones.items():
            listed = list(dict.fromkeys(names))
            feedback.warn(f"Drone {', '.join(listed[:10])}{' and more' if len(listed) > 10 else ''}: {text}")


def logged_rows(layer: gpd.GeoDataFrame) -> list[bool]:
    """Return for each feature whether it is a record of what was flown."""
    pairs = zip(cells_of(layer, "kind"), cells_of(layer, "times_s"), strict=True)
    return [kind in ("track", "photos") or (kind == "line" and times is not None) for kind, times in pairs]


def route_rows(layer: gpd.GeoDataFrame) -> list[bool]:
    """Return for each feature whether it is a route that counts at its own heights or pitch, like a mission file's.

    A plan that records both its altitude and its field of view counts by those.
    """
    kinds = cells_of(layer, "kind")
    if not any(kinds):
        return [False] * len(layer)
    is_planned = np.isfinite(numbers_of(layer, "altitude_m") + numbers_of(layer, "fov_deg"))
    has_heights = np.array([cell not in (None, "none") for cell in cells_of(layer, "height_reference")], bool)
    has_pitch = np.array([cell is not None for cell in cells_of(layer, "pitch_deg")], bool)
    rows = zip(kinds, logged_rows(layer), (has_heights & ~is_planned) | has_pitch, strict=True)
    return [kind in ("plan", "line") and not is_logged and bool(has_own) for kind, is_logged, has_own in rows]


class LoggedSights:
    """This reads the features that `logged_rows` or `route_rows` marks. Call `assumptions.warn` at the end.

    `doubt` is given an error for each reason why the flights must clear no ground, such as a height that is assumed.
    """

    def __init__(self, layer: gpd.GeoDataFrame, landscape: Landscape, doubt: Callable[[InputError], None]) -> None:
        self.assumptions = Assumptions()
        self._landscape = landscape
        self._doubt = doubt
        self._is_mission = route_rows(layer)
        texts = ("kind", "height_reference", "pitch_deg", "yaw_deg", "frame_kind", "source", "fov_deg", LEVEL)
        self._cells = {name: cells_of(layer, name) for name in texts}
        self._home_m = numbers_of(layer, "home_m")
        self._frames = np.column_stack([numbers_of(layer, name) for name in ("frame_w_px", "frame_h_px", "frame_deg")])
        self._homes = homes_of(layer, landscape.grid.crs)

    def of(self, row: int, lines: Geometries, drone: Resource) -> tuple[Resource, Sequence[Sight | None]]:
        """Return the drone at its usual height, and a sight for each of a feature's lines, or None if it needs none."""
        if drone.is_on_foot:
            self._check_walked(row, lines, drone)
            return drone, [None] * len(lines)
        log = self._log(row, lines)
        drone = self._with_own_camera(drone, log)
        heights_m = self._heights_m(log, drone) if "altitude_m" in drone.assumed else self._not_followed(log, drone)
        if heights_m is not None:
            drone = replace(drone, altitude_m=self._usual_height_m(log, heights_m, drone))
            heights_m = self._without_spikes(heights_m, drone)
            # A stored route is read without its terrain, and would pass for level if it lost its heights.
            follows_ground = log.is_mission and log.reference == "ground"
            is_even = np.allclose(heights_m, drone.altitude_m, rtol=0, atol=0.01)
            if self._landscape.terrain is None and is_even and not follows_ground:
                heights_m = None
        sight = self._with_angles(
            Sight(height_m=heights_m, is_photos=log.is_photos, is_route=log.is_mission), log, drone
        )
        if not sight.columns and not sight.is_photos:
            return drone, [None] * len(lines)
        ends = shapely.get_num_coordinates(lines).cumsum().tolist()
        return drone, [sight.part(slice(start, end)) for start, end in zip([0, *ends], ends, strict=False)]

    def _check_walked(self, row: int, lines: Geometries, drone: Resource) -> None:
        """Doubt a drone's record as that of a team on foot, which would clear the ground under the trees too."""
        z = shapely.get_coordinates(lines, include_z=True)[:, 2]
        is_high = self._cells["height_reference"][row] in ("ground", "take-off") and np.median(z) > _HIGHEST_ON_FOOT_M
        if self._cells["pitch_deg"][row] is not None or is_high:
            message = (
                f"Path {drone.name} was flown and not walked: it has a gimbal's pitch, or heights in the air. "
                "Give its camera, and give walks and flights in separate updates."
            )
            self._doubt(InputError(message, "camera"))

    def _log(self, row: int, lines: Geometries) -> _Log:
        xyz = shapely.get_coordinates(lines, include_z=True)
        reference = self._cells["height_reference"][row]
        is_mission = self._is_mission[row]
        home_xy = self._homes[row]
        if is_mission and not np.isfinite(home_xy).all() and _starts_at_take_off(xyz, self._cells["source"][row]):
            home_xy = xyz[0, :2]
        return _Log(
            xyz=without_touchdowns(xyz) if is_mission and reference == "take-off" else xyz,
            is_mission=is_mission,
            is_stored=self._cells["fov_deg"][row] is not None,
            is_level=bool(self._cells[LEVEL][row]),
            is_thermal=self._cells["frame_kind"][row] == "thermal",
            is_photos=self._cells["kind"][row] == "photos",
            reference=reference if np.isfinite(xyz[:, 2]).all() and reference != "none" else None,
            pitch_deg=self._angles_deg("pitch_deg", row, len(xyz)),
            yaw_deg=self._angles_deg("yaw_deg", row, len(xyz)),
            home_xy=home_xy,
            home_m=float(self._home_m[row]),
            frame=self._frames[row],
        )

    def _angles_deg(self, name: str, row: int, vertices: int) -> Floats | None:
        """Return the angle that a field gives each vertex, or None if it is empty. One number holds for all."""
        cell = self._cells[name][row]
        if cell is None:
            return None
        angles_deg = listed_numbers(str(cell))
        if len(angles_deg) not in (1, vertices) or not np.isfinite(angles_deg).all():
            raise InputError(
                f"The field {name} of feature {row + 1} does not have a number for each vertex: the line was edited, "
                "or its file cannot hold so long a text. Import the log again into a GeoPackage, and trim it as you do."
            )
        if (np.abs(angles_deg) > _LARGEST_ANGLE_DEG).any():
            raise InputError(
                f"The field {name} of feature {row + 1} holds {max(angles_deg, key=abs):g}, which is no angle in "
                "degrees. Correct it, or import the log again."
            )
        return np.resize(angles_deg, vertices)

    def _with_own_camera(self, drone: Resource, log: _Log) -> Resource:
        """Return the drone with the pictures' own camera, unless one is named that can have taken them."""
        if not np.isfinite(log.frame).all():
            return drone
        width_px, height_px, diagonal_deg = log.frame.tolist()
        kind = "thermal" if log.is_thermal else "colour"
        if drone.frame is not None and "camera" not in drone.assumed:
            if abs(drone.frame.diagonal_deg / diagonal_deg - 1) <= _OTHER_LENS:
                return drone
            self.assumptions.add(
                drone,
                f"the pictures span {diagonal_deg:.0f}°, but {drone.frame.name} spans {drone.frame.diagonal_deg:g}°, "
                f"so their own frame is used, as a {kind} camera's. Check the camera.",
            )
        elif "fov_deg" not in drone.assumed:
            self.assumptions.add(drone, f"a disc of {drone.fov_deg:g}° is used in place of the pictures' own frame.")
            return drone
        elif not log.is_thermal:
            self.assumptions.add(drone, "no camera is named, so the pictures' own frame is used, as a colour camera's.")
        name = "Photos" if log.is_photos else "Video"
        own = Camera(name=name, kind=kind, width_px=width_px, height_px=height_px, diagonal_deg=diagonal_deg)
        return replace(drone, camera=own, assumed=drone.assumed - {"camera"})

    def _not_followed(self, log: _Log, drone: Resource) -> Floats | None:
        """Return no heights, and say so if an altitude that is given overrules a file's own."""
        is_its_own = log.reference == "ground" and np.allclose(log.xyz[:, 2], drone.altitude_m)
        if log.reference in _KNOWN_REFERENCES and not is_its_own:
            text = f"an altitude of {drone.altitude_m:g} m is given, and used in place of the {log.noun}'s own heights."
            self.assumptions.add(drone, text)
        return None

    def _assume_height(self, drone: Resource, cause: str, assumption: str, advice: str, parameter: str) -> None:
        """Doubt a flight whose height is not known, and say what is assumed in its place."""
        self._doubt(InputError(f"It is not known how high drone {drone.name} flew: {cause}. {advice}", parameter))
        self.assumptions.add(drone, f"{cause}, so {assumption}. {advice}")

    def _heights_m(self, log: _Log, drone: Resource) -> Floats | None:
        """Return each vertex's height above the ground, or None if the file does not tell."""
        z = log.xyz[:, 2]
        if cause := self._why_no_heights(log):
            self._assume_height(
                drone, cause, f"an altitude of {drone.altitude_m:g} m is assumed", _GIVE_ALTITUDE, "altitude_m"
            )
            return None
        if log.reference == "ground":
            return z
        if self._landscape.terrain is None:
            if not log.is_level:
                cause = f"the {log.noun}'s heights are above take-off, and the scenario has no elevation"
                advice = "Build it with elevation, state that the ground is level, or give the altitude that was flown."
                self._assume_height(drone, cause, "all ground is taken to be that level", advice, "level_ground")
            return z
        take_off_m = self._take_off_m(log, drone) if log.reference == "take-off" else 0.0
        heights_m = above_ground_m(z, str(log.reference), self._landscape.ground_at(log.xyz[:, :2]), take_off_m)
        if np.isnan(heights_m).any():
            self.assumptions.add(drone, "where the ground's height is not known, the flight counts for nothing.")
        return np.nan_to_num(heights_m, nan=0).round(3)

    def _why_no_heights(self, log: _Log) -> str | None:
        """Return why a file's heights cannot be set against the ground, or None if they can."""
        z = log.xyz[:, 2]
        if log.reference is None:
            return f"the {log.noun} has no heights"
        if log.reference == "ellipsoid":
            return f"the {log.noun}'s heights are above the ellipsoid, which is up to 100 m from the sea's level"
        if log.reference not in _KNOWN_REFERENCES:
            return f"the {log.noun} does not say what its heights, of about {np.median(z):,.0f} m, count from"
        if log.reference == "sea level" and self._landscape.terrain is None:
            return f"the {log.noun}'s heights are above the sea, and the scenario has no elevation"
        is_route = log.is_mission and log.reference == "sea level"
        if is_route and (np.abs(z - self._landscape.ground_at(log.xyz[:, :2])) <= LOWEST_FLOWN_M).mean() > 0.5:
            return "the route was drawn on the ground"
        return None

    def _without_spikes(self, heights_m: Floats, drone: Resource) -> Floats:
        """Return the heights with 0 for impossible ones, of which one would show the camera the whole map."""
        highest_m = limits.MAX_FOOTPRINT_RADIUS_M
        is_spike = np.abs(heights_m) > highest_m
        if is_spike.any():
            text = f"where the log puts it over {highest_m:,g} m from the ground, the flight counts for nothing."
            self.assumptions.add(drone, text)
        return np.where(is_spike, 0, heights_m)

    def _take_off_m(self, log: _Log, drone: Resource) -> float:
        """Return the height above the sea of the place that the file's heights count from."""
        has_home = np.isfinite(log.home_xy).all()
        if has_home and np.isfinite(at_home_m := self._landscape.ground_at(log.home_xy[None])[0]):
            return float(at_home_m)
        cause = f"the {log.noun} does not say where the drone took off"
        assumption = "that is taken to be as high as the ground below its first position"
        advice = "Give the launch point, or the plan that was flown."
        if has_home:
            cause = "the elevation has no height at the take-off point"
            advice = (
                "Check the launch point, build the scenario with an elevation that covers it, or give the altitude."
            )
        below_m = float(self._landscape.ground_at(log.xyz[:1, :2])[0])
        if is_as_high_as_take_off(log.xyz[0, :2], log.home_m, self._landscape):
            self.assumptions.add(drone, f"{cause}, so {assumption}.")
            return below_m
        if log.home_m < below_m:
            assumption = f"its own figure for that height, {log.home_m:,.0f} m, is used, which can be far off"
        self._assume_height(drone, cause, assumption, advice, "launch")
        return float(np.fmin(below_m, log.home_m))

    def _usual_height_m(self, log: _Log, heights_m: Floats, drone: Resource) -> float:
        """Return the median height over the distance that the drone was in the air."""
        weights = _weights(log)
        is_airborne = heights_m >= AIRBORNE_M
        if (grounded := np.average(~is_airborne, weights=weights)) > _NOTABLE_SHARE:
            self.assumptions.add(
                drone,
                f"for {grounded:.0%} of the way the {log.noun} puts it on or under the ground, where it sees nothing. "
                "If that is a team on foot, choose the camera foot. If the heights are wrong, give the altitude.",
            )
        if not is_airborne.any():
            return float(drone.altitude_m)
        order = np.argsort(heights_m)
        so_far = (weights * is_airborne)[order].cumsum()
        usual_m = max(float(heights_m[order][np.searchsorted(so_far, so_far[-1] / 2)]), LOWEST_FLOWN_M)
        if usual_m > limits.MAX_FOOTPRINT_RADIUS_M:
            raise InputError(
                f"The log of drone {drone.name} puts it {usual_m:,.0f} m above the ground. Give the altitude."
            )
        return usual_m

    def _with_angles(self, sight: Sight, log: _Log, drone: Resource) -> Sight:
        """Return the sight with the angles that matter. A disc that looks straight down is the same at any heading."""
        if log.pitch_deg is None:
            if not log.is_stored:
                self.assumptions.add(
                    drone,
                    f"the {log.noun} has no gimbal pitch, so the camera is taken to look straight down. If it did not, "
                    "give the pitch.",
                )
        elif (level := np.average(log.pitch_deg > FLATTEST_DEG, weights=_weights(log))) > 0.005:
            self.assumptions.add(
                drone,
                f"for {level:.0%} of the way the camera pointed at the horizon, or less than {-FLATTEST_DEG:g}° below "
                "it. That counts for nothing.",
            )
        is_oblique = log.pitch_deg is not None and not np.allclose(log.pitch_deg, STRAIGHT_DOWN_DEG, rtol=0, atol=0.5)
        if not is_oblique and drone.frame is None:
            return sight
        if log.yaw_deg is None and not log.is_stored and (is_oblique or not log.is_mission):
            self.assumptions.add(
                drone, f"the {log.noun} has no heading, so the camera is taken to face along the track."
            )
        return replace(sight, pitch_deg=log.pitch_deg if is_oblique else None, yaw_deg=log.yaw_deg)


def _weights(log: _Log) -> Floats:
    """Return how much of the search each vertex stands for."""
    if log.is_photos:
        return np.ones(len(log.xyz))
    return np.asarray(np.gradient(distances_along(log.xyz[:, :2])) + 1e-6)


def _starts_at_take_off(xyz: Floats, source: object) -> bool:
    """Return whether a route is one that export wrote, by its file's name or by ending where it starts."""
    return math.dist(xyz[0, :2], xyz[-1, :2]) < HOME_M or _EXPORTED.search(str(source)) is not None


def homes_of(layer: gpd.GeoDataFrame, crs: str) -> Floats:
    """Return each feature's take-off point in the metric `crs`. It is not finite where a feature has none."""
    degrees = numbers_of(layer, "home_lon").tolist(), numbers_of(layer, "home_lat").tolist()
    return np.column_stack(transformer(WGS84, crs).transform(*degrees))


def above_ground_m(z: Floats, reference: str, ground_m: Floats, take_off_m: float) -> Floats:
    """Return heights above the ground, from heights above the "ground", the "take-off" or the "sea level"."""
    if reference == "ground":
        return z
    return z - ground_m + (take_off_m if reference == "take-off" else 0.0)


def without_touchdowns(xyz: Floats) -> Floats:
    """Return a copy in which a take-off or landing at a height of 0, at either end, has its neighbour's height."""
    xyz = xyz.copy()
    if len(airborne := np.flatnonzero(xyz[:, 2])):
        xyz[: airborne[0], 2] = xyz[airborne[0], 2]
        xyz[airborne[-1] :, 2] = xyz[airborne[-1], 2]
    return xyz


def is_as_high_as_take_off(xy: Floats, logged_m: float, landscape: Landscape) -> bool:
    """Return whether the ground at a point is known to be about as high as a take-off point whose place is not known.

    It is if all ground around is level, or if the log's own figure for the take-off's height agrees. That figure alone
    proves nothing: DJI's is a barometer's, or counts from the ellipsoid.
    """
    steps_m = np.linspace(-_TAKE_OFF_WITHIN_M, _TAKE_OFF_WITHIN_M, 41)
    around = xy + np.stack(np.meshgrid(steps_m, steps_m), axis=-1).reshape(-1, 2)
    here_m = landscape.ground_at(xy[np.newaxis])[0]
    is_level = not (np.abs(landscape.ground_at(around) - here_m) > _SAME_HEIGHT_M).any()
    return bool(np.isfinite(here_m) and (is_level or abs(logged_m - here_m) <= _SAME_HEIGHT_M))
