"""What follows from a parameter's declaration."""

import pickle
import subprocess
import sys
from dataclasses import dataclass

import pytest

from qsarenv.core import InputError, Mission
from qsarenv.core.values.parameters.fields import check_declared, declared
from qsarenv.core.values.parameters.kinds import Choice, as_default, as_given, is_given


@pytest.mark.parametrize(
    ("key", "advice"),
    [("altitude", "altitude_m"), ("budget_m", "Did you mean budget_km"), ("out", "Its parameters are: drones, ")],
)
def test_an_unknown_key_is_refused_with_the_near_ones(key, advice):
    with pytest.raises(InputError, match=f"no parameter “{key}”.*{advice}"):
        Mission.from_user_units({"drones": 2, key: 60})


def test_users_units_become_metres_and_seconds():
    mission = Mission.from_user_units({"budget_km": 2.5, "horizon_min": 30, "turnaround_min": 1.5})
    assert (mission.budget_m, mission.horizon_s, mission.turnaround_s) == (2500, 1800, 90)


@pytest.mark.parametrize(("reserve", "budget_m"), [({}, 2400), ({"reserve_percent": 50}, 1500)])
def test_a_battery_takes_the_budgets_place(reserve, budget_m):
    mission = Mission.from_user_units({"budget_km": 9, "battery_min": 10, "speed_mps": 5, **reserve})
    assert mission.budget_m == pytest.approx(budget_m)


def test_a_range_is_stated_in_the_unit_of_the_value():
    with pytest.raises(InputError, match=r"is 6,000 km\. Give a value above 0 km and at most 5,000 km"):
        Mission.from_user_units({"budget_km": 6000})
    with pytest.raises(InputError, match=r"is 6,000,000 m\. Give a value above 0 m and at most 5,000,000 m"):
        Mission(aircraft="ideal", budget_m=6e6)


def test_yielding_and_insisting_change_only_what_a_plan_is_made_with():
    mission = Mission(aircraft="ideal", altitude_m=60, pod=0.5)
    assert (mission.yielding().altitude_m, is_given(mission.yielding().altitude_m)) == (60, False)
    assert is_given(mission.yielding().pod)
    assert (is_given(mission.speed_mps), is_given(mission.insisting().speed_mps)) == (False, True)
    assert not is_given(Mission(aircraft="ideal").insisting().pod)


def test_a_choice_is_checked_and_knows_whether_it_was_given():
    @dataclass
    class Payload:
        lamp_colour: str = declared(Choice(choices=("white", "red"), default="white"))

    default = pickle.loads(pickle.dumps(Payload().lamp_colour))
    assert (default, is_given(default), is_given(as_given(default))) == ("white", False, True)
    assert not is_given(as_default("red"))
    with pytest.raises(InputError, match=r"no lamp colour “blue”\. Choose one of: white, red"):
        check_declared(Payload("blue"))


def test_the_table_loads_on_the_standard_library():
    script = "import sys, qsarenv.core.cli.catalogue; sys.exit(bool({'numpy', 'qgis', 'shapely'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0
