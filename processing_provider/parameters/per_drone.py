"""The further ways to give a mission's parameter in an algorithm: one value for each drone, and a table of aircraft."""

from __future__ import annotations

from collections.abc import Iterator

from ...core.values.errors import InputError
from ...core.values.parameters import kinds
from ...core.values.parameters.maps import TABLES
from ..resources import tr
from .definitions import Parameter, advanced, file, text
from .table import title_of

AIRCRAFT_FILE = "AIRCRAFT_FILE"
AS_RECORDED = "as the paths record it"
"""A choice of aircraft that is the same as none."""


def each_key(key: str) -> str:
    return f"{key.upper()}_EACH"


def further_definitions(parameter: kinds.Parameter) -> Iterator[Parameter]:
    """Those that follow the parameter's own. `Inputs.mission_values` reads them."""
    if parameter.key == "aircraft":
        help = tr(
            "In place of the aircraft chosen by name: a table like the presets'. If it lists several, add |NAME after "
            "the file's name."
        )
        yield advanced(file(AIRCRAFT_FILE, tr("Own aircraft"), tr(TABLES), help))
        help = tr(
            "In place of the aircraft chosen by name: a name, FILE or FILE|NAME for each drone in order, separated by "
            "semicolons, such as M3T; M30T."
        )
    else:
        help = tr("In place of one value for all: a number for each drone in order, separated by semicolons.")
    if parameter.per_drone:
        yield advanced(text(each_key(parameter.key), tr("{}, for each drone").format(title_of(parameter)), help))


def parse_each(parameter: kinds.Parameter, typed: str) -> list[str] | list[float]:
    """The values between the semicolons."""
    key = each_key(parameter.key)
    items = [item.strip() for item in typed.removesuffix(";").split(";")]
    if "" in items:
        raise InputError(f"The value of drone {items.index('') + 1} is missing. Give one for each drone.", key)
    if isinstance(parameter, kinds.Number):
        return [_number(item, key) for item in items]
    return items


def _number(item: str, key: str) -> float:
    try:
        return float(item)
    except ValueError:
        raise InputError(
            f"“{item}” is not a number. Use decimal points, and semicolons between the drones, as in 2.5; 4.", key
        ) from None
