"""An algorithm also takes a mission's parameter as one value for each drone, or from a table of equipment."""

from __future__ import annotations

from collections.abc import Iterator

from ...core.values.errors import InputError
from ...core.values.parameters import kinds
from ...core.values.parameters.maps import TABLES
from ..resources import tr
from .definitions import Parameter, advanced, file, text, title_of

FILE_KEYS = {"aircraft": "AIRCRAFT_FILE", "camera": "CAMERA_FILE"}
"""Each parameter that may come from a table has a key that takes the file."""
_EXAMPLES = {"aircraft": "M3T; M30T", "camera": "M3T-thermal; M3T-wide"}
AS_RECORDED = "as the paths record it"
"""In a step that takes paths, this default stands for no aircraft. Saved models hold it."""


def each_key(key: str) -> str:
    """Return the key that takes a parameter's value for each drone."""
    return f"{key.upper()}_EACH"


def further_definitions(parameter: kinds.Parameter) -> Iterator[Parameter]:
    """Yield the definitions that follow a parameter's own, which `Inputs.mission` reads."""
    if parameter.key in FILE_KEYS:
        yield advanced(_own_table(parameter.key))
    if parameter.per_drone:
        title = tr("{}, for each drone").format(title_of(parameter))
        yield advanced(text(each_key(parameter.key), title, _help_for_each(parameter.key)))


def _own_table(key: str) -> Parameter:
    """Return the parameter that takes a table of the user's own aircraft or cameras."""
    title = tr("Own aircraft") if key == "aircraft" else tr("Own camera")
    help = tr(
        "In place of the one chosen by name: a table like the presets'. If it lists several, add |NAME after the "
        "file's name."
    )
    return file(FILE_KEYS[key], title, tr(TABLES), help)


def _help_for_each(key: str) -> str:
    """Return the help of the parameter that takes a value for each drone."""
    if key not in FILE_KEYS:
        return tr("In place of one value for all: a number for each drone in order, separated by semicolons.")
    return tr(
        "In place of the one chosen by name: a name, FILE or FILE|NAME for each drone in order, separated by "
        "semicolons, such as {}."
    ).format(_EXAMPLES[key])


def parse_each(parameter: kinds.Parameter, typed: str) -> list[str] | list[float]:
    """Return the values between the semicolons."""
    key = each_key(parameter.key)
    items = [item.strip() for item in typed.removesuffix(";").split(";")]
    if "" in items:
        raise InputError(f"The value of drone {items.index('') + 1} is missing. Give one for each drone.", key)
    if isinstance(parameter, kinds.Number):
        return [_number(item, key) for item in items]
    return items


def _number(item: str, key: str) -> float:
    """Return one drone's value as a number."""
    try:
        return float(item)
    except ValueError:
        raise InputError(
            f"“{item}” is not a number. Use decimal points, and semicolons between the drones, as in 2.5; 4.", key
        ) from None
