"""Check the rows of a team, each of which has the name and the own settings of one resource."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from os import PathLike
from typing import Any

from ..values.cameras import FOOT, as_camera
from ..values.checks import check_choice, check_keys
from ..values.errors import InputError
from ..values.limits import MAX_DRONES
from ..values.parameters.fields import checks_of
from ..values.parameters.mission import COLUMNS
from ..values.parameters.team import TeamSettings
from ..values.position import text_or_position
from ..values.typed_text import name_key, with_plain_spaces

KINDS = ("drone", FOOT)
OTHER_COLUMNS = ("name", "kind", "batteries")
"""A team has these columns beside the settings. `batteries` is the field's word for the setting `sorties`."""

_LONGEST_NAME = 40
_NOT_ON_FOOT = ("aircraft", "altitude_m", "fov_deg", "battery_min")


def checked_rows(rows: Iterable[Mapping[str, Any]]) -> tuple[dict[str, Any], ...]:
    """Return a team's rows with a name each, and otherwise only the settings that they give."""
    if isinstance(rows, str | PathLike | Mapping) or hasattr(rows, "columns") or not isinstance(rows, Iterable):
        raise InputError("A team is a list of rows. Read a file or a frame with read_team.", "team")
    listed = list(rows)
    if not 1 <= len(listed) <= MAX_DRONES:
        raise InputError(f"The team has {len(listed):,} rows. Give it from 1 to {MAX_DRONES:,}.", "team")
    checked: dict[str, dict[str, Any]] = {}
    for number, row in enumerate(listed, start=1):
        if not isinstance(row, Mapping):
            raise InputError(f"Row {number} of the team is no dictionary. Give each as its settings by name.", "team")
        name = with_plain_spaces(str("" if row.get("name") is None else row["name"])).strip() or str(number)
        if len(name) > _LONGEST_NAME or not name.isprintable():
            raise InputError(
                f"The name in row {number} of the team is not one line of up to {_LONGEST_NAME} letters. Shorten it.",
                "team",
            )
        if name_key(name) in checked:
            raise InputError(f"Two rows of the team are called “{name}”. Rename one.", "team")
        with naming_row(name):
            checked[name_key(name)] = {"name": name, **_settings(row)}
    return tuple(checked.values())


@contextmanager
def naming_row(name: str) -> Iterator[None]:
    """Put a resource's name before the message of an `InputError`, and blame the team for it."""
    try:
        yield
    except InputError as error:
        raise InputError(f"“{name}” in the team: {error}", "team") from None


def _settings(row: Mapping[str, Any]) -> dict[str, Any]:
    """Return the checked settings of a row, by the names of `Mission`'s fields."""
    check_keys(row, [*OTHER_COLUMNS, *COLUMNS], "A row")
    settings = {key: value for key, value in row.items() if value is not None and key != "name"}
    if "batteries" in settings and settings.setdefault("sorties", settings["batteries"]) != settings.pop("batteries"):
        raise InputError("The numbers of batteries and of sorties differ. A sortie is one battery, so give only one.")
    if "camera" in settings:
        settings["camera"] = as_camera(settings["camera"])
    if "launch" in settings:
        settings["launch"] = text_or_position(settings["launch"])
    _apply_kind(settings)
    for name, value in settings.items():
        checks_of(TeamSettings)[name].check(value, name)
    return settings


def _apply_kind(settings: dict[str, Any]) -> None:
    """Replace a row's `kind` by the sweep of a team on foot, where it is one. Refuse what such a team cannot have."""
    kind = settings.pop("kind", None)
    if kind is not None:
        check_choice(kind, KINDS, "kind", "kind")
    if kind == FOOT:
        settings.setdefault("camera", as_camera(FOOT))
    is_on_foot = "camera" in settings and settings["camera"].is_on_foot
    if kind is not None and is_on_foot != (kind == FOOT):
        raise InputError(f"The kind {kind} does not go with the camera {settings['camera'].name}. Change one.")
    if is_on_foot and (stray := [name for name in _NOT_ON_FOOT if name in settings]):
        raise InputError(f"A team on foot has no {stray[0]}. Leave that cell empty.")
