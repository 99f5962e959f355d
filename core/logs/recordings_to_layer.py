"""Recordings are cleaned, trimmed and made into a path layer here, with a report of what was left out."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from ..flight.layers.plan_to_layer import times_as_text
from ..flight.recorded import AIRBORNE_M, TIME_ZONE
from ..geo.arrays import Floats
from ..geo.projection import WGS84
from ..values.errors import InputError
from ..values.feedback import Feedback
from ..values.limits import MAX_HEIGHT_M
from ..values.parameters.flights import MAX_SPEED_MPS
from ..values.vocabulary import DEFAULT_MAX_SPEED_MPS
from .cleaning import (
    LATEST_TIME_S,
    Faults,
    cleaned,
    in_time_order,
    placed_runs,
    with_repaired_times,
    with_unsearched_marked,
    without_unsearched,
)
from .recorded_plans import drone_names, named_sortie, typed_column, with_layer_fields, with_parts_joined
from .recordings import (
    DATED_FROM_S,
    DAY_S,
    HEIGHT,
    LAT,
    LON,
    PITCH,
    TIME,
    UNKNOWN_CLOCK,
    YAW,
    FlightFile,
    LogClock,
    Recording,
    check_positions,
    leg_lengths_m,
)

Trim: TypeAlias = Callable[[Floats], list[Floats]]
"""A trim returns the parts of a run of fixes that are to be kept."""

_SUSPECT_LEG_M = 100_000


@dataclass(frozen=True, eq=False)
class _Path:
    """A path is what is left of a recording after cleaning."""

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
    clock: LogClock = UNKNOWN_CLOCK,
    trim: Trim | None = None,
) -> gpd.GeoDataFrame:
    """Return a layer with a feature for each recording, and the fields of a plan that it records.

    Time 0 is the earliest dated fix. `trim` gets each run after cleaning, with its times in UTC where that is known.
    """
    MAX_SPEED_MPS.check(max_speed_mps)
    check_positions(files)
    if clean:
        files = [with_unsearched_marked(file) for file in files]
    paths = []
    sparse: list[str] = []
    for file in with_parts_joined(without_unsearched(files, feedback)):
        in_utc = replace(file, recordings=[_in_utc(recording, clock) for recording in file.recordings])
        paths += _paths_of(in_utc, max_speed_mps if clean else None, trim, sparse, feedback)
    if sparse:
        text = (
            f"The fixes in “{'”, “'.join(sparse)}” are too far apart to tell the way between them, so none of it "
            "counts as searched. Give the log of a receiver that records at least every minute."
        )
        if not paths:
            raise InputError(text)
        feedback.warn(text)
    if not paths:
        raise InputError(
            "Trimming leaves nothing of the tracks. Check the area and the times, and the time zone of those."
        )

    layer = gpd.GeoDataFrame([_row(path) for path in paths], crs=WGS84)
    start_times, starts_s = _starts(paths, feedback)
    layer.insert(5, "start_time", start_times)
    layer.insert(6, "start_min", starts_s / 60)
    if any(path.recording.lacks_zone for path in paths):
        layer[TIME_ZONE] = ["unknown" if path.recording.lacks_zone else None for path in paths]
    return _with_records(layer, paths)


def _in_utc(recording: Recording, clock: LogClock) -> Recording:
    """Return the recording in UTC if the user gave an offset. Times that name no zone then count as local."""
    if not (recording.is_local_time or recording.lacks_zone) or clock.utc_offset_h is None:
        return recording
    segments = [segment.copy() for segment in recording.segments]
    for segment in segments:
        segment[segment[:, TIME] > DATED_FROM_S, TIME] -= clock.utc_offset_h * 3600
    return replace(recording, segments=segments, is_local_time=False, lacks_zone=False)


def _paths_of(
    file: FlightFile, max_speed_mps: float | None, trim: Trim | None, sparse: list[str], feedback: Feedback
) -> list[_Path]:
    """Return a file's paths that have a leg, cleaned and trimmed, and report on them.

    Without a highest speed, none is cleaned. The name of a file that is all holes is added to `sparse`.
    """
    faults = Faults()
    paths = [_path(file, with_layer_fields(recording), max_speed_mps, faults) for recording in file.recordings]
    whole = [_with_home(path) for path in paths if path.runs]
    faults.empty = len(paths) - len(whole)
    if not whole and faults.holes:
        sparse.append(file.name)
        return []
    if not whole:
        causes = f" ({faults})" if str(faults) else ""
        raise InputError(
            f"“{file.name}” holds no line of two positions or more{causes}. Choose a file with a track or a route, in "
            "latitude and longitude."
        )
    if max_speed_mps is not None:
        _check_legs(file.name, whole)
    trimmed = [_trimmed(path, trim) for path in whole] if trim else whole
    kept = [path for path in trimmed if path.runs]
    faults.trimmed = len(whole) - len(kept)
    _report(file.name, kept, sum(path.raw_length_m for path in paths), faults, feedback)
    if trim:
        trimmed_m = sum(path.length_m for path in whole) - sum(path.length_m for path in kept)
        feedback.info(f"{file.name}: trimming took off {max(trimmed_m, 0) / 1000:,.2f} km.")
    return kept


def _check_legs(name: str, paths: Sequence[_Path]) -> None:
    """Refuse a leg that no search has, since all the ground along it would count."""
    runs = [run for path in paths if path.recording.kind != "photos" for run in path.runs]
    if (longest_m := max((leg_lengths_m(run).max() for run in runs), default=0)) > _SUSPECT_LEG_M:
        raise InputError(
            f"“{name}” has a leg of {longest_m / 1000:,.0f} km. Take the stray position out, or, if the leg was flown, "
            "import the file without cleaning."
        )


def _path(file: FlightFile, recording: Recording, max_speed_mps: float | None, faults: Faults) -> _Path:
    """Return a recording in order of time and cut into runs, and count what is left out in `faults`."""
    segments = in_time_order(recording.segments, faults) if recording.kind == "track" else recording.segments
    runs = [run for segment in segments for run in placed_runs(segment, recording.kind, faults)]
    runs = _as_lines(runs, recording.kind)
    if recording.kind != "photos" or not all((np.diff(run[:, TIME]) >= 0).all() for run in runs):
        runs = with_repaired_times(runs, faults)
    raw_length_m = _length_m(runs)
    if recording.kind in ("track", "line") and max_speed_mps is not None:
        runs = [piece for run in runs for piece in cleaned(run, recording.kind, max_speed_mps, faults)]
    return _Path(file, recording, _as_lines(runs, recording.kind), raw_length_m)


def _as_lines(runs: Sequence[Floats], kind: str) -> list[Floats]:
    """Return the runs that have a leg. A lone photo is doubled, so that it makes a line."""
    if kind == "photos":
        runs = [np.repeat(run, 2, axis=0) if len(run) == 1 else run for run in runs]
    return [run for run in runs if len(run) > 1]


def _with_home(path: _Path) -> _Path:
    """Return the path with its first fix as the take-off point, if its log names none and starts on the ground."""
    recording = path.recording
    first = path.runs[0][0]
    starts_on_ground = recording.height_reference == "take-off" and abs(first[HEIGHT]) <= AIRBORNE_M
    if recording.home is not None or recording.kind == "plan" or not starts_on_ground:
        return path
    return replace(path, recording=replace(recording, home=(float(first[LON]), float(first[LAT]))))


def _trimmed(path: _Path, trim: Trim) -> _Path:
    parts = [part for run in path.runs for part in trim(run)]
    return replace(path, runs=_as_lines(parts, path.recording.kind))


def _length_m(runs: Sequence[Floats]) -> float:
    return sum(float(leg_lengths_m(run).sum()) for run in runs)


def _row(path: _Path) -> dict[str, Any]:
    return {"source": path.file.name, **_feature_fields(path.recording, path.runs, path.raw_length_m)}


def _starts(paths: Sequence[_Path], feedback: Feedback) -> tuple[pd.Series, pd.Series]:
    """Return each path's date and time as text, with a Z if that is UTC, and its seconds after time 0."""
    first_s = pd.Series([path.first_s for path in paths])
    dated_s = first_s.where(first_s.between(DATED_FROM_S, LATEST_TIME_S))
    is_local = pd.Series([path.recording.is_local_time for path in paths])
    _ask_for_offset([path for path, is_dated in zip(paths, dated_s.notna(), strict=True) if is_dated], feedback)
    starts_s = (dated_s - dated_s.groupby(is_local).transform("min")).fillna(0)
    if (days := starts_s.max() / DAY_S) > 1:
        feedback.warn(
            f"The tracks start up to {days:,.1f} days apart, so the later ones add next to nothing to the "
            "time-discounted score."
        )
    texts = pd.to_datetime(dated_s, unit="s").dt.strftime("%Y-%m-%dT%H:%M:%S").astype("string")
    return texts.where(is_local, texts + "Z"), starts_s


def _ask_for_offset(dated: Sequence[_Path], feedback: Feedback) -> None:
    """Warn that the offset from UTC is needed, which it is only between clocks of different kinds."""
    if len({(path.recording.is_local_time, path.recording.lacks_zone) for path in dated}) < 2:
        return
    question = "Give the hours that this clock is ahead of UTC (utc_offset_h)."
    if local := dict.fromkeys(path.file.name for path in dated if path.recording.is_local_time):
        feedback.warn(
            f"The times in “{'”, “'.join(local)}” are a local clock's, and cannot be set against the others, so the "
            f"first flight on each clock starts at time 0. {question}"
        )
    if unknown := dict.fromkeys(path.file.name for path in dated if path.recording.lacks_zone):
        feedback.warn(f"The times in “{'”, “'.join(unknown)}” name no time zone, and are taken for UTC. {question}")


def _with_records(layer: gpd.GeoDataFrame, paths: Sequence[_Path]) -> gpd.GeoDataFrame:
    """Add the drones and the recorded fields to the layer. A recorded field counts before what the positions tell."""
    records = [{**named_sortie(path.file), **path.recording.record} for path in paths]
    for field in dict.fromkeys(field for record in records for field in record if field != "drone"):
        derived = layer[field].tolist() if field in layer else [None] * len(layer)
        cells = [record.get(field, cell) for record, cell in zip(records, derived, strict=True)]
        layer[field] = typed_column(field, pd.Series(cells, dtype=object))
    plans = [path.file.plan for path in paths]
    layer.insert(0, "drone", drone_names(plans, [record.get("drone") for record in records]))
    return layer


def _report(name: str, paths: Sequence[_Path], raw_length_m: float, faults: Faults, feedback: Feedback) -> None:
    """Say what was read from a file, and warn of what was left out."""
    counted = "1 path" if len(paths) == 1 else f"{len(paths):,} paths"
    timed = sum(bool(np.isfinite(path.first_s)) or "times_s" in path.recording.record for path in paths)
    length_m = sum(path.length_m for path in paths)
    summary = (
        f"{name}: {counted}, {timed:,} with times; {length_m / 1000:,.2f} km, of {raw_length_m / 1000:,.2f} km before "
        "cleaning."
    )
    if gaps := sum(len(path.recording.segments) - 1 for path in paths):
        summary += f" Gaps between segments, which are not counted: {gaps:,}."
    if faults.sorted:
        summary += " The fixes were not in the order of their times, and are sorted."
    if faults.long_legs:
        summary += f" Long legs at their neighbours' speed and heading, which count as flown: {faults.long_legs:,}."
    feedback.info(summary)
    if faults.restarts:
        feedback.warn(
            f"The times in “{name}” start again, so each stretch is taken to follow the one "
            "before at once. If they are several drones' flights, give each a file, or a name in a column “drone”."
        )
    if str(faults):
        advice = " If the jumps were planned legs, import it without cleaning." if faults.jumps and not timed else ""
        feedback.warn(f"Left out of “{name}”: {faults}.{advice}")


def _feature_fields(recording: Recording, runs: Sequence[Floats], raw_length_m: float) -> dict[str, Any]:
    """Return the fields and the geometry for the runs that are left of a recording."""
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
    """Return the mean height: by photo for photos, and by length for any other path."""
    return float(heights_m.mean() if kind == "photos" else np.average(heights_m[1:], weights=legs_m + 1e-9))


def _filled(values: Floats) -> Floats:
    """Return the values with each NaN interpolated between its neighbours."""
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
