"""Some parameters may name files that QGIS opens in part or not at all, and that core reads in its place."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from qgis.core import QgsProcessingFeatureSourceDefinition, QgsProperty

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


def path_file(value: object) -> Path | None:
    """Return the file that a value names, if it is one that core reads in place of QGIS."""
    if (file := named_file(value)) is None:
        return None
    from ...core.jobs.layers import is_read_as_paths  # QGIS checks parameters also where a package is missing

    return file if is_read_as_paths(file) else None


def team_file(value: object) -> str | None:
    """Return a value that names a team's table as FILE or FILE|LAYER. A source with a filter is left to QGIS."""
    if not isinstance(value, str):
        return None
    file, _, layer = value.partition("|")
    is_plain = "|" not in layer and "=" not in layer.removeprefix("layername=")
    return value if named_file(value) or (is_plain and named_file(file)) else None


def hazard_source(value: object) -> str | None:
    """Return a value that is a word for hazards or names a whole file, of which QGIS might open only a part."""
    if isinstance(value, str) and (value.strip().lower() in ("none", "download") or named_file(value)):
        return value
    return None


def is_archive(value: object) -> bool:
    """Return whether a value names a zip file. Core reads the elevation in one, of which QGIS makes no layer."""
    file = named_file(value)
    return file is not None and file.suffix.lower() == ".zip"


def is_narrowed(value: object) -> bool:
    """Return whether a value takes only some features of a layer: by a selection, a filter or a limit."""
    if not isinstance(value, QgsProcessingFeatureSourceDefinition):
        return False
    return bool(value.selectedFeaturesOnly or value.filterExpression or value.featureLimit >= 0)


def without_path_files(parameters: dict[str, Any]) -> dict[str, Any]:
    """Return the parameters without the files of paths that core reads."""
    given = parameters.get("PATHS")
    if isinstance(given, list):
        return parameters | {"PATHS": [each for each in given if not path_file(each)] or None}
    # The paths may be required, and QGIS accepts any expression unseen.
    return parameters | {"PATHS": QgsProperty.fromExpression("''")} if path_file(given) else parameters


def for_qgis_to_check(parameters: dict[str, Any]) -> dict[str, Any]:
    """Return the parameters without any file that core reads. QGIS would say that there is no such layer."""
    checked = without_path_files(dict(parameters))
    readers = {"TEAM": team_file, "ELEVATION": is_archive, "HAZARDS": hazard_source}
    for key, is_ours in {**dict.fromkeys(ZONE_KEYS, named_file), **readers}.items():
        values = values_of(parameters, key)
        if len(others := [each for each in values if not is_ours(each)]) < len(values):
            checked[key] = others or None
    return checked
