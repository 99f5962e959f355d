"""Layer styles in QGIS's QML format. They are text, so the command line can store them without QGIS."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from html import escape
from typing import NamedTuple, cast

from ..probability.scenario import Scenario
from .palette import (
    CAUSE_COLOURS,
    CLASS_COLOURS,
    CLUE_COLOUR,
    CONFLICT_COLOUR,
    POD_COLOURS,
    PROBABILITY_COLOURS,
    REACH_COLOUR,
    line_colour,
    percent_per_km2,
    probability_stops,
)

_INK = "#22262b"
_MAP_OPACITY = 0.75
_LAYER_CLASSES = {"fill": "SimpleFill", "line": "SimpleLine", "marker": "SimpleMarker"}

_INNER = "symbol"  # the option of a geometry generator that holds what it draws


class Symbol(NamedTuple):
    """`kind` is "fill", "line" or "marker". Each of `layers` holds the options of a symbol layer, the lowest first."""

    kind: str
    layers: list[dict[str, object]]


class _Category(NamedTuple):
    """Features whose field has this `value` are drawn with `symbol`, and shown as `label` in the legend."""

    value: object
    label: str
    symbol: Symbol


def probability(scenario: Scenario) -> str:
    """Graded colours on a log scale, which let a base map show through. Cells of 0 are clear."""
    stops = probability_stops(scenario)
    return _ramp(stops, PROBABILITY_COLOURS, [f"{percent_per_km2(scenario, stop)}% per km²" for stop in stops])


def pod() -> str:
    """Darker where more is cleared. Ground that nothing saw is clear."""
    stops = [index / (len(POD_COLOURS) - 1) for index in range(len(POD_COLOURS))]
    return _ramp(stops, POD_COLOURS, [f"POD {stop:.0%}" for stop in stops])


def gaps(causes: Iterable[str]) -> str:
    """Hatched in the colour of their cause, so that the POD shows through. The first are labelled."""
    present = set(causes)
    categories = []
    for cause, colour in CAUSE_COLOURS.items():
        if cause in present:
            options = {
                "color": f"#70{colour[1:]}",
                "style": "b_diagonal",
                "outline_color": colour,
                "outline_width": 0.5,
            }
            categories.append(_Category(cause, cause[0].upper() + cause[1:], Symbol("fill", [options])))
    label = """if("rank" <= 15, concat("rank", '. ', "cause", ' ', format_number(100 * "poa", 1), '%'), NULL)"""
    return _document(_categories("cause", categories), _labels(_tag("placement", placement=4), label))


def _ramp(stops: Sequence[float], colours: Sequence[str], labels: Sequence[str]) -> str:
    items = [
        _tag("item", value=stop, color=colour, alpha=255, label=label)
        for stop, colour, label in zip(stops, colours, labels, strict=True)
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
    categories = [_Category(name, name, _fill(colour)) for name, colour in CLASS_COLOURS.items()]
    return _document(_categories("class", categories))


def rings() -> str:
    """Dashed lines, labelled along them."""
    dashes = Symbol("line", [{"line_color": _INK, "line_width": 0.4, "line_style": "dash"}])
    along_line = _tag("placement", placement=3, placementFlags=10, dist=0.6, repeatDistance=0)
    return _document(_single(dashes), _labels(along_line))


def ipp() -> str:
    """A labelled star."""
    options = {"name": "star", "size": 5.5, "color": "#ffffff", "outline_color": _INK, "outline_width": 0.4}
    around_point = _tag("placement", placement=0, dist=2.5)
    return _document(_single(Symbol("marker", [options])), _labels(around_point))


def hypothesis_points() -> str:
    """Labelled: a diamond for a clue, and a triangle for another start."""
    clue = _Category("clue", "Clue", _dot(CLUE_COLOUR, "#ffffff", 4.6, "diamond"))
    start = _Category("hypothesis", "Hypothesis", _dot(CLUE_COLOUR, "#ffffff", 4.6, "triangle"))
    return _document(_categories("kind", [clue, start]), _labels(_tag("placement", placement=0, dist=2.5)))


def hypothesis_areas() -> str:
    """Labelled outlines."""
    outline = Symbol("fill", [{"style": "no", "outline_color": CLUE_COLOUR, "outline_width": 0.6}])
    return _document(_single(outline), _labels(_tag("placement", placement=0, dist=4)))


def reach() -> str:
    """A dotted outline, labelled along it."""
    options = {"style": "no", "outline_color": REACH_COLOUR, "outline_width": 0.7, "outline_style": "dot"}
    along_outline = _tag("placement", placement=2, placementFlags=10, dist=1.5)
    return _document(_single(Symbol("fill", [options])), _labels(along_outline))


def persons() -> str:
    """Dots."""
    return _document(_single(_dot("#ffffff", _INK)))


def marked_persons() -> str:
    """Green dots for the found, white ones for the missed."""
    found = _Category("found", "found", _dot("#12b052", "#ffffff", 2.8))
    missed = _Category("missed", "missed", _dot("#ffffff", _INK))
    return _document(_categories("status", [found, missed]))


def paths(drones: Iterable[object], width_mm: float = 0.45, for_print: bool = False) -> str:
    """A line colour per drone, and one for drones added later. In print, a dot marks each start instead."""
    categories = []
    for drone, colour in _colours(drones).items():
        line = _line(colour, width_mm)
        if for_print:
            line.layers.append(_generated("start_point($geometry)", _dot(colour, "#ffffff", 2.6)))
        categories.append(_Category(drone, f"Drone {drone}", line))
    if not for_print:
        categories.append(_Category("", "Other", _line("#6b7280", width_mm)))
    return _document(_categories("drone", categories))


def plans(names: Iterable[object]) -> str:
    """A line colour per plan."""
    categories = [_Category(name, str(name), _line(colour)) for name, colour in _colours(names).items()]
    return _document(_categories("plan", categories))


def swath(drones: Iterable[object]) -> str:
    """The drones' colours, faint."""
    categories = [_Category(drone, f"Drone {drone}", _fill(colour)) for drone, colour in _colours(drones).items()]
    return _document(_categories("drone", categories), _tag("layerOpacity", "0.3"))


def no_fly() -> str:
    """Hatched, so that zones cannot pass for a colour of the map."""
    hatching = Symbol("fill", [{"color": _INK, "style": "diagonal_x", "outline_color": _INK, "outline_width": 0.4}])
    return _document(_single(hatching))


def conflicts() -> str:
    """Wide and in a warning's colour, with the paths showing through."""
    return _document(_single(_line(CONFLICT_COLOUR, width_mm=2.4)))


def radio_shadow() -> str:
    """Wide and dark, with the paths showing through. Stretches that lack elevation are paler."""
    hidden = _Category("terrain", "Hidden by the terrain", _line("#99311b92", width_mm=2.0))
    unknown = _Category("no elevation", "Not known: no elevation", _line("#806b7280", width_mm=2.0))
    return _document(_categories("cause", [hidden, unknown]))


def segments() -> str:
    """Outlines, labelled with their rank and name."""
    symbol = Symbol("fill", [{"style": "no", "outline_color": _INK, "outline_width": 0.6}])
    label = """concat("rank", '. ', "name", ': ', format_number(100 * "poa", 1), '%')"""
    return _document(_single(symbol), _labels(_tag("placement", placement=4), label))


def growing_swath(drones: Iterable[object], epoch_ms: int) -> str:
    """For `overlays.timed_pieces`: the ground seen and the drones, at the map's time. Time 0 is at `epoch_ms`."""
    now = _now_s(epoch_ms)
    flown = f'length($geometry) * clamp(0, ({now} - "start_s") / max("end_s" - "start_s", 0.001), 1)'
    part = f"""if({now} > "start_s", line_substring($geometry, 0, {flown}), NULL)"""
    point = f"coalesce(line_interpolate_point($geometry, {flown}), end_point($geometry))"
    place = f"""if({now} >= "start_s" AND {now} < "next_s", {point}, NULL)"""
    categories = []
    for drone, colour in _colours(drones).items():
        layers = [
            _generated(f'buffer({part}, "swath_m" / 2, 6)', _fill(f"#55{colour[1:]}")),
            _generated(part, _line(colour)),
            _generated(place, _dot(colour, "#ffffff", 6, "diamond")),
        ]
        categories.append(_Category(drone, f"Drone {drone}", Symbol("line", layers)))
    return _document(_categories("drone", categories))


def persons_over_time(epoch_ms: int) -> str:
    """Marked persons, who are missing until the map's time reaches their find."""
    status = f"""if("time_min" * 60 <= {_now_s(epoch_ms)}, 'found', 'missing')"""
    found = _Category("found", "found", _dot("#12b052", "#ffffff", 3.2))
    missing = _Category("missing", "missing", _dot("#ffffff", _INK))
    return _document(_categories(status, [found, missing]))


def _colours(names: Iterable[object]) -> dict[object, str]:
    """A line colour for each different name, in order of first appearance."""
    return {name: line_colour(index) for index, name in enumerate(dict.fromkeys(names))}


def _now_s(epoch_ms: int) -> str:
    """An expression for the map's time. A map without one shows the end."""
    return f"if(@map_start_time IS NULL, 1e9, (epoch(@map_start_time) - {epoch_ms}) / 1000)"


def _generated(expression: str, symbol: Symbol) -> dict[str, object]:
    """A symbol layer that draws the geometry of `expression` with `symbol`."""
    return {"geometryModifier": expression, "SymbolType": symbol.kind.capitalize(), "units": "MapUnit", _INNER: symbol}


def _fill(colour: str) -> Symbol:
    return Symbol("fill", [{"color": colour, "outline_style": "no"}])


def _line(colour: str, width_mm: float = 0.45) -> Symbol:
    return Symbol("line", [{"line_color": colour, "line_width": width_mm, "joinstyle": "round", "capstyle": "round"}])


def _dot(colour: str, outline: str, size_mm: float = 2.0, shape: str = "circle") -> Symbol:
    options = {"name": shape, "size": size_mm, "color": colour, "outline_color": outline, "outline_width": 0.3}
    return Symbol("marker", [options])


def _symbol(name: object, symbol: Symbol) -> str:
    layers = [_symbol_layer(f"@{name}@{index}", symbol.kind, options) for index, options in enumerate(symbol.layers)]
    return _tag("symbol", *layers, name=name, type=symbol.kind, alpha=1)


def _symbol_layer(inner_name: str, kind: str, options: dict[str, object]) -> str:
    """A simple layer of that `kind`, or a geometry generator whose own symbol is called `inner_name`."""
    items = [_tag("Option", name=key, value=value, type="QString") for key, value in options.items() if key != _INNER]
    children = [_tag("Option", *items, type="Map")]
    layer_class = _LAYER_CLASSES[kind]
    if _INNER in options:
        layer_class = "GeometryGenerator"
        children.append(_symbol(inner_name, cast("Symbol", options[_INNER])))
    return _tag("layer", *children, enabled=1, **{"class": layer_class})


def _single(symbol: Symbol) -> str:
    return _tag("renderer-v2", _tag("symbols", _symbol(0, symbol)), type="singleSymbol")


def _categories(field: str, categories: Iterable[_Category]) -> str:
    """A renderer that chooses the symbol by the value of `field`, which may be an expression."""
    entries = []
    symbols = []
    for number, (value, label, symbol) in enumerate(categories):
        entries.append(_tag("category", value=value, label=label, symbol=number, render="true", type="string"))
        symbols.append(_symbol(number, symbol))
    children = [_tag("categories", *entries), _tag("symbols", *symbols)]
    return _tag("renderer-v2", *children, type="categorizedSymbol", attr=field)


def _labels(placement: str, expression: str = '"label"') -> str:
    halo = _tag("text-buffer", bufferDraw=1, bufferSize=0.9, bufferColor="255,255,255,255", bufferOpacity=0.9)
    text = _tag(
        "text-style",
        halo,
        fieldName=expression,
        isExpression=1,
        fontSize=9,
        fontWeight=75,
        textColor="34,38,43,255",
        textOpacity=1,
    )
    return _tag("labeling", _tag("settings", text, placement, _tag("rendering", drawLabels=1)), type="simple")


def _document(*children: str) -> str:
    labelled = any(child.startswith("<labeling") for child in children)
    root = _tag("qgis", *children, version="3.40.0", styleCategories="Symbology|Labeling", labelsEnabled=int(labelled))
    return f"<!DOCTYPE qgis>\n{root}\n"


def _tag(tag: str, /, *children: str, **attributes: object) -> str:
    listed = "".join(f' {name}="{escape(str(value))}"' for name, value in attributes.items())
    return f"<{tag}{listed}>{''.join(children)}</{tag}>"
