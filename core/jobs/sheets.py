"""These jobs gather what the tasking sheets show of paths that come from no window. QGIS lays the sheets out."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import geopandas as gpd

from ..files.pdf_viewports import Viewport, add_viewports
from ..files.rasters.raster import write_geotiff
from ..files.scratch import scratch_folder
from ..flight.layers.alternatives import alternatives_in, plan_field_of
from ..flight.layers.assignment_layer import has_only_assignments
from ..flight.mission import Mission
from ..flight.notes import LEVEL_GROUND
from ..flight.violations import messages_of
from ..probability.scenario import Scenario
from ..reports.palette import line_colours
from ..scoring.alternatives import PlanMessages, naming_plan
from ..values.errors import InputError, blaming
from ..values.feedback import Feedback
from .assignments import read_assignments
from .live_maps import draw_base_map
from .scores import score_paths
from .tasking import Tasking

__all__ = ["Backdrop", "Viewport", "add_viewports", "backdrop_of", "taskings_of"]


@dataclass(frozen=True)
class Backdrop:
    """A backdrop has the files that lie under a plan. The `base_map` has each source and style, the lowest first."""

    probability: Path
    base_map: dict[str, tuple[str, str]]


@contextmanager
def backdrop_of(scenario: Scenario, feedback: Feedback) -> Iterator[Backdrop]:
    """Yield a scenario's map and any base map as files, which are removed when the block ends."""
    with scratch_folder() as folder:
        file = folder / "probability.tif"
        write_geotiff(file, scenario.probability, scenario.grid, {})
        has_landmarks = scenario.features is not None or scenario.landscape.terrain is not None
        if not has_landmarks:
            feedback.warn("The sheets have no landmarks. For those, give the map in a scenario folder.")
        yield Backdrop(file, draw_base_map(scenario, folder, feedback.as_details()) if has_landmarks else {})


def taskings_of(
    scenario: Scenario,
    paths: gpd.GeoDataFrame | None,
    mission: Mission,
    *,
    name: str,
    title: str,
    description: str = "",
    assignments: gpd.GeoDataFrame | None = None,
    no_other_hazards: bool,
    plan_field: str | None,
    each_feature: bool,
    feedback: Feedback,
    **scoring: Any,
) -> list[Tasking]:
    """Return a tasking for the paths under this `name`, or one for each of their alternatives, the best first.

    `scoring` has keywords of `score_paths`. The period is the one after the map's last search. Without a `title`
    and a `description`, those of the map's record count. A search without drones may give its assignments as the paths.
    """
    if assignments is None and paths is not None and has_only_assignments(paths):
        paths, assignments = None, paths
    teams = read_assignments(scenario, assignments, mission, feedback=feedback)
    tasking_for = partial(
        Tasking,
        scenario=scenario,
        incident=title or scenario.record.incident,
        period=len(scenario.origin.searches) + 1,
        description=description or scenario.record.description,
        assignments=teams,
        no_other_hazards=no_other_hazards,
    )
    if paths is None:
        if not teams:
            raise InputError("There is nothing to print. Give paths, or assignments.", "paths")
        with blaming("assignments"):
            return [tasking_for(score=None, name="", colours={}, notes=())]

    plan_field = plan_field_of(paths, plan_field, each_feature)
    is_split = bool(plan_field or each_feature)
    layers = alternatives_in(paths, plan_field, each_feature) if is_split else {name: paths}
    apart = [f"one of {len(layers)} alternatives, checked as if the others were not flown"] if len(layers) > 1 else []
    messages = PlanMessages(feedback)
    taskings = []
    for done, (plan_name, layer) in enumerate(layers.items()):
        step = feedback.part(done / len(layers), (done + 1) / len(layers))
        warnings: list[str] = []
        step = (messages.of(plan_name, step) if is_split else step).recording(warnings)
        with naming_plan(plan_name) if is_split else nullcontext():
            score = score_paths(scenario, layer, mission, feedback=step, **scoring)
        said_elsewhere = [LEVEL_GROUND, *messages_of(score.violations)]
        notes = [*apart, *(text for text in warnings if text not in said_elsewhere)]
        colours = line_colours(score.plan.by_drone)
        with blaming("paths"):
            taskings.append(tasking_for(score=score, name=plan_name, colours=colours, notes=notes))
    messages.tell()
    return sorted(taskings, key=lambda each: -each.probability)
