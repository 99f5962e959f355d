"""An assignment's sheet tells its ground as a team finds it: by lettered corners, and by what runs between them."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import count, pairwise, product
from string import ascii_uppercase

import geopandas as gpd
import numpy as np
import shapely
from shapely.geometry.polygon import orient
from shapely.ops import nearest_points

from ..flight.assignment import Assignment
from ..flight.sun import describe_sun
from ..geo.arrays import Floats
from ..geo.positions import notations
from ..geo.projection import to_position
from ..landscape.footing import STEEPEST_DEG
from ..landscape.landmarks import landmarks_of
from ..probability.scenario import Scenario
from ..values.feedback import SILENT

__all__ = ["STEEPEST_DEG", "AssignmentSheet", "Side", "assignment_sheets"]

_MOST_CORNERS = 14
_LEAST_TOLERANCE_M = 15.0
_BESIDE_M = 15.0
_SAMPLES = 40
_LEAST_SHARE = 0.4
_GUIDES = ("road", "linear", "drainage", "water")


@dataclass(frozen=True, kw_only=True)
class Side:
    """A side goes from a lettered `corner` to the next, at `bearing_deg` from grid north. A route's last has no length.

    For a `share` of its length it follows a `guide`, which is the class of a mapped line with any `name`. It strays
    `off_straight_m` from the straight line.
    """

    corner: str
    xy: tuple[float, float]
    reference: str
    length_m: float
    bearing_deg: float
    off_straight_m: float
    guide: str = ""
    name: str = ""
    share: float = 0.0


@dataclass(frozen=True, kw_only=True, eq=False)
class AssignmentSheet:
    """A sheet has an assignment's `sides`, and `has_water` if a river or a lake touches it.

    The sides go along a route, or clockwise from an area's corner that is nearest to the way in. `index` is the
    assignment's among all of its layer, and `file` is the name of its GPX file, if one was written.
    """

    index: int
    assignment: Assignment
    colour: str
    sides: Sequence[Side]
    has_water: bool
    file: str = ""

    @property
    def name(self) -> str:
        return self.assignment.name

    @property
    def number(self) -> int:
        return self.assignment.sortie

    @property
    def walk_in(self) -> shapely.LineString | None:
        """Return the way from the road, or None if the area lies at the road or cannot be reached."""
        xy = self.assignment.approach.xy
        return shapely.LineString(xy) if len(xy) > 1 else None

    @property
    def start_notations(self) -> dict[str, str]:
        """Return where the team leaves the road in each notation, by the notation's name."""
        return notations(self.assignment.drop_off)

    @property
    def entry(self) -> str:
        """Return the grid reference at which the way from the road meets the area."""
        point = nearest_points(self.assignment.shape, shapely.Point(self.assignment.approach.xy[-1]))[0]
        return _reference(point.x, point.y, self.assignment.crs)

    @property
    def square(self) -> str:
        """Return the 100 km square of MGRS that all corners lie in, such as “31T CH”, or an empty text."""
        squares = {side.reference.rsplit(" ", 2)[0] for side in self.sides}
        return squares.pop() if len(squares) == 1 and "MGRS" in self.start_notations else ""

    @property
    def has_holes(self) -> bool:
        return bool(shapely.get_num_interior_rings(shapely.get_parts(self.assignment.shape)).any())

    @cached_property
    def barred(self) -> shapely.Geometry:
        """Return the water and the steep ground in the area, which the team is to keep off."""
        parts = shapely.get_parts(self.assignment.area.difference(self.assignment.ground))
        return shapely.MultiPolygon([each for each in parts if each.area > 1])

    def describe_sun(self) -> str:
        """Return words such as “Sunset 18:52, dusk 19:21 (Europe/Andorra)”, which are empty without a start."""
        start = self.assignment.start
        return "" if start is None else describe_sun(start, self.assignment.drop_off)


def assignment_sheets(
    assignments: dict[int, Assignment], scenario: Scenario, colours: dict[object, str]
) -> list[AssignmentSheet]:
    """Return a sheet for each of these assignments, which stand under their indices."""
    if not assignments:
        return []
    landmarks = landmarks_of(replace(scenario.landscape, terrain=None), scenario.features, SILENT)
    guides = landmarks.lines[landmarks.lines["class"].isin(_GUIDES)].fillna({"name": ""})
    waters = [each[each["class"].isin(("water", "sea"))] for each in (landmarks.lines, landmarks.areas)]
    return [
        AssignmentSheet(
            index=index,
            assignment=each,
            colour=colours[each.name],
            sides=_sides(each, guides),
            has_water=any(water.dwithin(each.area, _BESIDE_M).any() for water in waters),
        )
        for index, each in assignments.items()
    ]


def _sides(assignment: Assignment, guides: gpd.GeoDataFrame) -> list[Side]:
    """Return the legs of a route, or the sides of each part of an area, the nearest part first."""
    if (route := assignment.route) is not None:
        xy = shapely.get_coordinates(route)
        stretches = [*_stretches(xy, _MOST_CORNERS), xy[[-1, -1]]]
    else:
        entry = shapely.Point(assignment.approach.xy[-1])
        parts = sorted(shapely.get_parts(assignment.shape), key=entry.distance)
        most = max(_MOST_CORNERS // len(parts), 4)
        stretches = [each for part in parts for each in _stretches(_ring_from(entry, part, most), most)]
    return [_side(xy, corner, guides, assignment.crs) for xy, corner in zip(stretches, _letters(), strict=False)]


def _letters() -> Iterator[str]:
    """Yield A to Z, and then AA and so on."""
    return ("".join(letters) for length in count(1) for letters in product(ascii_uppercase, repeat=length))


def _ring_from(entry: shapely.Point, polygon: shapely.Polygon, most: int) -> Floats:
    """Return a polygon's rim clockwise, from that one of its main corners which is nearest to the entry."""
    ring = shapely.get_coordinates(orient(polygon, -1).exterior)[:-1]
    ring = np.roll(ring, -int(np.hypot(*(ring - ring.mean(axis=0)).T).argmax()), axis=0)  # the farthest is a corner
    corners = _corners(np.vstack([ring, ring[:1]]), most)[:-1]
    ring = np.roll(ring, -min(corners, key=lambda index: math.dist(ring[index], entry.coords[0])), axis=0)
    return np.vstack([ring, ring[:1]])


def _stretches(xy: Floats, most: int) -> list[Floats]:
    """Return a line cut at its main corners, into at most so many stretches."""
    return [xy[start : end + 1] for start, end in pairwise(_corners(xy, most))]


def _corners(xy: Floats, most: int) -> list[int]:
    """Return the indices of a line's ends, and of the vertices that stray farthest from straight lines."""
    corners = [0, len(xy) - 1]
    points = shapely.points(xy)
    while len(corners) <= most:
        off_m = np.zeros(len(xy))
        for start, end in pairwise(corners):
            off_m[start + 1 : end] = shapely.distance(points[start + 1 : end], shapely.LineString(xy[[start, end]]))
        if off_m.max() < (_LEAST_TOLERANCE_M if len(corners) > 3 else 1):
            break
        corners = sorted([*corners, int(off_m.argmax())])
    return corners


def _side(xy: Floats, corner: str, guides: gpd.GeoDataFrame, crs: str) -> Side:
    line = shapely.LineString(xy)
    side = Side(
        corner=corner,
        xy=(xy.item(0, 0), xy.item(0, 1)),
        reference=_reference(xy[0, 0], xy[0, 1], crs),
        length_m=line.length,
        bearing_deg=math.degrees(math.atan2(*(xy[-1] - xy[0]))) % 360,
        off_straight_m=line.hausdorff_distance(shapely.LineString(xy[[0, -1]])),
    )
    near = guides.iloc[guides.sindex.query(line, "dwithin", distance=_BESIDE_M)]
    if near.empty or line.length < 5 * _BESIDE_M:  # a line that merely crosses a short side is beside most of it
        return side
    points = shapely.line_interpolate_point(line, np.linspace(0, 1, _SAMPLES), normalized=True)

    def share_beside(lines: gpd.GeoDataFrame) -> float:
        return float(shapely.dwithin(points, lines.union_all(), _BESIDE_M).mean())

    guide, lines = max(near.groupby("class"), key=lambda group: share_beside(group[1]))
    if (share := share_beside(lines)) < _LEAST_SHARE:
        return side
    name, named = max(lines.groupby("name"), key=lambda group: share_beside(group[1]))
    return replace(side, guide=str(guide), name=str(name) if share_beside(named) > 0.8 * share else "", share=share)


def _reference(x: float, y: float, crs: str) -> str:
    """Return a point in MGRS, or in degrees near the poles."""
    written = notations(to_position(x, y, crs))
    return written.get("MGRS", written["Degrees"])
