"""What each command does: read the options, call core, write the result."""

from __future__ import annotations

import json
from argparse import Namespace
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import geopandas as gpd

from ..compute.comparison import describe_ranking
from ..compute.persons import sample_persons
from ..compute.planning import plan_paths
from ..compute.positions import parse_position
from ..compute.scenario import Scenario
from ..compute.scoring import describe_score, score_paths
from ..compute.settings import MapSettings, search_boundary
from ..files import styles
from ..files.fit_report import fit_report
from ..files.profiles import choose_profile, own_weights, write_profile
from ..files.scenarios import load_features, load_scenario, save_scenario, scenario_files
from ..files.staging import staged
from ..files.vector import check_replaceable, read_layer, write_layer
from ..values.errors import blaming
from ..values.feedback import Feedback
from ..values.mission import Mission
from ..values.server import Server
from ..values.vocabulary import AUTO_SIZE, TAG_TABLES
from ..workflows.building import Sources, build_scenario
from ..workflows.demo import REPORT_FILE, run_demo
from ..workflows.fitting import fit_profile


def demo(options: Namespace, feedback: Feedback) -> None:
    comparison = run_demo(options.out, feedback)
    print(*describe_ranking(comparison.ranking()), f"Report: {options.out / REPORT_FILE}", sep="\n")


def build(options: Namespace, feedback: Feedback) -> None:
    with blaming("ipp"):
        ipp = parse_position(options.ipp)
    area = _layer(options.area, "Polygon", "area") if options.area else None
    settings = MapSettings(
        ipp=ipp,
        profile=choose_profile(
            options.terrain, options.climate, options.profile, options.radii_km, options.weights, options.weights_file
        ),
        size=options.size,
        boundary=search_boundary(area, ipp, feedback),
        cell_m=options.cell,
        model=options.model,
        background_weight=options.background_weight,
    )
    sources = replace(
        _osm_sources(options),
        use_osm=not options.no_osm,
        layers=[(_split(name)[1] or _split(name)[0].stem, _layer(name, "", "layers")) for name in options.layers],
        classes=options.classes,
        class_field=options.class_field,
        raster=options.raster,
        raster_role=options.raster_role,
    )
    scenario, features = build_scenario(settings, sources, feedback)
    inputs = [_split(str(name))[0] for name in (options.osm, options.area, options.raster, *options.layers) if name]
    with blaming("out"), staged(inputs) as staging:
        save_scenario(scenario, features, options.out, staging)
    print(f"Scenario: {options.out}")


def fit(options: Namespace, feedback: Feedback) -> None:
    profile, fitted = fit_profile(
        options.percentiles,
        options.cases,
        name=options.name,
        source=options.source,
        sample_size=options.sample_size,
        climate=options.climate,
        weights=own_weights(options.weights, options.weights_file),
        feedback=feedback,
    )
    with blaming("out"), staged(filter(None, [options.cases, options.weights_file])) as staging:
        write_profile(profile, staging.path_for(options.out))
        if options.report:
            staging.path_for(options.report).write_text(fit_report(profile, fitted), encoding="utf-8")
    print(f"Profile: {options.out}")


def sample(options: Namespace, feedback: Feedback) -> None:
    persons = sample_persons(
        _scenario(options, feedback),
        options.count,
        seed=options.seed,
        uniform_share=options.uniform_share,
        features=load_features(options.scenario) if options.from_features else None,
        feedback=feedback,
    )
    _write(persons, options, styles.persons())
    print(f"{len(persons):,} persons: {options.out}")


def plan(options: Namespace, feedback: Feedback) -> None:
    mission = _mission(options)
    scenario = _scenario(options, feedback, AUTO_SIZE)
    paths = plan_paths(scenario, options.planner, mission, options.seed, feedback=feedback)
    _write(paths, options, styles.paths(paths["drone"]))
    print(f"{len(paths)} paths, {paths['length_km'].sum():,.2f} km in all: {options.out}")


def score(options: Namespace, feedback: Feedback) -> None:
    mission = _mission(options)
    scenario = _scenario(options, feedback)
    paths = _layer(options.paths, "LineString", "paths")
    persons = _layer(options.persons, "Point", "persons") if options.persons else None
    result = score_paths(scenario, paths, mission, persons, drone_field=options.drone_field, feedback=feedback)
    print(json.dumps(result.summary(), indent=2) if options.json else "\n".join(describe_score(result)))


COMMANDS: dict[str, Callable[[Namespace, Feedback], None]] = {
    command.__name__: command for command in (demo, build, fit, sample, plan, score)
}


def _scenario(options: Namespace, feedback: Feedback, default_size: str | None = None) -> Scenario:
    return load_scenario(options.scenario, options.size or default_size, ipp=options.ipp, feedback=feedback)


def _osm_sources(options: Namespace) -> Sources:
    return Sources(
        osm_file=options.osm,
        server=Server.configured(options.overpass_url, refresh=options.refresh),
        tags=options.tags if options.tags in TAG_TABLES else Path(options.tags),
    )


def _mission(options: Namespace) -> Mission:
    return Mission.from_user_units(vars(options))


def _split(argument: str) -> tuple[Path, str | None]:
    """FILE or FILE|LAYER."""
    file, _, layer = (argument, "", "") if Path(argument).exists() else argument.partition("|")
    return Path(file), layer.removeprefix("layername=") or None


def _layer(argument: str, kind: str, parameter: str) -> gpd.GeoDataFrame:
    file, layer = _split(argument)
    with blaming(parameter):
        return read_layer(file, kind, layer)


def _write(frame: gpd.GeoDataFrame, options: Namespace, style: str) -> None:
    with blaming("out"), staged(scenario_files(options.scenario)) as staging:
        scratch = staging.path_for(options.out)
        check_replaceable(options.out)
        write_layer(frame, scratch, options.out.stem, style)
