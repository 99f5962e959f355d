"""The commands between a plan and the next one: export, import, update, coverage and rank."""

from __future__ import annotations

import json
from argparse import Namespace

from ..export.settings import ExportSettings
from ..files.folders.scenarios import load_scenario
from ..files.staging import staged
from ..files.vectors.polygon_files import read_segments
from ..files.vectors.vector import save_layer
from ..flight.mission import Mission
from ..jobs.building import Sources
from ..jobs.covering import coverage_of, save_pod
from ..jobs.exporting import Export, export_missions
from ..jobs.importing import import_flights
from ..jobs.named_files import read_areas, read_paths, split_name
from ..jobs.remaking import News, remade
from ..jobs.saving import save_operation
from ..operation.gaps import describe_coverage, describe_gaps, gaps_of
from ..operation.operation import Operation
from ..operation.segments import describe_segments, rank_segments
from ..reports import styles
from ..values.errors import blaming
from ..values.feedback import Feedback
from ..values.parameters.fields import parameters_of
from ..values.parameters.mission import mission_parameters
from ..values.server import Server
from .options import values_of
from .reading import (
    as_stated,
    input_files,
    news_files,
    read_flown,
    read_hypotheses_of,
    read_mission,
    read_scenario,
    reading_options,
    write_out,
)
from .repeats import listed


def export(options: Namespace, feedback: Feedback) -> None:
    settings = ExportSettings(**values_of(options, parameters_of(ExportSettings).values()))
    what = Export(
        paths=read_paths(options.paths, feedback),
        settings=settings,
        given=values_of(options, mission_parameters("export")),
        no_fly=read_areas(options.no_fly, "no_fly", feedback),
        elevation=options.elevation,
        elevation_unit=options.elevation_unit,
        elevation_crs=options.elevation_crs,
        scenario=load_scenario(options.scenario, feedback=feedback) if options.scenario else None,
    )
    with (
        blaming("out"),
        staged(input_files(options, *options.paths, *listed(options.no_fly), options.elevation)) as staging,
    ):
        exported = export_missions(what, options.out, staging, feedback)
        if options.conflicts:
            save_layer(exported.conflicts, options.conflicts, staging, styles.conflicts(), feedback)
    print(*(options.out / (file.name + settings.limits.extension) for file in exported.files), sep="\n")


def import_(options: Namespace, feedback: Feedback) -> None:
    reading = reading_options(options, feedback)
    with blaming("files"):
        paths = import_flights(options.files, feedback, options.max_speed_mps, options.clean, **reading)
    paths = as_stated(paths, options, feedback)
    write_out(paths, options, styles.flown(paths["drone"]), feedback, *options.files)
    print(f"{len(paths):,} paths, {paths['length_km'].sum():,.2f} km: {options.out}")


def update(options: Namespace, feedback: Feedback) -> None:
    mission = read_mission(options, "update", feedback)
    news = News(
        direction_deg=options.direction_deg,
        direction_confidence=options.direction_confidence,
        hypotheses=read_hypotheses_of(options, feedback),
        hours_missing=options.hours_missing,
        cut_at_reach=options.cut_at_reach,
        sources=Sources(osm_file=options.osm_file, server=Server.configured(options.overpass_url)),
    )
    news.require(has_paths=bool(options.paths))
    operation = remade(Operation.of(read_scenario(options, feedback), feedback), news, feedback)
    if options.paths:
        operation = _after_flights(operation, options, mission, feedback)
    with blaming("out"), staged(input_files(options, *options.paths, *news_files(options))) as staging:
        save_operation(operation, options.out, staging, feedback)
    lines = [*operation.describe(), f"Scenario: {options.out}"]
    print(json.dumps(operation.figures(), indent=2) if options.json else "\n".join(lines))


def _after_flights(operation: Operation, options: Namespace, mission: Mission, feedback: Feedback) -> Operation:
    source = ", ".join(split_name(name)[0].name for name in options.paths)
    paths = read_flown(options, feedback)
    return operation.after(paths, mission, source, feedback)


def coverage(options: Namespace, feedback: Feedback) -> None:
    mission = read_mission(options, "coverage", feedback)
    operation = Operation.of(read_scenario(options, feedback), feedback)
    paths = read_flown(options, feedback) if options.paths else None
    covered = coverage_of(operation, paths, mission, feedback)
    gaps = gaps_of(covered, options.enough_pod)
    gaps_file = options.gaps or options.out.with_name(f"{options.out.stem}-gaps.gpkg")
    with staged(input_files(options, *options.paths)) as staging:
        with blaming("out"):
            save_pod(covered, options.out, staging)
        with blaming("gaps"):
            save_layer(gaps, gaps_file, staging, styles.gaps(gaps["cause"]), feedback)
    if options.json:
        rows = json.loads(gaps.drop(columns="geometry").to_json(orient="records"))
        print(json.dumps({"cumulative_pos": covered.success, "gaps": rows}, indent=2))
    else:
        print(*describe_coverage(covered), *describe_gaps(gaps), f"POD: {options.out}", f"Gaps: {gaps_file}", sep="\n")


def rank(options: Namespace, feedback: Feedback) -> None:
    operation = Operation.of(read_scenario(options, feedback), feedback)
    with blaming("segments"):
        segments = read_segments(*split_name(options.segments), feedback)
        table = rank_segments(operation, segments, options.name_field, options.rank_by, feedback)
    if options.out:
        write_out(table, options, styles.segments(), feedback, options.segments)
    print(*describe_segments(table), sep="\n")
