"""These jobs keep a window's map in step with its case, and work out what the window shows of a map."""

from __future__ import annotations

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from datetime import datetime
from functools import cached_property, partial
from itertools import count
from pathlib import Path
from typing import Any

import geopandas as gpd
import numpy as np
import shapely

from ..files.folders.layout import (
    AREAS_LAYER,
    BASE_MAP_FILE,
    HILLSHADE_FILE,
    LAYERS_FILE,
    MAP_FILE,
    POINTS_LAYER,
    REACH_LAYER,
    companions_of,
)
from ..files.rasters.sources import DOWNLOAD, NONE
from ..files.vectors.vector import read_layer
from ..flight.mission import Mission
from ..flight.notes import LEVEL_GROUND
from ..geo.positions import parse_ping, parse_position
from ..geo.projection import GEOD, distance_between_m, to_xy
from ..operation.explanation import factor_text
from ..probability.case import shares_of, weights_of
from ..probability.hypothesis import Hypothesis, hypothesis_of_record, hypothesis_record
from ..probability.parts import describe_terrain, radius_holding
from ..probability.profile import limits_of
from ..probability.scenario import Scenario
from ..reports import styles
from ..values import sample
from ..values.clock_times import later, moment_text, stored_moment
from ..values.errors import InputError, SearchError
from ..values.feedback import SILENT, Feedback
from ..values.file_references import name_in, place_of
from ..values.parameters import maps
from ..values.position import Position
from ..values.subjects import HIKER, depends_on, subject_names
from ..values.vocabulary import SIZES
from .base_maps import base_map_of
from .case_log import with_news_logged
from .hazards import GivenHazards
from .maps import build_scenario, explain_cell
from .outputs import staged_outputs
from .scenarios import convert_scenario, load_scenario, save_scenario
from .sources import Servers
from .updates import update_scenario

RASTER_WORDS = (DOWNLOAD, NONE)
"""The elevation and the canopy take these two words in place of a file."""
OF_THE_MAP = "map"
"""This word stands for the elevation that the map came with."""

_UPDATABLE = {"hypotheses", "hours_missing", "last_seen", "direction_deg", "direction_confidence"}
_ELEVATION = {"elevation", "elevation_unit"}
_NO_TIME = (None, None, None)
_USUAL_WEIGHT = 0.3
_ARROW_SHARE = 0.6  # of the innermost ring's radius
_LEAST_ARROW_M = 300
_LEAST_VIEW_M = 1200
_STORED_WARNING = re.compile("^When the (map was built|elevation was added): ")


@dataclass(frozen=True, kw_only=True)
class CaseForm:
    """A case form holds what a window's map is made from, as plain values that can be saved as JSON.

    Empty text is not given. The `hypotheses` include the clues, each as a map records it. The `elevation` and the
    `canopy` are files or `RASTER_WORDS`, and the elevation may be `OF_THE_MAP`. If `last_seen` is a moment as
    files hold it, the `hours_missing` were counted from that.
    """

    ipp: str = ""
    subject: str = HIKER
    terrain: str | None = None
    climate: str | None = None
    size: str | None = None
    osm_file: str = ""
    canopy: str = ""
    elevation: str = ""
    elevation_unit: str = ""
    hypotheses: Sequence[Mapping[str, Any]] = field(default_factory=list)
    hours_missing: float | None = None
    last_seen: str = ""
    direction_deg: float | None = None
    direction_confidence: float = 1.0

    @classmethod
    def of(cls, scenario: Scenario) -> CaseForm:
        """Return the form that a map shows. Whatever the map does not record has its default."""
        case = scenario.case
        form = cls(
            ipp=position_text(scenario.ipp),
            hypotheses=[hypothesis_record(each) for each in case.hypotheses],
            hours_missing=case.hours_missing,
            last_seen="" if case.last_seen is None else moment_text(case.last_seen),
            direction_deg=case.direction_deg,
            direction_confidence=float(case.direction_confidence),
            elevation="" if scenario.landscape.terrain is None else OF_THE_MAP,
        )
        if (profile := scenario.profile) is not None:
            subject = profile.name.partition(",")[0]
            form = replace(
                form,
                subject=subject if subject in subject_names() else HIKER,
                terrain=(case.terrain or profile.terrain or None) if case.height_span_m is None else None,
                climate=case.climate or profile.climate or None,
                size=next((size for size in SIZES if profile.radius_m(size) >= scenario.radius_m - 1), None),
            )
        if (files := scenario.data_files) is not None:
            form = replace(form, size=files.size or form.size)
            if files.canopy is not None:
                canopy = (place_of(files.canopy[0]) or name_in(files.canopy[0])) if files.canopy else DOWNLOAD
                form = replace(form, canopy=canopy)
            if files.use_osm and files.osm_file is None:
                form = replace(form, elevation=form.elevation or NONE, canopy=form.canopy or NONE)
        return form

    @cached_property
    def places(self) -> list[Hypothesis]:
        """Return the clues and the hypotheses as values."""
        return [hypothesis_of_record(dict(each)) for each in self.hypotheses]

    @property
    def is_time_clear(self) -> bool:
        """Return whether any time last seen is understood, and the hours are counted from it."""
        return not self.last_seen or (stored_moment(self.last_seen) is not None and self.hours_missing is not None)

    def time_missing(self) -> tuple[float | None, datetime | None, datetime | None]:
        """Return the hours missing, or in their place the moment last seen and the one to which they are counted."""
        if not self.is_time_clear:
            raise InputError("The time last seen cannot be used. Correct it on the page Case, or empty it.")
        if (seen := stored_moment(self.last_seen)) is None or self.hours_missing is None:
            return self.hours_missing, None, None
        return None, seen, later(seen, 3600 * self.hours_missing)

    def depends_on(self, key: str) -> bool:
        """Return whether the "terrain" or the "climate" bears on the subject, or on that of a hypothesis."""
        subjects = [self.subject, *(each.get("subject") for each in self.hypotheses)]
        return any(depends_on(subject, key) for subject in subjects if subject)

    def with_place(
        self, place: str | Position | shapely.Polygon, is_clue: bool, name_pattern: str, feedback: Feedback
    ) -> CaseForm:
        """Return the form with one more clue or hypothesis. Its name has the first free number in the pattern's {}."""
        radius_m = None
        if isinstance(place, str):
            place, radius_m = parse_ping(place, feedback)
        taken = {each["name"] for each in self.hypotheses}
        name = next(name for name in map(name_pattern.format, count(1)) if name not in taken)
        new = Hypothesis(place, None if is_clue else _USUAL_WEIGHT, name=name, is_clue=is_clue, radius_m=radius_m)
        return replace(self, hypotheses=[*self.hypotheses, hypothesis_record(new)])

    def unrated_chance(self, index: int) -> float | None:
        """Return a place's chance on the map if it was given none."""
        return shares_of(self.places)[index] if self.places[index].weight is None else None

    def reduced_chance(self, index: int) -> float | None:
        """Return a place's chance on the map if that is less than it was given, because all add up to over 1."""
        share = shares_of(self.places)[index]
        return share if share < weights_of(self.places)[index] - 0.005 else None


CASE_KEYS = tuple(each.name for each in fields(CaseForm))


@dataclass(frozen=True)
class MapChange:
    """A map change leads from the form that a map has `shown` to the one that is `wanted`.

    Without a map, both are the same. `scenario` is None until the map has been read.
    """

    wanted: CaseForm
    shown: CaseForm
    scenario: Scenario | None

    @property
    def keys(self) -> set[str]:
        """Return the keys whose values the map does not show."""
        return {key for key in CASE_KEYS if getattr(self.wanted, key) != getattr(self.shown, key)}

    @property
    def is_update(self) -> bool:
        """Return whether an update can make all changes. It cannot forget a time, nor the last hypothesis."""
        forgets_time = "hours_missing" in self.keys and self.wanted.hours_missing is None
        forgets_hypotheses = _has_hypotheses(self.shown) and not _has_hypotheses(self.wanted)
        if not self.wanted.is_time_clear:
            return False
        return bool(self.keys) and self.keys <= _UPDATABLE and not forgets_time and not forgets_hypotheses

    @property
    def only_adds_elevation(self) -> bool:
        """Return whether the map can stay as it is. A reach and a terrain class that is not given need a new one."""
        wanted = self.wanted
        if wanted.elevation in ("", NONE) or (wanted.terrain is None and wanted.depends_on("terrain")):
            return False
        return bool(self.keys) and self.keys <= _ELEVATION and wanted.hours_missing is None

    @property
    def leaves_the_elevation(self) -> bool:
        """Return whether the map's own elevation is chosen, although the IPP has moved to where that has no height."""
        if self.wanted.elevation != OF_THE_MAP or self.scenario is None or "ipp" not in self.keys:
            return False
        terrain = self.scenario.landscape.terrain
        ipp_xy = to_xy(parse_position(self.wanted.ipp, SILENT), self.scenario.crs)
        return terrain is None or bool(np.isnan(terrain.heights_at(np.array([ipp_xy]))[0]))

    @property
    def leaves_own_settings(self) -> bool:
        """Return whether the map has a model, an area or own data, which a new one from the form will lack."""
        if self.scenario is None:
            return False
        files = self.scenario.data_files
        has_own_data = files is not None and (files.has_own_layers or files.multiplier is not None)
        return has_own_data or self.scenario.boundary is not None or self.scenario.origin.model != maps.MODEL.default

    @property
    def osm_file(self) -> str | None:
        """Return the file of map data that is chosen, or else that of a map which was opened. None is a download."""
        if self.wanted.osm_file:
            return self.wanted.osm_file
        if self.scenario is None or self.scenario.data_files is None or {"ipp", "osm_file"} & self.keys:
            return None
        file = self.scenario.data_files.osm_file
        return place_of(file) if file else None

    def elevation(self) -> tuple[str | None, str | None]:
        """Return the elevation and its unit as `build_scenario` takes them."""
        source, unit = self.wanted.elevation, self.wanted.elevation_unit or None
        if source != OF_THE_MAP:
            return source or None, None if source in ("", *RASTER_WORDS) else unit
        terrain = None if self.scenario is None else self.scenario.landscape.terrain
        if terrain is None:
            raise InputError("The map whose elevation is chosen is not open. Choose another elevation.")
        return str(terrain.file), unit if terrain.is_unit_assumed else None


def build_map(
    change: MapChange, elevation_crs: str | None, servers: Servers, folder: Path, feedback: Feedback
) -> Scenario:
    """Build the wanted map into a folder, and return it. The present one's searches and own hazards count on it."""
    wanted, present = change.wanted, change.scenario
    elevation, unit = change.elevation()
    hours, last_seen, start = wanted.time_missing()
    hazards = None if present is None else present.landscape.hazards
    scenario = build_scenario(
        wanted.ipp,
        osm=change.osm_file,
        subject=wanted.subject,
        terrain=wanted.terrain,
        climate=wanted.climate,
        size=wanted.size,
        direction_deg=wanted.direction_deg,
        direction_confidence=1.0 if wanted.direction_deg is None else wanted.direction_confidence,
        hypotheses=_hypotheses_first(wanted.places),
        hours_missing=hours,
        last_seen=last_seen,
        start=start,
        elevation=elevation,
        elevation_unit=unit,
        elevation_crs=elevation_crs,
        canopy=wanted.canopy or None,
        hazards=None if hazards is None else hazards.own(),
        searched=present if present is not None and present.origin.searches else None,
        servers=servers,
        feedback=feedback.part(0, 0.9),
    )
    if present is not None and not present.origin.searches:
        scenario = with_news_logged(scenario, present, None)
    return stored(scenario, folder, feedback)


def update_map(change: MapChange, source: str, servers: Servers, folder: Path, feedback: Feedback) -> Scenario:
    """Update the map at `source` into a folder, and return it. A chance of 0 takes back what the form has lost."""
    wanted, shown = change.wanted, change.shown
    kept = [each.place for each in wanted.places]
    removed = [replace(each, weight=0) for each in shown.places if each.place not in kept]
    direction_deg, confidence = wanted.direction_deg, wanted.direction_confidence
    if direction_deg is None:
        direction_deg, confidence = shown.direction_deg, 0
    hours, last_seen, start = wanted.time_missing() if change.keys & {"hours_missing", "last_seen"} else _NO_TIME
    scenario = update_scenario(
        change.scenario or load_scenario(source, feedback=feedback),
        direction_deg=direction_deg,
        direction_confidence=None if direction_deg is None else confidence,
        hypotheses=_hypotheses_first([*wanted.places, *removed]),
        hours_missing=hours,
        last_seen=last_seen,
        mission=Mission(start=start),
        osm=wanted.osm_file if wanted.osm_file and Path(wanted.osm_file).is_file() else None,
        servers=servers,
        feedback=feedback.part(0, 0.9),
    )
    return stored(scenario, folder, feedback)


def add_elevation(
    change: MapChange, source: str, elevation_crs: str | None, servers: Servers, folder: Path, feedback: Feedback
) -> Scenario:
    """Copy the map at `source` into a folder with the wanted elevation, and return it."""
    elevation, unit = change.elevation()
    convert_scenario(
        source,
        folder,
        elevation=elevation,
        elevation_unit=unit,
        elevation_crs=elevation_crs,
        servers=servers,
        feedback=feedback,
    )
    return load_scenario(folder, feedback=SILENT)


def add_hazards(
    source: str | Path, hazards: GivenHazards, servers: Servers, folder: Path, feedback: Feedback
) -> Scenario:
    """Copy the map at `source` into a folder with more hazards, or with changes to its own, and return it."""
    convert_scenario(source, folder, hazards=hazards, servers=servers, feedback=feedback)
    return load_scenario(folder, feedback=SILENT)


def copy_map(source: str | Path, folder: Path, feedback: Feedback) -> Scenario:
    """Copy a scenario or a raster into a folder, and return it."""
    convert_scenario(source, folder, feedback=feedback)
    return load_scenario(folder, feedback=SILENT)


def build_sample(folder: Path, feedback: Feedback) -> Scenario:
    """Build the shipped sample into a folder, and return it."""
    scenario = build_scenario(
        sample.IPP,
        osm=sample.OSM_FILE,
        climate=sample.CLIMATE,
        elevation=sample.ELEVATION_FILE,
        feedback=feedback.part(0, 0.9),
    )
    return stored(scenario, folder, feedback)


def stored(scenario: Scenario, folder: Path, feedback: Feedback) -> Scenario:
    """Save a scenario, and return it as its folder gives it, so that its plans can refer to its elevation's file."""
    save_scenario(scenario, folder, feedback=feedback)
    return load_scenario(folder, feedback=SILENT)


def _has_hypotheses(form: CaseForm) -> bool:
    return any(not each["is_clue"] for each in form.hypotheses)


def _hypotheses_first(places: Sequence[Hypothesis]) -> list[Hypothesis]:
    """Return the places in the order in which the other front ends give them."""
    return sorted(places, key=lambda each: each.is_clue)


def is_of_a_folder(source: str | Path) -> bool:
    """Return whether a map is a scenario folder's. A raster by itself has no features to make a new map from."""
    return Path(source).name == MAP_FILE


def with_companions(map_file: Path, target: Path) -> list[tuple[Path, Path]]:
    """Return each file that a copy of a map may need, with its place if the map is copied to `target`."""
    return [(map_file, target), *zip(companions_of(map_file), companions_of(target), strict=True)]


def with_features(scenario: Scenario, file: Path | None) -> Scenario:
    """Return the scenario with the features in a file, if one is given. Format version 1 kept them apart."""
    if file is None:
        return scenario
    return replace(scenario, feature_source=partial(read_layer, file, "Polygon", "features"))


def case_layers(scenario: Scenario, folder: Path) -> dict[str, tuple[str, str]]:
    """Return the source and the style of each layer in a scenario's folder that holds something, the lowest first.

    The keys are "features", "rings", "walking_reach", "hypothesis_areas", "hypothesis_points" and "ipp".
    """
    kinds = set(scenario.hypotheses().geom_type)
    layers = [
        ("features", styles.features(), scenario.features is not None and not scenario.features.empty),
        ("rings", styles.rings(), True),
        (REACH_LAYER, styles.reach(), scenario.reach is not None),
        (AREAS_LAYER, styles.hypothesis_areas(), bool(kinds - {"Point"})),
        (POINTS_LAYER, styles.hypothesis_points(), "Point" in kinds),
        ("ipp", styles.ipp(), True),
    ]
    return {name: (f"{folder / LAYERS_FILE}|layername={name}", style) for name, style, is_there in layers if is_there}


def draw_base_map(scenario: Scenario, folder: Path, feedback: Feedback) -> dict[str, tuple[str, str]]:
    """Write a base map into a scenario's folder, and return the source and the style of each layer that it fills.

    The keys are "areas", "hillshade.tif", "contours" and "lines", the lowest first. A window draws hazards apart.
    """
    base_map = replace(base_map_of(scenario, feedback), hazards={})
    with staged_outputs() as staging:
        base_map.save(folder, staging)
    layers = {}
    for number, (name, (frame, style)) in enumerate(base_map.layers.items()):
        if len(frame):
            layers[name] = f"{folder / BASE_MAP_FILE}|layername={name}", style
        if number == 0 and base_map.hillshade_style is not None:
            layers[HILLSHADE_FILE] = str(folder / HILLSHADE_FILE), base_map.hillshade_style
    return layers


def direction_arrow(scenario: Scenario, label_pattern: str) -> gpd.GeoDataFrame | None:
    """Return a line from the IPP if a direction of travel is known. Its label has the degrees in the pattern's {}."""
    direction_deg = scenario.case.direction_deg
    if direction_deg is None or scenario.profile is None:
        return None
    length_m = max(_ARROW_SHARE * scenario.profile.radius_m("small"), _LEAST_ARROW_M)
    lon, lat, _ = GEOD.fwd(scenario.ipp.lon, scenario.ipp.lat, direction_deg, length_m)
    line = shapely.LineString([scenario.ipp_xy, to_xy(Position(lat=lat, lon=lon), scenario.crs)])
    label = label_pattern.format(math.floor(direction_deg + 0.5))
    return gpd.GeoDataFrame({"label": [label]}, geometry=[line], crs=scenario.crs)


def direction_to(position: Position, scenario: Scenario) -> float:
    """Return the direction from the IPP to a position, in whole degrees clockwise from true north."""
    direction_deg, _, _ = GEOD.inv(scenario.ipp.lon, scenario.ipp.lat, position.lon, position.lat)
    return float(round(direction_deg) % 360)


def first_view_m(scenario: Scenario) -> float:
    """Return how far around the IPP the first view of a map reaches."""
    if scenario.profile is None:
        return scenario.radius_m
    return max(min(scenario.radius_m, 1.15 * radius_holding(scenario.parts, "small")), _LEAST_VIEW_M)


def describe_basis(scenario: Scenario) -> list[str]:
    """Return sentences on the limits of a map's profile, and on how its terrain class was told."""
    sentences = [] if scenario.profile is None else [limits_of(scenario.profile)]
    return [*filter(None, sentences), *describe_terrain(scenario.parts, scenario.case)]


def factors_at(scenario: Scenario, position: Position) -> tuple[str, list[tuple[str, str, str]]]:
    """Return as text how many times the mean a cell holds, and each of its factors with its cause and its detail."""
    explanation = explain_cell(scenario, position, feedback=SILENT)
    rows = [(factor_text(row.factor), row.cause, row.detail) for row in explanation.factors.itertuples()]
    return factor_text(explanation.probability / explanation.mean_probability), rows


def position_text(position: Position) -> str:
    """Return a position as a user would type it."""
    return f"{round(position.lat, 6)}, {round(position.lon, 6)}"


def is_ipp_of(text: str, scenario: Scenario) -> bool:
    """Return whether a text gives the IPP of a map, to the metre."""
    try:
        return distance_between_m(parse_position(text, SILENT), scenario.ipp) < 1
    except SearchError:
        return False


def worth_saying(message: str, said: set[str]) -> str | None:
    """Return a message's own words and add them to those that were `said`, or return None if it needs no saying.

    A warning that a map repeats is said once. Level ground needs no warning, since a window says so beside its figures.
    """
    plain = _STORED_WARNING.sub("", message)
    is_repeat = plain != message and plain in said
    if message == LEVEL_GROUND or is_repeat:
        return None
    said.add(plain)
    return plain
