"""An algorithm's vector layers are read as frames, and its rasters as the names by which GDAL opens them."""

from __future__ import annotations

from pathlib import Path

import geopandas as gpd
from qgis.core import (
    Qgis,
    QgsFeatureRequest,
    QgsMapLayer,
    QgsProcessingFeatureSourceDefinition,
    QgsVectorLayer,
    QgsVectorLayerFeatureSource,
)

from ...core.jobs.layers import LayerFile, as_core_reads, check_opened, hazards_in, is_read_as_zones, unopened_polygons
from ...core.jobs.named_files import read_paths
from ...core.values.errors import InputError, blaming
from ..runtime.layers import Records, read_records, to_frame
from .file_values import (
    ZONE_KEYS,
    hazard_source,
    is_archive,
    is_narrowed,
    named_file,
    path_file,
    values_of,
    without_path_files,
)
from .layer_files import ZoneSource, file_of, zone_frames, zone_source
from .plain_inputs import PlainInputs


class LayerInputs(PlainInputs):
    """These methods read the parameters that take layers."""

    def raster(self, key: str) -> str:
        """Return the name by which GDAL opens a raster layer."""
        names = self._run.thread.call(self._raster_sources, key)
        if len(names) > 1:
            raise InputError(f"This takes one raster, and {len(names)} are given. Choose one.", key)
        return names[0]

    def rasters(self, key: str) -> list[str]:
        """Return the names by which GDAL opens the rasters of a parameter, which may be given none, one or a list."""
        return self._run.thread.call(self._raster_sources, key) if self.is_given(key) else []

    def optional_raster(self, key: str) -> str | None:
        """Return the name by which GDAL opens a raster layer, or None if none is given."""
        return self.raster(key) if self.is_given(key) else None

    def elevation_crs(self) -> str | None:
        """Return the CRS for elevation files that name none: the one that is typed, or else that of their layers."""
        if self.is_given("ELEVATION_CRS") and (typed := self.text("ELEVATION_CRS")):
            return typed
        systems = self._run.thread.call(self._assigned_systems, "ELEVATION") if self.is_given("ELEVATION") else set()
        if len(systems) > 1:
            raise InputError(
                "The files of these layers name no coordinate system, and the layers have different ones. Save them as "
                "GeoTIFFs (Export, Save As).",
                "ELEVATION",
            )
        return next(iter(systems), None)

    def _assigned_systems(self, key: str) -> set[str]:
        """Return the coordinate systems that are set on those layers whose files name none."""
        layers = [layer for layer in self._layers(key) if layer is not None and layer.crs().isValid()]
        return {layer.crs().toWkt() for layer in layers if not layer.dataProvider().crs().isValid()}

    def raster_files(self, key: str) -> list[Path]:
        """Return the files of a list of raster layers."""
        layers = self._run.value(self._algorithm.parameterAsLayerList, key)
        return [Path(self._run.thread.call(layer.source)) for layer in layers]

    def frame(self, key: str) -> gpd.GeoDataFrame:
        """Return a feature source with its unsaved edits, or only its selection if the user asked for that."""
        if named := self._path_file(key):
            return read_paths([str(named)], self._feedback, parameter=key)
        with blaming(key):
            file = self._layer_file(key)
            if file is not None:
                check_opened(file, self._feedback, is_paths=key == "PATHS")
            frame = to_frame(self._run.thread.call(self._source_records, key))
            return as_core_reads(frame, file, is_paths=key == "PATHS")

    def optional_frame(self, key: str) -> gpd.GeoDataFrame | None:
        """Return a feature source, or None if none is given."""
        return self.frame(key) if self.is_given(key) else None

    def named_frames(self, key: str) -> list[tuple[str, gpd.GeoDataFrame]]:
        """Return each layer of a list, with its name. Paths are read and checked as `frame` does."""
        given = self._run.parameters.get(key)
        if key != "PATHS":
            return [
                (name, to_frame(records)) for name, records, _ in self._run.thread.call(self._layer_records, key, given)
            ]
        frames = []
        with blaming(key):
            for value in values_of(self._run.parameters, key) if self.is_given(key) else ():
                if named := path_file(value):
                    frames.append((named.stem, read_paths([str(named)], self._feedback, parameter=key)))
                    continue
                listed = [value] if isinstance(given, list) else given
                for name, records, file in self._run.thread.call(self._layer_records, key, listed):
                    if file is not None:
                        check_opened(file, self._feedback, is_paths=True)
                    frames.append((name, as_core_reads(to_frame(records), file, is_paths=True)))
        return frames

    def source_name(self, key: str) -> str:
        """Return the name of a feature source."""
        if named := self._path_file(key):
            return named.stem
        return str(self._run.thread.call(lambda: self._source(key).sourceName()))

    def polygons(self, key: str) -> list[gpd.GeoDataFrame] | None:
        """Return the polygon source `key` and its further layers. A file that is given whole brings all of its."""
        keys = [each for each in (key, f"{key}_LAYERS") if self.is_given(each)]
        if not keys:
            return None
        files = [file for each in keys for file in self._run.thread.call(self._layer_files, each)]
        frames = []
        with blaming(key):
            if key in keys:
                frames.append(to_frame(self._run.thread.call(self._source_records, key)))
            if f"{key}_LAYERS" in keys:
                frames += [frame for _, frame in self.named_frames(f"{key}_LAYERS")]
            return frames + unopened_polygons(files, self._feedback)

    def zones(self) -> list[gpd.GeoDataFrame] | None:
        """Return the layers of no-fly zones, with all that their files hold and QGIS does not show."""
        given = [
            (key, each) for key in ZONE_KEYS if self.is_given(key) for each in values_of(self._run.parameters, key)
        ]
        with blaming("NO_FLY"):
            sources = [self._zone_source(key, each) for key, each in given]
            return zone_frames(sources, self._feedback) if sources else None

    def hazard_layers(self) -> list[str | tuple[str, gpd.GeoDataFrame]]:
        """Return each value of HAZARDS: a word or a file for core to read, or else a layer with its name."""
        values = values_of(self._run.parameters, "HAZARDS") if self.is_given("HAZARDS") else []
        given: list[str | tuple[str, gpd.GeoDataFrame]] = list(filter(None, map(hazard_source, values)))
        if others := [each for each in values if not hazard_source(each)]:
            listed = others if isinstance(self._run.parameters["HAZARDS"], list | tuple) else others[0]
            with blaming("HAZARDS"):
                layers = self._run.thread.call(self._layer_records, "HAZARDS", listed)
                if not layers:
                    raise InputError("The layer cannot be opened. Check its name, and that it is a vector layer.")
                given += [hazards_in(name, to_frame(records), file) for name, records, file in layers]
        return given

    def _zone_source(self, key: str, value: object) -> ZoneSource:
        """Return the zones of one value: as QGIS opens them, unless it names a file that is not left to QGIS."""
        path = named_file(value)
        if path is not None and is_read_as_zones(LayerFile(path, None), is_opened=False):
            return ZoneSource(file=LayerFile(path, None))
        if (opened := self._run.thread.call(self._zone_layer, key, value)) is not None:
            return opened
        if path is None:
            raise InputError("A layer cannot be opened. Check its name, and that it is a vector layer.", key)
        return ZoneSource(file=LayerFile(path, None))

    def _layer_file(self, key: str) -> LayerFile | None:
        """Return the file behind a parameter that takes one layer, or None if the layer has none."""
        return next(iter(self._run.thread.call(self._layer_files, key)), None)

    def _path_file(self, key: str) -> Path | None:
        """Return the file of paths that core reads in place of QGIS, if the parameter names one."""
        return path_file(self._run.parameters.get(key)) if key == "PATHS" else None

    # The rest runs on QGIS's thread.

    def _source(self, key: str) -> QgsVectorLayerFeatureSource:
        """Return a parameter's feature source, and refuse one that cannot be opened."""
        source = self._algorithm.parameterAsSource(self._run.parameters, key, self._run.context)
        if source is None:
            raise InputError("The layer cannot be opened. Check its name, and that it is a vector layer.", key)
        return source

    def _source_records(self, key: str) -> Records:
        """Return the features of a parameter's source."""
        source = self._source(key)
        features = source.getFeatures(QgsFeatureRequest(), Qgis.ProcessingFeatureSourceFlag.SkipGeometryValidityChecks)
        return read_records(features, source.fields(), source.sourceCrs(), self._run.feedback)

    def _zone_layer(self, key: str, value: object) -> ZoneSource | None:
        """Return one of the layers of zones. A selection or a filter in the dialog takes just those features."""
        layer = self._layer("NO_FLY", value)
        if not isinstance(layer, QgsVectorLayer):
            return None
        return ZoneSource(records=self._source_records(key)) if is_narrowed(value) else zone_source(layer)

    def _layer_records(self, key: str, given: object) -> list[tuple[str, Records, LayerFile | None]]:
        """Return the name, the features and the file of each layer in a list."""
        layers = self._algorithm.parameterAsLayerList({key: given}, key, self._run.context)
        if isinstance(given, list) and len(layers) < len(given):
            raise InputError(f"Only {len(layers)} of the {len(given)} layers can be opened. Check their names.", key)
        read = []
        for layer in layers:
            source = QgsVectorLayerFeatureSource(layer)
            records = read_records(source.getFeatures(), layer.fields(), layer.crs(), self._run.feedback)
            read.append((layer.name(), records, file_of(layer)))
        return read

    def _raster_sources(self, key: str) -> list[str]:
        """Return the names of a parameter's rasters, and refuse it unless each can be opened."""
        items = values_of(self._run.parameters, key)
        sources = []
        opened = 0
        for item in items:
            if key == "ELEVATION" and is_archive(item):
                names = [str(item)]
            elif self._is_list(key):
                layers = self._algorithm.parameterAsLayerList({key: item}, key, self._run.context)
                names = [self._gdal_name(layer, key) for layer in layers]
            else:
                names = [
                    self._gdal_name(self._algorithm.parameterAsRasterLayer({key: item}, key, self._run.context), key)
                ]
            sources += names
            opened += bool(names)
        if opened < len(items) or not items:
            raise InputError(f"Only {opened} of the {len(items)} rasters can be opened. Check their names.", key)
        return sources

    def _gdal_name(self, layer: QgsMapLayer | None, key: str) -> str:
        """Return the name by which GDAL opens a layer, and refuse one that it would not read as QGIS shows it."""
        if layer is None or layer.providerType() != "gdal":
            raise InputError(
                "There is no such raster file. Check the name; layers from web services cannot be used.", key
            )
        takes_layer_crs = key == "ELEVATION" and not layer.dataProvider().crs().isValid()
        if layer.crs().isValid() and layer.crs() != layer.dataProvider().crs() and not takes_layer_crs:
            raise InputError(
                "The layer's coordinate system is set in the project only, and the file says otherwise. Store it in "
                "the file with Raster, Projections, Assign projection.",
                key,
            )
        return str(layer.source())

    def _layers(self, key: str) -> list[QgsMapLayer | None]:
        """Return the layers of a parameter that takes one or several."""
        arguments = without_path_files(self._run.parameters)
        if self._is_list(key):
            return list(self._algorithm.parameterAsLayerList(arguments, key, self._run.context))
        return [self._layer(key, value) for value in values_of(arguments, key)]

    def _layer(self, key: str, value: object) -> QgsMapLayer | None:
        """Return the whole layer that one value names, whatever part of it the value takes."""
        named = value.source if isinstance(value, QgsProcessingFeatureSourceDefinition) else value
        return self._algorithm.parameterAsLayer({key: named}, key, self._run.context)

    def _is_list(self, key: str) -> bool:
        """Return whether a parameter is defined as a list of layers."""
        return bool(self._algorithm.parameterDefinition(key).type() == "multilayer")

    def _layer_files(self, key: str) -> list[LayerFile]:
        """Return the files behind a parameter's layers."""
        return list(filter(None, map(file_of, self._layers(key))))
