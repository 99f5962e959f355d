"""What follows from a parameter's declaration."""

import subprocess
import sys
from dataclasses import dataclass

import pytest

from qsarenv.core import InputError, Mission
from qsarenv.core.flight.resource import Resource
from qsarenv.core.jobs.missions import mission_of
from qsarenv.core.values.feedback import SILENT
from qsarenv.core.values.parameters.fields import check_declared, declared
from qsarenv.core.values.parameters.kinds import Areas, Choice, Number
from support.osm import map_of


@pytest.mark.parametrize(
    ("key", "advice"),
    [("altitude", "altitude_m"), ("budget_m", "Did you mean budget_km"), ("out", "Its parameters are: drones, ")],
)
def test_an_unknown_key_is_refused_with_the_near_ones(key, advice):
    with pytest.raises(InputError, match=f"no parameter “{key}”.*{advice}"):
        mission_of({"drones": 2, key: 60}, SILENT)


def test_users_units_become_metres_and_seconds():
    mission = mission_of({"budget_km": 2.5, "horizon_min": 30, "turnaround_min": 1.5}, SILENT)
    assert (mission.budget_m, mission.horizon_s, mission.turnaround_s) == (2500, 1800, 90)


@pytest.mark.parametrize(
    ("given", "budget_m"),
    [({}, 2400), ({"reserve_percent": 50}, 1500), ({"budget_km": 9}, 2400), ({"budget_km": 2}, 2000)],
)
@pytest.mark.parametrize("aircraft", ["ideal", None])
def test_a_sortie_ends_with_its_battery_or_its_budget_whichever_is_less(aircraft, given, budget_m):
    mission = mission_of({"aircraft": aircraft, "battery_min": 10, "speed_mps": 5, **given}, SILENT)
    assert Resource.of(mission).budget_m == pytest.approx(budget_m)


def test_a_range_is_stated_in_the_unit_of_the_value():
    with pytest.raises(InputError, match=r"is 6,000 km\. Give a value above 0 km and at most 5,000 km"):
        mission_of({"budget_km": 6000}, SILENT)
    with pytest.raises(InputError, match=r"is 6,000,000 m\. Give a value above 0 m and at most 5,000,000 m"):
        Mission(budget_m=6e6)


def test_a_value_that_equals_the_default_is_still_given():
    unset, typed = Mission(), Mission(altitude_m=80, speed_mps=10, ceiling_m=120)
    assert (unset.altitude_m, unset.speed_mps, unset.ceiling_m) == (None, None, None)
    assert typed != unset
    assert typed.with_defaults() == unset.with_defaults()
    assert Resource.of(unset).assumed - Resource.of(typed).assumed == {"altitude_m", "speed_mps", "ceiling_m"}


@pytest.mark.parametrize(
    ("given", "filled_in"),
    [
        ({}, ("M3T", "M3T-thermal", None, 120, 20, True)),
        ({"fov_deg": 45}, ("M3T", None, 45, 120, 20, True)),
        ({"aircraft": "ideal"}, ("ideal", None, 45, None, 0, False)),
    ],
)
def test_the_defaults_follow_the_aircraft(given, filled_in):
    team = Mission(**given).with_defaults()
    camera = team.camera and team.camera.name
    assert (
        team.aircraft,
        camera,
        team.fov_deg,
        team.ceiling_m,
        team.no_fly_margin_m,
        team.return_to_launch,
    ) == filled_in


def test_a_choice_is_checked():
    @dataclass
    class Payload:
        lamp_colour: str = declared(Choice(choices=("white", "red"), default="white"))

    check_declared(Payload("red"))
    with pytest.raises(InputError, match=r"no lamp colour “blue”\. Choose one of: white, red"):
        check_declared(Payload("blue"))


def test_the_table_loads_on_the_standard_library():
    script = "import sys, qsarenv.core.cli.catalogue; sys.exit(bool({'numpy', 'qgis', 'shapely'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0


def test_a_changed_parameter_is_a_new_one_of_its_kind():
    height = Number(title="Height", default=80, unit="m")
    lower = height.replace(default=30)
    assert (type(lower), lower.title, repr(lower.default)) == (Number, "Height", "30.0")
    assert height.default == 80
    with pytest.raises(AttributeError, match="cannot be changed"):
        height.default = 1


def test_an_attribute_that_is_missing_or_of_another_kind_is_refused():
    with pytest.raises(TypeError, match="Choice: choices"):
        Choice(title="Planner")
    with pytest.raises(TypeError, match="Choice: unit"):
        Choice(choices=["a"]).replace(unit="m")
    assert Areas(more_title="More").holds == "polygons"


@pytest.mark.parametrize("text", ["0.5, 1, 2.5, 6", "0,5; 1; 2,5; 6", "0.5,1,2.5,6", " 0,5 1 2,5 6 ", "0,5, 1, 2,5, 6"])
def test_radii_may_be_typed_in_any_way(text):
    assert map_of(radii_km=text).profile.radii_km == (0.5, 1, 2.5, 6)


@pytest.mark.parametrize(
    "text", ["road=20, water=2.5", "Road: 20; WATER = 2,5", "road=20,water=2,5", "road=20\nwater=2.5"]
)
def test_weights_may_be_typed_in_any_way(text):
    assert map_of(weights=text).profile.weights == map_of().profile.weights | {"road": 20, "water": 2.5}


@pytest.mark.parametrize(
    ("key", "text"), [("radii_km", "1 2 three 4"), ("weights", "road 20"), ("weights", "road=1, road=2")]
)
def test_nonsense_is_refused(key, text):
    with pytest.raises(InputError):
        map_of(**{key: text})
