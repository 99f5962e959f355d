"""CalTopo's map is GeoJSON whose features have a `class`. Its assignments and clues are read here as rows of cells.

What CalTopo has no property for stands in a feature's description, a line each, as in “Reported POD: 60%”.
"""

from __future__ import annotations

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias

import shapely
from shapely.geometry import shape

from ..flight.layers.assignment_layer import REPORTED_POD, parse_pod
from ..values.clock_times import stored_moment
from ..values.errors import InputError
from ..values.sortie_states import (
    ABORTED,
    ASSIGNMENT,
    FLOWN,
    FLOWN_SHARE,
    OVER,
    PLANNED,
    SORTIE,
    STATE,
    TASKED,
    UNDER_WAY,
    numbered_apart,
)
from ..values.typed_text import name_key, with_plain_spaces

Feature: TypeAlias = dict[str, Any]

CLUE = "clue"
STATUSES = {PLANNED: "DRAFT", TASKED: "PREPARED", UNDER_WAY: "INPROGRESS", FLOWN: "COMPLETED", ABORTED: "COMPLETED"}
PODS = {"LOW": 0.25, "MEDIUM": 0.5, "HIGH": 0.75}
"""CalTopo has only words for a POD. They are assumed to stand for these."""
LABELS = {
    "call_sign": "Call sign",
    "segment": "Segment",
    "aircraft": "Aircraft",
    "camera": "Camera",
    "take_off": "Take-off",
    "landing": "Landing",
    "altitude_m": "Altitude (m)",
    "speed_mps": "Speed (m/s)",
    "sweep_width_m": "Sweep width (m)",
    "margin_m": "Margin to no-fly zones (m)",
    "start": "Start",
    "start_min": "Minutes after the start",
    "planned_pod": "Planned POD",
    REPORTED_POD: "Reported POD",
    "aborted": "Aborted",
    "confidence": "Confidence",
    "radius_m": "Radius (m)",
    "direction_deg": "Direction of travel (degrees)",
}
"""These cells are written into a description, after their labels."""
SHARES = ("planned_pod", REPORTED_POD, "confidence")
NUMBERS = ("altitude_m", "speed_mps", "sweep_width_m", "margin_m", "start_min", "radius_m", "direction_deg")

MOST_FEATURES = 50_000
_FIELD_OF = {name_key(label): name for name, label in LABELS.items()}
_STATE_OF = {status: state for state, status in reversed(STATUSES.items())}
_NUMBER = re.compile(r"-?\d+(?:[.,]\d+)?")
_SAID_POD = re.compile(
    r"\bPOD\b(?: (?:of|was|is))? ?[:=]? ?(\d{1,3}(?:[.,]\d+)?) ?%|(\d{1,3}(?:[.,]\d+)?) ?% ?POD\b", re.I
)
_WISH = re.compile(
    r"\b(?:aim|target|goal|desired|expect|plan|requir|need|want|least|achiev(?!ed)|previous|prior|clue)", re.I
)


@dataclass(frozen=True, kw_only=True, eq=False)
class Item:
    """An item is a `feature` of the `kind` "assignment", "sortie" or "clue", with its flat `shape` in degrees.

    Its `cells` are named as the fields of such a layer. `period` is None unless it is called “Period 2” or so.
    `assumed` is the word that a completed assignment's POD was taken from, if it has no figure.
    """

    kind: str
    feature: Feature
    shape: shapely.Geometry
    cells: dict[str, Any]
    period: int | None
    assumed: str = ""

    @property
    def title(self) -> str:
        return _title_of(self.feature)


def features_of(document: Any) -> list[Feature]:
    """Return the features of CalTopo's export, and refuse any other JSON."""
    features = document.get("features") if isinstance(document, dict) else None
    if not isinstance(features, list) or not all(isinstance(each, dict) for each in features):
        raise InputError("it is no map in GeoJSON. In CalTopo, choose Export and then GeoJSON")
    if len(features) > MOST_FEATURES:
        raise InputError(f"it has {len(features):,} objects, and the limit is {MOST_FEATURES:,}. Export fewer folders")
    if not any("class" in properties_of(each) for each in features):
        raise InputError("none of its features has the class that CalTopo gives to each. Export it from there")
    return features


def properties_of(feature: Feature) -> dict[str, Any]:
    """Return a feature's properties, which are empty if it has none."""
    properties = feature.get("properties")
    return properties if isinstance(properties, dict) else {}


def items_of(features: list[Feature]) -> list[Item]:
    """Return the assignments, sorties and clues. No two of a team have the same number in one period."""
    periods = {
        str(each.get("id")): int(named[1])
        for each in features
        if (named := re.fullmatch(r"period ([0-9]{1,4})", name_key(_title_of(each))))
    }
    items = []
    for feature in features:
        properties = properties_of(feature)
        period = periods.get(str(properties.get("operationalPeriodId"))) or periods.get(str(properties.get("folderId")))
        try:
            if _word(feature, "class") == "ASSIGNMENT":
                items.append(_task(feature, period))
            elif _word(feature, "class") == "CLUE" or _word(feature, "marker-symbol") == "CLUE":
                items.append(_clue(feature, period))
        except InputError as error:
            raise InputError(f"“{_title_of(feature)[:60]}”: {error}") from None
    tasks = [each for each in items if each.kind != CLUE]
    teams = [(name_key(each.cells["drone"]), each.period) for each in tasks]
    for each, number in zip(tasks, numbered_apart(teams, [each.cells["sortie"] for each in tasks]), strict=True):
        each.cells["sortie"] = number
    return items


def _task(feature: Feature, period: int | None) -> Item:
    """Return an assignment, or a sortie if it is a line for an aircraft."""
    outline, described = _shape_of(feature), _described(feature)
    if shapely.get_dimensions(outline) < 1:
        raise InputError("An assignment is a line or a polygon. Draw it again")
    if (status := _word(feature, "status") or "DRAFT") not in _STATE_OF:
        raise InputError(f"Its status “{status[:20]}” is not known. Choose one of: {', '.join(_STATE_OF)}")
    aborted = described.pop("aborted", None)
    letter, number = _text(feature, "letter"), _text(feature, "number")
    is_numbered = bool(letter and re.fullmatch("[0-9]{1,6}", number))
    cells: dict[str, Any] = described | {
        "drone": letter if is_numbered else _title_of(feature) or "Unnamed",
        "sortie": int(number) if is_numbered else 0,
        STATE: _STATE_OF[status],
        "radio_channel": _text(feature, "primaryFrequency") or None,
    }
    if cells[STATE] == FLOWN and aborted is not None and name_key(aborted) != "no":
        cells[STATE] = ABORTED
    if _word(feature, "resourceType") == "AIR" and shapely.get_dimensions(outline) == 1:
        if cells[STATE] == ABORTED and _NUMBER.search(aborted):
            cells[FLOWN_SHARE] = _share(aborted, "aborted")
        return Item(kind=SORTIE, feature=feature, shape=outline, cells=cells, period=period)

    # Without its sweep width, a dog would make the whole layer unfit. Its kind is then left to the team's table.
    is_dog = _word(feature, "resourceType").startswith("DOG")
    size, hours = _figure(_text(feature, "teamSize")), _hours(_text(feature, "timeAllocated"))
    cells |= {
        "team_kind": ("dog" if "sweep_width_m" in cells else None) if is_dog else "foot",
        "searchers": round(size) if size and 1 <= size <= 100 else None,
        "hours": hours if hours and 0.1 <= hours <= 24 else None,
    }
    assumed = ""
    if cells[STATE] not in OVER:
        cells.pop(REPORTED_POD, None)  # which would mark it as over
    elif REPORTED_POD not in cells and cells[STATE] == FLOWN:
        word = _word(feature, "unresponsivePOD")
        word = word if word in PODS else "LOW"
        if (said := _said_pod(feature)) is not None:
            cells[REPORTED_POD] = said
        elif "planned_pod" not in cells or word != word_for(cells["planned_pod"]):
            cells[REPORTED_POD], assumed = PODS[word], word
    return Item(kind=ASSIGNMENT, feature=feature, shape=outline, cells=cells, period=period, assumed=assumed)


def word_for(pod: float) -> str:
    """Return the one of CalTopo's words that is nearest to a POD."""
    return min(PODS, key=lambda word: abs(PODS[word] - pod))


def _said_pod(feature: Feature) -> float | None:
    """Return a POD that a description gives in its own words, as in “Done, POD 60%”. One to aim for is none."""
    lines = [line for line in description_of(feature).splitlines() if field_of(line) is None]
    sentences = [
        each for line in lines for each in re.split(r"[.;] ", with_plain_spaces(line)) if not _WISH.search(each)
    ]
    said = {parse_pod(f"{found[1] or found[2]}%") for each in sentences for found in _SAID_POD.finditer(each)}
    if len(said) > 1:
        raise InputError("Its description has several PODs. Add a line such as “Reported POD: 60%”")
    return next(iter(said), None)


def _clue(feature: Feature, period: int | None) -> Item:
    place = _shape_of(feature)
    if not isinstance(place, shapely.Point):
        raise InputError("A clue is one point. Mark it again")
    cells = _described(feature) | {"name": _title_of(feature)}
    return Item(kind=CLUE, feature=feature, shape=place, cells=cells, period=period)


def description_of(feature: Feature) -> str:
    """Return a feature's description, with its lines."""
    return str(properties_of(feature).get("description") or "")


def field_of(line: str) -> str | None:
    """Return the field whose label begins a line of a description, or None."""
    label, colon, _ = line.partition(":")
    return _FIELD_OF.get(name_key(label)) if colon else None


def _described(feature: Feature) -> dict[str, Any]:
    """Return the cells that a description gives. The last line with a label counts, and one left blank does not."""
    cells: dict[str, Any] = {}
    for line in description_of(feature).splitlines():
        if (name := field_of(line)) is None or not (text := with_plain_spaces(line.partition(":")[2])):
            continue
        if name == "start" and stored_moment(text) is None:
            continue  # a team's own words, such as where to start
        if name == "confidence" and not _NUMBER.match(text):
            continue
        cells[name] = _share(text, name) if name in SHARES else _figure(text) if name in NUMBERS else text
        if cells[name] is None:
            raise InputError(f"“{line.strip()[:60]}” in its description needs a number. Give one, or remove the line")
    return cells


def _share(text: str, name: str) -> float:
    """Return a share that is written as 0.6, or as “60%” with any remark after it."""
    number, per_cent, remark = text.removeprefix("at ").partition("%")
    figure = None if "%" in remark else _figure(number.strip())
    share = math.nan if figure is None else figure / 100 if per_cent else figure
    if not 0 <= share <= 1 or (name == REPORTED_POD and share == 1):
        most = "below 100%" if name == REPORTED_POD else "100%"
        raise InputError(f"Its description has “{LABELS[name]}: {text[:20]}”. Write from 0% to {most}, such as 60%")
    return round(share, 6)


def _figure(text: str) -> float | None:
    return float(text.replace(",", ".")) if _NUMBER.fullmatch(text) else None


def _hours(text: str) -> float | None:
    """Return a time that is given in hours, such as “4” or “2.5 hrs”."""
    return _figure(re.sub(r" ?(?:h|hrs?|hours?)$", "", text.casefold()))


def _shape_of(feature: Feature) -> shapely.Geometry:
    """Return a feature's geometry without the heights and the times that its positions may have."""

    def flat(positions: Any) -> Any:
        is_position = not isinstance(positions[0], list)
        return [float(positions[0]), float(positions[1])] if is_position else [flat(each) for each in positions]

    try:
        geometry: Mapping[str, Any] = feature["geometry"]
        outline = shape({"type": geometry["type"], "coordinates": flat(geometry["coordinates"])})
    except (
        LookupError,
        TypeError,
        ValueError,
        AttributeError,
        OverflowError,
        RecursionError,
        shapely.errors.ShapelyError,
    ):
        raise InputError("It has no shape that can be read. Draw it again, or remove it") from None
    if not (abs(shapely.get_coordinates(outline)) <= (180, 90)).all():
        raise InputError("Its positions are no longitudes and latitudes. Export it from CalTopo again")
    return outline


def _title_of(feature: Feature) -> str:
    return _text(feature, "title") or " ".join(filter(None, [_text(feature, "letter"), _text(feature, "number")]))


def _text(feature: Feature, name: str) -> str:
    value = properties_of(feature).get(name)
    return "" if value is None else with_plain_spaces(str(value))


def _word(feature: Feature, name: str) -> str:
    return re.sub(r"[ _]", "", _text(feature, name)).upper()
