"""These commands rank the sites to launch from, and draw the ground in their reach."""

from __future__ import annotations

from argparse import Namespace

from ..values.feedback import Feedback
from ..values.parameters import district as districts
from ..values.parameters import launch as launching
from ..values.parameters import maps, planning
from ..values.parameters.kinds import File
from ..values.parameters.mission import mission_parameters
from .command import SCENARIO, command, layer_output
from .options import listed, values_of


@command(
    "rank launch sites by what the team would find from each",
    "launchsites",
    [
        maps.MAP.replace_in_command(
            repeatable=True, help="A scenario folder or a raster, or several.", if_empty="those of --district"
        ),
        *SCENARIO[1:],
        maps.SEARCH_SIZE,
        districts.DISTRICT,
        districts.WEIGHT_FIELD,
        launching.WEIGHTS,
        launching.CANDIDATES,
        *mission_parameters("sites"),
        planning.NO_FLY,
        planning.WITHIN,
        maps.HAZARDS,
        File(key="bases", help="A point layer to write, with the best base for each scenario."),
        layer_output("point"),
    ],
)
def launch(options: Namespace, feedback: Feedback) -> None:
    from ..jobs.district_index import District
    from ..jobs.launching import describe_sites, rank_bases, scenarios_to_rank
    from ..jobs.outputs import input_files, save_frame, staged_outputs
    from ..jobs.scenarios import load_scenario
    from ..reports import styles
    from .reading import protected_files, read_mission

    given = [load_scenario(each, options.size, ipp=options.ipp, feedback=feedback) for each in options.scenario]
    scenarios = scenarios_to_rank(given, options.district)
    sites, bases = rank_bases(
        scenarios,
        read_mission(options, "sites", feedback),
        **values_of(options, [launching.CANDIDATES, launching.WEIGHTS, planning.NO_FLY, planning.WITHIN, maps.HAZARDS]),
        **values_of(options, [districts.WEIGHT_FIELD, maps.SEARCH_SIZE]),
        feedback=feedback,
    )
    inputs = protected_files(options, options.candidates, *listed(options.no_fly), *listed(options.within))
    if isinstance(scenarios, District):
        inputs += input_files([scenarios.file], scenarios.maps())
    with staged_outputs("out", inputs) as staging:
        save_frame(sites, options.out, styles.launch_sites(), "out", staging, feedback)
        if options.bases:
            save_frame(bases, options.bases, styles.best_bases(), "bases", staging, feedback)
    print(*describe_sites(sites, bases), f"{len(sites):,} sites: {options.out}", sep="\n")


@command(
    "draw the ground that a launch point can reach",
    "launchreach",
    [
        *SCENARIO,
        maps.SEARCH_SIZE,
        launching.SITES,
        launching.BEST,
        *mission_parameters("reach"),
        planning.NO_FLY,
        maps.HAZARDS,
        layer_output("polygon"),
    ],
)
def reach(options: Namespace, feedback: Feedback) -> None:
    from ..jobs.launching import describe_reach, launch_reach
    from ..reports import styles
    from .reading import read_mission, read_scenario, write_out

    ground = launch_reach(
        read_scenario(options, feedback),
        read_mission(options, "reach", feedback),
        **values_of(options, [launching.SITES, launching.BEST, planning.NO_FLY, maps.HAZARDS]),
        feedback=feedback,
    )
    write_out(ground, options, styles.launch_reach(), feedback, options.sites, *listed(options.no_fly))
    print(*describe_reach(ground), f"Ground in reach: {options.out}", sep="\n")
