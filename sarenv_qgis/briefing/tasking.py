"""All that the sheets tell of."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

import shapely

from ...core.flight.drone import Flight
from ...core.flight.export_settings import ExportSettings
from ...core.flight.flight_notes import WAY_HOME_CROSSES
from ...core.flight.plan import Plan
from ...core.flight.returning import Return, returns_of
from ...core.scoring.score import Score
from ...core.values.errors import InputError
from ...core.values.feedback import Feedback
from ...processing_provider.resources import tr
from ..entries import Entry, Stage
from ..state import State


@dataclass(frozen=True, kw_only=True, eq=False)
class Sortie:
    """`place` is its own in the plan, and `owner` its drone's. Heights are above the launch point.

    A drone has one return height and one height limit for all its sorties.
    """

    flight: Flight
    place: int
    owner: int
    number: int
    home: Return
    return_m: int
    limit_m: float


@dataclass(frozen=True, kw_only=True, eq=False)
class Tasking:
    """After an export, `files` has the names of each drone's and sortie's, and `warnings` are the export's."""

    entry: Entry
    stage: Stage
    state: State
    settings: ExportSettings | None = None
    folder: Path | None = None
    files: Mapping[tuple[str, int], Sequence[str]] = field(default_factory=dict)
    warnings: Sequence[str] = ()

    @property
    def score(self) -> Score:
        if self.entry.score is None:
            raise InputError(tr("This layer has no lines yet. Draw some, or choose another plan."))
        return self.entry.score

    @cached_property
    def plan(self) -> Plan:
        """With the dock's zones beside its own."""
        zones = [each for each in (self.score.plan.zones, self.stage.no_fly) if each is not None]
        return replace(self.score.plan, zones=shapely.union_all(zones) if zones else None)

    @property
    def all_warnings(self) -> list[str]:
        """Without those that the sheets word for each sortie themselves."""
        warnings = dict.fromkeys([*self._returns[1], *self.warnings, *self.stage.scenario.origin.warnings])
        return [text for text in warnings if not text.startswith(WAY_HOME_CROSSES)]

    @cached_property
    def sorties(self) -> list[Sortie]:
        plan = self.plan
        returns, _ = self._returns
        sorties = []
        for place, (flight, number, owner) in enumerate(
            zip(plan.flights, plan.sortie_numbers, plan.owners.tolist(), strict=True)
        ):
            own = [each for each, its_owner in zip(returns, plan.owners, strict=True) if its_owner == owner]
            return_m = math.ceil(max(each.return_m for each in own))
            limit_m = max(each.height_limit_m for each in own)
            if flight.drone.max_height_m is not None and return_m <= flight.drone.max_height_m:
                limit_m = min(limit_m, flight.drone.max_height_m)
            sorties.append(
                Sortie(
                    flight=flight,
                    place=place,
                    owner=owner,
                    number=number,
                    home=returns[place],
                    return_m=return_m,
                    limit_m=limit_m,
                )
            )
        return sorties

    @cached_property
    def _returns(self) -> tuple[list[Return], list[str]]:
        """With the warnings about them."""
        warnings: list[str] = []
        return returns_of(self.plan, self.score.landscape, Feedback(warn=warnings.append)), warnings
