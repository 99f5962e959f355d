"""These functions read the options that several commands share, and write a command's layer."""

from __future__ import annotations

from argparse import Namespace
from dataclasses import replace
from pathlib import Path

import geopandas as gpd

from .. import Mission, Scenario
from ..jobs.arguments import flown_paths
from ..jobs.missions import aircraft_files, mission_of
from ..jobs.outputs import input_files, save_frame, staged_outputs
from ..jobs.scenarios import load_scenario
from ..values.feedback import Feedback
from ..values.parameters import flights
from ..values.parameters.mission import mission_parameters
from .options import listed, values_of


def read_mission(options: Namespace, step: str, feedback: Feedback) -> Mission:
    """Return the mission that the options of a step give."""
    return mission_of(values_of(options, mission_parameters(step)), feedback)


def read_scenario(options: Namespace, feedback: Feedback) -> Scenario:
    """Return the scenario that the command names, cut to its size if the command takes one."""
    return load_scenario(options.scenario, getattr(options, "size", None), ipp=options.ipp, feedback=feedback)


def read_flown(options: Namespace, feedback: Feedback) -> gpd.GeoDataFrame:
    """Return the paths, read and completed as the options say."""
    return flown_paths(options.paths, **values_of(options, [*flights.READING, *flights.STATED]), feedback=feedback)


def protected_files(options: Namespace, *names: str | Path | None) -> list[Path]:
    """Return the files that no output may replace: those named, the scenarios', and the tables of the equipment."""
    given = vars(options)
    files = input_files(
        [*names, given.get("plan"), *listed(given.get("keep_within"))], [given.get("scenario"), given.get("searched")]
    )
    return files + aircraft_files([*listed(given.get("aircraft")), *listed(given.get("camera"))])


def write_out(
    frame: gpd.GeoDataFrame, options: Namespace, style: str, feedback: Feedback, *inputs: str | Path | None
) -> None:
    """Write a layer to the file of --out, unless that is one of the `inputs` or of the command's other files."""
    with staged_outputs("out", protected_files(options, *inputs)) as staging:
        save_frame(frame, options.out, style, "out", staging, feedback)


def with_progress(feedback: Feedback) -> Feedback:
    """Return feedback that prints each tenth of the progress."""
    tenths = {0}

    def on_progress(share: float) -> None:
        if int(share * 10) not in tenths:
            tenths.add(int(share * 10))
            feedback.info(f"{int(share * 10) * 10}%")

    return replace(feedback, on_progress=on_progress)
