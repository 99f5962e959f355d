"""Recordings, cleaned and made into a path layer."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from ..geo.arrays import Floats
from ..geo.projection import WGS84
from ..values.errors import InputError
from ..values.feedback import Feedback
from ..values.limits import MAX_VERTICES
from ..values.parameters.flights import MAX_SPEED_MPS
from ..values.vocabulary import DEFAULT_MAX_SPEED_MPS
from .plan_to_layer import times_as_text
from .recorded_plans import as_recorded, drone_names, typed_column, with_parts_joined
from .recordings import (
    DATED_FROM_S,
    HEIGHT,
    LAT,
    LON,
    PITCH,
    TIME,
    UNKNOWN_CLOCK,
    YAW,
    Clock,
    FlightFile,
    Recording,
    leg_lengths_m,
)
from .track_cleaning import LATEST_TIME_S, Faults, cleaned, placed_runs, with_sound_times

Trim: TypeAlias = Callable[[Floats], list[Floats]]
"""Gives the parts of a run of fixes that are to be kept."""

_DAY_S = 86_400
_AT_TAKE_OFF_M = 3


@dataclass(frozen=True, eq=False)
class _Path:
    """What is left of a recording after cleaning."""

    file: FlightFile
    recording: Recording
    runs: list[Floats]
    raw_length_m: float

    @property
    def length_m(self) -> float:
        return _length_m(self.runs)

    @property
    def first_s(self) -> float:
        return float(self.runs[0][0, TIME])


def path_layer(
    files: Sequence[FlightFile],
    feedback: Feedback,
    max_speed_mps: float = DEFAULT_MAX_SPEED_MPS,
    clean: bool = True,
    clock: Clock = UNKNOWN_CLOCK,
    trim: Trim | None = None,
) -> gpd.GeoDataFrame:
    """A feature for each recording, with the fields of a plan that it records. Time 0 is the earliest dated fix.

    `trim` gets each run after cleaning, with its times in UTC where that is known.
    """
    MAX_SPEED_MPS.check(max_speed_mps)
    count = sum(len(segment) for file in files for recording in file.recordings for segment in recording.segments)
    if count > MAX_VERTICES:
        raise InputError(f"The files hold {count:,} positions; the limit is {MAX_VERTICES:,}. Import fewer at once.")
    paths = []
    for file in with_parts_joined(files):
        in_utc = replace(file, recordings=[_in_utc(recording, clock) for recording in file.recordings])
        paths += _paths_of(in_utc, max_speed_mps if clean else None, trim, feedback)
    if not paths:
        raise InputError(
            "Trimming leaves nothing of the tracks. Check the area and the times, and the time zone of those."
        )

    layer = gpd.GeoDataFrame([_row(path) for path in paths], crs=WGS84)
    start_times, starts_s = _starts(paths, feedback)
    layer.insert(5, "start_time", start_times)
    layer.insert(6, "start_min", starts_s / 60)
    return _with_records(layer, paths)


def _in_utc(recording: Recording, clock: Clock) -> Recording:
    if not recording.is_local_time or clock.utc_offset_h is None:
        return recording
    segments = [segment.copy() for segment in recording.segments]
    for segment in segments:
        segment[segment[:, TIME] > DATED_FROM_S, TIME] -= clock.utc_offset_h * 3600
    return replace(recording, segments=segments, is_local_time=False)


def _paths_of(file: FlightFile, max_speed_mps: float | None, trim: Trim | None, feedback: Feedback) -> list[_Path]:
    """Those that have a leg. Without a highest speed, none is cleaned."""
    faults = Faults()
    paths = [_path(file, as_recorded(recording), max_speed_mps, faults) for recording in file.recordings]
    whole = [_with_home(path) for path in paths if path.runs]
    faults.empty = len(paths) - len(whole)
    if not whole:
        causes = f" ({faults})" if str(faults) else ""
        raise InputError(
            f"“{file.name}” holds no line of two positions or more{causes}. Choose a file with a track or a route, in "
            "latitude and longitude."
        )
    trimmed = [_trimmed(path, trim) for path in whole] if trim else whole
    kept = [path for path in trimmed if path.runs]
    faults.trimmed = len(whole) - len(kept)
    _report(file.name, kept, sum(path.raw_length_m for path in paths), faults, feedback)
    if trim:
        trimmed_m = sum(path.length_m for path in whole) - sum(path.length_m for path in kept)
        feedback.info(f"{file.name}: trimming took off {max(trimmed_m, 0) / 1000:,.2f} km.")
    return kept


def _path(file: FlightFile, recording: Recording, max_speed_mps: float | None, faults: Faults) -> _Path:
    runs = [run for segment in recording.segments for run in placed_runs(segment, recording.kind, faults)]
    runs = _as_lines(runs, recording.kind)
    if recording.kind != "photos" or not all((np.diff(run[:, TIME]) >= 0).all() for run in runs):
        runs = with_sound_times(runs, faults)
    raw_length_m = _length_m(runs)
    if recording.kind not in ("plan", "photos") and max_speed_mps is not None:
        runs = [piece for run in runs for piece in cleaned(run, recording.kind, max_speed_mps, faults)]
    return _Path(file, recording, _as_lines(runs, recording.kind), raw_length_m)


def _as_lines(runs: Sequence[Floats], kind: str) -> list[Floats]:
    """The runs that have a leg. A lone photo stands twice."""
    if kind == "photos":
        runs = [np.repeat(run, 2, axis=0) if len(run) == 1 else run for run in runs]
    return [run for run in runs if len(run) > 1]


def _with_home(path: _Path) -> _Path:
    """A log that names no take-off point shows it, if it starts on the ground."""
    recording = path.recording
    first = path.runs[0][0]
    starts_on_ground = recording.height_reference == "take-off" and abs(first[HEIGHT]) <= _AT_TAKE_OFF_M
    if recording.home is not None or recording.kind == "plan" or not starts_on_ground:
        return path
    return replace(path, recording=replace(recording, home=(float(first[LON]), float(first[LAT]))))


def _trimmed(path: _Path, trim: Trim) -> _Path:
    parts = [part for run in path.runs for part in trim(run)]
    return replace(path, runs=_as_lines(parts, path.recording.kind))


def _length_m(runs: Sequence[Floats]) -> float:
    return sum(float(leg_lengths_m(run).sum()) for run in runs)


def _row(path: _Path) -> dict[str, Any]:
    fixes = np.concatenate(path.runs)
    cuts = np.cumsum([len(run) for run in path.runs])[:-1]
    legs_m = leg_lengths_m(fixes)
    legs_m[cuts - 1] = 0
    times_s = fixes[:, TIME] - path.first_s
    has_heights = np.isfinite(fixes[:, HEIGHT]).any() and path.recording.record.get("height_reference") != "none"
    fixes[:, HEIGHT] = _filled(fixes[:, HEIGHT]) if has_heights else 0
    return {
        "source": path.file.name,
        "name": path.recording.name,
        "kind": path.recording.kind,
        "length_km": legs_m.sum() / 1000,
        "raw_length_km": path.raw_length_m / 1000,
        "flight_min": times_s[-1] / 60,
        "height_m": _mean_height_m(fixes[:, HEIGHT], legs_m, path.recording.kind) if has_heights else np.nan,
        "height_reference": path.recording.height_reference if has_heights else "none",
        "times_s": times_as_text(times_s) if np.isfinite(path.first_s) else "",
        **_camera_fields(fixes, path.recording),
        **_home_fields(path.recording),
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
    return fields


def _home_fields(recording: Recording) -> dict[str, float]:
    fields = dict(zip(("home_lon", "home_lat"), recording.home or (), strict=False))
    if recording.home_m is not None:
        fields["home_m"] = recording.home_m
    return fields


def _starts(paths: Sequence[_Path], feedback: Feedback) -> tuple[pd.Series, pd.Series]:
    """Each path's date and time as text, with a Z if that is UTC, and its seconds after time 0."""
    first_s = pd.Series([path.first_s for path in paths])
    dated_s = first_s.where(first_s.between(DATED_FROM_S, LATEST_TIME_S))
    is_local = pd.Series([path.recording.is_local_time for path in paths])
    if is_local[dated_s.notna()].nunique() > 1:
        names = dict.fromkeys(path.file.name for path in paths if path.recording.is_local_time)
        feedback.warn(
            f"The times in “{'”, “'.join(names)}” are not known to be UTC, as the others are, so the first flight of "
            "each kind starts at time 0. Give the clock's offset from UTC (utc_offset_h), which is 0 if it shows UTC."
        )
    starts_s = (dated_s - dated_s.groupby(is_local).transform("min")).fillna(0)
    if (days := starts_s.max() / _DAY_S) > 1:
        feedback.warn(
            f"The tracks start up to {days:,.1f} days apart, so the later ones add next to nothing to the "
            "time-discounted score."
        )
    texts = pd.to_datetime(dated_s, unit="s").dt.strftime("%Y-%m-%dT%H:%M:%S").astype("string")
    return texts.where(is_local, texts + "Z"), starts_s


def _with_records(layer: gpd.GeoDataFrame, paths: Sequence[_Path]) -> gpd.GeoDataFrame:
    """What a file records of a path counts before what its positions tell."""
    records = [path.recording.record for path in paths]
    for field in dict.fromkeys(field for record in records for field in record if field != "drone"):
        derived = layer[field].tolist() if field in layer else [None] * len(layer)
        cells = [record.get(field, cell) for record, cell in zip(records, derived, strict=True)]
        layer[field] = typed_column(field, pd.Series(cells, dtype=object))
    plans = [path.file.plan for path in paths]
    layer.insert(0, "drone", drone_names(plans, [record.get("drone") for record in records]))
    return layer


def _report(name: str, paths: Sequence[_Path], raw_length_m: float, faults: Faults, feedback: Feedback) -> None:
    counted = "1 path" if len(paths) == 1 else f"{len(paths):,} paths"
    timed = sum(bool(np.isfinite(path.first_s)) or "times_s" in path.recording.record for path in paths)
    length_m = sum(path.length_m for path in paths)
    summary = (
        f"{name}: {counted}, {timed:,} with times; {length_m / 1000:,.2f} km, of {raw_length_m / 1000:,.2f} km before "
        "cleaning."
    )
    if gaps := sum(len(path.recording.segments) - 1 for path in paths):
        summary += f" Gaps between segments, which are not counted: {gaps:,}."
    feedback.info(summary)
    if str(faults):
        advice = " If the jumps were planned legs, import it without cleaning." if faults.jumps and not timed else ""
        feedback.warn(f"Left out of “{name}”: {faults}.{advice}")
