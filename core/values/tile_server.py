"""Elevation and land cover are downloaded from these servers."""

from __future__ import annotations

from .server import Server, Service

COPERNICUS = Service(
    name="elevation", parameter="elevation", default_url="https://copernicus-dem-{resolution}m.s3.amazonaws.com"
)
WORLDCOVER = Service(
    name="canopy", parameter="canopy", default_url="https://esa-worldcover.s3.eu-central-1.amazonaws.com"
)


class TileServer(Server):
    """A tile server's `url` is the root of its tiles."""

    @classmethod
    def configured(  # type: ignore[override]
        cls, url: str | None = None, refresh: bool = False, service: Service = COPERNICUS
    ) -> TileServer:
        """Return a service's server, with the time-out of the environment or else the default."""
        return cls(**vars(Server.configured(url, refresh=refresh, service=service)))
