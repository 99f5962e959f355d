"""What is withdrawn leaves its folder, and the next overview says so."""

import shutil

import pytest

from support import call_out, shift

pytestmark = pytest.mark.planners("optimised")


def test_withdrawn_files_are_moved_aside_and_named_on_the_next_overview(window, hilly, tmp_path):
    rows = [{"name": name, "aircraft": "M3T", "battery_min": 7.0, "sorties": 2} for name in ("Hawk", "Kite")]
    window.incident.change(rows=rows, missions_folder=str(tmp_path / "missions"))
    window.open(hilly)
    shift.at_rest(window)
    first = call_out.fly(window)
    assert f"{tmp_path.name}/missions/period-1" in window["written"].text()
    files = {file.name: file.read_bytes() for file in first.glob("*.kmz")}
    shift.mark(window, "Kite", 1, "under_way")
    window.from_menu("failed", "Hawk")
    shift.at_rest(window)
    shift.plan_what_is_left(window)
    assert [file.name for file in first.glob("*.kmz")] == ["drone-Kite-sortie-1.kmz"]
    del files["drone-Kite-sortie-1.kmz"]
    assert {file.name: file.read_bytes() for file in (first / "withdrawn").iterdir()} == files

    second = call_out.fly(window)
    overview = " ".join(call_out.sheets_in(second)[0].split())
    for words in ("WITHDRAWN from period-1: Hawk, sortie 1", "out of service: Hawk", "in the field: Kite, sortie 1"):
        assert words in overview
    shutil.rmtree(second)
    shift.plan_what_is_left(window)
    assert "Error" not in window.notices() and not second.exists()
