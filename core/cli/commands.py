"""The commands about scenarios and plans. Each reads its options, calls core and writes the result."""

from __future__ import annotations

import json
from argparse import Namespace
from dataclasses import replace
from pathlib import Path

from ..files.folders.scenarios import load_features, open_scenario, scenario_files
from ..files.planner_files import choose_planner
from ..files.rasters.canopy_sources import CanopySource
from ..files.rasters.elevation_sources import Elevation
from ..files.staging import staged
from ..files.tables.profiles import own_weights, read_profile
from ..files.vectors.vector import save_layer
from ..flight.radio import NO_ELEVATION
from ..flight.violations import as_record
from ..geo.positions import parse_position
from ..jobs.base_maps import base_map_of, save_base_map
from ..jobs.building import Sources, build_scenario
from ..jobs.converting import is_own_folder, save_converted, unprotected
from ..jobs.dataset import Recipe, build_dataset, choose_sites
from ..jobs.map_request import MapRequest
from ..jobs.named_files import read_areas, read_files
from ..jobs.remaking import searches_in
from ..jobs.saving import save_folder, save_operation
from ..operation.explanation import explain
from ..operation.operation import Operation
from ..operation.replaying import replayed
from ..planning.planning import describe_paths, plan_paths
from ..probability.case import Case
from ..probability.persons import sample_persons
from ..reports import styles
from ..scoring.score import Score, describe_score
from ..scoring.scoring import score_paths
from ..values.errors import InputError, blaming
from ..values.feedback import Feedback
from ..values.parameters import case, maps
from ..values.sites import find_site
from ..values.tile_server import WORLDCOVER, TileServer
from ..values.typed_text import parse_radii_km
from ..values.vocabulary import SIZES
from .options import values_of
from .reading import (
    input_files,
    news_files,
    read_flown,
    read_hypotheses_of,
    read_mission,
    read_scenario,
    read_sources,
    write_out,
)
from .repeats import listed


def build(options: Namespace, feedback: Feedback) -> None:
    request = _map_request(options, feedback)
    inputs = input_files(options, options.osm_file, *listed(options.area), options.raster, *options.layers)
    inputs += map(Path, [*listed(options.elevation), *listed(options.canopy), *news_files(options)])
    earlier = None
    if options.searched:
        earlier = searches_in(options.searched)
        inputs += scenario_files(Path(options.searched))
    sources = replace(_sources(options), raster=options.raster, raster_role=options.raster_role)
    scenario, _ = build_scenario(request.settings(sources, feedback), sources, feedback)
    with blaming("out"), staged(inputs) as staging:
        save_operation(replayed(earlier, scenario, feedback), options.out, staging, feedback)
    print(f"Scenario: {options.out}")


def why(options: Namespace, feedback: Feedback) -> None:
    with blaming("place"):
        place = parse_position(options.place, feedback)
    explanation = explain(Operation.of(read_scenario(options, feedback), feedback), place)
    figures = {"probability": explanation.probability, "mean_probability": explanation.mean_probability}
    factors = explanation.factors.to_dict("records")
    print(json.dumps(figures | {"factors": factors}, indent=2) if options.json else explanation)


def sample(options: Namespace, feedback: Feedback) -> None:
    scenario = read_scenario(options, feedback)
    features = load_features(options.scenario, scenario, feedback) if options.from_features else None
    if options.from_features and features is None:
        raise InputError("A raster has no features. Give a scenario folder.", "scenario")
    persons = sample_persons(
        scenario,
        options.count,
        seed=options.seed,
        uniform_share=options.uniform_share,
        features=features,
        feedback=feedback,
    )
    write_out(persons, options, styles.persons(), feedback)
    print(f"{len(persons):,} persons: {options.out}")


def basemap(options: Namespace, feedback: Feedback) -> None:
    landmarks = base_map_of(read_scenario(options, feedback), feedback)
    with staged(input_files(options)) as staging, blaming("out"):
        files = save_base_map(landmarks, options.out, staging)
    print(*files, sep="\n")


def plan(options: Namespace, feedback: Feedback) -> None:
    mission = read_mission(options, "plan", feedback)
    planner = choose_planner(options.planner).name
    scenario = read_scenario(options, feedback)
    paths = plan_paths(
        scenario,
        planner,
        mission,
        options.seed,
        no_fly=read_areas(options.no_fly, "no_fly", feedback),
        within=read_areas(options.within, "within", feedback),
        after=read_files(options.after, "LineString", "after"),
        conventions=options.conventions,
        objective=options.objective,
        effort=options.effort,
        heading_deg=options.heading_deg,
        feedback=feedback,
    )
    write_out(
        paths,
        options,
        styles.paths(paths["drone"]),
        feedback,
        *listed(options.no_fly),
        *listed(options.within),
        *listed(options.after),
    )
    print(f"{describe_paths(paths)}: {options.out}")


def score(options: Namespace, feedback: Feedback) -> None:
    mission = read_mission(options, "score", feedback)
    scenario = read_scenario(options, feedback)
    paths = read_flown(options, feedback)
    persons = read_files(options.persons, "Point", "persons")
    result = score_paths(
        scenario,
        paths,
        mission,
        persons,
        drone_field=options.drone_field,
        conventions=options.conventions,
        feedback=feedback,
    )
    _save_hazards(result, options, feedback)
    figures = result.summary() | {"violations": [as_record(each) for each in result.violations]}
    print(json.dumps(figures, indent=2) if options.json else "\n".join(describe_score(result)))


def _save_hazards(result: Score, options: Namespace, feedback: Feedback) -> None:
    """The layers of conflicts and of radio shadow, if they are asked for."""
    if options.radio_shadow and result.landscape.terrain is None:
        raise InputError(NO_ELEVATION, "radio_shadow")
    if options.radio_shadow and options.conflicts and options.radio_shadow.resolve() == options.conflicts.resolve():
        raise InputError("The conflicts are written to this file too. Give each layer its own.", "radio_shadow")
    if not (options.conflicts or options.radio_shadow):
        return
    with staged(input_files(options, *options.paths, *listed(options.persons))) as staging:
        if options.conflicts:
            with blaming("conflicts"):
                save_layer(result.conflicts, options.conflicts, staging, styles.conflicts(), feedback)
        if options.radio_shadow:
            with blaming("radio_shadow"):
                save_layer(result.radio_shadow, options.radio_shadow, staging, styles.radio_shadow(), feedback)


def convert(options: Namespace, feedback: Feedback) -> None:
    if options.elevation and options.format != "qsarenv":
        raise InputError("The SAREnv authors' format holds no elevation. Leave one of the two out.", "elevation")
    if options.canopy and options.format != "qsarenv":
        raise InputError("The SAREnv authors' format holds no canopy. Leave one of the two out.", "canopy")
    elevation = Elevation.given(listed(options.elevation), options.elevation_unit, crs=options.elevation_crs)
    canopy = CanopySource.given(listed(options.canopy), options.canopy_unit)
    server = _canopy_server(options, canopy)
    canopy = canopy and replace(canopy, server=server)
    scenario = open_scenario(options.scenario, options.size, options.ipp, elevation, feedback, canopy)
    features = load_features(options.scenario, scenario, feedback)
    inputs = scenario_files(options.scenario)
    if (
        (options.elevation or options.canopy)
        and options.size not in SIZES
        and is_own_folder(options.scenario, options.out)
    ):
        inputs = unprotected(inputs, options.out)
    inputs += map(Path, [*listed(options.elevation), *listed(options.canopy)])
    with blaming("out"), staged(inputs) as staging:
        if options.format == "qsarenv":
            save_converted(scenario, features, options.scenario, options.out, staging, feedback)
        else:
            save_folder(scenario, features, options.out, options.format, staging, feedback)
    print(f"Scenario: {options.out}")


def dataset(options: Namespace, feedback: Feedback) -> None:
    points = read_files(options.points, "Point", "points")
    recipe = Recipe(
        **values_of(options, maps.RECIPE),
        profile=read_profile(options.profile, feedback) if options.profile else None,
    )
    sites = choose_sites(",".join(listed(options.sites)), points, options.terrain, options.climate, feedback)
    summary = build_dataset(sites, recipe, _sources(options), options.out, feedback)
    print(f"{(summary['status'] == 'built').sum()} of {len(summary)} sites: {options.out}")


def _map_request(options: Namespace, feedback: Feedback) -> MapRequest:
    if (options.ipp is None) == (not options.site):
        raise InputError("Give either the position or a site.", "ipp")
    site = find_site(options.site) if options.site else None
    with blaming("ipp"):
        ipp = site.ipp if site else parse_position(options.ipp, feedback)
    return MapRequest(
        ipp=ipp,
        site=site,
        **values_of(options, [maps.SUBJECT, maps.TERRAIN, maps.CLIMATE, *maps.MODELLING]),
        profile=read_profile(options.profile, feedback) if options.profile else None,
        radii_km=parse_radii_km(options.radii_km),
        weights=own_weights(", ".join(listed(options.weights)), options.weights_file, feedback),
        area=read_areas(options.area, "area", feedback),
        case=Case(
            **values_of(options, [*case.DIRECTION, case.HOURS_MISSING, case.CUT_AT_REACH]),
            hypotheses=tuple(read_hypotheses_of(options, feedback)),
        ),
    )


def _sources(options: Namespace) -> Sources:
    """Return the map data with the elevation and the canopy."""
    sources = replace(read_sources(options), canopy=CanopySource.given(listed(options.canopy), options.canopy_unit))
    server = _canopy_server(options, sources.chosen_canopy(options.model), options.refresh)
    return replace(sources, canopy_server=server)


def _canopy_server(options: Namespace, canopy: CanopySource | None, refresh: bool = False) -> TileServer | None:
    is_download = canopy is not None and not canopy.rasters and not canopy.is_declined
    if options.canopy_url and not is_download:
        raise InputError("A server is given, but no download. Add --canopy download, or leave it out.", "canopy_url")
    return TileServer.configured(options.canopy_url, refresh, WORLDCOVER) if is_download else None
