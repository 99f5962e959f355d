"""Tell the user where a budget in km and a battery do not end a sortie together."""

from __future__ import annotations

import math
from collections.abc import Sequence

from ..values.aircraft import IDEAL
from ..values.feedback import Feedback
from .mission import Mission
from .resource import Flight, Resource

_ALL_OF_IT = 0.97


def report_budget(mission: Mission, flights: Sequence[Flight], feedback: Feedback) -> None:
    """Point out a given distance that the battery cuts short, or that leaves much of it unused.

    `flights` are those that were planned, if there are any yet.
    """
    by_distance: dict[float, list[int]] = {}
    for index in range(mission.drones):
        if (budget_m := mission.value_for("budget_m", index)) is not None:
            by_distance.setdefault(budget_m, []).append(index)
    for budget_m, indices in by_distance.items():
        names = {mission.name_of(index) for index in indices}
        own_flights = [flight for flight in flights if flight.resource.name in names]
        _report_distance(budget_m, mission.part(indices), own_flights, feedback)


def _report_distance(budget_m: float, mission: Mission, flights: Sequence[Flight], feedback: Feedback) -> None:
    """Compare one distance with the batteries of the drones that are given it."""
    drones = [Resource.of(mission, index) for index in mission.unlike_places]
    batteries_m = [mission.usable_s(index) * drone.speed_mps for index, drone in enumerate(drones)]
    if math.isinf(min(batteries_m)):
        return

    emptied_m = [each.length_m for each in flights if each.duration_s >= _ALL_OF_IT * each.resource.battery_s]
    reach_m = min(batteries_m + emptied_m)
    if reach_m < _ALL_OF_IT * budget_m:
        advice = f"choose the aircraft {IDEAL}, which has no battery" if drones[0].aircraft else "give no battery"
        feedback.warn(
            f"The battery ends a sortie after at most {reach_m / 1000:,.1f} km, before the budget of "
            f"{budget_m / 1000:g} km. To fly the whole distance, {advice}."
        )
    elif budget_m < max(batteries_m) and not emptied_m:
        feedback.info(
            f"The budget ends each sortie at {budget_m / 1000:g} km, though a battery may last for up to "
            f"{max(batteries_m) / 1000:,.1f} km. Give no budget to fly all of the battery."
        )
