"""These commands plan, score, export and import paths. Each reads its options, calls core and writes the result."""

from __future__ import annotations

import json
from argparse import Namespace

from ..export.settings import ExportSettings
from ..files.planner_files import choose_planner
from ..files.staging import staged
from ..files.vectors.vector import save_layer
from ..flight.radio import NO_ELEVATION
from ..flight.violations import as_record
from ..jobs.exporting import Export, export_missions
from ..jobs.flights import read_flights
from ..jobs.named_files import read_areas, read_files, read_paths
from ..jobs.scenarios import load_scenario
from ..planning.planning import describe_paths, plan_paths
from ..reports import styles
from ..scoring.score import Score, describe_score
from ..scoring.scoring import score_paths
from ..values.errors import InputError, blaming
from ..values.feedback import Feedback
from ..values.parameters import flights
from ..values.parameters.fields import parameters_of
from ..values.parameters.mission import mission_parameters
from .options import listed, values_of
from .reading import (
    protected_files,
    read_flown,
    read_mission,
    read_scenario,
    write_out,
)


def plan(options: Namespace, feedback: Feedback) -> None:
    mission = read_mission(options, "plan", feedback)
    planner = choose_planner(options.planner).name
    scenario = read_scenario(options, feedback)
    paths = plan_paths(
        scenario,
        planner,
        mission,
        options.seed,
        no_fly=read_areas(options.no_fly, "no_fly", feedback),
        within=read_areas(options.within, "within", feedback),
        after=read_files(options.after, "LineString", "after"),
        conventions=options.conventions,
        objective=options.objective,
        effort=options.effort,
        heading_deg=options.heading_deg,
        feedback=feedback,
    )
    write_out(
        paths,
        options,
        styles.paths(paths["drone"]),
        feedback,
        *listed(options.no_fly),
        *listed(options.within),
        *listed(options.after),
    )
    print(f"{describe_paths(paths)}: {options.out}")


def score(options: Namespace, feedback: Feedback) -> None:
    mission = read_mission(options, "score", feedback)
    scenario = read_scenario(options, feedback)
    paths = read_flown(options, feedback)
    persons = read_files(options.persons, "Point", "persons")
    result = score_paths(
        scenario,
        paths,
        mission,
        persons,
        drone_field=options.drone_field,
        conventions=options.conventions,
        feedback=feedback,
    )
    _save_hazards(result, options, feedback)
    figures = result.summary() | {"violations": [as_record(each) for each in result.violations]}
    print(json.dumps(figures, indent=2) if options.json else "\n".join(describe_score(result)))


def _save_hazards(result: Score, options: Namespace, feedback: Feedback) -> None:
    """Write the layers of conflicts and of radio shadow, if they are asked for."""
    if options.radio_shadow and result.landscape.terrain is None:
        raise InputError(NO_ELEVATION, "radio_shadow")
    if options.radio_shadow and options.conflicts and options.radio_shadow.resolve() == options.conflicts.resolve():
        raise InputError("The conflicts are written to this file too. Give each layer its own.", "radio_shadow")
    if not (options.conflicts or options.radio_shadow):
        return
    with staged(protected_files(options, *options.paths, *listed(options.persons))) as staging:
        if options.conflicts:
            with blaming("conflicts"):
                save_layer(result.conflicts, options.conflicts, staging, styles.conflicts(), feedback)
        if options.radio_shadow:
            with blaming("radio_shadow"):
                save_layer(result.radio_shadow, options.radio_shadow, staging, styles.radio_shadow(), feedback)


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
        staged(protected_files(options, *options.paths, *listed(options.no_fly), options.elevation)) as staging,
    ):
        exported = export_missions(what, options.out, staging, feedback)
        if options.conflicts:
            save_layer(exported.conflicts, options.conflicts, staging, styles.conflicts(), feedback)
    print(*(options.out / (file.name + settings.limits.extension) for file in exported.files), sep="\n")


def import_(options: Namespace, feedback: Feedback) -> None:
    values = values_of(options, [flights.MAX_SPEED_MPS, flights.CLEAN, *flights.READING, *flights.STATED])
    paths = read_flights(options.files, **values, feedback=feedback)
    write_out(paths, options, styles.flown(paths["drone"]), feedback, *options.files)
    print(f"{len(paths):,} paths, {paths['length_km'].sum():,.2f} km: {options.out}")
