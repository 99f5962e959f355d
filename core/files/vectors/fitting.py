"""Leave out the fields of a path layer that are too long for a format."""

from __future__ import annotations

import pandas as pd

from ...flight.layers.plan_fields import SCHEDULE, ZONES
from ...values.feedback import Feedback

# A shapefile cuts longer text short. GDAL, and so QGIS, takes a GPX file with longer text for a damaged one.
_MOST_BYTES = {".shp": 254, ".gpx": 99_999}
_LISTS = {
    SCHEDULE: "start times of the later sorties",
    "times_s": "recorded times",
    "pitch_deg": "camera's recorded pitch",
    "yaw_deg": "camera's recorded heading",
}
_CONTENTS = {ZONES: "no-fly zones", **_LISTS}
_LEFT_OUT = "left out"


def fitted_to(frame: pd.DataFrame, suffix: str, feedback: Feedback) -> pd.DataFrame:
    """Return `frame` without the zones and the lists of numbers that a file with this suffix cannot hold whole.

    Lost zones leave an empty cell, beside a `margin_m` that tells of them. Lost lists leave the words “left out”.
    """
    most_bytes = _MOST_BYTES.get(suffix.lower())
    if most_bytes is None:
        return frame
    if suffix.lower() == ".gpx":
        frame = _with_tabs_in_lists(frame)
    for field, contents in _CONTENTS.items():
        if field not in frame:
            continue
        is_too_long = [isinstance(cell, str) and len(cell.encode()) > most_bytes for cell in frame[field]]
        if not any(is_too_long):
            continue
        feedback.warn(
            f"A {suffix} file cannot hold the {contents} of {sum(is_too_long):,} of {len(frame):,} paths, so their "
            f"field “{field}” is left out. Write a .gpkg to keep it."
        )
        frame = frame.copy()
        frame.loc[is_too_long, field] = None if field == ZONES else _LEFT_OUT
    return frame


def _with_tabs_in_lists(frame: pd.DataFrame) -> pd.DataFrame:
    """Return a frame with tabs between the numbers of its lists.

    GDAL's GPX reader takes numbers with spaces between them for one number, and keeps only the first.
    """
    lists = [field for field in _LISTS if field in frame]
    return frame.assign(**{field: frame[field].map(_with_tabs) for field in lists})


def _with_tabs(cell: object) -> object:
    return cell.replace(" ", "\t") if isinstance(cell, str) else cell
