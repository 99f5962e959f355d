"""Print the benchmark's tables for cameras: plans and logs, over cover and made-up mountains."""

from __future__ import annotations

import tempfile
from functools import partial
from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd

from qsarenv.core import Mission, Scenario, plan_paths, sample_persons, score_paths
from qsarenv.core.files.staging import staged
from qsarenv.core.geo.arrays import Floats
from qsarenv.core.geo.projection import WGS84, transformer
from qsarenv.core.geo.raster import Raster
from qsarenv.core.jobs.named_files import import_flights
from qsarenv.core.jobs.saving import stage_folder
from qsarenv.core.landscape.terrain import Terrain
from qsarenv.core.scoring.live import LiveScore
from qsarenv.core.values.feedback import SILENT
from qsarenv.scripts.timing import peak_mb, row, seconds

CAMERA = "M3T-thermal"
CELL_M = 30.0
FIXES_PER_S = 10
SPEED_MPS = 10.0
LOG_MIN = 30


def mountains(east_m: Floats, north_m: Floats) -> Floats:
    """Return the heights of made-up mountains, with slopes of up to 45 degrees."""
    return np.asarray(1800 + 400 * np.sin(east_m / 900) * np.cos(north_m / 700) + 60 * np.sin((east_m + north_m) / 190))


def in_the_mountains(scenario: Scenario) -> Scenario:
    half_m = 300 * CELL_M
    offsets_m = np.arange(-half_m, half_m, CELL_M) + CELL_M / 2
    heights_m = mountains(*np.meshgrid(offsets_m, -offsets_m))
    x, y = scenario.ipp_xy
    corner = (x - half_m, CELL_M, 0, y + half_m, 0, -CELL_M)
    raster = Raster(values=heights_m, geotransform=corner, crs=scenario.crs, tags={})
    return scenario.with_terrain(Terrain(raster, heights_m, CELL_M, scenario.crs))


def write_log(scenario: Scenario, minutes: float, path: Path) -> None:
    """Write the log of a spiral with rings 150 m apart, 80 m up.

    Its camera looks 45 degrees down and pans. Every value jitters.
    """
    time_s = np.arange(minutes * 60 * FIXES_PER_S) / FIXES_PER_S
    angle = np.sqrt(4 * np.pi * (SPEED_MPS * time_s + 500) / 150)
    east_m, north_m = 150 * angle / (2 * np.pi) * np.array([np.sin(angle), np.cos(angle)])
    jitter = np.random.default_rng(0).normal(0, 0.3, (5, len(time_s)))
    x, y = scenario.ipp_xy
    lon, lat = transformer(scenario.crs, WGS84).transform(x + east_m + jitter[0], y + north_m + jitter[1])
    fixes = {
        "time": pd.Timestamp("2026-06-01", tz="UTC") + pd.to_timedelta(time_s, "s"),
        "latitude": lat,
        "longitude": lon,
        "altitude_above_seaLevel(meters)": mountains(east_m, north_m) + 80 + jitter[2],
        "gimbal_pitch(degrees)": -45 + jitter[3],
        "gimbal_heading(degrees)": (np.degrees(angle) + 90 + 30 * np.sin(time_s / 8) + jitter[4]) % 360,
    }
    pd.DataFrame(fixes).to_csv(path, index=False, date_format="%Y-%m-%dT%H:%M:%S.%fZ")


def log_seconds(scenario: Scenario, path: Path, repeats: int) -> float:
    mission = Mission(aircraft="ideal", camera=CAMERA)
    return seconds(lambda: score_paths(scenario, import_flights([path], SILENT), mission), repeats)


def camera_tables(scenario: Scenario, features: gpd.GeoDataFrame, u: float) -> None:
    mission = Mission(aircraft="ideal", camera=CAMERA)
    persons = sample_persons(scenario)
    pizza = plan_paths(scenario, "pizza", mission)
    hilly = in_the_mountains(scenario)
    print(f"\n| With the {CAMERA} and cover | Seconds | Ratio | Target | Met |\n|---|---|---|---|---|")
    for where, each, targets in (("", scenario, (0.5, 0.05)), (", in the mountains", hilly, (None, None))):
        scoring_s = seconds(partial(score_paths, each, pizza, mission, persons), 15)
        row(f"Score the pizza plan, with 100 persons{where}", scoring_s, "U", u, targets[0])
        live = LiveScore(each, score_paths(each, pizza, mission).plan, mission)
        flight = live.plan.flights[0]
        leg = flight.xy[-1] + np.array([[0, 0], [-1500, -1300]])
        row(
            f"Live score for a leg of 2 km{where}", seconds(partial(live.with_leg, leg, flight), 50), "U", u, targets[1]
        )

    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        write_log(hilly, LOG_MIN, folder / "short.csv")
        write_log(hilly, 10 * LOG_MIN, folder / "long.csv")
        short_s = log_seconds(hilly, folder / "short.csv", 3)
        row(f"Read and score an oblique log of {LOG_MIN} minutes at 10 Hz, in the mountains", short_s, "U", u, 20)
        long_s = log_seconds(hilly, folder / "long.csv", 1)
        with staged() as staging:
            stage_folder(hilly, features, folder / "scenario", staging)
        memory_mb = peak_mb(["-m", "qsarenv", "score", f"{name}/scenario", f"{name}/short.csv", "--camera", CAMERA])
    print(
        f"\nThat log takes {memory_mb:,.0f} MB (target 1,000), and ten times the log {long_s / short_s:.1f} × as long."
    )
