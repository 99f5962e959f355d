"""The provider's entries under Settings, Options, Processing, Providers."""

from __future__ import annotations

from qgis.core import QgsSettings
from qgis.PyQt.QtGui import QIcon

from ..core.values.server import DEFAULT_TIMEOUT_S, DEFAULT_URL
from .resources import tr

_URL, _TIMEOUT = "SARENV_OVERPASS_URL", "SARENV_OVERPASS_TIMEOUT_S"


def add_settings(group: str, icon: QIcon) -> None:
    """Show the entries. A script that starts QGIS without its Processing plugin has no place for them."""
    try:
        from processing.core.ProcessingConfig import ProcessingConfig, Setting
    except ImportError:
        return
    ProcessingConfig.settingIcons[group] = icon
    for setting in (
        Setting(group, _URL, tr("Overpass server"), DEFAULT_URL),
        Setting(
            group,
            _TIMEOUT,
            tr("Time that the server gets for a query (s)"),
            int(DEFAULT_TIMEOUT_S),
            valuetype=Setting.INT,
        ),
    ):
        ProcessingConfig.addSetting(setting)
        setting.read()


def remove_settings() -> None:
    try:
        from processing.core.ProcessingConfig import ProcessingConfig
    except ImportError:
        return
    for name in (_URL, _TIMEOUT):
        ProcessingConfig.settings.pop(name, None)


def server_settings() -> tuple[str | None, float | None]:
    """The server and its time-out, where the user has changed them."""
    url = str(QgsSettings().value(f"Processing/Configuration/{_URL}") or DEFAULT_URL)
    timeout_s = float(QgsSettings().value(f"Processing/Configuration/{_TIMEOUT}") or DEFAULT_TIMEOUT_S)
    return None if url == DEFAULT_URL else url, None if timeout_s == DEFAULT_TIMEOUT_S else timeout_s
