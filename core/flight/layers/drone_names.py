"""Work out which drone each feature of a path layer belongs to, and which row of the team that is."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from typing import Any

import geopandas as gpd

from ...values.errors import InputError
from ...values.feedback import Feedback
from ...values.lists import first_few
from ...values.typed_text import name_key
from ..mission import Mission
from .plan_fields import (
    cells_of,
    filled_labels,
    label_of,
)
from .recorded_sights import logged_rows


def with_rows_of_logs(layer: gpd.GeoDataFrame, mission: Mission, feedback: Feedback) -> gpd.GeoDataFrame:
    """Return the layer with the name of a team's row as the drone of each log.

    A log's number only tells the order of the files, so it finds its row by the name of its track or of its file.
    """
    names = [label_of(cell) for cell in cells_of(layer, "drone")]
    logs = [row for row, is_log in enumerate(logged_rows(layer)) if is_log and mission.index_of(names[row]) is None]
    if not logs:
        return layer
    row_names = [mission.name_of(index) for index in range(mission.drones)]
    call_signs = {name: mission.row_of(index).get("call_sign") for index, name in enumerate(row_names)}
    tracks, files = ([label_of(cell) for cell in cells_of(layer, field)] for field in ("name", "source"))
    for row in logs:
        title = f"“{files[row]}”" if files[row] else f"feature {row + 1}"
        name = owner_of_log([tracks[row]], files[row], call_signs)
        if name is None and len(row_names) > 1:
            raise InputError(
                f"Nothing tells which of the team's rows the log {title} belongs to. Put that row's name into the "
                f"file's name, or import the log and write it into the field “drone”: {first_few(row_names, 20)}.",
                "team",
            )
        names[row] = name or row_names[0]
        feedback.info(f"The log {title} counts for {names[row]}.")
    return layer.assign(drone=[name or str(row + 1) for row, name in enumerate(names)])


def owner_of_log(titles: Sequence[str], file: str, call_signs: Mapping[str, str | None]) -> str | None:
    """Return whose name or call sign stands in one of a log's titles, or else in its file's name, or None."""
    signs = list(call_signs.values())
    owners = {sign: name for name, sign in call_signs.items() if sign and signs.count(sign) == 1}
    owners |= {name: name for name in call_signs}
    found = (name_within(text, list(owners)) for text in (*titles, file.rpartition(".")[0]))
    return next((owners[each] for each in found if each is not None), None)


def name_within(text: str, names: Sequence[str]) -> str | None:
    """Return the name whose words stand in a text, or None if there is none or several. A number alone is no name.

    Of “Red” and “Red 2”, the longer counts where both are found.
    """

    def words(of: str) -> str:
        return " " + " ".join(re.findall(r"[^\W_]+", name_key(of))) + " "

    found = [name for name in names if re.search(r"[^\W\d_]", name) and words(name) in words(text)]
    longest = max(found, key=len, default=None)
    return longest if all(words(name) in words(longest or "") for name in found) else None


def names_rows(layer: gpd.GeoDataFrame, mission: Mission) -> bool:
    """Return whether the field `drone` of every feature names a row of the mission's team."""
    names = set(map(label_of, cells_of(layer, "drone")))
    return "drone" in layer and all(mission.index_of(name) is not None for name in names)


def indices_in_mission(names: list[str], mission: Mission, feedback: Feedback) -> dict[str, int]:
    """Return for each of a layer's drones its index in the mission.

    Without a team table, they go by their order. With one, they go by their names, or all by their numbers.
    Those count only the rows of drones, if there are enough.
    """
    if mission.team is None:
        mission.check_team(len(names))
        return {name: index for index, name in enumerate(names)}
    by_name = {name: index for name in names if (index := mission.index_of(name)) is not None}
    if len(by_name) == len(names):
        return by_name
    numbers = [str(index + 1) for index in range(mission.drones)]
    if not by_name and set(names) <= set(numbers):
        on_foot = mission.indices_on_foot
        flying = [index for index in range(mission.drones) if index not in on_foot]
        rows = flying if max(map(int, names)) <= len(flying) else range(mission.drones)
        by_number = {name: rows[int(name) - 1] for name in names}
        pairs = ", ".join(f"{name} is {mission.name_of(index)}" for name, index in by_number.items())
        feedback.info(f"The paths' drones go by the order of the team's rows: {pairs}.")
        return by_number
    unknown = [name for name in names if name not in by_name]
    stranger = next((name for name in unknown if name not in numbers), unknown[0])
    known = first_few(map(mission.name_of, range(mission.drones)), 20)
    raise InputError(
        f"The paths have a drone “{stranger}”, and the team has no row of that name. Add one, or fill the paths' "
        f"field “drone” with the team's names: {known}.",
        "team",
    )


def drone_names(layer: gpd.GeoDataFrame, field: str | None, feedback: Feedback) -> list[str]:
    """Return the name of each feature's drone. Unasked, the field `drone` groups them only if they are sorties.

    They are sorties if the field `sortie` has a number above 1.
    """
    if not field and "drone" in layer and any(label_of(cell) not in ("", "0", "1") for cell in _sorties(layer)):
        field = "drone"
    if not field:
        return _one_name_each(layer, feedback)
    return filled_labels(layer, field, "drone", "choose no field to make each feature a drone")


def _sorties(layer: gpd.GeoDataFrame) -> list[Any]:
    return [cell for cell in cells_of(layer, "sortie") if label_of(cell).isdecimal()]


def _one_name_each(layer: gpd.GeoDataFrame, feedback: Feedback) -> list[str]:
    """Return the values of the field `drone` if it tells all features apart, and else the features' numbers."""
    names = [label_of(value) for value in cells_of(layer, "drone")]
    filled = list(filter(None, names))
    if len(set(filled)) < len(filled):
        feedback.warn(
            "Several features share a value in the field “drone”, but each is scored as a drone of its own. "
            "To fly them one after another, choose that field as the drone field."
        )
    return names if len(set(filled)) == len(names) else [str(number) for number in range(1, len(names) + 1)]
