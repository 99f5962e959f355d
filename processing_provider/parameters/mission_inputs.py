"""Reading an algorithm's mission and planners."""

from __future__ import annotations

import math
from typing import Any

from ...core.files.planner_files import PlannerChoice, choose_planners
from ...core.flight.mission import Mission
from ...core.geo.positions import parse_position, positions_of
from ...core.planning.planning import PlanOptions
from ...core.values.errors import InputError, blaming
from ...core.values.parameters import kinds, planning
from ...core.values.parameters.mission import PLANNED_SETTINGS, mission_parameters
from ...core.values.position import Position
from ...core.workflows.missions import mission_of
from .layer_inputs import LayerInputs
from .per_drone import AS_RECORDED, FILE_KEYS, each_key, parse_each


class MissionInputs(LayerInputs):
    def mission(self, step: str) -> Mission:
        """Whatever the step does not ask for has its default."""
        values = self.mission_values(step)
        is_as_planned = self._run.has("AS_PLANNED") and self.flag("AS_PLANNED")
        if step == "plan":
            mission = mission_of(values, self._feedback)
            self._note_short_budget(mission)
            return mission.yielding() if is_as_planned else mission
        if is_as_planned:
            values |= self._sent_unasked(step, values)
        return mission_of(values, self._feedback)

    def _sent_unasked(self, step: str, values: dict[str, Any]) -> dict[str, Any]:
        """What a dialog sends whether or not the user chose it, marked so that it yields to the paths."""
        unasked = {}
        for parameter in mission_parameters(step):
            key = parameter.key
            if key == "pod" and values[key] == parameter.default:
                unasked[key] = parameter.default
            elif key in PLANNED_SETTINGS and parameter.default is not None:
                unasked[key] = kinds.as_default(values[key])
        return unasked

    def _note_short_budget(self, mission: Mission) -> None:
        """A budget in km may end sorties before the battery does. At the default value, that is an oversight."""
        reach_m = max(mission.usable_s(place) for place in range(mission.drones)) * mission.speed_mps
        if math.isinf(reach_m) or mission.budget_m >= reach_m:
            return
        say = self._feedback.warn if mission.budget_m == Mission().budget_m else self._feedback.info
        say(
            f"The budget ends each sortie at {mission.budget_m / 1000:g} km, though a battery may last for up to "
            f"{reach_m / 1000:,.1f} km. Clear the budget to fly all of the battery."
        )

    def mission_values(self, step: str) -> dict[str, Any]:
        """In users' units."""
        parameters = [parameter for parameter in mission_parameters(step) if parameter.key != "launch"]
        values = {each.key: self._for_drones(each) if each.per_drone else self.value(each) for each in parameters}
        return values | {"launch": self.launches()}

    def _for_drones(self, parameter: kinds.Parameter) -> Any:
        """One value for all, or a list. A dialog may send a name unasked, so a file or a list overrules it."""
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

    def planners(self) -> list[PlannerChoice]:
        """Those chosen by name, and those of the user's file."""
        return choose_planners([*self.choices("PLANNERS"), str(self.path("PLANNER_FILE") or "")])

    def plan_options(self) -> PlanOptions:
        return {
            "no_fly": self.polygons("NO_FLY"),
            "within": self.polygons("WITHIN"),
            "conventions": self.choice("CONVENTIONS"),
            "effort": self.number("EFFORT"),
            "heading_deg": self.value(planning.HEADING_DEG),
        }
