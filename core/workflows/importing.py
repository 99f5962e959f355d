"""From mission files and flight logs to a path layer."""

from __future__ import annotations

import re
from collections.abc import Sequence
from pathlib import Path

import geopandas as gpd

from ..files.flights.reading import read_flights
from ..flight.recordings import FlightFile
from ..flight.recordings_to_layer import path_layer
from ..values.errors import InputError
from ..values.feedback import Feedback
from ..values.vocabulary import DEFAULT_MAX_SPEED_MPS

_EXPORTED = re.compile(r"drone-.+-sortie-\d+(-part-\d+)?")


def import_flights(
    files: Sequence[Path], feedback: Feedback, max_speed_mps: float = DEFAULT_MAX_SPEED_MPS, clean: bool = True
) -> gpd.GeoDataFrame:
    """A line feature for each track and route of the files, in longitude and latitude."""
    if not files:
        raise InputError("There are no files. Choose at least one.")
    read = []
    for done, file in enumerate({file.resolve(): file for file in files}.values()):
        feedback.progress(0.9 * done / len(files))
        read.append(FlightFile(name=file.name, plan=_plan_of(file), recordings=read_flights(file, feedback)))
    return path_layer(read, feedback, max_speed_mps, clean)


def _plan_of(file: Path) -> str:
    """Each file is a plan of its own, but those that an export wrote into one folder share one."""
    if _EXPORTED.fullmatch(file.stem):
        return str(file.parent.resolve() / f"*{file.suffix}")
    return str(file.resolve())
