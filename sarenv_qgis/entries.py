"""A row of the leaderboard, with all that the window shows of it. It is computed off the main thread."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import geopandas as gpd
import pandas as pd
import shapely

from ..core.flight.airspace import launch_points, scene_of
from ..core.flight.height_profile import height_profile
from ..core.flight.layers.part_of_team import mission_of_layer
from ..core.flight.layers.plan_fields import ELEVATION, PLAN_FIELDS
from ..core.flight.layers.plan_from_layer import plan_from_layer
from ..core.flight.layers.plan_to_layer import mission_cells, sortie_layer
from ..core.flight.mission import Mission
from ..core.flight.plan import Plan
from ..core.flight.resource import Flight, Resource, team_of
from ..core.flight.team import Team
from ..core.flight.violations import Violation, summaries_of
from ..core.flight.zone_layers import as_zones
from ..core.flight.zones import NoFlyZones
from ..core.geo.arrays import Floats
from ..core.jobs.persons import sample_persons
from ..core.planning.comparison import differences
from ..core.planning.planning import plan_paths
from ..core.probability.scenario import Scenario
from ..core.scoring.bound import bound_over_time
from ..core.scoring.live import LiveScore
from ..core.scoring.overlays import legs_in_zones, over_budget, ways_home
from ..core.scoring.score import Score
from ..core.scoring.scoring import score_plan
from ..core.sensing.detection import outline
from ..core.sensing.searched import earlier_periods
from ..core.values.errors import SearchError
from ..core.values.feedback import SILENT, Feedback
from ..processing_provider.parameters.zone_sources import ZoneSource, zone_frames
from ..processing_provider.resources import tr
from ..processing_provider.runtime.layers import Records, from_frame, to_frame

_MOST_PAIRS = 6


@dataclass(frozen=True, kw_only=True, eq=False)
class Setup:
    """What all rows share. As in the algorithms' defaults, scores are on the whole map.

    For each drone, there is a row of `launches`, and the `cells` in which a line that is drawn records its mission.
    `no_fly` is the part of the `zones` that binds the team. The `zones_note` says which, unless all always do.
    The `fingerprint` changes with the map, the team, the launch points and the zones.
    """

    scenario: Scenario
    mission: Team
    launches: Floats
    zones: NoFlyZones
    no_fly: shapely.Geometry | None
    zones_note: str
    persons: gpd.GeoDataFrame
    bound: pd.DataFrame
    cells: list[dict[str, Any]]
    fingerprint: str

    def launch_layer(self) -> gpd.GeoDataFrame:
        """A point for each drone. Where several start, the first has the label."""
        places = [tuple(xy) for xy in self.launches.tolist()]
        labels = []
        for at, place in enumerate(places):
            drones = ", ".join(str(number) for number, other in enumerate(places, start=1) if other == place)
            label = tr("Launch") if len(set(places)) == 1 else tr("Launch {}").format(drones)
            labels.append(label if places.index(place) == at else "")
        return gpd.GeoDataFrame({"label": labels}, geometry=shapely.points(self.launches), crs=self.scenario.crs)


@dataclass(frozen=True, kw_only=True, eq=False)
class Entry:
    """`score` is None for a layer without lines. The shapes are WKB in the scenario's CRS.

    `mission` is that of the drones which have lines here. `notes` say how the plan differs from it, and what its
    score assumes. A plan that was tasked before the stage changed `is_out_of_date`.
    """

    name: str
    records: Records
    score: Score | None
    live: LiveScore
    mission: Team
    violations: Sequence[Violation] = ()
    notes: Sequence[str] = ()
    is_out_of_date: bool = False
    conflicts: gpd.GeoDataFrame | None = None
    radio_hidden_share: float | None = None
    swath: bytes = b""
    ways_home: bytes = b""
    excess: bytes = b""
    in_zones: bytes = b""
    out_of_sight: bytes = b""
    profiles: Sequence[pd.DataFrame] = ()

    @property
    def warnings(self) -> list[str]:
        """A few words on each thing that the user should know of the plan, the gravest first."""
        warnings = [tr("out of date")] if self.is_out_of_date else []
        if self.conflicts is not None and not self.conflicts.empty:
            warnings.append(tr("Drones {} could collide where the map is marked pink").format(pairs_in(self.conflicts)))
        others = [violation for violation in self.violations if violation.rule != "separation"]
        return [*warnings, *summaries_of(others), *self.notes]

    def flight_of(self, feature_id: int) -> Flight | None:
        """The last flight of this feature, if its drone flies no other after it."""
        last_flights = (flights[-1] for flights in self.live.plan.by_drone.values())
        return next((flight for flight in last_flights if self.records.ids[flight.row] == feature_id), None)


def set_stage(scenario: Scenario, mission: Team, no_fly: Sequence[ZoneSource], feedback: Feedback) -> Setup:
    launches = launch_points(scenario, team_of(mission), feedback)
    layers = [layer for layer in zone_frames(no_fly, feedback) if len(layer)]
    zones = as_zones(layers or None, scenario.crs, scene_of(scenario, launches), feedback)
    drones = [Resource.of(mission, place) for place in range(len(launches))]
    terrain = scenario.landscape.terrain
    cells = [
        mission_cells(drone, launch, scenario.landscape, zones) for drone, launch in zip(drones, launches, strict=True)
    ]
    return Setup(
        scenario=scenario,
        mission=mission,
        launches=launches,
        zones=zones,
        no_fly=zones.binding(drones, launches, terrain),
        zones_note="" if zones.always_bind else zones.summary(drones, launches, terrain, scenario.search_area),
        persons=sample_persons(scenario, feedback=feedback),
        bound=bound_over_time(scenario, mission),
        cells=cells,
        fingerprint=_fingerprint(scenario, mission, launches, cells),
    )


def _fingerprint(scenario: Scenario, mission: Team, launches: Floats, cells: Sequence[dict[str, Any]]) -> str:
    """Return a short text for all that a plan is made for. It stays the same when saving moves the map's files."""
    terrain = scenario.landscape.terrain
    team = [{name: cell for name, cell in each.items() if name != ELEVATION} for each in cells]
    distance_m = mission.budget_m if mission.has_distance_budget else None
    settings = [team, mission.sorties, distance_m, launches.round(2).tolist(), terrain and terrain.fingerprint]
    return hashlib.sha256(json.dumps(settings).encode() + scenario.probability.tobytes()).hexdigest()[:16]


def first_plan(setup: Setup, feedback: Feedback) -> Records | None:
    """What the planner optimised has after a moment. Its full run reports whatever is wrong with the mission."""
    previews: list[gpd.GeoDataFrame] = []
    until_then = replace(feedback, warn=SILENT.warn, is_cancelled=lambda: bool(previews) or feedback.is_cancelled())
    with suppress(SearchError):
        plan_paths(
            setup.scenario,
            "optimised",
            setup.mission,
            no_fly=setup.zones,
            preview=previews.append,
            feedback=until_then,
        )
    return from_frame(previews[0], "LineString") if previews else None


def make_entry(name: str, records: Records, setup: Setup, tasked_for: str | None, feedback: Feedback) -> Entry:
    """A layer is flown as it records; the dock's mission serves for what it does not.

    `tasked_for` is the fingerprint of the stage on which mission files were made of the plan, if it is a planner's.
    """
    scenario = setup.scenario
    frame = to_frame(records)
    mission = mission_of_layer(setup.mission, frame)
    if (frame.geometry.isna() | frame.geometry.is_empty).all():
        nothing = Plan(crs=scenario.crs, flights=(), zones=setup.no_fly, all_zones=setup.zones)
        return Entry(
            name=name, records=records, score=None, live=LiveScore(scenario, nothing, mission), mission=mission
        )

    warnings: list[str] = []
    noting = replace(feedback, warn=warnings.append)
    plan = _plan_on(setup, frame, noting)
    score = score_plan(scenario, plan, mission, setup.persons, "exact", noting)
    return Entry(
        name=name,
        records=records,
        score=score,
        live=LiveScore(scenario, plan, mission, feedback),
        mission=mission,
        violations=score.violations,
        notes=[*_differences(plan, mission, setup), *warnings],
        is_out_of_date=tasked_for not in (None, setup.fingerprint),
        conflicts=score.conflicts if plan.has_aircraft else None,
        radio_hidden_share=score.radio_hidden_share,
        swath=outline(plan.flights, rough=True, landscape=scenario.landscape).wkb,
        ways_home=shapely.MultiLineString(ways_home(plan.flights)).wkb,
        excess=over_budget(plan, mission, scenario.landscape).wkb,
        in_zones=legs_in_zones([flight.xy for flight in plan.flights], setup.no_fly, mission.no_fly_margin_m).wkb,
        out_of_sight=shapely.MultiLineString(list(score.radio_shadow.geometry)).wkb,
        profiles=[height_profile(flight, scenario.landscape, plan.zones) for flight in plan.flights],
    )


def _plan_on(setup: Setup, frame: gpd.GeoDataFrame, feedback: Feedback) -> Plan:
    """Return a layer's plan with the dock's zones beside its own, and with the launch points that the dock shows."""
    usual = mission_of_layer(setup.mission, frame)
    plan = plan_from_layer(
        frame, setup.scenario.landscape, Mission(), feedback, usual=usual, searched=earlier_periods(setup.scenario)
    )
    launches = {
        name: setup.launches[(int(name) - 1 if name.isdecimal() else place) % len(setup.launches)]
        for place, name in enumerate(plan.by_drone)
    }
    plan = replace(plan, launches=launches)
    return plan.with_zones(setup.zones, setup.scenario.landscape) if setup.zones.zones else plan


def _differences(plan: Plan, mission: Team, setup: Setup) -> list[str]:
    """Return how a plan differs from the dock's team, of which `mission` is the part that has lines."""
    notes = differences(plan, setup.scenario, mission)
    if mission.drones > setup.mission.drones:
        notes.append(tr("uses {} drones, not {}").format(mission.drones, setup.mission.drones))
    return notes


def pairs_in(conflicts: gpd.GeoDataFrame) -> str:
    """The first few pairs of drones, as in “1 + 2, 1 + 3”."""
    pairs = list(dict.fromkeys(conflicts["drone"] + " + " + conflicts["other_drone"]))
    listed = ", ".join(pairs[:_MOST_PAIRS])
    return listed if len(pairs) <= _MOST_PAIRS else f"{listed}, …"


def plain_lines(records: Records, setup: Setup) -> Records:
    """A line per sortie with all that the plan records, and nothing that editing would make untrue."""
    layer = sortie_layer(_plan_on(setup, to_frame(records), SILENT))
    return from_frame(layer[[*(name for name in PLAN_FIELDS if name in layer), "geometry"]], "LineString")
