"""The place in a QGIS project where the dock's state is kept. The plugin looks here before it loads the dock."""

from __future__ import annotations

from qgis.core import QgsProject

_ENTRY = ("qsarenv", "dock")


def read_entry() -> str:
    """Empty if the project has none."""
    return str(QgsProject.instance().readEntry(*_ENTRY)[0])


def write_entry(text: str) -> None:
    QgsProject.instance().writeEntry(*_ENTRY, text)
