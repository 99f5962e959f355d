"""All that the sheets tell of."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from ...core.export.settings import ExportSettings
from ...core.flight.notes import WAY_HOME_CROSSES
from ...core.flight.plan import Plan
from ...core.flight.resource import Flight
from ...core.flight.returning import Briefing, ReturnHeights, briefings_of, returns_of
from ...core.flight.violations import Violation, messages_of
from ...core.jobs.exporting import Exported
from ...core.scoring.score import Score
from ...core.values.errors import InputError
from ...core.values.feedback import Feedback
from ...processing_provider.resources import tr
from ..entries import Entry, Setup
from ..state import State


@dataclass(frozen=True, kw_only=True, eq=False)
class Sortie:
    """`flight` is on the map as it was planned, and `flown` has the aircraft and the times of its mission files.

    `place` is its own in the plan, and `owner` its drone's.
    """

    flight: Flight
    flown: Flight
    place: int
    owner: int
    home: ReturnHeights
    briefing: Briefing

    @property
    def number(self) -> int:
        return self.briefing.sortie


@dataclass(frozen=True, kw_only=True, eq=False)
class Tasking:
    """After an export, the sheets give the figures of the files that were `exported`, and that export's `warnings`."""

    entry: Entry
    setup: Setup
    state: State
    settings: ExportSettings | None = None
    folder: Path | None = None
    exported: Exported | None = None
    warnings: Sequence[str] = ()

    @property
    def score(self) -> Score:
        if self.entry.score is None:
            raise InputError(tr("This layer has no lines yet. Draw some, or choose another plan."))
        return self.entry.score

    @property
    def plan(self) -> Plan:
        return self.score.plan

    @property
    def violations(self) -> Sequence[Violation]:
        return self.entry.violations if self.exported is None else self.exported.violations

    @property
    def all_warnings(self) -> list[str]:
        """Without those that the sheets word for each sortie themselves."""
        own = self._returns[1] if self.exported is None else self.warnings
        worded = messages_of(self.violations)
        warnings = dict.fromkeys([*own, *self.setup.scenario.origin.warnings])
        return [text for text in warnings if not text.startswith(WAY_HOME_CROSSES) and text not in worded]

    @cached_property
    def sorties(self) -> list[Sortie]:
        if self.exported is None:
            flown, returns = self.plan, self._returns[0]
            briefings = briefings_of(flown, returns)
        else:
            flown, returns, briefings = self.exported.plan, self.exported.returns, self.exported.briefings
        return [
            Sortie(
                flight=flight,
                flown=flown.flights[place],
                place=place,
                owner=int(self.plan.owners[place]),
                home=returns[place],
                briefing=briefings[place],
            )
            for place, flight in enumerate(self.plan.flights)
        ]

    @cached_property
    def _returns(self) -> tuple[list[ReturnHeights], list[str]]:
        """With the warnings about them."""
        warnings: list[str] = []
        return returns_of(self.plan, self.score.landscape, Feedback(warn=warnings.append)), warnings
