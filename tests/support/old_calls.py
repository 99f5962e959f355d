"""The first release's calls for the paper's drone, each reduced to a few numbers.

`python -m support.old_calls`, run in tests/, prints them as JSON. It uses the public interface alone.
"""

import contextlib
import io
import json
import sys
import tempfile
import warnings
from dataclasses import replace
from pathlib import Path

import geopandas as gpd
import numpy as np
import shapely
from shapely.affinity import translate

import qsarenv
from qsarenv.core import Mission, load_scenario, plan_paths, sample_persons, score_paths
from qsarenv.core.cli import main

PLANNERS = ("spiral", "concentric", "pizza", "greedy", "random", "lawnmower", "square")
SAMPLE = Path(qsarenv.__file__).parent / "core" / "data" / "steg.osm.pbf"
DRAWN = [[(9.572, 47.108), (9.587, 47.111), (9.581, 47.116)], [(9.58, 47.11), (9.575, 47.102), (9.584, 47.114)]]
MAPS = {
    "calibrated": "--terrain flat --climate temperate --size medium --model calibrated",
    "paper": "--terrain mountainous --climate dry --size small --model paper --tags sarenv",
    "own": "--terrain flat --climate dry --radii-km 0.2;0.5;0.9;2 --size large --cell 12 --weights road=40 "
    "--model calibrated",
}


def digest(values):
    """Numbers that change with any of the values, and with their order."""
    values = np.nan_to_num(np.asarray(values, dtype=float)).ravel()
    weights = np.random.default_rng(0).random(len(values))
    return [len(values), float(np.abs(values).sum()), float(np.abs(values) @ weights)]


def command(*words):
    with contextlib.redirect_stdout(io.StringIO()) as printed, contextlib.redirect_stderr(io.StringIO()) as log:
        assert main([str(word) for word in words]) == 0, log.getvalue()
    return printed.getvalue()


def of_score(score):
    names = "probability discounted_probability persons_found upper_bound area_km2 length_km duration_min turns_per_km"
    tables = (table[["probability", "discounted_probability", "area_km2"]] for table in (score.drones, score.timeline))
    return [float(getattr(score, name) or 0) for name in names.split()] + [n for table in tables for n in digest(table)]


def maps(folder):
    for name, options in MAPS.items():
        command("build", "--ipp", "47.11, 9.58", "--osm", SAMPLE, *options.split(), "--out", folder / name)
        yield f"map {name}", digest(load_scenario(folder / name).probability)
        features = gpd.read_file(folder / name / "scenario.gpkg", layer="features")
        yield f"features {name}", digest(features["poa"])
        persons = sample_persons(load_scenario(folder / name), 50, seed=2, uniform_share=0.2, features=features)
        yield f"persons {name}", digest(shapely.get_coordinates(persons.geometry) % 10_000)


def plans(folder, planners):
    scenario = load_scenario(folder / "calibrated")
    persons = sample_persons(scenario, 300, seed=1)
    zone = translate(shapely.box(150, -200, 260, 300), *scenario.ipp_xy)
    area = translate(shapely.Polygon([(-700, -500), (800, -400), (100, 0), (600, 700), (-500, 600)]), *scenario.ipp_xy)
    first = [translate(shapely.LineString([(0, 0), (-200, 300)]), *scenario.ipp_xy)]
    cases = {
        "plain": (Mission(aircraft="ideal", drones=3, budget_m=6000), {}),
        "low": (
            Mission(
                aircraft="ideal", drones=2, budget_m=3000, altitude_m=45, fov_deg=60, overlap=0.2, speed_mps=6, pod=0.7
            ),
            {},
        ),
        "published": (Mission(aircraft="ideal", drones=3, budget_m=4000), {"conventions": "published"}),
        "sorties": (
            Mission(aircraft="ideal", drones=2, budget_m=2500, sorties=3, launch="47.112, 9.575", no_fly_margin_m=15),
            {"no_fly": zone, "objective": "discounted_probability"},
        ),
        "within": (
            Mission(aircraft="ideal", drones=2, budget_m=5000, return_to_launch=True),
            {"within": area, "after": first},
        ),
    }
    for planner in planners:
        for case, (mission, options) in cases.items():
            conventions = options.get("conventions", "exact")
            if planner == "lawnmower" and case in ("plain", "low", "published"):
                # From a circle's centre, four track ends are equally near, and the processor's rounding picks one.
                mission, options = replace(mission, launch="47.111, 9.579"), {"heading_deg": 30}
            paths = plan_paths(scenario, planner, mission, 3, effort=0.2, **options)
            places = shapely.get_coordinates(paths.geometry) - scenario.ipp_xy
            yield f"plan {planner} {case}", digest(places) + digest(paths[["start_min", "flight_min", "turns"]])
            score = score_paths(scenario, paths, mission, persons, conventions=conventions)
            yield f"score {planner} {case}", of_score(score)


def chain(folder):
    drawn, plan = folder / "drawn.geojson", folder / "plan.gpkg"
    gpd.GeoSeries([shapely.LineString(line) for line in DRAWN], crs=4326).to_file(drawn)
    ideal = ["--aircraft", "ideal"]
    team = ["--drones", 2, "--battery-min", 6, *ideal]
    command("plan", folder / "calibrated", "--planner", "pizza", *team, "--out", plan)
    calls = {
        "score drawn": ["score", folder / "own", drawn, "--altitude-m", 50, "--sweep-width-m", 30, "--horizon-min", 9],
        "score both": ["score", folder / "calibrated", drawn, plan, "--speed-mps", 7],
        "update": ["update", folder / "calibrated", plan, "--pod", 0.6, "--out", folder / "day2"],
        "update again": ["update", folder / "day2", drawn, "--pod", 1, "--altitude-m", 40, "--out", folder / "day3"],
    }
    for name, words in calls.items():
        figures = json.loads(command(*words, *ideal, "--json"))
        yield name, [value for value in list(figures.values())[:11] if isinstance(value, float)]
    yield "map updated", digest(load_scenario(folder / "day3").probability)
    # Together, the paper's drones would meet, and get no files.
    for drone, sorties in gpd.read_file(plan).groupby("drone"):
        sorties.to_file(alone := folder / f"drone-{drone}.gpkg")
        file = command("export", alone, "--format", "waypoints", "--level-ground", "--out", folder / str(drone)).strip()
        rows = np.loadtxt(file, skiprows=1)
        yield f"export {Path(file).stem}", digest(rows[rows[:, 3] == 16, 8:11] % 1)


def numbers(planners=PLANNERS):
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return dict([*maps(Path(folder)), *plans(Path(folder), planners), *chain(Path(folder))])


if __name__ == "__main__":
    rows = [f"{json.dumps(name)}: {json.dumps(values)}" for name, values in numbers(sys.argv[1:] or PLANNERS).items()]
    print("{", ",\n".join(rows), "}", sep="\n")
