"""These commands make, update and judge maps. Each reads its options, calls a job and shows the result."""

from __future__ import annotations

import json
from argparse import Namespace
from typing import Any

from .. import Operation
from ..jobs.base_maps import save_base_map
from ..jobs.building import Servers
from ..jobs.coverage import coverage_map, describe_coverage, describe_gaps, describe_segments, rank_segments, save_pod
from ..jobs.datasets import build_dataset
from ..jobs.maps import build_scenario, explain_cell
from ..jobs.named_files import read_files, split_name
from ..jobs.outputs import input_files, save_frame, staged_outputs
from ..jobs.persons import sample_persons
from ..jobs.scenarios import convert_scenario, save_scenario, stored_features
from ..jobs.updates import update_scenario
from ..jobs.validation import REPORT_FILE, validate_models
from ..reports import styles
from ..values.errors import blaming
from ..values.feedback import SILENT, Feedback
from ..values.parameters import case, flights, maps, planning
from ..values.server import Server
from .options import listed, values_of, words_of
from .reading import protected_files, read_flown, read_mission, read_scenario, with_progress, write_out


def build(options: Namespace, feedback: Feedback) -> None:
    scenario = build_scenario(
        options.ipp,
        **values_of(options, [maps.SITE, maps.SUBJECT, maps.TERRAIN, maps.CLIMATE, maps.PROFILE, maps.RADII_KM]),
        **values_of(options, [maps.WEIGHTS_FILE, maps.AREA, *maps.MODELLING, maps.RASTER, maps.RASTER_ROLE]),
        **values_of(options, [*case.DIRECTION, *case.CLUES_AND_TIME, maps.CANOPY, maps.CANOPY_UNIT]),
        **_map_data(options),
        **_own_layers(options),
        weights=", ".join(listed(options.weights)),
        searched=options.searched or None,
        feedback=feedback,
    )
    several = (options.area, options.layers, options.elevation, options.canopy, options.hypotheses, options.clues)
    names = [options.osm_file, options.raster, *(name for names in several for name in listed(names))]
    with staged_outputs("out", protected_files(options, *names)) as staging:
        save_scenario(scenario, options.out, staging=staging, feedback=feedback)
    print(f"Scenario: {options.out}")


def why(options: Namespace, feedback: Feedback) -> None:
    explanation = explain_cell(read_scenario(options, feedback), options.place, feedback=feedback)
    figures = {"probability": explanation.probability, "mean_probability": explanation.mean_probability}
    factors = explanation.factors.to_dict("records")
    print(json.dumps(figures | {"factors": factors}, indent=2) if options.json else explanation)


def sample(options: Namespace, feedback: Feedback) -> None:
    scenario = read_scenario(options, feedback)
    persons = sample_persons(
        scenario,
        **values_of(options, [planning.COUNT, planning.SEED, planning.UNIFORM_SHARE]),
        features=stored_features(options.scenario, scenario, feedback) if options.from_features else None,
        feedback=feedback,
    )
    write_out(persons, options, styles.persons(), feedback)
    print(f"{len(persons):,} persons: {options.out}")


def basemap(options: Namespace, feedback: Feedback) -> None:
    scenario = read_scenario(options, feedback)
    with staged_outputs(inputs=protected_files(options)) as staging:
        files = save_base_map(scenario, options.out, staging=staging, feedback=feedback)
    print(*files, sep="\n")


def convert(options: Namespace, feedback: Feedback) -> None:
    convert_scenario(
        options.scenario,
        options.out,
        **values_of(options, [maps.IPP, maps.SEARCH_SIZE, maps.FOLDER_FORMAT]),
        **values_of(options, [*maps.ELEVATION_OPTIONS, maps.CANOPY, maps.CANOPY_UNIT]),
        servers=Servers(canopy_url=options.canopy_url),
        feedback=feedback,
    )
    print(f"Scenario: {options.out}")


def dataset(options: Namespace, feedback: Feedback) -> None:
    summary = build_dataset(
        options.out,
        sites=",".join(listed(options.sites)),
        points=read_files(options.points, "Point", "points"),
        **values_of(options, [maps.TERRAIN, maps.CLIMATE, maps.PROFILE, *maps.DATASET_SETTINGS]),
        **values_of(options, [maps.CANOPY, maps.CANOPY_UNIT]),
        **_map_data(options),
        feedback=feedback,
    )
    print(f"{(summary['status'] == 'built').sum()} of {len(summary)} sites: {options.out}")


def update(options: Namespace, feedback: Feedback) -> None:
    mission = read_mission(options, "update", feedback)
    updated = update_scenario(
        read_scenario(options, feedback),
        read_flown(options, mission, feedback) if options.paths else None,
        mission,
        **values_of(options, [*case.NEW_DIRECTION, *case.CLUES_AND_TIME]),
        osm=options.osm_file,
        source=", ".join(split_name(name)[0].name for name in options.paths),
        servers=Servers(overpass=Server.configured(options.overpass_url)),
        feedback=feedback,
    )
    inputs = protected_files(options, *options.paths, *listed(options.hypotheses), *listed(options.clues))
    with staged_outputs("out", inputs) as staging:
        save_scenario(updated, options.out, staging=staging, feedback=feedback)
    operation = Operation.of(updated, SILENT)
    lines = [*operation.describe(), f"Scenario: {options.out}"]
    print(json.dumps(operation.figures(), indent=2) if options.json else "\n".join(lines))


def coverage(options: Namespace, feedback: Feedback) -> None:
    mission = read_mission(options, "coverage", feedback)
    covered = coverage_map(
        read_scenario(options, feedback),
        read_flown(options, mission, feedback) if options.paths else None,
        mission,
        enough_pod=options.enough_pod,
        feedback=feedback,
    )
    gaps = covered.gaps
    gaps_file = options.gaps or options.out.with_name(f"{options.out.stem}-gaps.gpkg")
    with staged_outputs(inputs=protected_files(options, *options.paths)) as staging:
        with blaming("out"):
            save_pod(covered, options.out, staging)
        save_frame(gaps, gaps_file, styles.gaps(gaps["cause"]), "gaps", staging, feedback)
    if options.json:
        rows = json.loads(gaps.drop(columns="geometry").to_json(orient="records"))
        print(json.dumps({"cumulative_pos": covered.cumulative_pos, "gaps": rows}, indent=2))
    else:
        print(*describe_coverage(covered), *describe_gaps(gaps), f"POD: {options.out}", f"Gaps: {gaps_file}", sep="\n")


def rank(options: Namespace, feedback: Feedback) -> None:
    table = rank_segments(
        read_scenario(options, feedback),
        **values_of(options, [flights.SEGMENTS, flights.NAME_FIELD, flights.RANK_BY]),
        feedback=feedback,
    )
    if options.out:
        write_out(table, options, styles.segments(), feedback, options.segments)
    print(*describe_segments(table), sep="\n")


def fit(options: Namespace, feedback: Feedback) -> None:
    from ..jobs.profiles import fit_profile  # it brings scipy.stats, which is slow to load

    values = values_of(options, maps.FITTING)
    values["weights"] = ", ".join(listed(options.weights))
    fitted = fit_profile(**values, feedback=feedback)
    with staged_outputs("out", input_files([options.cases, options.weights_file])) as staging:
        fitted.save(options.out, staging)
        if options.report:
            fitted.save_report(options.report, staging)
    print(f"Profile: {options.out}")


def validate(options: Namespace, feedback: Feedback) -> None:
    with staged_outputs(inputs=input_files([options.cases, options.profile, *options.layers])) as staging:
        validation = validate_models(
            options.cases,
            models=words_of(options.models),
            **values_of(options, [maps.PROFILE, *case.VALIDATING]),
            **_map_data(options),
            **_own_layers(options),
            out=options.out,
            staging=staging,
            feedback=with_progress(feedback),
        )
    if options.json:
        tables = {"summary": validation.summary(), "differences": validation.differences()}
        print(json.dumps({key: json.loads(each.to_json(orient="records")) for key, each in tables.items()}, indent=2))
    else:
        print(*validation.describe(), f"Report: {options.out / REPORT_FILE}", sep="\n")


def _map_data(options: Namespace) -> dict[str, Any]:
    """Return the options of OpenStreetMap, the elevation and the servers, as keywords of a job."""
    servers = Servers(
        overpass=Server.configured(options.overpass_url, refresh=options.refresh),
        canopy_url=getattr(options, "canopy_url", None),
        refresh=options.refresh,
    )
    return {"osm": options.osm_file, "servers": servers, **values_of(options, [maps.TAGS, *maps.ELEVATION_OPTIONS])}


def _own_layers(options: Namespace) -> dict[str, Any]:
    """Return the options of the user's own layers, as keywords of a job."""
    return {
        "use_osm": not options.no_osm,
        "layers": options.layers,
        "classes": "\n".join(listed(options.classes)),
        "class_field": options.class_field,
    }
