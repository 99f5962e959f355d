"""Dataclass fields that are declared by a parameter, and get their default and their check from it."""

from __future__ import annotations

from dataclasses import field, fields
from functools import cache
from typing import Any

from .kinds import Count, Number, Parameter, as_default


def setting(parameter: Parameter) -> Any:
    """A field with the parameter's default, in core's unit."""
    return field(default=_in_core_unit(parameter).default, metadata={"parameter": parameter})


def declared(parameter: Parameter) -> Any:
    """A field of a mission: a `setting` whose default is marked as not given. A count stays a plain int."""
    if isinstance(parameter, Count):
        return setting(parameter)
    return setting(parameter.but(default=as_default(parameter.default)))


def parameters_of(dataclass: Any) -> dict[str, Parameter]:
    """The parameter of each declared field, by the field's name."""
    found = {each.name: each.metadata["parameter"] for each in fields(dataclass) if "parameter" in each.metadata}
    return {name: parameter if parameter.key else parameter.but(key=name) for name, parameter in found.items()}


def check_declared(values: Any) -> None:
    """Check each declared field of a dataclass. A list with a value for each drone becomes a tuple."""
    dataclass: type = type(values)
    for name, parameter in _checks_of(dataclass).items():
        value = getattr(values, name)
        if parameter.per_drone and isinstance(value, list | tuple) and value:
            for each in value:
                parameter.check(each, name)
            object.__setattr__(values, name, tuple(value) if len(value) > 1 else value[0])
        else:
            parameter.check(value, name)


@cache
def _checks_of(dataclass: type) -> dict[str, Parameter]:
    return {name: _in_core_unit(parameter) for name, parameter in parameters_of(dataclass).items()}


def _in_core_unit(parameter: Parameter) -> Parameter:
    return parameter.in_core_unit() if isinstance(parameter, Number) else parameter
