"""The values of the parameter for paths, which may name files that QGIS opens in part or not at all."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from qgis.core import QgsProperty

from ...core.files.flights.reading import is_flight_file
from .zone_values import named_file


def path_file(value: object) -> Path | None:
    """Return the file that a value names, if it is one that core reads in place of QGIS."""
    file = named_file(value)
    return file if file and (file.suffix.lower() == ".csv" or is_flight_file(file)) else None


def without_path_files(parameters: dict[str, Any]) -> dict[str, Any]:
    """Return the parameters without those files. QGIS would say of a mission file that there is no such layer."""
    given = parameters.get("PATHS")
    if isinstance(given, list):
        return parameters | {"PATHS": [each for each in given if not path_file(each)] or None}
    # The paths may be required, and QGIS accepts any expression unseen.
    return parameters | {"PATHS": QgsProperty.fromExpression("''")} if path_file(given) else parameters
