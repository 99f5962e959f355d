"""Flights as files hold them, cleaned and made into a path layer."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from ..geo.arrays import Bools, Floats
from ..geo.projection import GEOD, WGS84
from ..values.checks import check_number
from ..values.errors import InputError
from ..values.feedback import Feedback
from ..values.limits import MAX_VERTICES
from ..values.vocabulary import DEFAULT_MAX_SPEED_MPS
from .plan_to_layer import times_as_text

_LON, _LAT, _HEIGHT, _TIME = range(4)
_DATED_FROM_S, _DATED_UNTIL_S = 1e8, 9e9  # smaller times count from the start of a log, not from 1970
# A leg is a hole in the record if it lasts this long, and this many times the usual, and is this long.
_HOLE_S, _HOLE_RATIO, _HOLE_M = 10.0, 10, 50.0
# Without times: a jump is this many times the usual leg, and this long; a spike, which comes back, a quarter of that.
_JUMP_RATIO, _JUMP_M = 100, 2_000.0
_SHORTEST_S = 0.3  # over less, the scatter of fixes would pass for speed
_ONE_SEARCH_S = 86_400


@dataclass(frozen=True, kw_only=True, eq=False)
class Recording:
    """One drone's. Each segment has rows of longitude, latitude, height in m and time in s, NaN where unknown.

    Its `kind` is plan, whose legs are meant as they are; track, which a receiver recorded with its faults; or line,
    where the file does not say.
    """

    name: str
    segments: Sequence[Floats]
    kind: str
    height_reference: str = "unknown"


def path_layer(
    files: Sequence[tuple[str, Sequence[Recording]]],
    feedback: Feedback,
    max_speed_mps: float = DEFAULT_MAX_SPEED_MPS,
    clean: bool = True,
) -> gpd.GeoDataFrame:
    """A feature per recording of each named file. Time 0 is the earliest dated fix."""
    check_number(max_speed_mps, "The highest speed", "max_speed_mps", above=0, unit=" m/s")
    if (count := sum(len(s) for _, each in files for recording in each for s in recording.segments)) > MAX_VERTICES:
        raise InputError(f"The files hold {count:,} positions; the limit is {MAX_VERTICES:,}. Import fewer at once.")
    rows = []
    for source, recordings in files:
        left_out: Counter[str] = Counter()
        kept = [row for each in recordings if (row := _row(each, max_speed_mps if clean else None, left_out))]
        _report(source, kept, left_out, feedback)
        rows += [{"source": source, **row} for row in kept]
    layer = gpd.GeoDataFrame(rows, crs=WGS84)
    dated_s = layer.pop("first_s").where(lambda first_s: first_s.between(_DATED_FROM_S, _DATED_UNTIL_S))
    if dated_s.max() - dated_s.min() > _ONE_SEARCH_S:
        feedback.warn(
            f"The tracks start up to {(dated_s.max() - dated_s.min()) / 86_400:,.1f} days apart, so the later ones "
            "add next to nothing to the time-discounted score."
        )
    layer.insert(0, "drone", np.arange(1, len(layer) + 1))
    layer.insert(6, "start_time", pd.to_datetime(dated_s, unit="s").dt.strftime("%Y-%m-%dT%H:%M:%SZ").astype("string"))
    layer.insert(7, "start_min", (dated_s - dated_s.min()).fillna(0) / 60)
    return layer


def _row(recording: Recording, max_speed_mps: float | None, left_out: Counter[str]) -> dict[str, Any] | None:
    runs = [run for segment in recording.segments for run in _placed_runs(segment, recording.kind, left_out)]
    runs = _with_sound_times([run for run in runs if len(run) > 1], left_out)
    raw_m = sum(float(_legs_m(run).sum()) for run in runs)
    left_out["raw_mm"] += round(raw_m * 1000)
    if recording.kind != "plan" and max_speed_mps is not None:
        runs = [piece for run in runs for piece in _cleaned(run, recording.kind, max_speed_mps, left_out)]
    if not (runs := [run for run in runs if len(run) > 1]):
        left_out["empty"] += 1
        return None
    left_out["gaps"] += len(recording.segments) > 1 and len(recording.segments) - 1
    fixes, known = np.concatenate(runs), np.flatnonzero(np.isfinite(np.concatenate(runs)[:, _HEIGHT]))
    fixes[:, _HEIGHT] = np.interp(np.arange(len(fixes)), known, fixes[known, _HEIGHT]) if len(known) else 0
    times_s, cuts = fixes[:, _TIME] - fixes[0, _TIME], np.cumsum([len(run) for run in runs])[:-1]
    legs_m = _legs_m(fixes)
    legs_m[cuts - 1] = 0
    return {
        "name": recording.name,
        "kind": recording.kind,
        "length_km": legs_m.sum() / 1000,
        "raw_length_km": raw_m / 1000,
        "flight_min": times_s[-1] / 60,
        "height_m": np.average(fixes[1:, _HEIGHT], weights=legs_m + 1e-9) if len(known) else np.nan,
        "height_reference": recording.height_reference if len(known) else "none",
        "times_s": times_as_text(times_s) if np.isfinite(times_s[0]) else "",
        "first_s": fixes[0, _TIME],
        "geometry": shapely.MultiLineString([shapely.linestrings(xyz) for xyz in np.split(fixes[:, :_TIME], cuts)]),
    }


def _placed_runs(segment: Floats, kind: str, left_out: Counter[str]) -> list[Floats]:
    """Without the points that have no place. A track breaks there; in a plan they mean “where the drone is”."""
    segment = segment.reshape(-1, 4).copy()
    segment[~(np.abs(segment[:, _HEIGHT]) < 1e6), _HEIGHT] = np.nan
    placed = (np.abs(segment[:, :_HEIGHT]) <= (180, 90)).all(axis=1) & (np.abs(segment[:, :_HEIGHT]) > 1e-5).any(axis=1)
    left_out["points"] += int((~placed).sum())
    if kind == "plan":
        return [segment[placed]]
    # A timed log may have rows for other sensors between its fixes. Their times tell whether that leaves a hole.
    breaks = np.cumsum(~placed & ~(np.isnan(segment[:, _LON]) & np.isfinite(segment[:, _TIME])))[placed]
    return np.split(segment[placed], np.flatnonzero(np.diff(breaks)) + 1)


def _with_sound_times(runs: list[Floats], left_out: Counter[str]) -> list[Floats]:
    """Missing and backward times are filled in between their neighbours. If most are, none is kept."""
    if not runs:
        return runs
    fixes = np.concatenate(runs)
    times_s = np.where(np.abs(fixes[:, _TIME]) < _DATED_UNTIL_S, fixes[:, _TIME], np.nan)
    if np.isfinite(times_s).any():
        times_s[np.abs(times_s - np.nanmedian(times_s)) > 30 * _ONE_SEARCH_S] = np.nan  # a clock that was not yet set
    times_s[1:-1][(times_s[1:-1] > times_s[2:]) & (times_s[:-2] <= times_s[2:])] = np.nan
    sound = np.flatnonzero(times_s >= np.fmax.accumulate(times_s))
    if len(sound) > len(fixes) / 2 and times_s[sound[-1]] > times_s[sound[0]]:
        fixes[:, _TIME] = np.interp(np.arange(len(fixes)), sound, times_s[sound])
    else:
        left_out["clocks"] += bool(np.isfinite(fixes[:, _TIME]).any())
        fixes[:, _TIME] = np.nan
    return np.split(fixes, np.cumsum([len(run) for run in runs])[:-1])


def _cleaned(run: Floats, kind: str, max_speed_mps: float, left_out: Counter[str]) -> list[Floats]:
    """The run without the legs that were not flown as they are drawn, and without stretches that jumped aside."""
    legs_m, is_timed = _legs_m(run), bool(np.isfinite(run[0, _TIME]))
    jumps, holes = _timed_faults(run, legs_m, max_speed_mps) if is_timed else (_untimed_jumps(run, legs_m, kind), False)
    left_out.update(jumps=int(jumps.sum()), holes=int(np.sum(holes)))
    cuts = np.flatnonzero(jumps | holes)
    pieces = np.split(run, cuts + 1)
    kept, fixes = pieces[:1], len(pieces[0])
    for at, piece in enumerate(pieces[1:], start=1):
        if at < len(cuts) and jumps[cuts[at - 1 : at + 1]].all() and len(piece) < fixes:
            aside_m, across_m = (_legs_m(np.array([kept[-1][-1], each[0]]))[0] for each in pieces[at : at + 2])
            if across_m < aside_m / 2:
                continue
        kept.append(piece)
        fixes += len(piece)
    return kept


def _timed_faults(run: Floats, legs_m: Floats, max_speed_mps: float) -> tuple[Bools, Bools]:
    """Which legs are jumps, and which cross a hole in the record."""
    times_s, steps_s = run[:, _TIME], np.diff(run[:, _TIME])
    usual_s = float(np.median(steps_s[steps_s > 0])) if steps_s.any() else 1.0
    # A log may repeat a position until the next fix comes, and may stamp only whole seconds or minutes.
    arrived = np.maximum.accumulate(np.where(np.append(True, legs_m[:-1] > 0), np.arange(len(legs_m)), 0))
    taken_s = np.minimum(times_s[1:] - times_s[arrived], steps_s + 1)
    jumps = legs_m > max_speed_mps * np.maximum(
        taken_s, _SHORTEST_S if steps_s.all() else max(min(usual_s, 60), _SHORTEST_S)
    )
    return jumps, ~jumps & (steps_s > max(_HOLE_S, _HOLE_RATIO * usual_s)) & (legs_m > _HOLE_M)


def _untimed_jumps(run: Floats, legs_m: Floats, kind: str) -> Bools:
    """Spikes, and in a track also legs that are far longer than the rest."""
    least_m = max(_JUMP_M, _JUMP_RATIO * float(np.median(legs_m)))
    across_m = np.asarray(GEOD.inv(*run[:-2, :_HEIGHT].T, *run[2:, :_HEIGHT].T)[2]) if len(run) > 3 else legs_m[1:]
    spikes = (legs_m[1:] > max(_JUMP_M / 4, _JUMP_RATIO * float(np.median(legs_m)) / 2)) & (across_m < legs_m[1:] / 10)
    return np.asarray((legs_m > least_m) & (kind == "track") | np.append(spikes, False) | np.append(False, spikes))


def _legs_m(fixes: Floats) -> Floats:
    return np.array(GEOD.line_lengths(fixes[:, _LON], fixes[:, _LAT]), dtype=float)


def _report(source: str, rows: Sequence[dict[str, Any]], left_out: Counter[str], feedback: Feedback) -> None:
    words = {
        "points": "points at 0, 0 or without a position",
        "jumps": "jumps",
        "holes": "legs across holes in the record",
        "empty": "tracks without a leg",
        "clocks": "clocks that stand still or run backwards",
    }
    faults = ", ".join(f"{text}: {left_out[key]:,}" for key, text in words.items() if left_out[key])
    if not rows:
        raise InputError(
            f"“{source}” holds no line of two positions or more{f' ({faults})' * bool(faults)}. Choose a file with a "
            "track or a route, in latitude and longitude."
        )
    length_km, timed = sum(row["length_km"] for row in rows), sum(bool(row["times_s"]) for row in rows)
    feedback.info(
        f"{source}: {len(rows):,} path{'s' * (len(rows) > 1)}, {timed:,} with times; {length_km:,.2f} km, of "
        f"{left_out['raw_mm'] / 1e6:,.2f} km before cleaning."
        + f" Gaps between segments, which are not counted: {left_out['gaps']:,}."
        * bool(left_out["gaps"])
    )
    if faults:
        feedback.warn(
            f"Left out of “{source}”: {faults}."
            + " If the jumps were planned legs, import it without cleaning." * bool(left_out["jumps"] and not timed)
        )
