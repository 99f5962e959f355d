"""An algorithm's results are written whole or not at all, and loaded with a name and a style."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import partial
from html import escape
from pathlib import Path
from typing import Any, TypeVar

import geopandas as gpd
import numpy as np
import pandas as pd
from qgis.core import (
    Qgis,
    QgsCoordinateReferenceSystem,
    QgsProcessing,
    QgsProcessingContext,
    QgsProcessingException,
    QgsProcessingOutputLayerDefinition,
    QgsProperty,
)

from ...core import Scenario
from ...core.jobs.hazards import hazard_layers
from ...core.jobs.layers import fitted_for, in_crs, is_csv_of_lines, staged_layer
from ...core.jobs.outputs import Staging
from ...core.jobs.scenarios import features_or_empty, layers_of_case, map_file_in, save_raster
from ...core.reports import styles
from ...core.reports.fields import with_fields
from ...core.values.errors import InputError, OutputError, blaming
from ...core.values.feedback import Feedback
from ...core.values.product import OSM_CREDIT
from ..parameters.arrangement import OUTPUT_CRS
from ..resources import tr
from .algorithm_run import AlgorithmRun
from .layers import Records, crs_text, from_frame, qgis_fields, write_records
from .styling import Appearance, present, store_credit
from .threads import on_main_thread

T = TypeVar("T")

_NOT_A_FILE = re.compile(r"[A-Za-z]{2,}:|.*\|")
_DRAWING_ORDER = ("wash", "MultiPolygon", "raster", "MultiLineString", "MultiLineStringZ", "LineString", "Point")
_SHAPEFILE_TEXT_BYTES = 254  # QGIS 3.40 asks for one more, and GDAL warns


class Outputs:
    """An algorithm's body writes its outputs here. `results` is what the algorithm returns.

    A job that saves files takes `staging`, so that they are put in place with the other outputs.
    """

    def __init__(self, run: AlgorithmRun, staging: Staging, feedback: Feedback) -> None:
        self._run = run
        self._feedback = feedback
        self.staging = staging
        self.results: dict[str, Any] = {}

    def values(self, **values: object) -> None:
        """Set single figures. They must be plain Python: qgis_process prints a numpy scalar as an empty string."""
        self.results |= {key: value.item() if isinstance(value, np.generic) else value for key, value in values.items()}

    def log_lines(self, lines: list[str]) -> None:
        """Write a result to the log. Unlike a message, it is written even if a model has said the same before."""
        for line in lines:
            self._run.thread.call(self._run.feedback.pushInfo, line)

    def log_table(self, lines: list[str]) -> None:
        """Write lines to the log, in a font of fixed width."""
        text = "\n".join(lines)
        self._run.thread.call(self._run.feedback.pushFormattedMessage, f"<pre>{escape(text)}</pre>", text)

    def is_wanted(self, key: str) -> bool:
        """Return whether an output must be made."""
        return self._run.is_given(key) or not self._run.is_optional(key)

    def layer(
        self,
        key: str,
        frame: pd.DataFrame,
        geometry_type: str,
        name: str,
        style: str | None = None,
        hidden: bool = False,
        folded: bool = False,
    ) -> None:
        """Write a vector layer, if it is wanted. `geometry_type` is a name in `Qgis.WkbType`."""
        if self.is_wanted(key):
            destination = self._run.thread.call(self._destination, key)
            credit = self._credit(has_osm_data="osm_id" in frame and frame["osm_id"].notna().any())
            frame = fitted_for(self._in_output_crs(frame), destination, geometry_type, self._feedback)
            records = from_frame(frame, geometry_type)
            appearance = Appearance(name, with_fields(style, records.fields), hidden, credit, folded)
            with blaming(key):
                self._run.thread.call(self._write, key, records, appearance)

    def table(self, key: str, frame: pd.DataFrame, name: str) -> None:
        """Write a layer without geometry, if it is wanted."""
        self.layer(key, frame, "NoGeometry", name)

    def map(self, key: str, scenario: Scenario, name: str | None = None) -> None:
        """Write the probability raster."""

        self._run.credits.append(scenario.credit)

        def write(file: Path, staging: Staging) -> None:
            save_raster(scenario, file, staging=staging, feedback=self._feedback)

        self.raster(key, write, name or tr("Probability"), styles.probability(scenario))

    def raster(
        self, key: str, write: Callable[[Path, Staging], object], name: str, style: str, under_polygons: bool = False
    ) -> None:
        """Have `write` stage a raster layer, and present it."""
        target = self.results[key] = self._run.value(self._run.algorithm.parameterAsOutputLayer, key)
        with blaming(key):
            write(Path(target), self.staging)
        appearance = Appearance(name, style, credit=self._credit())
        self._run.thread.call(self._present, target, "wash" if under_polygons else "raster", appearance)

    def path(self, key: str) -> Path:
        """Return a destination that a job fills by itself. QGIS would name another temporary one each time."""
        if key not in self.results:
            self.results[key] = self._run.value(self._run.algorithm.parameterAsFileOutput, key)
        if not self.results[key]:
            raise OutputError("There is no destination. Give a name.", key)
        return Path(self.results[key])

    def scenario(self, scenario: Scenario) -> None:
        """Write the layers and the figures of `map_parameters.scenario_outputs`, which are all but its folder."""
        self.map("MAP", scenario)
        features = features_or_empty(scenario)
        # Shown, the features' colours would mix with the map's and cover the base map.
        self.layer("FEATURES", features, "MultiPolygon", tr("Features"), styles.features(), hidden=True)
        self.layer("RINGS", scenario.rings(), "LineString", tr("Rings"), styles.rings())
        self.layer("IPP_POINT", scenario.ipp_layer(), "Point", tr("IPP"), styles.ipp())
        self.hazards(scenario)
        self.case(scenario)
        self.values(MAP_PROBABILITY=scenario.total)

    def scenario_folder(self) -> Path | None:
        """Return the folder of `map_parameters.scenario_folder` for a job to fill, or None if it is not wanted."""
        if not self.is_wanted("FOLDER"):
            return None
        folder = self.path("FOLDER")
        self.values(FOLDER_MAP=str(map_file_in(folder)))
        return folder

    def hazards(self, scenario: Scenario) -> None:
        """Write those of `map_parameters.hazard_outputs` that the scenario has."""
        kinds = (
            ("MultiPolygon", tr("Landing places")),
            ("LineString", tr("Wires")),
            ("Point", tr("Masts, peaks and helipads")),
        )
        for (name, (frame, style)), (geometry_type, title) in zip(hazard_layers(scenario).items(), kinds, strict=True):
            if len(frame):
                self.layer(name.upper(), frame, geometry_type, title, style, folded=True)

    def case(self, scenario: Scenario) -> None:
        """Write those of `map_parameters.case_outputs` that the scenario has."""
        layers = layers_of_case(scenario)
        for key, name, geometry_type, title in (
            ("REACH", "reach", "MultiPolygon", tr("Reach on foot")),
            ("HYPOTHESIS_AREAS", "areas", "MultiPolygon", tr("Areas of hypotheses")),
            ("HYPOTHESIS_POINTS", "points", "Point", tr("Clues and hypotheses")),
        ):
            if name in layers:
                frame, style = layers[name]
                self.layer(key, frame, geometry_type, title, style)
        if scenario.reach is not None and "share_beyond" in scenario.reach:
            self.values(BEYOND_REACH=scenario.reach["share_beyond"].max())

    def file(self, key: str, write: Callable[[Path, Staging], object]) -> None:
        """Have `write` stage a file or a folder, if it is wanted."""
        if self.is_wanted(key):
            with blaming(key):
                write(self.path(key), self.staging)

    def stored_layer(self, key: str, file: Path, name: str, kind: str) -> None:
        """Have a file that a job has staged loaded with its own style. The first under a key is that output."""
        self.results.setdefault(key, str(file))
        self._run.thread.call(self._load_on_completion, key, str(file), name, kind)

    def on_main_thread(self, work: Callable[[], T]) -> T:
        """Do what Qt allows only on the main thread, such as printing a layout. `work` must not use the feedback."""
        return self._run.thread.call(partial(on_main_thread, work, self._run.feedback))

    def _credit(self, has_osm_data: bool = False) -> str:
        """Return the credit for all data that the run has used, with each source once."""
        credits = [*self._run.credits, OSM_CREDIT if has_osm_data else ""]
        return "; ".join(dict.fromkeys(part for credit in credits for part in credit.split("; ") if part))

    def _in_output_crs(self, frame: pd.DataFrame) -> pd.DataFrame:
        """Return a layer in the CRS that is chosen for the vector outputs, if one is."""
        if not isinstance(frame, gpd.GeoDataFrame) or not self._run.is_given(OUTPUT_CRS):
            return frame
        crs = self._run.thread.call(crs_text, self._run.value(self._run.algorithm.parameterAsCrs, OUTPUT_CRS))
        if crs is None:
            if isinstance(self._run.parameters[OUTPUT_CRS], QgsCoordinateReferenceSystem):
                return frame  # a model or a batch gives an invalid one for none
            raise InputError("This is no coordinate system. Give a code such as EPSG:25832.", OUTPUT_CRS)
        with blaming(OUTPUT_CRS):
            return in_crs(frame, crs)

    # The rest runs on QGIS's thread.

    def _load_on_completion(self, key: str, file: str, name: str, kind: str) -> None:
        context = self._run.context
        context.addLayerToLoadOnCompletion(file, QgsProcessingContext.LayerDetails(name, context.project(), key))
        context.layerToLoadOnCompletionDetails(file).forceName = True
        self._present(file, kind, Appearance(name))

    def _write(self, key: str, records: Records, appearance: Appearance) -> None:
        """Write a layer to its destination, by way of the staging if that is a file, and have it presented."""
        parameters = self._run.parameters
        if self._is_plain_file(key):
            target = self._run.algorithm.parameterAsOutputLayer(parameters, key, self._run.context)
            style = None if records.wkb is None else appearance.style  # QGIS would not find a table's
            with staged_layer(Path(target), style, self.staging) as (scratch, layer_name):
                staged = QgsProcessingOutputLayerDefinition(str(scratch))
                staged.createOptions = getattr(parameters[key], "createOptions", {})
                if layer_name:
                    staged.createOptions = staged.createOptions | {"layerName": layer_name}
                self._fill_sink({key: staged}, key, records, str(scratch), target)
                if layer_name and appearance.credit:
                    store_credit(f"{scratch}|layername={layer_name}", appearance.credit)
            self.results[key] = target
        else:
            self.results[key] = self._fill_sink(parameters, key, records)
        self._present(self.results[key], records.geometry_type, appearance)

    def _fill_sink(
        self, parameters: dict[str, Any], key: str, records: Records, scratch: str = "", target: str = ""
    ) -> str:
        """Write records to a sink, close it, and return its destination. A file `scratch` stands in for `target`."""
        suffix = Path(scratch).suffix.lower()
        try:
            sink, destination = self._run.algorithm.parameterAsSink(
                parameters,
                key,
                self._run.context,
                qgis_fields(records, _SHAPEFILE_TEXT_BYTES if suffix == ".shp" else 0),
                getattr(Qgis.WkbType, records.geometry_type),
                QgsCoordinateReferenceSystem(records.crs or ""),
                datasourceOptions=["GPX_USE_EXTENSIONS=YES"] if suffix == ".gpx" else [],
                layerOptions=["GEOMETRY=AS_WKT"] if is_csv_of_lines(scratch, records.geometry_type) else [],
            )
        except QgsProcessingException as error:
            cause = str(error).replace(scratch, target)
            raise OutputError(f"{cause}. Choose another destination or format, such as GeoPackage.") from None
        if sink is None:
            raise OutputError("The layer cannot be created. Choose another destination.")
        try:
            write_records(records, sink, self._run.feedback)
        finally:
            del sink  # closes the file
        return str(destination)

    def _destination(self, key: str) -> str:
        """Return the destination as the user gave it, or an empty text for a layer to append to."""
        value = self._run.parameters.get(key)
        if isinstance(value, QgsProcessingOutputLayerDefinition):
            value = "" if value.useRemapping() else value.sink
        if isinstance(value, QgsProperty):
            value = value.valueAsString(self._run.context.expressionContext())[0]
        return value if isinstance(value, str) else ""

    def _is_plain_file(self, key: str) -> bool:
        """Return whether a destination is a file, and no memory layer, database table or layer to append to."""
        destination = self._destination(key)
        return destination not in ("", QgsProcessing.TEMPORARY_OUTPUT) and not _NOT_A_FILE.match(destination)

    def _present(self, destination: str, kind: str, appearance: Appearance) -> None:
        """Have a layer loaded with its appearance, at the place in the drawing order that its `kind` has."""
        height = _DRAWING_ORDER.index(kind) if kind in _DRAWING_ORDER else -1
        present(self._run, destination, appearance, height)
