"""Which missions a search in steps can fly, and which account it keeps of each."""

from __future__ import annotations

from collections.abc import Sequence

from ..flight.mission import Mission
from ..flight.resource import Resource, check_plannable
from ..probability.scenario import Scenario
from ..sensing.disc import Disc
from ..sensing.searched import earlier_sweeps
from ..sensing.sweeps import sensor_of
from ..sensing.tiling import Tiling
from ..values.errors import InputError
from .ledger import Ledger
from .sure_ledger import SureLedger
from .window_ledger import WindowLedger


def check_mission(mission: Mission, team: Sequence[Resource], scenario: Scenario) -> None:
    """Refuse what `plan_paths` would honour, and a search in steps would not."""
    if any(each.sorties > 1 for each in team):
        raise InputError(
            "A search in steps flies one sortie for each drone. For the next, update the scenario with its paths and "
            "start another.",
            "sorties",
        )
    if mission.auto_altitude:
        raise InputError("A search in steps does not choose the altitude. Give it in metres.", "altitude_m")
    for name in ("max_height_m", "max_range_m"):
        if any(getattr(each, name) is not None for each in team):
            raise InputError(f"A search in steps does not keep to {name}. Leave it out, or use plan_paths.", name)
    check_plannable(team)
    for resource in team:
        resource.check_ceiling(scenario.landscape)


def ledger_for(scenario: Scenario, mission: Mission, drones: Sequence[Resource]) -> Ledger:
    """On the tiling that `score_paths` uses."""
    sensors = [sensor_of(drone) for drone in drones]
    earlier = [sweep.sensor for sweep in earlier_sweeps(scenario)]
    tiling = Tiling.fitting(scenario.landscape, min(sensor.tile_m for sensor in (*sensors, *earlier)))
    _check_budgets(drones, tiling)
    disc = sensors[0]
    is_plain = len(set(sensors)) == 1 and not earlier and all(drone.clock.is_even for drone in drones)
    if is_plain and isinstance(disc, Disc) and disc.is_sure:
        return SureLedger(scenario, mission, tiling, disc)
    return WindowLedger(scenario, mission, tiling, sensors)


def _check_budgets(drones: Sequence[Resource], tiling: Tiling) -> None:
    """Refuse a team that could fly more than can be scored."""
    budgets_m: dict[Disc, float] = {}
    for drone in drones:
        if isinstance(disc := sensor_of(drone), Disc):
            budgets_m[disc] = budgets_m.get(disc, 0) + drone.budget_m
    for disc, budget_m in budgets_m.items():
        if budget_m > disc.longest_m(tiling):
            raise InputError(
                f"The drones may fly {budget_m / 1000:,.0f} km in all; with this footprint and cell size, "
                f"{disc.longest_m(tiling) / 1000:,.0f} km can be scored. Lower the budget.",
                "budget_m",
            )
