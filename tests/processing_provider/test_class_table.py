"""An authority's own layers, each with its own field and words, are classed in a table."""

import pytest
from qgis.core import QgsProcessingException
from qgis.gui import QgsPanelWidget, QgsPanelWidgetStack
from qgis.PyQt.QtWidgets import QDialogButtonBox, QTableView, QToolButton

from qsarenv.core.landscape.class_tables import ALLOWED_CLASSES
from support.algorithms import algorithm, column, memory_layer, project_context, run
from support.widgets import widget_of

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


def test_a_refusal_spells_the_field_and_its_values_as_the_layer_does(working):
    with pytest.raises(QgsProcessingException, match="“art” also holds “Straße, befestigt”"):
        extract(working, CLASS_TABLE=["Wege", "art", "4107", "road", *ROWS[8:]])


def test_a_row_whose_class_was_not_picked_is_named(working):
    with pytest.raises(QgsProcessingException, match="“Nutzung code 9999” has no class"):
        extract(working, CLASS_TABLE=[*ROWS[:-1], ""])


def pick(table, row, column, value):
    """Pick a cell's value from its list, and return the list."""
    table.setCurrentIndex(table.model().index(row, column))
    table.openPersistentEditor(table.currentIndex())
    box = table.indexWidget(table.currentIndex())
    offered = [box.itemData(index) or box.itemText(index) for index in range(box.count())]
    box.setCurrentIndex(offered.index(value))
    box.activated.emit(box.currentIndex())
    return offered


@pytest.mark.parametrize(("name", "key"), [("buildscenario", "LAYERS"), ("probabilitymap", "FEATURES")])
def test_the_dialogs_table_lists_the_chosen_layer_its_fields_their_values_and_the_classes(project, name, key):
    rows = [(square(9.578), code, "x") for code in (4107.0, None, 4101.0, 4107.0)]
    uses = memory_layer("Polygon?crs=EPSG:4326&field=code:double&field=name:string", *rows, name="Nutzung")
    project.addMapLayers([uses, memory_layer("Polygon?crs=EPSG:4326", name="Other")])
    definition = algorithm(name).parameterDefinition
    with widget_of(definition(key)) as (layers, chooser), widget_of(definition("CLASS_TABLE")) as (classes, button):
        layers.setParameterValue([uses.id()] if key == "LAYERS" else uses.id(), project_context())
        stack, panel = QgsPanelWidgetStack(), QgsPanelWidget()
        panel.setDockMode(True)
        stack.setMainPanel(panel)
        chooser.setParent(panel)
        button.setParent(panel)
        button.findChild(QToolButton).click()
        table = stack.findChild(QTableView)
        assert pick(table, 0, 1, "code") == ["", "code", "name"]
        assert pick(table, 0, 3, "field") == ["", *ALLOWED_CLASSES]
        pick(table, 1, 3, "woodland")
        pick(table, 2, 3, "ignore")
        stack.findChild(QDialogButtonBox).button(QDialogButtonBox.StandardButton.Ok).click()
        assert classes.parameterValue() == [
            *("Nutzung", "code", "4101", "field"),
            *("Nutzung", "code", "4107", "woodland"),
            *("Nutzung", "code", "", "ignore"),
        ]
