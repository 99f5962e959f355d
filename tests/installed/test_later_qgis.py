"""The plugin in this QGIS, from which the names are taken that QGIS 4.2 and 4.4 will lack."""

import json
import os
import subprocess
from pathlib import Path

import pytest

pytestmark = pytest.mark.slow

ROOT = Path(__file__).resolve().parents[2]


def outcome_with(changes, profiles):
    variables = {"QSARENV_TEST_QGIS": changes, "QSARENV_PROFILES": str(profiles), "DISPLAY": "none"}
    done = subprocess.run(
        ["scripts/desktop", "--code", "tests/support/later_qgis.py"],
        cwd=ROOT,
        env=os.environ | variables | {"QT_QPA_PLATFORM": "offscreen"},
        capture_output=True,
        text=True,
        timeout=300,
        check=False,
    )
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout.splitlines()[-1])


def test_dialogs_open_and_are_held_under_their_new_name(tmp_path):
    assert outcome_with("rename_the_dialog want_another_action", tmp_path) == {
        "failed_at_start": [],
        "runs": True,
        "names_the_model": False,
        "dialog": [["taskingsheets", True, False]],
        "unloads": True,
    }


def test_no_failing_extra_stops_the_plugin_or_its_algorithms(tmp_path):
    outcome = outcome_with("break_all_extras", tmp_path)
    assert outcome.pop("dialog").endswith("open Tasking sheets in its toolbox.")
    assert outcome == {
        "failed_at_start": ["Adding the options", "The toolbox's entry for example models"],
        "runs": True,
        "names_the_model": True,
        "unloads": True,
    }
