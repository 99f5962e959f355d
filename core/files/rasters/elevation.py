"""Reading an elevation raster: its unit, and whether it can be terrain at all."""

from __future__ import annotations

import re
from dataclasses import replace
from pathlib import Path

import geopandas as gpd
import numpy as np
import pyproj
import shapely

from ...geo.arrays import Floats
from ...geo.projection import to_position
from ...geo.raster import Raster
from ...landscape import elevation_checks as checks
from ...landscape.mosaic import Piece, cell_m_at, reaches
from ...landscape.terrain import Terrain
from ...values.errors import InputError
from ...values.feedback import DEFAULT_FEEDBACK, Feedback
from ...values.limits import MAX_CELLS
from .probability_raster import TAG
from .raster import read_raster
from .stored_elevation import read_stored

_SURROUNDINGS_M = 5_000
_FEWEST_MARGIN_CELLS = 100
_MOST_MARGIN_CELLS = 600

_UNIT_NAMES = {"m": "metres", "ft": "feet"}
_UNIT_SPELLINGS = {
    "m": re.compile(r"(m|met(er|re)s?|masl|mamsl)\b(?!\s*[/^])"),
    "ft": re.compile(r"((us|u\.s\.|international|intl|survey)[ -]*)*(ft|foot|feet)(us)?\b(?!\s*[/^])"),
}
_CHOOSE_THE_DEM = "Choose the elevation model (DEM) itself, or leave the raster out to fly without terrain."


def read_terrain(
    source: str, routes: list[Floats], crs: str, unit: str | None = None, feedback: Feedback = DEFAULT_FEEDBACK
) -> Terrain:
    """The terrain around `routes`, which are in the metric `crs`. `unit` is "m", "ft", or None for the file's."""
    if unit in (None, "m") and (stored := read_stored(Path(source), crs)):
        feedback.info(f"The elevation is a scenario's, in metres.{stored.range_under(routes)}")
        stored.warn_of_doubtful_fill(routes, feedback)
        return stored
    lines = gpd.GeoSeries([shapely.linestrings(xy) for xy in routes], crs=crs)
    raster, cell_m = _read_surroundings(source, lines, routes[0][0], crs)
    _require_terrain(raster, cell_m, str(to_position(routes[0][0, 0], routes[0][0, 1], crs)), feedback)
    unit, origin = _height_unit(raster, unit, feedback)
    terrain = Terrain(raster, _in_metres(raster.values, unit), cell_m, crs)
    feedback.info(
        f"The elevation raster's heights are read as {_UNIT_NAMES[unit]} ({origin}).{terrain.range_under(routes)}"
    )
    terrain.warn_of_doubtful_fill(routes, feedback)
    return terrain


def read_piece(source: str, area: shapely.Polygon, crs: str, unit: str | None, feedback: Feedback) -> Piece | None:
    """A raster's heights in and around `area`, which is in the metric `crs`, without its fill values.

    None if the raster has no data there.
    """
    outline = gpd.GeoSeries([area.exterior], crs=crs)
    window = read_raster(source, around=outline)
    if not reaches(window, area, crs) or np.isnan(window.values).all():
        return None
    centre = shapely.get_coordinates(area.centroid)[0]
    raster, cell_m = _read_surroundings(source, outline, centre, crs)
    _require_terrain(raster, cell_m, str(to_position(centre[0], centre[1], crs)), feedback)
    unit, origin = _height_unit(raster, unit, feedback)
    heights_m = _in_metres(raster.values, unit)
    feedback.info(f"The heights of “{Path(source).name}” are read as {_UNIT_NAMES[unit]} ({origin}).")

    fill = checks.find_fill(heights_m, cell_m)
    if fill.certain.any():
        values, counts = np.unique(raster.values[fill.certain], return_counts=True)
        feedback.warn(
            f"“{Path(source).name}” has patches of {values[counts.argmax()]:g} with sheer edges. That is a fill value "
            f"and not the ground, so their {counts.sum():,} cells count as voids."
        )
    # The vertical axis may be in feet, which the heights no longer are.
    flat_crs = pyproj.CRS(raster.crs).to_2d().to_wkt()
    heights = replace(raster, values=np.where(fill.certain, np.nan, heights_m), crs=flat_crs)
    return Piece(heights, fill.doubtful, credit=raster.tags.get("TIFFTAG_COPYRIGHT", ""))


def _read_surroundings(source: str, lines: gpd.GeoSeries, start: Floats, crs: str) -> tuple[Raster, float]:
    """Enough of the raster around the lines to judge it by, and its cell size in metres.

    Where all of that is level, as on a lake or inside a fill, the window grows until it reaches something else.
    """
    raster = read_raster(source, around=lines)
    rows, columns = raster.values.shape
    cell_m = cell_m_at(raster, start, crs)
    margin = int(np.clip(_SURROUNDINGS_M / cell_m, _FEWEST_MARGIN_CELLS, _MOST_MARGIN_CELLS))
    # The widest margin m with (rows + 2 m) (columns + 2 m) <= MAX_CELLS.
    widest = int((np.sqrt((rows - columns) ** 2 + 4 * MAX_CELLS) - rows - columns) / 4)
    while widest > _FEWEST_MARGIN_CELLS:
        raster = read_raster(source, around=lines, margin=min(margin, widest))
        if margin >= widest or not checks.is_constant(raster.values):
            break
        margin *= 3
    return raster, cell_m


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
