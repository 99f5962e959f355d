"""A shift's work on the page Fly, with mouse and keys, as the tests and the manual's pictures do it."""

import geopandas as gpd
import numpy as np
import shapely
from qgis.PyQt.QtTest import QTest

from .window import LEFT, NONE, RIGHT, answering, wait_until


def no_error(window):
    assert "Error" not in window.notices(), window.notices()


def at_rest(window):
    window.settle()
    no_error(window)


def name_the_row(window, name, call_sign):
    window.type_in("drone_name", name)
    window.type_in("call_sign", call_sign)
    window.type_in("radio_channel", "8")


def add_ground_team(window, name, searchers):
    window.from_menu("add_resource", "A team on foot")
    name_the_row(window, name, f"Ground {name}")
    window.type_in("searchers", str(searchers))


def add_dog(window, name, sweep_width_m):
    window.from_menu("add_resource", "A dog")
    name_the_row(window, name, f"Dog {name}")
    window.type_in("sweep_width_m", str(sweep_width_m))


def launch_from_the_best_site(window):
    """Returns the site."""
    window.press("find_sites")
    tool = window.canvas.mapTool()
    wait_until(lambda: tool.sites or "Error" in window.notices())
    no_error(window)
    best = tool.sites[0]
    window.click(*np.subtract(best.xy, window.incident.scenario.ipp_xy))
    return best


def listed(window):
    """The time and the state of each row of the sortie list, by who it is and its number."""
    window.scored()
    table = window["sortie_list"]
    items = [table.topLevelItem(row) for row in range(table.topLevelItemCount())]
    return {(each.text(0), int(each.text(1))): (each.text(2), each.text(3)) for each in items}


def states(window):
    return {task: state for task, (_, state) in listed(window).items()}


def choose(window, name, number):
    """Returns the entry."""
    table = window.reveal("sortie_list")
    item = table.topLevelItem(list(listed(window)).index((name, number)))
    table.scrollToItem(item)
    QTest.mouseClick(table.viewport(), LEFT, NONE, table.visualItemRect(item).center())
    return window.panel.sorties.entry


def mark(window, name, number, button, percent=None):
    choose(window, name, number)
    with answering(name=percent):
        window.press(button)
    window.scored()
    no_error(window)


def draw_area(window, corners):
    for corner in corners:
        window.click(*corner)
    window.click(*corners[0], RIGHT)
    window.scored()


def plan_what_is_left(window):
    before = window.incident.state.in_force
    window.scored()
    window.press("replan")
    wait_until(lambda: window.incident.state.in_force != before or "Error" in window.notices(), 300)
    no_error(window)
    window.scored()


def track_in(entry, crs, file):
    """What a receiver would record that is carried to and fro over an assignment at 0.7 m/s, for up to 4 km."""
    west, south, east, north = entry.geometry.bounds
    xs = np.arange(west, east, 14.0)
    rows = [
        np.column_stack([xs[:: -1 if at % 2 else 1], np.full(len(xs), y)])
        for at, y in enumerate(np.arange(south + 40, north, 120))
    ]
    xy = np.vstack(rows)
    line = shapely.LineString(xy[shapely.contains_xy(entry.geometry, *xy.T)])
    points = gpd.GeoSeries(line.interpolate(np.arange(0, min(line.length, 4000), 14.0)), crs=crs).to_crs(4326)
    times = [np.datetime64(int(entry.start.timestamp()) + 20 * at, "s") for at in range(len(points))]
    fixes = [
        f'<trkpt lat="{at.y:.7f}" lon="{at.x:.7f}"><time>{time}Z</time></trkpt>'
        for at, time in zip(points, times, strict=True)
    ]
    file.write_text(
        f'<gpx version="1.1" xmlns="http://www.topografix.com/GPX/1/1"><trk><trkseg>{"".join(fixes)}</trkseg></trk></gpx>'
    )
    return file


def log_of(window):
    """The entries of the case's log, the oldest first."""
    return [window["log"].item(row).text() for row in reversed(range(window["log"].count()))]


def hand_over(window, entry, file):
    with answering(file):
        window.from_menu("hand_over", entry)
    wait_until(lambda: file.is_file() or "Error" in window.notices())
    at_rest(window)
    return file


def take_over(window, file):
    before = window.incident.state.map
    with answering(file):
        window.from_menu("open", "handed over")
    wait_until(lambda: window.incident.state.map != before or "Error" in window.notices())
    no_error(window)
    window.scored()
    at_rest(window)


def on_show(window):
    """All that the dock shows of how the search stands."""
    at_rest(window)
    return {
        "list": [[*task, *cells] for task, cells in listed(window).items()],
        "figures": [window[name].text() for name in ("pos_of_all", "pos_so_far")],
        "case": [window[name].text() for name in ("name", "description", "last_seen")],
        "wind": [window["wind_speed"].value(), window["wind_from"].currentText()],
        "team": window.incident.state.team.names,
        "failed": window.incident.state.failed,
        "is out of date": window.incident.plans[window.incident.state.selected].is_out_of_date,
        "log": log_of(window),
    }
