"""The provider has its entries under Settings, Options, Processing, Providers."""

from __future__ import annotations

from dataclasses import replace
from urllib.parse import quote

from qgis.core import QgsNetworkAccessManager, QgsSettings
from qgis.PyQt.QtCore import QUrl
from qgis.PyQt.QtGui import QIcon
from qgis.PyQt.QtNetwork import QNetworkProxy, QNetworkProxyQuery

from ..core.values.server import COPERNICUS, OVERPASS, WORLDCOVER, Server, Service
from .resources import tr

_TIMEOUT = "SARENV_OVERPASS_TIMEOUT_S"
_URLS = {OVERPASS: "SARENV_OVERPASS_URL", COPERNICUS: "SARENV_ELEVATION_URL", WORLDCOVER: "SARENV_CANOPY_URL"}
_PROXY_SCHEMES = {
    QNetworkProxy.ProxyType.HttpProxy: "http",
    QNetworkProxy.ProxyType.HttpCachingProxy: "http",
    QNetworkProxy.ProxyType.Socks5Proxy: "socks5h",
}


def add_settings(group: str, icon: QIcon) -> None:
    """Add the provider's entries to the options. Without its Processing plugin, QGIS has no place for them."""
    try:
        from processing.core.ProcessingConfig import ProcessingConfig, Setting
    except ImportError:
        return
    ProcessingConfig.settingIcons[group] = icon
    for setting in (
        Setting(group, _URLS[OVERPASS], tr("Overpass server"), OVERPASS.default_url),
        Setting(
            group,
            _TIMEOUT,
            tr("Time that the server gets for a query (s)"),
            int(OVERPASS.default_timeout_s),
            valuetype=Setting.INT,
        ),
        Setting(group, _URLS[COPERNICUS], tr("Elevation server"), COPERNICUS.default_url),
        Setting(group, _URLS[WORLDCOVER], tr("Canopy server (ESA WorldCover)"), WORLDCOVER.default_url),
    ):
        ProcessingConfig.addSetting(setting)
        setting.read()


def remove_settings() -> None:
    """Take the provider's entries out of the options."""
    try:
        from processing.core.ProcessingConfig import ProcessingConfig
    except ImportError:
        return
    for name in (_TIMEOUT, *_URLS.values()):
        ProcessingConfig.settings.pop(name, None)


def tile_server(refresh: bool, service: Service = COPERNICUS) -> Server:
    """Return a service's server, with the proxy that QGIS would take to it. Call this on QGIS's thread."""
    server = Server.configured(_changed_url(service), refresh=refresh, service=service)
    query = QNetworkProxyQuery(QUrl(server.at_resolution(30).url))
    proxies = QgsNetworkAccessManager.instance().proxyFactory().queryProxy(query)
    if not proxies or proxies[0].type() not in _PROXY_SCHEMES:
        return server
    proxy = proxies[0]
    log_in = f"{quote(proxy.user(), safe='')}:{quote(proxy.password(), safe='')}@" if proxy.user() else ""
    return replace(server, proxy=f"{_PROXY_SCHEMES[proxy.type()]}://{log_in}{proxy.hostName()}:{proxy.port()}")


def server_settings() -> tuple[str | None, float | None]:
    """Return the address and the time-out of the Overpass server. Each is None unless the user has changed it."""
    timeout_s = float(QgsSettings().value(f"Processing/Configuration/{_TIMEOUT}") or OVERPASS.default_timeout_s)
    return _changed_url(OVERPASS), None if timeout_s == OVERPASS.default_timeout_s else timeout_s


def _changed_url(service: Service) -> str | None:
    """Return a service's address if the user has changed it. Otherwise the environment's counts."""
    url = str(QgsSettings().value(f"Processing/Configuration/{_URLS[service]}") or service.default_url)
    return None if url == service.default_url else url
