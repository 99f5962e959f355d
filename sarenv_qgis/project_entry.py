"""The dock's state is kept in an entry of the QGIS project. The plugin looks here before it loads the dock."""

from __future__ import annotations

from qgis.core import QgsProject

_ENTRY = ("qsarenv", "dock")


def read_entry() -> str:
    """Return the text of the project's entry, which is empty if it has none."""
    return str(QgsProject.instance().readEntry(*_ENTRY)[0])


def write_entry(text: str) -> None:
    QgsProject.instance().writeEntry(*_ENTRY, text)
