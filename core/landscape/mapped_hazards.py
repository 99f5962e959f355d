"""OpenStreetMap's elements become hazards, by a table of their kinds with the heights that are assumed."""

from __future__ import annotations

import csv
import math
import re
from dataclasses import dataclass
from functools import cache

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from ..geo.arrays import Bools, Floats, Geometries, Ints, simple_parts
from ..values.product import DATA_FOLDER
from .elevation_checks import HIGHEST_M, M_PER_FOOT
from .hazards import BESIDE_M, MAPPED, PEAK, SAME_PLACE_M, SUPPORT, Hazards, hazard_table
from .spot_heights import HEIGHT_TAG
from .tags import TagRule, matches, tag_column

WIRE = "wire"
TALLEST_M = 1_000.0

_STRUCTURE = "structure"
_LANDING_PLACE = "landing place"
_SHAPES = {WIRE: {"line"}, SUPPORT: {"point"}, PEAK: {"point"}}
_NOT_THERE = (
    TagRule(feature_class="", key="location", values=frozenset({"underground", "underwater", "indoor"})),
    *(TagRule(feature_class="", key=key, values=frozenset({"yes"})) for key in ("demolished", "razed", "removed")),
)
_TUNNEL = TagRule(feature_class="", key="tunnel", values=frozenset({"yes"}))
_SIZE_KEYS = ("height", "height:hub", "rotor:diameter", HEIGHT_TAG)

_ROUGHLY = re.compile(r"^(~|≈|ca\.?|c\.|approx\.?|about)\s*")
_THOUSANDS = re.compile(r"(?<=\d)[,'’ ](?=\d{3}(?!\d))")
_NUMBER = r"(\d+(?:\.\d*)?|\.\d+)"
_METRES = re.compile(rf"{_NUMBER}\s*(?:m\.?|met(?:er|re)s?)?")
_FEET = re.compile(rf"{_NUMBER}\s*(?:'|′|’|ft\.?|feet|foot)(?:\s*{_NUMBER}\s*(?:\"|″|”|''|in)?)?")
_RANGE_START = re.compile(rf"^{_NUMBER}\s*[-–]\s*(?=\d)")


@dataclass(frozen=True, kw_only=True)
class HazardKind:
    """A kind of hazard has the `form` of a wire, a structure, a support, a landing place or a peak.

    Elements are of it if one of the `rules` takes them, and any rule `also` does. Its height and radius are assumed.
    """

    name: str
    form: str
    rules: tuple[TagRule, ...]
    also: TagRule | None
    height_m: float
    radius_m: float


@cache
def hazard_kinds() -> tuple[HazardKind, ...]:
    """Return the shipped table's kinds. Of several that fit an element, the first counts."""
    with (DATA_FOLDER / "hazards.csv").open(encoding="utf-8", newline="") as file:
        return tuple(map(_kind_of_row, csv.DictReader(file)))


def _kind_of_row(row: dict[str, str]) -> HazardKind:
    """Return the kind that a row of the shipped table describes."""
    shapes = frozenset(_SHAPES.get(row["form"], {"point", "line", "area"}))
    values = frozenset(row["values"].split())
    key, _, value = row["also"].partition("=")
    return HazardKind(
        name=row["kind"],
        form=row["form"],
        rules=tuple(TagRule(feature_class="", key=each, values=values, shapes=shapes) for each in row["keys"].split()),
        also=TagRule(feature_class="", key=key, values=frozenset({value})) if key else None,
        height_m=float(row["height_m"] or "nan"),
        radius_m=float(row["radius_m"]),
    )


def hazard_rules() -> list[TagRule]:
    """Return the rules that find the elements which may be hazards."""
    return [rule for kind in hazard_kinds() for rule in kind.rules]


def hazard_keys() -> set[str]:
    """Return the tag keys that `mapped_hazards` looks at."""
    return {*_SIZE_KEYS, *(rule.key for rule in (*hazard_rules(), *_NOT_THERE, _TUNNEL))}


def length_m(text: object) -> float:
    """Return the metres of a length such as 12, 12,5 m, 40 ft or 10'6", or NaN if it is none.

    Of a range, and of several lengths with semicolons between them, the greatest counts.
    """
    lengths_m = []
    for item in str(text).lower().split(";"):
        plain = _THOUSANDS.sub("", _ROUGHLY.sub("", " ".join(item.split()))).replace(",", ".")
        numbers = [float(start[1])] if (start := _RANGE_START.match(plain)) else []
        plain = _RANGE_START.sub("", plain)
        if metres := _METRES.fullmatch(plain):
            lengths_m.append(max([*numbers, float(metres[1])]))
        elif feet := _FEET.fullmatch(plain):
            lengths_m.append(max([*numbers, float(feet[1]) + float(feet[2] or 0) / 12]) * M_PER_FOOT)
        else:
            return math.nan
    return round(max(lengths_m), 2)


def as_circles(geometries: Geometries) -> tuple[Geometries, Floats]:
    """Return the centre and the radius of the smallest circle around each shape."""
    centres = shapely.centroid(shapely.minimum_bounding_circle(geometries))
    is_point = shapely.is_empty(centres)
    centres[is_point] = shapely.centroid(geometries[is_point])
    return centres, np.ceil(shapely.minimum_bounding_radius(geometries) * 10) / 10


def as_landing_places(geometries: Geometries) -> Geometries:
    """Return points and polygons as they are, and for each line the ground that it spans."""
    shapes = geometries.copy()
    is_line = shapely.get_dimensions(shapes) == 1
    shapes[is_line] = shapely.buffer(shapely.convex_hull(shapes[is_line]), SAME_PLACE_M, quad_segs=1)
    is_broken = ~shapely.is_valid(shapes)
    shapes[is_broken] = shapely.buffer(shapely.convex_hull(shapes[is_broken]), SAME_PLACE_M, quad_segs=1)
    return shapes


def usual_radius_m(kind: HazardKind, dimension: int) -> float:
    """Return the radius of a kind of hazard with a shape of this dimension. An aerodrome's outline needs none."""
    return 0.0 if kind.name == "aerodrome" and dimension == 2 else kind.radius_m


def mapped_hazards(
    elements: gpd.GeoDataFrame, area: shapely.Geometry, known_area: shapely.Geometry, crs: str
) -> Hazards:
    """Return the hazards among the elements that bear on `area`, in the metric `crs`. Wires stay whole."""
    numbers = _kind_numbers(elements)
    found = elements.assign(number=numbers)[numbers >= 0].drop_duplicates(["osm_type", "osm_id"])
    found = found.to_crs(crs)
    found = found[shapely.distance(found.geometry.to_numpy(), area) <= BESIDE_M]
    geometries = found.geometry.to_numpy().copy()
    forms = np.array([kind.form for kind in hazard_kinds()])[found["number"].to_numpy()]
    is_ring = (forms == WIRE) & (shapely.get_dimensions(geometries) == 2)
    geometries[is_ring] = shapely.boundary(geometries[is_ring])
    geometries, rows = simple_parts(geometries)
    found, forms = found.iloc[rows], forms[rows]
    kinds = [hazard_kinds()[number] for number in found["number"]]
    names = np.array([kind.name for kind in kinds], dtype=object)

    radii_m = np.array(list(map(usual_radius_m, kinds, shapely.get_dimensions(geometries))))
    rotors_m = _tagged_m(found, "rotor:diameter", TALLEST_M) / 2
    radii_m = np.fmax(radii_m, rotors_m)
    is_wide = (forms == _STRUCTURE) & (shapely.get_dimensions(geometries) > 0)
    geometries[is_wide], widths_m = as_circles(geometries[is_wide])
    radii_m[is_wide] += widths_m
    geometries[forms == _LANDING_PLACE] = as_landing_places(geometries[forms == _LANDING_PLACE])

    assumed_m = np.array([kind.height_m for kind in kinds])
    heights_m = np.fmax(_tagged_m(found, "height", TALLEST_M), _tagged_m(found, "height:hub", TALLEST_M) + rotors_m)
    heights_m[np.isnan(assumed_m)] = np.nan
    is_assumed = np.isnan(heights_m) & np.isfinite(assumed_m)
    tops_m = np.where(forms == PEAK, _tagged_m(found, HEIGHT_TAG, HIGHEST_M), np.nan)
    columns = {
        "kind": names,
        "name": [name if isinstance(name, str) else "" for name in found["name"]],
        "height_m": np.where(is_assumed, assumed_m, heights_m),
        "top_m": tops_m,
        "radius_m": radii_m,
        "is_assumed": is_assumed,
    }
    # A support without a height of its own has that of its wire, and so needs a row only where it has no wire.
    is_implied = (forms == SUPPORT) & is_assumed & _is_on_a_vertex(geometries, geometries[forms == WIRE])
    is_left_out = is_implied | ((forms == PEAK) & np.isnan(tops_m))
    shapes = hazard_table(columns, geometries, crs)[~is_left_out]
    return Hazards(shapes.reset_index(drop=True), known_area, (MAPPED,))


def _kind_numbers(elements: gpd.GeoDataFrame) -> Ints:
    """Return each element's index into `hazard_kinds`, or -1 if it is no hazard."""
    numbers = np.full(len(elements), -1)
    columns = [tag_column(key) for key in {rule.key for rule in hazard_rules()}]
    rows = np.flatnonzero(elements[columns].notna().any(axis=1))
    tagged = elements.iloc[rows]
    dimensions = shapely.get_dimensions(tagged.geometry.to_numpy())
    is_there = ~np.any([matches(tagged, rule) for rule in _NOT_THERE], axis=0)
    is_in_the_open = (dimensions > 0) & ~matches(tagged, _TUNNEL)
    fits_form = {WIRE: is_in_the_open, SUPPORT: dimensions == 0, PEAK: dimensions == 0}
    for number, kind in reversed(list(enumerate(hazard_kinds()))):
        is_of_kind = np.any([matches(tagged, rule) for rule in kind.rules], axis=0) & is_there
        if kind.also is not None:
            is_of_kind &= matches(tagged, kind.also)
        numbers[rows[is_of_kind & fits_form.get(kind.form, True)]] = number
    return numbers


def _tagged_m(elements: pd.DataFrame, key: str, most_m: float) -> Floats:
    """Return the length that each element has under a key, or NaN if it has none that makes sense."""
    lengths_m = np.array([length_m(text) if isinstance(text, str) else np.nan for text in elements[tag_column(key)]])
    return np.where((lengths_m > 0) & (lengths_m <= most_m), lengths_m, np.nan)


def _is_on_a_vertex(geometries: Geometries, wires: Geometries) -> Bools:
    """Return which shapes touch a vertex of the wires."""
    vertices = shapely.STRtree(shapely.points(shapely.get_coordinates(wires)))
    touching, _ = vertices.query(geometries, predicate="dwithin", distance=SAME_PLACE_M / 10)
    return np.isin(np.arange(len(geometries)), touching)
