"""Names with odd spaces, empty names, a second file for one option, and readers that have gone."""

import os
import subprocess
import sys

import pytest

from qsarenv.core import InputError, Mission, read_aircraft, read_flights
from qsarenv.core.cli import main
from qsarenv.core.flight.resource import Resource


@pytest.mark.parametrize("space", ["\u00a0", "\u202f", "  ", "\u200b "])
def test_a_name_matches_whatever_its_kind_of_space(space, tmp_path):
    table = tmp_path / "ours.csv"
    rows = f"name,battery_min,climb_mps,descent_mps\nBig{space}quad,10,5,5\nSmall quad,20,5,5\n"
    table.write_text(rows, encoding="utf-8")
    assert read_aircraft(table, "big quad").battery_min == 10
    assert read_aircraft(table, f"Small{space}quad").battery_min == 20
    drone = Resource.of(Mission(aircraft=f"M3{space}T", camera=f"M3T{space}wide"))
    assert (drone.aircraft, drone.camera.name) == ("M3T", "M3T-wide")


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["import", "", "--out", "a.gpkg"], "the name is empty"),
        (["demo", "--out", ""], "the name is empty"),
        (["export", "a.gpkg", "--format", "gpx", "--elevation", "a.tif", "--elevation", "b.tif"], "takes one file"),
    ],
)
def test_a_name_that_would_be_misread_or_dropped_is_refused(arguments, words, capsys):
    with pytest.raises(SystemExit):
        main(arguments)
    assert words in capsys.readouterr().err


def test_python_takes_no_empty_name_for_the_working_directory():
    with pytest.raises(InputError, match="is empty"):
        read_flights("")


@pytest.mark.slow
@pytest.mark.parametrize("closed", ["stdout", "stderr"])
def test_a_closed_pipe_neither_raises_nor_stops_the_work(closed, steg, tmp_path):
    reading, writing = os.pipe()
    os.close(reading)
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, closed: writing}
    command = [sys.executable, "-m", "qsarenv", "sample", steg, "--out", tmp_path / "persons.gpkg"]
    ended = subprocess.run(command, text=True, check=False, **streams)
    os.close(writing)
    assert ended.returncode == {"stdout": 141, "stderr": 0}[closed]
    assert "Pipe" not in (ended.stderr or "")
    assert (tmp_path / "persons.gpkg").is_file()
