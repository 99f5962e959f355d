"""The dock and the sheets write figures and names alike, in the user's locale."""

from __future__ import annotations

from qgis.PyQt.QtCore import QLocale

from ..core.reports.palette import drone_label
from .resources import tr


def drone_title(name: str) -> str:
    """Return what the dock and the sheets call a resource: its name, or "Drone 2" for a number."""
    return name if drone_label(name) == name else tr("Drone {}").format(name)


def decimal(value: float, decimals: int = 1) -> str:
    return str(QLocale().toString(float(value), "f", decimals))


def short_decimal(value: float) -> str:
    """Return a number with one decimal, unless that is 0."""
    return decimal(value, 1 if round(value, 1) % 1 else 0)


def percent(share: float) -> str:
    return f"{decimal(100 * share, 2)}%"


def whole_percent(share: float) -> str:
    """Return a share rounded as in the core's texts. Qt alone would round a half up."""
    return f"{decimal(round(100 * share, 0), 0)}%"
