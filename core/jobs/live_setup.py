"""A window's plans all share one setup: the map, the team and its zones."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import geopandas as gpd
import numpy as np
import shapely

from ..files.zones.reading import read_zones
from ..flight.airspace import launch_points, scene_of
from ..flight.layers.plan_fields import ELEVATION, LAUNCH
from ..flight.layers.plan_to_layer import mission_cells
from ..flight.mission import Mission
from ..flight.notes import to_plan_for
from ..flight.resource import Resource, check_plannable, has_aircraft, team_of
from ..flight.zone_layers import as_zones, zone_shapes
from ..flight.zones import NoFlyZones
from ..geo.arrays import Floats
from ..geo.projection import to_xy
from ..planning.launch_choice import with_chosen_launches
from ..probability.scenario import Scenario
from ..sensing.notes import ASSUMPTIONS, sensor_lines
from ..values.errors import InputError
from ..values.feedback import SILENT, Feedback
from ..values.position import Position, is_auto
from .live_day import darkness_refusal, wind_refusal
from .persons import sample_persons


@dataclass(frozen=True, kw_only=True, eq=False)
class Setup:
    """A setup is what all plans of a window are made for. As by default in the algorithms, the whole map is scored.

    Each resource of the `team` has a row of `launches`, and the `cells` that a line of its should record. `no_fly` is
    the part of the `zones` that binds the team, and the `zones_note` says which, unless all always do.

    In a wind that the team cannot fly in, the `refusal` says why. Such a setup is for still air, and serves only to
    take what was flown. If no drone has light, `darkness` says so: lines are scored, but nothing is planned. A setup
    that `starts_now` has the moment at which it was made as its start. The drones that have `failed` stay down.
    """

    scenario: Scenario
    mission: Mission
    team: tuple[Resource, ...]
    launches: Floats
    zones: NoFlyZones
    no_fly: shapely.Geometry | None
    zones_note: str
    persons: gpd.GeoDataFrame
    cells: list[dict[str, Any]]
    refusal: str = ""
    darkness: str = ""
    starts_now: bool = False
    failed: tuple[str, ...] = ()

    def check_flyable(self) -> None:
        """Refuse to go on in a wind that the team cannot fly in."""
        if self.refusal:
            raise InputError(self.refusal, "wind_mps")

    @property
    def names(self) -> list[str]:
        return [each.name for each in self.team]

    @property
    def why_grounded(self) -> str:
        """Return why no drone can search: the wind, the dark or their failures. Otherwise, return empty text."""
        if self.failed and all(each.is_on_foot or each.name in self.failed for each in self.team):
            return "All drones are marked as failed. Untick one under Failed on the page Fly, or add one."
        return self.refusal or self.darkness

    @property
    def mission_in_service(self) -> Mission:
        """Return the mission without the drones that have failed, unless nobody else is left."""
        indices = [index for index, name in enumerate(self.names) if name not in self.failed]
        return self.mission.part(indices) if self.failed and indices else self.mission

    @property
    def has_aircraft(self) -> bool:
        return has_aircraft(self.team)

    @property
    def range_km(self) -> float:
        """Return the most that the whole team can fly and walk."""
        return sum(each.range_m for each in self.team) / 1000

    @cached_property
    def fingerprint(self) -> str:
        """Return a short text that changes with the map, the day, the team and the zones.

        It stays when their files move, and when only the clock has gone on.
        """
        terrain = self.scenario.landscape.terrain
        passed_over = (ELEVATION, *LAUNCH, "start") if self.starts_now else (ELEVATION, *LAUNCH)
        cells = [{name: cell for name, cell in each.items() if name not in passed_over} for each in self.cells]
        budgets = [(each.sorties, each.budget_m) for each in self.team]
        settings = [cells, budgets, self.launches.round().tolist(), terrain and terrain.fingerprint, self.failed]
        return hashlib.sha256(json.dumps(settings).encode() + self.scenario.probability.tobytes()).hexdigest()[:16]

    def own_copies(self) -> tuple[Scenario, NoFlyZones | None]:
        """Return the scenario and any zones for one thread. Threads cannot share a shape that GEOS has prepared."""
        scenario = self.scenario
        if scenario.boundary is not None:
            scenario = replace(scenario, boundary=deepcopy(scenario.boundary))
        return scenario, deepcopy(self.zones) if self.zones.zones else None

    def launch_layer(self, word: str) -> gpd.GeoDataFrame | None:
        """Return a point for each resource that gets lines, or None if none of those is given a launch point.

        The first at each point is labelled with the `word` and, unless all start there, with the names of those who do.
        """
        planned = to_plan_for(self.mission, SILENT)
        with_lines = {planned.name_of(index) for index in range(planned.drones)}
        indices = [index for index, name in enumerate(self.names) if name in with_lines]
        if all(self.team[index].launch is None for index in indices):
            return None
        points = [tuple(xy) for xy in self.launches[indices].tolist()]
        labels = []
        for index, point in enumerate(points):
            names = ", ".join(self.names[at] for at, other in zip(indices, points, strict=True) if other == point)
            label = word if len(set(points)) == 1 else f"{word}: {names}"
            labels.append(label if points.index(point) == index else "")
        return gpd.GeoDataFrame({"label": labels}, geometry=shapely.points(points), crs=self.scenario.crs)

    def describe_sensor(self, index: int) -> tuple[str, str]:
        """Return the figures of a resource's camera or sweep, and the assumptions that they rest on."""
        return " ".join(sensor_lines(self.team[index % len(self.team)])), ASSUMPTIONS


def set_up(
    scenario: Scenario,
    mission: Mission,
    no_fly: Sequence[gpd.GeoDataFrame],
    starts_now: bool,
    feedback: Feedback,
    failed: Sequence[str] = (),
    tasked_from: Mapping[str, Position] | None = None,
) -> Setup:
    """Return the setup of a map, a mission and layers of zones, and refuse a team that cannot be planned for.

    A drone whose launch point is "auto" keeps the one that it was `tasked_from`.
    """
    if refusal := wind_refusal(mission):
        mission = replace(mission, wind_mps=None, wind_from_deg=None)
    check_plannable(team_of(mission))
    layers = [layer for layer in no_fly if len(layer)]
    darkness = darkness_refusal(mission, scenario)
    starts = {
        index: np.array(to_xy(tasked_from[each.name], scenario.crs))
        for index, each in enumerate(team_of(mission))
        if tasked_from and each.name in tasked_from and is_auto(each.launch)
    }
    chosen = with_chosen_launches(
        scenario, replace(mission, start=None) if darkness else mission, layers or None, None, feedback, starts
    )
    mission = replace(chosen, start=mission.start)
    team = team_of(mission)
    launches = launch_points(scenario, team, feedback)
    zones = as_zones(layers or None, scenario.crs, scene_of(scenario, launches), feedback)
    terrain = scenario.landscape.terrain
    return Setup(
        scenario=scenario,
        mission=mission,
        team=team,
        launches=launches,
        zones=zones,
        no_fly=zones.binding(team, launches, terrain),
        zones_note="" if zones.always_bind else zones.summary(team, launches, terrain, scenario.search_area),
        persons=sample_persons(scenario, feedback=feedback),
        cells=[
            {"drone": each.name, **mission_cells(each, launch, scenario.landscape, zones)}
            for each, launch in zip(team, launches, strict=True)
        ],
        refusal=refusal,
        darkness=darkness,
        starts_now=starts_now,
        failed=tuple(each.name for each in team if each.name in failed),
    )


def zone_layers(file: Path, feedback: Feedback) -> list[tuple[gpd.GeoDataFrame, int]]:
    """Return a file's zones as layers of points, lines or polygons, each with the dimension of its shapes."""
    return [layer for frame in read_zones(file, [], feedback) for layer in split_by_dimension(zone_shapes(frame))]


def split_by_dimension(frame: gpd.GeoDataFrame) -> list[tuple[gpd.GeoDataFrame, int]]:
    """Return a frame as layers of points, lines or polygons, each with the dimension of its shapes."""
    # A file in SQLite has no two fields that differ only in their letter case.
    shapes = frame.loc[:, ~frame.columns.str.lower().duplicated(keep="last")]
    dimensions = np.maximum(shapely.get_dimensions(shapes.geometry.to_numpy()), 0)
    return [(alike, int(dimension)) for dimension, alike in shapes.groupby(dimensions)]
