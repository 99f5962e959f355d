"""Give a scenario its elevation, from the user's rasters or from a download."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np
import pyproj
import shapely

from ...geo.arrays import Floats
from ...geo.projection import circle, reproject_geometry, to_position, to_xy, utm_crs
from ...geo.raster import cell_m_at, spacing_m_at
from ...landscape.elevation_checks import Fill
from ...landscape.mosaic import SMALL_VOID_M, Piece, difference_m, fill_small_voids, mosaic
from ...landscape.sea import BROKEN_COAST, at_sea_level, may_hold_sea_bed
from ...landscape.spot_heights import SpotHeights, are_confirmed
from ...landscape.terrain import Terrain, TerrainOrigin
from ...probability.scenario import Scenario
from ...values.errors import InputError, blaming
from ...values.feedback import SILENT, Feedback
from ...values.position import Position
from ...values.server import COPERNICUS, Server
from .copernicus import download_pieces
from .elevation import read_piece, read_terrain
from .sources import Rasters, RasterSource, naming

SURROUNDINGS_M = 3_000
"""The elevation reaches this far beyond the map, for launch points and detours."""
_BESIDE_ROUTES_M = 500
_MOST_PROBES_ACROSS = 1_000


@dataclass(frozen=True, kw_only=True)
class ElevationSource(RasterSource):
    """The elevation comes from rasters, or from a download of Copernicus. `crs` is for the rasters that name none."""

    service = COPERNICUS
    crs: str = ""

    @classmethod
    def given(
        cls, given: Rasters | None, unit: str | None = None, server: Server | None = None, crs: str | None = None
    ) -> ElevationSource | None:
        """Return the source for what a user gives, and refuse a CRS that is unknown or has no raster."""
        source = super().given(given, unit, server)
        if not crs:
            return source
        if source is None or not source.rasters:
            raise InputError("A CRS is given, but no elevation raster. Give one, or leave it out.", "elevation_crs")
        return replace(source, crs=crs_as_wkt(crs))


def crs_as_wkt(crs: str | None) -> str:
    """Return the coordinate system of a code or a definition, or nothing. From a bare name, PROJ would guess one."""
    if not crs:
        return ""
    if str(crs).isdigit() or any(mark in str(crs) for mark in ":[="):
        with suppress(pyproj.exceptions.CRSError):
            return pyproj.CRS(crs).to_wkt()
    raise InputError(f"“{crs}” is no known coordinate system. Give its code, such as EPSG:2056.", "elevation_crs")


def with_elevation(scenario: Scenario, elevation: ElevationSource | Terrain | None, feedback: Feedback) -> Scenario:
    """Return the scenario with this elevation in place of any that it had. With None it stays as it is."""
    if elevation is None:
        return scenario
    if isinstance(elevation, Terrain):
        terrain = over_the_sea(elevation, scenario)
        _check_cover(terrain, scenario, feedback)
        return scenario.with_terrain(terrain)
    if elevation.is_declined:
        return scenario.with_terrain(None)
    warnings: list[str] = []
    unrecorded = feedback
    feedback = feedback.recording(warnings).without_repeats()
    with blaming("elevation"):
        area = shapely.box(*scenario.grid.bounds).buffer(SURROUNDINGS_M, join_style="mitre")
        whole, source = _read(
            elevation, area, scenario.ipp, scenario.crs, scenario.origin.spot_heights, feedback.part(0, 0.8)
        )
        terrain = _terrain_of(whole, source, scenario.ipp, scenario.crs, unrecorded)
        terrain = over_the_sea(terrain, scenario)
        _check_cover(terrain, scenario, feedback)
    if terrain.is_unit_assumed:
        unrecorded.warn(
            "The elevation names no unit, and the map data has too few heights to confirm that it is metres. No "
            "mission is written until you give the unit, here or at the export."
        )
    terrain.origin = replace(terrain.origin, warnings=tuple(warnings))
    feedback.progress(1)
    return scenario.with_terrain(terrain)


def over_the_sea(terrain: Terrain, scenario: Scenario) -> Terrain:
    """Return the terrain with the surface of the scenario's sea in place of its bed."""
    if not may_hold_sea_bed(terrain) or scenario.features is None or scenario.features.empty:
        return terrain
    is_whole = not any(BROKEN_COAST in warning for warning in scenario.origin.warnings)
    mapped = reproject_geometry(scenario.search_area, scenario.crs, terrain.crs)
    return at_sea_level(terrain, scenario.features.to_crs(terrain.crs), mapped, is_whole)


def terrain_around(elevation: ElevationSource, ipp: Position, radius_m: float, feedback: Feedback) -> Terrain:
    """Return the ground near the IPP, in its UTM zone. Nothing is logged, since a map reads the elevation again."""
    crs = utm_crs(ipp)
    quiet = replace(feedback.part(0, 0), info=SILENT.info, warn=SILENT.warn)
    with blaming("elevation"):
        whole, source = _read(elevation, circle(to_xy(ipp, crs), radius_m).envelope, ipp, crs, (), quiet)
        return _terrain_of(whole, source, ipp, crs, quiet)


def terrain_under(
    routes: list[Floats],
    elevation: ElevationSource,
    crs: str,
    spots: SpotHeights,
    feedback: Feedback,
    spans: Sequence[Floats] = (),
) -> Terrain:
    """Return the ground around routes and `spans` in the metric `crs`, from one raster or from several tiles."""
    source, *others = elevation.tiles()
    if not others:
        return read_terrain(
            source, routes, crs, elevation.unit, feedback, raster_crs=elevation.crs, spots=spots, spans=spans
        )
    xy = np.concatenate([*routes, *spans])
    start = to_position(xy[0, 0], xy[0, 1], crs)
    area = shapely.multipoints(xy).envelope.buffer(_BESIDE_ROUTES_M).envelope
    whole, names = _read(elevation, area, start, crs, spots, feedback.part(0, 0))
    terrain = _terrain_of(whole, names, start, crs, SILENT)
    feedback.info(f"The elevation is joined from {names}.{terrain.range_under(routes)}")
    terrain.warn_of_doubtful_fill(routes, feedback)
    return terrain


def _read(
    elevation: ElevationSource, area: shapely.Polygon, ipp: Position, crs: str, spots: SpotHeights, feedback: Feedback
) -> tuple[Piece, str]:
    """Return the heights in `area` as one piece, and the name of their source."""
    area = area.segmentize(area.length / 200)
    if elevation.rasters:
        pieces, names = _read_rasters(elevation, area, ipp, crs, feedback)
        source = ", ".join(names)
        pieces = _reconciled(pieces, names, spots, np.array(to_xy(ipp, crs)), crs, feedback)
    else:
        pieces, source = download_pieces(area, crs, elevation.download_server(), feedback)
    return mosaic(pieces, area, crs), source


def _read_rasters(
    elevation: ElevationSource, area: shapely.Polygon, ipp: Position, crs: str, feedback: Feedback
) -> tuple[list[Piece], list[str]]:
    """Return the pieces of the rasters that reach into `area`, and those rasters' names."""
    pieces = []
    used = []
    unused = []
    for raster, name, step in elevation.each_tile(feedback):
        with naming(name):
            piece = read_piece(raster, area, crs, elevation.unit, step, elevation.crs)
        if piece is None:
            unused.append(f"“{name}”")
        else:
            pieces.append(piece)
            used.append(name)
    if not pieces:
        raise InputError(
            f"There are no heights around {ipp} in {', '.join(unused)}. Give a raster that covers "
            "the search area, or check its coordinate system."
        )
    if unused:
        feedback.info(f"Not used, for lack of heights near the map: {', '.join(unused)}.")
    return pieces, used


def _reconciled(
    pieces: list[Piece], names: list[str], spots: SpotHeights, at: Floats, crs: str, feedback: Feedback
) -> list[Piece]:
    """Return the pieces with the units that the spot heights or their neighbours confirm. They must fit together.

    Those that name no unit and have one kind of grid are taken for tiles of one model, which has one unit.
    """
    kinds = [
        (piece.heights.crs, f"{piece.heights.geotransform[1]:.4g}") if piece.is_unit_assumed else None
        for piece in pieces
    ]
    known: set[tuple[str, str] | None] = {None}
    for kind in dict.fromkeys(kinds):
        if are_confirmed([piece for piece, own in zip(pieces, kinds, strict=True) if own == kind], spots) and kind:
            feedback.info("The heights in the map data confirm that the elevation is in metres.")
            known.add(kind)
    for first, second in combinations(range(len(pieces)), 2):
        if (found := difference_m(pieces[first], pieces[second], at, crs)) is None:
            continue
        if found[0] > found[1]:
            raise InputError(
                f"“{names[first]}” and “{names[second]}” differ by about {found[0]:,.0f} m where they overlap, so a "
                "drone would fly at the wrong height over one of them. One may count from the ellipsoid, be in feet or "
                "hold treetops. Give only one of them, or convert it to the other's heights above sea level."
            )
        if known & (pair := {kinds[first], kinds[second]}):
            known |= pair
    unknown = [name for name, kind in zip(names, kinds, strict=True) if kind not in known]
    if len(unknown) == len(pieces):
        return pieces
    if unknown:
        raise InputError(
            f"“{unknown[0]}” names no unit, so it cannot be joined to the rasters whose unit is known. Give the unit, "
            "or if theirs is another, store it in that file (gdal_edit -units).",
            "elevation_unit",
        )
    return [replace(piece, heights=replace(piece.heights, unit="m")) for piece in pieces]


def _terrain_of(whole: Piece, source: str, ipp: Position, crs: str, feedback: Feedback) -> Terrain:
    """Return a mosaic as terrain, with its small voids filled, and rounded so that saving it changes no height.

    The warning of those voids is given only here. The terrain keeps their cells, to warn of a route over them.
    """
    ipp_xy = np.array(to_xy(ipp, crs))
    heights_m, voids = fill_small_voids(whole.heights.values, spacing_m_at(whole.heights, ipp_xy, crs))
    filled_voids = np.isnan(whole.heights.values) & ~np.isnan(heights_m)
    if voids:
        cells = filled_voids.sum()
        feedback.warn(
            f"Small voids in the elevation (holes without a height) are filled from their rims. Holes: {voids:,}. "
            f"Cells in them: {cells:,}. A peak or a mast inside one is not known. "
            f"Voids that reach over {SMALL_VOID_M:g} m from known ground stay unknown."
        )
    heights_m = heights_m.astype(np.float32).astype(np.float64)
    return Terrain(
        replace(whole.heights, values=heights_m),
        heights_m,
        cell_m_at(whole.heights, ipp_xy, crs),
        crs,
        fill=Fill(certain=np.zeros_like(whole.doubtful), doubtful=whole.doubtful),
        filled_voids=filled_voids,
        origin=TerrainOrigin(source=source, credit=whole.credit),
        is_unit_assumed=whole.is_unit_assumed,
    )


def _check_cover(terrain: Terrain, scenario: Scenario, feedback: Feedback) -> None:
    """Log the heights in the search area, and warn of the share that has none."""
    probes = scenario.grid.thinned(max(scenario.grid.shape) // _MOST_PROBES_ACROSS + 1)
    heights_m = terrain.heights_on(probes)[scenario.contains(*probes.centre_axes())]
    unknown = np.isnan(heights_m)
    if unknown.all():
        raise InputError(
            f"The elevation has no height anywhere in the search area around {scenario.ipp}. Give a raster that "
            "covers it."
        )
    feedback.info(
        f"Elevation: {terrain.origin.source}, in cells of {terrain.cell_m:.3g} m. The search area lies "
        f"{np.nanmin(heights_m):,.0f} to {np.nanmax(heights_m):,.0f} m above sea level."
    )
    if unknown.any():
        share = f"{unknown.mean():.1%}" if unknown.mean() >= 0.001 else "under 0.1%"
        feedback.warn(
            f"The elevation has no height for {share} of the search area, and no route can be flown there. Add a "
            "raster that covers the rest, or download the elevation."
        )
