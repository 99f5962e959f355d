"""What is declared about a parameter."""

from __future__ import annotations

from dataclasses import dataclass, field, fields
from typing import Any

from ..checks import check_number


class Default(float):
    """A number that the user did not give. It yields to what a plan records, and is otherwise like any other."""


def is_given(value: object) -> bool:
    return value is not None and not isinstance(value, Default)


@dataclass(frozen=True, kw_only=True)
class Number:
    """`noun` starts a message about a value outside the bounds."""

    noun: str
    default: float | None = None
    unit: str = ""
    above: float | None = None
    at_least: float | None = None
    below: float | None = None
    at_most: float | None = None

    def check(self, value: float | None, key: str) -> None:
        if value is not None or self.default is not None:
            bounds = {name: getattr(self, name) for name in ("above", "at_least", "below", "at_most")}
            check_number(value, self.noun, key, unit=self.unit, **bounds)  # type: ignore[arg-type]


def declared(parameter: Number) -> Any:
    """A dataclass field with the parameter's default, which `check_declared` checks."""
    default = None if parameter.default is None else Default(parameter.default)
    return field(default=default, metadata={"parameter": parameter})


def check_declared(values: Any) -> None:
    """Check each declared field of a dataclass."""
    for each in fields(values):
        if parameter := each.metadata.get("parameter"):
            parameter.check(getattr(values, each.name), each.name)
