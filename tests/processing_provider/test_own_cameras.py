"""The ways to give a camera in an algorithm, besides a preset's name."""

import pytest
from qgis.core import QgsProcessingException

from support.algorithms import column, run

TABLE = "name,kind,width_px,height_px,diagonal_deg\nWarm,thermal,640,512,50\nSharp,colour,4000,3000,70\n"
SHARP = "Sharp (colour, 4000x3000 px, 70 deg)"


@pytest.fixture
def usual(steg):
    return {"MAP": str(steg / "probability.tif"), "PLANNER": "pizza", "DRONES": 2, "BUDGET_KM": 1}


@pytest.fixture
def table(tmp_path):
    file = tmp_path / "cameras.csv"
    file.write_text(TABLE)
    return file


@pytest.mark.slow
@pytest.mark.parametrize("key", ["CAMERA_FILE", "CAMERA_EACH"])
def test_a_table_overrules_the_name_and_no_output_replaces_it(usual, table, key):
    given = usual | {"CAMERA": "M3T-thermal", key: f"{table}|Sharp"}
    assert column(run("planpaths", given)["OUTPUT"], "camera") == [SHARP, SHARP]
    with pytest.raises(QgsProcessingException, match="also an input"):
        run("planpaths", given | {"OUTPUT": str(table)})
    assert table.read_text() == TABLE


def test_each_drone_has_its_own(usual, table):
    paths = run("planpaths", usual | {"CAMERA_EACH": f"M3T-thermal; {table}|Sharp"})["OUTPUT"]
    assert column(paths, "camera") == ["M3T-thermal", SHARP]


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"CAMERA_EACH": "M3T-thermal; M9"}, r"\[CAMERA_EACH\].*no camera “M9”"),
        ({"CAMERA_FILE": "nowhere.csv"}, r"\[CAMERA_FILE\].*nowhere.csv"),
        ({"CAMERA_FILE": "ours.csv", "CAMERA_EACH": "foot"}, "given twice"),
    ],
)
def test_a_wrong_camera_names_its_parameter(usual, given, message):
    with pytest.raises(QgsProcessingException, match=message):
        run("planpaths", usual | given)
