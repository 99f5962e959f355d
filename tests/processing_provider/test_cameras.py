"""Cameras, logs and the coverage map in the algorithms."""

import json
import math

import pytest
from qgis.core import QgsProcessingException, QgsRasterLayer

from support.algorithms import column, memory_layer, run, untouched
from support.maps import CRS, X, Y

# From the village's meadows into the forest east of it.
TRACK = (
    "time,latitude,longitude,altitude_agl\n0,47.11,9.575,40\n40,47.11,9.58,40\n100,47.1115,9.5875,40\n"
    "160,47.113,9.595,40\n"
)


@pytest.fixture
def log(tmp_path):
    (tmp_path / "log.csv").write_text(TRACK)
    return tmp_path / "log.csv"


@pytest.fixture
def flown(steg, log):
    return {"MAP": str(steg / "probability.tif"), "PATHS": run("importflights", {"FILES": [str(log)]})["OUTPUT"]}


@pytest.mark.parametrize(
    ("given", "options"),
    [
        ({"CAMERA": "M3T-thermal"}, ["--camera", "M3T-thermal"]),
        ({"CAMERA": "M3T-thermal", "POD": 0.8}, ["--camera", "M3T-thermal", "--pod", "0.8"]),
        ({"CAMERA": "M3T-thermal", "ALTITUDE_M": 80}, ["--camera", "M3T-thermal", "--altitude-m", "80"]),
        ({"AIRCRAFT": "M4T"}, ["--camera", "M4T-thermal"]),
        ({"POD": 0.8}, ["--pod", "0.8"]),
    ],
)
def test_a_default_overrules_neither_a_camera_nor_a_logs_heights(qsarenv, steg, log, flown, given, options):
    expected = json.loads(qsarenv("score", steg, log, *options, "--json"))["probability"]
    assert run("updateprobability", flown | given)["POS"] == pytest.approx(expected, rel=1e-4)


def test_a_default_overrules_no_setting_that_the_paths_record(steg):
    line = f"LineString ({X} {Y}, {X + 400} {Y})"
    fields = "field=altitude_m:double&field=fov_deg:double&field=pod:double"
    recording = memory_layer(f"LineString?crs={CRS}&{fields}", (line, 40.0, 90.0, 0.5))
    bare = memory_layer(f"LineString?crs={CRS}", line)
    the_map = {"MAP": str(steg / "probability.tif")}

    as_recorded = run("scorepaths", the_map | {"PATHS": recording} | untouched("scorepaths"))
    as_given = run("scorepaths", the_map | {"PATHS": bare, "ALTITUDE_M": 40, "FOV_DEG": 90, "POD": 0.5})
    assert as_recorded["AREA_KM2"] == pytest.approx((400 * 80 + math.pi * 40**2) / 1e6, rel=0.01)
    assert as_recorded["PROBABILITY"] == pytest.approx(as_given["PROBABILITY"])


@pytest.mark.slow
def test_score_and_coverage_agree_with_the_update(flown, tmp_path):
    flown |= {"CAMERA": "M3T-wide"}
    pos = run("updateprobability", flown | {"FOLDER": str(tmp_path / "next")})["POS"]
    assert run("scorepaths", flown)["PROBABILITY"] == pytest.approx(pos, rel=1e-4)
    for parameters in (flown, {"MAP": str(tmp_path / "next" / "probability.tif")}):
        results = run("coveragemap", parameters)
        assert results["CUMULATIVE_POS"] == pytest.approx(pos, rel=1e-4)
        assert {"not flown", "trees"} <= set(column(results["GAPS"], "cause"))
        assert 0.7 < QgsRasterLayer(results["OUTPUT"]).dataProvider().bandStatistics(1).maximumValue <= 1


def test_a_log_is_imported_by_its_name_and_refused_as_qgis_opened_it(steg, working):
    given = {"MAP": str(steg / "probability.tif")}
    [log] = working["importflights"]["FILES"]
    imported = run("scorepaths", given | {"PATHS": run("importflights", {"FILES": [log]})["OUTPUT"]})
    assert run("scorepaths", given | {"PATHS": log})["PROBABILITY"] == pytest.approx(imported["PROBABILITY"])
    with pytest.raises(QgsProcessingException, match="Run Import flights on it"):
        run("scorepaths", given | {"PATHS": f"{log}|layername=tracks"})


@pytest.mark.slow
def test_a_comparison_names_its_camera_and_its_assumptions(working, tmp_path):
    report = tmp_path / "report.html"
    run("compareplanners", working["compareplanners"] | {"CAMERA": "M3T-thermal", "REPORT": str(report)})
    assert "49% in the open (assumed)" in report.read_text(encoding="utf-8")
