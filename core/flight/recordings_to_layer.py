"""Recordings, cleaned and made into a path layer."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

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
from .recordings import HEIGHT, TIME, FlightFile, Recording, leg_lengths_m
from .track_cleaning import LATEST_TIME_S, Faults, cleaned, placed_runs, with_sound_times

_DATED_FROM_S = 1e8  # smaller times count from the start of a log, not from 1970
_DAY_S = 86_400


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
    files: Sequence[FlightFile], feedback: Feedback, max_speed_mps: float = DEFAULT_MAX_SPEED_MPS, clean: bool = True
) -> gpd.GeoDataFrame:
    """A feature for each recording, with the fields of a plan that it records. Time 0 is the earliest dated fix."""
    MAX_SPEED_MPS.check(max_speed_mps)
    count = sum(len(segment) for file in files for recording in file.recordings for segment in recording.segments)
    if count > MAX_VERTICES:
        raise InputError(f"The files hold {count:,} positions; the limit is {MAX_VERTICES:,}. Import fewer at once.")
    paths = []
    for file in with_parts_joined(files):
        paths += _paths_of(file, max_speed_mps if clean else None, feedback)

    layer = gpd.GeoDataFrame([_row(path) for path in paths], crs=WGS84)
    dated_s = _dated_starts_s(paths, feedback)
    layer.insert(5, "start_time", pd.to_datetime(dated_s, unit="s").dt.strftime("%Y-%m-%dT%H:%M:%SZ").astype("string"))
    layer.insert(6, "start_min", (dated_s - dated_s.min()).fillna(0) / 60)
    return _with_records(layer, paths)


def _paths_of(file: FlightFile, max_speed_mps: float | None, feedback: Feedback) -> list[_Path]:
    """Those that have a leg. Without a highest speed, none is cleaned."""
    faults = Faults()
    paths = [_path(file, as_recorded(recording), max_speed_mps, faults) for recording in file.recordings]
    kept = [path for path in paths if path.runs]
    faults.empty = len(paths) - len(kept)
    if not kept:
        causes = f" ({faults})" if str(faults) else ""
        raise InputError(
            f"“{file.name}” holds no line of two positions or more{causes}. Choose a file with a track or a route, in "
            "latitude and longitude."
        )
    _report(file.name, kept, sum(path.raw_length_m for path in paths), faults, feedback)
    return kept


def _path(file: FlightFile, recording: Recording, max_speed_mps: float | None, faults: Faults) -> _Path:
    runs = [run for segment in recording.segments for run in placed_runs(segment, recording.kind, faults)]
    runs = with_sound_times([run for run in runs if len(run) > 1], faults)
    raw_length_m = _length_m(runs)
    if recording.kind != "plan" and max_speed_mps is not None:
        runs = [piece for run in runs for piece in cleaned(run, recording.kind, max_speed_mps, faults)]
    return _Path(file, recording, [run for run in runs if len(run) > 1], raw_length_m)


def _length_m(runs: Sequence[Floats]) -> float:
    return sum(float(leg_lengths_m(run).sum()) for run in runs)


def _row(path: _Path) -> dict[str, Any]:
    fixes = np.concatenate(path.runs)
    cuts = np.cumsum([len(run) for run in path.runs])[:-1]
    legs_m = leg_lengths_m(fixes)
    legs_m[cuts - 1] = 0
    times_s = fixes[:, TIME] - path.first_s
    known = np.flatnonzero(np.isfinite(fixes[:, HEIGHT]))
    has_heights = len(known) > 0 and path.recording.record.get("height_reference") != "none"
    fixes[:, HEIGHT] = np.interp(np.arange(len(fixes)), known, fixes[known, HEIGHT]) if has_heights else 0
    return {
        "source": path.file.name,
        "name": path.recording.name,
        "kind": path.recording.kind,
        "length_km": legs_m.sum() / 1000,
        "raw_length_km": path.raw_length_m / 1000,
        "flight_min": times_s[-1] / 60,
        "height_m": np.average(fixes[1:, HEIGHT], weights=legs_m + 1e-9) if has_heights else np.nan,
        "height_reference": path.recording.height_reference if has_heights else "none",
        "times_s": times_as_text(times_s) if np.isfinite(path.first_s) else "",
        "geometry": shapely.MultiLineString([shapely.linestrings(xyz) for xyz in np.split(fixes[:, :TIME], cuts)]),
    }


def _dated_starts_s(paths: Sequence[_Path], feedback: Feedback) -> pd.Series:
    """Seconds since 1970, or NaN for a path without a date."""
    first_s = pd.Series([path.first_s for path in paths])
    dated_s = first_s.where(first_s.between(_DATED_FROM_S, LATEST_TIME_S))
    if (days := (dated_s.max() - dated_s.min()) / _DAY_S) > 1:
        feedback.warn(
            f"The tracks start up to {days:,.1f} days apart, so the later ones add next to nothing to the "
            "time-discounted score."
        )
    return dated_s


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
