"""The ground's height along routes, from an elevation raster."""

from __future__ import annotations

import re
from dataclasses import dataclass

import geopandas as gpd
import numpy as np
import pyproj
import shapely
from scipy.ndimage import map_coordinates

from ...geo.arrays import Bools, Floats, distances_along
from ...geo.projection import to_position, transformer
from ...landscape import elevation_checks as checks
from ...values.errors import InputError
from ...values.feedback import DEFAULT_FEEDBACK, Feedback
from ...values.limits import MAX_CELLS
from .probability_raster import TAG
from .raster import Raster, read_raster

_WAY_STEP_M = 10.0
_MOST_STEPS = 100_000
_SURROUNDINGS_M = 5_000
_FEWEST_MARGIN_CELLS = 100
_MOST_MARGIN_CELLS = 600

_UNIT_NAMES = {"m": "metres", "ft": "feet"}
_UNIT_SPELLINGS = {
    "m": re.compile(r"(m|met(er|re)s?|masl|mamsl)\b(?!\s*[/^])"),
    "ft": re.compile(r"((us|u\.s\.|international|intl|survey)[ -]*)*(ft|foot|feet)(us)?\b(?!\s*[/^])"),
}
_CHOOSE_THE_DEM = "Choose the elevation model (DEM) itself, or leave the raster out to fly without terrain."
_DECLARE_NODATA = "declare it as NoData (in QGIS: Translate) and fill the gap (Fill NoData), or plan around it"


class Terrain:
    """Heights in metres around `routes`, which are in the metric `crs`. They are interpolated between cell centres.

    `unit` is that of the raster's heights: "m", "ft", or None for what the file says.
    """

    def __init__(
        self,
        source: str,
        routes: list[Floats],
        crs: str,
        unit: str | None = None,
        feedback: Feedback = DEFAULT_FEEDBACK,
    ) -> None:
        self._crs = crs
        self._feedback = feedback
        self._homes_warned_of: set[str] = set()
        lines = gpd.GeoSeries([shapely.linestrings(xy) for xy in routes], crs=crs)
        self._raster, cell_m = _read_surroundings(source, lines, routes[0][0], crs)
        self._to_raster = transformer(crs, self._raster.crs)

        place = str(to_position(routes[0][0, 0], routes[0][0, 1], crs))
        _require_terrain(self._raster, cell_m, place, feedback)
        unit, origin = _height_unit(self._raster, unit, feedback)
        heights_m = _in_metres(self._raster.values, unit)
        self._fill = checks.find_fill(heights_m, cell_m)
        self._void = np.isnan(heights_m) | self._fill.certain
        self._heights_m = np.where(self._void, 0, heights_m)

        stations = [_stations(xy, cell_m / 2) for xy in routes]
        feedback.info(
            f"The elevation raster's heights are read as {_UNIT_NAMES[unit]} ({origin}).{self._range_under(stations)}"
        )
        self._warn_of_doubtful_fill(stations)

    def __call__(self, xy: Floats) -> Floats:
        """The heights along a route. A void, a fill value or an edge under it is an error that says where."""
        samples = self._sample(xy)
        if not samples.lacking.any():
            return samples.heights_m
        at = int(samples.lacking.argmax())
        place = self._place_along(xy, at)
        if samples.outside[at]:
            raise InputError(f"The elevation raster ends before {place}. Give one that covers the whole route.")
        if samples.touches(self._fill.certain)[at]:
            raise InputError(
                f"The elevation raster has a patch of {self._patch_value(samples, at, self._fill.certain):g} at "
                f"{place}. Its edges are sheer, so that is a fill value and not the ground: {_DECLARE_NODATA}."
            )
        raise InputError(
            f"The elevation raster has a void at {place}. Fill it (in QGIS: Fill NoData), or plan around it."
        )

    def highest_on_ways(self, starts: Floats, end: Floats) -> float:
        """The highest known ground on the straight ways from `starts` to `end`. Unknown ground gets a warning."""
        steps = min(int(np.hypot(*(starts - end).T).max() / _WAY_STEP_M), 10_000) + 2
        xy = np.linspace(starts, end, steps).reshape(-1, 2)
        samples = self._sample(xy)
        unknown = samples.lacking | samples.touches(self._fill.doubtful)
        home = str(to_position(end[0], end[1], self._crs))
        if unknown.any() and home not in self._homes_warned_of:
            self._homes_warned_of.add(home)
            x, y = xy[unknown.argmax()]
            self._feedback.warn(
                f"A straight way home to {home} crosses {to_position(x, y, self._crs)}, where the elevation raster "
                "has no height, or what looks like a fill value. The return height may be too low: check it on a map, "
                "or give a raster without gaps."
            )
        return float(samples.heights_m[~samples.lacking].max(initial=checks.LOWEST_M))

    def _sample(self, xy: Floats) -> _Samples:
        cells = self._raster.to_cell_units(np.column_stack(self._to_raster.transform(*xy.T)))
        outside = ~((cells >= 0) & (cells <= self._void.shape[::-1])).all(axis=1)
        places = np.where(outside[:, np.newaxis], 0, cells - 0.5).T[::-1]
        heights_m = map_coordinates(self._heights_m, places, order=1, mode="nearest")
        return _Samples(places, heights_m, outside, lacking=outside | _touches(self._void, places))

    def _place_along(self, xy: Floats, at: int) -> str:
        position = to_position(xy[at, 0], xy[at, 1], self._crs)
        return f"{position}, {distances_along(xy)[at] / 1000:,.2f} km along the route"

    def _patch_value(self, samples: _Samples, at: int, patches: Bools) -> float:
        """The commonest stored value among the cells of `patches` near a sample."""
        near = tuple(slice(max(int(index) - 5, 0), int(index) + 7) for index in samples.places[:, at])
        values, counts = np.unique(self._raster.values[near][patches[near]], return_counts=True)
        return float(values[counts.argmax()])

    def _range_under(self, routes: list[Floats]) -> str:
        """A sentence on the known heights under the routes, if there are any."""
        samples = self._sample(np.concatenate(routes))
        known_m = samples.heights_m[~samples.lacking]
        if not known_m.size:
            return ""
        return f" The ground under the routes is then {known_m.min():,.0f} to {known_m.max():,.0f} m above sea level."

    def _warn_of_doubtful_fill(self, routes: list[Floats]) -> None:
        for xy in routes:
            samples = self._sample(xy)
            doubtful = samples.touches(self._fill.doubtful)
            if doubtful.any():
                at = int(doubtful.argmax())
                self._feedback.warn(
                    f"The elevation raster has a patch of {self._patch_value(samples, at, self._fill.doubtful):g} "
                    f"with sheer edges at {self._place_along(xy, at)}. It is flown as water under cliffs, or as a "
                    f"roof. If it is a fill value, the heights there are wrong: {_DECLARE_NODATA}."
                )


@dataclass(frozen=True, eq=False)
class _Samples:
    """Points as fractional rows and columns, their heights, and whether they are off the raster or lack a height."""

    places: Floats
    heights_m: Floats
    outside: Bools
    lacking: Bools

    def touches(self, cells: Bools) -> Bools:
        return _touches(cells, self.places) & ~self.outside


def _touches(cells: Bools, places: Floats) -> Bools:
    """Whether any of `cells` has a part in the height at each place."""
    return np.asarray(map_coordinates(cells, places, output=float, order=1, mode="nearest") > 1e-9)


def _stations(xy: Floats, step_m: float) -> Floats:
    """A route's vertices, and points about `step_m` apart between them."""
    along_m = distances_along(xy)
    steps = min(int(along_m[-1] / step_m), _MOST_STEPS) + 2
    stations_m = np.union1d(along_m, np.linspace(0, along_m[-1], steps))
    return np.column_stack([np.interp(stations_m, along_m, values) for values in xy.T])


def _read_surroundings(source: str, lines: gpd.GeoSeries, start: Floats, crs: str) -> tuple[Raster, float]:
    """Enough of the raster around the lines to judge it by, and its cell size in metres.

    Where all of that is level, as on a lake or inside a fill, the window grows until it reaches something else.
    """
    raster = read_raster(source, around=lines)
    rows, columns = raster.values.shape
    cell_m = _cell_m(raster, start, crs)
    margin = int(np.clip(_SURROUNDINGS_M / cell_m, _FEWEST_MARGIN_CELLS, _MOST_MARGIN_CELLS))
    # The widest margin m with (rows + 2 m) (columns + 2 m) <= MAX_CELLS.
    widest = int((np.sqrt((rows - columns) ** 2 + 4 * MAX_CELLS) - rows - columns) / 4)
    while widest > _FEWEST_MARGIN_CELLS:
        raster = read_raster(source, around=lines, margin=min(margin, widest))
        if margin >= widest or not checks.is_constant(raster.values):
            break
        margin *= 3
    return raster, cell_m


def _cell_m(raster: Raster, at: Floats, crs: str) -> float:
    """The side of a square with the area of the raster's cells at a point in the metric `crs`."""
    corners = at + np.array([[0, 0], [1, 0], [0, 1]])
    cells = raster.to_cell_units(np.column_stack(transformer(crs, raster.crs).transform(*corners.T)))
    return float(abs(np.linalg.det(cells[1:] - cells[0])) ** -0.5)


def _require_terrain(raster: Raster, cell_m: float, place: str, feedback: Feedback) -> None:
    """Refuse a raster that holds something other than heights, and warn of one that may."""
    if TAG in raster.tags:
        raise InputError("This is a probability map. Give a raster of the ground's height above sea level.")
    if raster.has_palette:
        raise InputError(f"The raster holds colours or classes, such as land cover, and no heights. {_CHOOSE_THE_DEM}")
    if checks.is_constant(raster.values):
        raise InputError(
            f"Every cell of the raster around {place} holds {np.nanmax(raster.values):g}, so it shows no terrain. "
            f"Its download or its clip may have failed. {_CHOOSE_THE_DEM}"
        )
    known = np.where(raster.values < checks.LOWEST_M, np.nan, raster.values)
    likeness = checks.likeness(known, cell_m, raster.is_8_bit)
    if likeness is None:
        return
    if likeness.is_certain:
        raise InputError(f"The raster around {place} is not terrain: {likeness.reason}. {_CHOOSE_THE_DEM}")
    feedback.warn(
        f"The raster around {place} may not be terrain: {likeness.reason}. Plains, dunes and karst can look the same. "
        "Check that it is the elevation model (DEM) itself, and that the height of the take-off is right."
    )


def _height_unit(raster: Raster, given: str | None, feedback: Feedback) -> tuple[str, str]:
    """The heights' unit, "m" or "ft", and where it comes from."""
    axes = pyproj.CRS(raster.crs).axis_info
    vertical = next((axis.unit_name for axis in axes if axis.direction == "up"), "")
    sources = {"the CRS's vertical axis": vertical, "the band's unit": raster.unit.strip()}
    stated = {origin: text for origin, text in sources.items() if text}
    units = {_unit_named(text) for text in stated.values()}
    says = " and ".join(f"{origin} is “{text}”" for origin, text in stated.items())

    if given is not None:
        if given not in _UNIT_NAMES:
            raise InputError(f"The unit of the heights is “m” or “ft”, not “{given}”.", "elevation_unit")
        if units & _UNIT_NAMES.keys() and given not in units:
            raise InputError(
                f"The heights are given as {_UNIT_NAMES[given]}, but in the file {says}. Leave the unit out, or if "
                "the file is wrong, correct it (gdal_edit -units).",
                "elevation_unit",
            )
        if units - {given}:
            feedback.warn(f"In the elevation raster {says}. It is read as {_UNIT_NAMES[given]}, as given: check that.")
        return given, "as given"
    if None in units:
        raise InputError(
            f"In the raster {says}, which is neither metres nor feet. Choose the elevation model (DEM) itself, or "
            "convert its heights to metres and give that as their unit."
        )
    if len(units) > 1:
        raise InputError(f"In the elevation raster {says}. Say which holds for the heights.", "elevation_unit")
    if unit := next(iter(units), None):
        return unit, f"from {next(iter(stated))}"
    if re.search("foot|feet", axes[0].unit_name, re.IGNORECASE):
        raise InputError(
            "The elevation raster's coordinate system is in feet, and nothing says whether its heights are too. Give "
            "their unit: m or ft.",
            "elevation_unit",
        )
    return "m", "assumed, because the file names no unit; if they are feet, give the unit ft"


def _unit_named(text: str) -> str | None:
    """The unit "m" or "ft" for the ways that files spell them, and None for any other unit."""
    words = text.lower().replace("_", " ")
    return next((unit for unit, spelling in _UNIT_SPELLINGS.items() if spelling.match(words)), None)


def _in_metres(values: Floats, unit: str) -> Floats:
    """The heights, with NaN for those that no ground has."""
    if unit == "ft":
        return checks.on_earth(values * checks.M_PER_FOOT)
    if checks.can_only_be_feet(values):
        raise InputError(
            f"The elevation raster's ground rises above {checks.HIGHEST_M:,}, which is too high for metres. If the "
            "heights are in feet, give the unit ft, and correct any unit that the file states (gdal_edit -units).",
            "elevation_unit",
        )
    return checks.on_earth(values)
