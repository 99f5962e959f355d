"""Two runs that write into one folder at once."""

import subprocess
import sys

import pytest
import shapely

from qsarenv.core import Mission, load_scenario, save_scenario, update_scenario
from qsarenv.core.files.folders.run_folder import claimed_folder
from qsarenv.core.files.staging import locked, staged
from qsarenv.core.values.errors import OutputError
from qsarenv.core.values.feedback import SILENT
from support import maps


def searched(east_m):
    line = maps.around_ipp(shapely.LineString([(0, 0), (east_m, 0)]))
    return update_scenario(maps.uniform(40), [line], Mission(aircraft="ideal", pod=0.8), feedback=SILENT)


def save(scenario, folder, meanwhile=lambda: None):
    with staged() as staging:
        save_scenario(scenario, folder, staging=staging, feedback=SILENT)
        meanwhile()


def km_in(folder):
    return [round(search.length_km, 1) for search in load_scenario(folder, feedback=SILENT).origin.searches]


def test_the_update_that_ends_second_is_refused_and_loses_nothing_when_run_again(tmp_path):
    slow, quick = searched(300), searched(-500)
    with pytest.raises(OutputError, match="Another run wrote"):
        save(slow, tmp_path, meanwhile=lambda: save(quick, tmp_path))
    assert km_in(tmp_path) == [0.5]
    save(slow, tmp_path)
    assert (km_in(tmp_path), km_in(tmp_path / "earlier-searches-1")) == ([0.3], [0.5])
    assert not list(tmp_path.glob(".*"))


def test_other_files_of_a_folder_may_be_written_meanwhile(tmp_path):
    with staged() as one:
        one.path_for(tmp_path / "a.txt").write_text("a")
        with staged() as other:
            other.path_for(tmp_path / "b.txt").write_text("b")
    assert sorted(file.name for file in tmp_path.iterdir()) == ["a.txt", "b.txt"]


def test_a_second_long_run_is_refused(tmp_path):
    with claimed_folder(tmp_path / "run.json", {"seed": 1}, ["journal"]):
        second = claimed_folder(tmp_path / "run.json", {"seed": 2}, ["journal"])
        with pytest.raises(OutputError, match="Another run is writing"), second:
            pass
    assert '"seed": 1' in (tmp_path / "run.json").read_text()


def test_a_lock_ends_with_its_process(tmp_path):
    holding = (
        "import pathlib, sys; from qsarenv.core.files.staging import locked\n"
        "with locked(pathlib.Path(sys.argv[1]), 'run', 0): print(flush=True); input()"
    )
    with subprocess.Popen([sys.executable, "-c", holding, tmp_path], stdin=-1, stdout=-1) as holder:
        holder.stdout.readline()
        with pytest.raises(OutputError), locked(tmp_path, "run", 0):
            pass
        holder.kill()
    with locked(tmp_path, "run", 0):
        pass
    assert not list(tmp_path.iterdir())
