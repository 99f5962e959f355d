"""Telling what the values of a canopy raster are.

Shares of the ground in per cent, heights of trees, low elevations and codes of land cover can all lie between 0 and
100. Only what can hardly be anything else is taken unasked.
"""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from ...geo.raster import Raster
from ...values.errors import InputError
from . import probability_raster, stored_canopy, stored_elevation, worldcover

FRACTION = "fraction"
PERCENT = "percent"
WORLDCOVER = "worldcover"
HIDDEN = "hidden"
"""The values of a scenario's own file: the share of persons who are hidden."""
WORDS = {
    FRACTION: "the share of the ground under crowns, from 0 to 1",
    PERCENT: "the share of the ground under crowns, in per cent",
    WORLDCOVER: f"the classes of {worldcover.NAME}",
    HIDDEN: "a scenario's cover: the share of persons who are hidden",
}

_HIGHEST = {FRACTION: 1, PERCENT: 100, WORLDCOVER: 100, HIDDEN: 1}
_ROUNDING = 1.001
_TALL_TREES_M = 60
_MOST_CLASSES = 20
_CODES_OF_VEGETATION = {10, 20, 30, 40}
_LENGTH_UNITS = {"m", "metre", "metres", "meter", "meters", "cm", "dm", "ft", "foot", "feet", "us survey foot"}
_PERCENT_UNITS = {"%", "percent", "per cent", "percentage"}
_NOT_HEIGHTS = (
    "A canopy raster holds the share of the ground under crowns. From heights of trees, make one that is 1 where they "
    "are over 3 m, and else 0 (in QGIS: Raster calculator)."
)


@dataclass(frozen=True)
class Values:
    """The range of a raster's values. `whole` has the distinct ones, if all are whole numbers from 0 to 100."""

    low: float
    high: float
    whole: frozenset[int] | None

    @classmethod
    def of(cls, parts: Iterable[Raster]) -> Values | None:
        """None if the parts have no data."""
        each = [cls._of_part(part) for part in parts if not np.isnan(part.values).all()]
        if not each:
            return None
        sets = [values.whole for values in each if values.whole is not None]
        whole = frozenset[int]().union(*sets) if len(sets) == len(each) else None
        return cls(min(values.low for values in each), max(values.high for values in each), whole)

    @classmethod
    def _of_part(cls, part: Raster) -> Values:
        known = part.values[~np.isnan(part.values)]
        low = float(known.min())
        high = float(known.max())
        if low < 0 or high > _HIGHEST[PERCENT] or (known % 1).any():
            return cls(low, high, None)
        return cls(low, high, frozenset(np.flatnonzero(np.bincount(known.astype(np.uint8))).tolist()))

    @property
    def are_codes(self) -> bool:
        return self.whole is not None and self.whole <= {worldcover.NO_DATA, *worldcover.CLASS_OF_CODE}

    def __str__(self) -> str:
        return f"values from {self.low:g} to {self.high:g}"


def unit_of(name: str, raster: Raster, values: Values, given: str | None) -> str:
    """What the `values` near the map are, in the file `name` of which `raster` is any part."""
    if probability_raster.TAG in raster.tags or stored_elevation.TAG in raster.tags:
        raise InputError("It is a scenario's probability map or elevation, and no canopy raster. Choose another file.")
    unit = given or _stated_unit(name, raster, values)
    if values.low < 0 or values.high > _HIGHEST[PERCENT] * _ROUNDING:
        raise InputError(
            f"It has {values} near the map, so it is no share from 0 to 1 or in per cent. Is it an elevation? If a "
            "value means “no data” or water, declare it as NoData (in QGIS: Translate)."
        )
    unit = unit or _evident_unit(raster, values)
    if values.high > _HIGHEST[unit] * _ROUNDING or (unit == WORLDCOVER and not values.are_codes):
        raise InputError(
            f"It has {values} near the map, which are not {WORDS[unit]}. Check the file and its unit."
            + (" Resample classes by nearest neighbour only." if unit == WORLDCOVER else ""),
            "canopy_unit" if given else None,
        )
    return unit


def _stated_unit(name: str, raster: Raster, values: Values) -> str | None:
    """What the file's metadata or its name says."""
    if stored_canopy.TAG in raster.tags:
        return HIDDEN
    if raster.unit.strip().lower() in _LENGTH_UNITS:
        raise InputError(f"Its unit is “{raster.unit}”, so it holds heights. {_NOT_HEIGHTS}")
    if raster.unit.strip().lower() in _PERCENT_UNITS:
        return PERCENT
    # A mask of trees that was made from a tile may keep the tile's name and metadata.
    names_worldcover = WORLDCOVER in f"{name} {raster.tags.get('title', '')}".lower()
    is_mask = values.high <= 1 or values.whole == frozenset({0, 100})
    return WORLDCOVER if names_worldcover and not is_mask else None


def _evident_unit(raster: Raster, values: Values) -> str:
    if values.high <= _ROUNDING:
        return FRACTION
    whole = values.whole or frozenset()
    if values.are_codes and whole & _CODES_OF_VEGETATION:
        raise InputError(
            f"Its values near the map ({', '.join(map(str, sorted(whole)))}) may be the classes of {worldcover.NAME}, "
            f"or per cent. Give the canopy's unit: {WORLDCOVER} or {PERCENT}.",
            "canopy_unit",
        )
    if values.low > 0 and 2 < len(whole) <= _MOST_CLASSES:
        raise InputError(
            f"It has only {len(whole)} distinct {values} near the map, like codes of land cover. Of those, only "
            f"{worldcover.NAME}'s are known. If they are per cent of the ground, give the canopy's unit: {PERCENT}.",
            "canopy_unit",
        )
    ends_at_100 = values.high * _ROUNDING >= _HIGHEST[PERCENT]
    if ends_at_100 or (values.high > _TALL_TREES_M and (raster.is_8_bit or 0 < len(whole) <= 2)):
        return PERCENT
    raise InputError(
        f"Its {values} near the map may be per cent, or heights of trees or of the ground. If they are per cent, give "
        f"the canopy's unit: {PERCENT}. {_NOT_HEIGHTS}",
        "canopy_unit",
    )
