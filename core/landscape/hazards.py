"""Hazards are what stands or hangs in a drone's way, and the places where other aircraft land."""

from __future__ import annotations

import base64
import json
import zlib
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd
import pyproj
import shapely

from ..geo.arrays import Bools, Geometries, Ints, line_edges
from ..geo.projection import reproject_geometry

PEAK = "peak"
SUPPORT = "support"
LANDING_PLACES = ("helipad", "aerodrome")
MAPPED = "OpenStreetMap"
SAME_PLACE_M = 1.0
BESIDE_M = 1_000.0
"""Hazards are kept this far beyond the ground in question, for the supports and the landing places that bear on it."""

_DEFAULTS: dict[str, Any] = {
    "kind": "",
    "name": "",
    "height_m": np.nan,
    "top_m": np.nan,
    "radius_m": 0.0,
    "is_open": False,
    "is_assumed": False,
    "is_own": False,
    "is_given": False,
}
_DECIMALS = 2
_MOST_TEXT_BYTES = 2**27


@dataclass(frozen=True, eq=False)
class Hazards:
    """Hazards are `shapes` in the landscape's coordinate system, one part to a row.

    Each has a `kind` in plain words, such as "power line", a `name` that may be empty, and a `radius_m` by which it
    reaches beyond its shape. A point stands `height_m` above the ground, but a peak reaches `top_m` above the sea. A
    line is a wire with a support of `height_m` at each vertex, unless a point of the kind "support" stands there with
    a height of its own. Only landing places may be polygons. They are closed at all heights. A hazard that `is_open`
    counts for nothing. A height `is_assumed` if it is its kind's, and a row `is_own` if the user gave or changed it.
    It `is_given` if it came as a layer, and not by an edit of a scenario's folder.

    The `sources` name where they come from. Outside the `known_area` there may be others; None is everywhere.
    """

    shapes: gpd.GeoDataFrame = field(repr=False)
    known_area: shapely.Geometry | None = field(default=None, repr=False)
    sources: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if missing := {name: default for name, default in _DEFAULTS.items() if name not in self.shapes}:
            object.__setattr__(self, "shapes", self.shapes.assign(**missing))

    @classmethod
    def none_in(cls, area: shapely.Geometry, crs: str, *sources: str) -> Hazards:
        """Return the knowledge that an area has no hazards."""
        return cls(hazard_table({}, np.zeros(0, dtype=object), crs), area, sources)

    @property
    def crs(self) -> str:
        """Return the coordinate system of the shapes and of the known area."""
        return str(self.shapes.crs.srs)

    @property
    def is_known_anywhere(self) -> bool:
        """Return whether there is any ground on which these are all the hazards."""
        return self.known_area is None or not self.known_area.is_empty

    @property
    def counted(self) -> gpd.GeoDataFrame:
        """Return the shapes that are not open."""
        return self.shapes[~self.shapes["is_open"].to_numpy(dtype=bool)]

    def to_crs(self, crs: str) -> Hazards:
        """Return the hazards in another metric coordinate system."""
        if crs == self.crs:
            return self
        area = self.known_area
        if area is not None:
            area = reproject_geometry(area.segmentize(1000), self.crs, crs)
        shapes = self.shapes.to_crs(crs)
        return Hazards(shapes.set_geometry(_rounded(shapes.geometry.to_numpy()), crs=crs), area, self.sources)

    def own(self) -> Hazards:
        """Return only what the user gave or changed, which says nothing of any other hazards."""
        sources = tuple(source for source in self.sources if source != MAPPED)
        return Hazards(self.shapes[self.shapes["is_own"]].reset_index(drop=True), shapely.Polygon(), sources)

    def yielding_to_folder(self) -> Hazards:
        """Return the hazards in which what was edited in a folder yields to any later state of that folder."""
        return Hazards(self.shapes.assign(is_own=self.shapes["is_given"]), self.known_area, self.sources)

    def near(self, area: shapely.Geometry) -> gpd.GeoDataFrame:
        """Return the shapes that reach into an area, with their radius."""
        distances_m = shapely.distance(self.shapes.geometry.to_numpy(), area)
        return self.shapes[distances_m <= self.shapes["radius_m"].to_numpy(dtype=float)]

    def cut_to(self, area: shapely.Geometry) -> Hazards:
        """Return only the hazards that bear on an area, each whole, as known no farther than that area."""
        shapes = self.near(area.buffer(BESIDE_M)).reset_index(drop=True)
        return Hazards(shapes, area if self.known_area is None else self.known_area.intersection(area), self.sources)

    def spans(self) -> Geometries:
        """Return a straight line from each support to the next, for the wires that are not open."""
        geometries = self.counted.geometry.to_numpy()
        start, end, _ = line_edges(geometries[shapely.get_dimensions(geometries) == 1])
        return np.asarray(shapely.linestrings(np.stack([start, end], axis=1)))

    def are_wires(self, lines: Geometries) -> Bools:
        """Return which lines run wholly along wires, as the features of power lines do."""
        geometries = self.shapes.geometry.to_numpy()
        corridors = shapely.buffer(geometries[shapely.get_dimensions(geometries) == 1], SAME_PLACE_M, quad_segs=2)
        _, along = shapely.STRtree(lines).query(corridors, predicate="covers")
        return np.isin(np.arange(len(lines)), along)

    def twins_of(self, others: gpd.GeoDataFrame) -> tuple[Ints, Ints]:
        """Return pairs of indexes, into `others` and into the shapes, of rows with one kind and one place."""
        theirs, ours = others.geometry.to_numpy(), self.shapes.geometry.to_numpy()
        other, own = shapely.STRtree(ours).query(theirs, predicate="dwithin", distance=SAME_PLACE_M)
        is_same_kind = others["kind"].to_numpy()[other] == self.shapes["kind"].to_numpy()[own]
        other, own = other[is_same_kind], own[is_same_kind]
        is_same = shapely.equals_exact(theirs[other], ours[own], SAME_PLACE_M)
        is_same[~is_same] = shapely.hausdorff_distance(theirs[other[~is_same]], ours[own[~is_same]]) <= SAME_PLACE_M
        return other[is_same], own[is_same]

    def joined(self, later: Hazards) -> Hazards:
        """Return these hazards and the `later` ones, known wherever either are.

        A later row takes the place of its twin, unless only the earlier one is the user's own.
        """
        later = later.to_crs(self.crs)
        new, old = self.twins_of(later.shapes)
        earlier_rows, later_rows = self.shapes.iloc[old], later.shapes.iloc[new]
        stays = earlier_rows["is_own"].to_numpy(dtype=bool) & ~later_rows["is_own"].to_numpy(dtype=bool)
        stays |= _are_alike(earlier_rows, later_rows)
        is_added = ~np.isin(np.arange(len(later.shapes)), new[stays])
        is_kept = ~np.isin(np.arange(len(self.shapes)), old[is_added[new]])
        shapes = self.shapes
        if is_added.any():
            shapes = pd.concat(list(filter(len, [shapes[is_kept], later.shapes[is_added]])), ignore_index=True)
        is_everywhere = self.known_area is None or later.known_area is None
        area = None if is_everywhere else shapely.union(self.known_area, later.known_area)
        return Hazards(shapes, area, tuple(dict.fromkeys([*self.sources, *later.sources])))

    def describe(self, area: shapely.Geometry | None = None) -> str:
        """Return sentences on the hazards in an area or on all: the open ones, their kinds, their assumed heights."""
        shapes = self.shapes if area is None else self.near(area)
        is_open = shapes["is_open"].to_numpy(dtype=bool)
        counted = shapes[~is_open]
        counts = ", ".join(f"{kind} {count:,}" for kind, count in counted["kind"].value_counts().items())
        sources = f", by {' and '.join(self.sources)}" if self.sources else ""
        sentences = [f"Hazards{'' if area is None else ' near the routes'}{sources}: {counts or 'none'}."]
        if assumed := int(counted["is_assumed"].sum()):
            sentences.append(f"The heights of {assumed:,} are assumed.")
        if is_open.any():
            opened = (shapes["kind"] + " " + shapes["name"])[is_open].str.split().str.join(" ")
            sentences.insert(0, f"Opened, and so not avoided: {', '.join(dict.fromkeys(opened))}.")
        return " ".join(sentences)

    @cached_property
    def text(self) -> str:
        """Return all of the hazards as one packed word, for a file's metadata or a layer's cell."""
        record = {
            "crs": self.crs,
            "known_area": shapely.to_wkt(self.known_area, rounding_precision=_DECIMALS),
            "sources": self.sources,
            "shapes": shapely.to_wkt(self.shapes.geometry.to_numpy(), rounding_precision=_DECIMALS).tolist(),
            **{name: self.shapes[name].tolist() for name in _DEFAULTS},
        }
        return base64.b64encode(zlib.compress(json.dumps(record).encode())).decode()

    @classmethod
    def of_text(cls, text: str) -> Hazards | None:
        """Return the hazards whose `text` this is, or None if it was cut short, changed or is something else."""
        try:
            unpacker = zlib.decompressobj()
            record = json.loads(unpacker.decompress(base64.b64decode(text), _MOST_TEXT_BYTES))
            geometries = shapely.from_wkt(np.array(record["shapes"], dtype=object))
            shapes = hazard_table({name: record[name] for name in _DEFAULTS}, geometries, record["crs"])
            hazards = cls(shapes, shapely.from_wkt(record["known_area"]), tuple(map(str, record["sources"])))
        except (ValueError, KeyError, TypeError, zlib.error, shapely.errors.ShapelyError, pyproj.exceptions.CRSError):
            return None
        return hazards if unpacker.eof else None


def hazard_table(columns: Mapping[str, Any], geometries: Geometries, crs: str) -> gpd.GeoDataFrame:
    """Return the `shapes` of hazards, rounded so that storing them moves nothing. Missing columns get defaults."""
    filled = {
        name: np.full(len(geometries), columns.get(name, default), object if default == "" else type(default))
        for name, default in _DEFAULTS.items()
    }
    return gpd.GeoDataFrame(filled, geometry=_rounded(geometries), crs=crs)


def all_hazards(crs: str, *each: Hazards | None) -> Hazards | None:
    """Return hazards joined in this order and in `crs`, or None if none of them is known."""
    result = None
    for hazards in dict.fromkeys(filter(None, each)):
        result = hazards.to_crs(crs) if result is None else result.joined(hazards)
    return result


def _rounded(geometries: Geometries) -> Geometries:
    """Return the shapes without any Z, to the centimetre."""
    return np.asarray(shapely.transform(geometries, lambda xy: xy.round(_DECIMALS)))


def _are_alike(first: pd.DataFrame, second: pd.DataFrame) -> Bools:
    """Return for each pair of rows whether they say the same of their hazard."""
    numbers = ["height_m", "top_m", "radius_m", "is_open"]
    are_close = np.isclose(first[numbers].to_numpy(float), second[numbers].to_numpy(float), atol=0.01, equal_nan=True)
    return np.asarray(are_close.all(axis=1) & (first["name"].to_numpy() == second["name"].to_numpy()))
