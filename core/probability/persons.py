"""Sampling lost persons."""

from __future__ import annotations

from collections.abc import Callable

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from ..geo.arrays import Bools, Floats, Geometries, Ints, simple_parts
from ..geo.projection import WGS84, reproject, require_crs, to_position, utm_crs
from ..geo.shapes import clip, clip_shapes
from ..values.checks import check_count, check_kind, check_number, check_seed
from ..values.errors import InputError, blaming
from ..values.feedback import DEFAULT_FEEDBACK, Feedback
from ..values.limits import MAX_PERSONS
from .scenario import Scenario

_MAX_ROUNDS = 60
_POINTS_PER_ROUND = 200_000


def sample_persons(
    scenario: Scenario | None,
    count: int = 100,
    *,
    seed: int = 0,
    uniform_share: float = 0.0,
    features: gpd.GeoDataFrame | None = None,
    feedback: Feedback = DEFAULT_FEEDBACK,
) -> gpd.GeoDataFrame:
    """Lost persons as points inside the search area, with the fields `person` and `source`.

    They are drawn from the map, or from `features` (a feature by its `poa`, then a point in it). `uniform_share` of
    them are spread evenly instead. Without a scenario, the features' convex hull is the search area.
    """
    check_count(count, "The number of persons", "count", at_least=1, at_most=MAX_PERSONS)
    check_number(uniform_share, "The uniform share", "uniform_share", at_least=0, at_most=1)
    check_seed(seed)
    if scenario is not None:
        check_kind(scenario, Scenario, "scenario", "Open it with load_scenario.")
    if features is not None:
        check_kind(features, gpd.GeoDataFrame, "features", "Read them with geopandas.read_file.")
    rng = np.random.default_rng(seed)
    uniform = round(count * uniform_share)
    if features is not None:
        if scenario is not None and scenario.origin.searches:
            feedback.warn("The features' POA is from before the searches. Sample from the map to allow for them.")
        with blaming("features"):
            features = _metric_features(features, scenario, feedback)
            area = scenario.search_area if scenario else shapely.GeometryCollection(list(features.geometry)).convex_hull
            crs, likely = features.crs, _from_features(features, area, count - uniform, rng, feedback)
    elif scenario is not None:
        crs, area, likely = scenario.crs, scenario.search_area, _from_map(scenario, count - uniform, rng, feedback)
    else:
        raise InputError(
            "There is nothing to sample from. Give a probability map, a feature layer or both.", "scenario"
        )
    evenly = _in_polygons(np.array([area]), np.ones(1), uniform, rng, feedback)
    source = np.repeat(["map" if features is None else "features", "uniform"], [count - uniform, uniform])
    points = shapely.points(np.concatenate([likely, evenly]))
    return gpd.GeoDataFrame({"person": np.arange(1, count + 1), "source": source}, geometry=points, crs=crs)


def _from_map(scenario: Scenario, count: int, rng: np.random.Generator, feedback: Feedback) -> Floats:
    centres = scenario.grid.centres(_draw(scenario.probability.ravel(), count, rng))
    return _by_rejection(
        centres,
        lambda who: centres[who] + rng.uniform(-0.5, 0.5, (len(who), 2)) * scenario.grid.cell_m,
        lambda _who, xy: scenario.contains(xy[:, 0], xy[:, 1]),
        feedback,
    )


def _metric_features(features: gpd.GeoDataFrame, scenario: Scenario | None, feedback: Feedback) -> gpd.GeoDataFrame:
    """The features as valid polygons in metres, with a checked `poa`."""
    require_crs(features)
    features = features[shapely.area(features.geometry.to_numpy()) > 0]
    if "poa" not in features or features.empty:
        raise InputError("The layer has no polygons with a field “poa”. Use the output of Extract features.")
    poa = pd.to_numeric(features["poa"], errors="coerce").to_numpy(float, na_value=np.nan)
    if bad := int((~np.isfinite(poa) | (poa < 0)).sum()):
        raise InputError(f"The field “poa” is empty or negative in {bad:,} features. Fill it in, or remove them.")
    corner = shapely.get_coordinates(features.geometry.iloc[:1].to_crs(WGS84).to_numpy())[0]
    features = reproject(
        features.assign(poa=poa), scenario.crs if scenario else utm_crs(to_position(corner[0], corner[1], WGS84))
    )
    return clip_shapes(features, shapely.box(*features.total_bounds).buffer(1), feedback)


def _from_features(
    features: gpd.GeoDataFrame, area: shapely.Geometry, count: int, rng: np.random.Generator, feedback: Feedback
) -> Floats:
    whole = features.geometry.to_numpy()
    inside = clip(whole, area)
    poa = features["poa"].to_numpy() * shapely.area(inside) / np.maximum(shapely.area(whole), 1e-12)
    if not poa.any():
        raise InputError("No feature with a POA above 0 lies in the search area. Use the features of this map.")
    return _in_polygons(inside, poa, count, rng, feedback)


def _in_polygons(
    polygons: Geometries, weights: Floats, count: int, rng: np.random.Generator, feedback: Feedback
) -> Floats:
    """A polygon by its weight, then a uniform point in it, proposed in the tightest rectangle around its part."""
    parts, owner = simple_parts(polygons)
    part_weights = weights[owner] * shapely.area(parts) / np.maximum(shapely.area(polygons)[owner], 1e-12)
    used, chosen = np.unique(_draw(part_weights, count, rng), return_inverse=True)
    parts = parts[used]
    shapely.prepare(parts)
    frames = shapely.get_exterior_ring(shapely.oriented_envelope(parts))
    corner, first, second = (shapely.get_coordinates(shapely.get_point(frames, index)) for index in (1, 0, 2))

    def propose(who: Ints) -> Floats:
        part, shares = chosen[who], rng.random((2, len(who), 1))
        xy: Floats = corner[part] + shares[0] * (first - corner)[part] + shares[1] * (second - corner)[part]
        return xy

    return _by_rejection(
        shapely.get_coordinates(shapely.point_on_surface(parts))[chosen],
        propose,
        lambda who, xy: shapely.contains_xy(parts[chosen[who]], xy[:, 0], xy[:, 1]),
        feedback,
    )


def _draw(weights: Floats, count: int, rng: np.random.Generator) -> Ints:
    cumulative = np.cumsum(weights)
    return np.asarray(np.searchsorted(cumulative, rng.random(count) * cumulative[-1], side="right"))


def _by_rejection(
    fallback: Floats, propose: Callable[[Ints], Floats], accept: Callable[[Ints, Floats], Bools], feedback: Feedback
) -> Floats:
    """Propose points until each person has an accepted one. `fallback` serves for slivers that are never hit."""
    xy, waiting = fallback.copy(), np.arange(len(fallback))
    for attempt in range(_MAX_ROUNDS):
        if not len(waiting):
            break
        feedback.progress(1 - len(waiting) / len(xy))
        who = np.repeat(waiting, max(1, min(int(1.3**attempt), _POINTS_PER_ROUND // len(waiting))))
        proposed = propose(who)
        accepted = accept(who, proposed)
        placed, first = np.unique(who[accepted], return_index=True)
        xy[placed] = proposed[accepted][first]
        waiting = np.setdiff1d(waiting, placed, assume_unique=True)
    return xy
