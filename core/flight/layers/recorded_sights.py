"""What the fields of an imported log say of its camera, and what is assumed where they say nothing."""

from __future__ import annotations

from collections.abc import Sequence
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
from ..drone import Drone
from ..sights import AIRBORNE_M, FLATTEST_DEG, STRAIGHT_DOWN_DEG, Sight
from .plan_fields import cells_of, listed_numbers, numbers_of

_KNOWN_REFERENCES = ("ground", "take-off", "sea level")
_LEAST_USUAL_HEIGHT_M = 5.0
_NOTABLE_SHARE = 0.05
_OTHER_LENS = 0.1
_LARGEST_ANGLE_DEG = 720


@dataclass(frozen=True, kw_only=True, eq=False)
class _Log:
    """One feature: the vertices of all its parts with their heights, and its fields."""

    xyz: Floats
    is_photos: bool
    reference: str | None
    pitch_deg: Floats | None
    yaw_deg: Floats | None
    home_xy: Floats
    home_m: float
    frame: Floats


@dataclass
class Assumptions:
    """Each thing to be said, with the drones that it concerns."""

    drones: dict[str, list[str]] = field(default_factory=dict)

    def add(self, drone: Drone, text: str) -> None:
        self.drones.setdefault(text, []).append(drone.name)

    def warn(self, feedback: Feedback) -> None:
        for text, names in self.drones.items():
            listed = list(dict.fromkeys(names))
            feedback.warn(f"Drone {', '.join(listed[:10])}{' and more' if len(listed) > 10 else ''}: {text}")


def logged_rows(layer: gpd.GeoDataFrame) -> list[bool]:
    """For each feature, whether it is a record of what was flown."""
    pairs = zip(cells_of(layer, "kind"), cells_of(layer, "times_s"), strict=True)
    return [kind in ("track", "photos") or (kind == "line" and times is not None) for kind, times in pairs]


class LoggedSights:
    """Reads the features that `logged_rows` marks. Call `assumptions.warn` at the end."""

    def __init__(self, layer: gpd.GeoDataFrame, landscape: Landscape) -> None:
        self.assumptions = Assumptions()
        self._landscape = landscape
        self._cells = {name: cells_of(layer, name) for name in ("kind", "height_reference", "pitch_deg", "yaw_deg")}
        self._home_m = numbers_of(layer, "home_m")
        self._frames = np.column_stack([numbers_of(layer, name) for name in ("frame_w_px", "frame_h_px", "frame_deg")])
        to_map = transformer(WGS84, landscape.grid.crs)
        homes = numbers_of(layer, "home_lon").tolist(), numbers_of(layer, "home_lat").tolist()
        self._homes = np.column_stack(to_map.transform(*homes))

    def of(self, row: int, lines: Geometries, drone: Drone) -> tuple[Drone, Sequence[Sight | None]]:
        """The drone at its usual height, and a sight for each of the feature's lines, or None if it needs none."""
        if drone.is_on_foot:
            return drone, [None] * len(lines)
        log = self._log(row, lines)
        drone = self._with_own_camera(drone, log)
        heights_m = self._heights_m(log, drone) if "altitude_m" in drone.assumed else self._not_followed(log, drone)
        if heights_m is not None:
            drone = replace(drone, altitude_m=self._usual_height_m(log, heights_m, drone))
            heights_m = self._without_spikes(heights_m, drone)
            if self._landscape.terrain is None and np.allclose(heights_m, drone.altitude_m, rtol=0, atol=0.01):
                heights_m = None
        sight = self._pointed(Sight(height_m=heights_m, is_photos=log.is_photos), log, drone)
        if not sight.columns and not sight.is_photos:
            return drone, [None] * len(lines)
        ends = shapely.get_num_coordinates(lines).cumsum().tolist()
        return drone, [sight.part(slice(start, end)) for start, end in zip([0, *ends], ends, strict=False)]

    def _log(self, row: int, lines: Geometries) -> _Log:
        xyz = shapely.get_coordinates(lines, include_z=True)
        reference = self._cells["height_reference"][row]
        return _Log(
            xyz=xyz,
            is_photos=self._cells["kind"][row] == "photos",
            reference=reference if np.isfinite(xyz[:, 2]).all() and reference != "none" else None,
            pitch_deg=self._angles_deg("pitch_deg", row, len(xyz)),
            yaw_deg=self._angles_deg("yaw_deg", row, len(xyz)),
            home_xy=self._homes[row],
            home_m=float(self._home_m[row]),
            frame=self._frames[row],
        )

    def _angles_deg(self, name: str, row: int, vertices: int) -> Floats | None:
        """One number holds for all vertices."""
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

    def _with_own_camera(self, drone: Drone, log: _Log) -> Drone:
        """Photos say what their camera is, but for whether it is thermal. Colour is the cautious guess."""
        if not np.isfinite(log.frame).all():
            return drone
        width_px, height_px, diagonal_deg = log.frame.tolist()
        if drone.frame is not None and "camera" not in drone.assumed:
            if abs(drone.frame.diagonal_deg / diagonal_deg - 1) > _OTHER_LENS:
                self.assumptions.add(
                    drone,
                    f"the photos span {diagonal_deg:.0f}°, but {drone.frame.name}, which is used, spans "
                    f"{drone.frame.diagonal_deg:g}°. Check the camera.",
                )
            return drone
        if "fov_deg" not in drone.assumed:
            self.assumptions.add(drone, f"a disc of {drone.fov_deg:g}° is used in place of the photos' own frame.")
            return drone
        self.assumptions.add(drone, "no camera is named, so the photos' own frame is used, as a colour camera's.")
        own = Camera(name="Photos", kind="colour", width_px=width_px, height_px=height_px, diagonal_deg=diagonal_deg)
        return replace(drone, camera=own, assumed=drone.assumed - {"camera"})

    def _not_followed(self, log: _Log, drone: Drone) -> Floats | None:
        """Return no heights, and say so if an altitude that is given overrules a log's own."""
        if log.reference in _KNOWN_REFERENCES:
            text = f"an altitude of {drone.altitude_m:g} m is given, and used in place of the log's own heights."
            self.assumptions.add(drone, text)
        return None

    def _heights_m(self, log: _Log, drone: Drone) -> Floats | None:
        """Above the ground, or None if the log does not tell."""
        z = log.xyz[:, 2]
        has_terrain = self._landscape.terrain is not None
        if log.reference not in _KNOWN_REFERENCES or (log.reference == "sea level" and not has_terrain):
            self.assumptions.add(drone, _no_heights(log, drone))
            return None
        if log.reference == "ground":
            return z
        if not has_terrain:
            text = "the log's heights are above take-off, and without elevation all ground is taken to be that level."
            self.assumptions.add(drone, text)
            return z
        base_m = 0.0 if log.reference == "sea level" else self._take_off_m(log, drone)
        heights_m = z + base_m - self._landscape.ground_at(log.xyz[:, :2])
        if np.isnan(heights_m).any():
            self.assumptions.add(drone, "where the ground's height is not known, the flight counts for nothing.")
        return np.nan_to_num(heights_m, nan=0).round(3)

    def _without_spikes(self, heights_m: Floats, drone: Drone) -> Floats:
        """One false height would otherwise show the camera the whole map."""
        highest_m = limits.MAX_FOOTPRINT_RADIUS_M
        is_spike = np.abs(heights_m) > highest_m
        if is_spike.any():
            text = f"where the log puts it over {highest_m:,g} m from the ground, the flight counts for nothing."
            self.assumptions.add(drone, text)
        return np.where(is_spike, 0, heights_m)

    def _take_off_m(self, log: _Log, drone: Drone) -> float:
        """The height above the sea of the place that the log's heights count from."""
        if np.isfinite(log.home_xy).all() and np.isfinite(at_home_m := self._landscape.ground_at(log.home_xy[None])[0]):
            return float(at_home_m)
        if np.isfinite(log.home_m):
            self.assumptions.add(
                drone,
                f"the log does not say where the drone took off, so its own figure for that height, {log.home_m:,.0f} "
                "m above the sea, is used. It can be off by tens of metres: if you know better, give the altitude.",
            )
            return log.home_m
        text = "the log does not say where the drone took off, so that is taken to be below its first position."
        self.assumptions.add(drone, text)
        return float(self._landscape.ground_at(log.xyz[:1, :2])[0])

    def _usual_height_m(self, log: _Log, heights_m: Floats, drone: Drone) -> float:
        """The median over the distance that the drone was in the air."""
        weights = _weights(log)
        is_airborne = heights_m >= AIRBORNE_M
        if (grounded := np.average(~is_airborne, weights=weights)) > _NOTABLE_SHARE:
            self.assumptions.add(
                drone,
                f"for {grounded:.0%} of the way the log puts it on or under the ground, where it sees nothing. If that "
                "is a team on foot, choose the camera foot. If the heights are wrong, give the altitude.",
            )
        if not is_airborne.any():
            return float(drone.altitude_m)
        order = np.argsort(heights_m)
        so_far = (weights * is_airborne)[order].cumsum()
        usual_m = max(float(heights_m[order][np.searchsorted(so_far, so_far[-1] / 2)]), _LEAST_USUAL_HEIGHT_M)
        if usual_m > limits.MAX_FOOTPRINT_RADIUS_M:
            raise InputError(
                f"The log of drone {drone.name} puts it {usual_m:,.0f} m above the ground. Give the altitude."
            )
        return usual_m

    def _pointed(self, sight: Sight, log: _Log, drone: Drone) -> Sight:
        """With the angles that make a difference. A disc that looks straight down is the same at any heading."""
        if log.pitch_deg is None:
            self.assumptions.add(drone, "the log has no gimbal pitch, so the camera is taken to look straight down.")
        elif (level := np.average(log.pitch_deg > FLATTEST_DEG, weights=_weights(log))) > 0.005:
            self.assumptions.add(
                drone,
                f"for {level:.0%} of the way the camera pointed at the horizon, or less than {-FLATTEST_DEG:g}° below "
                "it. That counts for nothing.",
            )
        is_oblique = log.pitch_deg is not None and not np.allclose(log.pitch_deg, STRAIGHT_DOWN_DEG, rtol=0, atol=0.5)
        if not is_oblique and drone.frame is None:
            return sight
        if log.yaw_deg is None:
            self.assumptions.add(drone, "the log has no heading, so the camera is taken to face along the track.")
        return replace(sight, pitch_deg=log.pitch_deg if is_oblique else None, yaw_deg=log.yaw_deg)


def _weights(log: _Log) -> Floats:
    """How much of the search each vertex stands for."""
    if log.is_photos:
        return np.ones(len(log.xyz))
    return np.asarray(np.gradient(distances_along(log.xyz[:, :2])) + 1e-6)


def _no_heights(log: _Log, drone: Drone) -> str:
    if log.reference is None:
        cause = "the log has no heights"
    elif log.reference == "sea level":
        cause = "the log's heights are above the sea, and the scenario has no elevation"
    else:
        cause = f"the log does not say what its heights, of about {np.median(log.xyz[:, 2]):,.0f} m, count from"
    return f"{cause}, so an altitude of {drone.altitude_m:g} m is assumed. Give the height above ground that was flown."
