"""Inputs that could pass for something else."""

import shutil

import pytest

from qsarenv.core import InputError
from qsarenv.core.cli import main
from qsarenv.core.files.folders.scenarios import load_features
from qsarenv.core.files.tables.cases import read_cases_km
from qsarenv.core.geo.positions import parse_position
from qsarenv.core.values.feedback import SILENT

NODES = '<node id="1" lat="47.11" lon="9.58"/><node id="2" lat="47.112" lon="9.583"/>'
WAY = '<way id="{}" {}><nd ref="1"/><nd ref="2"/><tag k="{}" v="{}"/></way>'


@pytest.mark.parametrize(
    "text", ["47 06 36,9 34 48", "47d06m36s 9d34m48s E", "47d06m36s 9d34m48s", "N47d06m36s E9d34m48s"]
)
def test_separating_commas_and_lettered_seconds(text):
    position = parse_position(text)
    assert (position.lat, position.lon) == pytest.approx((47.11, 9.58))


def test_a_dash_that_may_be_a_minus_sign_is_refused():
    with pytest.raises(InputError):
        parse_position("36.89-116.79")


@pytest.mark.parametrize(
    "text", ["distance_m\n450\n1.200\n", "date;distance_m\n12.05;450\n13.05;1.200\n", "id;distance_m\n1;1,200\n"]
)
def test_three_decimals_on_metres_are_refused(tmp_path, text):
    (tmp_path / "cases.csv").write_text(text)
    with pytest.raises(InputError, match="decimals or thousands"):
        read_cases_km(tmp_path / "cases.csv", SILENT)


def test_a_column_with_clear_decimals_settles_the_unclear_ones(tmp_path):
    (tmp_path / "cases.csv").write_text("id;distance_m\n1;450,5\n2;1.200\n3;2,500\nMax;9999\n")
    assert read_cases_km(tmp_path / "cases.csv", SILENT) == pytest.approx([0.4505, 1.2, 0.0025, 9.999])


def build(tmp_path, body, *options):
    bounds = '<bounds minlat="47" minlon="9.5" maxlat="47.2" maxlon="9.7"/>'
    (tmp_path / "map.osm").write_text(f'<osm version="0.6">{bounds}{body}</osm>')
    place = ["build", "--ipp", "47.11,9.58", "--terrain", "flat", "--climate", "dry", "--size", "small"]
    return main([*place, "--osm", str(tmp_path / "map.osm"), "--out", str(tmp_path / "out"), *options])


def test_ways_without_their_nodes_are_refused(tmp_path, capsys):
    assert build(tmp_path, WAY.format(1, "", "highway", "path").replace('"/><nd', '" lat="47.1" lon="9.6"/><nd')) == 1
    assert "without their nodes" in capsys.readouterr().err


def test_what_an_editor_deleted_is_left_out(tmp_path):
    assert (
        build(
            tmp_path,
            NODES + WAY.format(1, "action='delete'", "highway", "track") + WAY.format(2, "", "highway", "path"),
        )
        == 0
    )
    assert list(load_features(tmp_path / "out", None, SILENT)["osm_id"]) == [2]


def test_own_tags_with_capitals_match(tmp_path):
    (tmp_path / "tags.csv").write_text("class,key,values\nroad,Operator,USFS\nrock,NHD:FType,Rapids\n")
    ways = WAY.format(1, "", "operator", "USFS") + WAY.format(2, "", "NHD:FType", "Rapids")
    assert build(tmp_path, NODES + ways, "--tags", str(tmp_path / "tags.csv")) == 0
    assert set(load_features(tmp_path / "out", None, SILENT)["class"]) == {"road", "rock"}


def test_a_folder_holds_one_format_only(steg, tmp_path, capsys):
    shutil.copytree(steg, tmp_path / "copy")
    assert main(["convert", str(steg), "--format", "sarenv", "--out", str(tmp_path / "copy")]) == 1
    assert "would be opened in its place" in capsys.readouterr().err


@pytest.mark.slow
def test_a_planner_that_fails_on_some_runs_ranks_last_and_runs_need_their_settings(steg, tmp_path, capsys):
    (tmp_path / "reach.py").write_text("REACH_M, TOUR = 150, [(1, 1), (-1, 1), (-1, -1), (1, -1)]")
    (tmp_path / "mine.py").write_text(
        "from reach import REACH_M, TOUR\n"
        "def flaky(scenario, mission, rng):\n"
        "    assert rng.random() > 0.6\n"
        "    return [[(scenario.ipp_xy[0] + REACH_M * x, scenario.ipp_xy[1] + REACH_M * y) for x, y in TOUR]]\n"
    )
    command = ["benchmark", str(steg), "--planners", f"random,{tmp_path / 'mine.py'}", "--out", str(tmp_path / "out")]
    command += ["--drones", "1", "--budgets-km", "1", "--seeds", "2", "--workers", "1"]
    assert main(command) == 0
    first, second = (line.split() for line in capsys.readouterr().out.splitlines()[1:3])
    assert (first[3], second[3], second[-1]) == ("random", "flaky", "1")
    assert float(second[4]) > float(first[4])
    assert "flaky*" in (tmp_path / "out" / "report.html").read_text()
    (tmp_path / "out" / "benchmark.json").unlink()
    assert main([*command, "--altitude-m", "200"]) == 1
