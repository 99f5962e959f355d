"""A small search with two named drones, and logs of its sorties."""

from datetime import datetime, timedelta, timezone

import numpy as np
import pyproj
import shapely

from qsarenv.core import Mission, Scenario, plan_paths
from qsarenv.core.values.feedback import SILENT

START = datetime(2027, 6, 21, 10, 0, tzinfo=timezone(timedelta(hours=2)))
_Y, _X = np.mgrid[-40:41, -40:41]
MAP = Scenario.from_array(np.exp(-(_X**2 + _Y**2) / 600), "47.11, 9.58", cell_m=30, feedback=SILENT)
TEAM = [{"name": "Hawk", "aircraft": "M30T", "batteries": 2}, {"name": "Kite", "aircraft": "M3T", "batteries": 2}]


def small_plan(planner="lawnmower", **settings):
    mission = Mission(**{"team": TEAM, "battery_min": 10, "start": START} | settings)
    return plan_paths(MAP, planner, mission, effort=0.05, feedback=SILENT)


def line_of(paths, drone, sortie):
    return paths[(paths["drone"] == drone) & (paths["sortie"] == sortie)].geometry.item()


def write_log(file, line, share=1.0, take_off=START, seed=0):
    """A fix a second at 10 m/s and 80 m, scattered by 1.5 m, along a share of the line and then straight home."""
    out = shapely.get_coordinates(line.interpolate(np.arange(0, share * line.length, 10)))
    home = np.linspace(out[-1], out[0], int(np.hypot(*(out[-1] - out[0])) / 10) + 2)[1:]
    xy = np.concatenate([out, home])
    xy += np.random.default_rng(seed).normal(0, 1.5, xy.shape)
    lon, lat = pyproj.Transformer.from_crs(MAP.crs, 4326, always_xy=True).transform(*xy.T)
    utc = take_off.astimezone(timezone.utc)
    rows = [f"{utc + timedelta(seconds=at):%Y-%m-%d %H:%M:%S},{lat[at]:.7f},{lon[at]:.7f},80" for at in range(len(xy))]
    file.write_text("\n".join(["datetime(utc),latitude,longitude,height_above_takeoff(meters)", *rows]))
    return file
