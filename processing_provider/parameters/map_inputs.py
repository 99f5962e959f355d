"""Reading an algorithm's map, or what to make one from."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import geopandas as gpd
from qgis.core import (
    QgsProcessingUtils,
)

from ...core.files.folders.scenarios import load_scenario
from ...core.files.rasters.canopy_sources import CanopySource
from ...core.files.rasters.elevation_sources import Elevation
from ...core.files.rasters.given_rasters import DOWNLOAD, NONE
from ...core.files.tables.hypotheses import TABLE_SUFFIXES, read_hypotheses, typed_clues
from ...core.files.tables.profiles import own_weights, read_profile
from ...core.files.vectors.polygon_files import check_read_whole
from ...core.geo.positions import only_position, parse_position
from ...core.jobs.building import Sources
from ...core.jobs.map_request import MapRequest
from ...core.jobs.remaking import News
from ...core.probability.case import Case
from ...core.probability.hypothesis import Hypothesis
from ...core.probability.scenario import Scenario
from ...core.probability.settings import MapSettings
from ...core.values.errors import InputError, blaming
from ...core.values.feedback import Feedback
from ...core.values.parameters import case, maps
from ...core.values.parameters.maps import NO_SITE
from ...core.values.position import Position
from ...core.values.server import Server
from ...core.values.sites import Site, find_site
from ...core.values.tile_server import WORLDCOVER
from ...core.values.typed_text import parse_radii_km
from ..runtime.network import qgis_transport
from ..settings import server_settings, tile_server
from .layer_inputs import LayerInputs
from .yes_or_no import is_yes


class MapInputs(LayerInputs):
    def ipp(self) -> Position | None:
        """The IPP, in whichever way it is given."""
        site = self.site()
        given = [key for key in ("IPP", "IPP_TEXT", "IPP_LAYER") if self.is_given(key)]
        if site:
            given.append("SITE")
        if len(given) > 1:
            raise InputError(f"The IPP is given twice, as {' and as '.join(given)}. Clear all but one.", "ipp")
        if site:
            return site.ipp
        with blaming(next(iter(given), "IPP")):
            if given == ["IPP_TEXT"]:
                return parse_position(self.text("IPP_TEXT"), self._feedback)
            if given == ["IPP_LAYER"]:
                return only_position(self.frame("IPP_LAYER"))
            return self.position("IPP")

    def site(self) -> Site | None:
        return find_site(self.choice("SITE")) if self.is_given("SITE") and self.choice("SITE") != NO_SITE else None

    def hypotheses(self) -> list[Hypothesis]:
        """With the clues, in whichever ways they are given."""
        confidence = self.value(case.CLUE_CONFIDENCE)
        case.CLUE_CONFIDENCE.check(confidence)
        found = []
        if self.is_given("HYPOTHESES"):
            found += read_hypotheses(self._places("HYPOTHESES"), self._feedback)
        if self.is_given("CLUES"):
            found += read_hypotheses(self._places("CLUES"), self._feedback, are_clues=True, confidence=confidence)
        positions: list[str | Position] = [self.text("CLUE_TEXT")] if self.is_given("CLUE_TEXT") else []
        if clicked := self.position("CLUE"):
            positions.append(clicked)
        return found + typed_clues(positions, [] if confidence is None else [confidence], self._feedback)

    def _places(self, key: str) -> Path | gpd.GeoDataFrame:
        """A table that QGIS has opened without geometry is read from its file."""
        frame = self.frame(key)
        files = self._run.thread.call(self._layer_files, key)
        if (
            files
            and files[0].path.suffix.lower() in TABLE_SUFFIXES
            and (frame.crs is None or frame.geometry.isna().all())
        ):
            return Path(files[0].path)
        for file in files:
            with blaming(key):
                check_read_whole(file.path)
        return frame

    def news(self) -> News:
        return News(
            hypotheses=self.hypotheses(),
            **self.values([*case.NEW_DIRECTION, case.HOURS_MISSING, case.CUT_AT_REACH]),
            sources=Sources(**self._osm_access(), **self._tile_servers()),
        )

    def settings_and_sources(self) -> tuple[MapSettings, Sources]:
        """Return how to build the map, and from what."""
        request = self._map_request()
        sources = self.sources()
        return request.settings(sources, self._feedback), sources

    def _map_request(self) -> MapRequest:
        ipp = self.ipp()
        if ipp is None:
            raise InputError(
                "There is no IPP. Type it with the latitude first, like “47.11, 9.58”. A click on the map and a layer "
                "are under Advanced Parameters.",
                "ipp",
            )
        profile = self.path("PROFILE")
        return MapRequest(
            ipp=ipp,
            site=self.site(),
            **self.values([maps.SUBJECT, maps.TERRAIN, maps.CLIMATE, *maps.MODELLING]),
            profile=read_profile(profile, self._feedback) if profile else None,
            radii_km=parse_radii_km(self.text("RADII_KM")),
            weights=own_weights(self.text("WEIGHTS"), self.path("WEIGHTS_FILE"), self._feedback),
            area=self.polygons("AREA"),
            case=Case(
                **self.values([*case.DIRECTION, case.HOURS_MISSING, case.CUT_AT_REACH]),
                hypotheses=tuple(self.hypotheses()),
            ),
        )

    def sources(self) -> Sources:
        """Whichever of OpenStreetMap, own layers, a feature layer and a raster the algorithm takes."""
        values: dict[str, Any] = {"use_osm": False}
        if self._run.has("OSM_FILE"):
            values = self._osm_access() | {
                "use_osm": not self._run.has("USE_OSM") or self.flag("USE_OSM"),
                "tags": self.path("TAG_FILE") or self.choice("TAGS"),
            }
        if self._run.has("CLASSES"):
            own = self.named_frames("LAYERS") if self._run.has("LAYERS") else None
            values["layers"] = [(self.source_name("FEATURES"), self.frame("FEATURES"))] if own is None else own
            values |= {"classes": self.text("CLASSES"), "class_field": self.text("CLASS_FIELD") or "class"}
        if self._run.has("RASTER"):
            values |= {
                "raster": self.raster("RASTER") if self.is_given("RASTER") else None,
                "raster_role": self.choice("RASTER_ROLE"),
            }
        elevation = Elevation.given(
            self._ground("ELEVATION", if_no=[NONE]), self.value(maps.ELEVATION_UNIT), crs=self.elevation_crs()
        )
        canopy = CanopySource.given(self._ground("CANOPY", if_no=[NONE]), self.value(maps.CANOPY_UNIT))
        return Sources(**values, elevation=elevation, canopy=canopy, **self._tile_servers())

    def _osm_access(self) -> dict[str, Any]:
        """The file, and the way to the server."""
        url, timeout_s = self._run.thread.call(server_settings)
        return {
            "osm_file": self.path("OSM_FILE"),
            "server": Server.configured(self.text("OVERPASS_URL") or url, timeout_s, self.value(maps.REFRESH)),
            "transport": partial(qgis_transport, self._run.thread),
        }

    def _tile_servers(self) -> dict[str, Any]:
        """Return the servers of the elevation and the canopy, as keywords of `Sources`."""
        refresh = self.value(maps.REFRESH)
        return {
            "elevation_server": self._run.thread.call(tile_server, refresh),
            "canopy_server": self._run.thread.call(tile_server, refresh, WORLDCOVER),
        }

    def _ground(self, key: str, if_no: list[str]) -> list[str]:
        """Return the rasters of ELEVATION or CANOPY, with any word for a download. `if_no` stands for no."""
        rasters: list[str] = self._run.thread.call(self._raster_sources, key) if self.is_given(key) else []
        if not self.is_given(f"DOWNLOAD_{key}"):
            return rasters
        answer = self.text(f"DOWNLOAD_{key}")
        with blaming(f"DOWNLOAD_{key}"):
            return [*rasters, DOWNLOAD] if is_yes(answer) else rasters or if_no

    def elevation(self) -> Elevation | None:
        """The elevation to add to a map that exists: rasters, a download, or nothing."""
        server = self._tile_servers()["elevation_server"]
        return Elevation.given(
            self._ground("ELEVATION", if_no=[]), self.value(maps.ELEVATION_UNIT), server, self.elevation_crs()
        )

    def canopy(self) -> CanopySource | None:
        """Likewise for the cover."""
        server = self._tile_servers()["canopy_server"]
        return CanopySource.given(self._ground("CANOPY", if_no=[]), self.value(maps.CANOPY_UNIT), server)

    def scenario(self, feedback: Feedback) -> Scenario:
        """The raster MAP, cut to any SIZE."""
        source = self.raster("MAP")
        scenario = load_scenario(source, self.value(maps.SEARCH_SIZE), ipp=self.ipp(), feedback=feedback)
        is_temporary = Path(self._run.thread.call(QgsProcessingUtils.tempFolder)) in Path(source).parents
        return replace(scenario, name="") if is_temporary else scenario

    def scenario_to_plan_on(self, feedback: Feedback) -> Scenario:
        """Likewise, with any layer FEATURES as its features."""
        scenario = self.scenario(feedback)
        return replace(scenario, feature_source=self.frame("FEATURES")) if self.is_given("FEATURES") else scenario
