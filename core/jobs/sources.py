"""The sources of a map are its files and layers, and the servers from which the rest is downloaded."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

import geopandas as gpd
import shapely

from ..files.osm.osmnx_transport import missing_transport, osmnx_transport
from ..files.rasters.canopy_sources import CanopySource
from ..files.rasters.elevation_sources import ElevationSource
from ..files.rasters.sources import Rasters
from ..landscape.features import NamedLayer
from ..landscape.hazards import Hazards
from ..landscape.terrain import Terrain
from ..probability.origin import DataFiles
from ..probability.settings import MapSettings
from ..values.checks import check_choice
from ..values.errors import InputError
from ..values.feedback import Feedback
from ..values.position import Position
from ..values.server import COPERNICUS, WORLDCOVER, Server, Transport
from ..values.vocabulary import RASTER_ROLES, TAG_TABLES
from .arguments import File, Layers, OsmData, named_layers, named_path, osm_of
from .hazards import GivenHazards, HazardSources
from .osm import OsmReader, hazards_from_server


@dataclass(frozen=True, kw_only=True)
class Servers:
    """The servers are a front end's settings for downloads. The environment names each one that is None here.

    Overpass is reached through osmnx, or where that is missing through `transport`. `canopy_url` is an address that
    the user has given for this one run. `refresh` passes over the cache of the elevation's and the canopy's servers,
    where those are None.
    """

    overpass: Server | None = None
    transport: Transport = missing_transport
    elevation: Server | None = None
    canopy: Server | None = None
    canopy_url: str | None = None
    refresh: bool = False

    def for_map_data(self) -> tuple[Server, Transport]:
        """Return the Overpass server, and the way to it."""
        return self.overpass or Server.configured(), osmnx_transport() or self.transport

    def download_hazards(self, ground: shapely.Geometry, crs: str, feedback: Feedback) -> Hazards:
        """Return the hazards that Overpass has on some ground in the metric `crs`."""
        return hazards_from_server(*self.for_map_data(), ground, crs, feedback)

    def for_elevation(self, source: ElevationSource) -> ElevationSource:
        """Return a source of elevation with its server, if it is a download."""
        if source.rasters or source.is_declined or source.server:
            return source
        return replace(source, server=self.elevation or Server.configured(refresh=self.refresh, service=COPERNICUS))

    def for_canopy(self, source: CanopySource | None) -> CanopySource | None:
        """Return a source of canopy with its server, if it is a download. Otherwise an address for it is refused."""
        if source is not None and not (source.rasters or source.is_declined):
            server = source.server or self.canopy
            return replace(
                source, server=server or Server.configured(self.canopy_url, refresh=self.refresh, service=WORLDCOVER)
            )
        if self.canopy_url:
            raise InputError(
                "A server is given, but no download. Add --canopy download, or leave it out.", "canopy_url"
            )
        return source


@dataclass(frozen=True, kw_only=True)
class Sources:
    """The sources are what a scenario is built from.

    OpenStreetMap data comes from `osm_file` or `osm_frames`, or else from a download. `layers` are added to it, classed
    as `classed_shapes` describes. `raster` multiplies the map or is it. An `elevation` or a `canopy` of None was not
    given, and is downloaded whenever the map data is. `hazards` join those of the map data. Many maps may share one
    `osm_reader` of the file.
    """

    osm_file: Path | None = None
    osm_frames: Sequence[gpd.GeoDataFrame] = ()
    use_osm: bool = True
    tags: str | Path = "default"
    layers: Sequence[NamedLayer] = ()
    classes: str = ""
    class_field: str = "class"
    raster: str | None = None
    raster_role: str = "multiplier"
    elevation: ElevationSource | Terrain | None = None
    canopy: CanopySource | None = None
    hazards: HazardSources = field(default_factory=HazardSources)
    servers: Servers = field(default_factory=Servers)
    osm_reader: OsmReader | None = None

    def __post_init__(self) -> None:
        check_choice(self.raster_role, RASTER_ROLES, "role for a raster", "raster_role")
        if self.raster_role == "map" and self.raster is None:
            raise InputError("A raster is to be the map, but none is given. Choose one.", "raster")
        if (self.osm_file or self.osm_frames) and not self.use_osm:
            raise InputError("A file is given, but OpenStreetMap is switched off. Change one of the two.", "osm_file")
        if self.classes and not self.layers:
            raise InputError("Classes are given, but no layers of your own. Choose the layers.", "classes")

    @classmethod
    def given(
        cls,
        *,
        osm: OsmData | None = None,
        use_osm: bool = True,
        tags: File = TAG_TABLES[0],
        layers: Layers | None = None,
        classes: str = "",
        class_field: str | None = None,
        raster: File | None = None,
        raster_role: str = RASTER_ROLES[0],
        elevation: Rasters | None = None,
        elevation_unit: str | None = None,
        elevation_crs: str | None = None,
        canopy: Rasters | None = None,
        canopy_unit: str | None = None,
        hazards: GivenHazards | None = None,
        servers: Servers | None = None,
    ) -> Sources:
        """Return the sources that these arguments of `build_scenario` name. The user's own layers are read now."""
        osm_file, osm_frames = osm_of(osm)
        return cls(
            osm_file=osm_file,
            osm_frames=osm_frames,
            use_osm=use_osm,
            tags=str(tags) if tags in TAG_TABLES else named_path(tags),
            layers=named_layers(layers),
            classes=classes,
            class_field=class_field or cls.class_field,
            raster=None if raster is None else str(raster),
            raster_role=raster_role,
            elevation=ElevationSource.given(elevation, elevation_unit, crs=elevation_crs),
            canopy=CanopySource.given(canopy, canopy_unit),
            hazards=HazardSources.given(hazards),
            servers=servers or Servers(),
        )

    @contextmanager
    def shared_among(self, ipps: Sequence[Position]) -> Iterator[Sources]:
        """Yield the sources for the maps around many IPPs, which read a file of map data once between them."""
        with ExitStack() as stack:
            yield replace(self, osm_reader=OsmReader(self.osm_file, stack, ipps) if self.osm_file else None)

    @property
    def is_download(self) -> bool:
        """Return whether the map data comes from a server."""
        return self.use_osm and self.osm_file is None and not self.osm_frames

    @property
    def chosen_elevation(self) -> ElevationSource | Terrain | None:
        """Return the elevation to read, or None to do without."""
        elevation = self.elevation or ElevationSource(is_declined=not self.is_download)
        if isinstance(elevation, Terrain):
            return elevation
        return None if elevation.is_declined else self.servers.for_elevation(elevation)

    def chosen_canopy(self, model: str) -> CanopySource | None:
        """Return the canopy to read, or None to do without.

        WorldCover gives unmapped ground a weight, so the paper's model gets it only on request.
        """
        canopy = self.canopy or CanopySource(is_declined=not self.is_download or model == "paper")
        served = self.servers.for_canopy(canopy)
        return None if canopy.is_declined else served

    def data_files(self, settings: MapSettings) -> DataFiles:
        """Return references to the files. Frames have none, so a later step takes the stored features."""
        canopy = self.chosen_canopy(settings.model)
        return DataFiles(
            use_osm=self.use_osm and not self.osm_frames,
            osm_file=str(self.osm_file) if self.osm_file else None,
            tags=str(self.tags),
            has_own_layers=bool(self.layers),
            multiplier=self.raster or None,
            canopy=None if canopy is None else list(canopy.rasters),
            canopy_unit=None if canopy is None else canopy.unit,
            size=settings.ring,
        ).as_references()
