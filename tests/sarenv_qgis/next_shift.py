"""The search of test_whole_search.py goes on in another QGIS, with a new profile, and ends with the find."""

import csv
import json
import os
from datetime import datetime
from pathlib import Path

import pytest

from support import call_out, shift
from support.window import Window, wait_until

FIND = (-450, 260)


def test_the_next_shift_takes_over_and_finds_her(clock, tmp_path):
    folder = Path(os.environ["HANDED_OVER"])
    handed = json.loads((folder / "shown.json").read_text())
    clock.now = datetime.fromisoformat(handed["now"])
    window = Window()
    shift.take_over(window, folder / "case.zip")
    assert shift.on_show(window) == handed["shown"]

    window.type_in("clue", "42.568, 1.595")
    call_out.shows_the_case(window)
    assert len(window.incident.scenario.case.hypotheses) == 3
    so_far = call_out.pos_so_far(window)

    window.type_in("missions_folder", str(tmp_path))
    window.zoom_in(1000)
    window.press("click_found_at")
    window.click(*FIND)
    window.type_in("closed_at", f"{clock.now:%Y-%m-%d} 11:05")
    window.type_in("closing_note", "By Rex, cold but well")
    window.type_in("cases_file", str(tmp_path / "cases.csv"))
    window.press("found_person")
    wait_until(lambda: window["closed"].isVisible() or "Error" in window.notices())
    shift.no_error(window)
    assert window["closed"].text().startswith("Found at 11:05")
    assert so_far in window["outcome"].toPlainText()
    report = (tmp_path / "closing-report.html").read_text(encoding="utf-8")
    for words in ("Canillo 7", "By Rex, cold but well", "aborted at 40%", "Bravo"):
        assert words in report
    (row,) = csv.DictReader((tmp_path / "cases.csv").read_text(encoding="utf-8-sig").splitlines())
    place = float(row["find_lon"]), float(row["find_lat"])
    assert call_out.GEOD.inv(1.6, 42.565, *place)[2] == pytest.approx((FIND[0] ** 2 + FIND[1] ** 2) ** 0.5, abs=10)
