"""What a release promises. A line of released/interface.txt changes only with an upgrade step in CHANGELOG.md.

What was required may become optional.
"""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from qsarenv.core.values.feedback import SILENT
from qsarenv.sarenv_qgis.state import State
from support.interface import interface

ROOT = Path(__file__).parents[2]


def test_the_public_interface_is_the_released_one():
    released, now = set((ROOT / "tests" / "released" / "interface.txt").read_text().splitlines()), set(interface())
    now_optional = {f"{line.rpartition(' ')[0]} required" for line in now if line.endswith((" None", " []"))}
    assert released - now - now_optional == set(), "this would break programs and models"
    assert now - released == set(), "add it to interface.txt if it is to stay for ever"


@pytest.mark.slow
def test_the_reference_is_up_to_date(tmp_path):
    subprocess.run([sys.executable, ROOT / "scripts" / "make_reference.py", tmp_path / "made.md"], check=True)
    assert (tmp_path / "made.md").read_text() == (ROOT / "docs" / "algorithms.md").read_text(), "run: make reference"


@pytest.mark.slow
def test_the_qt6_check_finds_what_qt6_lacks(tmp_path):
    lines = [
        "import PyQt5",
        "from qgis.PyQt.QtCore import Qt, QVariant",
        "Qt.AlignLeft",
        "QVariant.Int",
        "dialog.exec_()",
        "Qt.AlignmentFlag.AlignLeft",
    ]
    (tmp_path / "old.py").write_text("\n".join(lines))
    done = subprocess.run(
        [sys.executable, ROOT / "scripts" / "check_qt6.py", "old.py"],
        cwd=tmp_path,
        capture_output=True,
        text=True,
        check=False,
    )
    assert done.returncode == 1
    assert sorted(line.split(":")[1] for line in done.stderr.splitlines() if line.startswith("old.py")) == [
        "1",
        "3",
        "4",
        "5",
    ]


def test_the_docks_state_of_format_version_1_opens(project):
    stored = {"map": "m", "paths": "p", "attempts": ["p"], "selected": "pizza", "drone": 2, "drones": 3}
    stored |= {
        "budget_km": 7.5,
        "sorties": 2,
        "altitude_m": 60.0,
        "fov_deg": 50.0,
        "speed_mps": 8.0,
        "launch": "47.1, 9.5",
    }
    stored |= {"return_to_launch": True, "unsearched": True, "ipp": "47.11, 9.58", "osm_file": "steg.osm.pbf"}
    stored |= {"terrain": "mountainous", "climate": "dry", "size": "large"}
    project.writeEntry("qsarenv", "dock", json.dumps({"format_version": 1, "no_fly": "z", **stored}))
    assert {key: getattr(State.load(), key) for key in stored} == stored
    assert State.load().zones == ["z"]
    mission = State.load().team.mission(SILENT)
    assert (mission.aircraft, mission.budget_m) == ("ideal", 7500)
    State.load().save()
    assert State.load().aircraft == "ideal"
