"""A job writes all of its outputs or none, and never over one of its inputs."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TypeAlias

import geopandas as gpd
import pandas as pd

from ..files import staging as file_staging
from ..files.folders.scenarios import scenario_files
from ..files.tables.writing import write_csv
from ..files.vectors.vector import save_layer
from ..values.errors import InputError, blaming
from ..values.feedback import Feedback
from .arguments import File
from .named_files import split_name

Staging: TypeAlias = file_staging.Staging
"""A front end gets its staging from `staged_outputs`, and hands it to each job that saves."""


def input_files(names: Iterable[File | None] = (), scenarios: Iterable[File | None] = ()) -> list[Path]:
    """Return the files behind inputs that are named as FILE or FILE|LAYER, and all files of the `scenarios`."""
    files = [split_name(str(name))[0].expanduser() for name in names if name]
    return files + [file for source in scenarios if source for file in scenario_files(Path(source).expanduser())]


@contextmanager
def staged_outputs(
    parameter: str = "", inputs: Iterable[Path] = (), staging: Staging | None = None
) -> Iterator[Staging]:
    """Yield a staging whose files are put in place when the block ends, unless one of them would replace an input.

    A caller's own `staging` is yielded as it is, and that caller puts the files in place. An error that names no
    parameter is blamed on `parameter`.
    """
    with blaming(parameter):
        if staging is not None:
            yield staging
            return
        with file_staging.staged(inputs) as new:
            yield new


def save_frame(
    frame: gpd.GeoDataFrame, file: Path, style: str, parameter: str, staging: Staging, feedback: Feedback
) -> None:
    """Stage a job's result as a styled layer, in the format of the file's extension. An error blames `parameter`."""
    with blaming(parameter):
        save_layer(frame, file, staging, style, feedback)


def save_table(table: pd.DataFrame, file: Path, parameter: str, staging: Staging) -> None:
    """Stage a job's table as a CSV file. An error blames `parameter`."""
    if file.suffix.lower() != ".csv":
        raise InputError(f"“{file.name}” is to be a CSV file. End its name with .csv.", parameter)
    with blaming(parameter):
        write_csv(table, staging.path_for(file))
