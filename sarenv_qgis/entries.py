"""A row of the leaderboard, with all that the window shows of it. It is computed off the main thread."""

from __future__ import annotations

from dataclasses import dataclass, replace

import geopandas as gpd
import pandas as pd
import shapely

from ..core.files.folders.scenarios import load_scenario
from ..core.flight.airspace import launch_points
from ..core.flight.mission import Mission
from ..core.flight.plan_from_layer import as_flights
from ..core.geo.arrays import Floats
from ..core.geo.polygons import as_polygon
from ..core.planning.comparison import advantages
from ..core.probability.persons import sample_persons
from ..core.probability.scenario import Scenario
from ..core.scoring.live import LiveScore
from ..core.scoring.overlays import bound_over_time, over_budget, swath_outline
from ..core.scoring.scoring import Score, score_paths
from ..core.values.feedback import SILENT, Feedback
from ..core.values.vocabulary import AUTO_SIZE
from ..processing_provider.runtime.layers import Records, to_frame


@dataclass(frozen=True, kw_only=True, eq=False)
class Stage:
    """What all rows share. As in the algorithms' defaults, scores are on the whole map."""

    scenario: Scenario
    mission: Mission
    launch: Floats
    no_fly: shapely.Geometry | None
    persons: gpd.GeoDataFrame
    bound: pd.DataFrame


@dataclass(frozen=True, kw_only=True, eq=False)
class Entry:
    """`score` is None for a layer without lines. The two shapes are WKB in the scenario's CRS."""

    name: str
    records: Records
    score: Score | None
    live: LiveScore
    notes: str = ""
    swath: bytes = b""
    excess: bytes = b""

    def flight_of(self, feature_id: int) -> int | None:
        """The index of the flight that ends with this feature."""
        last_ids = [self.records.ids[flight.features[-1]] for flight in self.live.flights]
        return last_ids.index(feature_id) if feature_id in last_ids else None


def set_stage(source: str | Scenario, mission: Mission, no_fly: Records | None, feedback: Feedback) -> Stage:
    scenario = load_scenario(source, feedback=feedback) if isinstance(source, str) else source
    return Stage(
        scenario=scenario,
        mission=mission,
        launch=launch_points(scenario, mission, feedback)[0],
        no_fly=as_polygon(to_frame(no_fly), scenario.crs, feedback) if no_fly and no_fly.rows else None,
        persons=sample_persons(scenario.cut(AUTO_SIZE), feedback=feedback),
        bound=bound_over_time(scenario, mission),
    )


def make_entry(name: str, records: Records, stage: Stage, feedback: Feedback) -> Entry:
    scenario, mission, frame = stage.scenario, stage.mission, to_frame(records)
    if (frame.geometry.isna() | frame.geometry.is_empty).all():
        return Entry(name=name, records=records, score=None, live=LiveScore(scenario, [], mission))
    warnings: list[str] = []
    score = score_paths(
        scenario, frame, mission, stage.persons, feedback=replace(feedback, warn=SILENT.warn).recording(warnings)
    )
    return Entry(
        name=name,
        records=records,
        score=score,
        live=LiveScore(scenario, score.flights, mission, feedback),
        notes="; ".join(filter(None, [advantages(score, scenario, mission, stage.no_fly), *warnings])),
        swath=swath_outline(score.flights, mission.footprint_radius_m).wkb,
        excess=over_budget(score.flights, mission).wkb,
    )


def plain_lines(records: Records, crs: str) -> Records:
    """A line per sortie, with its drone and its take-off, and nothing that editing would make untrue."""
    flights = as_flights(to_frame(records), crs, Mission(), None, SILENT)
    numbered = all(flight.drone.isdecimal() for flight in flights)
    starts = [dict(zip(records.fields, row, strict=True)).get("start_min") for row in records.rows]
    rows = [
        [
            int(flight.drone) if numbered else flight.drone,
            number,
            starts[row] if isinstance(starts[row], float) else None,
        ]
        for flight in flights
        for number, row in enumerate(flight.features, start=1)
    ]
    lines = [shapely.linestrings(track.xy).wkb for flight in flights for track in flight.tracks]
    return Records({"drone": "i" if numbered else "O", "sortie": "i", "start_min": "f"}, rows, lines, crs, "LineString")
