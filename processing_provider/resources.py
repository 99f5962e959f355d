"""The plugin's texts are translated here, and its icons found."""

from __future__ import annotations

from pathlib import Path

from qgis.PyQt.QtCore import QCoreApplication
from qgis.PyQt.QtGui import QIcon

PLUGIN_FOLDER = Path(__file__).parent.parent


def tr(text: str) -> str:
    """Return a text in the user's language. scripts/translate.py collects literals, and the texts of the table."""
    return str(QCoreApplication.translate("@default", text))


def icon_path(name: str) -> str:
    """Return the file of one of the plugin's icons. An algorithm without its own has the plugin's."""
    file = PLUGIN_FOLDER / "icons" / f"{name}.svg"
    return str(file if file.is_file() else file.with_name("plugin.svg"))


def icon(name: str) -> QIcon:
    """Return one of the plugin's icons."""
    return QIcon(icon_path(name))
