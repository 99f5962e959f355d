"""Work out what flying takes from a multicopter's battery, in seconds of a hover at sea level.

The cost of climbs, and level power that is even up to 14 m/s, are from logs of real flights (Rodrigues et al. 2021;
AMOVFLY). The cost of thin air is theory, and that of higher airspeeds rests on a few minutes of flight.
"""

from __future__ import annotations

import numpy as np

from ..geo.arrays import Floats

_EVEN_UP_TO_MPS = 14.0
_PER_MPS_ABOVE = 0.1
_CLIMB_S_PER_M = 0.08
_DESCENT_S_PER_M = 0.03
_THINNING_PER_M = 2.256e-5  # of the standard atmosphere, whose density goes with this power of what is left:
_DENSITY_POWER = 4.256
_HIGHEST_M = 20_000


def spent_s(
    duration_s: Floats | float, height_m: Floats | float, airspeed_mps: Floats | float, rise_m: Floats | float
) -> Floats:
    """Return the cost of stretches of flight at heights above the sea, each of which rises or falls by so much."""
    return np.asarray(duration_s * thin_air_factor(height_m) * airspeed_factor(airspeed_mps) + rise_s(rise_m))


def thin_air_factor(height_m: Floats | float) -> Floats:
    """Return how many times the power at sea level a hover needs. It goes with the inverse root of the density."""
    return np.asarray((1 - _THINNING_PER_M * np.minimum(height_m, _HIGHEST_M)) ** (-_DENSITY_POWER / 2))


def airspeed_factor(airspeed_mps: Floats | float) -> Floats:
    """Return how many times a hover's power level flight needs."""
    return np.asarray(1 + _PER_MPS_ABOVE * np.maximum(airspeed_mps - _EVEN_UP_TO_MPS, 0))


def rise_s(rise_m: Floats | float) -> Floats:
    """Return what climbs cost beyond their time. A descent gives some of it back."""
    return np.asarray(np.maximum(rise_m * _CLIMB_S_PER_M, rise_m * _DESCENT_S_PER_M))
