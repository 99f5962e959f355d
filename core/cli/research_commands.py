"""These commands convert scenarios, and make datasets and benchmarks of them."""

from __future__ import annotations

from argparse import Namespace

from ..values.feedback import Feedback
from ..values.parameters import maps, planning
from ..values.parameters.kinds import File, Text
from ..values.parameters.mission import mission_parameters
from ..values.server import Server
from .command import SCENARIO, command, output
from .options import listed, values_of, words_of


@command(
    "save a scenario as a folder of ours or of the SAREnv authors'",
    "exportscenario",
    [
        *SCENARIO,
        maps.SEARCH_SIZE,
        maps.FOLDER_FORMAT,
        maps.ELEVATION.replace_in_command(if_empty="the scenario's own"),
        maps.ELEVATION_UNIT,
        maps.ELEVATION_CRS,
        maps.CANOPY.replace_in_command(if_empty="the scenario's own"),
        maps.CANOPY_UNIT,
        maps.CANOPY_URL,
        maps.HAZARDS.replace_in_command(
            metavar="FILE|download|none", help=f"{maps.HAZARDS.command['help']} download takes them from Overpass."
        ),
        maps.OVERPASS_URL,
        output("DIR", "The new folder, or with --elevation, --canopy or --hazards the scenario's own."),
    ],
)
def convert(options: Namespace, feedback: Feedback) -> None:
    from ..jobs.scenarios import convert_scenario
    from ..jobs.sources import Servers

    convert_scenario(
        options.scenario,
        options.out,
        **values_of(options, [maps.IPP, maps.SEARCH_SIZE, maps.FOLDER_FORMAT]),
        **values_of(options, [*maps.ELEVATION_OPTIONS, maps.CANOPY, maps.CANOPY_UNIT, maps.HAZARDS]),
        servers=Servers(overpass=Server.configured(options.overpass_url), canopy_url=options.canopy_url),
        feedback=feedback,
    )
    print(f"Scenario: {options.out}")


@command(
    "build a scenario for each of many sites; run it again to resume",
    "builddataset",
    [*maps.DATASET, *maps.ELEVATION_OPTIONS, *maps.CANOPY_OPTIONS, output("DIR", "Gets a folder per site.")],
)
def dataset(options: Namespace, feedback: Feedback) -> None:
    from ..jobs.datasets import build_dataset
    from ..jobs.named_files import read_files
    from .reading import read_map_data

    summary = build_dataset(
        options.out,
        sites=",".join(listed(options.sites)),
        points=read_files(options.points, "Point", "points"),
        **values_of(options, [maps.TERRAIN, maps.CLIMATE, maps.PROFILE, *maps.DATASET_SETTINGS]),
        **values_of(options, [maps.CANOPY, maps.CANOPY_UNIT]),
        **read_map_data(options),
        feedback=feedback,
    )
    print(f"{(summary['status'] == 'built').sum()} of {len(summary)} sites: {options.out}")


@command(
    "run planners on many scenarios; run it again to resume",
    "runbenchmark",
    [
        File(
            key="scenarios",
            flags=None,
            repeatable=True,
            metavar="SCENARIO",
            help="A scenario, or a folder of scenario folders.",
        ),
        planning.PLANNERS,
        planning.RINGS,
        planning.TEAM_SIZES,
        planning.BUDGETS_KM,
        planning.SEEDS,
        planning.COUNT,
        *mission_parameters("benchmark"),
        planning.LAUNCH_OFFSET_M,
        planning.OBJECTIVE,
        planning.EFFORT,
        planning.RULES,
        planning.AUTHORS_TABLE,
        planning.SAVE_PATHS,
        planning.WORKERS,
        Text(key="scheduler", default=None, metavar="ADDRESS", help="A running Dask scheduler to use instead."),
        output("DIR", "The folder for the tables, the figures and the report."),
    ],
)
def benchmark(options: Namespace, feedback: Feedback) -> None:
    from ..jobs.benchmarks import run_benchmark
    from .reading import read_mission

    result = run_benchmark(
        options.scenarios,
        words_of(options.planners),
        read_mission(options, "benchmark", feedback),
        sizes=words_of(options.sizes),
        drones=listed(options.team_sizes),
        budgets_km=listed(options.budgets_km),
        persons=options.count,
        **values_of(options, [*planning.BENCHMARKING, planning.WORKERS]),
        out=options.out,
        scheduler=options.scheduler,
        feedback=feedback,
    )
    print(*result.describe(), f"Conventions: {options.conventions}. Report: {result.report_file}", sep="\n")
