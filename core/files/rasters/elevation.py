"""Read an elevation raster, find its unit, and check that it can be terrain at all."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import geopandas as gpd
import numpy as np
import pyproj
import shapely

from ...geo.arrays import Floats
from ...geo.projection import to_position
from ...geo.raster import Raster, cell_m_at, reaches
from ...landscape import elevation_checks as checks
from ...landscape.mosaic import Piece
from ...landscape.spot_heights import SpotHeights, are_confirmed
from ...landscape.terrain import Terrain
from ...values.errors import InputError
from ...values.feedback import DEFAULT_FEEDBACK, Feedback
from ...values.limits import MAX_CELLS
from .raster import NoCrsError, SeveralBandsError, read_raster
from .stored import MAP_TAG, read_stored_elevation

_SURROUNDINGS_M = 5_000
_FEWEST_MARGIN_CELLS = 100
_MOST_MARGIN_CELLS = 600

_UNIT_NAMES = {"m": "metres", "ft": "feet"}
_UNIT_SPELLINGS = {
    "m": re.compile(r"(m|met(er|re)s?|masl|mamsl)\b(?!\s*[/^])"),
    "ft": re.compile(r"((us|u\.s\.|international|intl|survey)[ -]*)*(ft|foot|feet)(us)?\b(?!\s*[/^])"),
}
_CHOOSE_THE_DEM = "Choose the elevation model (DEM) itself."
_DECODE = (
    "If it holds colour-coded heights, no single band is the height. Decode all three (in QGIS: Raster calculator), "
    "for Terrarium as 256 * R + G + B / 256 - 32768 and for Terrain-RGB as (65536 * R + 256 * G + B) / 10 - 10000, and "
    "give the result with the unit m."
)
_ASSUMED = "assumed, because the file names no unit"


def read_terrain(
    source: str,
    routes: list[Floats],
    crs: str,
    unit: str | None = None,
    feedback: Feedback = DEFAULT_FEEDBACK,
    *,
    raster_crs: str = "",
    spots: SpotHeights = (),
    spans: Sequence[Floats] = (),
) -> Terrain:
    """Return the terrain around `routes` and under the `spans` of wires, which are in the metric `crs`.

    `unit` is "m", "ft", or None for the file's, or else for the one that the `spots` confirm. `raster_crs` is for a
    file that names no coordinate system.
    """
    if stored := read_stored_elevation(Path(source), crs):
        stored = stored.with_unit(unit)
        feedback.info(f"The elevation is a scenario's, in metres.{stored.range_under(routes)}")
        stored.warn_of_doubtful_fill(routes, feedback)
        return stored
    lines = gpd.GeoSeries([shapely.linestrings(xy) for xy in (*routes, *spans)], crs=crs)
    window = _read(source, raster_crs, lines)
    raster, cell_m = _read_surroundings(window, source, raster_crs, lines, routes[0][0], crs, feedback)
    unit, origin = _height_unit(raster, unit, feedback)
    heights = replace(raster, values=_in_metres(raster.values, unit))
    if are_confirmed([Piece(heights, np.zeros(heights.values.shape, dtype=bool))], spots) and origin == _ASSUMED:
        origin = "as the heights in the map data confirm"
    terrain = Terrain(raster, heights.values, cell_m, crs, is_unit_assumed=origin == _ASSUMED)
    feedback.info(
        f"The elevation raster's heights are read as {_UNIT_NAMES[unit]} ({origin}).{terrain.range_under(routes)}"
    )
    terrain.warn_of_doubtful_fill(routes, feedback)
    return terrain


def read_piece(
    source: str, area: shapely.Polygon, crs: str, unit: str | None, feedback: Feedback, raster_crs: str = ""
) -> Piece | None:
    """Return a raster's heights in and around `area`, without its fill values, or None if it has no data there.

    `area` is in the metric `crs`.
    """
    outline = gpd.GeoSeries([area.exterior], crs=crs)
    window = _read(source, raster_crs, outline)
    if not reaches(window, area, crs) or np.isnan(window.values).all():
        return None
    centre = shapely.get_coordinates(area.centroid)[0]
    raster, cell_m = _read_surroundings(window, source, raster_crs, outline, centre, crs, feedback)
    unit, origin = _height_unit(raster, unit, feedback)
    heights_m = _in_metres(raster.values, unit)
    tell = feedback.info if origin == _ASSUMED else feedback.detail
    tell(f"The heights of “{Path(source).name}” are read as {_UNIT_NAMES[unit]} ({origin}).")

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
    heights = replace(heights, unit="" if origin == _ASSUMED else "m")
    return Piece(heights, fill.doubtful, credit=raster.tags.get("TIFFTAG_COPYRIGHT", ""))


def _read(source: str, raster_crs: str, around: gpd.GeoSeries, margin: int = 3) -> Raster:
    """Return a part of the raster, or refuse it with the advice that suits heights."""
    try:
        return read_raster(source, around, margin, raster_crs)
    except SeveralBandsError:
        raise InputError(f"The raster has several bands, as a picture has. {_CHOOSE_THE_DEM} {_DECODE}") from None
    except NoCrsError:
        raise InputError(
            f"The raster “{Path(source).name}” has no coordinate system (CRS). Give the one that its maker names, such "
            "as EPSG:2056; in QGIS, you can also set it on the layer.",
            "elevation_crs",
        ) from None


def _read_surroundings(
    raster: Raster, source: str, raster_crs: str, lines: gpd.GeoSeries, start: Floats, crs: str, feedback: Feedback
) -> tuple[Raster, float]:
    """Return enough of a raster around the lines to judge it by, and its cell size in metres. It must be terrain.

    `raster` is the window that just holds the lines. Where all around is level, as on a lake or inside a fill, it
    grows until it reaches something else.
    """
    rows, columns = raster.values.shape
    cell_m = cell_m_at(raster, start, crs)
    margin = int(np.clip(_SURROUNDINGS_M / cell_m, _FEWEST_MARGIN_CELLS, _MOST_MARGIN_CELLS))
    # The widest margin m with (rows + 2 m) (columns + 2 m) <= MAX_CELLS.
    widest = int((np.sqrt((rows - columns) ** 2 + 4 * MAX_CELLS) - rows - columns) / 4)
    while widest > _FEWEST_MARGIN_CELLS:
        raster = _read(source, raster_crs, lines, min(margin, widest))
        if margin >= widest or not checks.is_constant(raster.values):
            break
        margin *= 3
    _require_terrain(raster, cell_m, str(to_position(start[0], start[1], crs)), feedback)
    return raster, cell_m


def _require_terrain(raster: Raster, cell_m: float, place: str, feedback: Feedback) -> None:
    """Refuse a raster that holds something other than heights, and warn of one that may."""
    if MAP_TAG in raster.tags:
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
    if likeness is not None and likeness.is_certain:
        raise InputError(f"The raster around {place} is not terrain: {likeness.reason}. {_CHOOSE_THE_DEM}")
    if not raster.unit and (raster.is_8_bit or checks.may_be_colour_band(known)):
        raise InputError(
            f"The raster around {place} is not terrain: it holds whole numbers from 0 to 255, like one band of a "
            f"picture. {_DECODE} If these are true heights, store their unit in the file (gdal_edit -units m)."
        )
    if likeness is None:
        return
    feedback.warn(
        f"The raster around {place} may not be terrain: {likeness.reason}. Plains, dunes and karst can look the same. "
        "Check that it is the elevation model (DEM) itself, and that the height of the take-off is right."
    )


def _height_unit(raster: Raster, given: str | None, feedback: Feedback) -> tuple[str, str]:
    """Return the heights' unit, "m" or "ft", and where it comes from."""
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
    return "m", _ASSUMED


def _unit_named(text: str) -> str | None:
    """Return the unit "m" or "ft" for the ways that files spell them, and None for any other unit."""
    words = text.lower().replace("_", " ")
    return next((unit for unit, spelling in _UNIT_SPELLINGS.items() if spelling.match(words)), None)


def _in_metres(values: Floats, unit: str) -> Floats:
    """Return the heights in metres, with NaN for those that no ground has."""
    if unit == "ft":
        return checks.on_earth(values * checks.M_PER_FOOT)
    if checks.can_only_be_feet(values):
        raise InputError(
            f"The elevation raster's ground rises above {checks.HIGHEST_M:,}, which is too high for metres. If the "
            "heights are in feet, give the unit ft, and correct any unit that the file states (gdal_edit -units).",
            "elevation_unit",
        )
    return checks.on_earth(values)
