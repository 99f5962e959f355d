"""A folder of the SAREnv authors holds heatmap.npy, with row 0 in the south, and features.geojson."""

from __future__ import annotations

import json
import math
from pathlib import Path
from typing import Any

import geopandas as gpd
import numpy as np
import shapely

from ...geo.arrays import Floats
from ...geo.grid import Grid
from ...geo.projection import WGS84, reproject, to_xy, utm_crs
from ...geo.shapes import clip_shapes
from ...landscape.features import no_shapes, with_source_shapes
from ...probability.feature_layer import feature_layer
from ...probability.origin import Origin
from ...probability.profile import hiker_profile
from ...probability.scenario import Scenario
from ...probability.settings import MapSettings
from ...values.errors import InputError, OutputError
from ...values.feedback import SILENT, Feedback
from ...values.limits import MAX_CELLS
from ...values.position import Position
from ...values.product import OSM_CREDIT
from ...values.vocabulary import CLASSES
from ..rasters.probability_raster import check_values, in_utm, record_of, scenario_of_record
from ..records import DAMAGE
from ..staging import Staging
from ..text import text_of

HEATMAP_FILE = "heatmap.npy"
FEATURES_FILE = "features.geojson"
_OWN_MEMBER = "qsarenv"
_LFS_POINTER = b"version https://git-lfs"
_SUM_TOLERANCE = 1e-5


def is_sarenv_folder(folder: Path) -> bool:
    """Return whether a folder holds a heatmap in the authors' format."""
    return (folder / HEATMAP_FILE).exists()


def read_sarenv_map(folder: Path, feedback: Feedback) -> Scenario:
    """Return the map in a folder of the authors. A heatmap that sums to more than 1 is normalised."""
    document = _document(folder / FEATURES_FILE, feedback)
    values = _heatmap(folder / HEATMAP_FILE)
    check_values(values)
    if values.sum() > 1 + _SUM_TOLERANCE:
        feedback.warn(f"The heatmap sums to {values.sum():,.6g}, which is more than 1. It is normalised to 1.")
        values = values / values.sum()
    try:
        return _scenario(document, values[::-1], folder.resolve().name)
    except InputError:
        raise
    except (*DAMAGE, IndexError, ArithmeticError) as error:
        problem = (
            f"lacks the member {error}" if isinstance(error, KeyError) else f"has a member that is not valid ({error})"
        )
        raise InputError(f"{FEATURES_FILE} in “{folder}” {problem}. Use the file as SAREnv wrote it.") from error


def _scenario(document: dict[str, Any], probability: Floats, name: str) -> Scenario:
    """Return the scenario of a document and its cells, with row 0 in the north.

    Without a radius, the search area is the whole grid.
    """
    ipp = Position(lon=float(document["center_point"][0]), lat=float(document["center_point"][1]))
    grid = _grid(document, probability.shape, ipp)
    if _OWN_MEMBER in document:
        return scenario_of_record(document[_OWN_MEMBER], grid, probability, name)
    if document.get("radius_km") is None:
        boundary = shapely.box(*grid.bounds)
        radius_m = shapely.hausdorff_distance(boundary, shapely.Point(to_xy(ipp, grid.crs)))
    else:
        boundary = None
        radius_m = round(float(document["radius_km"]) * 1000, 6)
    return Scenario(
        grid=grid,
        probability=probability,
        uncut=(grid, probability),
        ipp=ipp,
        radius_m=radius_m,
        boundary=boundary,
        profile=hiker_profile(document["environment_type"], document["climate"]),
        origin=Origin(model="SAREnv's own", source="a SAREnv folder", attribution=OSM_CREDIT),
        name=name,
    ).trimmed()


def read_sarenv_shapes(folder: Path, crs: str, feedback: Feedback) -> gpd.GeoDataFrame:
    """Return the folder's features as classed shapes in `crs`, with the authors' own POA."""
    try:
        frame = gpd.GeoDataFrame.from_features(_document(folder / FEATURES_FILE, SILENT)["features"])
        if len(frame):
            columns = {"class": frame["feature_type"], "poa": frame["area_probability"].astype(float)}
            frame = frame.assign(**columns).reindex(columns=[*no_shapes(WGS84), "poa"]).set_crs(WGS84)
    except (KeyError, TypeError, ValueError, AttributeError, shapely.errors.ShapelyError) as error:
        raise InputError(f"The features in “{folder}” are not as SAREnv writes them ({error!r}).") from error
    shapes = frame.to_crs(crs) if len(frame) else no_shapes(crs)
    if unknown := sorted(set(shapes["class"].astype(str)) - set(CLASSES)):
        feedback.warn(f"Left out the features of unknown type: {', '.join(unknown)}.")
    return shapes[shapes["class"].isin(CLASSES)]


def read_sarenv_features(folder: Path, scenario: Scenario, feedback: Feedback) -> gpd.GeoDataFrame:
    """Return the folder's features as a feature layer."""
    shapes = read_sarenv_shapes(folder, scenario.crs, feedback)
    settings = MapSettings(
        ipp=scenario.ipp,
        profile=scenario.profile or hiker_profile("flat", "temperate"),
        boundary=scenario.search_area,
        cell_m=scenario.grid.cell_m,
    )
    shapes = clip_shapes(shapes, settings.disc, feedback)
    return feature_layer(shapes, settings, scenario.origin.data_date, feedback)


def save_sarenv_folder(
    scenario: Scenario, features: gpd.GeoDataFrame | None, folder: Path, staging: Staging, feedback: Feedback
) -> None:
    """Stage a folder that the authors' library opens. One more member keeps what their format has no place for."""
    if (folder / "probability.tif").exists():
        raise OutputError(
            f"“{folder}” holds a probability.tif, which would be opened in its place. Choose another folder."
        )
    if (canopy := scenario.landscape.canopy) and not canopy.is_from_features:
        feedback.warn("The SAREnv authors' format holds no canopy, so only the cover of the features is kept.")
    scenario = in_utm(scenario)
    profile = scenario.profile
    cell_m = scenario.grid.cell_m
    if (
        profile is None
        or profile.terrain is None
        or profile.radii_km != hiker_profile(profile.terrain, profile.climate or "").radii_km
    ):
        feedback.warn("SAREnv knows only its four hiker profiles, so its sizes will not be this map's rings.")
    document = {
        "type": "FeatureCollection",
        "environment_type": (profile and profile.terrain) or "flat",
        "climate": (profile and profile.climate) or "temperate",
        "center_point": [scenario.ipp.lon, scenario.ipp.lat],
        "meter_per_bin": int(cell_m) if float(cell_m).is_integer() else cell_m,
        **({"radius_km": scenario.radius_m / 1000} if scenario.boundary is None else {}),
        "bounds": scenario.grid.bounds,
        _OWN_MEMBER: record_of(scenario),
        "features": [] if features is None or features.empty else _their_features(features, scenario, feedback),
    }
    np.save(staging.path_for(folder / HEATMAP_FILE), scenario.probability[::-1])
    staging.path_for(folder / FEATURES_FILE).write_text(json.dumps(document), encoding="utf-8")


def _their_features(features: gpd.GeoDataFrame, scenario: Scenario, feedback: Feedback) -> list[dict[str, Any]]:
    """Return a feature layer as GeoJSON features with the authors' fields."""
    if missing := [name for name in ("class", "poa") if name not in features]:
        raise InputError(f"The layer has no field “{missing[0]}”. Use the output of Extract features.", "features")
    features = reproject(features[features["class"].isin(CLASSES)], scenario.crs)
    columns = {"feature_type": features["class"], "area": features.area, "area_probability": features["poa"]}
    theirs = gpd.GeoDataFrame(columns, geometry=with_source_shapes(features, feedback).geometry).to_crs(WGS84)
    return list(json.loads(theirs.to_json())["features"])


def _grid(document: dict[str, Any], shape: tuple[int, ...], ipp: Position) -> Grid:
    """Return the heatmap's grid, and refuse bounds that do not fit both its shape and the IPP."""
    west, south, east, north = map(float, document["bounds"])
    cell_m = float(document["meter_per_bin"])
    rows, columns = shape
    fitting = ((north - south) / cell_m, (east - west) / cell_m)
    if not all(-1.001 <= size - fit <= 0.999 for size, fit in zip(shape, fitting, strict=True)):
        raise InputError(
            f"The array in {HEATMAP_FILE} does not fit the bounds in {FEATURES_FILE}: it has {rows} × {columns} cells, "
            f"and the bounds hold {fitting[0]:.0f} × {fitting[1]:.0f}. Use two files of the same scenario."
        )
    grid = Grid(crs=utm_crs(ipp), west=west, north=south + rows * cell_m, cell_m=cell_m, rows=rows, columns=columns)
    gap_m = math.dist(to_xy(ipp, grid.crs), ((west + east) / 2, (south + north) / 2))
    largest_gap_m = cell_m if document.get("radius_km") else max(east - west, north - south)
    if _OWN_MEMBER not in document and gap_m > largest_gap_m:
        raise InputError(
            f"The bounds in {FEATURES_FILE} lie {gap_m / 1000:,.1f} km off its center_point {ipp}, in {grid.crs}. "
            "They must be in that point's UTM zone."
        )
    return grid


def _checked_start(path: Path) -> bytes:
    """Return a file's first bytes, and refuse one that is missing or only stands in for the data."""
    try:
        with path.open("rb") as file:
            start = file.read(200)
    except OSError as error:
        raise InputError(f"Cannot open “{path}”: {error.strerror}. A SAREnv folder needs both of its files.") from error
    if _LFS_POINTER in start:
        raise InputError(f"“{path}” is a Git LFS pointer, not the data. Run “git lfs pull” in the dataset's clone.")
    return start


def _document(path: Path, feedback: Feedback) -> dict[str, Any]:
    """Return the members of features.geojson."""
    _checked_start(path)
    try:
        return dict(json.loads(text_of(path.read_bytes(), path.name, feedback)))
    except (ValueError, TypeError, RecursionError) as error:
        raise InputError(f"“{path}” is truncated or is not GeoJSON ({error}). Copy it again.") from error


def _heatmap(path: Path) -> Floats:
    """Return the array in heatmap.npy, with 0 for NaN."""
    if not _checked_start(path).startswith(b"\x93NUMPY"):
        raise InputError(f"“{path}” is empty or is not a numpy array. Copy it again.")
    try:
        stored = np.load(path, mmap_mode="r", allow_pickle=False)
    except (ValueError, EOFError, OSError, SyntaxError) as error:
        raise InputError(f"The array in “{path}” is truncated or damaged ({error}). Copy it again.") from error
    if stored.ndim != 2 or stored.dtype.kind not in "fiu" or stored.size > MAX_CELLS:
        raise InputError(
            f"“{path}” holds an array of {stored.dtype} with the shape {stored.shape}. A heatmap is a table of at "
            f"most {MAX_CELLS:,} numbers."
        )
    values = np.array(stored, dtype=float)
    return np.where(np.isnan(values), 0.0, values)
