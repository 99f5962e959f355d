"""Reach Overpass through QGIS's network manager, with the user's proxy and certificate settings."""

from __future__ import annotations

from urllib.parse import urlencode

from qgis.core import QgsNetworkAccessManager
from qgis.PyQt.QtCore import QEventLoop, QTimer, QUrl
from qgis.PyQt.QtNetwork import QNetworkReply, QNetworkRequest

from ...core.values.errors import UnreachableError
from ...core.values.product import USER_AGENT
from ...core.values.server import Exchange, Server, dropped_error
from .threads import QgisThread

_POLL_MS = 50
_Attribute, _Error = QNetworkRequest.Attribute, QNetworkReply.NetworkError


def qgis_transport(thread: QgisThread, exchange: Exchange) -> int:
    """Carry out an exchange on QGIS's thread, and return its HTTP status. Call this from the algorithm's body."""
    transfer = thread.call(_Transfer, exchange)
    try:
        finished = False
        while not finished:
            exchange.check()
            chunk, finished = thread.call(transfer.poll)
            if chunk:
                exchange.receive(chunk)
        return thread.call(transfer.status, exchange.server)
    finally:
        thread.call(transfer.close)


class _Transfer:
    """A transfer is one request. All of it runs on QGIS's thread."""

    def __init__(self, exchange: Exchange) -> None:
        url = QUrl(exchange.server.url + exchange.server.service.endpoint)
        request = QNetworkRequest(url)
        request.setHeader(QNetworkRequest.KnownHeaders.ContentTypeHeader, "application/x-www-form-urlencoded")
        request.setAttribute(_Attribute.CacheSaveControlAttribute, False)
        request.setAttribute(
            _Attribute.RedirectPolicyAttribute, QNetworkRequest.RedirectPolicy.NoLessSafeRedirectPolicy
        )

        # The manager puts its own User-Agent on every request, and only a preprocessor comes after that.
        def name_the_product(outgoing: QNetworkRequest) -> None:
            if outgoing.url() == url:
                outgoing.setRawHeader(b"User-Agent", USER_AGENT.encode())

        preprocessor = QgsNetworkAccessManager.setRequestPreprocessor(name_the_product)
        try:
            self._reply = QgsNetworkAccessManager.instance().post(request, urlencode({"data": exchange.query}).encode())
        finally:
            QgsNetworkAccessManager.removeRequestPreprocessor(preprocessor)
        # Overpass may rightly be silent for longer than QGIS's general time-out, and core keeps its own.
        for timer in self._reply.findChildren(QTimer, "timeoutTimer"):
            timer.setInterval(int(exchange.server.deadline_s * 2000))

    def poll(self) -> tuple[bytes, bool]:
        """Wait a moment, and give what has arrived and whether that is all."""
        if not self._reply.isFinished():
            loop, timer = QEventLoop(), QTimer()
            timer.timeout.connect(loop.quit)
            timer.start(_POLL_MS)
            loop.exec(QEventLoop.ProcessEventsFlag.ExcludeUserInputEvents)
        return bytes(self._reply.readAll()) if self._reply.isOpen() else b"", bool(self._reply.isFinished())

    def status(self, server: Server) -> int:
        """Return the finished reply's HTTP status, or raise if the connection failed."""
        status, error = self._reply.attribute(_Attribute.HttpStatusCodeAttribute), self._reply.error()
        if error == _Error.RemoteHostClosedError or (status == 200 and error != _Error.NoError):
            raise dropped_error(server)
        if not status:
            raise UnreachableError(f"Cannot reach {server.host}: {self._reply.errorString()}.")
        return int(status)

    def close(self) -> None:
        """End the request, whether it has finished or not."""
        self._reply.abort()
        self._reply.deleteLater()
