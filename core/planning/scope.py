"""What is left of a search is planned where and how its first plan was, unless the user asks otherwise."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import pandas as pd
import shapely

from ..flight.layers.plan_fields import HEADING, OVERLAP, SIZE, WITHIN, numbers_of
from ..flight.layers.plan_scope import polygons_in, scope_cells
from ..flight.plan import Plan
from ..probability.scenario import Scenario
from ..values.errors import InputError, blaming


@dataclass(frozen=True, kw_only=True, eq=False)
class Scope:
    """A planner keeps `within` polygons in `crs` and to a `size`, with tracks of this `overlap` and heading.

    The fields that are `recorded` were not given again, and are the plan's own.
    """

    crs: str
    within: shapely.Geometry | None
    size: str | None
    overlap: float
    heading_deg: float | None
    recorded: tuple[str, ...]

    @classmethod
    def of(cls, plan: Plan, within: shapely.Geometry | None, anywhere: bool, size: str | None, overlap: float) -> Scope:
        """Return what is given, and for all else what the plan records."""
        if anywhere and within is not None:
            raise InputError("The search cannot be both anywhere and within polygons. Leave one out.", "anywhere")
        is_given = {WITHIN: anywhere or within is not None, SIZE: size is not None, OVERLAP: overlap > 0}
        own = {name: cell for name, cell in plan.scope.items() if not is_given.get(name)}
        with blaming("paths"):
            numbers = {name: numbers_of(pd.DataFrame([own]), name).item() for name in (OVERLAP, HEADING) if name in own}
        return cls(
            crs=plan.crs,
            within=polygons_in(own[WITHIN], plan.crs) if WITHIN in own else within,
            size=own.get(SIZE, size),
            overlap=numbers.get(OVERLAP, overlap),
            heading_deg=numbers.get(HEADING),
            recorded=tuple(own),
        )

    @property
    def cells(self) -> dict[str, Any]:
        """Return what a plan's layer records of it."""
        return scope_cells(self.crs, self.within, self.size, self.overlap, self.heading_deg)

    def describe(self, scenario: Scenario) -> list[str]:
        """Return a line with what is kept from the plan, or none. A clue may have left little inside its polygons."""
        words = {SIZE: f"the size {self.size}", OVERLAP: f"{self.overlap:.0%} overlap", HEADING: "its heading"}
        if WITHIN in self.recorded:
            inside = scenario.probability[shapely.intersects_xy(self.within, *scenario.grid.centre_axes())].sum()
            words[WITHIN] = f"within its polygons, which hold {inside / scenario.total:.0%} of what the map has left"
        return [f"As in the plan: {', '.join(map(words.__getitem__, self.recorded))}."] if self.recorded else []
