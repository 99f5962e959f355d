"""A dataclass field can be declared by a parameter, and then gets its default and its check from that."""

from __future__ import annotations

from dataclasses import field, fields, is_dataclass
from functools import cache
from typing import Any

from .kinds import Number, Parameter


def setting(parameter: Parameter) -> Any:
    """Return a field that has the parameter's default, in core's unit, unless it is given a value."""
    return field(default=_in_core_unit(parameter).default, metadata={"parameter": parameter})


def declared(parameter: Parameter) -> Any:
    """Return a field that is None unless it is given a value, because a plan or the aircraft may decide it."""
    return field(default=None, metadata={"parameter": parameter})


def parameters_of(dataclass: Any) -> dict[str, Parameter]:
    """Return the parameter of each declared field by the field's name, also where a subclass narrows its type."""
    found = {
        each.name: each.metadata["parameter"]
        for kind in filter(is_dataclass, reversed(dataclass.__mro__))
        for each in fields(kind)
        if "parameter" in each.metadata
    }
    return {name: parameter if parameter.key else parameter.replace(key=name) for name, parameter in found.items()}


def defaults_of(dataclass: Any) -> dict[str, Any]:
    """Return the default of each declared field's parameter, in core's unit."""
    return {name: _in_core_unit(parameter).default for name, parameter in parameters_of(dataclass).items()}


def check_declared(values: Any) -> None:
    """Check each declared field of a dataclass. None is not given, and a value for each drone becomes a tuple."""
    dataclass: type = type(values)
    for name, parameter in checks_of(dataclass).items():
        value = getattr(values, name)
        if value is None:
            object.__setattr__(values, name, getattr(dataclass, name))
        elif parameter.per_drone and isinstance(value, list | tuple) and value:
            for each in value:
                parameter.check(each, name)
            object.__setattr__(values, name, tuple(value) if len(value) > 1 else value[0])
        else:
            parameter.check(value, name)


@cache
def checks_of(dataclass: type) -> dict[str, Parameter]:
    """Return the parameter that checks each declared field of a dataclass, in core's unit."""
    return {name: _in_core_unit(parameter) for name, parameter in parameters_of(dataclass).items()}


def _in_core_unit(parameter: Parameter) -> Parameter:
    return parameter.in_core_unit() if isinstance(parameter, Number) else parameter
