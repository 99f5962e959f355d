"""An authority's own layers, each with its own field and words, are classed in a table."""

import pytest
from qgis.core import QgsProcessingException

from support.algorithms import column, memory_layer, run

ROWS = [
    *("Wege", "ART", "Straße, befestigt", "road"),
    *("Wege", "", "", "linear"),
    *("Nutzung", "code", "4107", "woodland"),
    *("Nutzung", "code", "4101", "field"),
    *("Nutzung", "code", "9999", "ignore"),
]


def square(lon):
    return f"Polygon (({lon} 47.111, {lon + 0.001} 47.111, {lon + 0.001} 47.112, {lon} 47.112, {lon} 47.111))"


def extract(working, **parameters):
    ways = memory_layer(
        "LineString?crs=EPSG:4326&field=art:string&field=name:string",
        ("LineString (9.578 47.109, 9.582 47.109)", "Straße, befestigt", "a"),
        ("LineString (9.578 47.108, 9.582 47.108)", "4107", "b"),
        name="Wege",
    )
    uses = memory_layer(
        "Polygon?crs=EPSG:4326&field=code:integer&field=name:string",
        (square(9.578), 4107, "c"),
        (square(9.580), 4101, "d"),
        (square(9.582), 9999, "e"),
        name="Nutzung",
    )
    own = {"LAYERS": [ways, uses], "USE_OSM": False, "OSM_FILE": None}
    features = run("extractfeatures", working["extractfeatures"] | own | parameters)["OUTPUT"]
    return dict(zip(column(features, "name"), column(features, "class"), strict=True))


@pytest.mark.parametrize(
    "given",
    [
        {"CLASS_TABLE": ROWS},
        {"CLASS_TABLE": [*ROWS, "", "", "", ""]},
        {
            "CLASSES": "Wege|art|Straße, befestigt=road, Wege||=linear; Nutzung|code|4107=woodland, "
            "Nutzung|code|4101=field, Nutzung||=ignore",
            "CLASS_TABLE": [""],
        },
    ],
)
def test_each_layer_is_classed_by_its_own_field(working, given):
    assert extract(working, **given) == {"a": "road", "b": "linear", "c": "woodland", "d": "field"}


def test_a_script_gives_the_cells_between_commas(working):
    cells = "Wege,,,linear,Nutzung,code,4107,woodland,Nutzung,,,ignore"
    assert extract(working, CLASS_TABLE=cells) == {"a": "linear", "b": "linear", "c": "woodland"}


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (ROWS[:-4], "also holds “9999”"),
        (ROWS[:-1], "four cells"),
        (ROWS[:8], "“Nutzung”.*has no field “class”"),
        ([*ROWS, "Wald", "", "", "woodland"], "no layer “wald”"),
        ([*ROWS, "Wege", "typ", "x", "road"], "no field “typ”"),
        ([*ROWS, "Wege", "", "x", "road"], "has no field"),
        ([*ROWS, "Wege", "art", "x", "forest"], "no feature class “forest”"),
        ([*ROWS, "Nutzung", "code", "4107", "rock"], "two classes"),
    ],
)
def test_a_table_that_leaves_a_doubt_is_refused(working, rows, message):
    with pytest.raises(QgsProcessingException, match=message):
        extract(working, CLASS_TABLE=rows)
