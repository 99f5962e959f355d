"""Flight files that are not what their names say, or that hold impossible values."""

from zipfile import ZipFile

import pytest

from qsarenv.core import InputError
from support import autopilots
from support.log import Log
from support.log_files import layer_of, written
from support.photos import write_photo


@pytest.mark.parametrize("suffix", [".bin", ".tlog", ".ulg", ".fit", ".kmz", ".JPG", ".tif"])
def test_a_binary_file_that_lost_its_start_is_not_taken_for_a_table(tmp_path, suffix):
    with pytest.raises(InputError, match=f"does not begin as a {suffix} file does"):
        layer_of(written(tmp_path, b"\xff" * 20 + autopilots.dataflash(), f"flight{suffix}"))


def test_a_kmz_without_a_route_is_not_taken_for_a_spreadsheet(tmp_path):
    with ZipFile(tmp_path / "mission.kmz", "w") as archive:
        archive.writestr("wpmz/res/note.txt", "")
    with pytest.raises(InputError, match="holds no KML or WPML"):
        layer_of(tmp_path / "mission.kmz")


def test_a_photo_at_an_impossible_height_is_left_out(tmp_path):
    for number, height in enumerate(["+40.00", "-1e308", "+40.00"]):
        write_photo(tmp_path / f"{number}.jpg", (9.58 + number / 1000, 47.11), RelativeAltitude=height)
    log = Log()
    assert layer_of(tmp_path, feedback=log.feedback)[["height_m", "home_m"]].to_numpy().tolist() == [[40, 1300]]
    assert log.warned("lack a height above take-off: 1.jpg")


def test_a_stray_waypoint_is_refused(tmp_path):
    def route(latitude):
        points = "".join(f'<rtept lat="{lat}" lon="9.58"/>' for lat in (47.11, latitude))
        return written(tmp_path, f"<gpx><rte>{points}</rte></gpx>", "route.gpx")

    assert len(layer_of(route(47.5))) == len(layer_of(route(48.11), clean=False)) == 1
    with pytest.raises(InputError, match="has a leg of 111 km"):
        layer_of(route(48.11))


def test_positions_too_large_to_add_up_are_no_positions(tmp_path):
    with pytest.raises(InputError, match="without a position: 2"):
        layer_of(written(tmp_path, "lat,lon\n1e308,9.58\n1e308,9.59\n"))
