"""Read and write probability maps, as GeoTIFFs whose metadata makes them whole scenarios.

A raster in any other CRS is brought onto a metric grid, with its sum conserved.
"""

from __future__ import annotations

import json
import math
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import geopandas as gpd
import numpy as np
import pyproj
import shapely

from ...geo.arrays import Floats
from ...geo.grid import Grid
from ...geo.projection import (
    is_true_to_scale,
    reproject_geometry,
    swap_advice,
    to_position,
    to_xy,
    transformer,
    utm_crs,
)
from ...geo.raster import Raster
from ...landscape.canopy import CanopyRecord
from ...landscape.hazards import Hazards, all_hazards
from ...landscape.landscape import Landscape
from ...probability.case import Case
from ...probability.origin import DataFiles, Origin
from ...probability.profile import Profile
from ...probability.scenario import Scenario
from ...values.case_record import CaseRecord
from ...values.errors import InputError, OutputError
from ...values.feedback import Feedback
from ...values.limits import MAX_CELLS, MAX_RADIUS_KM
from ...values.position import Position
from ...values.product import NAME
from ..records import DAMAGE, checked
from .raster import read_raster, warp, write_geotiff
from .stored import CANOPY_TAG, ELEVATION_TAG, MAP_TAG, canopy_record_of, find_stored_elevation, read_record, tags_for

FORMAT_VERSION = 3
_BESIDE_ORIGIN = ("spot_heights", "places")
POD_TAG = "QSARENV_POD"
HILLSHADE_TAG = "QSARENV_HILLSHADE"
_OTHER_RASTERS = {
    HILLSHADE_TAG: "a base map's hillshade",
    POD_TAG: "the POD so far",
    CANOPY_TAG: "a scenario's cover",
    ELEVATION_TAG: "a scenario's elevation",
}
_SUM_TOLERANCE = 1e-5
_LARGEST_TOTAL = 2  # not 1, because the update after a thorough search magnifies the rounding of a map's sum
_WIDEST_RADIUS_M = 20e6  # half way round the Earth


def write_map(scenario: Scenario, path: Path) -> None:
    """Write the map with all that later steps need. Of its elevation and cover, that is how to know their files."""
    if path.suffix.lower() not in (".tif", ".tiff"):
        raise OutputError(f"A probability map is a GeoTIFF, so “{path.name}” must end in .tif.")
    record = record_of(scenario)
    if scenario.record != CaseRecord():
        record["case_record"] = scenario.record.to_json()
    if scenario.data_files:
        record["data_files"] = asdict(scenario.data_files.as_references())
    if terrain := scenario.landscape.terrain:
        record["elevation"] = {"fingerprint": terrain.fingerprint, "source": terrain.origin.source}
    if canopy := canopy_record_of(scenario.landscape):
        record["canopy"] = asdict(canopy)
    tags = tags_for(MAP_TAG, record, scenario.origin.attribution)
    write_geotiff(path, scenario.probability, scenario.grid, tags)


def record_of(scenario: Scenario) -> dict[str, Any]:
    """Return all of a scenario but its cells, its layers, its case's record and its data's files, ready for JSON."""
    hazards = scenario.landscape.hazards
    return {
        "format_version": FORMAT_VERSION,
        "ipp": asdict(scenario.ipp),
        "ipp_is_assumed": scenario.ipp_is_assumed,
        "radius_m": scenario.radius_m,
        "boundary": None if scenario.boundary is None else scenario.boundary.wkt,
        "crs": scenario.crs,
        "cell_m": scenario.grid.cell_m,
        "total": scenario.total,
        "profile": None if scenario.profile is None else asdict(scenario.profile),
        "origin": {key: value for key, value in asdict(scenario.origin).items() if key not in _BESIDE_ORIGIN},
        "spot_heights": scenario.origin.spot_heights,
        "places": [asdict(place) for place in scenario.origin.places],
        "case": scenario.case.record(),
        "height_span_m": scenario.case.height_span_m,
        **({} if hazards is None else {"hazards": hazards.text}),
    }


def read_map(
    source: Path | str, name: str, ipp: Position | None, feedback: Feedback, with_elevation: bool = False
) -> Scenario:
    """Read one of our maps as it is, or any other raster as relative probabilities that are normalised to 1.

    `with_elevation` also reads the elevation that the map records, from the file beside it.
    """
    raster = read_raster(source)
    check_values(raster.values)
    if MAP_TAG not in raster.tags:
        return foreign_map(raster, name, ipp, feedback)
    try:
        record = json.loads(raster.tags[MAP_TAG])
        scenario = _recorded_map(raster, record, name, feedback)
        fingerprint = record["elevation"]["fingerprint"] if "elevation" in record else None
        if "canopy" in record:
            checked(CanopyRecord(**record["canopy"]))
    except InputError:
        raise
    except (*DAMAGE, shapely.errors.ShapelyError, pyproj.exceptions.CRSError) as error:
        raise InputError(
            f"The {MAP_TAG} metadata of “{source}” is damaged ({error!r}). Build the map again."
        ) from error
    if ipp is not None and math.dist(to_xy(ipp, scenario.crs), scenario.ipp_xy) > scenario.grid.cell_m:
        raise InputError(
            f"The map was built for the IPP {scenario.ipp}, not {ipp}. Leave the IPP out, or build a new map.", "ipp"
        )
    if with_elevation and fingerprint:
        return scenario.with_terrain(find_stored_elevation(Path(source), fingerprint, scenario.crs))
    return scenario


def recorded_canopy(map_file: Path) -> CanopyRecord | None:
    """Return a map file's record of its canopy, or None if it has none or is not one of our maps."""
    try:
        return CanopyRecord(**json.loads(read_record(map_file, MAP_TAG) or "")["canopy"])
    except DAMAGE:
        return None


def check_values(values: Floats, may_be_zero: bool = False) -> None:
    """Refuse values that cannot be probabilities or factors on them."""
    if negative := int((values < 0).sum()):
        raise InputError(
            f"The raster has {negative:,} negative cells, down to {np.nanmin(values):g}, and a probability cannot be "
            "negative. If that value means “no data”, declare it as the raster's NoData value; else set them to 0."
        )
    if infinite := int(np.isinf(values).sum()):
        raise InputError(f"The raster has {infinite:,} infinite cells. Give them a finite value, or NoData.")
    if not may_be_zero and not (values > 0).any():
        raise InputError("Every cell of the raster is 0 or NoData, so it holds no probability. Choose another raster.")


def _check_version(record: dict[str, Any]) -> None:
    if record["format_version"] > FORMAT_VERSION:
        raise InputError(
            f"The map has format version {record['format_version']}, and this release reads up to {FORMAT_VERSION}. "
            f"Update {NAME}."
        )


def _recorded_map(raster: Raster, record: dict[str, Any], name: str, feedback: Feedback) -> Scenario:
    _check_version(record)
    if not 0 < record["total"] < _LARGEST_TOTAL:
        raise ValueError(f"total is {record['total']}")
    grid, values, _ = on_metric_grid(raster)
    # GIS tools carry the metadata along. A clip keeps the values true; resampling or arithmetic does not.
    resampled = native_grid(raster) is None or not math.isclose(grid.cell_m, record["cell_m"], rel_tol=1e-6)
    if resampled or values.sum() > 1 + _SUM_TOLERANCE:
        feedback.warn(
            f"The map was resampled or edited after it was built. Its cells are scaled to the {record['total']:.1%} "
            "that it held then, which is too much if it was also clipped."
        )
        values = values * (record["total"] / values.sum())
    elif not math.isclose(values.sum(), record["total"], rel_tol=_SUM_TOLERANCE):
        feedback.warn(
            f"The map holds {values.sum():.2%} of the probability, but held {record['total']:.2%} when it was built. "
            "It was clipped or edited since, and is used as it is."
        )
    return scenario_of_record(record, grid, values, name)


def scenario_of_record(record: dict[str, Any], grid: Grid, values: Floats, name: str) -> Scenario:
    """Return the scenario that a record from `record_of` describes, with these values on this grid."""
    _check_version(record)
    same_crs = pyproj.CRS(grid.crs) == pyproj.CRS(record["crs"])
    boundary = shapely.from_wkt(record["boundary"])
    try:
        ipp = Position(**record["ipp"])
        profile = _profile_of_record(record["profile"]) if record["profile"] else None
        case = Case.from_record(record.get("case", {}) | {"height_span_m": record.get("height_span_m")})
        case_record = CaseRecord.from_json(record.get("case_record", {}))
    except InputError as error:  # which would ask the user to correct a value that they did not give
        raise ValueError(str(error).partition(". ")[0]) from error
    origin = checked(Origin.from_record(record["origin"] | {key: record.get(key, ()) for key in _BESIDE_ORIGIN}))
    if not all(-_SUM_TOLERANCE <= search.success <= 1 for search in origin.searches):
        raise ValueError("success is no probability")
    if not 0 < record["radius_m"] <= _WIDEST_RADIUS_M:
        raise ValueError(f"radius_m is {record['radius_m']}")
    hazards = Hazards.of_text(record["hazards"]) if "hazards" in record else None
    if hazards is None and "hazards" in record:
        raise ValueError("the hazards cannot be read")
    return Scenario(
        grid=grid,
        landscape=Landscape(grid=grid, hazards=all_hazards(grid.crs, hazards)),
        probability=values,
        ipp=ipp,
        ipp_is_assumed=record["ipp_is_assumed"],
        radius_m=record["radius_m"],
        boundary=boundary if same_crs or boundary is None else reproject_geometry(boundary, record["crs"], grid.crs),
        profile=profile,
        origin=origin,
        name=name,
        case=case,
        record=case_record,
        data_files=checked(DataFiles(**record["data_files"])) if "data_files" in record else None,
    ).trimmed()


def _profile_of_record(record: dict[str, Any]) -> Profile:
    values: dict[str, Any] = record | {"radii_km": tuple(record["radii_km"])}
    return checked(Profile(**values))


def foreign_map(raster: Raster, name: str, ipp: Position | None, feedback: Feedback) -> Scenario:
    """Return a scenario of a raster's values, normalised to 1, whatever map its metadata records."""
    for tag, content in _OTHER_RASTERS.items():
        if tag in raster.tags:
            raise InputError(
                f"“{name}” holds {content}, not probabilities. Choose the probability map, which in a scenario's "
                f"folder is probability.tif. If you made a map from this file, remove its metadata item {tag}."
            )
    grid, values, outline = on_metric_grid(raster)
    feedback.info(
        f"The raster's cells sum to {values.sum():.6g} and are normalised to 1, on a grid of {grid.cell_m:g} m."
    )
    if 0.01 < values.sum() < 0.99:
        feedback.warn(
            f"The raster sums to {values.sum():.1%} and is scaled to 100%, so scores on it are higher than on a map "
            "that leaves the rest outside. To change a built map and keep its total, use a multiplier."
        )
    centre = ipp or centre_of(raster)
    centre_xy = to_xy(centre, grid.crs)
    if ipp is not None and not outline.envelope.intersects(shapely.Point(centre_xy)):
        advice = swap_advice(ipp, gpd.GeoSeries([outline], crs=grid.crs), "Check the position.")
        raise InputError(
            f"The IPP {ipp} lies outside the raster, whose centre is at {centre_of(raster)}. {advice}", "ipp"
        )
    return Scenario(
        grid=grid,
        probability=values / values.sum(),
        ipp=centre,
        ipp_is_assumed=ipp is None,
        radius_m=float(np.hypot(*(shapely.get_coordinates(outline) - centre_xy).T).max()),
        boundary=outline,
        origin=Origin(source=name),
        name=name,
    )


def centre_of(raster: Raster) -> Position:
    """Return the middle of the raster."""
    rows, columns = raster.values.shape
    x, y = raster.to_xy(np.array(columns / 2), np.array(rows / 2))
    return to_position(float(x), float(y), raster.crs)


def native_grid(raster: Raster) -> Grid | None:
    """Return the raster's own grid, if its cells are square, north up and in true metres."""
    west, width, skew_x, north, skew_y, height = raster.geotransform
    square = skew_x == skew_y == 0 and width > 0 and math.isclose(width, -height, rel_tol=1e-9)
    if not (square and is_true_to_scale(raster.crs, centre_of(raster))):
        return None
    code = pyproj.CRS(raster.crs).to_epsg(min_confidence=100)
    rows, columns = raster.values.shape
    crs = f"EPSG:{code}" if code else raster.crs
    return Grid(crs=crs, west=west, north=north, cell_m=width, rows=rows, columns=columns)


def on_metric_grid(raster: Raster, crs: str | None = None) -> tuple[Grid, Floats, shapely.Polygon]:
    """Return a raster's metric grid, its values there with 0 for NoData, and the convex outline of its data."""
    filled = np.nan_to_num(raster.values, nan=0.0)
    grid = None if crs else native_grid(raster)
    crs = crs or (grid.crs if grid else utm_crs(centre_of(raster)))
    outline = _outline(raster, crs)
    if grid:
        return grid, filled, outline

    west, south, east, north = outline.bounds
    cell_m = float(f"{max(_shorter_side_m(raster, crs), math.sqrt(1.1 * outline.envelope.area / MAX_CELLS)):.3g}")
    grid = Grid(
        crs=crs,
        west=west,
        north=north,
        cell_m=cell_m,
        rows=math.ceil((north - south) / cell_m),
        columns=math.ceil((east - west) / cell_m),
    ).padded(1)
    values = np.maximum(np.nan_to_num(warp(replace(raster, values=filled), grid, "sum"), nan=0.0), 0)
    if not math.isclose(values.sum(), filled.sum(), rel_tol=0.01):
        raise InputError(
            f"Reprojecting the raster kept {values.sum() / filled.sum():.1%} of its sum. Warp it to {crs} yourself "
            "(in QGIS: Warp, with the method Sum), and check the result."
        )
    return grid, values * (filled.sum() / values.sum()), outline.buffer(cell_m, join_style="mitre")


def in_utm(scenario: Scenario) -> Scenario:
    """Return the scenario on a grid in its IPP's UTM zone."""
    if (crs := utm_crs(scenario.ipp)) == scenario.crs:
        return scenario
    grid, values, _ = on_metric_grid(Raster(scenario.probability, scenario.grid.geotransform, scenario.crs, {}), crs)
    boundary = reproject_geometry(scenario.search_area, scenario.crs, crs).buffer(grid.cell_m)
    return replace(
        scenario,
        grid=grid,
        probability=values,
        boundary=boundary,
        radius_m=scenario.radius_m + grid.cell_m,
        uncut=None,
    )


def _outline(raster: Raster, crs: str) -> shapely.Polygon:
    valid = ~np.isnan(raster.values)
    row = np.flatnonzero(valid.any(axis=1))
    left, right = valid.argmax(axis=1)[row], valid.shape[1] - valid[:, ::-1].argmax(axis=1)[row]
    corners = shapely.multipoints(np.column_stack([np.r_[left, left, right, right], np.r_[row, row + 1, row, row + 1]]))
    column_row = shapely.get_coordinates(corners.convex_hull.segmentize(max(valid.shape) / 50))
    xy = np.column_stack(transformer(raster.crs, crs).transform(*raster.to_xy(*column_row.T)))
    if not np.isfinite(xy).all() or np.ptp(xy, axis=0).max() > 2001 * MAX_RADIUS_KM:
        raise InputError(
            f"The raster is more than {2 * MAX_RADIUS_KM:g} km across. Check its coordinate system, or clip it to "
            "the search area."
        )
    return shapely.multipoints(xy).convex_hull


def _shorter_side_m(raster: Raster, crs: str) -> float:
    rows, columns = raster.values.shape
    corners = raster.to_xy(columns / 2 + np.array([0, 1, 0]), rows / 2 + np.array([0, 0, 1]))
    x, y = transformer(raster.crs, crs).transform(*corners)
    return float(np.hypot(x[1:] - x[0], y[1:] - y[0]).min())
