"""QSAREnv: plan and judge drone searches for lost people. The Python interface is `qsarenv.core`."""

from typing import Any


def classFactory(iface: Any) -> Any:
    """Give QGIS the plugin. `iface` is None in qgis_process."""
    from .sarenv_qgis.plugin import Plugin

    return Plugin(iface)
