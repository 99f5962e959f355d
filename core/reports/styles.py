"""Style the layers of a search, in QGIS's QML format."""

from __future__ import annotations

from collections.abc import Collection, Iterable

import pandas as pd

from ..probability.scenario import Scenario
from . import qml
from .palette import (
    CAUSE_COLOURS,
    CLASS_COLOURS,
    CLUE_COLOUR,
    CONFLICT_COLOUR,
    INK,
    POD_COLOURS,
    PROBABILITY_COLOURS,
    REACH_COLOUR,
    densities_in_words,
    drone_label,
    line_colours,
    probability_stops,
    team_colours,
)
from .qml import Category, Symbol

_LAUNCH_COLOUR = "#00695c"
_WASH_OPACITIES = (0.2, 0.35, 0.45, 0.52, 0.56, 0.56, 0.58, 0.62)


def probability(scenario: Scenario) -> str:
    """Return the style of a probability map: colours on a log scale, from a faint tint to a strong one."""
    stops = probability_stops(scenario)
    return qml.ramp(stops, PROBABILITY_COLOURS, _WASH_OPACITIES, densities_in_words(scenario, stops))


def pod() -> str:
    """Return the style of a POD raster, which is darker where more is cleared, and clear where nothing was seen."""
    stops = [index / (len(POD_COLOURS) - 1) for index in range(len(POD_COLOURS))]
    return qml.ramp(stops, POD_COLOURS, [0.65] * len(stops), [f"POD {stop:.0%}" for stop in stops])


def gaps(causes: Iterable[str]) -> str:
    """Return a style that hatches gaps in their cause's colour, so that the POD shows through, and labels the first."""
    present = set(causes)
    categories = []
    for cause, colour in CAUSE_COLOURS.items():
        if cause in present:
            options = {
                "color": f"#50{colour[1:]}",
                "style": "b_diagonal",
                "outline_color": colour,
                "outline_width": 0.35,
            }
            categories.append(Category(cause, cause[0].upper() + cause[1:], Symbol("fill", [options])))
    label = """if("rank" <= 8, concat("rank", '. ', "cause", ' ', format_number(100 * "poa", 1), '%'), NULL)"""
    return qml.document(qml.categories("cause", categories), qml.labels(qml.tag("placement", placement=4), label))


def features() -> str:
    """Return a style with a colour for each class of feature."""
    categories = [Category(name, name, qml.fill(colour)) for name, colour in CLASS_COLOURS.items()]
    return qml.document(qml.categories("class", categories))


def rings() -> str:
    """Return a style of dashed lines with labels along them, for the distance rings."""
    dashes = Symbol("line", [{"line_color": INK, "line_width": 0.4, "line_style": "dash"}])
    along_line = qml.tag("placement", placement=3, placementFlags=10, dist=0.6, repeatDistance=0)
    return qml.document(qml.single(dashes), qml.labels(along_line))


def ipp() -> str:
    """Return a style that marks the IPP with a labelled star."""
    options = {"name": "star", "size": 5.5, "color": "#ffffff", "outline_color": INK, "outline_width": 0.4}
    around_point = qml.tag("placement", placement=0, dist=2.5)
    return qml.document(qml.single(Symbol("marker", [options])), qml.labels(around_point))


def direction() -> str:
    """Return a style that draws the direction of travel as an arrow with a label along it."""
    head = Symbol("marker", [{"name": "filled_arrowhead", "size": 7, "color": CLUE_COLOUR, "outline_style": "no"}])
    arrow = Symbol("line", [*qml.line(CLUE_COLOUR, 0.9).layers, qml.at_the_end(head)])
    return qml.document(qml.single(arrow), qml.labels(qml.tag("placement", placement=2, placementFlags=10, dist=1.5)))


def launch_points() -> str:
    """Return a style that marks launch points with labelled squares."""
    square = qml.dot(INK, "#ffffff", 3.4, "square")
    return qml.document(qml.single(square), qml.labels(qml.tag("placement", placement=0, dist=2.5)))


def launch_sites() -> str:
    """Return a style that marks the best five of the ranked sites with their rank and POS, and the rest with dots."""
    best = Category("best", "The best sites", qml.dot(_LAUNCH_COLOUR, "#ffffff", 4.6, "triangle"))
    other = Category("other", "Other sites", qml.dot(_LAUNCH_COLOUR, "#ffffff", 1.8))
    label = """if("rank" <= 5, concat('Site ', "rank", ': POS ', format_number(100 * "probability", 1), '%'), NULL)"""
    renderer = qml.categories("""if("rank" <= 5, 'best', 'other')""", [best, other])
    # Labels keep clear of their own mark's outline, and prefer places where no other site is.
    beside_mark = qml.tag("placement", placement=6, offsetType=1, dist=1, maximumDistance=3, maximumDistanceUnit="MM")
    return qml.document(renderer, qml.labels(beside_mark, label, is_obstacle=True))


def search_areas() -> str:
    """Return a style that draws the search areas of a district as outlines with their names."""
    outline = Symbol("fill", [{"style": "no", "outline_color": INK, "outline_width": 0.4}])
    return qml.document(qml.single(outline), qml.labels(qml.tag("placement", placement=0), '"name"'))


def best_bases() -> str:
    """Return a style that marks each scenario's best base with a square, and the scenario's name and POS."""
    label = """concat('For ', "name", ': POS ', format_number(100 * "probability", 1), '%')"""
    square = qml.dot(INK, "#ffffff", 3, "square")
    return qml.document(qml.single(square), qml.labels(qml.tag("placement", placement=6, dist=3), label))


def district_fleets() -> str:
    """Return a style that marks each scenario's launch point by whether the target is reached, with its team."""
    label = """concat("name", ': ', "drones", ' × ', "sorties", ', POS ', format_number(100 * "probability", 1), '%')"""
    reached = Category("reached", "Reaches the target", qml.dot(INK, "#ffffff", 3, "square"))
    most = Category("most", "The most that can be found", qml.dot("#ffffff", INK, 3, "square"))
    renderer = qml.categories("""if("reaches_target", 'reached', 'most')""", [reached, most])
    return qml.document(renderer, qml.labels(qml.tag("placement", placement=6, dist=3), label))


def launch_reach() -> str:
    """Return a style that outlines the ground in reach of a launch point, and tints it faintly."""
    options = {"color": f"#1a{_LAUNCH_COLOUR[1:]}", "outline_color": _LAUNCH_COLOUR, "outline_width": 0.5}
    return qml.document(qml.single(Symbol("fill", [options])))


def beyond_reach() -> str:
    """Return a style that greys and hatches all ground outside the polygons, and leaves that inside as it is."""
    veil = {"color": "#4a8894a3", "outline_color": "#44505e", "outline_width": 0.35}
    hatching: dict[str, object] = {"style": "b_diagonal", "color": "#9044505e", "outline_style": "no"}
    inner = qml.single(Symbol("fill", [veil, hatching]))
    return qml.document(qml.tag("renderer-v2", inner, type="invertedPolygonRenderer", preprocessing=1))


def own_hazards(are_wires: bool) -> str:
    """Return a faint style for hazards that are drawn as what they are in another layer, and edited in this one."""
    return qml.document(qml.single(qml.line(INK, 0.15) if are_wires else qml.dot(INK, "#ffffff", 1.2)))


def hypothesis_points() -> str:
    """Return a style with a labelled diamond for a clue, and a labelled triangle for another start."""
    clue = Category("clue", "Clue", qml.dot(CLUE_COLOUR, "#ffffff", 4.6, "diamond"))
    start = Category("hypothesis", "Hypothesis", qml.dot(CLUE_COLOUR, "#ffffff", 4.6, "triangle"))
    return qml.document(qml.categories("kind", [clue, start]), qml.labels(qml.tag("placement", placement=0, dist=2.5)))


def clues() -> str:
    """Return a style with a diamond for each clue, labelled with its name."""
    diamond = qml.dot(CLUE_COLOUR, "#ffffff", 4.6, "diamond")
    return qml.document(qml.single(diamond), qml.labels(qml.tag("placement", placement=0, dist=2.5), '"name"'))


def hypothesis_areas() -> str:
    """Return a style that draws the areas of hypotheses as labelled outlines."""
    outline = Symbol("fill", [{"style": "no", "outline_color": CLUE_COLOUR, "outline_width": 0.6}])
    return qml.document(qml.single(outline), qml.labels(qml.tag("placement", placement=0, dist=4)))


def reach() -> str:
    """Return a style that draws the person's reach as a dotted outline with a label along it."""
    options = {"style": "no", "outline_color": REACH_COLOUR, "outline_width": 0.7, "outline_style": "dot"}
    along_outline = qml.tag("placement", placement=2, placementFlags=10, dist=1.5)
    return qml.document(qml.single(Symbol("fill", [options])), qml.labels(along_outline))


def persons() -> str:
    """Return a style that draws lost persons as white dots."""
    return qml.document(qml.single(qml.dot("#ffffff", INK)))


def marked_persons() -> str:
    """Return a style with green dots for the persons who are found, and white ones for the missed."""
    found = Category("found", "found", qml.dot("#12b052", "#ffffff", 2.8))
    missed = Category("missed", "missed", qml.dot("#ffffff", INK))
    return qml.document(qml.categories("status", [found, missed]))


def paths(drones: Iterable[object], width_mm: float = 0.45, for_print: bool = False) -> str:
    """Return a style with arrows and a line colour for each drone, and a grey line for drones that are added later.

    A style `for_print` has a dot at each start in place of the grey line.
    """
    categories = []
    for drone, colour in line_colours(drones).items():
        line = qml.line(colour, width_mm)
        line.layers.append(qml.arrows(colour, size_mm=1.8 + 2 * width_mm, every_mm=24))
        if for_print:
            line.layers.append(qml.generated("start_point($geometry)", qml.dot(colour, "#ffffff", 2.6)))
        categories.append(Category(drone, drone_label(drone), line))
    if not for_print:
        categories.append(Category("", "Other", qml.line("#6b7280", width_mm)))
    return qml.document(qml.categories("drone", categories))


def flown(drones: Iterable[object]) -> str:
    """Return a style of white dots on a wide line in each drone's colour, so that logs cannot pass for a plan."""
    categories = []
    for drone, colour in line_colours(drones).items():
        dots = {"line_color": "#ffffff", "line_width": 0.3, "line_style": "dot"}
        layers = [*qml.line(colour, 0.9).layers, dots, qml.arrows(colour, size_mm=3.2, every_mm=40)]
        categories.append(Category(drone, f"{drone_label(drone)}, as flown", Symbol("line", layers)))
    categories.append(Category("", "Other", qml.line("#6b7280")))
    return qml.document(qml.categories("drone", categories))


def assignments(teams: Iterable[object], are_routes: bool = False) -> str:
    """Return a style of labelled, dashed outlines or routes in a colour for each team. No drone's line is dashed."""
    colours = team_colours(teams)
    categories = []
    for name, colour in (colours | {"": "#6b7280"}).items():
        if are_routes:
            dashes = {"line_color": colour, "line_width": 0.8, "line_style": "dash"}
            symbol = Symbol("line", [*qml.line("#ffffff", 1.4).layers, dashes, qml.arrows(colour, 3.4, every_mm=30)])
        else:
            tint = {"color": f"#26{colour[1:]}", "outline_color": "#ffffff", "outline_width": 1.2}
            dashes = {"style": "no", "outline_color": colour, "outline_width": 0.7, "outline_style": "dash"}
            symbol = Symbol("fill", [tint, dashes])
        categories.append(Category(name, str(name) or "Other", symbol))
    label = """concat("drone", ' ' || "sortie", ': reported POD ' || round(100 * "reported_pod") || '%')"""
    placement = qml.tag("placement", placement=2 if are_routes else 4, placementFlags=10, dist=1.5 if are_routes else 0)
    return qml.document(qml.categories("drone", categories), qml.labels(placement, label))


def chosen_task(colour: str, is_area: bool) -> str:
    """Return a style that makes one sortie or assignment stand out from the others."""
    if is_area:
        tint = {"color": f"#38{colour[1:]}", "outline_color": "#ffffff", "outline_width": 1.6}
        return qml.document(
            qml.single(Symbol("fill", [tint, {"style": "no", "outline_color": colour, "outline_width": 0.9}]))
        )
    layers = [*qml.line("#ffffff", 1.4).layers, *qml.line(colour, 0.8).layers, qml.arrows(colour, 3.4, every_mm=24)]
    return qml.document(qml.single(Symbol("line", layers)))


def other_sorties() -> str:
    """Return a style of thin grey lines, for flights that are only there to be seen beside another."""
    return qml.document(qml.single(Symbol("line", [{"line_color": "#4b5563", "line_width": 0.25}])))


def own_ground(teams: Iterable[object]) -> str:
    """Return a style for print that edges each team's ground in its colour, and leaves the map in it readable."""
    categories = []
    for team, colour in team_colours(teams).items():
        tint = {
            "color": f"#14{colour[1:]}",
            "outline_color": f"#66{colour[1:]}",
            "outline_width": 2,
            "joinstyle": "round",
        }
        edge = {"style": "no", "outline_color": colour, "outline_width": 0.45}
        categories.append(Category(team, str(team), Symbol("fill", [tint, edge])))
    return qml.document(qml.categories("drone", categories))


def own_routes(teams: Iterable[object]) -> str:
    """Return a style for print that marks each team's route with a band in its colour, and shows the trail under it."""
    categories = [
        Category(
            team, str(team), Symbol("line", [*qml.line(f"#80{colour[1:]}", 1.8).layers, qml.arrows(colour, 4, 24)])
        )
        for team, colour in team_colours(teams).items()
    ]
    return qml.document(qml.categories("drone", categories))


def others_ground() -> str:
    """Return a style of thin outlines with labels, for assignments that are there to be seen beside another."""
    outline = {"style": "no", "outline_color": "#4b5563", "outline_width": 0.3, "outline_style": "dash dot"}
    return qml.document(qml.single(Symbol("fill", [outline])), qml.labels(qml.tag("placement", placement=4)))


def corners() -> str:
    """Return a style that marks the corners of an assignment with their letters."""
    letters = qml.labels(
        qml.tag("placement", placement=6, dist=1.6, priority=10), lettering=qml.Lettering(12, INK, True)
    )
    return qml.document(qml.single(qml.dot("#ffffff", INK, 2.2)), letters)


def keep_off() -> str:
    """Return a style that hatches ground in a warning's colour."""
    options = {"color": "#b3261e", "style": "f_diagonal", "outline_color": "#b3261e", "outline_width": 0.25}
    return qml.document(qml.single(Symbol("fill", [options])))


def way_in() -> str:
    """Return a style of bold dots, for a team's walk from the road to its ground."""
    dots = {"line_color": INK, "line_width": 0.8, "line_style": "dot", "capstyle": "round"}
    return qml.document(qml.single(Symbol("line", [dots])))


def searched_before() -> str:
    """Return a style that draws earlier searches as a translucent band, which cannot pass for a trail."""
    return qml.document(qml.single(Symbol("line", [{"line_color": "#3322262b", "line_width": 2.4}])))


def plans(names: Iterable[object], field: str = "plan") -> str:
    """Return a style with a line colour for each plan."""
    categories = [Category(name, str(name), qml.line(colour)) for name, colour in line_colours(names).items()]
    return qml.document(qml.categories(field, categories))


def scored_lines(lines: pd.DataFrame, names: Collection[str]) -> str:
    """Return the style of plans for scored lines, whose field of the plans has a prefix if the user has a “plan”."""
    fields = (str(name) for name in lines if str(name).endswith("plan") and set(map(str, lines[name])) == set(names))
    return plans(names, next(fields, "plan"))


def swath(names: Iterable[object], field: str = "drone") -> str:
    """Return a style that tints the ground in view faintly in the colour of each drone, or of each plan."""
    label = drone_label if field == "drone" else str
    categories = [Category(name, label(name), qml.fill(colour)) for name, colour in line_colours(names).items()]
    return qml.document(qml.categories(field, categories), qml.tag("layerOpacity", "0.3"))


def no_fly() -> str:
    """Return a style that hatches no-fly zones, so that they cannot pass for a colour of the map."""
    return qml.document(qml.single(_hatching("diagonal_x", "solid")))


def published_zones() -> str:
    """Return a style in which only the zones that are closed from the ground up are hatched across."""
    kind = (
        "CASE WHEN attribute('restriction') = 'NO_RESTRICTION' THEN 'open' "
        "WHEN attribute('lower_m') > 0 THEN 'overhead' ELSE 'closed' END"
    )
    categories = [
        Category("closed", "No-fly zone", _hatching("diagonal_x", "solid")),
        Category("overhead", "Closed above a height", _hatching("no", "dash")),
        Category("open", "No restriction", _hatching("no", "dot")),
    ]
    return qml.document(qml.categories(kind, categories))


def _hatching(inside: str, outline: str) -> Symbol:
    """Return a fill with these two of QGIS's styles, for its inside and its outline."""
    options = {"color": INK, "style": inside, "outline_color": INK, "outline_width": 0.4, "outline_style": outline}
    return Symbol("fill", [options])


def conflicts() -> str:
    """Return a style that draws conflicts wide and in a warning's colour, with the paths showing through."""
    return qml.document(qml.single(qml.line(CONFLICT_COLOUR, width_mm=2.4)))


def violations() -> str:
    """Return a style of diamonds in a warning's colour."""
    return qml.document(qml.single(qml.dot("#d7191c", "#ffffff", 4.6, "diamond")))


def radio_shadow() -> str:
    """Return a style of wide, dark lines with the paths showing through. Stretches that lack elevation are paler."""
    hidden = Category("terrain", "Hidden by the terrain", qml.line("#99311b92", width_mm=2.0))
    unknown = Category("no elevation", "Not known: no elevation", qml.line("#806b7280", width_mm=2.0))
    return qml.document(qml.categories("cause", [hidden, unknown]))


def no_link() -> str:
    """Return a style for the radio shadow, whatever its cause, that is faint enough for print."""
    return qml.document(qml.single(qml.line("#55311b92", width_mm=1.8)))


def outlines() -> str:
    """Return a style of thin outlines, labelled with their names."""
    symbol = Symbol("fill", [{"style": "no", "outline_color": INK, "outline_width": 0.3}])
    return qml.document(qml.single(symbol), qml.labels(qml.tag("placement", placement=4), '"name"'))


def segments() -> str:
    """Return a style that outlines segments, and labels them with their rank, name and POA."""
    symbol = Symbol("fill", [{"style": "no", "outline_color": INK, "outline_width": 0.6}])
    label = """concat("rank", '. ', "name", ': ', format_number(100 * "poa", 1), '%')"""
    return qml.document(qml.single(symbol), qml.labels(qml.tag("placement", placement=4), label))


def growing_swath(drones: Iterable[object], epoch_ms: int) -> str:
    """Return a style for `timed_pieces` that shows the ground seen and the drones at the map's time.

    The search starts at `epoch_ms`.
    """
    now = _now_s(epoch_ms)
    flown = f'length($geometry) * clamp(0, ({now} - "start_s") / max("end_s" - "start_s", 0.001), 1)'
    part = f"""if({now} > "start_s", line_substring($geometry, 0, {flown}), NULL)"""
    point = f"coalesce(line_interpolate_point($geometry, {flown}), end_point($geometry))"
    place = f"""if({now} >= "start_s" AND {now} < "next_s", {point}, NULL)"""
    categories = []
    for drone, colour in line_colours(drones).items():
        layers = [
            qml.generated(f'buffer({part}, "swath_m" / 2, 6)', qml.fill(f"#55{colour[1:]}")),
            qml.generated(part, qml.line(colour)),
            qml.generated(place, qml.dot(colour, "#ffffff", 6, "diamond")),
        ]
        categories.append(Category(drone, drone_label(drone), Symbol("line", layers)))
    return qml.document(qml.categories("drone", categories))


def persons_over_time(epoch_ms: int) -> str:
    """Return a style in which marked persons are missing until the map's time reaches their find."""
    status = f"""if("time_min" * 60 <= {_now_s(epoch_ms)}, 'found', 'missing')"""
    found = Category("found", "found", qml.dot("#12b052", "#ffffff", 3.2))
    missing = Category("missing", "missing", qml.dot("#ffffff", INK))
    return qml.document(qml.categories(status, [found, missing]))


def _now_s(epoch_ms: int) -> str:
    """Return an expression for the map's time in the search. A map without a time shows the end."""
    return f"if(@map_start_time IS NULL, 1e9, (epoch(@map_start_time) - {epoch_ms}) / 1000)"
