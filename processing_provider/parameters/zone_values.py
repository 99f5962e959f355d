"""The values of the parameters for no-fly zones, which may name files that QGIS cannot open as layers."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Any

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
