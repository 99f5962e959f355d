"""The readers of flight apps' mission files share these functions, which tell how much of a plan such a file holds."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ..flight.recorded import STRAIGHT_DOWN_DEG
from ..geo.arrays import Floats
from ..values.feedback import Feedback
from .recordings import COLUMNS, LAT, LON, PITCH, Recording

LEVEL_DEG = 0.0
"""A gimbal gets this pitch, at which it sees nothing, before a mission turns it and where its direction is unknown."""
_NEARLY_DOWN_DEG = 10
_LOWEST_FLOWN_M = 5
_SLOWEST_MPS = 0.01
_ROUNDING = 0.005


def mission_recording(
    segments: Sequence[Floats],
    height_reference: str,
    heights_m: Sequence[float],
    speeds_mps: Sequence[float],
    stops: bool = False,
) -> Recording:
    """Return a mission as a plan, with the fields `altitude_m` and `speed_mps` where its waypoints agree on one.

    NaN is a height or a speed that is not known. A mission that `stops` at each waypoint says so in the field
    `corners`.
    """
    record: dict[str, object] = {"corners": "stop"} if stops else {}
    if height_reference in ("take-off", "ground") and all_equal(heights_m) and heights_m[0] > _LOWEST_FLOWN_M:
        record["altitude_m"] = float(heights_m[0])
    if all_equal(speeds_mps) and speeds_mps[0] >= _SLOWEST_MPS:
        record["speed_mps"] = float(speeds_mps[0])
    return Recording(
        name="", segments=segments, kind="plan", height_reference=height_reference, record=record, is_mission=True
    )


def with_pitch(fixes: Floats, arriving_deg: Sequence[float], leaving_deg: Sequence[float]) -> Floats:
    """Return the waypoints with the gimbal's pitch, which is NaN until the mission sets it.

    A waypoint at which the gimbal turns stands twice, with the pitch on arrival and that on leaving.
    """
    angles_deg = np.column_stack([arriving_deg, leaving_deg])
    if np.isnan(angles_deg).all():
        return fixes
    angles_deg = np.nan_to_num(angles_deg, nan=LEVEL_DEG)
    moves = np.diff(fixes[:, [LON, LAT]], axis=0).any(axis=1)
    for index in np.flatnonzero(~moves)[::-1]:
        angles_deg[index, 1] = angles_deg[index + 1, 0] = angles_deg[index + 1, 1]
    angles_deg[0, 0] = angles_deg[0, 1]
    is_kept = np.ones(angles_deg.shape, bool)
    is_kept[:, 1] = angles_deg[:, 0] != angles_deg[:, 1]
    is_kept[-1, 1] = False
    pointed = np.full((is_kept.sum(), COLUMNS), np.nan)
    pointed[:, : fixes.shape[1]] = np.repeat(fixes, is_kept.sum(axis=1), axis=0)
    pointed[:, PITCH] = angles_deg[is_kept]
    return pointed


def at_any_heading_deg(pitch_deg: float) -> float:
    """Return the pitch that counts where the heading is not known: an oblique camera may have looked anywhere."""
    return LEVEL_DEG if abs(pitch_deg - STRAIGHT_DOWN_DEG) > _NEARLY_DOWN_DEG else pitch_deg


def report_missing_fields(name: str, recordings: Sequence[Recording], feedback: Feedback) -> None:
    """Say which parts of a plan a mission file does not hold. Nothing is said of other files."""
    missions = [recording for recording in recordings if recording.is_mission]
    if not missions:
        return
    text = f"{name}: a mission file cannot hold the field of view, the battery, the schedule or the no-fly zones."
    if not all("altitude_m" in mission.record for mission in missions):
        text += " It gives no altitude, because its waypoints are not at one height above the take-off or the ground."
    if not all("speed_mps" in mission.record for mission in missions):
        text += " It gives no speed, because it sets none or several."
    feedback.info(text)


def all_equal(values: Sequence[float]) -> bool:
    """Return whether there are values, all known and the same but for rounding."""
    return len(values) > 0 and bool(np.isfinite(values).all() and np.ptp(values) < _ROUNDING)
