"""What a log says where a budget in km and a battery do not end a sortie together."""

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
    drones = [Resource.of(mission, place) for place in mission.unlike_places]
    budget_m = mission.budget_m
    batteries_m = [mission.usable_s(place) * drone.speed_mps for place, drone in enumerate(drones)]
    if budget_m is None or math.isinf(min(batteries_m)):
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
