"""The algorithms take the files of paths that the command line takes."""

from pathlib import Path

import pytest
from qgis.core import QgsProcessingException, QgsVectorLayer

from support.algorithms import column, run

AWKWARD = Path(__file__).parents[1] / "support" / "awkward"


@pytest.mark.slow
@pytest.mark.parametrize("suffix", [".gpx", ".csv"])
def test_a_saved_plan_scores_as_it_was_planned(steg, tmp_path, suffix):
    given = {"MAP": str(steg / "probability.tif")}
    plan = given | {"PLANNER": "pizza", "AIRCRAFT": "M3T", "BUDGET_KM": 2}
    expected = run("scorepaths", given | {"PATHS": run("planpaths", plan)["OUTPUT"]})["PROBABILITY"]
    file = run("planpaths", plan | {"OUTPUT": str(tmp_path / f"plan{suffix}")})["OUTPUT"]
    for paths in [file, QgsVectorLayer(file)] if suffix == ".csv" else [file]:
        scores = run("scorepaths", given | {"PATHS": paths, "DRONE_FIELD": "drone"})
        assert scores["PROBABILITY"] == pytest.approx(expected, rel=1e-3)


@pytest.mark.parametrize("name", ["mp-loiter-turns.waypoints", "photo-dji-control.jpg"])
def test_a_file_that_is_no_layer_counts_as_its_import(steg, tmp_path, name):
    given = {"MAP": str(steg / "probability.tif"), "CAMERA": "M3T-thermal", "LEVEL_GROUND": True}
    file = str(AWKWARD / name)
    imported = run("scorepaths", given | {"PATHS": run("importflights", {"FILES": [file]})["OUTPUT"]})
    assert imported["PROBABILITY"] > 0
    assert run("scorepaths", given | {"PATHS": file})["PROBABILITY"] == pytest.approx(imported["PROBABILITY"])
    updated = run("updateprobability", given | {"PATHS": file, "FOLDER": str(tmp_path / "next")})
    assert updated["POS"] == pytest.approx(imported["PROBABILITY"], rel=1e-3)


@pytest.mark.slow
def test_a_mission_file_is_compared_by_its_name(working):
    own = {"PATHS": [str(AWKWARD / "mp-loiter-turns.waypoints")]}
    assert "mp-loiter-turns" in column(run("compareplanners", working["compareplanners"] | own)["RANKING"], "plan")


def test_no_output_replaces_the_file(steg, tmp_path):
    file = tmp_path / "log.csv"
    file.write_text(text := "time,latitude,longitude,altitude_agl\n0,47.11,9.575,40\n40,47.11,9.58,40\n")
    with pytest.raises(QgsProcessingException, match="input"):
        run("scorepaths", {"MAP": str(steg / "probability.tif"), "PATHS": str(file), "TIMELINE": str(file)})
    assert file.read_text() == text


def test_a_plan_in_a_csv_layer_is_compared_as_its_file_is(working, tmp_path):
    plan = working["planpaths"] | {"PLANNER": "pizza", "OUTPUT": str(tmp_path / "mine.csv")}
    file = run("planpaths", plan)["OUTPUT"]
    given = working["compareplanners"] | {"PLANNERS": [], "REPORT": None}
    by_name, as_layer = (run("compareplanners", given | {"PATHS": [each]}) for each in (file, QgsVectorLayer(file)))
    assert as_layer["BEST_PROBABILITY"] == by_name["BEST_PROBABILITY"] > 0


def test_a_log_that_qgis_opened_is_not_compared_without_its_times(working):
    layer = QgsVectorLayer(f"{AWKWARD.parent / 'track.gpx'}|layername=tracks")
    with pytest.raises(QgsProcessingException, match="Run Import flights"):
        run("compareplanners", working["compareplanners"] | {"PATHS": [layer]})


def test_a_gpx_output_is_loaded_with_its_lines(working, project, tmp_path, monkeypatch):
    import processing

    monkeypatch.setattr("processing.gui.Postprocessing.iface", None)
    plan = working["planpaths"] | {"PLANNER": "pizza", "OUTPUT": str(tmp_path / "plan.gpx")}
    processing.runAndLoadResults("sarenv:planpaths", plan)
    (layer,) = project.mapLayers().values()
    assert [feature.geometry().length() > 0 for feature in layer.getFeatures()] == [True, True]
    assert layer.renderer().type() == "categorizedSymbol"
    given = {"MAP": plan["MAP"], "DRONE_FIELD": ""}
    by_name = run("scorepaths", given | {"PATHS": str(tmp_path / "plan.gpx")})["PROBABILITY"]
    assert run("scorepaths", given | {"PATHS": layer})["PROBABILITY"] == pytest.approx(by_name, rel=1e-3)
