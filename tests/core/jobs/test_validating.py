"""Judging the models by past cases."""

import json
import math

import numpy as np
import pandas as pd
import pytest
from scipy.stats import lognorm

from qsarenv.core import InputError, validate_models
from qsarenv.core.probability.validation import found_after
from qsarenv.core.values import sample
from qsarenv.core.values.feedback import SILENT
from support import maps
from support.cases import layer_of, line
from support.log import Log

TRAIL = layer_of([("linear", line((-9000, 0), (9000, 0)))])


def table(folder, rows, name="cases.csv"):
    """Each row is the find's offset from the maps' IPP, and further cells by their heading."""
    records = [{"find_lat": maps.at(*place).lat, "find_lon": maps.at(*place).lon, **cells} for place, cells in rows]
    pd.DataFrame(records).to_csv(folder / name, index=False)
    return folder / name


def judged(file, **options):
    return validate_models(file, **{"use_osm": False, "feedback": SILENT} | options)


def with_ipp(**cells):
    return {"ipp_lat": maps.IPP.lat, "ipp_lon": maps.IPP.lon, "terrain": "flat", "climate": "temperate"} | cells


def test_the_distance_alone_gives_the_formulas_figures(tmp_path):
    distances_m = np.array([450, 1500, 3000, 9000])
    rows = [((0, each), with_ipp()) for each in (*distances_m, 0, 20_000)]
    validation = judged(table(tmp_path, rows), models=["calibrated"], cell_m=50)
    cases = validation.cases.query("model == 'distance alone'")

    distances = lognorm(1.1729, scale=1000 * math.exp(0.4008))
    x, y = np.random.default_rng(0).uniform(-12_500, 12_500, (2, 200_000))
    in_square = distances.cdf(12_500 / np.cos(np.linspace(0, math.pi / 4, 1000))).mean()
    density = distances.pdf(distances_m) / (2 * math.pi * distances_m)
    gains = np.log(density / (in_square / 25_000**2))
    ranks = [1 - 2 * (np.hypot(x, y) < each).mean() for each in distances_m]
    assert list(cases["gain"][:4]) == pytest.approx(gains, abs=0.01)
    assert list(cases["mapscore_r"][:4]) == pytest.approx(ranks, abs=0.01)
    assert list(validation.left_out["line"]) == [6, 7]

    summary = validation.summary().iloc[0]
    assert (summary["cases"], summary["scored"]) == (6, 4)
    assert summary["gain_se"] == pytest.approx(np.std(gains, ddof=1) / 2, abs=0.01)
    assert list(summary.filter(like="finds_in")) == pytest.approx([2 / 6, 3 / 6, 4 / 6, 5 / 6])
    assert list(summary.filter(like="map_in")) == pytest.approx([0.219, 0.563, 0.742, 0.947], abs=0.005)


def test_without_an_ipp_a_find_is_compared_with_the_ground_near_the_trail(tmp_path):
    validation = judged(table(tmp_path, [((0, 0), {}), ((500, 400), {}), ((0, 1500), {})]), layers=TRAIL, cell_m=10)
    gains = validation.cases.pivot_table(index="line", columns="model", values="gain")

    def weight(distance_m):
        return 0.86 + 25 * np.maximum(0, 1 / (1 + np.abs(distance_m) / 25) - 1 / 29)

    north_m = np.linspace(-1000, 1000, 20_001)
    mean = np.average(weight(north_m), weights=np.sqrt(2000**2 - (north_m - 400) ** 2))
    assert gains["empirical"][3] == pytest.approx(math.log(weight(400) / mean), abs=0.02)
    strip = 10 * 4000 / (2000 * 2 * np.sqrt(2000**2 - north_m**2).mean())
    assert gains["calibrated"][2] == pytest.approx(math.log(25 / (3 + 22 * strip)), abs=0.02)
    assert gains["paper"][3] == pytest.approx(math.log(0.001))
    assert "over 1000 m from a trail" in validation.left_out["reason"][0]

    pair = validation.differences().iloc[0]
    differences = gains["empirical"] - gains["calibrated"]
    assert (pair["model"], pair["against"]) == ("empirical", "calibrated")
    assert (pair["gain"], pair["gain_se"]) == pytest.approx((differences.mean(), abs(np.ptp(differences)) / 2))
    assert len(judged(tmp_path / "cases.csv", layers=TRAIL, near_trail_m=0).left_out) == 0


@pytest.mark.slow
def test_subjects_are_each_row_s_own_or_chosen_or_replaced_by_a_profile(tmp_path, qsarenv):
    rows = [((0, 500), with_ipp(category=name)) for name in ("Hiker", "Dementia", "Aircraft", "")]
    file = table(tmp_path, rows)
    usual = {"models": ["empirical"], "cell_m": 100}
    small = judged(file, **usual).cases.query("model == 'empirical'").set_index("subject")["find_in_small"]
    assert dict(small) == {"hiker": 1, "dementia": 0}
    assert set(judged(file, subject="dementia", **usual).cases["line"]) == {3}
    qsarenv("fit", "--percentiles", "0.1; 0.2; 0.4; 0.8", "--name", "ours", "--out", tmp_path / "ours.csv")
    own = judged(file, profile=tmp_path / "ours.csv", **usual).summary().iloc[0]
    assert (own["subject"], own["cases"], own["finds_in_large"], own["finds_in_xlarge"]) == ("ours", 4, 0, 1)


@pytest.mark.slow
def test_the_command_writes_a_report_and_leaves_out_what_the_file_lacks(tmp_path, qsarenv):
    rows = [((200, 300), with_ipp()), ((-300, 100), {}), ((90_000, 0), {})]
    file = table(tmp_path, rows, "<b>finds.csv")
    printed = qsarenv("validate", file, "--osm", sample.OSM_FILE, "--cell", 60, "--json", "--out", tmp_path / "out")
    assert "1 case lacks a gain and a rank: outside the data" in qsarenv.log
    assert "covers only" in qsarenv.log
    summary = pd.read_csv(tmp_path / "out" / "summary.csv")
    assert list(summary["group"]) == ["with IPP"] * 4 + ["without IPP"] * 3
    assert [row["gain"] for row in json.loads(printed)["summary"]] == pytest.approx(list(summary["gain"]))
    report = (tmp_path / "out" / "report.html").read_text(encoding="utf-8")
    assert report.count('alt="Finds against area searched"') == 2
    assert "&lt;b&gt;finds.csv" in report
    assert "OpenStreetMap contributors" in report
    assert "covers only" in report
    assert "<strong>1 find</strong>" in report


def test_the_curve_is_straight_over_ground_of_one_value(tmp_path):
    cases = judged(table(tmp_path, [((0, 400), {})]), layers=TRAIL, models=["calibrated"]).cases
    on_trail = 2 * cases["area_share"][0] - 1
    assert 0 < on_trail < 0.05
    searched = on_trail + (1 - on_trail) * np.array([0, 0.25, 0.75, 1])
    assert found_after(cases, searched) == pytest.approx([0, 0.25, 0.75, 1])


def test_columns_that_seem_to_give_the_subject_or_the_ipp_get_a_warning(tmp_path):
    log = Log()
    cells = {"Subject category": "dementia", "start_lat": 47.1, "start_lon": 9.5}
    judged(table(tmp_path, [((0, 0), cells)]), layers=TRAIL, feedback=log.feedback)
    assert log.warned("“subject_category” is not read")
    assert log.warned("“start_lat” is not read")


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("distance_km\n1.2\n", "no header line with the columns “find_lat”"),
        ("find_lat,find_lon\n", "has no finds"),
        ("find_lat,find_lon\n47.1,9.5\n", "None of the 1 cases can be judged"),
        ("ipp_lat,ipp_lon,find_lat,find_lon\n47.1,9.5,47.2,9.5\n", "Line 2 names no climate"),
        ("ipp_lat,ipp_lon,find_lat,find_lon,climate\n47.1,9.5,47.2,9.5,dry\n", "Line 2 names no terrain"),
        ("ipp_lat,ipp_lon,find_lat,find_lon\n47.1,,47.2,9.5\n", "line 2: an empty cell under “ipp_lon”"),
        ("ipp_lat,ipp_lon,find_lat,find_lon\n9.5,47.1,47.2,9.5\n", "line 2: the distance comes to"),
        ("lkp_lat,lkp_lon,find_lat,find_lon\n47.1,9.5,47.2,9.5\n", "Call the IPP's columns ipp_lat"),
        ("find_lat,find_lon,terrain\n47.1,9.5,hilly\n", "line 2: there is no terrain “hilly”"),
    ],
)
def test_bad_tables_are_refused(text, words, tmp_path):
    (tmp_path / "cases.csv").write_text(text, encoding="utf-8")
    with pytest.raises(InputError, match=words):
        judged(tmp_path / "cases.csv")


@pytest.mark.slow
def test_the_adirondack_finds(shared_data):
    finds = shared_data / "finds"
    summary = judged(finds / "adirondack-finds.csv", layers={"linear": finds / "adirondack-trails.geojson"}).summary()
    gains = summary.set_index("model")["gain"]
    assert set(summary["scored"]) == {142}
    assert gains["empirical"] >= 0.5
    assert gains["calibrated"] == pytest.approx(0.2, abs=0.03)


@pytest.mark.slow
def test_the_arizona_hikers(shared_data):
    summary = judged(shared_data / "finds" / "arizona-cases.csv", subject="hiker", models=["empirical"]).summary()
    assert summary["cases"][0] == 54
    assert list(summary.filter(like="finds_in").iloc[0][:3]) == pytest.approx([0.26, 0.52, 0.80], abs=0.005)
