"""A row of the leaderboard, with all that the window shows of it. It is computed off the main thread."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any

import geopandas as gpd
import pandas as pd
import shapely

from ..core.flight.airspace import launch_points
from ..core.flight.drone import Drone, Flight
from ..core.flight.height_profile import height_profile
from ..core.flight.layers.part_of_team import mission_of_layer
from ..core.flight.layers.plan_fields import PLAN_FIELDS
from ..core.flight.layers.plan_from_layer import plan_from_layer
from ..core.flight.layers.plan_to_layer import mission_cells, sortie_layer
from ..core.flight.mission import Mission
from ..core.flight.plan import Plan
from ..core.flight.team import Team
from ..core.geo.arrays import Floats
from ..core.geo.polygons import as_zones
from ..core.planning.planning import plan_paths
from ..core.planning.violations import NO_RETURN, violations
from ..core.probability.persons import sample_persons
from ..core.probability.scenario import Scenario
from ..core.scoring.bound import bound_over_time
from ..core.scoring.live import LiveScore
from ..core.scoring.overlays import legs_in_zones, over_budget, ways_home
from ..core.scoring.score import Score
from ..core.scoring.scoring import score_plan
from ..core.sensing.coverage import outline
from ..core.values.errors import SearchError
from ..core.values.feedback import SILENT, Feedback
from ..processing_provider.resources import tr
from ..processing_provider.runtime.layers import Records, from_frame, to_frame

_MOST_PAIRS = 6


@dataclass(frozen=True, kw_only=True, eq=False)
class Stage:
    """What all rows share. As in the algorithms' defaults, scores are on the whole map.

    For each drone, there is a row of `launches`, and the `cells` in which a line that is drawn records its mission.
    """

    scenario: Scenario
    mission: Team
    launches: Floats
    no_fly: shapely.Geometry | None
    persons: gpd.GeoDataFrame
    bound: pd.DataFrame
    cells: list[dict[str, Any]]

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

    `mission` is that of the drones which have lines here.
    """

    name: str
    records: Records
    score: Score | None
    live: LiveScore
    mission: Team
    notes: str = ""
    conflicts: gpd.GeoDataFrame | None = None
    radio_hidden_share: float | None = None
    swath: bytes = b""
    ways_home: bytes = b""
    excess: bytes = b""
    in_zones: bytes = b""
    out_of_sight: bytes = b""
    profiles: Sequence[pd.DataFrame] = ()

    def flight_of(self, feature_id: int) -> Flight | None:
        """The last flight of this feature, if its drone flies no other after it."""
        last_flights = (flights[-1] for flights in self.live.plan.by_drone.values())
        return next((flight for flight in last_flights if self.records.ids[flight.row] == feature_id), None)


def set_stage(scenario: Scenario, mission: Team, no_fly: Sequence[Records], feedback: Feedback) -> Stage:
    launches = launch_points(scenario, mission, feedback)
    layers = [to_frame(records) for records in no_fly if records.rows]
    zones = as_zones(layers, scenario.crs, scenario.search_area, feedback) if layers else None
    return Stage(
        scenario=scenario,
        mission=mission,
        launches=launches,
        no_fly=zones,
        persons=sample_persons(scenario, feedback=feedback),
        bound=bound_over_time(scenario, mission),
        cells=[
            mission_cells(Drone.of(mission, place), launch, scenario.landscape, zones)
            for place, launch in enumerate(launches)
        ],
    )


def first_plan(stage: Stage, feedback: Feedback) -> Records | None:
    """What the planner optimised has after a moment. Its full run reports whatever is wrong with the mission."""
    previews: list[gpd.GeoDataFrame] = []
    until_then = replace(feedback, warn=SILENT.warn, is_cancelled=lambda: bool(previews) or feedback.is_cancelled())
    with suppress(SearchError):
        plan_paths(
            stage.scenario,
            "optimised",
            stage.mission,
            no_fly=stage.no_fly,
            preview=previews.append,
            feedback=until_then,
        )
    return from_frame(previews[0], "LineString") if previews else None


def make_entry(name: str, records: Records, stage: Stage, is_own: bool, feedback: Feedback) -> Entry:
    """A layer is flown as it records; the dock's mission serves for what it does not.

    Without an aircraft the planners do not keep drones apart, so then only the user's own paths show their conflicts.
    """
    scenario = stage.scenario
    frame = to_frame(records)
    mission = mission_of_layer(stage.mission, frame)
    if (frame.geometry.isna() | frame.geometry.is_empty).all():
        nothing = Plan(crs=scenario.crs, flights=(), zones=stage.no_fly)
        return Entry(
            name=name, records=records, score=None, live=LiveScore(scenario, nothing, mission), mission=mission
        )

    warnings: list[str] = []
    noting = replace(feedback, warn=warnings.append)
    plan = plan_from_layer(frame, scenario.landscape, Mission(), noting, usual=mission)
    score = score_plan(scenario, plan, mission, stage.persons, "exact", noting)
    return Entry(
        name=name,
        records=records,
        score=score,
        live=LiveScore(scenario, plan, mission, feedback),
        mission=mission,
        notes="; ".join([*_violations(plan, mission, stage), *warnings]),
        conflicts=score.conflicts if is_own or plan.has_aircraft else None,
        radio_hidden_share=score.radio_hidden_share,
        swath=outline(plan.flights, rough=True, landscape=scenario.landscape).wkb,
        ways_home=shapely.MultiLineString(ways_home(plan.flights)).wkb,
        excess=over_budget(plan, mission, scenario.landscape).wkb,
        in_zones=legs_in_zones([flight.xy for flight in plan.flights], stage.no_fly, mission.no_fly_margin_m).wkb,
        out_of_sight=shapely.MultiLineString(list(score.radio_shadow.geometry)).wkb,
        profiles=[height_profile(flight, scenario.landscape, plan.zones) for flight in plan.flights],
    )


def _violations(plan: Plan, mission: Team, stage: Stage) -> list[str]:
    """An aircraft's line may end anywhere, because its time counts the way home, which the map shows."""
    other_zones = None if plan.entering(plan.zones) else stage.no_fly  # the score has warned of its own
    notes = violations(plan, stage.scenario, mission, other_zones).split("; ")
    if mission.drones > stage.mission.drones:
        notes.append(tr("uses {} drones, not {}").format(mission.drones, stage.mission.drones))
    return [note for note in notes if note and not (note == NO_RETURN and plan.has_aircraft)]


def pairs_in(conflicts: gpd.GeoDataFrame) -> str:
    """The first few pairs of drones, as in “1 + 2, 1 + 3”."""
    pairs = list(dict.fromkeys(conflicts["drone"] + " + " + conflicts["other_drone"]))
    listed = ", ".join(pairs[:_MOST_PAIRS])
    return listed if len(pairs) <= _MOST_PAIRS else f"{listed}, …"


def plain_lines(records: Records, stage: Stage) -> Records:
    """A line per sortie with all that the plan records, and nothing that editing would make untrue."""
    frame = to_frame(records)
    plan = plan_from_layer(
        frame, stage.scenario.landscape, Mission(), SILENT, usual=mission_of_layer(stage.mission, frame)
    )
    layer = sortie_layer(plan)
    return from_frame(layer[[*(name for name in PLAN_FIELDS if name in layer), "geometry"]], "LineString")
