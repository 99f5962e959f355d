"""These jobs build a probability map, whole or in its two halves, and explain its cells."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import fields, replace
from datetime import datetime
from os import PathLike
from typing import Any

import geopandas as gpd

from ..files.rasters.sources import Rasters
from ..geo.projection import to_xy
from ..geo.shapes import Polygons
from ..landscape.hazards import all_hazards
from ..operation.explanation import Explanation, explain
from ..operation.operation import Operation
from ..probability.feature_record import OWN_PROFILE, records_in
from ..probability.scenario import Scenario
from ..probability.settings import MapSettings
from ..values.errors import InputError
from ..values.feedback import DEFAULT_FEEDBACK, SILENT, Feedback
from ..values.vocabulary import SIZES
from . import building
from .arguments import File, Files, Hypotheses, Layer, Layers, OsmData, Place, named_layers, position_of, scenario_of
from .case_log import with_news_logged
from .hazards import GivenHazards
from .map_request import MapRequest
from .scenarios import load_scenario
from .sources import Servers, Sources
from .updates import check_flights_known


def build_scenario(
    ipp: Place | None,
    *,
    site: str | None = None,
    osm: OsmData | None = None,
    use_osm: bool = True,
    tags: File = "default",
    layers: Layers | None = None,
    classes: str = "",
    class_field: str | None = None,
    subject: str | None = None,
    terrain: str | None = None,
    climate: str | None = None,
    profile: File | None = None,
    radii_km: Sequence[float] | str | None = None,
    weights: Mapping[str, float] | str | None = None,
    weights_file: File | None = None,
    size: str | None = None,
    area: Polygons | Files = None,
    model: str = "empirical",
    cell_m: float = 30.0,
    background_weight: float | None = None,
    direction_deg: float | None = None,
    direction_confidence: float = 1.0,
    clue: Place | Sequence[Place] | None = None,
    clue_confidence: float | Sequence[float] | None = None,
    clues: Hypotheses | None = None,
    hypotheses: Hypotheses | None = None,
    hours_missing: float | None = None,
    last_seen: datetime | str | None = None,
    start: datetime | str | None = None,
    time_zone: str | None = None,
    cut_at_reach: bool = False,
    raster: File | None = None,
    raster_role: str = "multiplier",
    elevation: Rasters | None = None,
    elevation_unit: str | None = None,
    elevation_crs: str | None = None,
    canopy: Rasters | None = None,
    canopy_unit: str | None = None,
    hazards: GivenHazards | None = None,
    searched: Scenario | File | None = None,
    incident: str | None = None,
    description: str | None = None,
    servers: Servers | None = None,
    feedback: Feedback = DEFAULT_FEEDBACK,
) -> Scenario:
    """Make the map of where a lost person may be. Nothing is written.

    Args:
        ipp: Where the person was last seen: text such as "47.11, 9.58", or (latitude, longitude). None needs a site.
        site: One of the paper's 60 sites, by number or name. It has an IPP, a terrain and a climate.
        osm: An OpenStreetMap file that covers the ground, or one or more frames that osmnx returned: features, or a
            graph's edges. Without it, the data is downloaded.
        use_osm: False uses `layers` alone.
        tags: Which tags make which class: "default", "sarenv" or a table of your own.
        layers: Your own features, as frames or files with a field `class`; or by class, as in `{"linear": trails}`.
        classes: A class for each layer in their order, or pairs such as "Trails=linear, Wald=woodland", whose left side
            is a layer's name or a value of the class field.
        class_field: The field that holds each feature's class, if it is not `class`.
        subject: Who is missing: "hiker", "child", "dementia" or "despondent". Without it or a profile, a hiker.
        terrain: "flat" or "mountainous". Without it, the elevation tells it. A hiker needs one of the two.
        climate: "temperate" or "dry". A hiker and a child need it.
        profile: A profile file, in place of subject, terrain and climate.
        radii_km: Your own distances, within which 25, 50, 75 and 95% are found, as numbers or as text.
        weights: Your own weights for some classes, as shares of finds in per cent. They may be text, such as
            "road=20, water=2".
        weights_file: A table of such weights, with the columns `class` and `weight`. Those in `weights` count first.
        size: The ring to build out to: "small", "medium", "large" or "xlarge". Without it, xlarge, or the largest
            that `osm` covers.
        area: Polygons to search, in place of that ring: a frame, a file, or a shapely polygon in the IPP's UTM zone.
        model: "empirical", which fits real finds best, "calibrated" or "paper".
        cell_m: The side of a cell, in metres.
        background_weight: The weight of unmapped land in the model calibrated, which is otherwise 3.
        direction_deg: The direction of travel from the IPP, clockwise from true north.
        direction_confidence: The chance that the person did set out that way.
        clue: Where something was found that may be the person's: a position like `ipp`, or a list of them.
        clue_confidence: The chance that a clue is the person's, for all clues or for each one in `clue`. The clues
            without one share 0.5.
        clues: Clues as points in a frame or a file, which may have the fields `confidence` and `name`.
        hypotheses: `Hypothesis` values, or points and polygons in a frame or a file with a field `weight`.
        hours_missing: Gives the scenario its `reach`: how far the person can have walked.
        last_seen: In its place, a datetime or text such as "15:40", "yesterday 15:40" or "2027-06-21 15:40". A time of
            day alone is the last before the start. The map keeps it, and an update counts on from it.
        start: When the search begins, to which the time missing is counted. Without it, now.
        time_zone: The zone of those two, such as "Europe/Andorra" or "UTC+2".
        cut_at_reach: Whether what lies beyond the reach counts as off the map.
        raster: A raster of your own.
        raster_role: Whether that is a "multiplier" on the map, or the "map" itself.
        elevation: A raster of the ground's heights, several tiles, "download" for Copernicus GLO-30, or "none".
            Without it, the elevation is downloaded whenever the map data is.
        elevation_unit: "m" or "ft", for rasters that do not state the unit of their heights.
        elevation_crs: The coordinate system of a raster that names none, such as "EPSG:2056".
        canopy: Rasters of what hides a person from a camera, "download" for ESA WorldCover, or "none" for the land
            cover of the features. Without it, WorldCover is downloaded whenever the map data is, but for "paper".
        canopy_unit: "fraction", "percent" or "worldcover", for rasters whose values do not show what they are.
        hazards: A file or a frame of points and lines with a `height`, an OpenStreetMap file, or a list of those.
            They join those of the map data. "none" is your word that there are no others.
        searched: An updated scenario, or its folder. All its flights and its hazards count on the new map too, and
            its record goes on.
        incident: The case's name or number, for its `record`.
        description: The missing person, as searchers are to be told.
        servers: A front end's own settings for downloads. Without them, the environment names the servers.
        feedback: Where messages and progress go.

    Returns:
        The scenario, with its features.

    Example:
        >>> known = {"subject": "dementia", "direction_deg": 0, "clue": "47.115, 9.58"}
        >>> scenario = build_scenario("47.11, 9.58", use_osm=False, size="medium", **known)
        >>> scenario.radius_m, scenario.hypotheses()["label"].tolist()
        (1816.0, ['Clue 1: 50%'])
    """
    request = MapRequest(
        ipp=ipp,
        site=site,
        subject=subject,
        terrain=terrain,
        climate=climate,
        profile=profile,
        radii_km=radii_km,
        weights=weights,
        weights_file=weights_file,
        size=size,
        area=area,
        model=model,
        cell_m=cell_m,
        background_weight=background_weight,
        direction_deg=direction_deg,
        direction_confidence=direction_confidence,
        clue=clue,
        clue_confidence=clue_confidence,
        clues=clues,
        hypotheses=hypotheses,
        hours_missing=hours_missing,
        last_seen=last_seen,
        start=start,
        time_zone=time_zone,
        cut_at_reach=cut_at_reach,
    )
    sources = Sources.given(
        osm=osm,
        use_osm=use_osm,
        tags=tags,
        layers=layers,
        classes=classes,
        class_field=class_field,
        raster=raster,
        raster_role=raster_role,
        elevation=elevation,
        elevation_unit=elevation_unit,
        elevation_crs=elevation_crs,
        canopy=canopy,
        canopy_unit=canopy_unit,
        hazards=hazards,
        servers=servers,
    )
    earlier = None if searched is None else _earlier_operation(searched)
    scenario = building.make_scenario(request.settings(sources, feedback), sources, feedback)
    if earlier is None:
        scenario = Operation.starting_at(scenario).now
    else:
        known = all_hazards(scenario.crs, earlier.now.landscape.hazards, scenario.landscape.hazards)
        scenario = earlier.on_map(scenario.with_hazards(known), feedback).now
    scenario = with_news_logged(scenario, None if earlier is None else earlier.now, time_zone)
    return scenario.with_record(scenario.record.named(incident, description))


def extract_features(ipp: Place | None, *, feedback: Feedback = DEFAULT_FEEDBACK, **options: Any) -> gpd.GeoDataFrame:
    """Return the feature layer around an IPP, which is the first half of `build_scenario` and takes its `options`."""
    return building.make_features(*_settings_and_sources(ipp, options, feedback), feedback)


def map_from_features(
    features: Layer,
    ipp: Place | None = None,
    *,
    name: str = "features",
    feedback: Feedback = DEFAULT_FEEDBACK,
    **options: Any,
) -> Scenario:
    """Return the map of a feature layer, which is the second half of `build_scenario` and takes its `options`.

    The layer is the only map data, and may have been edited. `name` stands for it in messages and in the map's record.
    The IPP, the subject, the climate, the terrain and the size that it was extracted for count unless they are given.
    """
    layers = named_layers({name: features})
    options |= {"use_osm": False, "layers": layers, "ipp": ipp}
    records = records_in(layers[0][1])
    remembered = _remembered(records, options)
    if ipp is None and not options.get("site") and "ipp" not in remembered:
        raise InputError("There is no IPP, and the features record none. Give it, like “47.11, 9.58”.", "ipp")
    options |= remembered
    settings, sources = _settings_and_sources(options.pop("ipp"), options, feedback)
    if settings.size is None and settings.boundary is None:
        settings = replace(settings, size=_remembered_size(records, settings))
    return building.make_map_of_features(settings, sources, feedback)


def _remembered(records: Sequence[Mapping[str, str]], given: Mapping[str, Any]) -> dict[str, str]:
    """Return the keywords that a feature layer records and that are not given. Records that differ are refused."""
    keys = [] if given.get("site") else [key for key in ("ipp", "terrain", "climate") if given.get(key) is None]
    subjects = {record.get("subject") for record in records}
    if not given.get("profile") and (given.get("subject") is None or subjects == {given["subject"]}):
        keys += [key for key in ("subject", "radii_km", "weights") if not given.get(key)]
    if given.get("weights_file") and "weights" in keys:
        keys.remove("weights")
    remembered = {}
    for key in keys:
        values = sorted({record[key] for record in records if key in record})
        if len(values) > 1:
            raise InputError(f"Some features were made for “{values[0]}”, and others for “{values[1]}”. Give one.", key)
        if values:
            remembered[key] = values[0]
    if remembered.get("subject") == OWN_PROFILE:
        raise InputError(
            "The features were made for a profile that they do not hold. Give it, or a subject.", "profile"
        )
    return remembered


def _remembered_size(records: Sequence[Mapping[str, str]], settings: MapSettings) -> str | None:
    """Return the size that a feature layer records, unless another IPP or subject puts that ring beyond the layer."""
    extents = {(each["ipp"], each.get("size", ""), each.get("radius_m", "")) for each in records}
    if len(extents) != 1:
        return None
    ipp, size, radius_m = extents.pop()
    if size not in SIZES or not radius_m.isdecimal():
        return None
    moved_m = math.dist(to_xy(position_of(ipp, "features", SILENT), settings.crs), settings.ipp_xy)
    return size if moved_m + settings.profile.radius_m(size) <= int(radius_m) + settings.cell_m else None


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
    return explain(Operation.of(scenario, feedback), position_of(place, "place", feedback))


def _settings_and_sources(
    ipp: Place | None, options: Mapping[str, Any], feedback: Feedback
) -> tuple[MapSettings, Sources]:
    """Return the settings and the sources that keywords of `build_scenario` give."""
    of_request = {each.name for each in fields(MapRequest)}
    request = MapRequest(ipp=ipp, **{key: value for key, value in options.items() if key in of_request})
    sources = Sources.given(**{key: value for key, value in options.items() if key not in of_request})
    return request.settings(sources, feedback), sources


def _earlier_operation(searched: Scenario | File) -> Operation:
    """Return the operation of an updated scenario or its folder, whose flights are to count on a new map."""
    if isinstance(searched, str | PathLike):
        try:
            searched = load_scenario(searched, feedback=SILENT)
        except InputError as error:
            raise InputError(str(error), "searched") from None
    if not scenario_of(searched, "searched").origin.searches:
        raise InputError("This map has not been searched. Give the folder that an update wrote.", "searched")
    earlier = Operation.of(searched, SILENT)
    check_flights_known(earlier, "searched")
    return earlier
