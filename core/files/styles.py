"""Layer styles in QGIS's QML format. They are text, so the command line can store them without QGIS."""

from __future__ import annotations

from collections.abc import Iterable
from html import escape

from ..compute.scenario import Scenario
from .palette import CLASS_COLOURS, PROBABILITY_COLOURS, line_colour, percent_per_km2, probability_stops

_INK = "#22262b"
_MAP_OPACITY = 0.75
_LAYER_CLASSES = {"fill": "SimpleFill", "line": "SimpleLine", "marker": "SimpleMarker"}

Symbol = tuple[str, list[dict[str, object]]]


def probability(scenario: Scenario) -> str:
    """Graded colours on a log scale, which let a base map show through. Cells of 0 are clear."""
    stops = probability_stops(scenario)
    items = [
        _tag("item", value=stop, color=colour, alpha=255, label=f"{percent_per_km2(scenario, stop)}% per km²")
        for stop, colour in zip(stops, PROBABILITY_COLOURS, strict=True)
    ]
    legend = _tag("rampLegendSettings", useContinuousLegend=0)
    shader = _tag("colorrampshader", *items, legend, colorRampType="INTERPOLATED", clip=0, classificationMode=2)
    clear = _tag("singleValuePixelList", _tag("pixelListEntry", min=0, max=0, percentTransparent=100))
    renderer = _tag(
        "rasterrenderer",
        _tag("rasterTransparency", clear),
        _tag("rastershader", shader),
        type="singlebandpseudocolor",
        band=1,
        opacity=_MAP_OPACITY,
        classificationMin=stops[0],
        classificationMax=stops[-1],
    )
    return _document(_tag("pipe", renderer))


def features() -> str:
    """A colour per class."""
    return _document(_categories("class", [(name, name, _fill(colour)) for name, colour in CLASS_COLOURS.items()]))


def rings() -> str:
    """Dashed lines, labelled along them."""
    symbol: Symbol = ("line", [{"line_color": _INK, "line_width": 0.4, "line_style": "dash"}])
    return _document(_single(symbol), _labels(_tag("placement", placement=2, placementFlags=10, repeatDistance=0)))


def ipp() -> str:
    """A labelled star."""
    symbol: Symbol = (
        "marker",
        [{"name": "star", "size": 5.5, "color": "#ffffff", "outline_color": _INK, "outline_width": 0.4}],
    )
    return _document(_single(symbol), _labels(_tag("placement", placement=0, dist=2.5)))


def persons() -> str:
    """Dots."""
    return _document(_single(_dot("#ffffff", _INK)))


def marked_persons() -> str:
    """Green dots for the found, white ones for the missed."""
    found, missed = _dot("#12b052", "#ffffff", 2.8), _dot("#ffffff", _INK)
    return _document(_categories("status", [("found", "found", found), ("missed", "missed", missed)]))


def paths(drones: Iterable[object]) -> str:
    """A line colour per drone, and one for drones added later."""
    classes = [
        (drone, f"Drone {drone}", _line(line_colour(index))) for index, drone in enumerate(dict.fromkeys(drones))
    ]
    return _document(_categories("drone", [*classes, ("", "Other", _line("#6b7280"))]))


def plans(names: Iterable[object]) -> str:
    """A line colour per plan."""
    classes = [(name, str(name), _line(line_colour(index))) for index, name in enumerate(dict.fromkeys(names))]
    return _document(_categories("plan", classes))


def swath(drones: Iterable[object]) -> str:
    """The drones' colours, faint."""
    classes = [
        (drone, f"Drone {drone}", _fill(line_colour(index))) for index, drone in enumerate(dict.fromkeys(drones))
    ]
    return _document(_categories("drone", classes), _tag("layerOpacity", "0.3"))


def _fill(colour: str) -> Symbol:
    return "fill", [{"color": colour, "outline_style": "no"}]


def _line(colour: str) -> Symbol:
    return "line", [{"line_color": colour, "line_width": 0.45, "joinstyle": "round", "capstyle": "round"}]


def _dot(colour: str, outline: str, size_mm: float = 2.0) -> Symbol:
    return "marker", [
        {"name": "circle", "size": size_mm, "color": colour, "outline_color": outline, "outline_width": 0.3}
    ]


def _symbol(number: int, symbol: Symbol) -> str:
    kind, layers = symbol
    options = [
        [_tag("Option", name=name, value=value, type="QString") for name, value in layer.items()] for layer in layers
    ]
    tags = [
        _tag("layer", _tag("Option", *each, type="Map"), enabled=1, **{"class": _LAYER_CLASSES[kind]})
        for each in options
    ]
    return _tag("symbol", *tags, name=number, type=kind, alpha=1)


def _single(symbol: Symbol) -> str:
    return _tag("renderer-v2", _tag("symbols", _symbol(0, symbol)), type="singleSymbol")


def _categories(field: str, classes: Iterable[tuple[object, str, Symbol]]) -> str:
    categories, symbols = [], []
    for number, (value, label, symbol) in enumerate(classes):
        categories.append(_tag("category", value=value, label=label, symbol=number, render="true", type="string"))
        symbols.append(_symbol(number, symbol))
    return _tag(
        "renderer-v2", _tag("categories", *categories), _tag("symbols", *symbols), type="categorizedSymbol", attr=field
    )


def _labels(placement: str) -> str:
    halo = _tag("text-buffer", bufferDraw=1, bufferSize=0.9, bufferColor="255,255,255,255", bufferOpacity=0.9)
    text = _tag(
        "text-style", halo, fieldName="label", fontSize=9, fontWeight=75, textColor="34,38,43,255", textOpacity=1
    )
    return _tag("labeling", _tag("settings", text, placement, _tag("rendering", drawLabels=1)), type="simple")


def _document(*children: str) -> str:
    labelled = any(child.startswith("<labeling") for child in children)
    root = _tag("qgis", *children, version="3.40.0", styleCategories="Symbology|Labeling", labelsEnabled=int(labelled))
    return f"<!DOCTYPE qgis>\n{root}\n"


def _tag(tag: str, /, *children: str, **attributes: object) -> str:
    listed = "".join(f' {name}="{escape(str(value))}"' for name, value in attributes.items())
    return f"<{tag}{listed}>{''.join(children)}</{tag}>"
