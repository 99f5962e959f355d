"""An algorithm's mission, and what it states of flown paths, are read here."""

from __future__ import annotations

from typing import Any

import geopandas as gpd

from ...core import Mission
from ...core.jobs.arguments import flown_paths, launch_points_of
from ...core.jobs.missions import mission_of
from ...core.values.errors import InputError
from ...core.values.parameters import flights, kinds
from ...core.values.parameters.mission import mission_parameters
from ...core.values.position import Position
from .layer_inputs import LayerInputs
from .per_drone import AS_RECORDED, FILE_KEYS, each_key, parse_each


class MissionInputs(LayerInputs):
    def mission(self, step: str) -> Mission:
        """Return the mission of a step. Whatever the step does not ask for has its default."""
        return mission_of(self.mission_values(step), self._feedback)

    def mission_values(self, step: str) -> dict[str, Any]:
        """Return the values of a step's mission, in users' units."""
        parameters = [parameter for parameter in mission_parameters(step) if parameter.key != "launch"]
        values = {each.key: self._for_drones(each) if each.per_drone else self.value(each) for each in parameters}
        return values | {"launch": self.launches()}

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

    def launches(self) -> list[Position] | None:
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

    def as_stated(self, paths: gpd.GeoDataFrame) -> gpd.GeoDataFrame:
        """Return the paths with what the parameters state of them."""
        launch = next(iter(self.launches() or ()), None)
        values = self.values(flights.STATED_VALUES)
        return flown_paths(paths, launch=launch, plan=self.optional_frame("PLAN"), **values, feedback=self._feedback)

    def flown_paths(self) -> gpd.GeoDataFrame | None:
        """Return the layer PATHS with what the parameters state of it, or None if it is not given."""
        return self.as_stated(self.frame("PATHS")) if self.is_given("PATHS") else None
