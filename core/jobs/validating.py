"""Judging the models by a table of past cases."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import pandas as pd

from ..files.staging import Staging
from ..files.tables.cases import read_past_cases
from ..files.tables.writing import write_csv
from ..probability.origin import Origin
from ..probability.profile import Profile
from ..probability.subjects import describe_profile
from ..probability.validation import WITH_IPP, WITHOUT_IPP, PastCase, Validation
from ..reports.validation_report import data_warnings, validation_report
from ..values.checks import check_choice
from ..values.errors import InputError, blaming
from ..values.feedback import SILENT, Feedback
from ..values.parameters import case, maps
from ..values.parameters.fields import check_declared, setting
from ..values.subjects import subject_names
from ..values.vocabulary import CLIMATES, MODELS, SIZES, TERRAINS
from .building import Sources
from .case_scores import Judge, Scores
from .map_request import MapRequest

REPORT_FILE = "report.html"
_COLUMNS = [
    *("line", "group", "subject", "model", "gain", "mapscore_r", "area_share", "tied_share", "unforeseen"),
    "distance_km",
    *(f"{what}_in_{size}" for what in ("find", "map") for size in SIZES),
    "warnings",
]


@dataclass(frozen=True, kw_only=True)
class Trial:
    """What is judged, and how. `profile` takes the place of the subjects' own."""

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


def validate(cases_file: Path, trial: Trial, sources: Sources, feedback: Feedback) -> Validation:
    """A case that the data does not cover is left out with its reason. A failing server stops the run."""
    with blaming("cases"):
        cases = read_past_cases(cases_file, feedback)
    reasons = {each.line: reason for each in cases if (reason := _why_not(each, trial, sources))}
    chosen = [(each, _profile(each, trial, sources, feedback)) for each in cases if each.line not in reasons]
    judge = Judge(
        sources=sources,
        models=_models(trial, sources, feedback),
        cell_m=trial.cell_m,
        background_weight=trial.background_weight,
        near_trail_m=trial.near_trail_m,
    )
    rows = []
    origins = []
    for done, (each, profile) in enumerate(sorted(chosen, key=lambda pair: pair[1].name)):
        step = replace(feedback.part(done / len(chosen), (done + 1) / len(chosen)), info=SILENT.info, warn=SILENT.warn)
        step.progress(0)
        scores = _scores(judge, each, profile, step)
        origins.append(scores.origin)
        rows += _rows(each, trial.profile.name if trial.profile else profile.name.partition(",")[0], scores)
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
    _report_doubts(reasons, validation, feedback)
    return validation


def save_validation(validation: Validation, trial: Trial, name: str, folder: Path, staging: Staging) -> None:
    """Stage the tables and the report. `name` is the table of cases'."""
    tables = {
        "summary.csv": validation.summary(),
        "differences.csv": validation.differences(),
        "scores.csv": validation.cases,
        "left-out.csv": validation.left_out,
    }
    for file, table in tables.items():
        write_csv(table, staging.path_for(folder / file))
    settings = {
        "Cells": f"{trial.cell_m:g} m",
        "Weight of unmapped land, for calibrated": f"{trial.background_weight:g}",
    }
    report = validation_report(validation, name, trial.near_trail_m, settings)
    staging.path_for(folder / REPORT_FILE).write_text(report, encoding="utf-8")


def _has_data(sources: Sources) -> bool:
    return sources.use_osm or bool(sources.layers)


def _models(trial: Trial, sources: Sources, feedback: Feedback) -> list[str]:
    models = list(dict.fromkeys(trial.models))
    if not _has_data(sources):
        feedback.info("There is no map data, so only the distances are judged. The model paper needs features.")
        return [model for model in models if model != "paper"]
    return models


def _why_not(past: PastCase, trial: Trial, sources: Sources) -> str:
    """The reason to leave a case out, if there is one."""
    if trial.subject and past.subject not in (None, trial.subject):
        return f"of another subject than {trial.subject}"
    if trial.profile is None and past.subject is not None and past.subject not in subject_names():
        return f"of a subject without a profile ({', '.join(subject_names())} have one)"
    if past.ipp is None and not _has_data(sources):
        return "no IPP and no map data, so there is nothing to judge"
    return ""


def _profile(past: PastCase, trial: Trial, sources: Sources, feedback: Feedback) -> Profile:
    """Without an IPP the distances do not count, and so neither does the terrain."""
    if trial.profile is not None:
        return trial.profile
    terrain = past.terrain or trial.terrain or (None if past.ipp else TERRAINS[0])
    climate = past.climate or trial.climate or (None if past.ipp else CLIMATES[0])
    request = MapRequest(
        ipp=past.ipp or past.find, subject=past.subject or trial.subject, terrain=terrain, climate=climate
    )
    try:
        return request.profile_and_case(sources, feedback)[0]
    except InputError as error:
        lacking = "climate" if error.parameter == "climate" else "terrain"
        raise InputError(f"Line {past.line} names no {lacking}. {error}", error.parameter) from None


def _scores(judge: Judge, past: PastCase, profile: Profile, feedback: Feedback) -> Scores:
    try:
        if past.ipp is None:
            return judge.without_ipp(past.find, profile, feedback)
        return judge.with_ipp(past.ipp, past.find, profile, feedback)
    except InputError as error:
        if error.parameter != "ipp":
            raise
        reason = str(error) if past.ipp else str(error).replace("IPP", "find")
        return Scores(by_model={}, origin=Origin(), reason=f"outside the data: {reason}")


def _rows(past: PastCase, subject: str, scores: Scores) -> list[dict[str, Any]]:
    group = WITHOUT_IPP if past.ipp is None else WITH_IPP
    about = {"line": past.line, "group": group, "subject": subject, "warnings": " ".join(scores.origin.warnings)}
    return [about | {"model": model} | figures for model, figures in scores.by_model.items()]


def _report_doubts(reasons: dict[int, str], validation: Validation, feedback: Feedback) -> None:
    kinds = Counter(reason.split(":")[0] if reason.startswith("outside") else reason for reason in reasons.values())
    for kind, count in kinds.items():
        feedback.warn(f"{count:,} {'case lacks' if count == 1 else 'cases lack'} a gain and a rank: {kind}.")
    for warning in data_warnings(validation):
        feedback.warn(warning)
