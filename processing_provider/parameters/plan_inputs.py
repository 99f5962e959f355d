"""An algorithm's planners, and what they plan on and keep to, are read here."""

from __future__ import annotations

from dataclasses import replace

from ...core import Scenario
from ...core.files.planner_files import PlannerChoice, choose_planners
from ...core.planning.planning import PlanOptions
from ...core.values.feedback import Feedback
from ...core.values.parameters import planning
from .map_inputs import MapInputs


class PlanInputs(MapInputs):
    """These methods read the parameters of the algorithms that plan."""

    def scenario_to_plan_on(self, feedback: Feedback) -> Scenario:
        """Return the scenario, with any layer FEATURES as its features."""
        scenario = self.scenario(feedback)
        return replace(scenario, feature_source=self.frame("FEATURES")) if self.is_given("FEATURES") else scenario

    def planners(self) -> list[PlannerChoice]:
        """Return the planners that are chosen by name, and those of the user's file."""
        return choose_planners([*self.choices("PLANNERS"), str(self.path("PLANNER_FILE") or "")])

    def plan_options(self) -> PlanOptions:
        return {
            "no_fly": self.zones(),
            "within": self.polygons("WITHIN"),
            "conventions": self.choice("CONVENTIONS"),
            "effort": self.number("EFFORT"),
            "heading_deg": self.value(planning.HEADING_DEG),
        }
