"""Made-up flights whose battery drains by a formula that is written out here, apart from the project's own."""

import math

import numpy as np

from support.log_files import M_PER_DEG_EAST, M_PER_DEG_NORTH

HEADINGS = "time(s),latitude,longitude,height_above_takeoff(m),altitude_above_seaLevel(m),battery_percent"
SORTIE = ((30, 0, 0), (20, 0, 4), (200, 10, 0), (100, 0, 0), (200, -10, 0), (40, 0, -2), (30, 0, 0))
"""Each stage has its seconds, its speed to the east and its rate of climb. The first and the last are on the ground."""


def flown(minutes, stages=SORTIE, ground_m=1300, percent=100.0, start_s=0, west_wind_mps=0, north_m=0):
    """Rows of time, latitude, longitude, both heights and the exact percentage, a second apart."""
    rows, east_m, height_m = [], 0, 0
    for seconds, speed_mps, climb_mps in stages:
        for _ in range(seconds):
            place = (47.11 + north_m / M_PER_DEG_NORTH, 9.58 + east_m / M_PER_DEG_EAST)
            rows.append([start_s + len(rows), *place, height_m, ground_m + height_m, percent])
            density = 1.225 * (1 - 2.256e-5 * (ground_m + height_m)) ** 4.256
            cost = math.sqrt(1.225 / density) * (1 + 0.1 * max(0, abs(speed_mps - west_wind_mps) - 14))
            cost += 0.08 * max(climb_mps, 0) - 0.03 * max(-climb_mps, 0)
            percent -= (cost if height_m or climb_mps else 0.03) / (minutes * 60) * 100
            east_m += speed_mps
            height_m += climb_mps
    return np.array(rows)


def logged(file, rows, headings=HEADINGS, gauge=math.ceil):
    """A table of the rows. A column whose heading is x is not read."""
    lines = [f"{t:.0f},{lat:.7f},{lon:.7f},{up:.1f},{sea:.1f},{gauge(left)}" for t, lat, lon, up, sea, left in rows]
    file.write_text("\n".join([headings, *lines, ""]), encoding="utf-8")
    return file
