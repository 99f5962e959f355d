"""An algorithm's mission, its planners and its flown paths are read here, beside all that `MapInputs` reads."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import geopandas as gpd
from qgis.core import Qgis, QgsVectorLayer

from ...core import Mission, Scenario, read_team
from ...core.jobs.arguments import launch_points_of
from ...core.jobs.flights import flown_paths
from ...core.jobs.layers import LayerFile, table_behind
from ...core.jobs.missions import mission_of, tables_named_by
from ...core.jobs.outputs import input_files
from ...core.values.errors import InputError, blaming
from ...core.values.feedback import Feedback
from ...core.values.parameters import flights, kinds, planning
from ...core.values.parameters.mission import mission_parameters
from ...core.values.position import Position
from ..runtime.layers import to_frame
from .file_values import hazard_source, is_narrowed, path_file, team_file, values_of
from .layer_files import file_of
from .map_inputs import MapInputs
from .per_drone import AS_RECORDED, FILE_KEYS, each_key, parse_each


class Inputs(MapInputs):
    """An algorithm's body reads its inputs here. A method takes a parameter's key, or reads a group of them."""

    def mission(self, step: str) -> Mission:
        """Return the mission of a step. Whatever the step does not ask for has its default."""
        parameters = [each for each in mission_parameters(step) if each.key not in ("launch", "team")]
        values = {each.key: self._for_drones(each) if each.per_drone else self.value(each) for each in parameters}
        stored = next(iter(self.rasters("MAP")), None) if values.get("start") else None
        return mission_of(values | {"launch": self._launches(), "team": self.team()}, self._feedback, stored)

    def team(self) -> list[dict[str, Any]] | None:
        """Return the rows of the table TEAM, or None if it is not given."""
        source, folder = self.team_table()
        return None if source is None else read_team(source, self._feedback, folder=folder)

    def searched_on_foot(self) -> dict[str, Any]:
        """Return the assignments and the reported PODs, as keywords of a job."""
        return {"assignments": self.optional_frame("ASSIGNMENTS"), "reported": self.text("REPORTED") or None}

    def scenario(self, feedback: Feedback) -> Scenario:
        """Return the raster MAP as a scenario, whose credit the outputs then carry."""
        scenario = super().scenario(feedback)
        self._run.credits.append(scenario.credit)
        return scenario

    def scenario_to_plan_on(self, feedback: Feedback) -> Scenario:
        """Return the scenario, with any layer FEATURES as its features."""
        scenario = self.scenario(feedback)
        return replace(scenario, feature_source=self.frame("FEATURES")) if self.is_given("FEATURES") else scenario

    def planners(self) -> list[str]:
        """Return the names of the planners that are chosen, and that of the user's file."""
        return [*self.choices("PLANNERS"), str(self.path("PLANNER_FILE") or "")]

    def planning(self) -> dict[str, Any]:
        """Return the keywords that `plan_paths` and `compare_plans` share."""
        values = self.values([planning.SEED, planning.RULES, planning.EFFORT, planning.HEADING_DEG])
        return values | {"no_fly": self.zones(), "within": self.polygons("WITHIN"), "hazards": self.hazards()}

    def stated(self) -> dict[str, Any]:
        """Return what the user states of flights, as keywords of `read_flights`."""
        launch = next(iter(self._launches() or ()), None)
        return {"launch": launch, "plan": self.optional_frame("PLAN"), **self.values(flights.STATED_VALUES)}

    def flown_paths(self) -> gpd.GeoDataFrame | None:
        """Return the layer PATHS with what the user states of it, or None if it is optional and not given."""
        if self._run.is_optional("PATHS") and not self.is_given("PATHS"):
            return None
        return flown_paths(self.frame("PATHS"), **self.stated(), feedback=self._feedback)

    def files(self) -> list[Path]:
        """Return the files behind all inputs, which no output may replace."""
        keys = [*FILE_KEYS.values(), *map(each_key, FILE_KEYS)]
        typed = [self.text(key) for key in keys if self.is_given(key)]
        names = [item.strip() for text in typed for item in text.split(";")]
        paths = filter(None, map(path_file, values_of(self._run.parameters, "PATHS")))
        hazards = map(hazard_source, values_of(self._run.parameters, "HAZARDS"))
        team = input_files([team_file(self._run.parameters.get("TEAM")), *hazards])
        return [*self._run.thread.call(self._files), *paths, *team, *tables_named_by(names, *self.team_table())]

    def team_table(self) -> tuple[str | gpd.GeoDataFrame | None, Path]:
        """Return the team's table, if one is given, and the folder in which its cells name files.

        It is the file's name wherever the layer shows just what the file holds, and else the layer's features.
        """
        if not self.is_given("TEAM"):
            return None, Path()
        if name := team_file(self._run.parameters["TEAM"]):
            return name, Path()
        with blaming("TEAM"):
            file, is_whole = self._run.thread.call(self._team_layer)
            if file is not None and is_whole and (name := table_behind(file)):
                return name, Path()
            frame = to_frame(self._run.thread.call(self._source_records, "TEAM"))
        return frame, Path() if file is None else file.path.parent

    def _for_drones(self, parameter: kinds.Parameter) -> Any:
        """Return one value for all drones, or a list. A file or a list takes the place of the one chosen by name."""
        each = each_key(parameter.key)
        single = FILE_KEYS.get(parameter.key, parameter.key.upper())
        if self.is_given(each) and self.is_given(single):
            raise InputError(f"This is given twice, as {single} and as {each}. Clear one of them.", each)
        if self.is_given(each):
            return parse_each(parameter, self.text(each))
        if parameter.key in FILE_KEYS and self.is_given(single):
            return str(self.path(single))
        value = self.value(parameter)
        return None if value == AS_RECORDED else value

    def _launches(self) -> Sequence[Position | str] | None:
        """Return the launch points from whichever of the dialog's fields holds them, or None if none does."""
        given = [key for key in ("LAUNCH", "LAUNCH_TEXT", "LAUNCH_LAYER") if self.is_given(key)]
        if len(given) > 1:
            raise InputError(f"The launch point is given as {' and as '.join(given)}. Clear all but one.", "launch")
        if given == ["LAUNCH_LAYER"]:
            return launch_points_of(self.frame("LAUNCH_LAYER"), self._feedback)
        if given == ["LAUNCH_TEXT"]:
            return launch_points_of(self.text("LAUNCH_TEXT"), self._feedback)
        point = self.position("LAUNCH")
        return None if point is None else [point]

    # The rest runs on QGIS's thread.

    def _team_layer(self) -> tuple[LayerFile | None, bool]:
        """Return the team layer's file, and whether the layer is all of it, with no edits, points or added fields."""
        [layer] = self._layers("TEAM")
        if not isinstance(layer, QgsVectorLayer):
            return None, False
        is_changed = layer.isModified() or layer.fields().names() != layer.dataProvider().fields().names()
        is_part = is_narrowed(self._run.parameters["TEAM"]) or bool(layer.subsetString())
        return file_of(layer), not (is_changed or layer.isSpatial() or is_part)

    def _files(self) -> list[Path]:
        """Return the files that the parameters name, and those behind their layers."""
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
