"""How much of a plan the mission file of a flight app holds."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ...flight.logs.recordings import Recording
from ...geo.arrays import Floats
from ...values.feedback import Feedback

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
    """With the fields `altitude_m` and `speed_mps`, where the waypoints agree on one. NaN is a value not known.

    One that `stops` at each waypoint says so in the field `corners`.
    """
    record: dict[str, object] = {"corners": "stop"} if stops else {}
    if height_reference in ("take-off", "ground") and _are_one(heights_m) and heights_m[0] > _LOWEST_FLOWN_M:
        record["altitude_m"] = float(heights_m[0])
    if _are_one(speeds_mps) and speeds_mps[0] >= _SLOWEST_MPS:
        record["speed_mps"] = float(speeds_mps[0])
    return Recording(
        name="", segments=segments, kind="plan", height_reference=height_reference, record=record, is_mission=True
    )


def say_what_missions_lack(name: str, recordings: Sequence[Recording], feedback: Feedback) -> None:
    """Nothing is said of other files."""
    missions = [recording for recording in recordings if recording.is_mission]
    if not missions:
        return
    text = f"{name}: a mission file cannot hold the field of view, the battery, the schedule or the no-fly zones."
    if not all("altitude_m" in mission.record for mission in missions):
        text += " It gives no altitude, because its waypoints are not at one height above the take-off or the ground."
    if not all("speed_mps" in mission.record for mission in missions):
        text += " It gives no speed, because it sets none or several."
    feedback.info(text)


def _are_one(values: Sequence[float]) -> bool:
    return len(values) > 0 and bool(np.isfinite(values).all() and np.ptp(values) < _ROUNDING)
