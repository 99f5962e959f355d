"""No-fly zones cover certain heights, which decide the part of them that binds a drone."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from dataclasses import astuple, dataclass, field, replace
from functools import cached_property

import numpy as np
import shapely

from ..geo.arrays import Floats, simple_parts
from ..landscape.fan import Fan
from ..landscape.terrain import Terrain
from ..values.lists import first_few
from .resource import Resource

GROUND, SEA = "ground", "sea"


@dataclass(frozen=True)
class Heights:
    """A zone has a lower and an upper limit, each above the ground or above the sea. By default there is none."""

    lower_m: float = -math.inf
    lower_from: str = GROUND
    upper_m: float = math.inf
    upper_from: str = GROUND

    def ground_range_m(self, lowest_m: float, highest_m: float) -> tuple[float, float] | None:
        """Return the elevations of the ground over which a flight between two heights above it is in the zone.

        Return None if it is over no ground.
        """
        is_below = self.lower_from == GROUND and highest_m <= self.lower_m
        is_above = self.upper_from == GROUND and lowest_m > self.upper_m
        if is_below or is_above:
            return None
        return (
            self.lower_m - highest_m if self.lower_from == SEA else -math.inf,
            self.upper_m - lowest_m if self.upper_from == SEA else math.inf,
        )


ALL_HEIGHTS = Heights()


@dataclass(frozen=True)
class Zone:
    """A zone is polygons in a metric CRS, closed between two heights. One that a path layer records has no name."""

    shape: shapely.Geometry = field(repr=False)
    heights: Heights = ALL_HEIGHTS
    name: str = ""

    def part_between(self, lowest_m: float, highest_m: float, terrain: Terrain | None) -> shapely.Geometry:
        """Return the part that is closed to a flight between two heights above the ground, or that may be so."""
        ground_m = self.heights.ground_range_m(lowest_m, highest_m)
        if ground_m is None:
            return shapely.Polygon()
        if terrain is None or ground_m == (-math.inf, math.inf):
            return self.shape
        if self._is_underground(terrain):
            return self.shape
        return _polygons_in(terrain.possibly_between(self.shape, *ground_m))

    def _is_underground(self, terrain: Terrain) -> bool:
        """Return whether it starts at the ground and ends below all of it, so that its upper limit must be wrong."""
        if self.heights.lower_m > 0 or self.heights.upper_from != SEA:
            return False
        return bool(terrain.possibly_between(self.shape, -math.inf, self.heights.upper_m).area == 0)

    def levels_on(self, fan: Fan, spare_m: float = 0.0) -> tuple[Floats, Floats]:
        """Return for each of a fan's samples the levels between which its straight way home may be in the zone.

        They are above the sea, or above level ground. A way that stays `spare_m` from the zone has inf and -inf. A
        limit that cannot be set against the ground counts as none.
        """
        lower_m, lower_from, upper_m, upper_from = astuple(self.heights)
        sea_m = np.nan if fan.terrain is None else 0.0
        lowest_m = lower_m + (fan.ground_m if lower_from == GROUND else np.full(fan.ground_m.shape, sea_m))
        highest_m = upper_m + (fan.ground_m if upper_from == GROUND else np.full(fan.ground_m.shape, sea_m))
        shape = self.shape.buffer(spare_m + fan.gaps_m.max(), quad_segs=4)
        is_inside = shapely.contains_xy(shape, fan.xy[..., 0], fan.xy[..., 1])
        lowest_m = np.where(is_inside, np.fmax(lowest_m, -np.inf), np.inf)
        highest_m = np.where(is_inside, np.fmin(highest_m, np.inf), -np.inf)
        return np.minimum.accumulate(lowest_m, axis=1), np.maximum.accumulate(highest_m, axis=1)

    def parts_that_bind(
        self, drones: Iterable[Resource], launches: Floats, terrain: Terrain | None, flown_m: Sequence[float] = ()
    ) -> list[shapely.Geometry]:
        """Return the parts that the drones would enter at their heights, or on their climb from the launch points.

        `flown_m` are the least and the greatest height above the ground of a route that is known.
        """
        if self.heights == ALL_HEIGHTS:
            return [self.shape]
        parts = []
        for lowest_m, highest_m, margin_m in {
            (*(flown_m or heights_of(each)), each.no_fly_margin_m) for each in drones
        }:
            parts.append(self.part_between(lowest_m, highest_m, terrain))
            pads = shapely.multipoints(launches).buffer(margin_m + 1)
            if math.isfinite(self.heights.upper_m) and pads.intersects(self.shape):
                overhead = replace(self, shape=_polygons_in(pads.intersection(self.shape)))
                parts.append(overhead.part_between(0, highest_m, terrain))
        return [part for part in parts if not part.is_empty]


def heights_of(drone: Resource) -> tuple[float, float]:
    """Return the least and the greatest height above the ground at which a drone follows its route."""
    if drone.is_on_foot:
        return 0.0, 2.0
    stray_m = drone.clock.height_stray_m
    return drone.altitude_m - stray_m, drone.altitude_m + stray_m


@dataclass(frozen=True, eq=False)
class NoFlyZones:
    """This holds all zones around a search, whatever heights they cover.

    Other zones that were given are only counted: the `unrestricted` ones, and the `distant` ones.
    """

    zones: tuple[Zone, ...] = ()
    unrestricted: int = 0
    distant: int = 0

    @classmethod
    def at_all_heights(cls, shape: shapely.Geometry | None) -> NoFlyZones:
        """Return the zones that close these polygons from the ground up."""
        return cls(() if shape is None else (Zone(shape),))

    @cached_property
    def merged(self) -> tuple[Zone, ...]:
        """Return the zones with all that have the same heights made one."""
        shapes: dict[Heights, list[shapely.Geometry]] = {}
        for zone in self.zones:
            shapes.setdefault(zone.heights, []).append(zone.shape)
        return tuple(Zone(_union(alike), heights) for heights, alike in shapes.items())

    def joined(self, others: NoFlyZones) -> NoFlyZones:
        """Return these zones together with others."""
        return replace(self, zones=(*self.zones, *others.merged))

    def near(self, scene: shapely.Geometry, reach_m: float) -> NoFlyZones:
        """Return the polygons that lie within a distance of the scene."""
        zones = []
        for zone in self.merged:
            parts = shapely.get_parts(zone.shape)
            if len(near := parts[shapely.dwithin(parts, scene, reach_m)]):
                zones.append(replace(zone, shape=shapely.multipolygons(near)))
        return NoFlyZones(tuple(zones))

    def limited_near(self, scene: shapely.Geometry) -> list[Zone]:
        """Return the zones in a scene that leave some heights open."""
        return [zone for zone in self.near(scene, 0).zones if zone.heights != ALL_HEIGHTS]

    def binding(
        self, drones: Sequence[Resource], launches: Floats, terrain: Terrain | None, flown_m: Sequence[float] = ()
    ) -> shapely.Geometry | None:
        """Return as one shape all that binds any of the drones, or None if nothing does."""
        parts = [part for zone in self.merged for part in zone.parts_that_bind(drones, launches, terrain, flown_m)]
        return _union(parts) if parts else None

    @property
    def always_bind(self) -> bool:
        """Return whether all zones bind, however high a drone flies."""
        return not self.unrestricted and all(zone.heights == ALL_HEIGHTS for zone in self.zones)

    def summary(
        self, drones: Sequence[Resource], launches: Floats, terrain: Terrain | None, scene: shapely.Geometry
    ) -> str:
        """Return a text that names the given zones that bind the drones in the scene, and counts the others."""
        margin_m = max(drone.no_fly_margin_m for drone in drones)
        around = shapely.GeometryCollection([scene, shapely.multipoints(launches)]).convex_hull.buffer(margin_m + 1)
        shapely.prepare(around)
        named = [zone for zone in self.zones if zone.name]
        here = [zone for zone in named if around.intersects(zone.shape)]
        binding = [
            zone for zone in here if any(map(around.intersects, zone.parts_that_bind(drones, launches, terrain)))
        ]

        names = first_few(dict.fromkeys(zone.name for zone in binding), 20)
        text = f"No-fly zones that bind: {names or 'none'}."
        counts = {
            "at other heights": len(here) - len(binding),
            "without a restriction": self.unrestricted,
            "away from the search": len(named) - len(here) + self.distant,
        }
        if others := [f"{count:,} {reason}" for reason, count in counts.items() if count]:
            text += f" Zones that do not: {', '.join(others)}."
        if len(set(map(heights_of, drones))) > 1 and any(zone.heights != ALL_HEIGHTS for zone in binding):
            text += " The whole team keeps out of a zone that binds any of it."
        if terrain is None and any(zone.heights.lower_from == SEA for zone in binding):
            text += " Without elevation, a zone that starts at a height above the sea binds."
        return text


def _union(shapes: Sequence[shapely.Geometry]) -> shapely.Geometry:
    return shapes[0] if len(shapes) == 1 else shapely.union_all(shapes)


def _polygons_in(shape: shapely.Geometry) -> shapely.Geometry:
    """Return a shape without the lines and points that an intersection leaves where two polygons touch."""
    parts, _ = simple_parts(np.array([shape]))
    return shapely.MultiPolygon(list(parts[shapely.get_dimensions(parts) == 2]))
