"""These jobs gather what the tasking sheets show of paths that come from no window. QGIS lays the sheets out."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import geopandas as gpd

from ..files.pdf_viewports import Viewport, add_viewports
from ..files.rasters.raster import write_geotiff
from ..files.scratch import scratch_folder
from ..flight.mission import Mission
from ..flight.notes import LEVEL_GROUND
from ..flight.violations import messages_of
from ..probability.scenario import Scenario
from ..reports.palette import line_colours
from ..values.feedback import Feedback
from .hazards import GivenHazards
from .live_maps import draw_base_map
from .live_tasking import Tasking
from .scores import score_paths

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
    paths: gpd.GeoDataFrame,
    mission: Mission,
    *,
    name: str,
    title: str,
    hazards: GivenHazards | None,
    no_other_hazards: bool,
    drone_field: str | None,
    feedback: Feedback,
) -> list[Tasking]:
    """Return a tasking for paths that are scored as `score_paths` does. The period follows the map's last search."""
    warnings: list[str] = []
    quiet = feedback.as_details().recording(warnings)
    score = score_paths(scenario, paths, mission, hazards=hazards, drone_field=drone_field, feedback=quiet)
    said_elsewhere = [LEVEL_GROUND, *messages_of(score.violations)]
    tasking = Tasking(
        score=score,
        name=name,
        colours=line_colours(score.plan.by_drone),
        notes=[text for text in dict.fromkeys(warnings) if text not in said_elsewhere],
        incident=title,
        period=len(scenario.origin.searches) + 1,
        no_other_hazards=no_other_hazards,
    )
    return [tasking]
