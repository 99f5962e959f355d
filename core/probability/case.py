"""A case holds what is known of the missing person, beyond the IPP and the profile."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from datetime import datetime
from typing import Any

from ..values.checks import check_kind, check_number
from ..values.clock_times import moment_text, stored_moment
from ..values.errors import InputError
from ..values.feedback import Feedback
from ..values.limits import MAX_HYPOTHESES
from ..values.parameters import case
from ..values.parameters.fields import check_declared, setting
from .hypothesis import Hypothesis, hypothesis_of_record, hypothesis_record
from .last_seen import TimeMissing

_SHARE_OF_UNRATED_CLUES = 0.5
_SAME_PLACE_DEG = 1e-5


@dataclass(frozen=True, kw_only=True)
class Case:
    """A case holds the direction of travel, the clues and hypotheses, and the time missing.

    `hypotheses` include the clues. `terrain` and `climate` choose the profiles of their subjects. `height_span_m` is
    that of the ground near the IPP, if the terrain class was told from it. `last_seen` is the moment from which the
    time missing was counted, if it was.
    """

    direction_deg: float | None = setting(case.DIRECTION_DEG)
    direction_confidence: float = setting(case.DIRECTION_CONFIDENCE)
    hypotheses: tuple[Hypothesis, ...] = ()
    hours_missing: float | None = setting(case.HOURS_MISSING)
    last_seen: datetime | None = None
    cut_at_reach: bool = False
    terrain: str | None = None
    climate: str | None = None
    height_span_m: float | None = None

    def __post_init__(self) -> None:
        check_declared(self)
        if self.height_span_m is not None:
            check_number(self.height_span_m, "The span of the heights", "terrain", at_least=0)
        if self.direction_deg is None and self.direction_confidence != 1:
            raise InputError("A confidence is given, but no direction of travel. Give one.", "direction_deg")
        if self.cut_at_reach and self.hours_missing is None:
            raise InputError("The map is to be cut, but the time missing is not given. Give it.", "hours_missing")
        for each in self.hypotheses:
            check_kind(each, Hypothesis, "hypotheses", "Give a list of them.")
        if len(self.hypotheses) > MAX_HYPOTHESES:
            raise InputError(
                f"There are {len(self.hypotheses):,} clues and hypotheses, and the limit is {MAX_HYPOTHESES}. Choose "
                "only the features that you mean.",
                self.hypotheses[-1].parameter,
            )
        if self.hypotheses and not any(self.weights):
            raise InputError(
                "Every weight and confidence is 0, so none would count. Give a chance above 0, such as 0.3.",
                self.hypotheses[0].parameter,
            )
        object.__setattr__(self, "hypotheses", tuple(sorted(self.hypotheses, key=lambda each: each.is_clue)))

    @property
    def shapes_the_map(self) -> bool:
        """Return whether the case moves any probability."""
        return self.direction_deg is not None or bool(self.hypotheses)

    @property
    def weights(self) -> list[float]:
        """Return the weight that each hypothesis is given."""
        return weights_of(self.hypotheses)

    @property
    def shares(self) -> list[float]:
        """Return the chance that each hypothesis has on the map, which is the figure to show."""
        return shares_of(self.hypotheses)

    def with_additions(
        self, hypotheses: Sequence[Hypothesis], missing: TimeMissing, cut_at_reach: bool, feedback: Feedback
    ) -> Case:
        """Return the case with more hypotheses, and with any new time missing.

        A hypothesis at the place of another replaces it, or removes it if its weight is 0.
        """
        kept = list(self.hypotheses)
        added = []
        for new in hypotheses:
            same = [old for old in kept if old.is_clue == new.is_clue and _is_same_hypothesis(old, new)]
            if same:
                kept.remove(same[0])
                outcome = "removed" if new.weight == 0 else "replaced"
                feedback.info(f"The earlier {'clue' if new.is_clue else 'hypothesis'} at {new.position} is {outcome}.")
            elif new.weight == 0:
                feedback.warn(
                    f"No earlier {'clue' if new.is_clue else 'hypothesis'} matches the one at {new.position}, so its "
                    "chance of 0 removes none. Give the place as the log lists it."
                )
            if not (same and new.weight == 0):
                added.append(new)
        changed = replace(self, hypotheses=(*kept, *added))
        if missing.hours is None:
            return replace(changed, cut_at_reach=self.cut_at_reach or cut_at_reach)
        if self.cut_at_reach and not cut_at_reach:
            feedback.warn("The map is no longer cut at the reach. To cut it at the new time, ask for that again.")
        return replace(changed, hours_missing=missing.hours, last_seen=missing.last_seen, cut_at_reach=cut_at_reach)

    def with_direction(self, direction_deg: float | None, confidence: float | None, feedback: Feedback) -> Case:
        """Return the case with any new direction of travel, which replaces the earlier one.

        A confidence of 0 removes the earlier direction.
        """
        if direction_deg is None:
            # Any other confidence than 1 is refused without a direction. Saved models hold 1, although nobody typed it.
            if confidence is not None and confidence != self.direction_confidence:
                feedback.warn(
                    f"A confidence is given, but no direction of travel, so the map's keeps its "
                    f"{self.direction_confidence:.0%}. To change that, give the direction again."
                )
            return self
        if self.direction_deg is not None:
            outcome = "removed" if confidence == 0 else "replaced"
            feedback.info(f"The earlier direction of travel, {self.direction_deg:g}°, is {outcome}.")
        elif confidence == 0:
            feedback.warn("The map has no direction of travel, so the confidence of 0 removes none.")
        if confidence == 0:
            return replace(self, direction_deg=None, direction_confidence=1.0)
        return replace(self, direction_deg=direction_deg, direction_confidence=confidence or 1.0)

    def record(self) -> dict[str, Any]:
        """Return the case as plain values for JSON, but for the span of the heights, which is stored beside them."""
        names = [each.name for each in fields(self) if each.name not in ("height_span_m", "last_seen")]
        values = {name: getattr(self, name) for name in names}
        if self.last_seen is not None:
            values["last_seen"] = moment_text(self.last_seen)
        return values | {"hypotheses": [hypothesis_record(each) for each in self.hypotheses]}

    @classmethod
    def from_record(cls, record: dict[str, Any]) -> Case:
        """Return the case that `record` wrote."""
        hypotheses = tuple(map(hypothesis_of_record, record.get("hypotheses", ())))
        values: dict[str, Any] = record | {"hypotheses": hypotheses}
        if "last_seen" in record:
            values["last_seen"] = stored_moment(record["last_seen"])
            if values["last_seen"] is None or record.get("hours_missing") is None:
                raise ValueError(f"last_seen is {record['last_seen']}")
        return cls(**values)


def weights_of(hypotheses: Sequence[Hypothesis]) -> list[float]:
    """Return the weight of each hypothesis. The clues that have no confidence share a half."""
    unrated = sum(each.weight is None for each in hypotheses)
    return [_SHARE_OF_UNRATED_CLUES / unrated if each.weight is None else each.weight for each in hypotheses]


def shares_of(hypotheses: Sequence[Hypothesis]) -> list[float]:
    """Return the chance of each hypothesis: its weight, scaled down if all add up to more than 1."""
    weights = weights_of(hypotheses)
    return [weight / max(sum(weights), 1) for weight in weights]


def _is_same_hypothesis(old: Hypothesis, new: Hypothesis) -> bool:
    """Return whether a hypothesis stands for an earlier one. Another subject or direction makes it a new one."""
    is_alike = old.is_clue or (old.subject, old.direction_deg) == (new.subject, new.direction_deg)
    return is_alike and bool(old.place.equals_exact(new.place, _SAME_PLACE_DEG))
