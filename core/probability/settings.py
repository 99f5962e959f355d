"""A map's settings say where and how it is built."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from functools import cached_property

import geopandas as gpd
import numpy as np
import shapely

from ..geo.grid import Grid
from ..geo.projection import circle, swap_advice, to_xy, utm_crs
from ..geo.shapes import Polygons, as_polygon
from ..values.errors import InputError, blaming
from ..values.feedback import Feedback
from ..values.limits import MAX_CELLS, MAX_RADIUS_KM
from ..values.parameters import maps
from ..values.parameters.fields import check_declared, setting
from ..values.position import Position
from ..values.vocabulary import DEFAULT_BACKGROUND_WEIGHT, SIZES
from .case import Case
from .parts import Part, parts_of, radius_holding
from .profile import Profile
from .weights import PULL_ENDS_M

_MIN_CELLS_PER_RADIUS = 3
_MARGIN_M = 20.0


@dataclass(frozen=True, kw_only=True)
class MapSettings:
    """The settings of a map give its IPP, its profile, its extent, its model and its case.

    `boundary`, a polygon in `crs`, takes the place of the ring called `size` as the search area. Without one, the
    circle grows to hold the clues and hypotheses of the `case`. Without a `size`, the ring is the largest, unless
    `within_data` finds that the data ends sooner.
    """

    ipp: Position
    profile: Profile
    size: str | None = setting(maps.SIZE)
    boundary: shapely.Geometry | None = field(default=None, repr=False)
    cell_m: float = setting(maps.CELL_M)
    model: str = setting(maps.MODEL)
    background_weight: float = setting(maps.BACKGROUND_WEIGHT.replace(default=DEFAULT_BACKGROUND_WEIGHT))
    case: Case = field(default_factory=Case)

    def __post_init__(self) -> None:
        check_declared(self)
        if self.cell_m > self.radius_m / _MIN_CELLS_PER_RADIUS:
            raise InputError(
                f"Cells of {self.cell_m:g} m are too coarse for a radius of {self.radius_m:,g} m. "
                f"Use at most {self.radius_m // _MIN_CELLS_PER_RADIUS:,g} m, or a larger search area.",
                "cell_m",
            )
        finest_m = 2 * self.radius_m / MAX_CELLS**0.5
        if self.cell_m < finest_m:
            advice = "" if len(self.parts) == 1 else " The map has grown to hold the clues and hypotheses: check them."
            raise InputError(
                f"Cells of {self.cell_m:g} m over a radius of {self.radius_m:,g} m would be more than the limit of "
                f"{MAX_CELLS:,} cells. Use at least {finest_m + 0.05:.1f} m, or a smaller search area.{advice}",
                "cell_m",
            )

    @property
    def ring(self) -> str:
        """Return the size that is built."""
        return self.size or SIZES[-1]

    def within_data(self, covered: shapely.Geometry, least_share: float, name: str, feedback: Feedback) -> MapSettings:
        """Return the settings with the largest ring of which the data covers `least_share`, unless the user chose.

        Ground without data would count as unmapped, and lose its probability to the mapped ground of its ring.
        """
        if self.size is not None or self.boundary is not None:
            return self
        for size in reversed(SIZES):
            ring = circle(self.ipp_xy, self.profile.radius_m(size))
            if covered.intersection(ring).area >= least_share * ring.area:
                if size != self.ring:
                    radius_km = self.profile.radius_m(size) / 1000
                    feedback.info(f"The size is {size}, because “{name}” covers no larger ring than {radius_km:g} km.")
                return replace(self, size=size)
        raise InputError(
            f"“{name}” does not cover even the small ring, of {self.profile.radii_km[0]:g} km around the IPP. Give "
            "data that does, or choose a size to build with the rest as unmapped land.",
            "size",
        )

    @cached_property
    def crs(self) -> str:
        return utm_crs(self.ipp)

    @cached_property
    def ipp_xy(self) -> tuple[float, float]:
        return to_xy(self.ipp, self.crs)

    @cached_property
    def parts(self) -> list[Part]:
        return parts_of(self.case, self.ipp, self.profile, self.crs)

    @cached_property
    def radius_m(self) -> float:
        """Return the radius of the circle around the IPP that holds the search area."""
        if self.boundary is None:
            return radius_holding(self.parts, self.ring)
        offsets = shapely.get_coordinates(self.boundary) - self.ipp_xy
        farthest_m = np.hypot(offsets[:, 0], offsets[:, 1]).max()
        return float(np.ceil(farthest_m + 1))

    @property
    def grid(self) -> Grid:
        return Grid.around(self.crs, self.ipp_xy, self.radius_m, self.cell_m)

    @cached_property
    def disc(self) -> shapely.Polygon:
        """Return the circle of `radius_m`.

        All of it shapes the map, because each distance's share is dealt out around a whole ring.
        """
        return circle(self.ipp_xy, self.radius_m)

    @cached_property
    def surroundings(self) -> shapely.Polygon:
        """Return the circle with a margin, for which data is read.

        In the model empirical, features pull from outside the circle.
        """
        pull_m = PULL_ENDS_M if self.model == "empirical" else 0
        return circle(self.ipp_xy, self.radius_m + pull_m + _MARGIN_M)

    @property
    def search_area(self) -> shapely.Geometry:
        return self.disc if self.boundary is None else self.boundary


def search_boundary(area: Polygons, ipp: Position, feedback: Feedback) -> shapely.Geometry | None:
    """Return the polygons as one search area, in the IPP's UTM zone."""
    if area is None:
        return None
    crs = utm_crs(ipp)
    with blaming("area"):
        boundary = as_polygon(area, crs, feedback)
    ipp_point = shapely.Point(to_xy(ipp, crs))
    gap_m = boundary.distance(ipp_point)
    if shapely.hausdorff_distance(boundary, ipp_point) > MAX_RADIUS_KM * 1000:
        raise InputError(
            f"The search area reaches more than {MAX_RADIUS_KM:g} km from the IPP {ipp}. "
            + swap_advice(
                ipp,
                gpd.GeoSeries([boundary], crs=crs),
                "Check the position, and select only the polygons that you mean.",
            ),
            "area",
        )
    if gap_m > 0:
        feedback.warn(f"The IPP lies outside the search area, {gap_m / 1000:,.2f} km from its edge.")
    return boundary
