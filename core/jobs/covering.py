"""The coverage of a search, and its raster."""

from __future__ import annotations

from pathlib import Path

from ..files.rasters.probability_raster import POD_TAG
from ..files.rasters.raster import write_geotiff
from ..files.staging import Staging
from ..flight.basis import describe_basis
from ..flight.layers.plan_from_layer import Paths
from ..flight.layers.repeats import NothingNewError
from ..flight.mission import Mission
from ..operation.coverage import Coverage
from ..operation.operation import Operation
from ..reports import styles
from ..values.errors import InputError, OutputError, blaming
from ..values.feedback import Feedback
from ..values.product import NAME, VERSION


def coverage_of(operation: Operation, paths: Paths | None, mission: Mission, feedback: Feedback) -> Coverage:
    """Of the operation's searches, and of `paths` if they were flown since."""
    periods = operation.periods
    if paths is not None:
        try:
            periods = (*periods, operation.as_flown(paths, mission, feedback))
        except NothingNewError:
            feedback.info("These flights are part of an earlier search of this map, and count once.")
    if not periods:
        raise InputError("Nothing was flown on this map. Give the flown paths, or an updated scenario folder.", "paths")
    if operation.first.origin.searches:
        feedback.warn("The POD so far leaves out the searches whose flights are not beside the map.")
    feedback.info(describe_basis((drone for plan in periods for drone in plan.drones), operation.first.origin.model))
    with blaming("paths"):
        return Coverage.of(operation.first, periods, feedback)


def save_pod(coverage: Coverage, path: Path, staging: Staging) -> None:
    """Stage the POD by cell, and beside it the style that QGIS applies on opening it."""
    if path.suffix.lower() not in (".tif", ".tiff"):
        raise OutputError(f"The POD by cell is a GeoTIFF, so “{path.name}” must end in .tif.")
    tags = {POD_TAG: "POD so far, from 0 to 1", "TIFFTAG_SOFTWARE": f"{NAME} {VERSION}"}
    if coverage.first.credit:
        tags["TIFFTAG_COPYRIGHT"] = coverage.first.credit
    write_geotiff(staging.path_for(path), coverage.pod, coverage.first.grid, tags)
    staging.path_for(path.with_suffix(".qml")).write_text(styles.pod(), encoding="utf-8")
