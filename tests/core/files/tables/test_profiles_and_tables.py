import csv
import io
from dataclasses import replace

import numpy as np
import pandas as pd
import pyogrio
import pyproj
import pytest

from qsarenv.core import InputError
from qsarenv.core.files.tables.cases import read_cases_km
from qsarenv.core.files.tables.profiles import own_weights, read_profile, write_profile
from qsarenv.core.values.feedback import SILENT
from support.osm import OsmFile, map_of

PROFILE = replace(map_of(climate="dry", weights={"rock": 2.5}).profile, name="=Bö, b; c", terrain=None, climate=None)


def dialect(text, delimiter=",", decimal=".", change=str):
    rows = [
        [cell.replace(".", decimal) if cell.replace(".", "").isdigit() else cell for cell in row]
        for row in csv.reader(io.StringIO(text))
    ]
    rows = [
        [change(cell) if index == 0 or place == 0 else cell for place, cell in enumerate(row)]
        for index, row in enumerate(rows)
    ]
    saved = io.StringIO()
    csv.writer(saved, delimiter=delimiter).writerows(rows)
    return saved.getvalue()


SAVES = {
    "semicolons and decimal commas": lambda text: dialect(text, ";", ",").encode(),
    "quoted decimal commas": lambda text: dialect(text, ",", ",").encode(),
    "byte-order mark": lambda text: text.encode("utf-8-sig"),
    "upper case": lambda text: dialect(text, change=lambda cell: f" {cell.upper()} ").encode(),
    "empty rows": lambda text: text.replace("\n", "\n\n,,\n").encode(),
    "title": lambda text: ("Our team's table, 2024\n\n" + dialect(text, ";")).encode(),
    "Excel's Unicode text": lambda text: dialect(text, "\t").encode("utf-16"),
    "Windows code page": lambda text: ("sep=;\r\n" + dialect(text, ";", ",")).encode("cp1252"),
}


def roads_by(tags):
    """Return the kinds of highway that a table of tags takes for roads."""
    osm = OsmFile()
    for north_m, kind in enumerate(["track", "service", "path"]):
        osm.way([(-100, 100 * north_m), (100, 100 * north_m)], highway=kind, name=kind)
    return set(map_of(osm.save(tags.with_name("roads.osm")), tags=tags).features.query("`class` == 'road'")["name"])


TABLES = {
    "weights": ("class,weight\nroad,12.5\nwater,3\n", lambda path: own_weights("", path), {"road": 12.5, "water": 3}),
    "tags": (
        "class,key,values\nroad,highway,track service\n",
        roads_by,
        {"track", "service"},
    ),
    "cases": (
        "case,distance_km\n#1,1.25\n#2,0.5\n# a comment\n#3,12\nTotal,13.75\n",
        lambda path: read_cases_km(path, SILENT),
        [1.25, 0.5, 12],
    ),
    "one column": ("distance (m)\n1250.5\n500\n", lambda path: read_cases_km(path, SILENT), [1.2505, 0.5]),
    "profile": (None, read_profile, PROFILE),
}


@pytest.mark.parametrize("save", SAVES)
@pytest.mark.parametrize("kind", TABLES)
def test_a_table_reads_the_same_however_it_was_saved(tmp_path, kind, save):
    (text, read, expected), path = TABLES[kind], tmp_path / "table.csv"
    if text is None:
        write_profile(PROFILE, path)
        text = path.read_text(encoding="utf-8-sig")
        assert ",=" not in text.replace('"', "")
    path.write_bytes(SAVES[save](text))
    assert read(path) == expected


@pytest.mark.parametrize("extension", ["xlsx", "ods"])
def test_a_spreadsheet_reads_like_csv(tmp_path, extension):
    pyogrio.write_dataframe(
        pd.DataFrame({"Class": ["road", "water"], "Weight": [12.5, 3]}), tmp_path / f"a.{extension}"
    )
    assert own_weights("water=4", tmp_path / f"a.{extension}") == {"road": 12.5, "water": 4}


@pytest.mark.parametrize(
    ("kind", "text", "message"),
    [
        ("weights", "class,weight\nroad,12,5\n", "line 2: there are more cells than headings"),
        ("weights", "class,weight\n\nroad,lots\n", "line 3: “lots” under “weight” is not a number"),
        ("weights", "class,weight\nroad,1\nRoad,2\n", "already stands in line 2"),
        ("weights", "class,weight\nstreet,1\n", "no class “street”"),
        ("weights", "road,1\n", "no header line"),
        ("tags", 'class,key,values\nroad,"a""];out;",x\n', "not a tag key"),
        ("cases", "distance\n3\n", "has no unit"),
        ("cases", 'id,distance_m\n1,"1,250"\n', "decimals or thousands"),
        ("cases", "distance_km\n-3\n", "line 2: the distance comes to -3.0 km"),
        ("profile", "setting,value\nformat_version,2\nnew_thing,1\n", "newer than this release"),
        ("profile", "setting,value\nname,x\n", "lacks radius_small_km"),
    ],
)
def test_a_bad_table_is_refused_with_line_and_cause(tmp_path, kind, text, message):
    (tmp_path / "a.csv").write_text(text)
    with pytest.raises(InputError, match=message):
        TABLES[kind][1](tmp_path / "a.csv")


def test_cases_can_be_positions(tmp_path):
    lon, lat, _ = pyproj.Geod(ellps="WGS84").fwd(9.58, 47.11, 70, 2500)
    (tmp_path / "a.csv").write_text(f"Find Lon,Find Lat,IPP longitude,IPP latitude\n{lon},{lat},9.580,47.110\n")
    (tmp_path / "b.csv").write_text(f"ipp;find\n32T NT 44004 17551;{lat:.6f}, {lon:.6f}\n")
    assert [read_cases_km(tmp_path / name, SILENT)[0] for name in ("a.csv", "b.csv")] == pytest.approx(
        [2.5, 2.5], abs=0.001
    )


@pytest.mark.slow
def test_cases_from_a_known_distribution_give_it_back(qsarenv, tmp_path):
    np.savetxt(
        tmp_path / "cases.csv", np.random.default_rng(0).lognormal(0.5, 0.9, 20_000), header="distance_km", comments=""
    )
    printed = qsarenv("fit", "--cases", tmp_path / "cases.csv", "--out", tmp_path / "fitted.csv")
    assert printed.startswith("The log-normal distribution fits best")
    radii_km = read_profile(tmp_path / "fitted.csv").radii_km
    assert radii_km == pytest.approx(np.exp(0.5 + 0.9 * np.array([-0.6745, 0, 0.6745, 1.6449])), rel=0.03)


def test_other_percentiles_give_the_four_rings_of_their_fit(qsarenv, tmp_path):
    qsarenv("fit", "--percentiles", "50% = 2; 84.134 = 4 km", "--out", tmp_path / "fitted.csv")
    radii_km = read_profile(tmp_path / "fitted.csv").radii_km
    assert radii_km == pytest.approx(2 * 2 ** np.array([-0.6745, 0, 0.6745, 1.6449]), rel=0.001)


@pytest.mark.parametrize("text", ["1; 2; 3", "50=2", "50=2; 75=1", "0.25=1; 0.5=2", "50=2; 100=9", "50=2; 50=3", "far"])
def test_bad_percentiles_are_refused(qsarenv, tmp_path, text):
    assert "Error in --percentiles" in qsarenv("fit", "--percentiles", text, "--out", tmp_path / "a.csv", status=1)


@pytest.mark.parametrize(
    "text", ["distance_m\n450\n1.200\n", "date;distance_m\n12.05;450\n13.05;1.200\n", "id;distance_m\n1;1,200\n"]
)
def test_three_decimals_on_metres_are_refused(tmp_path, text):
    (tmp_path / "cases.csv").write_text(text)
    with pytest.raises(InputError, match="decimals or thousands"):
        read_cases_km(tmp_path / "cases.csv", SILENT)


def test_a_column_with_clear_decimals_settles_the_unclear_ones(tmp_path):
    (tmp_path / "cases.csv").write_text("id;distance_m\n1;450,5\n2;1.200\n3;2,500\nMax;9999\n")
    assert read_cases_km(tmp_path / "cases.csv", SILENT) == pytest.approx([0.4505, 1.2, 0.0025, 9.999])
