"""An extra, such as a menu's entry, leans on parts of QGIS that change. The plugin goes on where one fails."""

from __future__ import annotations

import traceback
from collections.abc import Iterator
from contextlib import contextmanager

from qgis.core import Qgis, QgsMessageLog

from ..core.values.product import NAME
from .resources import tr


@contextmanager
def optional_extra(name: str) -> Iterator[None]:
    """Write any error in the block to QGIS's message log, under the extra's name, and go on after the block."""
    try:
        yield
    except Exception:  # noqa: BLE001 - a later QGIS can fail in any way
        text = tr("{} failed in this QGIS. The algorithms work without that.").format(name)
        QgsMessageLog.logMessage(f"{text}\n{traceback.format_exc()}", NAME, Qgis.MessageLevel.Warning)
