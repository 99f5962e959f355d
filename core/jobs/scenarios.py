"""Building, saving, updating and explaining a scenario."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from ..files.rasters.canopy_sources import CanopySource
from ..files.rasters.elevation_sources import Elevation
from ..files.rasters.given_rasters import Rasters
from ..files.staging import staged
from ..files.tables.profiles import read_profile
from ..flight.mission import Mission
from ..geo.polygons import Polygons
from ..operation.explanation import Explanation, explain
from ..operation.operation import Operation
from ..operation.replaying import replayed
from ..probability.case import Case
from ..probability.scenario import Scenario
from ..values.errors import blaming
from ..values.feedback import DEFAULT_FEEDBACK, SILENT, Feedback
from ..values.parameters.maps import FOLDER_FORMAT
from . import base_maps, building, saving
from .arguments import (
    File,
    Files,
    Guesses,
    Layers,
    Lines,
    OsmData,
    Place,
    hypotheses_of,
    lines_of,
    mission_or_default,
    named_path,
    path_of,
    polygons_of,
    position_of,
    scenario_of,
    sources_of,
)
from .map_request import MapRequest
from .remaking import News, remade, searches_of


def build_scenario(
    ipp: Place,
    *,
    osm: OsmData | None = None,
    use_osm: bool = True,
    tags: File = "default",
    layers: Layers | None = None,
    subject: str | None = None,
    terrain: str | None = None,
    climate: str | None = None,
    profile: File | None = None,
    radii_km: Sequence[float] | None = None,
    weights: Mapping[str, float] | None = None,
    size: str | None = None,
    area: Polygons | Files = None,
    model: str = "empirical",
    cell_m: float = 30.0,
    background_weight: float | None = None,
    direction_deg: float | None = None,
    direction_confidence: float = 1.0,
    clue: Place | Sequence[Place] | None = None,
    clue_confidence: float | None = None,
    clues: Guesses | None = None,
    hypotheses: Guesses | None = None,
    hours_missing: float | None = None,
    cut_at_reach: bool = False,
    raster: File | None = None,
    raster_role: str = "multiplier",
    elevation: Rasters | None = None,
    elevation_unit: str | None = None,
    elevation_crs: str | None = None,
    canopy: Rasters | None = None,
    canopy_unit: str | None = None,
    searched: Scenario | None = None,
    feedback: Feedback = DEFAULT_FEEDBACK,
) -> Scenario:
    """Make the map of where a lost person may be. Nothing is written.

    Args:
        ipp: Where the person was last seen: text such as "47.11, 9.58", or (latitude, longitude).
        osm: An OpenStreetMap file that covers the ground, or one or more frames that osmnx returned: features, or a
            graph's edges. Without it, the data is downloaded.
        use_osm: False uses `layers` alone.
        tags: Which tags make which class: "default", "sarenv" or a table of your own.
        layers: Your own features, as frames or files with a field `class`; or by class, as in `{"linear": trails}`.
        subject: Who is missing: "hiker", "child", "dementia" or "despondent". Without it or a profile, a hiker.
        terrain: "flat" or "mountainous". Without it, the elevation tells it. A hiker needs one of the two.
        climate: "temperate" or "dry". A hiker and a child need it.
        profile: A profile file, in place of subject, terrain and climate.
        radii_km: Your own distances, within which 25, 50, 75 and 95% are found.
        weights: Your own weights for some classes, as shares of finds in per cent.
        size: The ring to build out to: "small", "medium", "large" or "xlarge". Without it, xlarge, or the largest
            that `osm` covers.
        area: Polygons to search, in place of that ring: a frame, a file, or a shapely polygon in the IPP's UTM zone.
        model: "empirical", which fits real finds best, "calibrated" or "paper".
        cell_m: The side of a cell, in metres.
        background_weight: The weight of unmapped land in the model calibrated, which is otherwise 3.
        direction_deg: The direction of travel from the IPP, clockwise from true north.
        direction_confidence: The chance that the person did set out that way.
        clue: Where something was found that may be the person's: a position like `ipp`, or a list of them.
        clue_confidence: The chance that a clue is the person's. The clues without one share 0.5.
        clues: Clues as points in a frame or a file, which may have the fields `confidence` and `name`.
        hypotheses: `Hypothesis` values, or points and polygons in a frame or a file with a field `weight`.
        hours_missing: Gives the scenario its `reach`: how far the person can have walked.
        cut_at_reach: Whether what lies beyond that counts as off the map.
        raster: A raster of your own.
        raster_role: Whether that is a "multiplier" on the map, or the "map" itself.
        elevation: A raster of the ground's heights, several tiles, "download" for Copernicus GLO-30, or "none".
            Without it, the elevation is downloaded whenever the map data is.
        elevation_unit: "m" or "ft", for rasters that do not state the unit of their heights.
        elevation_crs: The coordinate system of a raster that names none, such as "EPSG:2056".
        canopy: Rasters of what hides a person from a camera, "download" for ESA WorldCover, or "none" for the land
            cover of the features. Without it, WorldCover is downloaded whenever the map data is, but for "paper".
        canopy_unit: "fraction", "percent" or "worldcover", for rasters whose values do not show what they are.
        searched: An updated scenario. All its flights count on the new map too.
        feedback: Where messages and progress go.

    Returns:
        The scenario, with its features.

    Example:
        >>> known = {"subject": "dementia", "direction_deg": 0, "clue": "47.115, 9.58"}
        >>> scenario = build_scenario("47.11, 9.58", use_osm=False, size="medium", **known)
        >>> scenario.radius_m, scenario.hypotheses()["label"].tolist()
        (1816.0, ['Clue 1: 50%'])
    """
    position = position_of(ipp, "ipp", feedback)
    case = Case(
        direction_deg=direction_deg,
        direction_confidence=direction_confidence,
        hypotheses=tuple(hypotheses_of(hypotheses, clues, clue, clue_confidence, feedback)),
        hours_missing=hours_missing,
        cut_at_reach=cut_at_reach,
    )
    profile_file = path_of(profile)
    request = MapRequest(
        ipp=position,
        subject=subject,
        terrain=terrain,
        climate=climate,
        profile=read_profile(profile_file, feedback) if profile_file else None,
        radii_km=None if radii_km is None else tuple(map(float, radii_km)),
        weights=weights,
        area=polygons_of(area, "area", feedback),
        size=size,
        model=model,
        cell_m=cell_m,
        background_weight=background_weight,
        case=case,
    )
    sources = replace(
        sources_of(osm, use_osm, tags, layers),
        raster=None if raster is None else str(raster),
        raster_role=raster_role,
        elevation=Elevation.given(elevation, elevation_unit, crs=elevation_crs),
        canopy=CanopySource.given(canopy, canopy_unit),
    )
    earlier = None if searched is None else searches_of(scenario_of(searched, "searched"))
    scenario, _ = building.build_scenario(request.settings(sources, feedback), sources, feedback)
    return replayed(earlier, scenario, feedback).now


def save_scenario(
    scenario: Scenario, folder: File, *, format: str = "qsarenv", feedback: Feedback = DEFAULT_FEEDBACK
) -> None:
    """Write a scenario folder, which QGIS, the command line and `load_scenario` open.

    Args:
        scenario: The map, with its features, its elevation and any earlier searches.
        folder: It is made if need be. Other files in it stay.
        format: "qsarenv", or "sarenv" for the authors' heatmap.npy and features.geojson, without elevation or flights.
        feedback: Where messages go.

    Example:
        >>> save_scenario(load_scenario("steg", size="small"), "small")
        >>> load_scenario("small").radius_m
        1100.0
    """
    FOLDER_FORMAT.check(format)
    operation = Operation.of(scenario_of(scenario), SILENT)
    if format == "sarenv":
        with blaming("folder"), staged() as staging:
            saving.save_folder(scenario, scenario.features, named_path(folder), format, staging, feedback)
        return
    if operation.periods and operation.first.grid != scenario.grid:
        feedback.warn("The map was cut after its searches, so it is saved without their flights. Save it whole.")
        operation = Operation.starting_at(scenario)
    with blaming("folder"), staged() as staging:
        saving.save_operation(operation, named_path(folder), staging, feedback)


def save_base_map(scenario: Scenario, folder: File, *, feedback: Feedback = DEFAULT_FEEDBACK) -> list[Path]:
    """Write styled layers to find your way by: roads, trails, streams and land cover, and with elevation the relief.

    Args:
        scenario: A map with features or elevation.
        folder: It is made if need be.
        feedback: Where messages and progress go.

    Returns:
        The files.

    Example:
        >>> [file.name for file in save_base_map(load_scenario("steg"), "base")]
        ['basemap.gpkg']
    """
    landmarks = base_maps.base_map_of(scenario_of(scenario), feedback)
    with blaming("folder"), staged() as staging:
        return base_maps.save_base_map(landmarks, named_path(folder), staging)


def update_scenario(
    scenario: Scenario,
    paths: Lines | None = None,
    mission: Mission | None = None,
    *,
    direction_deg: float | None = None,
    direction_confidence: float | None = None,
    clue: Place | Sequence[Place] | None = None,
    clue_confidence: float | None = None,
    clues: Guesses | None = None,
    hypotheses: Guesses | None = None,
    hours_missing: float | None = None,
    cut_at_reach: bool = False,
    osm: File | None = None,
    feedback: Feedback = DEFAULT_FEEDBACK,
) -> Scenario:
    """Give the map that remains after a search that found nobody, or once more is known, or both.

    With a clue, a direction, a hypothesis or a time, the map is made anew, and all earlier flights count on it.

    Args:
        scenario: The map so far. If it was cut after earlier searches, the whole one is updated.
        paths: What was flown, as for `score_paths`.
        mission: How it was flown and seen, as for `score_paths`. Unless the paths record it, it must name the
            camera, the aircraft, a POD or a sweep width.
        direction_deg: The direction of travel from the IPP, clockwise from true north. It replaces any earlier one.
        direction_confidence: The chance that the person did set out that way. With 0, the map keeps no direction.
            Without it, the direction has 1.
        clue: Where something was found that may be the person's: text, (latitude, longitude), or a list of those.
        clue_confidence: The chance that a clue is the person's. The clues without one share 0.5.
        clues: Clues as points in a frame or a file, which may have the fields `confidence` and `name`.
        hypotheses: `Hypothesis` values, or points and polygons in a frame or a file with a field `weight`.
        hours_missing: Gives the scenario its `reach`: how far the person can have walked.
        cut_at_reach: Whether what lies beyond that counts as off the map.
        osm: An OpenStreetMap file for the new map, in place of the file or download that the first was built from.
        feedback: Where messages and progress go.

    Returns:
        A new scenario, which knows the first map and all flights.

    Example:
        >>> scenario = load_scenario("steg")
        >>> mission = Mission(drones=1, budget_m=5000, pod=0.8)
        >>> after = update_scenario(scenario, plan_paths(scenario, "spiral", mission), mission)
        >>> after.total < scenario.total
        True
    """
    news = News(
        direction_deg=direction_deg,
        direction_confidence=direction_confidence,
        hypotheses=hypotheses_of(hypotheses, clues, clue, clue_confidence, feedback),
        hours_missing=hours_missing,
        cut_at_reach=cut_at_reach,
        sources=building.Sources(osm_file=path_of(osm)),
    )
    news.require(has_paths=paths is not None)
    operation = remade(Operation.of(scenario_of(scenario), feedback), news, feedback)
    if paths is not None:
        operation = operation.after(
            lines_of(paths, scenario.crs, feedback), mission_or_default(mission), "paths", feedback
        )
    for line in operation.describe():
        feedback.info(line)
    return operation.now


def explain_cell(scenario: Scenario, place: Place, *, feedback: Feedback = DEFAULT_FEEDBACK) -> Explanation:
    """Say what gives a cell its value: distance, direction, clues, features and earlier searches.

    Args:
        scenario: The map.
        place: A point in the cell: text such as "47.11, 9.58", or (latitude, longitude).
        feedback: Where warnings go.

    Returns:
        The factors, which `print` shows as text.

    Example:
        >>> why = explain_cell(load_scenario("steg"), (47.115, 9.585))
        >>> round(float(why.mean_probability * why.factors["factor"].prod() / why.probability), 6)
        1.0
    """
    return explain(Operation.of(scenario_of(scenario), feedback), position_of(place, "place", feedback))
