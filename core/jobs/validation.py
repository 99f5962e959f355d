"""This job judges the models by a table of past cases."""

from __future__ import annotations

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import shapely

from ..files.rasters.sources import Rasters
from ..files.tables.cases import read_past_cases
from ..files.tables.writing import write_csv
from ..geo.arrays import Floats
from ..geo.grid import Grid
from ..geo.projection import circle, distance_between_m, to_xy, utm_crs
from ..geo.rasterise import distances_to
from ..landscape.landscape import Landscape
from ..probability.case import Case
from ..probability.models import on_even_ground, probability_map
from ..probability.origin import Origin
from ..probability.profile import Profile, describe_profile
from ..probability.settings import MapSettings
from ..probability.validation import (
    AROUND_FIND_M,
    DISTANCE_ALONE,
    SQUARE_M,
    WITH_IPP,
    WITHOUT_IPP,
    PastCase,
    Validation,
    score_find,
)
from ..probability.weights import Weighting
from ..values.checks import check_choice
from ..values.errors import InputError, blaming
from ..values.feedback import DEFAULT_FEEDBACK, SILENT, Feedback
from ..values.parameters import case, maps
from ..values.parameters.fields import check_declared, setting
from ..values.position import Position
from ..values.subjects import subject_names
from ..values.vocabulary import CLIMATES, MODELS, SIZES, TERRAINS
from .arguments import File, Layers, OsmData, named_path
from .building import MapData, read_map_data
from .map_request import profile_and_case, profile_of
from .outputs import Staging, input_files, staged_outputs
from .sources import Servers, Sources

_AT_THE_IPP_M = 1.0

REPORT_FILE = "report.html"
_COLUMNS = [
    *("line", "group", "subject", "model", "gain", "mapscore_r", "area_share", "tied_share", "unforeseen"),
    "distance_km",
    *(f"{what}_in_{size}" for what in ("find", "map") for size in SIZES),
    "warnings",
]


@dataclass(frozen=True, kw_only=True)
class _CaseScores:
    """The scores of a case are each model's figures. A case with a `reason` lacks the gain and the rank, or all."""

    by_model: dict[str, dict[str, float]]
    origin: Origin
    reason: str = ""


@dataclass(frozen=True, kw_only=True)
class _CaseScorer:
    """A scorer holds what all cases share.

    Maps without features depend on the profile alone, so the last of those are kept.
    """

    sources: Sources
    models: Sequence[str]
    cell_m: float
    background_weight: float
    near_trail_m: float
    _bare_maps: dict[str, dict[str, Floats]] = field(default_factory=dict)

    def with_ipp(self, ipp: Position, find: Position, profile: Profile, feedback: Feedback) -> _CaseScores:
        """Return the scores of the whole map, on MapScore's square around the IPP."""
        settings = self._settings(ipp, profile, max(profile.radius_m("xlarge"), SQUARE_M / math.sqrt(2) + self.cell_m))
        data = read_map_data(settings, self.sources, "layers", feedback)
        distance_m = distance_between_m(ipp, find)
        square, window = settings.grid.crop(settings.ipp_xy, SQUARE_M / 2)
        cell = square.cells_at(np.array([to_xy(find, settings.crs)]))[0] if distance_m < SQUARE_M else -1
        reason = ""
        if cell < 0:
            reason = f"counted in the rings only: found outside the square of {SQUARE_M / 1000:g} km"
        elif distance_m < _AT_THE_IPP_M:
            reason = "counted in the rings only: found at the IPP"

        from_ipp_m = settings.grid.distances_m(settings.ipp_xy)
        rings = {size: from_ipp_m <= profile.radius_m(size) for size in SIZES}
        by_model = {}
        for model, values in self._maps(data, settings, feedback).items():
            # The paper's map is normalised over the largest ring.
            total = values[rings["xlarge"]].sum() if model == "paper" else 1.0
            figures = {"distance_km": distance_m / 1000}
            figures |= {f"find_in_{size}": float(distance_m <= profile.radius_m(size)) for size in SIZES}
            figures |= {f"map_in_{size}": float(values[ring].sum() / (total or 1)) for size, ring in rings.items()}
            compared = values[window].ravel()
            by_model[model] = figures if reason else figures | score_find(compared[cell], compared)
        return _CaseScores(by_model=by_model, origin=data.origin, reason=reason)

    def without_ipp(self, find: Position, profile: Profile, feedback: Feedback) -> _CaseScores:
        """Return the scores of the cells' weights alone, against the ground around the find."""
        settings = self._settings(find, profile, AROUND_FIND_M + self.near_trail_m + 2 * self.cell_m)
        data = read_map_data(settings, self.sources, "layers", feedback)
        # On whole multiples of a cell, so that the find lies anywhere in its own, as it would on a real map.
        x, y = np.round(np.divide(settings.ipp_xy, self.cell_m)) * self.cell_m
        grid = Grid.around(settings.crs, (x, y), AROUND_FIND_M + self.cell_m, self.cell_m)
        is_compared = grid.distances_m(settings.ipp_xy) <= AROUND_FIND_M
        if self.near_trail_m:
            trails = data.shapes.geometry[data.shapes["class"] == "linear"].to_numpy()
            if not shapely.dwithin(trails, shapely.Point(settings.ipp_xy), self.near_trail_m).any():
                reason = f"no IPP, and found over {self.near_trail_m:g} m from a trail"
                return _CaseScores(by_model={}, origin=data.origin, reason=reason)
            is_compared &= distances_to(grid, trails, self.near_trail_m) <= self.near_trail_m
        cell = grid.cells_at(np.array([settings.ipp_xy]))[0]
        is_compared.ravel()[cell] = True

        landscape = Landscape(grid=grid, shapes=data.surroundings)
        by_model = {}
        for model in self.models:
            weighting = Weighting.of(landscape, model, self.background_weight, settings.surroundings.boundary, SILENT)
            weights = weighting.weights(profile, weighting.mapped_cover(profile))
            by_model[model] = score_find(weights.ravel()[cell], weights[is_compared])
        return _CaseScores(by_model=by_model, origin=data.origin)

    def _settings(self, centre: Position, profile: Profile, radius_m: float) -> MapSettings:
        """Return the settings of a circle, with the model that needs the widest data."""
        return MapSettings(
            ipp=centre,
            profile=profile,
            boundary=circle(to_xy(centre, utm_crs(centre)), radius_m),
            cell_m=self.cell_m,
            model="empirical",
            background_weight=self.background_weight,
        )

    def _maps(self, data: MapData, settings: MapSettings, feedback: Feedback) -> dict[str, Floats]:
        """Return each model's map, and the map of the distance alone."""
        key = f"{settings.profile} {settings.grid.shape}"
        is_bare = data.surroundings.empty
        if is_bare and key in self._bare_maps:
            return self._bare_maps[key]
        maps = {model: _map(data, replace(settings, model=model), feedback) for model in self.models}
        maps[DISTANCE_ALONE] = on_even_ground(settings.parts[0], "calibrated", settings.grid)
        if is_bare:
            self._bare_maps.clear()
            self._bare_maps[key] = maps
        return maps


def _map(data: MapData, settings: MapSettings, feedback: Feedback) -> Floats:
    """Return a model's map. It is all 0 if the model gives no cell a weight, and so foresees nothing."""
    try:
        return probability_map(data.for_model(settings.model), settings, data.origin, feedback).probability
    except InputError as error:
        if error.parameter != "weights":
            raise
        return np.zeros(settings.grid.shape)


@dataclass(frozen=True, kw_only=True)
class _ValidationSettings:
    """The settings say what is judged, and how. `profile` takes the place of the subjects' own."""

    models: Sequence[str] = case.JUDGED_MODELS.default
    profile: Profile | None = None
    subject: str | None = setting(case.CASES_SUBJECT)
    terrain: str | None = setting(case.CASES_TERRAIN)
    climate: str | None = setting(case.CASES_CLIMATE)
    cell_m: float = setting(maps.CELL_M)
    background_weight: float = setting(case.JUDGED_BACKGROUND)
    near_trail_m: float = setting(case.NEAR_TRAIL_M)

    def __post_init__(self) -> None:
        check_declared(self)
        if not self.models:
            raise InputError("No model is chosen. Choose at least one.", "models")
        for model in self.models:
            check_choice(model, MODELS, "model", "models")


def validate_models(
    cases: File,
    *,
    osm: OsmData | None = None,
    use_osm: bool = True,
    tags: File = "default",
    layers: Layers | None = None,
    classes: str = "",
    class_field: str | None = None,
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
    servers: Servers | None = None,
    staging: Staging | None = None,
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
        classes: The classes of those layers, as for `build_scenario`.
        class_field: The field that holds each feature's class, if it is not `class`.
        models: The models to judge.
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
        servers: A front end's own settings for downloads. Without them, the environment names the servers.
        staging: A front end's staging, so that it writes these files together with its other outputs or not at all.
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
    settings = _ValidationSettings(
        models=[models] if isinstance(models, str) else models,
        profile=profile_of(profile, feedback),
        subject=subject,
        terrain=terrain,
        climate=climate,
        cell_m=cell_m,
        background_weight=background_weight,
        near_trail_m=near_trail_m,
    )
    sources = Sources.given(
        osm=osm,
        use_osm=use_osm,
        tags=tags,
        layers=layers,
        classes=classes,
        class_field=class_field,
        elevation=elevation,
        elevation_unit=elevation_unit,
        elevation_crs=elevation_crs,
        servers=servers,
    )
    validation = _validate(table, settings, sources, feedback)
    if out is not None:
        with staged_outputs("out", input_files([table, profile]), staging) as staging:
            _save(validation, settings, table.name, named_path(out), staging)
    return validation


def _validate(cases_file: Path, settings: _ValidationSettings, sources: Sources, feedback: Feedback) -> Validation:
    """Return the validation on a table of cases.

    A case that the data does not cover is left out with its reason. A failing server stops the run.
    """
    with blaming("cases"):
        cases = read_past_cases(cases_file, feedback)
    reasons = {each.line: reason for each in cases if (reason := _reason_to_leave_out(each, settings, sources))}
    chosen = [(each, _profile(each, settings, sources, feedback)) for each in cases if each.line not in reasons]
    scorer = _CaseScorer(
        sources=sources,
        models=_models(settings, sources, feedback),
        cell_m=settings.cell_m,
        background_weight=settings.background_weight,
        near_trail_m=settings.near_trail_m,
    )
    rows = []
    origins = []
    for done, (each, profile) in enumerate(sorted(chosen, key=lambda pair: pair[1].name)):
        step = replace(feedback.part(done / len(chosen), (done + 1) / len(chosen)), info=SILENT.info, warn=SILENT.warn)
        step.progress(0)
        scores = _scores(scorer, each, profile, step)
        origins.append(scores.origin)
        rows += _rows(each, settings.profile.name if settings.profile else profile.name.partition(",")[0], scores)
        if scores.reason:
            reasons[each.line] = scores.reason
    if not rows:
        line, reason = min(reasons.items())
        raise InputError(
            f"None of the {len(cases):,} cases can be judged. The first, in line {line}: {reason}", "cases"
        )
    validation = Validation(
        cases=pd.DataFrame(rows, columns=_COLUMNS).sort_values("line", kind="stable", ignore_index=True),
        left_out=pd.DataFrame(sorted(reasons.items()), columns=["line", "reason"]),
        profiles=tuple(dict.fromkeys(describe_profile(profile) for _, profile in chosen)),
        data=next((each.source for each in origins if each.source), "none"),
        credit=next((each.attribution for each in origins if each.attribution), ""),
    )
    _warn_of_unscored(reasons, validation, feedback)
    return validation


def _save(validation: Validation, settings: _ValidationSettings, name: str, folder: Path, staging: Staging) -> None:
    """Stage the tables and the report. `name` is that of the table of cases."""
    from ..reports.validation_report import validation_report  # it brings matplotlib, which is slow to load

    tables = {
        "summary.csv": validation.summary(),
        "differences.csv": validation.differences(),
        "scores.csv": validation.cases,
        "left-out.csv": validation.left_out,
    }
    for file, table in tables.items():
        write_csv(table, staging.path_for(folder / file))
    facts = {
        "Cells": f"{settings.cell_m:g} m",
        "Weight of unmapped land, for calibrated": f"{settings.background_weight:g}",
    }
    report = validation_report(validation, name, settings.near_trail_m, facts)
    staging.path_for(folder / REPORT_FILE).write_text(report, encoding="utf-8")


def _has_data(sources: Sources) -> bool:
    """Return whether the sources have features, from OpenStreetMap or from the user's own layers."""
    return sources.use_osm or bool(sources.layers)


def _models(settings: _ValidationSettings, sources: Sources, feedback: Feedback) -> list[str]:
    """Return the models that the data allows to be judged, each once."""
    models = list(dict.fromkeys(settings.models))
    if not _has_data(sources):
        feedback.info("There is no map data, so only the distances are judged. The model paper needs features.")
        return [model for model in models if model != "paper"]
    return models


def _reason_to_leave_out(past: PastCase, settings: _ValidationSettings, sources: Sources) -> str:
    """Return the reason to leave a case out, or an empty text if there is none."""
    if settings.subject and past.subject not in (None, settings.subject):
        return f"of another subject than {settings.subject}"
    if settings.profile is None and past.subject is not None and past.subject not in subject_names():
        return f"of a subject without a profile ({', '.join(subject_names())} have one)"
    if past.ipp is None and not _has_data(sources):
        return "no IPP and no map data, so there is nothing to judge"
    return ""


def _profile(past: PastCase, settings: _ValidationSettings, sources: Sources, feedback: Feedback) -> Profile:
    """Return the profile for a case. Without an IPP the distances do not count, and so neither does the terrain."""
    if settings.profile is not None:
        return settings.profile
    terrain = past.terrain or settings.terrain or (None if past.ipp else TERRAINS[0])
    climate = past.climate or settings.climate or (None if past.ipp else CLIMATES[0])
    maps.TERRAIN.check(terrain)
    maps.CLIMATE.check(climate)
    known = Case(terrain=terrain, climate=climate)
    try:
        return profile_and_case(past.subject or settings.subject, known, past.ipp or past.find, sources, feedback)[0]
    except InputError as error:
        lacking = "climate" if error.parameter == "climate" else "terrain"
        raise InputError(f"Line {past.line} names no {lacking}. {error}", error.parameter) from None


def _scores(scorer: _CaseScorer, past: PastCase, profile: Profile, feedback: Feedback) -> _CaseScores:
    """Return the scores of a case, or the reason if it lies outside the data."""
    try:
        if past.ipp is None:
            return scorer.without_ipp(past.find, profile, feedback)
        return scorer.with_ipp(past.ipp, past.find, profile, feedback)
    except InputError as error:
        if error.parameter != "ipp":
            raise
        reason = str(error) if past.ipp else str(error).replace("IPP", "find")
        return _CaseScores(by_model={}, origin=Origin(), reason=f"outside the data: {reason}")


def _rows(past: PastCase, subject: str, scores: _CaseScores) -> list[dict[str, Any]]:
    """Return a case's rows in the table of scores, one for each model."""
    group = WITHOUT_IPP if past.ipp is None else WITH_IPP
    about = {"line": past.line, "group": group, "subject": subject, "warnings": " ".join(scores.origin.warnings)}
    return [about | {"model": model} | figures for model, figures in scores.by_model.items()]


def _warn_of_unscored(reasons: dict[int, str], validation: Validation, feedback: Feedback) -> None:
    """Warn of the cases that got no scores, and of doubts about the map data."""
    kinds = Counter(reason.split(":")[0] if reason.startswith("outside") else reason for reason in reasons.values())
    for kind, count in kinds.items():
        feedback.warn(f"{count:,} {'case lacks' if count == 1 else 'cases lack'} a gain and a rank: {kind}.")
    for warning in validation.data_warnings():
        feedback.warn(warning)
