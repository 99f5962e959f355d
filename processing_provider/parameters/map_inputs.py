"""An algorithm's map, or what to make one from, is read as the arguments of a job."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import geopandas as gpd
from qgis.core import QgsProcessingUtils

from ...core import Scenario
from ...core.jobs.arguments import position_of
from ...core.jobs.district_index import District
from ...core.jobs.layers import places_in
from ...core.jobs.scenarios import load_scenario
from ...core.jobs.sources import Servers
from ...core.values.errors import InputError, blaming
from ...core.values.feedback import Feedback
from ...core.values.parameters import case, kinds, maps
from ...core.values.position import Position
from ...core.values.server import WORLDCOVER, Server
from ..runtime.network import qgis_transport
from ..settings import server_settings, tile_server
from .definitions import is_yes
from .layer_inputs import LayerInputs


class MapInputs(LayerInputs):
    """These methods read the groups of `map_parameters`. One that returns a dict gives keywords of `build_scenario`."""

    def scenario(self, feedback: Feedback) -> Scenario:
        """Return the raster MAP as a scenario, cut to any SIZE."""
        source = self.raster("MAP")
        scenario = load_scenario(source, self.value(maps.SEARCH_SIZE), ipp=self._ipp(), feedback=feedback)
        is_temporary = Path(self._run.thread.call(QgsProcessingUtils.tempFolder)) in Path(source).parents
        return replace(scenario, name="") if is_temporary else scenario

    def district(self) -> District | None:
        """Return the features of the layer DISTRICT with their file, or None if none is given."""
        return District(self.frame("DISTRICT"), self._file_behind("DISTRICT")) if self.is_given("DISTRICT") else None

    def _file_behind(self, key: str) -> Path | None:
        """Return the file of a parameter's layer, or None if it has none."""
        file = self._layer_file(key)
        return None if file is None else file.path

    def map_settings(self, needs_ipp: bool = True) -> dict[str, Any]:
        """Return the IPP or the site, the profile, the extent and the model."""
        ipp, site = self._ipp(), self._site()
        if needs_ipp and ipp is None and site is None:
            raise InputError(
                "There is no IPP. Click it on the map, or type it with the latitude first, like “47.11, 9.58”.",
                "ipp",
            )
        return {
            "ipp": ipp,
            "site": site,
            **self.values([maps.SUBJECT, maps.TERRAIN, maps.CLIMATE, maps.RADII_KM, maps.WEIGHTS, *maps.MODELLING]),
            "profile": self.path("PROFILE"),
            "weights_file": self.path("WEIGHTS_FILE"),
            "area": self.polygons("AREA"),
        }

    def case(self, direction: Sequence[kinds.Parameter]) -> dict[str, Any]:
        """Return the clues, the hypotheses, the time missing, and the values of the `direction` parameters."""
        clues: list[str | Position] = [self.text("CLUE_TEXT")] if self.is_given("CLUE_TEXT") else []
        if clicked := self.position("CLUE"):
            clues.append(clicked)
        return {
            **self.values([*direction, case.CLUE_CONFIDENCE, case.HOURS_MISSING, case.LAST_SEEN, case.CUT_AT_REACH]),
            "clue": clues,
            "hypotheses": self._places("HYPOTHESES"),
            "clues": self._places("CLUES"),
        }

    def osm_data(self) -> dict[str, Any]:
        """Return the file of OpenStreetMap data and the tag table."""
        return {"osm": self.path("OSM_FILE"), "tags": self.path("TAG_FILE") or self.choice("TAGS")}

    def own_layers(self) -> dict[str, Any]:
        """Return the user's own layers with their classes, and whether OpenStreetMap is used beside them."""
        values = self.values([maps.LAYER_CLASSES, maps.CLASS_FIELD, maps.USE_OSM])
        return values | {"layers": self.named_frames("LAYERS")}

    def own_raster(self) -> dict[str, Any]:
        """Return the user's own raster and its role."""
        return {"raster": self.optional_raster("RASTER"), "raster_role": self.choice("RASTER_ROLE")}

    def elevation(self, if_no: str | None = "none") -> dict[str, Any]:
        """Return the elevation with its unit and its CRS. `if_no` stands for no download and no rasters."""
        return {
            "elevation": self._rasters_or_download("ELEVATION", if_no),
            "elevation_unit": self.value(maps.ELEVATION_UNIT),
            "elevation_crs": self.elevation_crs(),
        }

    def canopy(self, if_no: str | None = "none") -> dict[str, Any]:
        """Return the canopy with its unit. `if_no` stands for no download and no rasters."""
        return {"canopy": self._rasters_or_download("CANOPY", if_no), "canopy_unit": self.value(maps.CANOPY_UNIT)}

    def hazards(self) -> list[Any]:
        """Return the hazards that are given, with the word for each switch that is on."""
        words = {"download": maps.DOWNLOAD_HAZARDS, "none": maps.NO_OTHER_HAZARDS}
        return [*self.hazard_layers(), *(word for word, switch in words.items() if self.value(switch))]

    def servers(self) -> Servers:
        """Return the servers of QGIS's settings, which are reached through its proxy."""
        refresh = self.value(maps.REFRESH)
        overpass = None
        if self._run.has("OVERPASS_URL"):
            url, timeout_s = self._run.thread.call(server_settings)
            overpass = Server.configured(self.text("OVERPASS_URL") or url, timeout_s, refresh)
        return Servers(
            overpass=overpass,
            transport=partial(qgis_transport, self._run.thread),
            elevation=self._run.thread.call(tile_server, refresh),
            canopy=self._run.thread.call(tile_server, refresh, WORLDCOVER),
        )

    def _ipp(self) -> Position | None:
        """Return the IPP from whichever of the dialog's fields holds it, or None if none does or a site gives it."""
        given = [key for key in ("IPP", "IPP_TEXT", "IPP_LAYER") if self.is_given(key)]
        if self._site():
            given.append("SITE")
        if len(given) > 1:
            raise InputError(f"The IPP is given twice, as {' and as '.join(given)}. Clear all but one.", "ipp")
        if given == ["IPP_TEXT"]:
            return position_of(self.text("IPP_TEXT"), "IPP_TEXT", self._feedback)
        if given == ["IPP_LAYER"]:
            return position_of(self.frame("IPP_LAYER"), "IPP_LAYER", self._feedback)
        return self.position("IPP")

    def _site(self) -> str | None:
        """Return the paper's site that is chosen, or None if none is."""
        site: str = self.value(maps.SITE)
        return None if site == maps.NO_SITE else site

    def _places(self, key: str) -> Path | gpd.GeoDataFrame | None:
        """Return the clues or the hypotheses, or None if none are given."""
        return self.points_or_table(key) if self.is_given(key) else None

    def points_or_table(self, key: str) -> Path | gpd.GeoDataFrame:
        """Return a layer of places, or the file of a table that QGIS has opened without geometry."""
        with blaming(key):
            return places_in(self.frame(key), self._layer_file(key))

    def _rasters_or_download(self, key: str, if_no: str | None) -> list[str] | str | None:
        """Return the rasters of ELEVATION or CANOPY, with "download" among them if that is chosen."""
        rasters = self.rasters(key)
        if not self.is_given(f"DOWNLOAD_{key}"):
            return rasters
        with blaming(f"DOWNLOAD_{key}"):
            wants_download = is_yes(self.text(f"DOWNLOAD_{key}"))
        return [*rasters, "download"] if wants_download else rasters or if_no
