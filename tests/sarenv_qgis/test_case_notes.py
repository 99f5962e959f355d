"""The page Case says what its empty fields come to."""

from qsarenv.core import SAMPLE_OSM
from support import call_out
from support.window import Window


def test_a_file_of_map_data_says_that_no_elevation_is_downloaded(hold):
    window = Window()
    assert window.reveal("elevation_note").text() == ""
    window.type_in("osm_file", str(SAMPLE_OSM))
    assert "no elevation is downloaded" in window["elevation_note"].text()
    window.pick("elevation", "Download")
    assert window["elevation_note"].text() == ""


def test_clues_that_are_not_rated_show_their_own_chance_and_a_new_name_is_no_new_clue(window, hilly):
    window.open(hilly)
    for x in (-200, 200):
        window.press("click_clue")
        window.click(x, 100)
        call_out.shows_the_case(window)
    assert [window.reveal(f"clue_note_{number}").text() for number in (1, 2)] == ["Counts as 25% on the map."] * 2
    window.type_in("clue_name_1", "cap")
    call_out.shows_the_case(window)
    log = window.incident.record().log
    assert [each.kind for each in log].count("clue") == 2
    assert log[-1].text == "Changed on the map: clue 1 is now cap"
