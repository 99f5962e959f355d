"""The provider's entries under Settings, Options, Processing, Providers."""

from __future__ import annotations

from dataclasses import replace
from urllib.parse import quote

from qgis.core import QgsNetworkAccessManager, QgsSettings
from qgis.PyQt.QtCore import QUrl
from qgis.PyQt.QtGui import QIcon
from qgis.PyQt.QtNetwork import QNetworkProxy, QNetworkProxyQuery

from ..core.values.server import DEFAULT_TIMEOUT_S, DEFAULT_URL
from ..core.values.tile_server import COPERNICUS, WORLDCOVER, Service, TileServer
from .resources import tr

_URL, _TIMEOUT = "SARENV_OVERPASS_URL", "SARENV_OVERPASS_TIMEOUT_S"
_TILE_URLS = {COPERNICUS: "SARENV_ELEVATION_URL", WORLDCOVER: "SARENV_CANOPY_URL"}
_PROXY_SCHEMES = {
    QNetworkProxy.ProxyType.HttpProxy: "http",
    QNetworkProxy.ProxyType.HttpCachingProxy: "http",
    QNetworkProxy.ProxyType.Socks5Proxy: "socks5h",
}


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
        Setting(group, _TILE_URLS[COPERNICUS], tr("Elevation server"), COPERNICUS.default_url),
        Setting(group, _TILE_URLS[WORLDCOVER], tr("Canopy server (ESA WorldCover)"), WORLDCOVER.default_url),
    ):
        ProcessingConfig.addSetting(setting)
        setting.read()


def remove_settings() -> None:
    try:
        from processing.core.ProcessingConfig import ProcessingConfig
    except ImportError:
        return
    for name in (_URL, _TIMEOUT, *_TILE_URLS.values()):
        ProcessingConfig.settings.pop(name, None)


def tile_server(refresh: bool, service: Service = COPERNICUS) -> TileServer:
    """The service's server, with the proxy that QGIS would take to it. On QGIS's thread."""
    url = str(QgsSettings().value(f"Processing/Configuration/{_TILE_URLS[service]}") or service.default_url)
    server = TileServer.configured(None if url == service.default_url else url, refresh, service)
    query = QNetworkProxyQuery(QUrl(server.address(30)))
    proxies = QgsNetworkAccessManager.instance().proxyFactory().queryProxy(query)
    if not proxies or proxies[0].type() not in _PROXY_SCHEMES:
        return server
    proxy = proxies[0]
    log_in = f"{quote(proxy.user(), safe='')}:{quote(proxy.password(), safe='')}@" if proxy.user() else ""
    return replace(server, proxy=f"{_PROXY_SCHEMES[proxy.type()]}://{log_in}{proxy.hostName()}:{proxy.port()}")


def server_settings() -> tuple[str | None, float | None]:
    """The server and its time-out, where the user has changed them."""
    url = str(QgsSettings().value(f"Processing/Configuration/{_URL}") or DEFAULT_URL)
    timeout_s = float(QgsSettings().value(f"Processing/Configuration/{_TIMEOUT}") or DEFAULT_TIMEOUT_S)
    return None if url == DEFAULT_URL else url, None if timeout_s == DEFAULT_TIMEOUT_S else timeout_s
