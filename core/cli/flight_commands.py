"""These commands export missions, and take in what was flown."""

from __future__ import annotations

import json
from argparse import Namespace

from ..values.errors import InputError, blaming
from ..values.feedback import SILENT, Feedback
from ..values.parameters import assignments, case, flights, maps, planning
from ..values.parameters import export as export_options
from ..values.parameters.kinds import File
from ..values.parameters.mission import mission_parameters
from ..values.server import Server
from .command import JSON, SCENARIO, command, layer_output, output, print_result
from .options import listed, values_of

_CONFLICTS = File(key="conflicts", help="A line layer to write, of where drones come too near each other.")
_FOR_CALTOPO = ("paths", "scenario", "assignments", "onto", "format", "out")
_FORMAT = export_options.FORMAT.replace(
    choices=(*export_options.FORMAT.names, "caltopo"),
    help=f"{export_options.FORMAT.help} caltopo: the whole search as one map, which needs the scenario.",
)


@command(
    "write a mission file for each sortie",
    "exportmission",
    [
        planning.PATHS,
        maps.MAP.replace_in_command(
            flags=(), required=False, help="For its elevation and hazards, and the score before and after thinning."
        ),
        export_options.ELEVATION,
        export_options.ELEVATION_UNIT,
        maps.ELEVATION_CRS,
        export_options.NO_FLY,
        maps.HAZARDS,
        *mission_parameters("export"),
        _CONFLICTS,
        _FORMAT,
        *(each for each in export_options.SETTINGS if each.key != _FORMAT.key),
        assignments.ASSIGNMENTS.replace(help="For CalTopo: those of the teams on foot and dogs."),
        export_options.ONTO,
        output("DIR", "The folder for the files."),
    ],
)
def export(options: Namespace, feedback: Feedback) -> None:
    from ..jobs.exporting import export_mission
    from ..jobs.outputs import save_frame, staged_outputs
    from ..reports import styles
    from .reading import protected_files, read_mission, read_scenario

    if options.format == "caltopo":
        return _export_caltopo(options, feedback)
    for key in ("assignments", "onto"):
        if getattr(options, key):
            raise InputError("This counts only for the format caltopo. Choose that, or leave it out.", key)
    inputs = protected_files(options, *options.paths, *listed(options.no_fly), options.elevation)
    with staged_outputs(inputs=inputs) as staging:
        files = export_mission(
            options.paths,
            options.out,
            mission=read_mission(options, "export", feedback),
            scenario=read_scenario(options, feedback) if options.scenario else None,
            **values_of(
                options,
                [export_options.NO_FLY, export_options.ELEVATION, export_options.ELEVATION_UNIT, maps.ELEVATION_CRS],
            ),
            **values_of(options, export_options.SETTINGS),
            hazards=options.hazards,
            staging=staging,
            feedback=feedback,
        )
        if options.conflicts:
            save_frame(files.exported.conflicts, options.conflicts, styles.conflicts(), "conflicts", staging, feedback)
    return print(*files, sep="\n")


def _export_caltopo(options: Namespace, feedback: Feedback) -> None:
    from ..jobs.caltopo import export_caltopo
    from ..jobs.outputs import staged_outputs
    from .reading import protected_files, read_scenario

    for each in (parameter.on_command_line() for parameter in export.parameters):
        if each.key not in _FOR_CALTOPO and getattr(options, each.key) not in (None, [], each.default):
            raise InputError("CalTopo's map has the paths as they are, so this does not count. Leave it out.", each.key)
    if not options.scenario:
        raise InputError("CalTopo's map needs the IPP, the clues and the probability. Give the scenario.", "scenario")
    is_file = options.out.suffix.lower() in (".json", ".geojson")
    file = options.out if is_file else options.out / "caltopo.json"
    with staged_outputs("out", protected_files(options, *options.paths, options.onto)) as staging:
        scenario = read_scenario(options, feedback)
        export_caltopo(
            scenario, file, options.paths, options.assignments, onto=options.onto, staging=staging, feedback=feedback
        )
    print(file)


@command(
    "read the tracks, clues and assignments of CalTopo's export",
    "importcaltopo",
    [
        export_options.CALTOPO,
        export_options.MAP_SO_FAR,
        export_options.PLAN_OF_TRACKS,
        output("DIR", "The folder for tracks.gpkg, clues.gpkg, assignments.gpkg and sorties.gpkg."),
    ],
)
def caltopo(options: Namespace, feedback: Feedback) -> None:
    from ..jobs.caltopo import read_caltopo, save_caltopo_layers
    from ..jobs.outputs import staged_outputs
    from .reading import protected_files, read_scenario

    scenario = read_scenario(options, feedback) if options.scenario else None
    back = read_caltopo(options.file, scenario, options.paths or None, feedback=feedback)
    with staged_outputs("out", protected_files(options, options.file, *listed(options.paths))) as staging:
        save_caltopo_layers(back, options.out, staging, feedback)
    print_result([back.describe(), f"Layers: {options.out}"], feedback)


@command(
    "turn mission files and flight logs into a path layer",
    "importflights",
    [
        File(key="files", flags=None, repeatable=True, help="Mission files and flight logs."),
        flights.MAX_SPEED_MPS,
        flights.CLEAN,
        *flights.READING,
        *flights.STATED,
        assignments.WALKERS,
        layer_output("line"),
    ],
)
def import_(options: Namespace, feedback: Feedback) -> None:
    from ..jobs.flights import describe_flights, read_flights
    from ..jobs.sorties import colour_order
    from ..reports import styles
    from .reading import write_out

    values = values_of(options, [flights.MAX_SPEED_MPS, flights.CLEAN, *flights.READING, *flights.STATED])
    paths = read_flights(options.files, **values, team=options.team, feedback=feedback)
    write_out(paths, options, styles.flown(colour_order(paths, options.plan, SILENT)), feedback, *options.files)
    print(f"{describe_flights(paths)}: {options.out}")


@command(
    "make the map that remains after a search that found nobody, or add a clue",
    "updateprobability",
    [
        *SCENARIO,
        case.FLOWN,
        *assignments.SEARCHED_ON_FOOT,
        *case.NEW_DIRECTION,
        *case.CLUES_AND_TIME,
        *case.DATA_FOR_UPDATE,
        *flights.READING,
        *flights.STATED,
        *mission_parameters("update"),
        JSON,
        output("DIR", "The new scenario folder."),
    ],
)
def update(options: Namespace, feedback: Feedback) -> None:
    from .. import Operation
    from ..jobs.named_files import split_name
    from ..jobs.outputs import staged_outputs
    from ..jobs.scenarios import save_scenario
    from ..jobs.sources import Servers
    from ..jobs.updates import update_scenario
    from .reading import protected_files, read_flown, read_mission, read_scenario

    mission = read_mission(options, "update", feedback)
    updated = update_scenario(
        read_scenario(options, feedback),
        read_flown(options, mission, feedback) if options.paths else None,
        mission,
        **values_of(options, [*assignments.SEARCHED_ON_FOOT, *case.NEW_DIRECTION, *case.CLUES_AND_TIME]),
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
    print_result([json.dumps(operation.figures(), indent=2)] if options.json else lines, feedback)


@command(
    "map the POD so far, and the gaps that matter",
    "coveragemap",
    [
        *SCENARIO,
        flights.FLOWN_SINCE,
        *assignments.SEARCHED_ON_FOOT,
        *flights.READING,
        *flights.STATED,
        *mission_parameters("coverage"),
        flights.ENOUGH_POD,
        File(key="gaps", help="A polygon layer to write, of the gaps.", if_empty="NAME-gaps.gpkg beside the raster"),
        JSON,
        output("FILE", "The POD by cell, as a GeoTIFF."),
    ],
)
def coverage(options: Namespace, feedback: Feedback) -> None:
    from ..jobs.coverage import coverage_map, describe_coverage, describe_gaps, save_pod
    from ..jobs.outputs import save_frame, staged_outputs
    from ..reports import styles
    from .reading import protected_files, read_flown, read_mission, read_scenario

    mission = read_mission(options, "coverage", feedback)
    covered = coverage_map(
        read_scenario(options, feedback),
        read_flown(options, mission, feedback) if options.paths else None,
        mission,
        **values_of(options, assignments.SEARCHED_ON_FOOT),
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
        print_result([json.dumps({"cumulative_pos": covered.cumulative_pos, "gaps": rows}, indent=2)], feedback)
    else:
        print(*describe_coverage(covered), *describe_gaps(gaps), f"POD: {options.out}", f"Gaps: {gaps_file}", sep="\n")


@command(
    "rank search segments",
    "ranksegments",
    [
        *SCENARIO,
        flights.SEGMENTS,
        flights.NAME_FIELD,
        flights.RANK_BY,
        layer_output("polygon").replace(required=False),
    ],
)
def rank(options: Namespace, feedback: Feedback) -> None:
    from ..jobs.coverage import describe_segments, rank_segments
    from ..reports import styles
    from .reading import read_scenario, write_out

    table = rank_segments(
        read_scenario(options, feedback),
        **values_of(options, [flights.SEGMENTS, flights.NAME_FIELD, flights.RANK_BY]),
        feedback=feedback,
    )
    if options.out:
        write_out(table, options, styles.segments(), feedback, options.segments)
    print(*describe_segments(table), sep="\n")
