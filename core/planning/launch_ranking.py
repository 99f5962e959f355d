"""Rank launch sites by what a team would find from each, on one scenario or on several that are weighted."""

from __future__ import annotations

from collections.abc import Sequence

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from ..flight.layers.plan_fields import label_of
from ..flight.resource import Resource
from ..flight.zone_layers import GivenZones, as_zones
from ..geo.arrays import Bools, Floats
from ..geo.projection import WGS84, reproject, transformer
from ..geo.shapes import Polygons, as_polygon
from ..landscape.features import field_named
from ..probability.scenario import Scenario
from ..values.errors import InputError, blaming
from ..values.feedback import Feedback
from ..values.lists import first_few
from .ground_in_reach import reach_m
from .launch_estimates import LaunchEstimator, kind_of
from .launch_sites import APART_M, NO_ELEVATION, LaunchGround, different_places
from .light import team_to_plan_for

MOST_CANDIDATES = 20_000
_OUT_OF_REACH = "out of reach of the search area"
_MOST_FOR_ALL = 1_200
_SPREAD_M = 750.0
_BATCH = 50
_CHECKED = 5
_MOST_CHECKS = 12
_MOST_OWN_CHECKS = 4


def ranked_sites(
    scenarios: Sequence[Scenario],
    weights: Floats,
    team: Sequence[Resource],
    candidates: gpd.GeoDataFrame | None,
    no_fly: GivenZones,
    within: Polygons,
    feedback: Feedback,
) -> tuple[gpd.GeoDataFrame, Floats]:
    """Return the fit candidates, or else places along the roads, the best first and in the first scenario's CRS.

    Each scenario's own best site is among them. The array has the POS from each, with a row for each scenario.
    """
    crs, count = scenarios[0].crs, len(scenarios)
    feedback = feedback.without_repeats()
    grounds = [_ground_of(scenario, scenarios, team, no_fly, feedback) for scenario in scenarios]
    if candidates is None:
        xy = _along_roads(grounds, within, feedback.part(0, 0.5 if count > 1 else 0))
        feedback = feedback.part(0.5 if count > 1 else 0, 1)
        sites = gpd.GeoDataFrame(geometry=shapely.points(xy), crs=crs)
        if sites.empty:
            raise InputError(
                "The map has no road or track on open, level ground that is clear of hazards and zones. Give your own "
                "candidates.",
                "candidates",
            )
    else:
        with blaming("candidates"):
            sites = single_points(candidates, crs, feedback)
        xy = shapely.get_coordinates(sites.geometry)

    judged = [
        _Judged(ground, _moved(xy, crs, ground.scenario.crs), within, feedback.part(done / count, (done + 1) / count))
        for done, ground in enumerate(grounds)
    ]
    faults = np.full(len(xy), "", dtype=object)
    for each in judged:
        # One scenario's elevation may end before a base that serves another.
        faults = np.where((faults == "") & (each.faults != NO_ELEVATION), each.faults, faults)

    for each in judged if count > 1 else ():
        each.correct_best(faults == "")
    checked: list[int] = []
    while True:
        found = np.where(faults == "", weights @ [each.found for each in judged], 0)
        order = different_places(xy, found, APART_M if candidates is None else None)
        unchecked = [index for index in order[:_CHECKED] if index not in checked]
        if not unchecked or len(checked) == _MOST_CHECKS:
            break
        checked.append(unchecked[0])
        for each in judged:
            each.correct(unchecked[0])

    by_scenario = np.where(faults == "", [each.found for each in judged], 0)
    own_best = by_scenario.argmax(axis=1)[by_scenario.any(axis=1)]
    order = np.concatenate([order, np.setdiff1d(own_best, order)])
    order = order[np.argsort(-found[order], kind="stable")]

    lacks_elevation = np.any([each.faults == NO_ELEVATION for each in judged], axis=0)
    is_left_out = (found == 0) & ~np.isin(np.arange(len(xy)), order)
    faults = np.where((faults == "") & is_left_out, np.where(lacks_elevation, NO_ELEVATION, _OUT_OF_REACH), faults)
    if not len(order):
        reasons = "The team reaches no probability from any road" if candidates is None else _reasons(sites, faults)
        raise InputError(f"No site is fit to launch from. {reasons}. Give other candidates.", "candidates")
    if candidates is not None and len(order) < len(sites):
        feedback.warn(f"Left out {len(sites) - len(order):,} of {len(sites):,} candidates. {_reasons(sites, faults)}.")
    feedback.progress(1)
    return _with_ranks(sites.iloc[order], found[order]), by_scenario[:, order]


def _along_roads(grounds: Sequence[LaunchGround], within: Polygons, feedback: Feedback) -> Floats:
    """Return the places to try along the roads of all scenarios, in the first one's CRS.

    Each will be judged on every scenario. So of many, only each scenario's best are kept, and its next best spread out.
    """
    crs = grounds[0].scenario.crs
    places = [each.along_roads() for each in grounds]
    moved = [_moved(xy, each.scenario.crs, crs) for xy, each in zip(places, grounds, strict=True)]
    if sum(map(len, places)) <= _MOST_FOR_ALL:
        return np.concatenate(moved)
    best, others, found_of_others = [], [], []
    for done, (ground, own, xy) in enumerate(zip(grounds, places, moved, strict=True)):
        found = _Judged(ground, own, within, feedback.part(done / len(grounds), (done + 1) / len(grounds))).found
        best.append(xy[different_places(xy, found, APART_M)[:_CHECKED]] if len(xy) else xy)
        others.append(xy)
        found_of_others.append(found)
    xy = np.concatenate(others)
    spread = different_places(xy, np.concatenate(found_of_others), _SPREAD_M)
    return np.unique(np.concatenate([*best, xy[spread]]), axis=0)


def single_points(layer: gpd.GeoDataFrame, crs: str, feedback: Feedback) -> gpd.GeoDataFrame:
    """Return a layer of points in `crs` with one point a row, and each row's place in the layer as its index."""
    layer = reproject(layer.reset_index(drop=True), crs)
    is_blank = layer.geometry.isna() | layer.geometry.is_empty
    points = layer[~is_blank].explode(index_parts=False)
    if points.empty or (points.geom_type != "Point").any():
        raise InputError("Launch sites are points, and this layer has none, or other shapes too. Choose a point layer.")
    if len(points) > MOST_CANDIDATES:
        raise InputError(f"There are {len(points):,} points, and the limit is {MOST_CANDIDATES:,}. Give fewer.")
    if not np.isfinite(shapely.get_coordinates(points.geometry)).all():
        raise InputError("Some points are on another part of the Earth than the map. Check their coordinate system.")
    if is_blank.any():
        feedback.warn(f"Left out {is_blank.sum():,} features that have no point.")
    return points.set_geometry(points.geometry.force_2d())


def _ground_of(
    scenario: Scenario, district: Sequence[Scenario], team: Sequence[Resource], no_fly: GivenZones, feedback: Feedback
) -> LaunchGround:
    """Return a scenario's ground with the zones of the whole district, so that none is taken to be misplaced."""
    corners = [_moved(shapely.get_coordinates(each.search_area.envelope), each.crs, scenario.crs) for each in district]
    xy = np.concatenate(corners)
    scene = shapely.multipoints(xy[np.isfinite(xy).all(axis=1)]).envelope
    lit = team_to_plan_for(team, np.tile(scenario.ipp_xy, (len(team), 1)), scenario.landscape)
    if grounded := [each.name for index, each in enumerate(team) if index not in lit]:
        feedback.warn(f"Drone {', '.join(grounded)} has no light for its colour camera, and does not count.")
    with blaming("no_fly"):
        return LaunchGround(scenario, tuple(lit.values()), as_zones(no_fly, scenario.crs, scene, feedback))


class _Judged:
    """This holds what a team would have `found` on one scenario from each site, and the `faults` of those in reach."""

    def __init__(self, ground: LaunchGround, xy: Floats, within: Polygons, feedback: Feedback) -> None:
        scenario = ground.scenario
        self._xy, self._kinds = xy, [kind_of(each) for each in ground.team]
        is_near = np.hypot(*(xy - scenario.ipp_xy).T) < scenario.radius_m + max(map(reach_m, ground.team))
        self.faults = np.full(len(xy), "", dtype=object)
        self.faults[is_near] = ground.faults(xy[is_near])
        fit = np.flatnonzero(is_near & (self.faults == ""))

        with blaming("within"):
            area = None if within is None else as_polygon(within, scenario.crs, feedback)
        self._estimator = LaunchEstimator(scenario, ground.team, xy[fit], ground.zones, area)
        self.found = np.zeros(len(xy))
        self._checked: set[int] = set()
        for first in range(0, len(fit), _BATCH):
            feedback.progress(first / len(fit))
            batch = fit[first : first + _BATCH]
            self.found[batch] = self._estimator.from_each(ground.team, xy[batch])

    def correct(self, index: int) -> None:
        """Lower a site's figure if the planners' own ground holds much less than the estimate took."""
        start = (self._xy[index, 0], self._xy[index, 1])
        if self.found[index] and index not in self._checked and self._estimator.correct(self._kinds, start):
            self.found[index] = self._estimator.from_own(self._kinds, [start] * len(self._kinds))
        self._checked.add(index)

    def correct_best(self, is_fit: Bools) -> None:
        """Correct the best of the fit sites, and then any that takes its place."""
        for _ in range(_MOST_OWN_CHECKS):
            self.correct(int(np.where(is_fit, self.found, 0).argmax()))


def _moved(xy: Floats, source: str, target: str) -> Floats:
    """Return points in another coordinate system."""
    if source == target or not len(xy):
        return xy
    return np.column_stack(transformer(source, target).transform(xy[:, 0].tolist(), xy[:, 1].tolist()))


def _reasons(sites: gpd.GeoDataFrame, faults: np.ndarray) -> str:
    """Return a text that lists the unfit sites under their faults, by their names or else by their numbers."""
    field = field_named(sites, "name")
    names = map(label_of, sites[field]) if field else [""] * len(sites)
    labels = np.array([f"“{name}”" if name else f"no. {row + 1}" for row, name in zip(sites.index, names, strict=True)])
    sentences = []
    for fault in filter(None, dict.fromkeys(faults)):
        sentences.append(f"{fault[0].upper()}{fault[1:]}: {first_few(labels[faults == fault])}")
    return ". ".join(sentences)


def _with_ranks(sites: gpd.GeoDataFrame, found: Floats) -> gpd.GeoDataFrame:
    """Return sites in their order, with their figures first. Those replace the fields of an earlier ranking."""
    figures = {
        "rank": np.arange(1, len(sites) + 1),
        "probability": found,
        "launch": [f"{point.y:.6f}, {point.x:.6f}" for point in reproject(sites, WGS84).geometry],
    }
    own = sites.drop(columns=[name for name in sites if str(name).casefold() in figures]).reset_index(drop=True)
    return gpd.GeoDataFrame(
        pd.concat([pd.DataFrame(figures), own], axis=1), geometry=sites.geometry.name, crs=sites.crs
    )
