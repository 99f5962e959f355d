"""An algorithm's results: written whole or not at all, and loaded with a name and a style."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import partial
from html import escape
from pathlib import Path
from typing import Any

import geopandas as gpd
import numpy as np
import pandas as pd
from qgis.core import (
    Qgis,
    QgsCoordinateReferenceSystem,
    QgsProcessing,
    QgsProcessingException,
    QgsProcessingOutputLayerDefinition,
    QgsProperty,
)

from ...core.files.folders.layout import AREAS_LAYER, MAP_FILE, POINTS_LAYER, REACH_LAYER
from ...core.files.staging import Staging
from ...core.files.tables.writing import guarded_frame
from ...core.files.vectors.fitting import fitted_to
from ...core.files.vectors.geopackage import check_replaceable, layer_name_for, store_style
from ...core.geo.projection import WGS84
from ...core.jobs.converting import save_converted
from ...core.jobs.saving import case_layers, save_map_alone, save_operation
from ...core.landscape.features import no_features
from ...core.operation.operation import Operation
from ...core.probability.scenario import Scenario
from ...core.reports import styles
from ...core.values.errors import OutputError, blaming
from ..resources import tr
from .algorithm_run import AlgorithmRun
from .layers import Records, from_frame, qgis_fields, write_records
from .styling import Look, present

_NOT_A_FILE = re.compile(r"[A-Za-z]{2,}:|.*\|")
_DRAWING_ORDER = ("wash", "MultiPolygon", "raster", "MultiLineString", "MultiLineStringZ", "LineString", "Point")
_SHAPEFILE_TEXT_BYTES = 254  # QGIS 3.40 asks for one more, and GDAL warns


def _is_csv_of_lines(destination: str, geometry_type: str) -> bool:
    """Return whether lines go to a CSV file, where they are kept as WKT in degrees. QGIS would leave them out."""
    return destination.lower().endswith(".csv") and "LineString" in geometry_type


class Outputs:
    """For the algorithm's body. `results` is what the algorithm returns."""

    def __init__(self, run: AlgorithmRun, staging: Staging) -> None:
        self._run = run
        self._staging = staging
        self.results: dict[str, Any] = {}

    def values(self, **values: object) -> None:
        """Single figures. They must be plain Python: qgis_process prints a numpy scalar as an empty string."""
        self.results |= {key: value.item() if isinstance(value, np.generic) else value for key, value in values.items()}

    def log_table(self, lines: list[str]) -> None:
        """Lines for the log, in a font of fixed width."""
        text = "\n".join(lines)
        self._run.thread.call(self._run.feedback.pushFormattedMessage, f"<pre>{escape(text)}</pre>", text)

    def is_wanted(self, key: str) -> bool:
        """Whether the output must be made."""
        optional = self._run.algorithm.parameterDefinition(key).flags() & Qgis.ProcessingParameterFlag.Optional
        return self._run.is_given(key) or not optional

    def layer(
        self,
        key: str,
        frame: pd.DataFrame,
        geometry_type: str,
        name: str,
        style: str | None = None,
        hidden: bool = False,
    ) -> None:
        """A vector layer, if it is wanted. `geometry_type` is a name in `Qgis.WkbType`."""
        if self.is_wanted(key):
            destination = self._run.thread.call(self._destination, key).lower()
            in_degrees = destination.endswith(".gpx") or _is_csv_of_lines(destination, geometry_type)
            if isinstance(frame, gpd.GeoDataFrame) and in_degrees:
                frame = frame.to_crs(WGS84)
            frame = fitted_to(frame, Path(destination).suffix, self._run.core_feedback())
            frame = guarded_frame(frame) if destination.endswith(".csv") else frame
            with blaming(key):
                self._run.thread.call(self._write, key, from_frame(frame, geometry_type), Look(name, style, hidden))

    def table(self, key: str, frame: pd.DataFrame, name: str) -> None:
        """A layer without geometry, if it is wanted."""
        self.layer(key, frame, "NoGeometry", name)

    def map(self, key: str, scenario: Scenario, name: str | None = None) -> None:
        """The probability raster."""
        write = partial(save_map_alone, scenario, feedback=self._run.core_feedback())
        self.raster(key, write, name or tr("Probability"), styles.probability(scenario))

    def raster(
        self, key: str, write: Callable[[Path, Staging], object], name: str, style: str, under_polygons: bool = False
    ) -> None:
        """A raster layer that `write` stages."""
        target = self.results[key] = self._run.value(self._run.algorithm.parameterAsOutputLayer, key)
        with blaming(key):
            write(Path(target), self._staging)
        self._run.thread.call(self._present, target, "wash" if under_polygons else "raster", Look(name, style))

    def path(self, key: str) -> Path:
        """A destination that the algorithm fills by itself, as work that can resume must."""
        self.results[key] = self._run.value(self._run.algorithm.parameterAsFileOutput, key)
        if not self.results[key]:
            raise OutputError("There is no destination. Give a name.", key)
        return Path(self.results[key])

    def scenario(self, scenario: Scenario, source: Path | None = None) -> None:
        """All outputs of `parameters.scenario_outputs`. `source` is where the scenario was opened, if it was."""
        features = no_features(scenario.crs) if scenario.features is None else scenario.features
        self.map("MAP", scenario)
        # Shown, the features' colours would mix with the map's and cover the base map.
        self.layer("FEATURES", features, "MultiPolygon", tr("Features"), styles.features(), hidden=True)
        self.layer("RINGS", scenario.rings(), "LineString", tr("Rings"), styles.rings())
        self.layer("IPP_POINT", scenario.ipp_layer(), "Point", tr("IPP"), styles.ipp())
        self.case(scenario)
        feedback = self._run.core_feedback()
        if source is None:
            self.scenario_folder(partial(save_operation, Operation.of(scenario, feedback), feedback=feedback))
        else:
            self.scenario_folder(partial(save_converted, scenario, features, source, feedback=feedback))
        self.values(MAP_PROBABILITY=scenario.total)

    def scenario_folder(self, write: Callable[[Path, Staging], object]) -> None:
        """Those of `parameters.scenario_folder`, if the folder is wanted."""
        self.file("FOLDER", write)
        if "FOLDER" in self.results:
            self.values(FOLDER_MAP=str(Path(self.results["FOLDER"], MAP_FILE)))

    def case(self, scenario: Scenario) -> None:
        """Those of `parameters.case_outputs` that the scenario has."""
        layers = case_layers(scenario)
        for key, name, geometry_type, title in (
            ("REACH", REACH_LAYER, "MultiPolygon", tr("Reach on foot")),
            ("HYPOTHESIS_AREAS", AREAS_LAYER, "MultiPolygon", tr("Areas of hypotheses")),
            ("HYPOTHESIS_POINTS", POINTS_LAYER, "Point", tr("Clues and hypotheses")),
        ):
            frame, style = layers[name]
            if len(frame):
                self.layer(key, frame, geometry_type, title, style)
        if scenario.reach is not None and "share_beyond" in scenario.reach:
            self.values(BEYOND_REACH=scenario.reach["share_beyond"].max())

    def text_file(self, key: str, text: str) -> None:
        """A report or another text, if it is wanted."""
        self.file(key, lambda path, staging: staging.path_for(path).write_text(text, encoding="utf-8"))

    def file(self, key: str, write: Callable[[Path, Staging], object]) -> None:
        """A file or folder that `write` stages, if it is wanted."""
        if self.is_wanted(key):
            with blaming(key):
                write(self.path(key), self._staging)

    # The rest runs on QGIS's thread.

    def _write(self, key: str, records: Records, look: Look) -> None:
        algorithm, context = self._run.algorithm, self._run.context
        parameters, target, scratch = self._run.parameters, None, None
        if self._is_plain_file(key):
            target = algorithm.parameterAsOutputLayer(parameters, key, context)
            scratch = self._staging.path_for(target)
            check_replaceable(Path(target))
            staged = QgsProcessingOutputLayerDefinition(str(scratch))
            staged.createOptions = getattr(parameters[key], "createOptions", {})
            if scratch.suffix.lower() == ".gpkg":
                staged.createOptions = staged.createOptions | {"layerName": layer_name_for(scratch)}
            parameters = {key: staged}
        wkb_type, crs = getattr(Qgis.WkbType, records.geometry_type), QgsCoordinateReferenceSystem(records.crs or "")
        options = ["GPX_USE_EXTENSIONS=YES"] if scratch and scratch.suffix.lower() == ".gpx" else []
        fields = qgis_fields(records, _SHAPEFILE_TEXT_BYTES if scratch and scratch.suffix.lower() == ".shp" else 0)
        layer_options = ["GEOMETRY=AS_WKT"] if _is_csv_of_lines(str(scratch), records.geometry_type) else []
        try:
            sink, destination = algorithm.parameterAsSink(
                parameters, key, context, fields, wkb_type, crs, datasourceOptions=options, layerOptions=layer_options
            )
        except QgsProcessingException as error:
            cause = str(error).replace(str(scratch), str(target))
            raise OutputError(f"{cause}. Choose another destination or format, such as GeoPackage.") from None
        if sink is None:
            raise OutputError("The layer cannot be created. Choose another destination.")
        try:
            write_records(records, sink, self._run.feedback)
        finally:
            del sink  # closes the file
        if look.style and scratch and scratch.suffix.lower() == ".gpkg":
            store_style(scratch, layer_name_for(scratch), look.style)
        self.results[key] = target or destination
        self._present(self.results[key], records.geometry_type, look)

    def _destination(self, key: str) -> str:
        """The destination as the user gave it, or nothing for a layer to append to."""
        value = self._run.parameters.get(key)
        if isinstance(value, QgsProcessingOutputLayerDefinition):
            value = "" if value.useRemapping() else value.sink
        if isinstance(value, QgsProperty):
            value = value.valueAsString(self._run.context.expressionContext())[0]
        return value if isinstance(value, str) else ""

    def _is_plain_file(self, key: str) -> bool:
        """Other destinations are memory layers, database tables, and layers to append to."""
        destination = self._destination(key)
        return destination not in ("", QgsProcessing.TEMPORARY_OUTPUT) and not _NOT_A_FILE.match(destination)

    def _present(self, destination: str, kind: str, look: Look) -> None:
        height = _DRAWING_ORDER.index(kind) if kind in _DRAWING_ORDER else -1
        present(self._run, destination, look, height)
