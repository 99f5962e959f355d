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
    # The drone that is to leave first counts as in the air from the start.
    flying, failed = sorted(("Hawk", "Kite"), key=lambda name: shift.choose(window, name, 1).start)
    shift.mark(window, flying, 1, "under_way")
    window.from_menu("failed", failed)
    shift.at_rest(window)
    shift.plan_what_is_left(window)
    assert [file.name for file in first.glob("*.kmz")] == [f"drone-{flying}-sortie-1.kmz"]
    del files[f"drone-{flying}-sortie-1.kmz"]
    assert {file.name: file.read_bytes() for file in (first / "withdrawn").iterdir()} == files

    second = call_out.fly(window)
    overview = " ".join(call_out.sheets_in(second)[0].split())
    withdrawn = overview.partition("WITHDRAWN from period-1:")[2].partition("Take those")[0]
    assert f"{failed}, sortie 1" in withdrawn
    assert f"out of service: {failed}" in overview
    assert f"in the field: {flying}, sortie 1" in overview
    shutil.rmtree(second)
    shift.plan_what_is_left(window)
    assert "Error" not in window.notices() and not second.exists()
