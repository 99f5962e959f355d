"""An algorithm's parameters as core's values."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

import geopandas as gpd
from qgis.core import (
    Qgis,
    QgsFeatureRequest,
    QgsMapLayer,
    QgsProcessingUtils,
    QgsProviderRegistry,
    QgsVectorLayerFeatureSource,
)

from ..core.compute.projection import WGS84, to_position
from ..core.compute.scenario import Scenario
from ..core.files.scenarios import load_scenario
from ..core.values.errors import InputError, blaming
from ..core.values.feedback import Feedback
from ..core.values.mission import Mission
from ..core.values.position import Position
from ..core.values.profile import hiker_profile
from ..core.values.settings import MapSettings
from ..core.values.typed_text import parse_radii_km, parse_weights
from .call import Call
from .layers import Records, crs_text, read_records, to_frame
from .parameters import WHOLE_MAP

_MISSION_NUMBERS = ("BUDGET_KM", "ALTITUDE_M", "FOV_DEG", "OVERLAP", "SPEED_MPS", "HORIZON_MIN")


class Inputs:
    """For the algorithm's body. Each method takes a parameter's key, or reads the keys that `parameters` defines."""

    def __init__(self, call: Call) -> None:
        self._call = call
        self._algorithm = call.algorithm

    def is_given(self, key: str) -> bool:
        return self._call.is_given(key)

    def number(self, key: str) -> float:
        return float(self._call.value(self._algorithm.parameterAsDouble, key))

    def integer(self, key: str) -> int:
        number = self.number(key)
        if not number.is_integer():
            raise InputError(f"{number:g} is not a whole number. Give one.", key)
        return int(number)

    def flag(self, key: str) -> bool:
        return bool(self._call.value(self._algorithm.parameterAsBoolean, key))

    def text(self, key: str) -> str:
        return str(self._call.value(self._algorithm.parameterAsString, key)).strip()

    def choice(self, key: str) -> str:
        # Read as text, because parameterAsEnumString turns a misspelt choice into the default.
        return self.text(key)

    def choices(self, key: str) -> list[str]:
        if key in self._call.parameters and not self.is_given(key):
            return []
        value = self._call.parameters.get(key, self._algorithm.parameterDefinition(key).defaultValue())
        listed = value if isinstance(value, list) else self.text(key).split(",")
        return [str(name).strip() for name in listed]

    def path(self, key: str) -> Path | None:
        name = self._call.value(self._algorithm.parameterAsFile, key)
        return Path(name) if name else None

    def position(self, key: str) -> Position | None:
        """A point without a CRS is in the project's, or else in longitude and latitude."""
        if not self.is_given(key):
            return None
        point = self._call.value(self._algorithm.parameterAsPoint, key)
        crs = crs_text(self._call.value(self._algorithm.parameterAsPointCrs, key))
        with blaming(key):
            if point.isEmpty():
                raise InputError("This is not a point. Click on the map, or write it as “9.58,47.11 [EPSG:4326]”.")
            return to_position(point.x(), point.y(), crs or WGS84)

    def ipp(self) -> Position | None:
        return self.position("IPP")

    def osm_file(self) -> Path:
        if (path := self.path("OSM_FILE")) is None:
            raise InputError("There is no file. Choose one that covers the search circle.", "osm_file")
        return path

    def mission(self) -> Mission:
        given = {key.lower(): self.number(key) for key in _MISSION_NUMBERS if self._call.has(key)}
        return Mission.from_user_units(given | ({"drones": self.integer("DRONES")} if self._call.has("DRONES") else {}))

    def map_settings(self) -> MapSettings:
        ipp = self.ipp()
        if ipp is None:
            raise InputError("There is no IPP. Give the point where the person was last seen.", "ipp")
        profile = hiker_profile(self.choice("TERRAIN"), self.choice("CLIMATE"))
        settings = MapSettings(
            ipp=ipp,
            profile=profile.adjusted(parse_radii_km(self.text("RADII_KM")), parse_weights(self.text("WEIGHTS"))),
            size=self.choice("SIZE"),
            cell_m=self.number("CELL_M"),
            model=self.choice("MODEL"),
        )
        if self._call.has("BACKGROUND_WEIGHT"):
            return replace(settings, background_weight=self.number("BACKGROUND_WEIGHT"))
        return settings

    def scenario(self, feedback: Feedback) -> Scenario:
        """The raster MAP, cut to SIZE."""
        source, size = self._call.thread.call(self._raster_source, "MAP"), self.choice("SIZE")
        scenario = load_scenario(source, None if size == WHOLE_MAP else size, ipp=self.ipp(), feedback=feedback)
        is_temporary = Path(self._call.thread.call(QgsProcessingUtils.tempFolder)) in Path(source).parents
        return replace(scenario, name="") if is_temporary else scenario

    def frame(self, key: str) -> gpd.GeoDataFrame:
        """A feature source, with its unsaved edits, or only its selection if the user asked for that."""
        return to_frame(self._call.thread.call(self._source_records, key))

    def optional_frame(self, key: str) -> gpd.GeoDataFrame | None:
        return self.frame(key) if self.is_given(key) else None

    def source_name(self, key: str) -> str:
        return str(self._call.thread.call(lambda: self._source(key).sourceName()))

    def named_frames(self, key: str) -> list[tuple[str, gpd.GeoDataFrame]]:
        """Each layer of a list, with its name."""
        return [(name, to_frame(records)) for name, records in self._call.thread.call(self._layer_records, key)]

    def files(self) -> list[Path]:
        """The files behind all inputs, which no output may replace."""
        return self._call.thread.call(self._files)

    # The rest runs on QGIS's thread.

    def _source(self, key: str) -> QgsVectorLayerFeatureSource:
        source = self._algorithm.parameterAsSource(self._call.parameters, key, self._call.context)
        if source is None:
            raise InputError("The layer cannot be opened. Check its name, and that it is a vector layer.", key)
        return source

    def _source_records(self, key: str) -> Records:
        source = self._source(key)
        features = source.getFeatures(QgsFeatureRequest(), Qgis.ProcessingFeatureSourceFlag.SkipGeometryValidityChecks)
        return read_records(features, source.fields(), source.sourceCrs(), self._call.feedback)

    def _layer_records(self, key: str) -> list[tuple[str, Records]]:
        layers = self._algorithm.parameterAsLayerList(self._call.parameters, key, self._call.context)
        given = self._call.parameters.get(key)
        if isinstance(given, list) and len(layers) < len(given):
            raise InputError(f"Only {len(layers)} of the {len(given)} layers can be opened. Check their names.", key)
        sources = [(layer, QgsVectorLayerFeatureSource(layer)) for layer in layers]
        return [
            (layer.name(), read_records(source.getFeatures(), layer.fields(), layer.crs(), self._call.feedback))
            for layer, source in sources
        ]

    def _raster_source(self, key: str) -> str:
        layer = self._algorithm.parameterAsRasterLayer(self._call.parameters, key, self._call.context)
        if layer is None or layer.providerType() != "gdal":
            raise InputError("This is not a raster file. Choose a probability map, such as Build scenario's.", key)
        if layer.crs().isValid() and layer.crs() != layer.dataProvider().crs():
            raise InputError(
                "The layer's coordinate system is set in the project only, and the file says otherwise. Store it in "
                "the file with Raster, Projections, Assign projection.",
                key,
            )
        return str(layer.source())

    def _files(self) -> list[Path]:
        algorithm, arguments = self._algorithm, self._call.parameters
        layers: list[QgsMapLayer | None] = []
        names = []
        for definition in algorithm.parameterDefinitions():
            key, kind = definition.name(), definition.type()
            if not self.is_given(key):
                continue
            if kind == "file":
                names.append(algorithm.parameterAsFile(arguments, key, self._call.context))
            elif kind == "multilayer":
                layers += algorithm.parameterAsLayerList(arguments, key, self._call.context)
            elif kind in ("source", "raster"):
                source = getattr(arguments[key], "source", None)
                value = arguments[key] if source is None or callable(source) else source
                layers.append(algorithm.parameterAsLayer({key: value}, key, self._call.context))
        decode = QgsProviderRegistry.instance().decodeUri
        names += [decode(layer.providerType(), layer.source()).get("path") for layer in layers if layer is not None]
        return [Path(name) for name in names if name]
