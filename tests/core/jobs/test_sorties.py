"""The sortie list, the states, and the logs that find their sorties."""

import json
from datetime import timedelta

import geopandas as gpd
import pytest
import shapely

from qsarenv.core import (
    InputError,
    Mission,
    assign_teams,
    export_caltopo,
    list_sorties,
    mark_sorties,
    read_flights,
    score_paths,
)
from qsarenv.core.values.feedback import SILENT
from support.ground import ALPHA, drawn, even_map
from support.sorties import MAP, START, line_of, small_plan, write_log


@pytest.fixture(scope="module")
def paths():
    return small_plan()


def states(listed):
    return {each.key: each.describe_state() for each in listed.entries if each.state != "planned"}


def test_the_list_has_the_clock_times_of_the_plan_and_the_assignments(paths):
    cells = {"drone": "Alpha", "sortie": 1, "kind": "assignment", "hours": 2, "start": "2027-06-21T10:03+02:00"}
    area = gpd.GeoDataFrame([cells], geometry=[shapely.Point(MAP.ipp_xy).buffer(200)], crs=MAP.crs).to_crs(4326)
    listed = list_sorties(paths, mark_sorties(area, "alpha/1=tasked"))

    assert "10:03 to 12:03: Alpha, assignment 1, tasked" in listed.describe()
    assert listed.table()["start"].is_monotonic_increasing
    for row in paths.itertuples():
        assert listed.find(row.drone, row.sortie).describe_times() == f"{row.take_off[3:8]} to {row.landing[3:8]}"


@pytest.mark.parametrize("marks", ["hawk/1 = Flown; Kite/1=aborted at 40 %", {"Hawk/1": "flown", "Kite/1": 0.4}])
def test_states_are_set_on_a_copy_and_can_be_undone(paths, marks):
    marked = mark_sorties(paths, marks)
    assert states(list_sorties(marked)) == {("Hawk", 1): "flown", ("Kite", 1): "aborted at 40%"}
    assert mark_sorties(marked, ["Hawk/1=planned", "Kite/1=planned"]).equals(paths)


def test_a_scored_layer_with_a_feature_for_each_drone_is_marked_by_the_sortie(paths):
    marked = mark_sorties(score_paths(MAP, paths, feedback=SILENT).paths(), "Kite/2=flown")
    assert marked["state"].tolist() == ["planned"] * 3 + ["flown"]
    assert [each.start for each in list_sorties(marked).entries] == [each.start for each in list_sorties(paths).entries]


@pytest.mark.parametrize(
    ("marks", "message"),
    [
        ("Hawk/3=flown", "There is no Hawk/3.*Kite/2"),
        ("Hawk=flown", "no sortie with a state"),
        ("Hawk/1=40", "such as 40%"),
        ("Hawk/1=140%", "from 0% to 100%"),
        ("Hawk/1=flown;hawk/1=tasked", "two states"),
    ],
)
def test_a_mark_that_says_nothing_clear_is_refused(paths, marks, message):
    with pytest.raises(InputError, match=message):
        mark_sorties(paths, marks)


def test_logs_find_their_sorties_and_one_can_be_taken_back(paths, tmp_path):
    files = [
        write_log(tmp_path / "a.csv", line_of(paths, "Kite", 2), 0.4, START + timedelta(minutes=15)),
        write_log(tmp_path / "b.csv", line_of(paths, "Hawk", 1)),
        write_log(tmp_path / "c.csv", shapely.Point(MAP.ipp_xy).buffer(300).exterior, 1, START + timedelta(hours=1)),
    ]
    listed = list_sorties(paths, logs=files, feedback=SILENT)
    assert {each.key for each in listed.entries if each.files} == {("Kite", 2), ("Hawk", 1)}
    assert listed.find("Hawk", 1).state == "flown"
    assert listed.find("Kite", 2).flown_share == pytest.approx(0.4, abs=0.05)
    assert states(list_sorties(paths, logs=files[1:], feedback=SILENT)) == {("Hawk", 1): "flown"}

    logs = read_flights(files, plan=paths, feedback=SILENT)
    assert logs["drone"].tolist()[:2] == ["Kite", "Hawk"]
    assert logs["sortie"].tolist()[:2] == [2, 1]
    assert logs["aircraft"].fillna("").tolist() == ["M3T", "M30T", ""]


def test_marks_may_be_parted_by_commas():
    marked = mark_sorties(small_plan(), "Hawk/1=40,5%, Kite/1=Under-Way,Hawk/2 = tasked")
    assert marked["state"].tolist() == ["aborted", "tasked", "under way", "planned"]
    assert marked["flown_share"][0] == pytest.approx(0.405)


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        ({"kind": ["assignment", None], "sortie": [2, None]}, [2, 3]),
        ({"kind": "assignment", "sortie": 1}, [1, 2]),
        ({"sortie": [1, 2]}, [1, 2]),
    ],
)
def test_a_drawn_or_copied_assignment_has_the_same_own_number_in_every_job(cells, numbers, tmp_path):
    scenario, layer = even_map(), drawn(shapely.box(0, 0, 900, 900), shapely.box(-900, 0, 0, 900), **cells)
    assert list(assign_teams(scenario, Mission(team=[ALPHA]), redrawn=layer, feedback=SILENT)["sortie"]) == numbers
    assert [each.title for each in list_sorties(None, layer).entries] == [f"Alpha, assignment {n}" for n in numbers]
    assert list(mark_sorties(layer, f"Alpha/{numbers[1]}=tasked")["state"]) == ["planned", "tasked"]
    features = json.loads(export_caltopo(scenario, tmp_path / "map.json", None, layer).read_text())["features"]
    tasks = {each["id"]: each["properties"]["title"] for each in features if "letter" in each["properties"]}
    assert list(tasks.values()) == [f"Alpha {n}" for n in numbers]


def test_a_walked_track_without_any_plan_belongs_to_nothing(tmp_path):
    fixes = [f"{20 * step},{47.11 + step / 8000},9.58" for step in range(20)]
    (tmp_path / "walk.csv").write_text("\n".join(["time,latitude,longitude", *fixes]))
    listed = list_sorties(logs=read_flights([tmp_path / "walk.csv"]))
    assert [(each.drone, each.entries) for each in listed.matches] == [(None, ())]
