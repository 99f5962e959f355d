"""An area that the user asks for is searched first, and a plan's layer remembers it until its sorties are flown."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import geopandas as gpd
import shapely

from ..flight.layers.plan_fields import cells_of, zones_as_text, zones_of_text
from ..flight.resource import Flight
from ..flight.zones import NoFlyZones
from ..geo.shapes import mitred
from ..values.errors import InputError
from ..values.feedback import Feedback
from ..values.parameters.sorties import AREA_PATTERNS
from ..values.sortie_states import ABORTED
from .replanning import NEARLY_ALL, Replanner, unseen_part
from .situation import count_sorties

SEARCH_AREA = "search_area"
_SLIVER_M = 10.0
_NOTABLE_REST = 1 / 3  # of an area whose sorties were all flown
_WORTH_FLYING = 0.25  # of what is left of an earlier area


@dataclass(frozen=True, kw_only=True, eq=False)
class SearchArea:
    """An area in `crs` is to be searched in a `pattern`, by the `drones` of these names or else by any.

    One that `is_new` has just been asked for.
    """

    shape: shapely.Geometry
    crs: str
    pattern: str
    drones: Sequence[str] = ()
    is_new: bool = False

    @cached_property
    def text(self) -> str:
        """Return the shape as the field `SEARCH_AREA` holds it."""
        return zones_as_text(NoFlyZones.at_all_heights(self.shape), self.crs)

    def sorties(self, part: shapely.Geometry, replanner: Replanner, feedback: Feedback) -> list[Flight]:
        """Return the sorties over the part that is left. If there can be none, a new area is refused."""
        try:
            flights = replanner.over_area(part, self.pattern, self.drones, feedback)
            is_little = self.pattern != "trails" and unseen_part(part, flights).area > (1 - _WORTH_FLYING) * part.area
            if flights and (self.is_new or not is_little):
                return flights
            raise InputError(
                "Too little of the area can be flown, with the room and the light that there is.", "within"
            )
        except InputError as error:
            if self.is_new:
                parameter = {"within": "area", "drones": "area_drones"}.get(error.parameter or "", error.parameter)
                raise InputError(replanner.explained(error), parameter) from None
            feedback.warn(f"An area that was to be searched is left out of the plan. {error}")
            return []

    def describe(self, part: shapely.Geometry, flights: Sequence[Flight], feedback: Feedback) -> str:
        """Return a line with the sorties over a part of the area, and warn if they leave much of it out."""
        share = 1 - unseen_part(part, flights).area / part.area
        if share < NEARLY_ALL and self.pattern != "trails":
            feedback.warn(
                f"The pattern has only {share:.0%} of the area in view. Batteries, the map's rim, zones, hills or "
                "other drones' routes may keep it from the rest, and contour leaves gaps on flat ground."
            )
        names = ", ".join(dict.fromkeys(each.resource.name for each in flights))
        return (
            f"Area of {part.area / 1e6:,.2f} km²: {count_sorties(flights)} of {self.pattern} by drone {names}, with "
            f"{share:.0%} in view"
        )


def recorded_areas(layer: gpd.GeoDataFrame, crs: str, feedback: Feedback) -> dict[int, SearchArea]:
    """Return the area that a feature is for, by its row. Those of one area share it."""
    cells = list(zip(cells_of(layer, SEARCH_AREA), cells_of(layer, "planner"), strict=True))
    areas = {}
    for text, pattern in dict.fromkeys(cell for cell in cells if cell[0]):
        if (zones := zones_of_text(text, crs)) and pattern in AREA_PATTERNS:
            areas[text, pattern] = SearchArea(shape=zones[0].shape, crs=crs, pattern=pattern)
        else:
            feedback.warn("The plan's file has lost an area to search. If it is still to be searched, give it again.")
    return {row: areas[cell] for row, cell in enumerate(cells) if cell in areas}


def parts_left(areas: Mapping[int, SearchArea], kept: Sequence[Flight]) -> dict[SearchArea, shapely.Geometry]:
    """Return what is left of each area that its `kept` sorties have not covered.

    Once all were flown to their end, only a large rest counts, such as one that another drone's route had barred.
    """
    parts = {}
    for area in dict.fromkeys(areas.values()):
        own = sorted((each for each in kept if areas.get(each.row) is area), key=lambda each: each.start_s)
        is_flown = len(own) == list(areas.values()).count(area) and own[-1].state != ABORTED
        part = mitred(mitred(unseen_part(area.shape, own), -_SLIVER_M), _SLIVER_M) if own else area.shape
        least = _NOTABLE_REST if is_flown else 1 - NEARLY_ALL
        if part.area > least * area.shape.area and not (is_flown and area.pattern == "trails"):
            parts[area] = part
    return parts
