"""The base map's styles are pale, so that the probability and the paths stand out on it."""

from __future__ import annotations

from . import qml
from .qml import Category, Lettering, Symbol

_AREAS = {
    "structure": ("Buildings", "#6b6b72"),
    "water": ("Water", "#a5cdee"),
    "woodland": ("Woodland", "#e2efdc"),
    "scrub": ("Scrub", "#eef3e0"),
    "brush": ("Brush", "#f0ecd8"),
    "rock": ("Rock", "#e9e7e5"),
    "field": ("Open ground", "#fafbf0"),
    "road": ("Paved ground", "#dcdcdf"),
    "sea": ("Sea", "#cfe3f2"),
}
_WATER = "#2f7fc9"
_CONTOUR = "#a9825a"
_CURVED = 3
_ABOVE_OR_BELOW = 14
_ON_THE_LINE = 9
_NAMES_FROM = 30_000


def areas() -> str:
    """Return the style of land cover, water and buildings, with the names of waters and buildings."""
    categories = [Category(name, label, qml.fill(colour)) for name, (label, colour) in _AREAS.items()]
    name = """if("class" = 'water' OR ("class" = 'structure' AND @map_scale < 6000), "name", NULL)"""
    around = qml.tag("placement", placement=0, dist=1, priority=3)
    return qml.document(
        qml.categories("class", categories), qml.labels(around, name, Lettering(8, "#3a3f46"), _NAMES_FROM)
    )


def lines() -> str:
    """Return the style of roads, trails and streams, with their names along them."""
    trail = {
        "line_color": "#5b4432",
        "line_width": 0.3,
        "use_custom_dash": 1,
        "customdash": "1.4;0.8",
        "capstyle": "flat",
    }
    categories = [
        Category("road", "Roads", qml.line("#6b6b72", 0.42)),
        Category("linear", "Trails and other lines", Symbol("line", [trail])),
        Category("drainage", "Streams", qml.line(_WATER, 0.25)),
        Category("water", "Rivers", qml.line(_WATER, 0.55)),
        Category("", "Other", qml.line("#9a9aa0", 0.15)),
    ]
    along = qml.tag("placement", placement=_CURVED, placementFlags=_ABOVE_OR_BELOW, dist=0.4, priority=4)
    names = qml.labels(along, '"name"', Lettering(8, "#3a3f46"), _NAMES_FROM)
    return qml.document(qml.categories("class", categories), names)


def places() -> str:
    """Return a style of names alone, which win over other labels. Those of small places are smaller, and go first."""
    is_large = "kind IN ('city', 'town', 'village')"
    name = f"""if({is_large} OR coalesce(@map_scale, 0) < {2 * _NAMES_FROM}, "name", NULL)"""
    defined = {"Size": f"if({is_large}, 11, 8.5)", "Priority": f"if({is_large}, 9, 7)"}
    around = qml.tag("placement", placement=0, dist=0.5, maximumDistance=6, maximumDistanceUnit="MM")
    names = qml.labels(
        around, name, Lettering(11, "#1b1f24", is_bold=True, halo_mm=0.9, is_italic=True), defined=defined
    )
    return qml.document(qml.tag("renderer-v2", type="nullSymbol"), names)


def contours() -> str:
    """Return the style of contours. Every fifth is thicker and labelled, and the others go at small scales."""
    kind = """if("is_index", 'index', if(coalesce(@map_scale, 0) < 45000, 'plain', 'hidden'))"""
    categories = [
        Category("index", "Every fifth contour", qml.line(f"#b0{_CONTOUR[1:]}", 0.25)),
        Category("plain", "Contours", qml.line(f"#70{_CONTOUR[1:]}", 0.12)),
    ]
    along = qml.tag("placement", placement=_CURVED, placementFlags=_ON_THE_LINE, repeatDistance=120, priority=1)
    heights = qml.labels(along, 'if("is_index", round("height_m"), NULL)', Lettering(7, "#7d5a36"), 2 * _NAMES_FROM)
    return qml.document(qml.categories(kind, categories), heights)


def hillshade() -> str:
    """Return the style in which slopes in shadow darken what lies under them."""
    return qml.ramp([0.2, 1.0], ["#8a93a3", "#2e3440"], [0, 0.34], ["In the sun", "In shadow"])
