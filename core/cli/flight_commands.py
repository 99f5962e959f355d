"""The commands between a plan and the next one: export, import, update and rank."""

from __future__ import annotations

import json
from argparse import Namespace

from ..files.folders.earlier_searches import load_operation
from ..files.folders.scenarios import load_scenario
from ..files.staging import staged
from ..files.vectors.polygon_files import check_read_whole
from ..files.vectors.vector import save_layer
from ..flight.export_settings import ExportSettings
from ..operation.segments import describe_segments, rank_segments
from ..reports import styles
from ..values.errors import blaming
from ..values.feedback import Feedback
from ..values.parameters.fields import parameters_of
from ..values.parameters.mission import mission_parameters
from ..workflows.exporting import Export, export_missions
from ..workflows.importing import import_flights
from ..workflows.saving import save_operation
from .options import values_of
from .reading import (
    input_files,
    read_areas,
    read_file,
    read_mission,
    read_paths,
    read_scenario,
    reading_options,
    split_name,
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
    write_out(paths, options, styles.paths(paths["drone"]), feedback, *options.files)
    print(f"{len(paths):,} paths, {paths['length_km'].sum():,.2f} km: {options.out}")


def update(options: Namespace, feedback: Feedback) -> None:
    mission = read_mission(options, "update", feedback)
    operation = load_operation(options.scenario, read_scenario(options, feedback), feedback)
    source = ", ".join(split_name(name)[0].name for name in options.paths)
    operation = operation.after(read_paths(options.paths, feedback, options), mission, source, feedback)
    with blaming("out"), staged(input_files(options, *options.paths)) as staging:
        save_operation(operation, options.scenario, options.out, staging, feedback)
    lines = [*operation.describe(), f"Scenario: {options.out}"]
    print(json.dumps(operation.figures(), indent=2) if options.json else "\n".join(lines))


def rank(options: Namespace, feedback: Feedback) -> None:
    operation = load_operation(options.scenario, read_scenario(options, feedback), feedback)
    segments = read_file(options.segments, "Polygon", "segments")
    with blaming("segments"):
        check_read_whole(split_name(options.segments)[0])
        table = rank_segments(operation, segments, options.name_field, options.rank_by, feedback)
    if options.out:
        write_out(table, options, styles.segments(), feedback, options.segments)
    print(*describe_segments(table), sep="\n")
