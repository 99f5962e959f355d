"""Lines that a search manager drew, and that nobody is known to have searched: assignments and sectors' outlines."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import shapely

from ..flight.layers.plan_fields import UNSEARCHED_KINDS
from ..geo.arrays import Floats
from ..geo.projection import is_ring
from ..values.feedback import Feedback
from .recorded_plans import as_recorded
from .recordings import HEIGHT, LAT, LON, TIME, FlightFile, Recording, leg_lengths_m
from .track_cleaning import is_placed

_THINNEST = 0.1  # area over that of a circle as long: a strip of 1 by 29 has it, and a sweep of 7 lanes less
_NARROWEST_M = 5.0  # a way there and back is less wide than any sector
_MOST_WINDING = 2.0  # length over that of the convex hull: a strip in the shape of a U has 1.5, a sweep of 7 lanes 2.25
_ALOFT_M = 5
_MOST_NAMES = 5


def with_unsearched_marked(file: FlightFile) -> FlightFile:
    """Return the file with a kind of their own for outlines, and for what was only drawn beside recorded tracks."""
    recordings = [replace(each, kind="outline") if _is_outline(each) else each for each in file.recordings]
    if any(each.kind == "track" for each in recordings):
        recordings = [replace(each, kind="drawing") if _is_drawn(each) else each for each in recordings]
    return replace(file, recordings=recordings)


def without_unsearched(files: Sequence[FlightFile], feedback: Feedback) -> list[FlightFile]:
    """The files less such lines. If there are no others, the user can only have meant these, and they stay."""
    has_others = any(each.kind not in UNSEARCHED_KINDS for file in files for each in file.recordings)
    kept = []
    for file in files:
        for kind in UNSEARCHED_KINDS:
            if names := [each.name or "unnamed" for each in file.recordings if each.kind == kind]:
                feedback.warn(_warning(file.name, kind, names, is_left_out=has_others))
        others = [each for each in file.recordings if each.kind not in UNSEARCHED_KINDS]
        if others or not has_others or not file.recordings:
            kept.append(replace(file, recordings=others) if has_others else file)
    return kept


def _warning(file_name: str, kind: str, names: Sequence[str], is_left_out: bool) -> str:
    listed = ", ".join(names[:_MOST_NAMES]) + (", ..." if len(names) > _MOST_NAMES else "")
    lines = f"{UNSEARCHED_KINDS[kind]}: {len(names):,} ({listed})"
    advice = " Rank segments takes them as segments. If they were flown, import them without cleaning."
    if kind != "outline":
        advice = " If they were flown, import them without cleaning." if kind == "drawing" else ""
    if is_left_out:
        return f"Left out of “{file_name}”: {lines}.{advice}"
    return f"“{file_name}” holds no searched track, only {lines}. They are read as routes still to be flown.{advice}"


def _is_drawn(recording: Recording) -> bool:
    return recording.kind in ("plan", "line") and not as_recorded(recording).record


def _is_outline(recording: Recording) -> bool:
    """A flight may close too, but it has times, or a height above the ground, or the fields of a plan."""
    if as_recorded(recording).kind not in ("track", "line") or not recording.segments:
        return False
    fixes = np.concatenate(recording.segments)
    is_aloft = recording.height_reference in ("take-off", "ground") and (fixes[:, HEIGHT] > _ALOFT_M).any()
    # Some programs stamp each point with the time of the export.
    is_timed = len(np.unique(fixes[np.isfinite(fixes[:, TIME]), TIME])) > 1
    if is_aloft or is_timed or not is_placed(fixes).all():
        return False
    return all(map(_encloses_an_area, recording.segments))


def _encloses_an_area(fixes: Floats) -> bool:
    """As opposed to a way there and back, or a sweep that returns to its start."""
    if not is_ring(fixes):
        return False
    east = np.unwrap(fixes[:-1, LON], period=360) * np.cos(np.radians(fixes[0, LAT]))
    polygon = shapely.Polygon(np.column_stack([east, fixes[:-1, LAT]]))
    is_compact = 4 * np.pi * polygon.area > _THINNEST * polygon.length**2
    width_m = 2 * polygon.area * leg_lengths_m(fixes).sum() / max(polygon.length**2, 1e-18)
    return bool(is_compact or (width_m > _NARROWEST_M and polygon.length < _MOST_WINDING * polygon.convex_hull.length))
