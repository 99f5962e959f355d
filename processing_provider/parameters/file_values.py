"""The parameters for paths and no-fly zones may name files that QGIS opens in part or not at all."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from qgis.core import QgsProperty

ZONE_KEYS = ("NO_FLY", "NO_FLY_LAYERS")


def values_of(parameters: Mapping[str, Any], key: str) -> list[Any]:
    """Return the layers that a parameter is given, which may be one or a list."""
    given = parameters.get(key)
    return list(given) if isinstance(given, list | tuple) else [given]


def named_file(value: object) -> Path | None:
    """Return the file that a parameter's value names, if it names one."""
    try:
        return Path(value) if isinstance(value, str) and Path(value).is_file() else None
    except OSError:  # a layer's source may be longer than any file's name
        return None


def without_zone_files(parameters: dict[str, Any]) -> dict[str, Any]:
    """Return the parameters that QGIS can check. It would say of an OpenAir file that there is no such layer."""
    checked = dict(parameters)
    for key in ZONE_KEYS:
        values = values_of(parameters, key)
        if len(others := [each for each in values if named_file(each) is None]) < len(values):
            checked[key] = others or None
    return checked


def path_file(value: object) -> Path | None:
    """Return the file that a value names, if it is one that core reads in place of QGIS."""
    if (file := named_file(value)) is None:
        return None
    from ...core.jobs.layers import is_read_as_paths  # QGIS checks parameters also where a package is missing

    return file if is_read_as_paths(file) else None


def without_path_files(parameters: dict[str, Any]) -> dict[str, Any]:
    """Return the parameters without those files. QGIS would say of a mission file that there is no such layer."""
    given = parameters.get("PATHS")
    if isinstance(given, list):
        return parameters | {"PATHS": [each for each in given if not path_file(each)] or None}
    # The paths may be required, and QGIS accepts any expression unseen.
    return parameters | {"PATHS": QgsProperty.fromExpression("''")} if path_file(given) else parameters
