"""These jobs keep the record of a window's case, and read a case that another window has handed over."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import geopandas as gpd
import pandas as pd

from ..files.vectors.vector import read_layers
from ..probability.hypothesis import hypothesis_record
from ..probability.scenario import Scenario
from ..values.case_record import CaseRecord, LogEntry, now_in
from ..values.clock_times import parse_zone
from ..values.errors import InputError
from ..values.feedback import SILENT, Feedback
from .arguments import hypotheses_of
from .assignments import refigured
from .caltopo import read_caltopo
from .handover import Handover, unpack_case
from .live_flights import Import, Importer
from .live_hazards import layers_of_file
from .live_maps import copy_map
from .live_setup import split_by_dimension, zone_layers


def whole_record(scenario: Scenario | None, own: CaseRecord, incident: str, description: str) -> CaseRecord:
    """Return the log of a map together with the window's `own` entries and its closing, under these names."""
    of_map: Sequence[LogEntry] = () if scenario is None else scenario.record.log
    return replace(own, incident=incident, description=description, log=tuple(dict.fromkeys([*of_map, *own.log])))


def with_entries(record: CaseRecord, kind: str, texts: Sequence[str], time_zone: str) -> CaseRecord:
    """Return a record with entries that are made now. A time zone that is not understood is the computer's."""
    now = now_in(None)
    with suppress(InputError):
        now = now.astimezone(parse_zone(time_zone))
    for text in texts:
        record = record.logged(kind, text, now)
    return record


@dataclass(frozen=True, kw_only=True, eq=False)
class Received:
    """A case that was received has its `scenario`, and in `layers` those of each name in each group of the `handover`.

    Each layer comes with the dimension of its shapes. `log_files` are the logs that are still to be imported.
    """

    handover: Handover
    scenario: Scenario
    layers: dict[str, dict[str, list[tuple[gpd.GeoDataFrame, int]]]]
    log_files: list[Path]


def receive_case(file: Path, lasting_folder: Path, map_folder: Path, feedback: Feedback) -> Received:
    """Unpack a handover file into a folder that lasts, since new clues need its data, and copy its map to another."""
    handover = unpack_case(file, lasting_folder, feedback=feedback.part(0, 0.4))
    scenario = copy_map(handover.scenario, map_folder, feedback.part(0.4, 1))
    are_imported = bool(handover.settings)
    layers = {
        group: {name: _layers_in(path, group, feedback) for name, path in getattr(handover, group).items()}
        for group in ("paths", "assignments", "no_fly", "hazards", "segments", *(["logs"] if are_imported else []))
    }
    log_files = [] if are_imported else list(handover.logs.values())
    return Received(handover=handover, scenario=scenario, layers=layers, log_files=log_files)


def _layers_in(file: Path, group: str, feedback: Feedback) -> list[tuple[gpd.GeoDataFrame, int]]:
    if file.suffix != ".gpkg" and group in ("no_fly", "hazards"):
        return zone_layers(file, feedback) if group == "no_fly" else layers_of_file(file)
    return [each for frame in read_layers(file, "").values() for each in split_by_dimension(frame)]


@dataclass(frozen=True, kw_only=True, eq=False)
class CalTopoNews:
    """The news from CalTopo are its tracks as `imports`, and its `clues` as a map records them.

    If it has completed any, `assignments` has the period's with those among them.
    """

    imports: list[Import]
    clues: list[dict[str, Any]]
    assignments: gpd.GeoDataFrame | None
    summary: str


def news_from_caltopo(
    file: Path, importer: Importer, assignments: gpd.GeoDataFrame | None, feedback: Feedback
) -> CalTopoNews:
    """Return what CalTopo's export has that a window's map does not count yet."""
    scenario = importer.setup.scenario
    found = read_caltopo(file, scenario, feedback=replace(feedback, info=feedback.warn))
    joined = None
    if len(completed := found.completed):
        layers = [refigured(scenario, each, feedback=SILENT) for each in (assignments, completed) if each is not None]
        joined = pd.concat(layers, ignore_index=True).drop_duplicates(["drone", "sortie"], keep="last")
        importer = replace(importer, assignments=joined)
    clues = hypotheses_of(clues=found.clues, feedback=feedback) if len(found.clues) else ()
    return CalTopoNews(
        imports=[importer.of_lines(found.tracks, file.name, feedback)] if len(found.tracks) else [],
        clues=list(map(hypothesis_record, clues)),
        assignments=joined,
        summary=found.describe(),
    )
