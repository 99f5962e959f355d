"""Tables that are too long, too wide or badly quoted."""

from zipfile import ZIP_DEFLATED, ZipFile

import pandas as pd
import pyogrio
import pytest
import shapely

from qsarenv.core import InputError, read_aircraft, read_camera
from qsarenv.core.files.tables.cases import read_past_cases
from qsarenv.core.values.feedback import SILENT
from support.cases import layer_of
from support.log import Log
from support.log_files import written
from support.osm import map_of

AIRCRAFT = "name,climb_mps,descent_mps\n"


def clues(path, feedback=SILENT):
    features = layer_of([("rock", shapely.Point(0, 0))])  # a map without any gets a warning
    return map_of(layers=features, clues=path, cell_m=100, feedback=feedback).case.hypotheses


@pytest.mark.parametrize(
    ("read", "heading", "row", "limit"),
    [
        (lambda path: read_aircraft(path, "A0"), AIRCRAFT, "A{},4,3\n", 1_000),
        (lambda path: read_camera(path, "A0"), "name,kind,sweep_width_m\n", "A{},foot,50\n", 1_000),
        (clues, "name,lat,lon\n", "A{},47.11,9.58\n", 100),
        (lambda path: read_past_cases(path, SILENT), "name,find_lat,find_lon\n", "A{},47.11,9.58\n", 10_000),
    ],
    ids=["aircraft", "cameras", "clues", "cases"],
)
def test_a_table_may_have_as_many_rows_as_its_limit_and_no_more(tmp_path, read, heading, row, limit):
    full = "Our list\n" + heading + "# checked in June\n" + "".join(map(row.format, range(limit)))
    assert read(written(tmp_path, full))
    with pytest.raises(InputError, match=f"has {limit + 1:,} rows, and the limit is {limit:,} rows"):
        read(written(tmp_path, full + row.format(limit)))


def test_a_long_table_is_not_read_to_its_end(tmp_path):
    """Its last cell would be refused for its length."""
    with pytest.raises(InputError, match="has at least 2,000 lines"):
        read_aircraft(written(tmp_path, AIRCRAFT + "A,4,3\n" * 5000 + "x" * 200_000))


def test_a_large_file_is_refused_by_its_size(tmp_path):
    with written(tmp_path, AIRCRAFT).open("ab") as file:
        file.truncate(50 * 2**20 + 1)
    with pytest.raises(InputError, match="larger than the limit of 50 MB"):
        read_aircraft(tmp_path / "log.csv")


def test_a_spreadsheet_is_refused_by_its_unpacked_size(tmp_path):
    with ZipFile(tmp_path / "ours.xlsx", "w", ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr("xl/worksheets/sheet1.xml", bytes(51 * 2**20))
    with pytest.raises(InputError, match="unpacks to 51 MB, and the limit is 50 MB"):
        read_aircraft(tmp_path / "ours.xlsx")


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (b"PK\x03\x04 cut short", "as a spreadsheet: .* Save it as CSV"),
        ("lat,lon" + ",a" * 20_000, "line 1: there are 20,002 cells, and the limit is 20,000"),
        ('wkt\n"' + "9.58 47.11, " * 11_000, "line 2: a cell is longer than the limit of 131,072 letters"),
        ("lat,lon\n47.11," + "x" * 5000, "“x{40}…” under “lon” is not a number. Write one"),
        ('wkt\n"CIRCULARSTRING (0 0, 1 1, 2 0)"', "line 2: The shape has curves"),
        ("wkt\nPOINT (1e400 47)", "line 2: The shape is not in degrees"),
        ('wkt\n"POLYGON ((9 47, nan 47, 9 48, 10 48, 9 47))"', "line 2: The shape is not in degrees"),
    ],
    ids=lambda value: f"{value!s:.20}",
)
def test_a_table_that_cannot_be_read_is_told_why(tmp_path, text, words):
    with pytest.raises(InputError, match=words):
        clues(written(tmp_path, text))


def test_a_long_list_of_names_is_cut_short(tmp_path):
    with pytest.raises(InputError, match=r"It lists A0, .*, A19 and 480 more\.$"):
        read_aircraft(written(tmp_path, AIRCRAFT + "".join(f"A{n},4,3\n" for n in range(500))), "B")


@pytest.mark.parametrize(
    ("rows", "count", "is_warned"),
    [
        ('47.11,9.58,"blue cap\n47.12,9.58,glove\n', 1, True),
        ('47.11,9.58,"blue cap\n47.12,9.58,"glove"\n47.13,9.58,boot\n', 2, True),
        ('47.11,9.58,"blue cap,\nwet, by the path"\n\n47.12,9.58,glove\n', 2, False),
    ],
)
def test_rows_do_not_vanish_into_an_open_quote(tmp_path, rows, count, is_warned):
    log = Log()
    assert len(clues(written(tmp_path, "lat,lon,note\n" + rows), log.feedback)) == count
    assert log.warned("“blue cap” runs on to line 3") == is_warned
    assert len(log.warnings) == is_warned


@pytest.mark.parametrize(
    ("row", "size"),
    [("4,000;3,000", (4000, 3000)), ("4.000;3.000", (4000, 3000)), ("640.000;512,000", (640, 512))],
)
def test_pixels_may_have_a_thousands_mark(tmp_path, row, size):
    camera = read_camera(written(tmp_path, f"name;kind;width_px;height_px;diagonal_deg\nOurs;colour;{row};82,500\n"))
    assert (camera.width_px, camera.height_px, camera.diagonal_deg) == (*size, 82.5)


@pytest.mark.parametrize("suffix", [".xlsx", ".ods"])
def test_a_spreadsheet_may_have_empty_cells_and_dates(tmp_path, suffix):
    found = pd.to_datetime(["2025-06-14 13:20", None])
    sheet = pd.DataFrame({"lat": [47.11, 47.12], "lon": 9.58, "confidence": [0.3, None], "found": found})
    pyogrio.write_dataframe(sheet, tmp_path / f"clues{suffix}")
    assert [(clue.place.y, clue.weight) for clue in clues(tmp_path / f"clues{suffix}")] == [(47.11, 0.3), (47.12, None)]


@pytest.mark.parametrize("suffix", [".xlsx", ".ods"])
def test_the_table_may_stand_on_a_later_sheet(tmp_path, suffix):
    file = tmp_path / f"cases{suffix}"
    pyogrio.write_dataframe(pd.DataFrame({"About": ["Our cases", "Since 2019"]}), file, layer="Read me")
    finds = pd.DataFrame({"find_lat": [47.11, 47.12], "find_lon": [9.58, 9.59]})
    pyogrio.write_dataframe(finds, file, layer="Cases", append=True)
    cases = read_past_cases(file, SILENT)
    assert [(case.line, case.find.lat, case.find.lon) for case in cases] == [(2, 47.11, 9.58), (3, 47.12, 9.59)]
