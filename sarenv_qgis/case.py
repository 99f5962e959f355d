"""The dock's case as the parameters of an algorithm, and the case that a map shows."""

from __future__ import annotations

import csv
from pathlib import Path
from typing import Any

import numpy as np
from qgis.core import QgsProject, QgsRasterLayer

from ..core.files.rasters.sources import DOWNLOAD, NONE
from ..core.geo.positions import parse_position
from ..core.geo.projection import to_xy
from ..core.probability.hypothesis import hypothesis_record
from ..core.probability.scenario import Scenario
from ..core.values.errors import InputError
from ..core.values.feedback import SILENT
from ..core.values.file_references import name_in, place_of
from ..core.values.parameters import maps
from ..core.values.position import Position
from ..core.values.subjects import subject_names
from ..core.values.vocabulary import SIZES
from ..processing_provider.resources import tr
from .canvas import project_files
from .state import CASE_KEYS, NEWS_KEYS, OF_THE_MAP, State


def position_text(position: Position) -> str:
    return f"{round(position.lat, 6)}, {round(position.lon, 6)}"


def case_of(scenario: Scenario) -> dict[str, Any]:
    """The values of `CASE_KEYS`. What the map does not record has its default."""
    case = scenario.case
    values = State().values(CASE_KEYS) | {
        "ipp": position_text(scenario.ipp),
        "hypotheses": [hypothesis_record(each) for each in case.hypotheses],
        "hours_missing": case.hours_missing,
        "direction_deg": case.direction_deg,
        "direction_confidence": float(case.direction_confidence),
        "elevation": "" if scenario.landscape.terrain is None else OF_THE_MAP,
    }
    if (profile := scenario.profile) is not None:
        subject = profile.name.partition(",")[0]
        known = {
            "subject": subject if subject in subject_names() else None,
            "terrain": (case.terrain or profile.terrain) if case.height_span_m is None else None,
            "climate": case.climate or profile.climate,
            "size": next((size for size in SIZES if profile.radius_m(size) >= scenario.radius_m - 1), None),
        }
        values |= {key: value for key, value in known.items() if value}
    if (files := scenario.data_files) is not None:
        values["size"] = files.size or values["size"]
        if files.canopy is not None:
            values["canopy"] = (place_of(files.canopy[0]) or name_in(files.canopy[0])) if files.canopy else DOWNLOAD
        if files.use_osm and files.osm_file is None:
            values |= {key: NONE for key in ("elevation", "canopy") if not values[key]}
    return values


def has_left_the_elevation(state: State, scenario: Scenario | None) -> bool:
    """Return whether the map's own elevation is chosen, although the IPP has moved to where that has no height."""
    if state.elevation != OF_THE_MAP or scenario is None or "ipp" not in state.not_on_the_map():
        return False
    terrain = scenario.landscape.terrain
    ipp_xy = to_xy(parse_position(state.ipp, SILENT), scenario.crs)
    return terrain is None or bool(np.isnan(terrain.heights_at(np.array([ipp_xy]))[0]))


def is_only_news(state: State) -> bool:
    """Whether an update can give the map all changes. It cannot forget a time, nor the last hypothesis."""
    changed = state.not_on_the_map()
    forgets_time = "hours_missing" in changed and state.hours_missing is None
    had_guesses, has_guesses = (
        any(not each["is_clue"] for each in listed) for listed in (state.built.get("hypotheses", []), state.hypotheses)
    )
    return bool(changed) and changed <= set(NEWS_KEYS) and not forgets_time and (has_guesses or not had_guesses)


def build_arguments(state: State, scenario: Scenario | None, map_source: str | None) -> dict[str, Any]:
    """For buildscenario. The `scenario` that is open gives its searches and, at the same IPP, its data."""
    arguments = {"IPP_TEXT": state.ipp, "OSM_FILE": osm_file_of(state, scenario)}
    arguments |= {key.upper(): getattr(state, key) for key in ("subject", "terrain", "climate", "size")}
    arguments |= _places(state.hypotheses) | {"HOURS_MISSING": state.hours_missing}
    if state.direction_deg is not None:
        arguments |= {"DIRECTION_DEG": state.direction_deg, "DIRECTION_CONFIDENCE": state.direction_confidence}
    if scenario is not None and scenario.origin.searches:
        arguments["SEARCHED"] = map_source
    return arguments | elevation_arguments(state, scenario) | _raster_arguments("CANOPY", state.canopy)


def news_arguments(state: State) -> dict[str, Any]:
    """For updateprobability, in which a chance of 0 takes something back."""
    kept = [each["place"] for each in state.hypotheses]
    removed = [each | {"weight": 0} for each in state.built["hypotheses"] if each["place"] not in kept]
    arguments = _places([*state.hypotheses, *removed])
    if "hours_missing" in state.not_on_the_map():
        arguments["HOURS_MISSING"] = state.hours_missing
    if state.direction_deg is not None:
        arguments |= {"DIRECTION_DEG": state.direction_deg, "DIRECTION_CONFIDENCE": state.direction_confidence}
    elif state.built["direction_deg"] is not None:
        arguments |= {"DIRECTION_DEG": state.built["direction_deg"], "DIRECTION_CONFIDENCE": 0}
    if state.osm_file and Path(state.osm_file).is_file():
        arguments["OSM_FILE"] = state.osm_file
    return arguments


def elevation_arguments(state: State, scenario: Scenario | None) -> dict[str, Any]:
    if state.elevation != OF_THE_MAP:
        unit = state.elevation_unit if state.elevation not in ("", DOWNLOAD, NONE) else ""
        return _raster_arguments("ELEVATION", state.elevation) | {"ELEVATION_UNIT": unit or None}
    terrain = None if scenario is None else scenario.landscape.terrain
    if terrain is None:
        raise InputError(tr("The map whose elevation is chosen is not open. Choose another elevation."))
    unit = state.elevation_unit if terrain.is_unit_assumed else ""
    return {"ELEVATION": [str(terrain.file)], "ELEVATION_UNIT": unit or None}


def _raster_arguments(key: str, source: str) -> dict[str, Any]:
    """A layer of the project may have another CRS than its file, which the algorithm must learn. It gets a copy."""
    answers = {"": None, DOWNLOAD: maps.YES, NONE: maps.NO}
    if source in answers:
        return {f"DOWNLOAD_{key}": answers[source]}
    layers = QgsProject.instance().mapLayers().values()
    layer = next((each for each in layers if isinstance(each, QgsRasterLayer) and each.source() == source), None)
    return {key: [source if layer is None else layer.clone()]}


def osm_file_of(state: State, scenario: Scenario | None) -> str | None:
    """Return the file of map data that is chosen, or else that of a map which was opened. None is a download."""
    if state.osm_file:
        return state.osm_file
    if scenario is None or scenario.data_files is None or {"ipp", "osm_file"} & state.not_on_the_map():
        return None
    file = scenario.data_files.osm_file
    return place_of(file) if file else None


def _places(hypotheses: list[dict[str, Any]]) -> dict[str, Any]:
    """As two tables."""
    tables = {}
    for key, is_clue in (("CLUES", True), ("HYPOTHESES", False)):
        if rows := [each | {"wkt": each["place"]} for each in hypotheses if each["is_clue"] == is_clue]:
            file = project_files.scratch_folder() / f"{key.lower()}.csv"
            with file.open("w", encoding="utf-8", newline="") as stream:
                columns = ("wkt", "weight", "name", "subject", "direction_deg", "direction_confidence", "radius_m")
                writer = csv.DictWriter(stream, columns, extrasaction="ignore")
                writer.writeheader()
                writer.writerows(rows)
            tables[key] = str(file)
    return tables
