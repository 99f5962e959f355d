"""A call-out, step by step with mouse and keys, as the tests and the manual's pictures do it."""

import math
import re
from itertools import pairwise
from zipfile import ZipFile

import pyproj

from .sheets import pages_of
from .window import RIGHT, answering, wait_until

# Metres east and north of the IPP.
HEADING = (-500, 500)
CLUE = (-780, 450)
LAUNCH = (-700, -120)
ZONE = [(-450, -420), (-150, -420), (-150, -250), (-450, -250)]
GEOD = pyproj.Geod(ellps="WGS84")


def shows_the_case(window):
    wait_until(
        lambda: (window.incident.state.map and not window.incident.state.is_map_outdated) or "Error" in window.notices()
    )
    assert "Error" not in window.notices(), window.notices()
    window.scored()
    wait_until(lambda: not window.canvas.isDrawing())


def take_the_call(window, name, ipp, osm_file, elevation_file=None):
    window.type_in("name", name)
    window.type_in("ipp", "{}, {}".format(*ipp))
    window.pick("subject", "Person with dementia")
    window.type_in("hours_missing", "3")
    window.type_in("osm_file", str(osm_file))
    if elevation_file:
        with answering(elevation_file):
            window.pick("elevation", "From a file…")
    window.press("build")
    shows_the_case(window)
    window.zoom_in(1200)


def add_direction_and_clue(window):
    window.press("draw_direction")
    window.click(*HEADING)
    window.press("click_clue")
    window.click(*CLUE)
    window.type_in("clue_name_1", "jacket")
    shows_the_case(window)


def set_up_the_team(window, launch=LAUNCH):
    window.type_in("drones", "2")
    window.type_in("battery_min", "15")
    window.press("click_launch")
    window.click(*launch)
    window.press("draw_zone")
    for corner in ZONE:
        window.click(*corner)
    window.click(*ZONE[0], RIGHT)


def choose_the_optimised_plan(window):
    wait_until(lambda: "Optimised" in window.rows() or "Error" in window.notices())
    window.click_row("Optimised")


def fly(window):
    """The folder with the mission files."""
    window.scored()
    window.press("fly")
    wait_until(lambda: window.panel.fly.folder is not None or "Error" in window.notices())
    assert window.panel.fly.folder is not None, window.notices()
    window.scored()
    return window.panel.fly.folder


def waypoints_in(mission_file):
    """Longitude, latitude and height above take-off, from DJI's file."""
    text = ZipFile(mission_file).read("wpmz/waylines.wpml").decode()
    places = [map(float, pair.split(",")) for pair in re.findall(r"<coordinates>\s*([^<]+?)\s*</", text)]
    heights_m = map(float, re.findall("executeHeight>([-0-9.]+)<", text))
    return [(*place, height_m) for place, height_m in zip(places, heights_m, strict=True)]


def log_of(mission_file, log_file, share=1.0):
    """What an aircraft would record that flew this `share` of the waypoints at 8 m/s, a fix a second."""
    waypoints = waypoints_in(mission_file)
    rows = []
    for start, end in pairwise(waypoints[: round(share * len(waypoints))]):
        steps = math.ceil(GEOD.inv(*start[:2], *end[:2])[2] / 8)
        rows += [[a + (b - a) * step / steps for a, b in zip(start, end, strict=True)] for step in range(steps)]
    lines = [f"{second * 1000},{lat:.7f},{lon:.7f},{height_m:.1f}" for second, (lon, lat, height_m) in enumerate(rows)]
    log_file.write_text("\n".join(["time(millisecond),latitude,longitude,height_above_takeoff(meters)", *lines]))
    return log_file


def drop_logs(window, logs):
    count = len(window.incident.state.logs)
    window.drop("add_logs", logs)
    wait_until(lambda: len(window.incident.state.logs) > count or "Error" in window.notices())
    debriefed(window)


def debriefed(window):
    wait_until(lambda: window.panel.results.debrief is not None or "Error" in window.notices())
    assert "Error" not in window.notices(), window.notices()


def start_next_period(window):
    period = window.incident.state.period
    window.press("next_period")
    wait_until(lambda: window.incident.state.period > period)
    window.scored()


def pos_so_far(window):
    debriefed(window)
    return window["pos_so_far"].text()


def sheets_in(folder):
    """The text of each page."""
    return pages_of(folder / "tasking.pdf")
