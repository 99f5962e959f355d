"""An algorithm's parameters are read as core's values."""

from __future__ import annotations

from pathlib import Path

from qgis.core import Qgis

from ...core.jobs.missions import aircraft_files
from ...core.jobs.outputs import input_files
from .file_values import path_file, values_of
from .mission_inputs import MissionInputs
from .per_drone import FILE_KEYS, each_key
from .plan_inputs import PlanInputs


class Inputs(PlanInputs, MissionInputs):
    """An algorithm's body reads its inputs here. A method takes a parameter's key, or reads a group of them."""

    def files(self) -> list[Path]:
        """Return the files behind all inputs, which no output may replace."""
        keys = [*FILE_KEYS.values(), *map(each_key, FILE_KEYS)]
        typed = [self.text(key) for key in keys if self.is_given(key)]
        names = [item.strip() for text in typed for item in text.split(";")]
        paths = filter(None, map(path_file, values_of(self._run.parameters, "PATHS")))
        return [*self._run.thread.call(self._files), *paths, *aircraft_files(names)]

    # The rest runs on QGIS's thread.

    def _files(self) -> list[Path]:
        algorithm = self._algorithm
        arguments = self._run.parameters
        names = []
        for definition in algorithm.parameterDefinitions():
            key = definition.name()
            kind = definition.type()
            if not self.is_given(key):
                continue
            if kind == "file":
                names.append(algorithm.parameterAsFile(arguments, key, self._run.context))
            elif kind == "multilayer" and definition.layerType() == Qgis.ProcessingSourceType.File:
                names += algorithm.parameterAsFileList(arguments, key, self._run.context)
            elif kind in ("multilayer", "source", "raster"):
                names += [file.path for file in self._layer_files(key)]
        return input_files(scenarios=names)
