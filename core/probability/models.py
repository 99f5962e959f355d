"""The models turn classed shapes into a probability map.

Each distance's probability is shared out by the cells' weights, in a way that leaves no visible rings.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

import geopandas as gpd
import numpy as np
import shapely
from scipy.ndimage import gaussian_filter1d
from scipy.optimize import least_squares

from ..geo.arrays import Bools, Floats, Ints, simple_parts
from ..geo.grid import Grid
from ..geo.rasterise import centres_inside, marked_cells
from ..landscape.canopy import RasterCover
from ..landscape.landscape import COVERS, Landscape
from ..values.errors import InputError
from ..values.feedback import Feedback
from ..values.limits import MAX_CELLS
from ..values.vocabulary import SEA
from .distance import cell_probabilities, density_per_m, level_radius_m
from .origin import Origin
from .parts import Part
from .scenario import Scenario
from .settings import MapSettings
from .weights import Weighting

_MUCH_WATER = 0.05

_NEAR_SMOOTHING_M = 90.0
_FAR_SMOOTHING_SHARE = 0.1
_BANDS_PER_SMOOTHING = 32
_ROUNDS = 5
_TOLERANCE = 0.003
_TOLERANCE_AT_RINGS = 0.001
_BANDS_PER_KNOT = 16
# What an error in the probability within a distance costs, against a step in the factor's logarithm between two knots.
_COST_OF_ANY_ERROR = 3.0
_COST_BEYOND_TOLERANCE = 300.0


def probability_map(
    shapes: gpd.GeoDataFrame,
    settings: MapSettings,
    origin: Origin,
    feedback: Feedback,
    whole_rings: bool = True,
    rasters: RasterCover | None = None,
) -> Scenario:
    """Return the map for `shapes`, which are points, lines and polygons with a `class` in the settings' CRS.

    A polygon's map is cut from that of the circle around it. Without `whole_rings` the shapes cover only the polygon,
    which then gets the share of each ring that it has by area. Unmapped cells get the land cover of `rasters`.
    """
    grid = settings.grid
    in_circle = grid.distances_m(settings.ipp_xy) <= settings.radius_m
    searched = _within_boundary(in_circle, grid, settings)
    landscape = Landscape(grid=grid, shapes=shapes)
    rim = shapely.GeometryCollection([settings.disc.boundary, settings.search_area.boundary])
    weighting = Weighting.of(landscape, settings.model, settings.background_weight, rim, feedback.part(0, 0.3))
    cover = weighting.mapped_cover(settings.profile, feedback.part(0.3, 0.6))
    if rasters is not None and rasters.land_cover is not None:
        weighting = replace(weighting, land_cover=rasters.land_cover)
        filled = weighting.filled(cover)
        origin = _with_world_cover(origin, cover[searched], filled[searched], rasters.credit, feedback)
        cover = filled

    cells = in_circle if whole_rings and settings.model != "paper" else searched
    probability = _sum_of_parts(settings, weighting, cover, cells, searched, feedback.part(0.6, 0.9))
    scenario = Scenario(
        grid=grid,
        probability=probability,
        ipp=settings.ipp,
        radius_m=settings.radius_m,
        boundary=settings.boundary,
        profile=settings.profile,
        case=settings.case,
        landscape=landscape,
        origin=replace(
            origin,
            model=settings.model,
            background_weight=settings.background_weight if settings.model == "calibrated" else 0.0,
        ),
    ).as_stored()
    for line in scenario.describe_rings():
        feedback.detail(line)
    _report_cover(cover[searched], probability[searched], settings.model, feedback)
    return scenario


def on_even_ground(part: Part, model: str, grid: Grid) -> Floats:
    """Return each cell's probability in one part if all ground were alike.

    The values of a polygon, and those of the model paper, still need scaling.
    """
    if not part.is_point:
        return marked_cells(grid, np.array([part.place])).astype(float)
    margin = round(part.radius_m / grid.cell_m)
    if not margin:
        return _from_point(part, model, grid)
    margin_m = margin * grid.cell_m
    wider = replace(grid, west=grid.west - margin_m, north=grid.north + margin_m)
    wider = replace(wider, rows=grid.rows + 2 * margin, columns=grid.columns + 2 * margin)
    if wider.rows * wider.columns > MAX_CELLS:
        raise InputError(f"The radius of the {part.name} spans too many cells. Use larger cells.", "cell_m")
    # Each cell of the circle is as likely a start as any other, and one on the rim counts in part.
    offsets = np.arange(-margin, margin + 1)
    circle = np.clip(part.radius_m / grid.cell_m + 0.5 - np.hypot(offsets, offsets[:, np.newaxis]), 0, 1)
    from scipy.signal import fftconvolve  # it is slow to load, and few maps need it

    return np.asarray(fftconvolve(_from_point(part, model, wider), circle / circle.sum(), mode="valid").clip(0))


def _from_point(part: Part, model: str, grid: Grid) -> Floats:
    """Return each cell's probability on even ground, for a start exactly at the part's point."""
    if model != "paper":
        level_m = level_radius_m(part.profile) if model == "empirical" else 0.0
        return cell_probabilities(part.profile, grid, part.xy, level_m=level_m, direction=part.direction)
    density = density_per_m(part.profile, grid.distances_m(part.xy))
    x, y = grid.centre_axes()
    return density if part.direction is None else density * part.direction.factor(x - part.xy[0], y - part.xy[1])


def _sum_of_parts(
    settings: MapSettings, weighting: Weighting, cover: Ints, cells: Bools, searched: Bools, feedback: Feedback
) -> Floats:
    """Return the weighted sum of the parts, each shared out over the `cells`, cut to the cells that are `searched`."""
    usual_weights = weighting.weights(settings.profile, cover)
    _check_ground(cover[searched], usual_weights[searched])
    probability = np.zeros(cover.shape)
    for done, part in enumerate(settings.parts):
        feedback.progress(done / len(settings.parts))
        if not part.share:
            continue
        if part.hypothesis is not None:
            _check_ashore(part, cover, settings.grid)
        if part.profile.weights == settings.profile.weights:
            weights = usual_weights
        else:
            weights = weighting.weights(part.profile, weighting.filled(weighting.mapped_cover(part.profile)))
        probability[cells] += part.share * _part_map(part, settings, weights[cells], cells)
    probability[~searched] = 0
    return probability


def _part_map(part: Part, settings: MapSettings, weights: Floats, cells: Bools) -> Floats:
    """Return the probability of each of the `cells`, which have these `weights`, if this part is the true one."""
    grid = settings.grid
    even = on_even_ground(part, settings.model, grid)[cells]
    if not even.any():
        return even
    if not (even * weights).any():
        raise InputError(
            f"No cell of the {part.name} has a weight above 0. Use the model empirical, or give its ground a weight.",
            part.parameter,
        )
    if part.is_point and settings.model != "paper":
        rings_m = [1000 * km for km in part.profile.radii_km] if settings.model == "empirical" else []
        return _calibrate(even, weights, grid.distances_m(part.xy)[cells], grid.cell_m, rings_m)
    weighted = weights * even
    weighted /= weighted.sum()
    if part.is_point or settings.boundary is None:
        return weighted
    # Only the polygon's ground among the cells is known, so that gets the share that it has by area.
    return np.asarray(weighted * min(1, even.sum() * grid.cell_area_m2 / part.place.area))


def _with_world_cover(origin: Origin, cover: Ints, filled: Ints, credit: str, feedback: Feedback) -> Origin:
    """Return the origin with WorldCover as a source, and report how much of the land cover that has filled in."""
    is_new = filled != cover
    feedback.info(
        f"ESA WorldCover gives the land cover of {is_new.mean():.1%} of the search area, where nothing is mapped."
    )
    water_share = (is_new & (filled == COVERS.index("water"))).mean()
    if water_share > _MUCH_WATER:
        warning = (
            f"ESA WorldCover has water on {water_share:.0%} of the search area where nothing is mapped. It does not "
            "tell the sea from lakes, so that gets the weight of water. If it is sea, add a layer of the class sea."
        )
        feedback.warn(warning)
        origin = replace(origin, warnings=(*origin.warnings, warning))
    source = "ESA WorldCover" if origin.source == "none" else f"{origin.source}; ESA WorldCover"
    return replace(origin, source=source, attribution="; ".join(filter(None, [origin.attribution, credit])))


def _within_boundary(in_circle: Bools, grid: Grid, settings: MapSettings) -> Bools:
    """Return which cells of the circle have their centres in the settings' boundary. Without one, all do."""
    if settings.boundary is None:
        return in_circle
    polygons, _ = simple_parts(np.array([settings.boundary]))
    in_boundary, _ = centres_inside(grid, polygons)
    searched = in_circle & in_boundary
    if not searched.any():
        raise InputError("The search area holds no cell's centre. Use smaller cells, or a larger area.", "area")
    return searched


def _check_ground(cover: Ints, weights: Floats) -> None:
    """Refuse a search area in which no cell has a weight."""
    if (cover == COVERS.index(SEA)).all():
        raise InputError("The whole search area lies in the sea, which gets no probability. Check the position.", "ipp")
    if not weights.any():
        raise InputError(
            "No cell of the search area has a weight above 0, so there is nowhere for the person to be. "
            "Use the calibrated model with a background weight above 0, or give the mapped classes a weight.",
            "weights",
        )


def _check_ashore(part: Part, cover: Ints, grid: Grid) -> None:
    """Refuse a clue or a hypothesis that lies wholly in the sea."""
    place = part.place.buffer(part.radius_m) if part.radius_m else part.place
    under = cover[marked_cells(grid, np.array([place]))]
    if len(under) and (under == COVERS.index(SEA)).all():
        raise InputError(
            f"The {part.name} lies in the sea, which gets no probability. Check its position; if something was "
            "found afloat, give the place on the shore where it may have come from.",
            part.parameter,
        )


def _report_cover(cover: Ints, probability: Floats, model: str, feedback: Feedback) -> None:
    """Log the probability by class, what the model assumes, and the sea's share of the area."""
    shares = np.bincount(cover, probability, len(COVERS))[:-1]
    order = np.argsort(-shares, kind="stable")
    if model == "empirical":
        listed = ", ".join(f"{COVERS[index]} {shares[index]:.1%}" for index in order if shares[index])
        feedback.detail(f"Probability by land cover: {listed}")
        feedback.assume(
            "the pull of roads, streams, shores and buildings",
            "Model empirical: the pull of trails is fitted to finds of hikers in one region. That of roads, streams, "
            "shores and buildings is an assumption.",
        )
    else:
        feedback.detail("Probability by class: " + ", ".join(f"{COVERS[index]} {shares[index]:.1%}" for index in order))
    sea_share = (cover == COVERS.index(SEA)).mean()
    if sea_share:
        feedback.info(f"The sea takes {sea_share:.0%} of the area, and gets no probability.")


def _calibrate(
    by_distance: Floats, weight: Floats, distance_m: Floats, cell_m: float, exact_rings_m: Sequence[float] = ()
) -> Floats:
    """Return each cell's probability, which follows `weight` around a ring and has `by_distance`'s total on it.

    The arrays hold one value per cell. Weights are divided by their smoothed mean at each distance, several times over.
    Where the land cover itself runs in rings that is not enough, and the smoothing narrows until it is. Weights of high
    contrast leave ripples even so. Those are removed too if `exact_rings_m` gives the radii at which the probability
    must stay closest.
    """
    band = _bands(distance_m)
    weighted = by_distance * weight
    held = np.bincount(band, weighted)
    wanted = np.where(_has_ground(band, held, distance_m, cell_m), np.bincount(band, by_distance), 0)
    wanted *= by_distance.sum() / wanted.sum()
    factors = _smooth_factors(held, wanted)
    if exact_rings_m:
        factors = _without_ripples(factors, held, wanted, _bands(np.array(exact_rings_m)))
    probability: Floats = weighted * factors[band]
    return probability


def _smooth_factors(held: Floats, wanted: Floats) -> Floats:
    """Return the smoothest factor for each band that brings the probability `held` close to that `wanted`."""
    factor = np.ones(len(held))
    width = float(_BANDS_PER_SMOOTHING)
    while width >= 0.25:
        for _ in range(_ROUNDS):
            have, want = gaussian_filter1d([held * factor, wanted], width, mode="constant")
            factor *= np.divide(want, have, out=np.ones(len(held)), where=have > 0)
        factor *= wanted.sum() / (held * factor).sum()
        # A cell spans several bands near the IPP, so half of the largest band is as close as cells can get.
        worst_error = np.abs(np.cumsum(held * factor - wanted)).max()
        if worst_error <= max(_TOLERANCE, wanted.max() / 2):
            break
        width /= 2
    return factor


def _without_ripples(factors: Floats, held: Floats, wanted: Floats, ring_bands: Ints) -> Floats:
    """Return the flattest factors that keep the probability within each distance near that `wanted`.

    The tolerance is tighter at the rings. The factors' logarithm runs straight between knots. Where that is too stiff
    for the ground, `factors` are returned as they are.
    """
    bands = np.arange(len(held))
    knots = np.arange(0, len(held) + _BANDS_PER_KNOT, _BANDS_PER_KNOT)
    between = (1 - np.abs(bands[:, np.newaxis] - knots) / _BANDS_PER_KNOT).clip(0)
    steps = np.diff(np.eye(len(knots)), axis=0)
    tolerance = np.where(np.isin(bands, ring_bands), _TOLERANCE_AT_RINGS, _TOLERANCE)
    tolerance[-1] = 0

    def errors(logs: Floats) -> Floats:
        return np.cumsum(held * np.exp(between @ logs) - wanted)

    @lru_cache(maxsize=1)
    def slopes_and_costs(*at: float) -> Floats:
        """Return the costs' slopes, with the costs as a last column, rotated into the fewest rows that hold them."""
        logs = np.array(at)
        error = errors(logs)
        excess = error - error.clip(-tolerance, tolerance)
        of_error = np.cumsum((held * np.exp(between @ logs))[:, np.newaxis] * between, axis=0)
        rows = [
            np.column_stack([steps, steps @ logs]),
            _COST_OF_ANY_ERROR * np.column_stack([of_error, error]),
            _COST_BEYOND_TOLERANCE * np.column_stack([of_error, excess])[excess != 0],
            np.zeros((1, len(knots) + 1)),  # so that there are never fewer rows than columns
        ]
        return np.linalg.qr(np.vstack(rows), mode="r")

    def costs(logs: Floats) -> Floats:
        return slopes_and_costs(*logs)[:, -1].copy()

    def slopes(logs: Floats) -> Floats:
        return slopes_and_costs(*logs)[:, :-1].copy()

    start = np.log(np.interp(knots, bands[held > 0], factors[held > 0]).clip(1e-9))
    logs = least_squares(costs, start, slopes, method="lm", ftol=1e-4, max_nfev=60).x
    if (np.abs(errors(logs)) > tolerance + _TOLERANCE_AT_RINGS).any():
        return factors
    flattened = np.exp(between @ logs)
    return np.asarray(flattened * wanted.sum() / (held * flattened).sum())


def _bands(distance_m: Floats) -> Ints:
    """Return the band of each distance.

    A band is a fixed share of the smoothing wide, and so grows far from the IPP.
    """
    knee_m = _NEAR_SMOOTHING_M / _FAR_SMOOTHING_SHARE
    stretched = np.minimum(distance_m / knee_m, 1) + np.log(np.maximum(distance_m / knee_m, 1))
    return np.asarray(stretched * (_BANDS_PER_SMOOTHING / _FAR_SMOOTHING_SHARE), dtype=np.int64)


def _has_ground(band: Ints, held: Floats, distance_m: Floats, cell_m: float) -> Bools:
    """Return whether some cell with weight reaches each band. The other bands hand their share to these."""
    band_m = np.bincount(band, distance_m) / np.maximum(np.bincount(band), 1)
    ground_m = band_m[held > 0]
    first_near = np.searchsorted(ground_m, band_m - cell_m)
    past_near = np.searchsorted(ground_m, band_m + cell_m, "right")
    reached: Bools = past_near > first_near
    return reached
