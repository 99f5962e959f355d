"""Measure the speed targets as ratios to two yardsticks, and print them as Markdown tables.

Usage: bench.py [ANDORRA.osm.pbf [ELEVATION]]. Without that extract, the shipped sample stands in for it.
"""

from __future__ import annotations

import os
import subprocess
import sys
import tempfile
import time
import warnings
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pyogrio
import shapely

from qsarenv import core
from qsarenv.core import Mission, Scenario, plan_paths, sample_persons, score_paths
from qsarenv.core.files.staging import staged
from qsarenv.core.jobs.building import make_scenario
from qsarenv.core.jobs.saving import stage_folder
from qsarenv.core.jobs.sources import Sources
from qsarenv.core.probability.profile import hiker_profile
from qsarenv.core.probability.settings import MapSettings
from qsarenv.core.scoring.live import LiveScore
from qsarenv.core.values import sample
from qsarenv.core.values.feedback import SILENT
from qsarenv.core.values.position import Position
from qsarenv.scripts.bench_cameras import camera_tables
from qsarenv.scripts.bench_steps import step_table
from qsarenv.scripts.timing import peak_mb, row, seconds

ANDORRA = Position(lat=42.54, lon=1.60)
LOAD_THE_PLUGIN = """
import time, qgis.core, qgis.gui, qgis.utils
application = qgis.core.QgsApplication([], False)
application.initQgis()
import sys; sys.path.append(application.pkgDataPath() + "/python/plugins")
import processing
start = time.perf_counter()
import qsarenv
qsarenv.classFactory(None).initProcessing()
print(time.perf_counter() - start, flush=True)
import os; os._exit(0)
"""


def build(osm_file: Path, ipp: Position, size: str, cell_m: float = 30) -> Scenario:
    """Build a scenario from a file, and save it in a folder."""
    settings = MapSettings(
        ipp=ipp, profile=hiker_profile(sample.TERRAIN, sample.CLIMATE), size=size, cell_m=cell_m, model="calibrated"
    )
    scenario = make_scenario(settings, Sources(osm_file=osm_file), SILENT)
    features = scenario.features
    with tempfile.TemporaryDirectory() as folder, staged() as staging:
        stage_folder(scenario, features, Path(folder), staging)
    return scenario


def build_empirical(osm_file: Path, ipp: Position, elevation: Path | None) -> None:
    """Build and save a scenario at the largest size, in the model empirical."""
    scenario = core.build_scenario(
        ipp, osm=osm_file, size="xlarge", terrain=sample.TERRAIN, climate=sample.CLIMATE, elevation=elevation
    )
    with tempfile.TemporaryDirectory() as folder:
        core.save_scenario(scenario, folder)


def building_peak_mb(osm_file: Path, ipp: Position, cell_m: float, *more: str) -> float:
    """Return the peak memory of a whole process that builds at the largest size."""
    with tempfile.TemporaryDirectory() as folder:
        options = f"build --terrain {sample.TERRAIN} --climate {sample.CLIMATE} --cell {cell_m} --size xlarge".split()
        return peak_mb(["-m", "qsarenv", *options, *more, "--ipp", str(ipp), "--osm", str(osm_file), "--out", folder])


def real_planning_table(osm_file: Path, ipp: Position, elevation: Path, u: float) -> None:
    """Print the times of planning for five aircraft with cameras, over the terrain."""
    mission = Mission(aircraft="M3T", camera="M3T-thermal", battery_min=30)
    hiker: dict[str, Any] = {"terrain": sample.TERRAIN, "climate": sample.CLIMATE}
    scenario = core.build_scenario(
        ipp, osm=osm_file, model="empirical", size="medium", elevation=elevation, feedback=SILENT, **hiker
    )
    shown_s: list[float] = []

    def plan() -> None:
        start = time.perf_counter()
        times_s: list[float] = []
        plan_paths(
            scenario, "optimised", mission, preview=lambda _: times_s.append(time.perf_counter()), feedback=SILENT
        )
        shown_s.append(times_s[0] - start)

    print("\n| Optimised, for five M3T of 30 minutes with the M3T-thermal | Seconds | Ratio | Target | Met |")
    print("|---|---|---|---|---|")
    row("The whole plan", seconds(plan, 2), "U", u, 60)
    row("The first plan", float(np.median(shown_s)), "U", u, 5)

    along_roads = core.rank_launch_sites(scenario, mission, feedback=SILENT).geometry
    sites = np.resize(shapely.get_coordinates(along_roads), (200, 2)) + np.linspace(0, 2, 200)[:, np.newaxis]
    ranking_s = seconds(lambda: core.rank_launch_sites(scenario, mission, sites, feedback=SILENT), 3)
    row("Rank 200 launch sites", ranking_s, "U", u, 15)
    sizing_s = seconds(lambda: core.size_fleet(scenario, mission, drones=6, sorties=6, feedback=SILENT), 1)
    row("Size a fleet of 6 × 6", sizing_s, "U", u, 80)


def main(osm_file: Path, ipp: Position, elevation: Path | None = None) -> None:
    settings = MapSettings(
        ipp=ipp, profile=hiker_profile(sample.TERRAIN, sample.CLIMATE), size="medium", model="calibrated"
    )
    scenario = make_scenario(settings, Sources(osm_file=osm_file), SILENT)
    features = scenario.features
    mission, persons = Mission(aircraft="ideal"), sample_persons(scenario)
    pizza = plan_paths(scenario, "pizza", mission)
    u = seconds(
        lambda: shapely.union_all(shapely.buffer(pizza.geometry.to_numpy(), mission.footprint_radius_m, quad_segs=8))
    )
    o = seconds(lambda: [pyogrio.read_dataframe(osm_file, layer=layer) for layer in ("lines", "multipolygons")], 3)
    print(f"On {osm_file.name}, with {os.cpu_count()} cores: U = {u:.3f} s, O = {o:.3f} s.\n")
    print("| Work | Seconds | Ratio | Target | Met |\n|---|---|---|---|---|")
    scoring_s = seconds(lambda: score_paths(scenario, pizza, mission, persons))
    row("Score the pizza plan, with 100 persons", scoring_s, "U", u, 0.15)
    row("Plan greedy, 5 × 20 km", seconds(lambda: plan_paths(scenario, "greedy", mission)), "U", u, 0.2)
    row("Plan optimised, 5 × 20 km", seconds(lambda: plan_paths(scenario, "optimised", mission), 2), "U", u, 30)
    sampling_s = seconds(lambda: sample_persons(scenario, 100_000))
    row("Sample 100,000 persons from the raster", sampling_s, "U", u, 0.5)
    row(
        "Sample 100,000 persons from features",
        seconds(lambda: sample_persons(scenario, 100_000, features=features)),
        "U",
        u,
        2,
    )
    live = LiveScore(scenario, score_paths(scenario, pizza, mission).plan, mission)
    leg = live.plan.flights[0].xy[-1] + np.array([[0, 0], [-1500, -1300]])
    row(
        "Live score for a leg of 2 km, with 100 km drawn",
        seconds(lambda: live.with_leg(leg, live.plan.flights[0]), 50),
        "U",
        u,
        0.05,
    )
    building_s = seconds(lambda: build(osm_file, ipp, "xlarge"), 3)
    row("Build xlarge at 30 m, from file to folder", building_s, "O", o, 6)
    empirical = "with empirical and elevation" if elevation else "with empirical"
    row(f"The same {empirical}", seconds(lambda: build_empirical(osm_file, ipp, elevation), 3), "O", o, 6)
    with tempfile.TemporaryDirectory() as cache:
        # The first start compiles the plugin, as it does for users.
        variables = os.environ | {"PYTHONPYCACHEPREFIX": cache, "PYTHONDONTWRITEBYTECODE": ""}
        command = [sys.executable, "-c", LOAD_THE_PLUGIN]
        loads_s = [float(subprocess.check_output(command, env=variables, stderr=subprocess.DEVNULL)) for _ in range(16)]
    row("Load the plugin", float(np.median(loads_s[1:])), "U", u, 0.3)

    whole = build(osm_file, ipp, "xlarge")
    fine = build(osm_file, ipp, "xlarge", 10)
    longer, short = (
        plan_paths(whole.cut("whole"), "pizza", replace(mission, budget_m=200_000)),
        pizza.geometry[0].coords[:100],
    )
    on_maps_s = [
        seconds(partial(score_paths, each, [shapely.LineString(short)], mission))
        for each in (whole, whole.cut("small"))
    ]
    print("\n| More work | Cost |\n|---|---|")
    for work, ratio in {
        "10 × the path": seconds(lambda: score_paths(whole, longer, mission, persons), 3) / scoring_s,
        "10 × the persons": seconds(lambda: sample_persons(scenario, 1_000_000), 3) / sampling_s,
        f"{fine.probability.size / whole.probability.size:.0f} × the cells": seconds(
            lambda: build(osm_file, ipp, "xlarge", 10), 1
        )
        / building_s,
        "A short path on the xlarge map, against the small one": on_maps_s[0] / on_maps_s[1],
    }.items():
        print(f"| {work} | {ratio:.1f} × |")
    print("\n| Building xlarge | Peak memory | Target |\n|---|---|---|")
    for cell_m, target in ((30, 600), (10, 1500)):
        used_mb = building_peak_mb(osm_file, ipp, cell_m, "--model", "calibrated")
        print(f"| Cells of {cell_m} m | {used_mb:,.0f} MB | {target:,} MB |")
    more = ["--model", "empirical", *(["--elevation", str(elevation)] if elevation else [])]
    print(f"| Cells of 30 m, {empirical} | {building_peak_mb(osm_file, ipp, 30, *more):,.0f} MB | 700 MB |")
    camera_tables(scenario, features, u)
    step_table(scenario, u)
    if elevation:
        real_planning_table(osm_file, ipp, elevation, u)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    if sys.argv[1:]:
        main(Path(sys.argv[1]), ANDORRA, Path(sys.argv[2]) if sys.argv[2:] else None)
    else:
        main(sample.OSM_FILE, sample.IPP)
