"""What each command does: read the options, call core, write the result."""

from __future__ import annotations

import json
from argparse import Namespace
from collections.abc import Callable
from pathlib import Path

import geopandas as gpd

from ..compute.comparison import describe_ranking
from ..compute.persons import sample_persons
from ..compute.planning import plan_paths
from ..compute.scenario import Scenario
from ..compute.scoring import describe_score, score_paths
from ..files import styles
from ..files.scenarios import load_features, load_scenario, save_scenario, scenario_files
from ..files.staging import staged
from ..files.vector import read_layer, write_layer
from ..values.errors import blaming
from ..values.feedback import Feedback
from ..values.mission import Mission
from ..values.profile import hiker_profile
from ..values.settings import MapSettings
from ..values.typed_text import parse_position, parse_radii_km, parse_weights
from ..workflows.building import build_scenario
from ..workflows.demo import REPORT_FILE, run_demo


def demo(options: Namespace, feedback: Feedback) -> None:
    comparison = run_demo(options.out, feedback)
    print(*describe_ranking(comparison.ranking()), f"Report: {options.out / REPORT_FILE}", sep="\n")


def build(options: Namespace, feedback: Feedback) -> None:
    with blaming("ipp"):
        ipp = parse_position(options.ipp)
    profile = hiker_profile(options.terrain, options.climate)
    settings = MapSettings(
        ipp=ipp,
        profile=profile.adjusted(parse_radii_km(options.radii_km), parse_weights(options.weights)),
        size=options.size,
        cell_m=options.cell,
        model=options.model,
        background_weight=options.background_weight,
    )
    scenario, features = build_scenario(settings, options.osm, feedback)
    with blaming("out"), staged([options.osm]) as staging:
        save_scenario(scenario, features, options.out, staging)
    print(f"Scenario: {options.out}")


def sample(options: Namespace, feedback: Feedback) -> None:
    persons = sample_persons(
        _scenario(options, feedback),
        options.count,
        seed=options.seed,
        uniform_share=options.uniform_share,
        features=load_features(options.scenario) if options.from_features else None,
        feedback=feedback,
    )
    _write(persons, options, "persons", styles.persons())
    print(f"{len(persons):,} persons: {options.out}")


def plan(options: Namespace, feedback: Feedback) -> None:
    mission = _mission(options)
    scenario = _scenario(options, feedback)
    if options.size is None and scenario.profile and scenario.profile.radius_m("medium") < scenario.radius_m:
        scenario = scenario.cut("medium")
    paths = plan_paths(scenario, options.planner, mission, options.seed, feedback=feedback)
    _write(paths, options, "paths", styles.paths(paths["drone"]))
    print(f"{len(paths)} paths, {paths['length_km'].sum():,.2f} km in all: {options.out}")


def score(options: Namespace, feedback: Feedback) -> None:
    mission = _mission(options)
    scenario = _scenario(options, feedback)
    paths = _layer(options.paths, "LineString", "paths")
    persons = _layer(options.persons, "Point", "persons") if options.persons else None
    result = score_paths(scenario, paths, mission, persons, drone_field=options.drone_field, feedback=feedback)
    print(json.dumps(result.summary(), indent=2) if options.json else "\n".join(describe_score(result)))


COMMANDS: dict[str, Callable[[Namespace, Feedback], None]] = {
    command.__name__: command for command in (demo, build, sample, plan, score)
}


def _scenario(options: Namespace, feedback: Feedback) -> Scenario:
    return load_scenario(options.scenario, options.size, ipp=options.ipp, feedback=feedback)


def _mission(options: Namespace) -> Mission:
    return Mission.from_user_units(vars(options))


def _layer(argument: str, kind: str, parameter: str) -> gpd.GeoDataFrame:
    file, _, layer = (argument, "", "") if Path(argument).exists() else argument.partition("|")
    with blaming(parameter):
        return read_layer(Path(file), kind, layer.removeprefix("layername=") or None)


def _write(frame: gpd.GeoDataFrame, options: Namespace, layer: str, style: str) -> None:
    with blaming("out"), staged(scenario_files(options.scenario)) as staging:
        write_layer(frame, staging.path_for(options.out), layer, style)
