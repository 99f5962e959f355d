"""The commands and their options."""

from __future__ import annotations

import re
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

from ..flight.export_settings import AIRCRAFT, FORMATS, ExportSettings
from ..flight.mission import DEFAULT_RESERVE_PERCENT, Mission
from ..values.planners import planner_names
from ..values.product import PLANNING_AID, VERSION
from ..values.server import DEFAULT_URL
from ..values.vocabulary import (
    BASELINES,
    CLIMATES,
    DEFAULT_BACKGROUND_WEIGHT,
    DEFAULT_CELL_M,
    DEFAULT_MAX_SPEED_MPS,
    ELEVATION_UNITS,
    MODELS,
    RASTER_ROLES,
    SEGMENT_RANKS,
    SIZES,
    TAG_TABLES,
    TERRAINS,
    USER_NAMES,
)
from .options import (
    add_conventions,
    add_format,
    add_horizon,
    add_number,
    add_optimising,
    add_out,
    add_overlap,
    add_paths,
    add_pod,
    add_scenario,
    add_seed,
    add_sensor,
)
from .repeats import Several, Single

_POSITIONALS = ("scenario", "scenarios", "paths", "files", "segments")
_OPTION_OF = {
    **USER_NAMES,
    "cell_m": "cell",
    "osm_file": "osm",
    "tag_file": "tags",
    "planner_file": "planner",
    "features": "scenario",
}


class _Parser(ArgumentParser):
    """Takes “-33.9,18.4” for a value, and takes no abbreviated options, which new options would break."""

    def __init__(self, **settings: Any) -> None:
        super().__init__(allow_abbrev=False, **settings)
        self.register("action", None, Single)
        self._negative_number_matcher = re.compile(r"-\.?\d")


def parser() -> ArgumentParser:
    """The parser of all commands."""
    root = _Parser(prog="qsarenv", description="Plan and judge drone searches for lost people.", epilog=PLANNING_AID)
    root.add_argument("--version", action="version", version=f"qsarenv {VERSION}")
    commands = root.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, summary, add_options in (
        ("demo", "run the whole chain on the shipped sample", _demo),
        ("build", "build a scenario folder from OpenStreetMap data", _build),
        ("fit", "fit a lost-person profile to percentiles or past cases", _fit),
        ("sample", "sample lost persons", _sample),
        ("plan", "plan a path for each drone", _plan),
        ("score", "score any paths", _score),
        ("export", "write a mission file for each sortie", _export),
        ("import", "turn mission files and flight logs into a path layer", _import),
        ("update", "make the map that remains after a search that found nobody", _update),
        ("rank", "rank search segments", _rank),
        ("convert", "save a scenario as a folder of ours or of the SAREnv authors'", _convert),
        ("dataset", "build a scenario for each of many sites; run it again to resume", _dataset),
        ("benchmark", "run planners on many scenarios; run it again to resume", _benchmark),
    ):
        add_options(commands.add_parser(name, help=summary, description=f"{summary[0].upper()}{summary[1:]}."))
    return root


def label_of(parameter: str | None, options: Namespace) -> str | None:
    """What the user typed for one of core's parameters."""
    name = _OPTION_OF.get(parameter or "", parameter)
    plural = {"budget_km": "budgets_km"}.get(name or "", f"{name}s")
    name = next((each for each in (name, plural) if each and hasattr(options, each)), None)
    if name is None:
        return None
    return name.upper() if name in _POSITIONALS else f"--{name.replace('layers', 'layer').replace('_', '-')}"


def _demo(command: ArgumentParser) -> None:
    add_out(command, "DIR", "folder for the scenario, the plans and the report")


def _build(command: ArgumentParser) -> None:
    add = command.add_argument
    add(
        "--site",
        metavar="SITE",
        help="one of the paper's 60 sites, by number or name, in place of IPP, terrain and climate",
    )
    add("--ipp", metavar="POSITION", help='where the person was last seen: "47.11, 9.58", UTM or MGRS')
    _osm(command)
    add("--terrain", choices=TERRAINS, help="needed without --profile")
    add("--climate", choices=CLIMATES, help="needed without --profile")
    add("--profile", type=Path, metavar="FILE", help="a profile file, in place of terrain and climate")
    add("--radii-km", default="", metavar="LIST", help='own radii for 25, 50, 75 and 95%%, such as "0.5; 1; 2; 6"')
    _weights(command)
    _model(command)
    add("--area", action=Several, metavar="FILE", help="a polygon layer to search, in place of the circle")
    add("--layer", dest="layers", action="append", default=[], metavar="FILE", help="own features; may be repeated")
    add(
        "--classes",
        action=Several,
        default="",
        metavar="LIST",
        help='a class per layer, or pairs such as "trails=linear, Wald=woodland"',
    )
    add("--class-field", default="class", metavar="FIELD", help="holds each feature's class (default: %(default)s)")
    add("--no-osm", action="store_true", help="use own layers alone")
    add("--raster", metavar="FILE", help="an own raster")
    add("--raster-role", choices=RASTER_ROLES, default=RASTER_ROLES[0], help="what it is (default: %(default)s)")
    add_out(command, "DIR", "the scenario folder")


def _osm(command: ArgumentParser) -> None:
    add = command.add_argument
    add("--osm", type=Path, metavar="FILE", help="a .osm.pbf, .osm, .osm.gz or .osm.bz2 file (default: download)")
    add("--overpass-url", metavar="URL", help=f"the server (default: QSARENV_OVERPASS_URL, or {DEFAULT_URL})")
    add("--refresh", action="store_true", help="download again, whatever the cache holds")
    add(
        "--tags",
        default="default",
        metavar="TABLE",
        help=f"{' or '.join(TAG_TABLES)}, or a file (default: %(default)s)",
    )


def _model(command: ArgumentParser) -> None:
    command.add_argument(
        "--size", choices=SIZES, default="xlarge", help="the ring to build out to (default: %(default)s)"
    )
    add_number(command, "--cell", DEFAULT_CELL_M, "cell size in metres")
    command.add_argument("--model", choices=MODELS, default=MODELS[0], help="(default: %(default)s)")
    add_number(command, "--background-weight", DEFAULT_BACKGROUND_WEIGHT, "weight of unmapped land")


def _weights(command: ArgumentParser) -> None:
    command.add_argument(
        "--weights", action=Several, default="", metavar="LIST", help='own class weights, such as "road=20, water=2"'
    )
    command.add_argument("--weights-file", type=Path, metavar="FILE", help="a table with the columns class and weight")


def _fit(command: ArgumentParser) -> None:
    add = command.add_argument
    add("--percentiles", default="", metavar="LIST", help='km for 25, 50, 75 and 95%%, or pairs: "50=1.8; 95=9.9"')
    add("--cases", type=Path, metavar="FILE", help="a table of past cases, with distances or positions")
    add("--name", default="", help="who the profile describes")
    add("--source", default="", help="where the figures come from")
    add("--sample-size", type=int, metavar="N", help="the number of cases behind the percentiles")
    add("--climate", choices=CLIMATES, default=CLIMATES[0], help="gives the weights not named (default: %(default)s)")
    _weights(command)
    add("--report", type=Path, metavar="FILE", help="an HTML report with a plot of the fits")
    add_out(command, "FILE", "the profile, as CSV")


def _sample(command: ArgumentParser) -> None:
    add_scenario(command, "the whole map")
    command.add_argument("--count", type=int, default=100, metavar="N", help="number of persons (default: %(default)s)")
    command.add_argument("--from-features", action="store_true", help="draw from the folder's features, not its map")
    add_number(command, "--uniform-share", 0.0, "share of the persons placed evenly, from 0 to 1")
    add_seed(command)
    add_out(command, "FILE", "point layer, in the format of its extension")


def _plan(command: ArgumentParser) -> None:
    add_scenario(command, "medium, or the whole map if it has no such ring or a polygon is searched")
    command.add_argument(
        "--planner", required=True, metavar="NAME", help=f"{', '.join(planner_names())}, or a Python file"
    )
    add_conventions(command)
    command.add_argument("--drones", type=int, default=Mission.drones, metavar="N", help="(default: %(default)s)")
    budget = command.add_mutually_exclusive_group().add_argument
    meaning = "distance per drone and sortie (default: %(default)g)"
    budget("--budget-km", type=float, default=Mission.budget_m / 1000, metavar="X", help=meaning)
    budget("--battery-min", type=float, metavar="X", help="minutes per battery, in place of a distance")
    add_number(command, "--reserve-percent", DEFAULT_RESERVE_PERCENT, "share of --battery-min that is not flown")
    add = command.add_argument
    add("--sorties", type=int, default=Mission.sorties, metavar="N", help="per drone (default: %(default)s)")
    add_number(command, "--turnaround-min", Mission.turnaround_s / 60, "time on the ground between sorties")
    add("--launch", action="append", metavar="POSITION", help="once for all, or once per drone (default: the IPP)")
    add("--return", dest="return_to_launch", action="store_true", help="end at the launch point, inside the budget")
    add("--no-fly", action=Several, metavar="FILE", help="polygons that no leg may enter; may be repeated")
    add_number(command, "--no-fly-margin-m", Mission.no_fly_margin_m, "distance to keep from them")
    add("--within", action=Several, metavar="FILE", help="polygons to search; may be repeated")
    add(
        "--after",
        action=Several,
        metavar="FILE",
        help="lines that drones fly first; the plan uses the budget that is left",
    )
    add(
        "--heading-deg",
        type=float,
        metavar="X",
        help="of lawnmower's tracks (default: fewest turns), or square's first leg",
    )
    add_optimising(command)
    add_horizon(command)
    add_sensor(command)
    add_overlap(command)
    add_seed(command)
    add_out(command, "FILE", "line layer, in the format of its extension")


def _score(command: ArgumentParser) -> None:
    add_scenario(command, "the whole map")
    add = command.add_argument
    add_paths(command)
    add("--persons", action=Several, metavar="FILE", help="a point layer of lost persons")
    add("--drone-field", metavar="FIELD", help="groups features into drones (default: each feature is one)")
    add_sensor(command)
    add_horizon(command)
    add_pod(command, "1")
    add_conventions(command)
    add("--json", action="store_true", help="print the figures as one JSON object")


def _export(command: ArgumentParser) -> None:
    add, usual = command.add_argument, ExportSettings()
    add_paths(command)
    add("--format", choices=FORMATS, required=True)
    add("--scenario", type=Path, metavar="SCENARIO", help="a map, for the score before and after thinning")
    add("--elevation", "--dem", metavar="FILE", help="a raster of heights above sea level, for the drones to follow")
    add("--elevation-unit", choices=ELEVATION_UNITS, help="of its heights (default: as the file says, or else m)")
    add("--no-fly", action=Several, metavar="FILE", help="polygons that thinning must not cut into; may be repeated")
    add(
        "--launch",
        action=Several,
        metavar="POSITION",
        help="once for all, or once per drone (default: each path's first vertex)",
    )
    for flag in ("--altitude-m", "--speed-mps", "--fov-deg", "--no-fly-margin-m"):
        add(flag, type=float, metavar="X", help="(default: as planned)")
    add_number(command, "--tolerance-m", usual.tolerance_m, "how far the thinned path may lie from the plan")
    add_number(command, "--height-tolerance-m", usual.height_tolerance_m, "how far the height above ground may stray")
    add_number(command, "--ceiling-m", usual.ceiling_m, "height above ground that gets a warning")
    add("--max-waypoints", type=int, metavar="N", help="per file (default: the format's limit)")
    add("--aircraft", choices=AIRCRAFT, default=usual.aircraft, help="for wpml (default: %(default)s)")
    add_out(command, "DIR", "folder for the files")


def _import(command: ArgumentParser) -> None:
    command.add_argument("files", type=Path, nargs="+", metavar="FILE", help="mission files and flight logs")
    add_number(command, "--max-speed-mps", DEFAULT_MAX_SPEED_MPS, "a faster leg of a track is a jump")
    command.add_argument("--no-clean", dest="clean", action="store_false", help="keep jumps and holes in the record")
    add_out(command, "FILE", "line layer, in the format of its extension")


def _update(command: ArgumentParser) -> None:
    add_scenario(command, None)
    add_paths(command)
    add_pod(command, None)
    add_sensor(command)
    command.add_argument("--json", action="store_true", help="print the figures as one JSON object")
    add_out(command, "DIR", "the new scenario folder")


def _rank(command: ArgumentParser) -> None:
    add_scenario(command, None)
    add = command.add_argument
    add("segments", metavar="SEGMENTS", help="a polygon layer, or CalTopo's export")
    add("--name-field", default="", metavar="FIELD", help="(default: title or name)")
    add(
        "--rank-by",
        choices=SEGMENT_RANKS,
        default=SEGMENT_RANKS[0],
        help="density is POA per km² (default: %(default)s)",
    )
    add("--out", type=Path, metavar="FILE", help="polygon layer, in the format of its extension")


def _convert(command: ArgumentParser) -> None:
    add_scenario(command, "the whole map")
    add_format(command)
    add_out(command, "DIR", "the new folder")


def _dataset(command: ArgumentParser) -> None:
    add = command.add_argument
    add("--sites", action=Several, default="", metavar="LIST", help='of the paper\'s 60, such as "1-5, Davos" or "all"')
    add(
        "--points",
        action=Several,
        metavar="FILE",
        help="own sites: a point layer, perhaps with the fields name, terrain and climate",
    )
    add("--terrain", choices=TERRAINS, default=TERRAINS[0], help="for points without one (default: %(default)s)")
    add("--climate", choices=CLIMATES, default=CLIMATES[0], help="for points without one (default: %(default)s)")
    add("--profile", type=Path, metavar="FILE", help="a profile file for all sites")
    _osm(command)
    _model(command)
    add_format(command)
    add_out(command, "DIR", "gets a folder per site")


def _benchmark(command: ArgumentParser) -> None:
    add = command.add_argument
    add("scenarios", type=Path, nargs="+", metavar="SCENARIO", help="a scenario, or a folder of scenario folders")
    add(
        "--planners",
        action=Several,
        default=",".join(BASELINES),
        metavar="LIST",
        help="names or Python files (default: %(default)s)",
    )
    add("--sizes", "--size", action=Several, default="medium", metavar="LIST", help="(default: %(default)s)")
    add(
        "--drones",
        action=Several,
        default=str(Mission.drones),
        metavar="LIST",
        help="team sizes (default: %(default)s)",
    )
    add(
        "--budgets-km",
        "--budget-km",
        action=Several,
        default="20",
        metavar="LIST",
        help="per drone (default: %(default)s)",
    )
    add("--seeds", type=int, default=1, metavar="N", help="run with the seeds 0 to N - 1 (default: %(default)s)")
    add("--count", type=int, default=100, metavar="N", help="lost persons per run (default: %(default)s)")
    add_sensor(command)
    add_overlap(command)
    add_horizon(command)
    add_optimising(command)
    add_conventions(command)
    add("--authors-table", action="store_true", help="also write a table with the SAREnv authors' column names")
    add("--workers", type=int, metavar="N", help="processes (default: one per core)")
    add("--scheduler", metavar="ADDRESS", help="a running Dask scheduler to use instead")
    add_out(command, "DIR", "folder for the tables and the report")
