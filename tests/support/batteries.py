"""A simple model of a battery in the wind, which shares no code with the one under test."""

import math
from itertools import pairwise

import numpy as np


def hover_cost(height_m):
    density = 1.225 * (1 - 2.256e-5 * height_m) ** 4.256
    return math.sqrt(1.225 / density)


def ground_speed_mps(heading, air, speed_mps, airspeed_mps):
    """The greatest speed along a unit vector at which the aircraft is no faster through the air than it can be."""
    speeds_mps = np.linspace(0, speed_mps, 2001)
    return speeds_mps[np.hypot(*(speeds_mps[:, np.newaxis] * heading - air).T) <= airspeed_mps].max()


def spent_s(xyz, *, launch_m=0, speed_mps=10, rates_mps=(6, 6), airspeed_mps=16.8, wind_mps=0, wind_from_deg=0):
    """From the ground through waypoints above it, and down again. A corner costs as in `hills.flight_s`."""
    air = -wind_mps * np.array([math.sin(math.radians(wind_from_deg)), math.cos(math.radians(wind_from_deg))])
    points = np.vstack([[*xyz[0, :2], 0], xyz, [*xyz[-1, :2], 0]])
    total_s, velocities = 0.0, []
    for start, end in pairwise(points):
        step = end - start
        level_m = math.hypot(*step[:2])
        level_s = level_m / ground_speed_mps(step[:2] / level_m, air, speed_mps, airspeed_mps) if level_m else 0
        if leg_s := max(level_s, step[2] / rates_mps[0], -step[2] / rates_mps[1]):
            velocity = step / leg_s
            rate = hover_cost(launch_m + (start[2] + end[2]) / 2) * (
                1 + 0.1 * max(0, math.dist(velocity[:2], air) - 14)
            )
            total_s += leg_s * (rate + 0.08 * max(velocity[2], 0) - 0.03 * max(-velocity[2], 0))
            velocities.append(velocity)
    for before, after in pairwise(velocities[1:-1]):
        corner_s = 0.54 * math.dist(before[:2], after[:2]) / 2.5 + 0.26 * abs(after[2] - before[2])
        total_s += corner_s * hover_cost(launch_m + xyz[:, 2].mean())
    return total_s
