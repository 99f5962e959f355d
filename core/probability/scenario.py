"""A scenario is a probability map with its IPP and its search area."""

from __future__ import annotations

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Protocol

import geopandas as gpd
import numpy as np
import shapely
from numpy.typing import ArrayLike
from shapely.affinity import rotate

from ..geo.arrays import Bools, Floats
from ..geo.grid import Grid
from ..geo.positions import parse_position
from ..geo.projection import circle, to_xy, utm_crs
from ..landscape.canopy import Canopy, StoredCanopy
from ..landscape.hazards import MAPPED, Hazards, all_hazards
from ..landscape.landscape import Landscape
from ..landscape.terrain import Terrain
from ..values.case_record import CaseRecord
from ..values.checks import check_choice
from ..values.clock_times import describe_moment, describe_zone
from ..values.errors import InputError, blaming
from ..values.feedback import DEFAULT_FEEDBACK, Feedback
from ..values.limits import MAX_CELLS, MAX_RADIUS_KM
from ..values.parameters.maps import CELL_M
from ..values.position import Position, text_or_position
from ..values.product import OSM_CREDIT
from ..values.vocabulary import AUTO_SIZE, SIZE_SHARES, SIZES, WHOLE_MAP
from .case import Case
from .origin import DataFiles, Origin
from .parts import Part, describe_parts, describe_terrain, parts_layer, parts_of, radius_holding
from .profile import Profile, describe_profile

_UNKNOWN = Landscape(grid=Grid(crs="", west=0, north=0, cell_m=1, rows=0, columns=0))

_ROUNDING = 1e-5


class History(Protocol):
    """A history holds the earlier searches of a map. `Operation` makes one, and `sensing.searched` reads it."""

    @property
    def plans(self) -> Sequence[Any]:
        """Return the `Plan` of each period, in order."""

    @property
    def sweeps(self) -> Sequence[Any]:
        """Return the `Sweep` values of all those plans."""

    def share_left(self, landscape: Landscape) -> Floats:
        """Return the share of each cell's first probability that the searches did not find."""


@dataclass(frozen=True, kw_only=True, eq=False)
class Scenario:
    """A scenario is a map of where a lost person may be. `load_scenario` opens one.

    The search area is the circle of `radius_m` around the IPP, within `boundary` if there is one.

    Attributes:
        grid: The map's square cells, in a metric CRS. Row 0 is in the north. It has `cell_m`, `bounds`,
            `centres(flat_indices)` and `cells_at(xy)`.
        probability: By row and column, the probability that the person is in that cell. It is read-only. What the sum
            lacks to 1 lies outside the map.
        ipp: The initial planning point, with `lat` and `lon` in degrees. `ipp_xy` is the same in `crs`.
        radius_m: The radius of the search area.
        profile: The distances and class weights that the map was built with. A raster from elsewhere has none.
        boundary: A polygon in `crs` that limits the search area, or None.
        origin: The model, the data and the earlier searches that the map was made from.
        name: What reports call the scenario.
        ipp_is_assumed: Whether the IPP is merely the centre of a raster that records none.
        size: The ring that `cut` or `load_scenario` was given, or "whole". With None, planners choose their area.
        uncut: The grid and the cells around the rim from before a cut, because the conventions "published" draw the
            rim differently.
        landscape: What is known of the ground on `grid`.
        case: The direction of travel, the clues and hypotheses, and the time missing.
        record: The case's name, the person's description, the log and the closing.
        reach: With a time missing, a layer of one polygon: how far the person can have walked. Its field
            `share_beyond` is the probability that lay beyond it before any search or cut.
        data_files: Where the data was read, or None if that is not recorded.
        feature_source: The feature layer, or a function that reads it.
        history: The first map and the flights that led to this one, where they are known. `Operation.of` gives them.

    Example:
        >>> scenario = load_scenario("steg")
        >>> scenario.crs, scenario.radius_m, round(scenario.total, 1)
        ('EPSG:32632', 3100.0, 0.5)
    """

    grid: Grid
    probability: Floats = field(repr=False)
    ipp: Position
    radius_m: float
    profile: Profile | None = None
    boundary: shapely.Geometry | None = field(default=None, repr=False)
    origin: Origin = field(default_factory=Origin)
    name: str = "scenario"
    ipp_is_assumed: bool = False
    size: str | None = None
    uncut: tuple[Grid, Floats] | None = field(default=None, repr=False)
    landscape: Landscape = field(default=_UNKNOWN, repr=False)
    case: Case = field(default_factory=Case, repr=False)
    record: CaseRecord = field(default_factory=CaseRecord, repr=False)
    reach: gpd.GeoDataFrame | None = field(default=None, repr=False)
    data_files: DataFiles | None = field(default=None, repr=False)
    feature_source: gpd.GeoDataFrame | Callable[[], gpd.GeoDataFrame | None] | None = field(default=None, repr=False)
    history: History | None = field(default=None, repr=False)

    def __post_init__(self) -> None:
        values = np.ascontiguousarray(self.probability, dtype=np.float64).view()
        values.flags.writeable = False
        object.__setattr__(self, "probability", values)
        object.__setattr__(self, "landscape", self.landscape.crop(self.grid))
        if not self.total > 0:
            raise InputError(
                f"The map holds no probability within {self.radius_m / 1000:.4g} km of the IPP at {self.ipp}. "
                "Check the IPP, or choose a larger size."
            )

    def __setstate__(self, state: dict[str, Any]) -> None:
        """Restore a pickled scenario, whose array is as read-only as the original's."""
        self.__dict__.update(state)
        self.probability.flags.writeable = False

    @classmethod
    def from_array(
        cls,
        values: ArrayLike,
        ipp: str | Position | tuple[float, float],
        cell_m: float = 30.0,
        *,
        south_west: tuple[float, float] | None = None,
        first_row: str = "north",
        name: str = "array",
        feedback: Feedback = DEFAULT_FEEDBACK,
    ) -> Scenario:
        """Make a scenario of your own numbers, on square cells in the IPP's UTM zone. All of it is the search area.

        Args:
            values: By row and column. A sum of at most 1 makes them probabilities, with the rest outside the map. A
                larger one makes them weights, which are scaled to a sum of 1. NaN and masked cells count as 0.
            ipp: Where the person was last seen: text such as "47.11, 9.58", or (latitude, longitude).
            cell_m: The side of a cell, in metres.
            south_west: The array's corner as x and y in metres. Without it, the array is centred on the IPP.
            first_row: Whether row 0 is in the "north", as in a picture, or in the "south", as in SAREnv's heatmaps.
            name: What reports call the scenario.
            feedback: Where messages go.

        Returns:
            The scenario. It has no profile, and so no rings.

        Example:
            >>> scenario = Scenario.from_array([[1, 1], [0, 2]], "47.11, 9.58", cell_m=100)
            >>> scenario.probability.tolist()
            [[0.25, 0.25], [0.0, 0.5]]
        """
        with blaming("ipp"):
            given = text_or_position(ipp)
            position = parse_position(given, feedback) if isinstance(given, str) else given
        with blaming("values"):
            probability = _array_as_probability(values, first_row, feedback)
        grid = _grid_of_array(probability.shape, position, cell_m, south_west)
        outline = shapely.box(*grid.bounds)
        radius_m = shapely.hausdorff_distance(shapely.Point(to_xy(position, grid.crs)), outline)
        return cls(
            grid=grid,
            probability=probability,
            ipp=position,
            radius_m=float(radius_m),
            boundary=outline,
            origin=Origin(source=name),
            name=name,
        )

    def _repr_html_(self) -> str:
        from ..reports.notebook import scenario_html

        return scenario_html(self)

    @property
    def crs(self) -> str:
        """Return the metric coordinate system of the grid, and of all x and y."""
        return self.grid.crs

    @property
    def credit(self) -> str:
        """Return the credit for the map's data, the elevation and the cover."""
        terrain = self.landscape.terrain
        canopy = self.landscape.canopy
        hazards = self.landscape.hazards
        of_map = self.origin.attribution or (OSM_CREDIT if hazards and MAPPED in hazards.sources else "")
        of_cover = canopy.credit if canopy and canopy.credit not in of_map else ""
        return "; ".join(filter(None, [of_map, terrain.origin.credit if terrain else "", of_cover]))

    @cached_property
    def ipp_xy(self) -> tuple[float, float]:
        """Return the IPP as x and y in `crs`."""
        return to_xy(self.ipp, self.crs)

    @cached_property
    def features(self) -> gpd.GeoDataFrame | None:
        """Return the classed polygons that the map was built from, with their `poa`. A raster alone has none."""
        return self.feature_source() if callable(self.feature_source) else self.feature_source

    @cached_property
    def elevation(self) -> Floats | None:
        """Return the height above sea level at each cell's centre, in metres.

        A void is NaN, and a scenario without elevation gives None.
        """
        if self.landscape.terrain is None:
            return None
        centres = self.grid.centres(np.arange(self.probability.size))
        return self.landscape.terrain.heights_at(centres).reshape(self.grid.shape)

    @property
    def canopy_gap(self) -> Floats | None:
        """Return each cell's share of persons in view from straight above, or None if the cover is not known."""
        gaps = self.landscape.gaps
        return None if gaps is None else gaps.copy()

    @cached_property
    def parts(self) -> list[Part]:
        """Return the parts that the map is the weighted sum of, the IPP's first. A foreign raster has none."""
        return [] if self.profile is None else parts_of(self.case, self.ipp, self.profile, self.crs)

    @cached_property
    def total(self) -> float:
        """Return the probability that the person is on the map."""
        return float(self.probability.sum())

    @cached_property
    def fingerprint(self) -> str:
        """Return a short text that changes with any cell."""
        return hashlib.sha256(self.probability.tobytes()).hexdigest()[:16]

    @cached_property
    def search_area(self) -> shapely.Geometry:
        """Return the search area as a polygon."""
        disc = circle(self.ipp_xy, self.radius_m)
        return disc if self.boundary is None else disc.intersection(self.boundary)

    def contains(self, x: Floats, y: Floats) -> Bools:
        """Return whether points lie in the search area.

        Args:
            x: The points' eastings, in metres in `crs`.
            y: Their northings. The two arrays broadcast against each other.

        Returns:
            True or False for each point. The rim counts as inside.

        Example:
            >>> scenario = load_scenario("steg", size="small")
            >>> x, y = scenario.ipp_xy
            >>> bool(scenario.contains(x + 1000, y)), bool(scenario.contains(x + 1200, y))
            (True, False)
        """
        inside: Bools = np.hypot(x - self.ipp_xy[0], y - self.ipp_xy[1]) <= self.radius_m + 1e-6
        if self.boundary is not None:
            shapely.prepare(self.boundary)
            inside &= shapely.intersects_xy(self.boundary, x, y)
        return inside

    def cell_at(self, place: Position) -> int | None:
        """Return the flat index of the cell at a place, or None if that is not in the search area."""
        xy = np.array([to_xy(place, self.crs)])
        cells = self.grid.cells_at(xy) if np.isfinite(xy).all() else np.array([-1])
        if cells[0] < 0 or not self.contains(*self.grid.centres(cells).T)[0]:
            return None
        return int(cells[0])

    def probability_within(self, radius_m: float) -> float:
        """Return the probability that the person is within a distance of the IPP.

        Args:
            radius_m: The distance, in metres.

        Returns:
            The sum over the cells whose centres lie within it.

        Example:
            >>> round(load_scenario("steg").probability_within(1100), 1)
            0.2
        """
        part, window = self.grid.crop(self.ipp_xy, radius_m)
        return float(self.probability[window][part.distances_m(self.ipp_xy) <= radius_m].sum())

    def best_probability(self, area_m2: float) -> float:
        """Return the most probability that any ground of this area holds."""
        cells, cumulative = self._best_ground_first
        return float(np.interp(area_m2 / self.grid.cell_area_m2, cells, cumulative))

    @cached_property
    def _best_ground_first(self) -> tuple[Floats, Floats]:
        """Return growing areas, counted in cells, and the most probability that each can hold.

        A searched cell holds its probability on only a part of its area.
        """
        holds = self.probability > 0
        values = self.probability[holds]
        if (share := self.share_left) is None:
            return np.arange(len(values) + 1.0), np.append(0.0, np.cumsum(np.sort(values)[::-1]))
        parts = share[holds].clip(1e-9)
        order = np.argsort(-values / parts)
        return np.append(0.0, np.cumsum(parts[order])), np.append(0.0, np.cumsum(values[order]))

    @cached_property
    def share_left(self) -> Floats | None:
        """Return the share of each cell's first probability that was not found, or None without a history."""
        return None if self.history is None else self.history.share_left(self.landscape)

    def cut(self, size: str | None, feedback: Feedback = DEFAULT_FEEDBACK) -> Scenario:
        """Return the part of the map inside one of the profile's rings.

        Args:
            size: The ring: "small", "medium", "large" or "xlarge". The circle grows to hold that ring around each
                clue and hypothesis too. "whole" keeps all of the map, and has every planner search all of it. None and
                "auto" change nothing.
            feedback: Where the warning goes if the map has no such ring, and so stays whole.

        Returns:
            A scenario whose cells keep their probabilities: it is not normalised again.

        Example:
            >>> small = load_scenario("steg").cut("small")
            >>> small.radius_m, round(small.total, 1)
            (1100.0, 0.2)
        """
        if size is None or size == AUTO_SIZE:
            return self
        check_choice(size, (*SIZES, WHOLE_MAP), "size", "size")
        return replace(self if size == WHOLE_MAP else self._within_ring(size, feedback), size=size)

    def _within_ring(self, size: str, feedback: Feedback) -> Scenario:
        """Return the part of the map inside a ring, or all of it with a warning if it has no such ring."""
        if self.profile is None:
            feedback.warn(f"The raster records no profile, so it has no {size} ring. The whole raster is used.")
            return self
        radius_m = radius_holding(self.parts, size)
        if radius_m > self.radius_m and self.boundary is None:
            feedback.warn(
                f"The {size} ring has a radius of {radius_m / 1000:g} km, but the map ends at "
                f"{self.radius_m / 1000:g} km. The whole map is used; build it at a larger size to search farther."
            )
        return self.within_radius(radius_m)

    def within_radius(self, radius_m: float) -> Scenario:
        """Return the part of the map within a distance of the IPP."""
        if radius_m >= self.radius_m:
            return self
        grid, window = self.grid.crop(self.ipp_xy, radius_m)
        whole, values = self.uncut or (self.grid, self.probability)
        wider, around = whole.crop(self.ipp_xy, radius_m + 2 * grid.cell_m)
        uncut = (wider, values[around].copy())
        return replace(self, grid=grid, probability=self.probability[window], radius_m=radius_m, uncut=uncut).trimmed()

    def trimmed(self) -> Scenario:
        """Return the scenario with 0 in the cells whose centres lie outside the search area."""
        return replace(self, probability=self.probability * self.contains(*self.grid.centre_axes()))

    def with_terrain(self, terrain: Terrain | None) -> Scenario:
        """Return the scenario on other ground. None stands for level ground."""
        return replace(self, landscape=replace(self.landscape, terrain=terrain))

    def with_hazards(self, hazards: Hazards | None) -> Scenario:
        """Return the scenario with these hazards in place of its own. None stands for not known."""
        return replace(self, landscape=replace(self.landscape, hazards=all_hazards(self.crs, hazards)))

    def with_canopy(self, canopy: Canopy | StoredCanopy | None) -> Scenario:
        """Return the scenario under other cover."""
        return replace(self, landscape=replace(self.landscape, canopy=canopy))

    def with_record(self, record: CaseRecord) -> Scenario:
        """Return the scenario with this record of the case in place of its own."""
        return self if record == self.record else replace(self, record=record)

    def as_stored(self) -> Scenario:
        """Return the scenario rounded as in a GeoTIFF, so that saving it does not change any result."""
        return replace(self, probability=self.probability.astype(np.float32))

    def describe(self) -> list[str]:
        """Return lines for a log with the probability on the map and inside each ring."""
        return [self.describe_total(), *self.describe_rings()]

    def describe_total(self) -> str:
        """Return a line for a log with the probability on the map."""
        return f"The map holds {self.total:.1%} of the probability, in cells of {self.grid.cell_m:g} m."

    def describe_rings(self) -> list[str]:
        """Return a line for a log with the probability inside each ring."""
        rings = self.rings().itertuples()
        return [f"Inside the {ring.size} ring ({ring.radius_m / 1000:g} km): {ring.map_share:.1%}" for ring in rings]

    def describe_case(self) -> list[str]:
        """Return lines for a log with the profile, its limits, and what else is known of the person."""
        if self.profile is None:
            return []
        lines = [f"Profile: {describe_profile(self.profile)}", *describe_terrain(self.parts, self.case)]
        lines += describe_parts(self.parts, self.case)
        if (hours := self.case.hours_missing) is not None:
            cut = " The map is cut where they cannot have walked." if self.case.cut_at_reach else ""
            seen = self.case.last_seen
            since = "" if seen is None else f", since {describe_moment(seen)} ({describe_zone(seen)})"
            lines.append(f"Time missing: {hours:g} h{since}.{cut}")
        return lines

    def hypotheses(self) -> gpd.GeoDataFrame:
        """Return the clues and hypotheses as points and polygons in `crs`, with `kind`, `weight` and `label`."""
        return parts_layer(self.parts, self.crs)

    def rings(self) -> gpd.GeoDataFrame:
        """Return the profile's rings that fit in the map.

        Returns:
            A line per ring, in `crs`, with its `size`, `radius_m` and `label`. `find_share` is the share of the
            profile's finds inside it, and `map_share` the map's probability inside it.

        Example:
            >>> load_scenario("steg").rings()[["size", "radius_m", "find_share"]].to_numpy().tolist()
            [['small', 1100.0, 0.25], ['medium', 3100.0, 0.5]]
        """
        rows = []
        for size, share in zip(SIZES, SIZE_SHARES, strict=True):
            if self.profile is not None and (radius_m := self.profile.radius_m(size)) <= self.radius_m:
                label = f"{share:.0%} of finds: {radius_m / 1000:g} km"
                # Starting in the south puts the line's middle, and so its label, at the top.
                ring = shapely.LineString(rotate(circle(self.ipp_xy, radius_m), -90, self.ipp_xy).exterior)
                rows.append((size, radius_m, share, self.probability_within(radius_m), label, ring))
        columns = ["size", "radius_m", "find_share", "map_share", "label", "geometry"]
        return gpd.GeoDataFrame(rows, columns=columns, crs=self.crs)

    def ipp_layer(self) -> gpd.GeoDataFrame:
        """Return the IPP as a layer of one labelled point."""
        columns = {"label": ["IPP"], "latitude": [self.ipp.lat], "longitude": [self.ipp.lon]}
        return gpd.GeoDataFrame(columns, geometry=[shapely.Point(self.ipp_xy)], crs=self.crs)


def _array_as_probability(values: ArrayLike, first_row: str, feedback: Feedback) -> Floats:
    """Return a copy of a user's array with row 0 in the north and a sum of at most 1."""
    check_choice(first_row, ("north", "south"), "side for the first row", "first_row")
    try:
        cells = np.ma.asarray(values, dtype=float)
    except (TypeError, ValueError):
        raise InputError("The values are not numbers in rows of equal length. Give a 2-D array.") from None
    if cells.ndim != 2:
        raise InputError(f"The array has the shape {cells.shape}. Give one with rows and columns.")
    if cells.size > MAX_CELLS:
        raise InputError(f"The array has {cells.size:,} cells; the limit is {MAX_CELLS:,}. Use larger cells.")
    filled = np.where(np.isnan(cells.filled(0)), 0, cells.filled(0))
    if (filled < 0).any() or np.isinf(filled).any():
        raise InputError("The array has negative or infinite values. Set those that mean “no data” to NaN.")
    total = filled.sum()
    if total == 0:
        raise InputError("Every value is 0 or NaN, so the array holds no probability. Give another.")
    if total > 1 + _ROUNDING:
        feedback.info(f"The array sums to {total:.6g}, and is scaled to 1.")
        filled /= total
    return filled if first_row == "north" else filled[::-1]


def _grid_of_array(
    shape: tuple[int, ...], ipp: Position, cell_m: float, south_west: tuple[float, float] | None
) -> Grid:
    """Return the grid of a user's array in the IPP's UTM zone, and refuse one that does not hold the IPP."""
    CELL_M.check(cell_m)
    rows, columns = shape
    if max(shape) * cell_m > 2001 * MAX_RADIUS_KM:
        raise InputError(f"The array is more than {2 * MAX_RADIUS_KM:g} km across. Check the size of a cell.", "cell_m")
    crs = utm_crs(ipp)
    x, y = to_xy(ipp, crs)
    west, south = (x - columns * cell_m / 2, y - rows * cell_m / 2) if south_west is None else south_west
    grid = Grid(crs=crs, west=west, north=south + rows * cell_m, cell_m=float(cell_m), rows=rows, columns=columns)
    if not shapely.intersects_xy(shapely.box(*grid.bounds), x, y):
        raise InputError(
            f"The IPP {ipp} is at {x:.0f}, {y:.0f} in {crs}, outside the array. Check the corner, and the order of "
            "latitude and longitude.",
            "south_west",
        )
    return grid
