"""What a path layer holds of one recording."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
import shapely

from ..flight.layers.plan_to_layer import times_as_text
from ..geo.arrays import Floats
from ..values.limits import MAX_HEIGHT_M
from .recordings import HEIGHT, PITCH, TIME, YAW, Recording, leg_lengths_m


def fields_of(recording: Recording, runs: Sequence[Floats], raw_length_m: float) -> dict[str, Any]:
    """The feature for the runs that are left of a recording."""
    fixes = np.concatenate(runs)
    cuts = np.cumsum([len(run) for run in runs])[:-1]
    legs_m = leg_lengths_m(fixes)
    legs_m[cuts - 1] = 0
    times_s = fixes[:, TIME] - fixes[0, TIME]
    has_heights = np.isfinite(fixes[:, HEIGHT]).any() and recording.record.get("height_reference") != "none"
    fixes[:, HEIGHT] = _filled(fixes[:, HEIGHT]) if has_heights else 0
    return {
        "name": recording.name,
        "kind": recording.kind,
        "length_km": legs_m.sum() / 1000,
        "raw_length_km": raw_length_m / 1000,
        "flight_min": times_s[-1] / 60,
        "height_m": _mean_height_m(fixes[:, HEIGHT], legs_m, recording.kind) if has_heights else np.nan,
        "height_reference": recording.height_reference if has_heights else "none",
        "times_s": times_as_text(times_s) if np.isfinite(fixes[0, TIME]) else "",
        **_camera_fields(fixes, recording),
        **_home_fields(recording),
        "geometry": shapely.MultiLineString([shapely.linestrings(xyz) for xyz in np.split(fixes[:, :TIME], cuts)]),
    }


def _mean_height_m(heights_m: Floats, legs_m: Floats, kind: str) -> float:
    return float(heights_m.mean() if kind == "photos" else np.average(heights_m[1:], weights=legs_m + 1e-9))


def _filled(values: Floats) -> Floats:
    known = np.flatnonzero(np.isfinite(values))
    return np.interp(np.arange(len(values)), known, values[known])


def _camera_fields(fixes: Floats, recording: Recording) -> dict[str, object]:
    fields: dict[str, object] = {}
    if np.isfinite(fixes[:, PITCH]).any():
        fields["pitch_deg"] = times_as_text(_filled(fixes[:, PITCH]))
    yaws_deg = fixes[:, YAW].copy()
    if (is_known := np.isfinite(yaws_deg)).any():
        yaws_deg[is_known] = np.unwrap(yaws_deg[is_known], period=360)
        fields["yaw_deg"] = times_as_text(_filled(yaws_deg).round(3) % 360)
    if recording.frame is not None:
        fields.update(zip(("frame_w_px", "frame_h_px", "frame_deg"), recording.frame, strict=True))
        fields["frame_kind"] = "thermal" if recording.is_thermal else "colour"
    return fields


def _home_fields(recording: Recording) -> dict[str, float]:
    fields = dict(zip(("home_lon", "home_lat"), recording.home or (), strict=False))
    if recording.home_m is not None and abs(recording.home_m) <= MAX_HEIGHT_M:
        fields["home_m"] = recording.home_m
    return fields
