"""The options that several commands share."""

from __future__ import annotations

from argparse import ArgumentParser
from pathlib import Path

from ..flight.mission import Mission
from ..values.vocabulary import CONVENTIONS, FOLDER_FORMATS, OBJECTIVES, SIZES


def add_paths(command: ArgumentParser) -> None:
    meaning = "line layers in any CRS (FILE|LAYER chooses among several), mission files or flight logs"
    command.add_argument("paths", nargs="+", metavar="PATHS", help=meaning)


def add_pod(command: ArgumentParser, default: str | None) -> None:
    add = command.add_mutually_exclusive_group(required=default is None).add_argument
    add(
        "--pod", type=float, metavar="X", help="chance that one pass detects" + f" (default: {default})" * bool(default)
    )
    add("--sweep-width-m", type=float, metavar="X", help="the effective sweep width, in place of a POD")


def add_format(command: ArgumentParser) -> None:
    command.add_argument("--format", choices=FOLDER_FORMATS, default=FOLDER_FORMATS[0], help="(default: %(default)s)")


def add_conventions(command: ArgumentParser) -> None:
    meaning = "published reproduces the SAREnv authors' tables (default: %(default)s)"
    command.add_argument("--conventions", choices=CONVENTIONS, default=CONVENTIONS[0], help=meaning)


def add_optimising(command: ArgumentParser) -> None:
    meaning = "the score that the planner optimised maximises (default: %(default)s)"
    command.add_argument("--objective", choices=OBJECTIVES, default=OBJECTIVES[0], help=meaning)
    add_number(command, "--effort", 1.0, "multiplies its work")


def add_overlap(command: ArgumentParser) -> None:
    add_number(command, "--overlap", Mission.overlap, "share of a swath that the next track covers again")


def add_horizon(command: ArgumentParser) -> None:
    add_number(command, "--horizon-min", Mission.horizon_s / 60, "a find at this time counts 5%%")


def add_scenario(command: ArgumentParser, default_size: str | None) -> None:
    command.add_argument(
        "scenario", type=Path, metavar="SCENARIO", help="a scenario folder, a SAREnv folder or a raster"
    )
    if default_size:
        command.add_argument("--size", choices=SIZES, help=f"the ring to work in (default: {default_size})")
    command.add_argument("--ipp", metavar="POSITION", help="the IPP of a raster that records none")


def add_sensor(command: ArgumentParser) -> None:
    add_number(command, "--altitude-m", Mission.altitude_m, "height above the ground")
    add_number(command, "--fov-deg", Mission.fov_deg, "the camera's field of view")
    add_number(command, "--speed-mps", Mission.speed_mps, "ground speed")


def add_seed(command: ArgumentParser) -> None:
    command.add_argument("--seed", type=int, default=0, metavar="N", help="the same seed gives the same result")


def add_number(command: ArgumentParser, flag: str, default: float, meaning: str) -> None:
    command.add_argument(flag, type=float, default=default, metavar="X", help=f"{meaning} (default: {default:g})")


def add_out(command: ArgumentParser, metavar: str, meaning: str) -> None:
    command.add_argument("--out", type=Path, required=True, metavar=metavar, help=meaning)
