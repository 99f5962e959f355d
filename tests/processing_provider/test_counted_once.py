"""The algorithms clear no ground twice, and none that nobody saw."""

import pytest
from qgis.core import QgsProcessingException

from support.algorithms import run
from support.log_files import LOGS


def update(scenario, paths, folder, **given):
    return run(
        "updateprobability", {"MAP": str(scenario / "probability.tif"), "PATHS": paths, "FOLDER": str(folder)} | given
    )


@pytest.mark.slow
def test_a_flight_in_two_files_and_in_two_periods_counts_once(steg, tmp_path):
    files = [str(LOGS / "same-flight.gpx"), str(LOGS / "gpx-prefixed.gpx")]
    both = run("importflights", {"FILES": files})["OUTPUT"]
    flown = {"CAMERA": "M3T-thermal", "ALTITUDE_M": 60}
    once = update(steg, files[0], tmp_path / "once", **flown)["CUMULATIVE_POS"]
    assert update(steg, both, tmp_path / "both", **flown)["CUMULATIVE_POS"] == pytest.approx(once)
    with pytest.raises(QgsProcessingException, match="a flight counts once"):
        update(tmp_path / "once", both, tmp_path / "again", **flown)


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("sector-thin.gpx", "not searched tracks"),
        ("tracker-10min.gpx", "too far apart"),
        ("tracker-10min.kml", "too far apart"),
    ],
)
def test_outlines_and_a_trackers_line_clear_nothing(steg, tmp_path, name, cause):
    with pytest.raises(QgsProcessingException, match=cause):
        update(steg, str(LOGS.with_name("awkward") / name), tmp_path / "out", CAMERA="foot")
