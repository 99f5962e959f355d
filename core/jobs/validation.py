"""Judging the models by past cases."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from ..files.rasters.elevation_sources import Elevation
from ..files.rasters.given_rasters import Rasters
from ..files.staging import staged
from ..files.tables.profiles import read_profile
from ..probability.validation import Validation
from ..values.errors import blaming
from ..values.feedback import DEFAULT_FEEDBACK, Feedback
from .arguments import File, Layers, OsmData, path_of, sources_of
from .validating import Trial, save_validation, validate


def validate_models(
    cases: File,
    *,
    osm: OsmData | None = None,
    use_osm: bool = True,
    tags: File = "default",
    layers: Layers | None = None,
    models: Sequence[str] = ("empirical", "calibrated", "paper"),
    profile: File | None = None,
    subject: str | None = None,
    terrain: str | None = None,
    climate: str | None = None,
    elevation: Rasters | None = None,
    elevation_unit: str | None = None,
    elevation_crs: str | None = None,
    cell_m: float = 30.0,
    background_weight: float = 3.0,
    near_trail_m: float = 1000.0,
    out: File | None = None,
    feedback: Feedback = DEFAULT_FEEDBACK,
) -> Validation:
    """Judge the models by where people were really found.

    Args:
        cases: A table with `find_lat` and `find_lon` and, where the IPP is known, `ipp_lat` and `ipp_lon`. It may have
            the columns `subject`, `terrain` and `climate`.
        osm: An OpenStreetMap file that covers the ground, or frames from osmnx. Without it, the data is downloaded.
        use_osm: False uses `layers` alone.
        tags: Which tags make which class: "default", "sarenv" or a table of your own.
        layers: Your own features, as frames or files with a field `class`; or by class, as in `{"linear": trails}`.
        models: Those to judge.
        profile: A profile file to judge, in place of the subjects' own.
        subject: Only this subject's cases are judged. In a table without that column, all are taken to be of it.
        terrain: For the rows that name none. Without it, the elevation tells it.
        climate: For the rows that name none.
        elevation: Rasters, "download" or "none", as for `build_scenario`. It only tells the terrain of those rows.
        elevation_unit: "m" or "ft", for rasters that do not state the unit of their heights.
        elevation_crs: The coordinate system of a raster that names none, such as "EPSG:2056".
        cell_m: The side of a cell, in metres.
        background_weight: The weight of unmapped land in the model calibrated.
        near_trail_m: Without an IPP, only finds and ground this near a trail are compared. 0 sets no limit.
        out: A folder for the tables and the report. Without it, nothing is written.
        feedback: Where messages and progress go.

    Returns:
        Each case's scores, with their `summary()` and paired `differences()`.

    Example:
        >>> with open("finds.csv", "w") as file:
        ...     print("find_lat,find_lon", "47.11,9.58", "47.112,9.575", sep="\\n", file=file)
        >>> judged = validate_models("finds.csv", use_osm=False, layers=load_scenario("steg").features)
        >>> judged.summary()["model"].tolist()
        ['empirical', 'calibrated', 'paper']
    """
    table = Path(cases).expanduser()
    profile_file = path_of(profile)
    trial = Trial(
        models=[models] if isinstance(models, str) else models,
        profile=read_profile(profile_file, feedback) if profile_file else None,
        subject=subject,
        terrain=terrain,
        climate=climate,
        cell_m=cell_m,
        background_weight=background_weight,
        near_trail_m=near_trail_m,
    )
    sources = replace(
        sources_of(osm, use_osm, tags, layers), elevation=Elevation.given(elevation, elevation_unit, crs=elevation_crs)
    )
    validation = validate(table, trial, sources, feedback)
    if folder := path_of(out):
        with blaming("out"), staged(filter(None, [table, profile_file])) as staging:
            save_validation(validation, trial, table.name, folder, staging)
    return validation
