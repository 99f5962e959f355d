"""Reading an algorithm's mission and planners."""

from __future__ import annotations

from typing import Any

import geopandas as gpd

from ...core.files.planner_files import PlannerChoice, choose_planners
from ...core.flight.layers.stated import with_stated
from ...core.flight.mission import Mission
from ...core.geo.positions import parse_position, positions_of
from ...core.jobs.missions import mission_of
from ...core.planning.planning import PlanOptions
from ...core.values.errors import InputError, blaming
from ...core.values.parameters import flights, kinds, planning
from ...core.values.parameters.mission import mission_parameters
from ...core.values.position import Position
from .layer_inputs import LayerInputs
from .per_drone import AS_RECORDED, FILE_KEYS, each_key, parse_each


class MissionInputs(LayerInputs):
    def mission(self, step: str) -> Mission:
        """Whatever the step does not ask for has its default."""
        return mission_of(self.mission_values(step), self._feedback)

    def mission_values(self, step: str) -> dict[str, Any]:
        """In users' units."""
        parameters = [parameter for parameter in mission_parameters(step) if parameter.key != "launch"]
        values = {each.key: self._for_drones(each) if each.per_drone else self.value(each) for each in parameters}
        return values | {"launch": self.launches()}

    def _for_drones(self, parameter: kinds.Parameter) -> Any:
        """One value for all, or a list. A file or a list takes the place of the one chosen by name."""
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
        given = [key for key in ("LAUNCH", "LAUNCH_TEXT", "LAUNCH_LAYER") if self.is_given(key)]
        if len(given) > 1:
            raise InputError(f"The launch point is given as {' and as '.join(given)}. Clear all but one.", "launch")
        with blaming("launch"):
            if given == ["LAUNCH_LAYER"]:
                return positions_of(self.frame("LAUNCH_LAYER"))
            if given == ["LAUNCH_TEXT"]:
                return [parse_position(self.text("LAUNCH_TEXT"), self._feedback)]
            point = self.position("LAUNCH")
        return None if point is None else [point]

    def as_stated(self, paths: gpd.GeoDataFrame) -> gpd.GeoDataFrame:
        """Return the paths with what the parameters state of them."""
        launch = next(iter(self.launches() or ()), None)
        values = self.values(flights.STATED_VALUES)
        return with_stated(paths, self._feedback, launch=launch, plan=self.optional_frame("PLAN"), **values)

    def planners(self) -> list[PlannerChoice]:
        """Those chosen by name, and those of the user's file."""
        return choose_planners([*self.choices("PLANNERS"), str(self.path("PLANNER_FILE") or "")])

    def plan_options(self) -> PlanOptions:
        return {
            "no_fly": self.zones(),
            "within": self.polygons("WITHIN"),
            "conventions": self.choice("CONVENTIONS"),
            "effort": self.number("EFFORT"),
            "heading_deg": self.value(planning.HEADING_DEG),
        }
