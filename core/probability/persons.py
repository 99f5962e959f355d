"""Lost persons are drawn at random from a map, from features, or evenly."""

from __future__ import annotations

from collections.abc import Callable

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from ..geo.arrays import Bools, Floats, Geometries, Ints, simple_parts
from ..geo.projection import WGS84, reproject, require_crs, to_position, utm_crs
from ..geo.shapes import clip, clip_shapes
from ..values.errors import InputError, blaming
from ..values.feedback import DEFAULT_FEEDBACK, Feedback
from ..values.parameters.planning import COUNT, SEED, UNIFORM_SHARE
from .scenario import Scenario

_MAX_ROUNDS = 60
_POINTS_PER_ROUND = 200_000


def draw_persons(
    scenario: Scenario | None,
    count: int = 100,
    *,
    seed: int = 0,
    uniform_share: float = 0.0,
    features: gpd.GeoDataFrame | None = None,
    feedback: Feedback = DEFAULT_FEEDBACK,
) -> gpd.GeoDataFrame:
    """Return lost persons drawn from the `features`, or else from the map, with a share spread evenly instead."""
    COUNT.check(count)
    UNIFORM_SHARE.check(uniform_share)
    SEED.check(seed)
    rng = np.random.default_rng(seed)
    uniform_count = round(count * uniform_share)
    likely_count = count - uniform_count
    if features is not None:
        with blaming("features"):
            features = _metric_features(features, scenario, feedback)
            crs = features.crs
            area = scenario.search_area if scenario else shapely.GeometryCollection(list(features.geometry)).convex_hull
            likely = _from_features(features, area, likely_count, rng, feedback)
    elif scenario is not None:
        crs = scenario.crs
        area = scenario.search_area
        likely = _from_map(scenario, likely_count, rng, feedback)
    else:
        raise InputError(
            "There is nothing to sample from. Give a probability map, a feature layer or both.", "scenario"
        )
    evenly = _in_polygons(np.array([area]), np.ones(1), uniform_count, rng, feedback)
    source = np.repeat(["map" if features is None else "features", "uniform"], [likely_count, uniform_count])
    points = shapely.points(np.concatenate([likely, evenly]))
    return gpd.GeoDataFrame({"person": np.arange(1, count + 1), "source": source}, geometry=points, crs=crs)


def _from_map(scenario: Scenario, count: int, rng: np.random.Generator, feedback: Feedback) -> Floats:
    """Return points drawn from a map: first a cell by its probability, then a point of it in the search area."""
    centres = scenario.grid.centres(_draw(scenario.probability.ravel(), count, rng))

    def propose(persons: Ints) -> Floats:
        return centres[persons] + rng.uniform(-0.5, 0.5, (len(persons), 2)) * scenario.grid.cell_m

    def accept(_persons: Ints, xy: Floats) -> Bools:
        return scenario.contains(xy[:, 0], xy[:, 1])

    return _by_rejection(centres, propose, accept, feedback)


def _metric_features(features: gpd.GeoDataFrame, scenario: Scenario | None, feedback: Feedback) -> gpd.GeoDataFrame:
    """Return the features as valid polygons in metres, with a checked `poa`."""
    require_crs(features)
    features = features[shapely.area(features.geometry.to_numpy()) > 0]
    if "poa" not in features or features.empty:
        raise InputError("The layer has no polygons with a field “poa”. Use the output of Extract features.")
    poa = pd.to_numeric(features["poa"], errors="coerce").to_numpy(float, na_value=np.nan)
    if bad := int((~np.isfinite(poa) | (poa < 0)).sum()):
        raise InputError(f"The field “poa” is empty or negative in {bad:,} features. Fill it in, or remove them.")
    crs = scenario.crs if scenario else _utm_crs_of(features)
    features = reproject(features.assign(poa=poa), crs)
    return clip_shapes(features, shapely.box(*features.total_bounds).buffer(1), feedback)


def _utm_crs_of(features: gpd.GeoDataFrame) -> str:
    """Return the UTM zone of the first feature's first vertex."""
    lon, lat = shapely.get_coordinates(features.geometry.iloc[:1].to_crs(WGS84).to_numpy())[0]
    return utm_crs(to_position(lon, lat, WGS84))


def _from_features(
    features: gpd.GeoDataFrame, area: shapely.Geometry, count: int, rng: np.random.Generator, feedback: Feedback
) -> Floats:
    """Return points drawn from features, each of which counts with the share of its POA that lies in `area`."""
    whole = features.geometry.to_numpy()
    inside = clip(whole, area)
    poa = features["poa"].to_numpy() * shapely.area(inside) / np.maximum(shapely.area(whole), 1e-12)
    if not poa.any():
        raise InputError("No feature with a POA above 0 lies in the search area. Use the features of this map.")
    return _in_polygons(inside, poa, count, rng, feedback)


def _in_polygons(
    polygons: Geometries, weights: Floats, count: int, rng: np.random.Generator, feedback: Feedback
) -> Floats:
    """Return points drawn from polygons: first a polygon by its weight, then a point in it.

    Each point is proposed in the tightest rectangle around its part of the polygon.
    """
    parts, owner = simple_parts(polygons)
    part_weights = weights[owner] * shapely.area(parts) / np.maximum(shapely.area(polygons)[owner], 1e-12)
    used, chosen = np.unique(_draw(part_weights, count, rng), return_inverse=True)
    parts = parts[used]
    shapely.prepare(parts)
    corner, first_side, second_side = _rectangles_around(parts)

    def propose(persons: Ints) -> Floats:
        part = chosen[persons]
        shares = rng.random((2, len(persons), 1))
        xy: Floats = corner[part] + shares[0] * first_side[part] + shares[1] * second_side[part]
        return xy

    def accept(persons: Ints, xy: Floats) -> Bools:
        return np.asarray(shapely.contains_xy(parts[chosen[persons]], xy[:, 0], xy[:, 1]))

    fallback = shapely.get_coordinates(shapely.point_on_surface(parts))[chosen]
    return _by_rejection(fallback, propose, accept, feedback)


def _rectangles_around(polygons: Geometries) -> tuple[Floats, Floats, Floats]:
    """Return the tightest rectangle around each polygon, as a corner and the two sides from it."""
    outlines = shapely.get_exterior_ring(shapely.oriented_envelope(polygons))
    before = shapely.get_coordinates(shapely.get_point(outlines, 0))
    corner = shapely.get_coordinates(shapely.get_point(outlines, 1))
    after = shapely.get_coordinates(shapely.get_point(outlines, 2))
    return corner, before - corner, after - corner


def _draw(weights: Floats, count: int, rng: np.random.Generator) -> Ints:
    """Return `count` indices into `weights`, each as likely as its weight."""
    cumulative = np.cumsum(weights)
    return np.asarray(np.searchsorted(cumulative, rng.random(count) * cumulative[-1], side="right"))


def _by_rejection(
    fallback: Floats, propose: Callable[[Ints], Floats], accept: Callable[[Ints, Floats], Bools], feedback: Feedback
) -> Floats:
    """Propose points until each person has an accepted one. `fallback` serves for slivers that are never hit."""
    xy = fallback.copy()
    waiting = np.arange(len(fallback))
    for attempt in range(_MAX_ROUNDS):
        if not len(waiting):
            break
        feedback.progress(1 - len(waiting) / len(xy))
        # Those who are still waiting get ever more tries in a round.
        tries = max(1, min(int(1.3**attempt), _POINTS_PER_ROUND // len(waiting)))
        persons = np.repeat(waiting, tries)
        proposed = propose(persons)
        accepted = accept(persons, proposed)
        placed, first = np.unique(persons[accepted], return_index=True)
        xy[placed] = proposed[accepted][first]
        waiting = np.setdiff1d(waiting, placed, assume_unique=True)
    return xy
