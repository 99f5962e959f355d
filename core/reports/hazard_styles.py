"""Hazards are drawn as what they are, in the signs of topographic maps. Those that are open are grey."""

from __future__ import annotations

from . import qml
from .palette import HAZARD_COLOUR, LANDING_COLOUR, LIFTS, PEAK_COLOUR, POWER_LINES
from .qml import Category, Lettering, Symbol

_GREY = "#8a8f98"
_WHITE = "#ffffff"
_CASING = qml.line("#c0ffffff", 1.1).layers[0]
_VERTICES = "InnerVertices|FirstVertex|LastVertex"
_LABELS_FROM = 30_000
_HEIGHT = """concat(if("is_assumed", '~', ''), round(coalesce("top_m", "height_m")), ' m')"""
_NAME = """coalesce(nullif("name", ''), "kind")"""


def lines() -> str:
    """Return the style of wires: power lines with a square at each support, and lifts with cross strokes."""
    supports = qml.markers(qml.dot(_WHITE, HAZARD_COLOUR, 1.3, "square"), placements=_VERTICES)
    posts = qml.markers(qml.dot(_WHITE, HAZARD_COLOUR, 1.3), placements=_VERTICES)
    strokes = qml.markers(
        qml.dot(HAZARD_COLOUR, HAZARD_COLOUR, 2, "line"), placements="Interval", interval=2.5, rotate=1
    )
    stations = qml.markers(qml.dot(HAZARD_COLOUR, _WHITE, 1.9), placements="FirstVertex|LastVertex")
    wire = [_CASING, *qml.line(HAZARD_COLOUR, 0.4).layers]
    categories = [
        Category("power", "Power lines", Symbol("line", [*wire, supports])),
        Category("lift", "Lifts and cableways", Symbol("line", [*wire, strokes, stations])),
        Category("other", "Other wires", Symbol("line", [*wire, posts])),
        Category("open", "Open wires", qml.line(_GREY, 0.25)),
    ]
    group = _grouped({"power": POWER_LINES, "lift": LIFTS})
    along = qml.tag("placement", placement=2, placementFlags=14, dist=1.4, priority=6)
    label = f"""if("is_open", NULL, concat({_NAME}, ' ', {_HEIGHT}))"""
    return qml.document(
        qml.categories(group, categories), qml.labels(along, label, Lettering(7.5, HAZARD_COLOUR), _LABELS_FROM)
    )


def points() -> str:
    """Return the style of masts, turbines, peaks and landing places, with the ground that each closes."""
    turbine = qml.dot(HAZARD_COLOUR, _WHITE, 5, "asterisk_fill")
    mast = [*qml.dot(_WHITE, HAZARD_COLOUR, 4, "triangle").layers, *qml.dot(HAZARD_COLOUR, _WHITE, 1.3).layers]
    categories = [
        Category("other", "Masts and towers", Symbol("marker", [_reach(HAZARD_COLOUR), *mast])),
        Category("turbine", "Wind turbines", Symbol("marker", [_reach(HAZARD_COLOUR), *turbine.layers])),
        Category("support", "Pylons", qml.dot(HAZARD_COLOUR, _WHITE, 1.7, "square")),
        Category("peak", "Peaks", qml.dot(PEAK_COLOUR, _WHITE, 2.8, "equilateral_triangle")),
        Category("helipad", "Helipads", Symbol("marker", [_reach(LANDING_COLOUR), *_badge("H").layers])),
        Category("aerodrome", "Aerodromes", Symbol("marker", [_reach(LANDING_COLOUR), *_badge("A").layers])),
        Category("open", "Open", qml.dot(_WHITE, _GREY, 2.4)),
    ]
    group = _grouped(
        {"turbine": ("wind turbine",)} | {kind: (kind,) for kind in ("support", "peak", "helipad", "aerodrome")}
    )
    height = f"""if(coalesce("top_m", "height_m") IS NULL, '', concat(' ', {_HEIGHT}))"""
    label = f"""if("is_open" OR "kind" = 'support', NULL, concat({_NAME}, {height}))"""
    around = qml.tag("placement", placement=0, dist=2.2, priority=6)
    return qml.document(
        qml.categories(group, categories), qml.labels(around, label, Lettering(7.5, HAZARD_COLOUR), _LABELS_FROM)
    )


def areas() -> str:
    """Return the style of landing places with an outline, with the ground that each closes."""

    def landing_place(letter: str) -> Symbol:
        return Symbol("fill", [_reach(LANDING_COLOUR), qml.generated("point_on_surface($geometry)", _badge(letter))])

    categories = [
        Category("helipad", "Helipads", landing_place("H")),
        Category("other", "Aerodromes", landing_place("A")),
        Category("open", "Open landing places", Symbol("fill", [{"style": "no", "outline_color": _GREY}])),
    ]
    return qml.document(qml.categories(_grouped({"helipad": ("helipad",)}), categories))


def _grouped(groups: dict[str, tuple[str, ...]]) -> str:
    """Return an expression that gives "open", or the group that has a hazard's kind, or "other"."""
    cases = [f"""WHEN "kind" IN ('{"', '".join(kinds)}') THEN '{group}'""" for group, kinds in groups.items()]
    return f"""CASE WHEN "is_open" THEN 'open' {" ".join(cases)} ELSE 'other' END"""


def _badge(letter: str) -> Symbol:
    """Return a white letter on a disc."""
    text = {"chr": letter, "font": "Sans Serif", "size": 3.2, "color": _WHITE, "offset": "0,-0.3"}
    return Symbol("marker", [*qml.dot(LANDING_COLOUR, _WHITE, 4.4).layers, text])


def _reach(colour: str) -> dict[str, object]:
    """Return a symbol layer that tints the ground within a hazard's radius."""
    return qml.surroundings("radius_m", colour)
