"""Write the parts of a layer's style in QGIS's QML format. They are text, so the command line needs no QGIS."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple, cast

from ..files.markup import escaped
from .palette import INK

_LAYER_CLASSES = {"fill": "SimpleFill", "line": "SimpleLine", "marker": "SimpleMarker"}

_INNER = "symbol"  # the option of a geometry generator or a line of markers that holds what it draws
_DEFINED = "defined"  # the option that holds the expression of each data-defined property
_CLEAR = "#00000000"
_MULTIPLY = 6


class Symbol(NamedTuple):
    """A symbol is of the `kind` "fill", "line" or "marker", and has the options of its `layers`, the lowest first."""

    kind: str
    layers: list[dict[str, object]]


class Category(NamedTuple):
    """Features whose field has this `value` are drawn with `symbol`, and shown as `label` in the legend."""

    value: object
    label: str
    symbol: Symbol


class Lettering(NamedTuple):
    """A lettering is the size, the colour, the weight, the halo and the slant of labels."""

    size_pt: float
    colour: str
    is_bold: bool = False
    halo_mm: float = 0.6
    is_italic: bool = False


_BOLD = Lettering(9, INK, is_bold=True, halo_mm=0.9)


def ramp(stops: Sequence[float], colours: Sequence[str], opacities: Sequence[float], texts: Sequence[str]) -> str:
    """Return a smooth wash for a raster, which tints what is under it and hides no line. Cells of 0 are clear."""
    items = [
        tag("item", value=stop, color=colour, alpha=round(255 * opacity), label=label)
        for stop, colour, opacity, label in zip(stops, colours, opacities, texts, strict=True)
    ]
    legend = tag("rampLegendSettings", useContinuousLegend=0)
    shader = tag("colorrampshader", *items, legend, colorRampType="INTERPOLATED", clip=0, classificationMode=2)
    clear = tag("singleValuePixelList", tag("pixelListEntry", min=0, max=0, percentTransparent=100))
    renderer = tag(
        "rasterrenderer",
        tag("rasterTransparency", clear),
        tag("rastershader", shader),
        type="singlebandpseudocolor",
        band=1,
        opacity=1,
        classificationMin=stops[0],
        classificationMax=stops[-1],
    )
    smoothing = tag("rasterresampler", zoomedInResampler="bilinear", zoomedOutResampler="bilinear", maxOversampling=2)
    return document(tag("pipe", renderer, smoothing), tag("blendMode", str(_MULTIPLY)))


def arrows(colour: str, size_mm: float, every_mm: float) -> dict[str, object]:
    """Return a symbol layer that shows which way a line runs."""
    head = Symbol("marker", [{"name": "filled_arrowhead", "size": size_mm, "color": colour, "outline_style": "no"}])
    return {
        "placements": "Interval",
        "interval": every_mm,
        "offset_along_line": every_mm / 3,
        "rotate": 1,
        _INNER: head,
    }


def at_the_end(marker: Symbol) -> dict[str, object]:
    """Return a symbol layer that puts a marker on a line's last vertex, turned as the line runs."""
    return {"placements": "LastVertex", "rotate": 1, _INNER: marker}


def markers(marker: Symbol, **placing: object) -> dict[str, object]:
    """Return a symbol layer that puts a marker along a line, with the options of QGIS's marker line."""
    return {"rotate": 0, **placing, _INNER: marker}


def generated(expression: str, symbol: Symbol) -> dict[str, object]:
    """Return a symbol layer that draws the geometry of `expression` with `symbol`."""
    return {"geometryModifier": expression, "SymbolType": symbol.kind.capitalize(), "units": "MapUnit", _INNER: symbol}


def surroundings(radius_field: str, colour: str) -> dict[str, object]:
    """Return a symbol layer that tints the ground within the metres that a feature's field holds.

    The buffer is made in the place's UTM zone, so it is right in degrees, feet and Web Mercator too. A layer whose CRS
    has no code is taken to be in metres. Only features get the colours: in a legend, the tint would fill the panel.
    """
    longitude = "x(transform(centroid($geometry), @layer_crs, 'EPSG:4326'))"
    zone = f"concat('EPSG:', 32601 + floor(({longitude} + 180) / 6) % 60)"
    in_zone = f'transform(buffer(transform($geometry, @layer_crs, @zone), "{radius_field}", 12), @zone, @layer_crs)'
    as_it_is = f'buffer($geometry, "{radius_field}", 12)'
    expression = f"if(coalesce(@layer_crs, '') = '', {as_it_is}, with_variable('zone', {zone}, {in_zone}))"
    colours = {"fillColor": f"#22{colour[1:]}", "outlineColor": colour}
    tint: dict[str, object] = {
        "color": _CLEAR,
        "outline_color": _CLEAR,
        "outline_width": 0.3,
        "outline_style": "dash",
        _DEFINED: {name: f"if(@geometry IS NULL, '{_CLEAR}', '{value}')" for name, value in colours.items()},
    }
    return generated(expression, Symbol("fill", [tint]))


def fill(colour: str) -> Symbol:
    """Return a plain fill without an outline."""
    return Symbol("fill", [{"color": colour, "outline_style": "no"}])


def line(colour: str, width_mm: float = 0.45) -> Symbol:
    """Return a plain line with round joins and ends."""
    return Symbol("line", [{"line_color": colour, "line_width": width_mm, "joinstyle": "round", "capstyle": "round"}])


def dot(colour: str, outline: str, size_mm: float = 2.0, shape: str = "circle") -> Symbol:
    """Return a marker with a thin outline."""
    options = {"name": shape, "size": size_mm, "color": colour, "outline_color": outline, "outline_width": 0.3}
    return Symbol("marker", [options])


def _symbol(name: object, symbol: Symbol) -> str:
    """Return the element of a symbol, with all its layers."""
    layers = [_symbol_layer(f"@{name}@{index}", symbol.kind, options) for index, options in enumerate(symbol.layers)]
    return tag("symbol", *layers, name=name, type=symbol.kind, alpha=1)


def _symbol_layer(inner_name: str, kind: str, options: dict[str, object]) -> str:
    """Return a simple layer of that `kind`, or one with a symbol of its own, which is called `inner_name`."""
    items = [
        tag("Option", name=key, value=value, type="QString")
        for key, value in options.items()
        if key not in (_INNER, _DEFINED)
    ]
    children = [tag("Option", *items, type="Map")]
    layer_class = "FontMarker" if "chr" in options else _LAYER_CLASSES[kind]
    if _INNER in options:
        layer_class = "GeometryGenerator" if "geometryModifier" in options else "MarkerLine"
        children.append(_symbol(inner_name, cast("Symbol", options[_INNER])))
    if _DEFINED in options:
        children.append(_defined_by(cast("dict[str, str]", options[_DEFINED])))
    return tag("layer", *children, enabled=1, **{"class": layer_class})


def _defined_by(expressions: dict[str, str], element: str = "data_defined_properties") -> str:
    """Return the element with the properties that expressions give, of a symbol layer or of labels."""
    properties = [
        tag(
            "Option",
            tag("Option", name="active", value="true", type="bool"),
            tag("Option", name="expression", value=expression, type="QString"),
            tag("Option", name="type", value=3, type="int"),
            name=name,
            type="Map",
        )
        for name, expression in expressions.items()
    ]
    listed = tag("Option", *properties, name="properties", type="Map")
    return tag(element, tag("Option", listed, type="Map"))


def single(symbol: Symbol) -> str:
    """Return a renderer that draws all features with one symbol."""
    return tag("renderer-v2", tag("symbols", _symbol(0, symbol)), type="singleSymbol")


def categories(field: str, listed: Iterable[Category]) -> str:
    """Return a renderer that chooses the symbol by the value of `field`, which may be an expression."""
    entries = []
    symbols = []
    for number, (value, label, symbol) in enumerate(listed):
        label = label.replace("[%", "[ %")  # which would start an expression in a layout's legend
        entries.append(tag("category", value=value, label=label, symbol=number, render="true", type="string"))
        symbols.append(_symbol(number, symbol))
    children = [tag("categories", *entries), tag("symbols", *symbols)]
    return tag("renderer-v2", *children, type="categorizedSymbol", attr=field)


def labels(
    placement: str,
    expression: str = '"label"',
    lettering: Lettering = _BOLD,
    nearer_than: int = 0,
    is_obstacle: bool = False,
    defined: dict[str, str] | None = None,
) -> str:
    """Return labels with a white halo. They show at all scales, or only when the map is `nearer_than` 1 : that.

    Labels avoid the features of a layer that `is_obstacle`. `defined` has an expression for any of QGIS's properties.
    """
    halo = tag(
        "text-buffer", bufferDraw=1, bufferSize=lettering.halo_mm, bufferColor="255,255,255,255", bufferOpacity=0.9
    )
    text = tag(
        "text-style",
        halo,
        fieldName=expression,
        isExpression=1,
        fontSize=lettering.size_pt,
        fontWeight=75 if lettering.is_bold else 50,
        fontItalic=int(lettering.is_italic),
        textColor=lettering.colour,
        textOpacity=1,
    )
    rendering = tag(
        "rendering",
        drawLabels=1,
        mergeLines=1,
        obstacle=int(is_obstacle),
        scaleVisibility=int(nearer_than > 0),
        scaleMax=nearer_than,
    )
    properties = _defined_by(defined, "dd_properties") if defined else ""
    return tag("labeling", tag("settings", text, placement, rendering, properties), type="simple")


def document(*children: str) -> str:
    """Return a whole QML file with these elements."""
    labelled = any(child.startswith("<labeling") for child in children)
    root = tag("qgis", *children, version="3.40.0", styleCategories="Symbology|Labeling", labelsEnabled=int(labelled))
    return f"<!DOCTYPE qgis>\n{root}\n"


def tag(name: str, /, *children: str, **attributes: object) -> str:
    """Return an XML element. Its children are markup, and its attributes are escaped as text."""
    listed = "".join(f' {key}="{escaped(value)}"' for key, value in attributes.items())
    return f"<{name}{listed}>{''.join(children)}</{name}>"
