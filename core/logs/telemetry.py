"""Telemetry is what a drone logs many times a second. Autopilots' logs and subtitles become recordings through it."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..flight.recorded import AIRBORNE_M
from ..geo.arrays import Bools, Floats
from ..values.feedback import Feedback
from .recordings import Recording, as_charge, is_on_earth

_INTERVAL_S = 0.2  # between the fixes that are kept
_OTHER_TAKE_OFF_M = 15.0  # less than this is the drift between a barometer and a receiver
_HIGHEST_M = 1e6
_LATEST_S = 1e10
_YAW_LOCKED = 16
_YAW_FROM_NOSE = 32
_YAW_FROM_NORTH = 64


@dataclass(frozen=True, kw_only=True, eq=False)
class Telemetry:
    """Telemetry has a value for each fix, with NaN where there is none. None stands for a column that the log lacks."""

    lon: Floats
    lat: Floats
    time_s: Floats
    above_take_off_m: Floats | None = None
    above_sea_m: Floats | None = None
    pitch_deg: Floats | None = None
    yaw_deg: Floats | None = None
    charge_percent: Floats | None = None
    home: tuple[float, float] | None = None
    is_local_time: bool = False

    def recording(self, file_name: str, feedback: Feedback, name: str = "") -> Recording:
        """Return the telemetry as a track of at most five fixes a second.

        Its heights count from the take-off point, unless the log lacks those or takes off at several heights.
        """
        relative_m = self._column(self.above_take_off_m, _HIGHEST_M)
        absolute_m = self._column(self.above_sea_m, _HIGHEST_M)
        is_relative = bool(np.isfinite(relative_m).any())
        homes_m = _take_off_heights_m(relative_m, absolute_m)
        has_moved = len(homes_m) > 0 and np.ptp(np.percentile(homes_m, [5, 95])) > _OTHER_TAKE_OFF_M
        if has_moved:
            feedback.info(f"{file_name}: it takes off at several heights, so its heights above sea level are used.")
            is_relative = False

        times_s = self._column(self.time_s, _LATEST_S)
        columns = (
            self._column(self.lon, 180),
            self._column(self.lat, 90),
            relative_m if is_relative else absolute_m,
            times_s,
            self._column(self.pitch_deg, 180),
            self._column(self.yaw_deg, 720) % 360,
            as_charge(self._column(self.charge_percent, 100)),
        )
        return Recording(
            name=name,
            segments=[np.column_stack(columns)[_first_of_each_interval(times_s)]],
            kind="track",
            height_reference="take-off" if is_relative else "sea level",
            home=self.home if self.home and is_on_earth(*self.home) and not has_moved else None,
            home_m=float(np.median(homes_m)) if len(homes_m) and not has_moved else None,
            is_local_time=self.is_local_time,
        )

    def _column(self, values: Floats | None, largest: float) -> Floats:
        """Return the values with NaN for those beyond ±`largest`, or all NaN for a column that the log lacks."""
        if values is None:
            return np.full(len(self.lon), np.nan)
        return np.where(np.abs(values) <= largest, values, np.nan)


def latest_at(times_s: Floats, logged_s: Floats, values: Floats) -> Floats:
    """Return the value that was last logged at each of `times_s`, or NaN before the first."""
    is_known = np.isfinite(values) & np.isfinite(logged_s)
    order = np.argsort(logged_s[is_known], kind="stable")
    count_before = np.searchsorted(logged_s[is_known][order], times_s, side="right")
    return np.append(np.nan, values[is_known][order])[count_before]


def or_else(values: Floats, fallback: Floats) -> Floats:
    """Return `values` if any is known, or else `fallback`, such as the aircraft's headings for a gimbal's."""
    return values if np.isfinite(values).any() else fallback


def pitch_and_yaw_deg(w: Floats, x: Floats, y: Floats, z: Floats) -> tuple[Floats, Floats]:
    """Return the pitch and the yaw of quaternions in a frame that points forward, right and down.

    The yaw is read from the right-hand axis, which stays level when a camera looks straight down.
    """
    pitch = np.arcsin(np.clip(2 * (w * y - x * z), -1, 1))
    yaw = np.arctan2(2 * (w * z - x * y), 1 - 2 * (x * x + z * z))
    is_rotation = np.abs(w * w + x * x + y * y + z * z - 1) < 0.1
    return np.where(is_rotation, np.degrees(pitch), np.nan), np.where(is_rotation, np.degrees(yaw), np.nan)


def gimbal_heading_deg(yaw_deg: Floats, flags: Floats, aircraft_yaw_deg: Floats) -> Floats:
    """Return a gimbal's heading from north. MAVLink's flags say whether its yaw counts from there or from the nose."""
    bits = np.where(np.abs(flags) < 2**16, flags, 0).astype(int)
    is_from_north = np.where(bits & (_YAW_FROM_NOSE | _YAW_FROM_NORTH), bits & _YAW_FROM_NORTH, bits & _YAW_LOCKED)
    return np.where(is_from_north, yaw_deg, yaw_deg + aircraft_yaw_deg)


def _take_off_heights_m(relative_m: Floats, absolute_m: Floats) -> Floats:
    """Return the take-off point's height above the sea as each fix in flight gives it, or each fix if none flies.

    On the ground, a receiver is still settling.
    """
    heights_m = absolute_m - relative_m
    is_known = np.isfinite(heights_m)
    is_in_flight = is_known & (np.abs(relative_m) > AIRBORNE_M)
    return heights_m[is_in_flight if is_in_flight.any() else is_known]


def _first_of_each_interval(times_s: Floats) -> Bools:
    """Return which fixes are kept: the first of each interval, the last of all, and those without a time."""
    intervals = np.floor(times_s / _INTERVAL_S + 1e-3)
    is_kept = np.diff(intervals, prepend=np.nan) != 0
    is_kept[-1:] = True
    return np.asarray(is_kept)
