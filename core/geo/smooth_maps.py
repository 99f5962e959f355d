"""Map many points near each other by a quadratic fit, which is far quicker than projecting each."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from .arrays import Floats

_MANY_POINTS = 300
_PROBES = np.indices((4, 4)).reshape(2, -1) / 1.5 - 1


def _terms(x: Floats, y: Floats) -> Floats:
    return np.array([np.ones_like(x), x, y, x * x, x * y, y * y])


_PROBE_TERMS = _terms(*_PROBES).T
_FIT = np.linalg.pinv(_PROBE_TERMS)


def mapped(exact: Callable[[Floats], Floats], xy: Floats, tolerance: float) -> Floats:
    """Return `exact(xy)`, from a fit if that is within the tolerance at points all over their bounding box."""
    if len(xy) < _MANY_POINTS:
        return exact(xy)
    x, y = xy.T
    low, high = np.array([x.min(), y.min()]), np.array([x.max(), y.max()])
    middle, half = (low + high) / 2, np.maximum((high - low) / 2, 1)
    with np.errstate(invalid="ignore"):
        at_probes = exact(middle + half * _PROBES.T)
        factors = _FIT @ at_probes
        fits = (np.abs(_PROBE_TERMS @ factors - at_probes) <= tolerance).all()
    if not fits:
        return exact(xy)
    return np.asarray(factors.T @ _terms((x - middle[0]) / half[0], (y - middle[1]) / half[1])).T
