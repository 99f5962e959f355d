"""A pilot in the air keeps the return height of the mission file. The heights here are read from those files."""

import re
from zipfile import ZipFile

import pytest

from qsarenv.core import InputError, Mission, export_mission, mark_sorties, replan_paths, score_paths
from qsarenv.core.jobs.tasking import Tasking
from qsarenv.core.values.feedback import SILENT
from support.sorties import MAP, TEAM, small_plan

OWL = {"name": "Owl", "aircraft": "M3T", "batteries": 2, "battery_min": 10}


@pytest.fixture(scope="module")
def paths():
    return small_plan()


def again(paths, mission=None, **keywords):
    return replan_paths(MAP, paths, mission, **{"now": 3, "feedback": SILENT} | keywords)


def heights_in_files(paths, folder):
    files = export_mission(paths, folder, "wpml", scenario=MAP, level_ground=True, hazards="none", feedback=SILENT)
    texts = {file.stem.split("-")[1]: ZipFile(file).read("wpmz/waylines.wpml").decode() for file in files}
    return {name: int(re.search(r"globalRTHHeight>(\d+)", text)[1]) for name, text in texts.items()}


def test_a_drone_in_the_air_keeps_its_height_and_the_others_keep_apart_from_it(paths, tmp_path):
    first = heights_in_files(paths, tmp_path / "1")
    assert first == {"Hawk": 80, "Kite": 90}
    # By itself, Kite would now come down to 80 m and leave its 90 m to Owl.
    second_plan = again(paths, Mission(team=[TEAM[1], OWL]), states="Hawk/1=10%; Kite/1=under way", failed="Hawk")
    second = heights_in_files(second_plan, tmp_path / "2")
    assert second_plan.set_index(["drone", "sortie"])["return_height_m"]["Kite", 1] == second["Kite"] == 90
    assert abs(second["Owl"] - 90) >= 10

    score = score_paths(MAP, second_plan, feedback=SILENT)
    assert not score.violations
    colours = dict.fromkeys(first | second, "#000000")
    sheets = Tasking(scenario=MAP, score=score, name="", colours=colours, notes=(), incident="", period=1).sorties
    assert {each.name: each.briefing.return_height_m for each in sheets} == second

    third_plan = again(score.paths(), states="Kite/1=flown; Owl/1=under way", now=12)
    assert third_plan.set_index(["drone", "sortie"])["return_height_m"]["Owl", 1] == second["Owl"]
    assert heights_in_files(third_plan, tmp_path / "3") == second


def test_a_height_that_is_entered_counts_until_its_sortie_is_only_planned(paths, tmp_path):
    entered = mark_sorties(paths, "Hawk/1=tasked").assign(return_height_m=[85, None, None, None])
    assert heights_in_files(entered, tmp_path / "1") == {"Hawk": 85, "Kite": 95}
    back = mark_sorties(mark_sorties(entered, "Hawk/1=planned"), "Hawk/1=tasked")
    assert heights_in_files(back, tmp_path / "2") == {"Hawk": 80, "Kite": 90}
    with pytest.raises(InputError, match="Feature 1 has -5 in its field “return_height_m”"):
        again(entered.assign(return_height_m=-5))


def test_a_given_height_that_does_not_clear_the_ground_is_reported(paths):
    low = mark_sorties(paths, "Hawk/1=under way").assign(return_height_m=[20, None, None, None])
    [violation] = score_paths(MAP, low, feedback=SILENT).violations
    assert (violation.rule, violation.drone, violation.figure) == ("return height", "Hawk", 40)


def test_without_room_for_another_height_no_file_is_written(tmp_path):
    tight = small_plan(altitude_m=20, max_height_m=25, vertical_separation_m=20)
    after = again(tight, states="Hawk/1=under way")
    broken = {(each.rule, each.drone) for each in score_paths(MAP, after, feedback=SILENT).violations}
    assert broken == {("separation", "Kite")}
    with pytest.raises(InputError, match="return height that drone Hawk was given"):
        heights_in_files(after, tmp_path)
    assert heights_in_files(mark_sorties(after, "Hawk/1=flown"), tmp_path)
