"""The options that the table of parameters makes."""

import pytest

from qsarenv.core.cli.catalogue import COMMANDS, label_of, parser
from qsarenv.core.cli.reading import read_mission
from qsarenv.core.values.feedback import SILENT

PLAN = ["plan", "steg", "--planner", "pizza", "--out", "plan.gpkg"]


def test_only_a_typed_value_counts_as_given_even_if_it_is_the_default():
    mission = read_mission(parser().parse_args(["score", "steg", "plan.gpkg", "--altitude-m", "80"]), "score", SILENT)
    assert (mission.altitude_m, mission.speed_mps, mission.pod) == (80, None, None)


def test_a_budget_and_a_battery_may_be_given_together():
    mission = read_mission(parser().parse_args([*PLAN, "--budget-km", "2", "--battery-min", "9"]), "plan", SILENT)
    assert (mission.budget_m, mission.battery_min) == (2000, 9)


def test_a_value_may_start_with_a_minus():
    options = parser().parse_args([*PLAN, "--ipp", "-33.9,18.4", "--launch", "-.5,18", "--launch=-34,18"])
    assert (options.ipp, options.launch) == ("-33.9,18.4", ["-.5,18", "-34,18"])


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["score", "steg", "a.gpkg", "--pod", "0.5", "--sweep-width-m", "9"], "not allowed with"),
        ([*PLAN, "--altitude", "60"], "unrecognized arguments: --altitude"),
    ],
)
def test_options_that_do_not_fit_are_refused(words, message, capsys):
    with pytest.raises(SystemExit):
        parser().parse_args(words)
    assert message in capsys.readouterr().err


@pytest.mark.parametrize(
    ("words", "parameter", "label"),
    [
        (PLAN, "budget_m", "--budget-km"),
        (PLAN, "scenario", "SCENARIO"),
        (PLAN, "cell_m", None),
        (["build", "--out", "a"], "cell_m", "--cell"),
        (["build", "--out", "a"], "layers", "--layer"),
        (["benchmark", "steg", "--out", "a"], "budget_m", "--budgets-km"),
        (["benchmark", "steg", "--out", "a"], "drones", "--drones"),
        (["benchmark", "steg", "--out", "a"], "planner_file", "--planners"),
    ],
)
def test_an_error_is_traced_to_its_option(words, parameter, label):
    assert label_of(parameter, parser().parse_args(words)) == label


@pytest.mark.parametrize("command", COMMANDS)
def test_each_command_prints_its_help(command, capsys):
    with pytest.raises(SystemExit, match="0"):
        parser().parse_args([command, "--help"])
    assert f"usage: qsarenv {command}" in capsys.readouterr().out
