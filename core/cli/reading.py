"""These functions read the options that several commands share, and write a command's layer."""

from __future__ import annotations

from argparse import Namespace
from pathlib import Path
from typing import Any

import geopandas as gpd

from .. import Mission, Scenario
from ..jobs.flights import flown_paths
from ..jobs.missions import mission_of, tables_named_by
from ..jobs.outputs import input_files, save_frame, staged_outputs
from ..jobs.scenarios import load_scenario
from ..jobs.sources import Servers
from ..values.feedback import Feedback
from ..values.parameters import flights, maps
from ..values.parameters.mission import mission_parameters
from ..values.server import Server
from .options import listed, values_of


def read_mission(options: Namespace, step: str, feedback: Feedback) -> Mission:
    """Return the mission that the options of a step give."""
    stored = listed(vars(options).get("scenario"))
    return mission_of(values_of(options, mission_parameters(step)), feedback, stored[0] if stored else None)


def read_scenario(options: Namespace, feedback: Feedback) -> Scenario:
    """Return the scenario that the command names, cut to its size if the command takes one."""
    given = vars(options)
    return load_scenario(options.scenario, given.get("size"), ipp=given.get("ipp"), feedback=feedback)


def read_flown(options: Namespace, mission: Mission, feedback: Feedback) -> gpd.GeoDataFrame:
    """Return the paths, read and completed as the options say."""
    values = values_of(options, [*flights.READING, *flights.STATED])
    return flown_paths(options.paths, **values, mission=mission, feedback=feedback)


def protected_files(options: Namespace, *names: str | Path | None) -> list[Path]:
    """Return the files that no output may replace: those named, the scenarios', and the team's tables."""
    given = vars(options)
    files = input_files(
        [
            *names,
            given.get("plan"),
            given.get("team"),
            *listed(given.get("assignments")),
            *listed(given.get("keep_within")),
            *listed(given.get("hazards")),
        ],
        [*listed(given.get("scenario")), given.get("searched")],
    )
    return files + tables_named_by([*listed(given.get("aircraft")), *listed(given.get("camera"))], given.get("team"))


def write_out(
    frame: gpd.GeoDataFrame, options: Namespace, style: str, feedback: Feedback, *inputs: str | Path | None
) -> None:
    """Write a layer to the file of --out, unless that is one of the `inputs` or of the command's other files."""
    with staged_outputs("out", protected_files(options, *inputs)) as staging:
        save_frame(frame, options.out, style, "out", staging, feedback)


def read_map_data(options: Namespace) -> dict[str, Any]:
    """Return the options of OpenStreetMap, the elevation and the servers, as keywords of a job."""

    servers = Servers(
        overpass=Server.configured(options.overpass_url, refresh=options.refresh),
        canopy_url=getattr(options, "canopy_url", None),
        refresh=options.refresh,
    )
    return {"osm": options.osm_file, "servers": servers, **values_of(options, [maps.TAGS, *maps.ELEVATION_OPTIONS])}


def read_own_layers(options: Namespace) -> dict[str, Any]:
    """Return the options of the user's own layers, as keywords of a job."""
    return {
        "use_osm": not options.no_osm,
        "layers": options.layers,
        "classes": "\n".join(listed(options.classes)),
        "class_field": options.class_field,
    }
