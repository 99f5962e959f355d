"""A search is written as a map for CalTopo, in a folder for each period. `logs.caltopo` reads it back.

On top of CalTopo's own export, each of its objects stays as it is, but for what has changed here.
"""

from __future__ import annotations

import json
import uuid
from collections.abc import Iterator, Mapping, Sequence
from copy import deepcopy
from itertools import chain
from typing import Any

import numpy as np
import shapely
from scipy.ndimage import gaussian_filter

from ..flight.layers.assignment_layer import REPORTED_POD
from ..geo.projection import WGS84, reproject_geometry
from ..geo.rasterise import outline_of_cells
from ..logs.caltopo import (
    CLUE,
    LABELS,
    NUMBERS,
    SHARES,
    STATUSES,
    Feature,
    Item,
    description_of,
    field_of,
    items_of,
    properties_of,
    word_for,
)
from ..operation.segments import cell_shares
from ..probability.scenario import Scenario
from ..values.sortie_states import ABORTED, FLOWN_SHARE, SORTIE, STATE, STATES
from ..values.typed_text import name_key, with_plain_spaces

INK = "#22262b"
_DECIMALS = 7  # of a degree: a centimetre
_SAME_DEG = 3e-7
_LIKELIEST = {0.5: "#feb24c", 0.25: "#bd0026"}
"""Areas are drawn around the best ground that holds these shares of the map's probability, in these colours."""
_SMOOTHING_M = 60
_MOST_AREAS = 12
_LEAST_SHARE = 0.005


class CalTopoMap:
    """A map collects `features`, beginning with those of an export `onto` which it is written.

    The ids follow from the `name` of the search, so that a later map of it has the same ones.
    """

    def __init__(self, name: str, onto: Sequence[Feature] = ()) -> None:
        self._name = name
        self.features = deepcopy(list(onto))
        self._theirs = items_of(self.features)

    def text(self) -> str:
        """Return the map as GeoJSON, with each object on a line."""
        lines = ",\n".join(json.dumps(each) for each in self.features)
        return f'{{"type": "FeatureCollection", "features": [\n{lines}\n]}}\n'

    def add_task(self, kind: str, cells: Mapping[str, Any], shape: shapely.Geometry, colour: str, period: int) -> None:
        """Add an assignment or a sortie, from the cells of its layer and its shape in degrees."""
        key = (kind, name_key(cells["drone"]), cells["sortie"])
        alike = [each for each in self._theirs if each.kind == kind and name_key(each.cells["drone"]) == key[1]]
        alike = [each for each in alike if each.cells["sortie"] == cells["sortie"]]
        of_the_period = (each for each in alike if each.period in (None, period))
        carried_over = (
            each for each in alike if _is_same(each.shape, shape) and each.cells.get("start") == cells.get("start")
        )
        theirs = next(chain(of_the_period, carried_over), None)
        if theirs is not None:
            if STATES.index(cells[STATE]) < STATES.index(theirs.cells[STATE]):  # they have later news
                cells = {**cells, STATE: theirs.cells[STATE], FLOWN_SHARE: theirs.cells.get(FLOWN_SHARE)}
            cells = {REPORTED_POD: theirs.cells.get(REPORTED_POD), **cells}
            _update(theirs, _task_properties(kind, theirs.cells), _task_properties(kind, cells), shape)
            return
        style = {"stroke": colour, "stroke-width": 2, "stroke-opacity": 1, "fill": colour, "fill-opacity": 0.1}
        within = {"operationalPeriodId": self._parent("OperationalPeriod", f"Period {period}")}
        self._add(key, _task_properties(kind, cells) | style | within, shape, f"Period {period}")

    def add_clue(self, cells: Mapping[str, Any], place: shapely.Point) -> None:
        """Add a clue, unless the map has one at that place."""
        theirs = next((each for each in self._theirs if each.kind == CLUE and _is_same(each.shape, place)), None)
        if theirs is not None:
            _update(theirs, _clue_properties(theirs.cells), _clue_properties(cells), place)
        else:
            marker = {"marker-symbol": "clue", "marker-color": INK}
            self._add((CLUE, place.wkt), _clue_properties(cells) | marker, place, "Case")

    def add_marker(self, title: str, description: str, place: shapely.Point, folder: str) -> None:
        """Add a marker, or move the one of this title in the folder."""
        properties = {"class": "Marker", "title": title, "description": description}
        self._add(title, properties | {"marker-symbol": "point", "marker-color": INK}, place, folder)

    def add_line(self, title: str, line: shapely.LineString, period: int) -> None:
        """Add a plain line to a period's folder."""
        style = {"stroke": INK, "stroke-width": 2, "stroke-opacity": 0.5}
        self._add(len(self.features), {"class": "Shape", "title": title} | style, line, f"Period {period}")

    def add_likeliest_areas(self, scenario: Scenario, period: int) -> None:
        """Add the outlines of a map's best ground with their POA, in place of any that the period had."""
        folder = f"Period {period}"
        within = self._parent("Folder", folder)

        def is_earlier(properties: Mapping[str, Any]) -> bool:
            return properties.get("folderId") == within and str(properties.get("title")).startswith("Likeliest ground ")

        self.features[:] = [each for each in self.features if not is_earlier(properties_of(each))]
        for number, (area, poa, colour) in enumerate(likeliest_areas(scenario), start=1):
            properties = {
                "class": "Shape",
                "title": f"Likeliest ground {number}: POA {poa:.1%}",
                "description": f"{area.area / 1e6:.3g} km², with a chance of {poa:.1%} that the person is there.",
            }
            style = {"stroke": colour, "stroke-width": 1, "stroke-opacity": 1, "fill": colour, "fill-opacity": 0.15}
            self._add(("likeliest", number), properties | style, reproject_geometry(area, scenario.crs, WGS84), folder)

    def _parent(self, kind: str, title: str) -> str:
        """Return the id of the folder or the period of this title, which is added if need be."""
        for each in self.features:
            if "id" in each and (properties_of(each).get("class"), properties_of(each).get("title")) == (kind, title):
                return str(each["id"])
        own = self._id(kind, title)
        self.features.append(
            {"type": "Feature", "id": own, "geometry": None, "properties": {"class": kind, "title": title}}
        )
        return own

    def _add(self, key: object, properties: dict[str, Any], shape: shapely.Geometry, folder: str) -> None:
        """Add an object to a folder. A marker that the folder has under that title is only moved."""
        properties = properties | {"folderId": self._parent("Folder", folder)}
        for each in self.features if properties["class"] == "Marker" else ():
            if all(properties_of(each).get(name) == properties[name] for name in ("class", "title", "folderId")):
                each["geometry"] = _geometry(shape)
                return
        feature = {"type": "Feature", "id": self._id(folder, key), "geometry": _geometry(shape)}
        self.features.append(feature | {"properties": properties})

    def _id(self, *key: object) -> str:
        return str(uuid.uuid5(uuid.NAMESPACE_OID, repr((self._name, *key))))


def _task_properties(kind: str, cells: Mapping[str, Any]) -> dict[str, Any]:
    """Return the properties of an assignment or a sortie. Those that its cells do not tell are left out."""
    share, pod = cells.get(FLOWN_SHARE), cells.get("planned_pod")
    aborted = None if cells[STATE] != ABORTED else "yes" if share is None else f"at {_percent(share)}"
    lines = _lines({**cells, "aborted": aborted})
    if kind != SORTIE and cells.get(REPORTED_POD) is None:
        lines.append(f"{LABELS[REPORTED_POD]}: ")
    properties = {
        "class": "Assignment",
        "title": f"{cells['drone']} {cells['sortie']}",
        "letter": cells["drone"],
        "number": str(cells["sortie"]),
        "status": STATUSES[cells[STATE]],
        "resourceType": "AIR" if kind == SORTIE else "DOG" if cells.get("team_kind") == "dog" else "GROUND",
        "teamSize": cells.get("searchers") and int(cells["searchers"]),
        "timeAllocated": cells.get("hours") and f"{cells['hours']:g}",
        "primaryFrequency": cells.get("radio_channel"),
        "unresponsivePOD": None if pod is None else word_for(round(pod, 6)),
        "description": "\n".join(lines),
    }
    return {name: value for name, value in properties.items() if value is not None}


def _clue_properties(cells: Mapping[str, Any]) -> dict[str, Any]:
    return {"class": "Clue", "title": cells["name"] or "Clue", "description": "\n".join(_lines(cells))}


def _lines(cells: Mapping[str, Any]) -> list[str]:
    """Return a line of a description for each cell that has a label."""
    lines = []
    for name, label in LABELS.items():
        if (cell := cells.get(name)) is not None:
            text = (
                _percent(cell)
                if name in SHARES
                else _decimal(cell)
                if name in NUMBERS
                else with_plain_spaces(str(cell))
            )
            lines.append(f"{label}: {text}")
    return lines


def _percent(share: float) -> str:
    return f"{_decimal(100 * share)}%"


def _decimal(number: float) -> str:
    return np.format_float_positional(float(number), precision=4, trim="-")


def _update(theirs: Item, was: Mapping[str, Any], now: Mapping[str, Any], shape: shapely.Geometry) -> None:
    """Change in one of CalTopo's objects what differs between its properties as it `was` read and as they are `now`."""
    properties = properties_of(theirs.feature)
    properties |= {name: value for name, value in now.items() if name != "description" and value != was.get(name)}
    changed = {
        field_of(line): line for line in now["description"].splitlines() if line not in was["description"].splitlines()
    }
    if changed:
        kept = [line for line in description_of(theirs.feature).splitlines() if field_of(line) not in changed]
        properties["description"] = "\n".join([*kept, *changed.values()])
    if not _is_same(theirs.shape, shape):
        theirs.feature["geometry"] = _geometry(shape)


def _is_same(one: shapely.Geometry, other: shapely.Geometry) -> bool:
    return bool(one.hausdorff_distance(other) <= _SAME_DEG)


def _geometry(shape: shapely.Geometry) -> dict[str, Any]:
    """Return a shape in GeoJSON. A collection of one part becomes that part."""
    parts = shapely.get_parts(shape)
    rounded = shapely.transform(parts[0] if len(parts) == 1 else shape, lambda xy: xy.round(_DECIMALS))
    return dict(json.loads(shapely.to_geojson(rounded)))


def likeliest_areas(scenario: Scenario) -> Iterator[tuple[shapely.Polygon, float, str]]:
    """Yield a few plain outlines around a map's best ground, the wider ones first, each with its POA and a colour."""
    grid, probability = scenario.grid, scenario.probability
    smooth = gaussian_filter(probability, _SMOOTHING_M / grid.cell_m)
    order = np.argsort(smooth, axis=None)[::-1]
    held = probability.take(order).cumsum()
    west, _, _, north = grid.bounds
    for share, colour in _LIKELIEST.items():
        is_best = smooth >= smooth.take(order[np.searchsorted(held, share * held[-1])])
        rows, columns = np.nonzero(is_best)
        parts = shapely.get_parts(outline_of_cells(rows, columns, west, north, grid.cell_m))
        largest = parts[np.argsort(-shapely.area(parts))[: 2 * _MOST_AREAS]]
        filled = shapely.get_parts(shapely.union_all(shapely.polygons(shapely.get_exterior_ring(largest))))
        areas = shapely.simplify(filled, grid.cell_m)
        poas = [
            float(shares @ probability.take(cells)) for cells, shares in (cell_shares(grid, area) for area in areas)
        ]
        for index in np.argsort(poas)[::-1][:_MOST_AREAS]:
            if poas[index] >= _LEAST_SHARE * held[-1]:
                yield areas[index], poas[index], colour
