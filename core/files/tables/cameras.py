"""A team's own table of cameras, in the format of the presets."""

from __future__ import annotations

from os import PathLike
from pathlib import Path

from ...values.cameras import FOOT, FRAME_FIGURES, Camera
from ...values.errors import InputError, blaming
from ...values.feedback import DEFAULT_FEEDBACK, Feedback
from .named_rows import NamedRows, name_of
from .tables import Row

_TABLE = NamedRows(noun="camera", needed=("name", "kind"), optional=(*FRAME_FIGURES, "sweep_width_m", "source"))


def read_camera(path: str | PathLike[str], name: str | None = None, feedback: Feedback = DEFAULT_FEEDBACK) -> Camera:
    """Read a camera from a table like the presets', as CSV or a spreadsheet.

    Args:
        path: The table. It has the columns `name` and `kind` (thermal, colour or foot). A camera also has `width_px`,
            `height_px` and `diagonal_deg`, and a team on foot `sweep_width_m`. Any row may have a `source`.
        name: The camera to take. A table of one needs none.
        feedback: Where warnings about the table go.

    Returns:
        The camera, for `Mission(camera=...)`.

    Example:
        >>> with open("ours.csv", "w") as file:
        ...     print("name,kind,width_px,height_px,diagonal_deg", "Ours,thermal,640,512,50", sep="\\n", file=file)
        >>> read_camera("ours.csv").diagonal_deg
        50.0
    """
    with blaming("camera"):
        return _camera(_TABLE.row(Path(path), name, feedback))


def camera_names(path: Path) -> list[str]:
    """Those that a table lists."""
    return _TABLE.names(path)


def _camera(row: Row) -> Camera:
    kind = row["kind"].casefold().replace("color", "colour")
    figures = ("sweep_width_m",) if kind == FOOT else FRAME_FIGURES
    if missing := [key for key in figures if not row[key]]:
        raise row.error(f"“{name_of(row)}” has no {missing[0]}. Give {', '.join(figures)}.")
    numbers = {key: row.pixels(key) if key.endswith("_px") else row.number(key) for key in figures}
    try:
        return Camera(name=name_of(row), kind=kind, source=row["source"] or row.table.name, **numbers)
    except InputError as error:
        raise row.error(str(error)) from None
