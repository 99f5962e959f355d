"""A cell's value is explained as the map's mean, times a factor for each cause."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from ..geo.arrays import Floats
from ..geo.projection import reproject, to_xy
from ..landscape.features import with_source_shapes
from ..probability.models import on_even_ground
from ..probability.parts import Part
from ..probability.scenario import Scenario
from ..probability.weights import COVERING_CLASSES, PULL_ENDS_M, PULLING_CLASSES
from ..values.errors import InputError
from ..values.feedback import SILENT
from ..values.position import Position
from ..values.vocabulary import MODELS, SEA
from .operation import Operation

_PLAIN_NAMES = {"linear": "trail or other line", "drainage": "stream", "structure": "building", "water": "shore"}


@dataclass(frozen=True, kw_only=True, eq=False)
class Explanation:
    """An explanation lists what gives a cell its value. `str` gives it as text.

    Attributes:
        place: The position that was asked about.
        probability: That the person is in its cell.
        mean_probability: That of the mean cell, before any search.
        factors: A row for each `cause`, with its `factor` and a `detail` in words. The mean times all factors is the
            cell's probability.

    Example:
        >>> why = explain_cell(load_scenario("steg"), "47.115, 9.585")
        >>> why.factors["cause"].tolist()
        ['Distance', 'Features']
    """

    place: Position
    probability: float
    mean_probability: float
    factors: pd.DataFrame

    def __str__(self) -> str:
        ratio = factor_text(self.probability / self.mean_probability)
        chance = f"1 in {float(f'{1 / self.probability:.2g}'):,.0f}" if self.probability else "no probability"
        lines = [f"The cell at {self.place} holds {chance}: {ratio} times the mean cell."]
        lines += [f"× {factor_text(row.factor):<7} {row.cause}: {row.detail}" for row in self.factors.itertuples()]
        return "\n".join(lines)


def factor_text(factor: float) -> str:
    """Return a factor as text, in three significant digits."""
    return np.format_float_positional(factor, precision=3, fractional=False, unique=False, trim="-")


def explain(operation: Operation, place: Position) -> Explanation:
    """Return the explanation of the cell at a place.

    Distance, direction and hypotheses follow from the case. What they leave of the first map is put down to the
    features.
    """
    first = operation.first
    xy = to_xy(place, first.crs)
    cell = _cell_at(operation.now, place)
    searched_cells = int(first.contains(*first.grid.centre_axes()).sum())
    mean = first.total / searched_cells
    value = float(first.probability.ravel()[first.grid.cells_at(np.array([xy]))[0]])
    now = float(operation.now.probability.ravel()[cell])

    if first.origin.model in MODELS and first.parts:
        steps = _steps_on_even_ground(first, xy)
        is_cut = first.case.cut_at_reach and not value and not _is_within_reach(first, xy)
        if is_cut:
            steps.append(
                ("Time missing", 0.0, f"farther than the person can have walked in {first.case.hours_missing:g} h")
            )
        else:
            steps.append((_name_of_the_rest(first), value, _describe_ground(first, xy)))
    else:
        steps = [("The raster", value, "it was made elsewhere, and its causes are not known")]
    if operation.periods:
        steps.append(("Earlier searches", now, _describe_searches(operation, value, now)))

    rows = []
    before = mean
    for cause, after, detail in steps:
        rows.append((cause, after / before if before else 1.0, detail))
        before = after
    factors = pd.DataFrame(rows, columns=["cause", "factor", "detail"])
    return Explanation(place=place, probability=now, mean_probability=mean, factors=factors)


def _cell_at(scenario: Scenario, place: Position) -> int:
    """Return the flat index of the cell at a place, and refuse a place off the map."""
    if (cell := scenario.cell_at(place)) is None:
        raise InputError(
            f"{place} lies off the map, which reaches {scenario.radius_m / 1000:.3g} km from {scenario.ipp}. Choose "
            "a place on it.",
            "place",
        )
    return cell


def _steps_on_even_ground(first: Scenario, xy: tuple[float, float]) -> list[tuple[str, float, str]]:
    """Return each cause, with the cell's value once that cause is allowed for, and a detail in words."""
    of_ipp, *others = first.parts
    east_m, north_m = np.subtract(xy, of_ipp.xy)
    by_distance = _even_value(first, replace(of_ipp, direction=None), xy)
    distance = f"{math.hypot(east_m, north_m) / 1000:.2f} km from the IPP, for the profile {of_ipp.profile.name}"
    steps = [("Distance", by_distance, distance)]
    if of_ipp.direction is not None:
        angle = math.degrees(of_ipp.direction.angle_off(east_m, north_m))
        detail = f"{angle:.0f}° off the direction of travel, {first.case.direction_deg:g}°"
        steps.append(("Direction", _even_value(first, of_ipp, xy), detail))
    if others:
        values = _even_values(first, xy)
        shares = values / (values.sum() or 1)
        listed = [f"{shares[at]:.0%} from {first.parts[at].name}" for at in np.argsort(-shares) if shares[at] >= 0.005]
        steps.append(("Clues and hypotheses", float(values.sum()), ", ".join(listed) or "none reaches here"))
    return steps


def _even_values(first: Scenario, xy: tuple[float, float]) -> Floats:
    """Return what each part would give the cell if all ground were alike."""
    return np.array([part.share * _even_value(first, part, xy) for part in first.parts])


def _even_value(first: Scenario, part: Part, xy: tuple[float, float]) -> float:
    """Return the cell's probability in one part if all ground were alike."""
    model = first.origin.model or ""
    cell, window = first.grid.crop(xy, 0)
    if part.is_point and model != "paper":
        return float(on_even_ground(part, model, cell).sum())
    values = on_even_ground(part, model, first.grid) * first.contains(*first.grid.centre_axes())
    return float(values[window].sum() / (values.sum() or 1))


def _is_within_reach(first: Scenario, xy: tuple[float, float]) -> bool:
    centre = shapely.Point(first.grid.centres(first.grid.cells_at(np.array([xy])))[0])
    return first.reach is not None and bool(first.reach.intersects(centre).any())


def _name_of_the_rest(first: Scenario) -> str:
    """Return the name of the last factor, which holds all that the case does not explain."""
    causes = ["Features"]
    if "; times " in (first.origin.source or ""):
        causes.append("your raster")
    if first.origin.searches:
        causes.append("searches whose flights are not stored")
    return " and ".join(causes)


def _describe_ground(first: Scenario, xy: tuple[float, float]) -> str:
    """Return the features that bear on the cell, in words."""
    main = first.parts[int(_even_values(first, xy).argmax()) if len(first.parts) > 1 else 0]
    against = f"against other ground {'as far from' if main.is_point else 'in'} {main.name}"
    if first.features is None or "class" not in first.features:
        return f"{against}; a raster alone does not say which they are"
    point = shapely.Point(xy)
    features = reproject(first.features, first.crs)
    near = with_source_shapes(features[features.intersects(point.buffer(PULL_ENDS_M).envelope)], SILENT)
    gaps_m = near.distance(point)
    if ((near["class"] == SEA) & (gaps_m == 0)).any():
        return "in the sea"
    if first.origin.model != "empirical":
        cell = shapely.box(*first.grid.crop(xy, 0)[0].bounds)
        return f"{', '.join(near['class'][near.intersects(cell)].unique()) or 'nothing mapped'}, {against}"
    cover = near["class"][(gaps_m == 0) & near["class"].isin(COVERING_CLASSES)].unique()
    return f"{', '.join([*_nearest_pulls(near, point), *cover]) or 'nothing mapped nearby'}; {against}"


def _nearest_pulls(near: gpd.GeoDataFrame, point: shapely.Point) -> list[str]:
    """Return the nearest feature of each class that pulls, in words and nearest first."""
    pulling = near[near["class"].isin(PULLING_CLASSES)]
    is_still_water = (pulling["class"] == "water") & (pulling.area > 0)
    gaps_m = pulling.distance(point).where(~is_still_water, pulling.boundary.distance(point))
    nearest = pulling.assign(gap_m=gaps_m)[gaps_m < PULL_ENDS_M].sort_values("gap_m").drop_duplicates("class")
    texts = []
    for _, feature in nearest.iterrows():
        name = f" “{feature['name']}”" if isinstance(feature.get("name"), str) and feature["name"] else ""
        texts.append(f"{_PLAIN_NAMES.get(feature['class'], feature['class'])}{name} {feature['gap_m']:.0f} m away")
    return texts


def _describe_searches(operation: Operation, first_value: float, value_now: float) -> str:
    """Return in words what the searches have cleared of the cell, and what all ground gains by them."""
    not_found = (1 - operation.now.origin.success) / (1 - operation.first.origin.success)
    pod = 1 - value_now * not_found / first_value if first_value else 0.0
    here = f"a POD of {pod:.0%} here so far" if pod >= 0.005 else "none has seen this cell"
    return f"{here}; all ground gains {1 / not_found - 1:.1%}, since they found nobody"
