"""Aircraft in the algorithms: what dialogs open with, a value for each drone, own tables, and the layers of hazards."""

import numpy as np
import pytest
from qgis.core import QgsProcessingException, QgsProcessingFeedback
from qgis.gui import QgsGui, QgsProcessingGui
from qgis.PyQt.QtWidgets import QDoubleSpinBox

from qsarenv.core import Mission
from support.algorithms import DRAWN, algorithm, column, memory_layer, project_context, run
from support.maps import X, Y
from support.rasters import write_raster

TABLE = "name,battery_min,climb_mps,descent_mps\nSlow,5,2,1\nQuick,6,8,7\n"


class Log(QgsProcessingFeedback):
    def __init__(self):
        super().__init__()
        self.text = self.warnings = ""

    def pushInfo(self, text):
        self.text += f"{text}\n"

    def pushWarning(self, text):
        self.warnings += f"{text}\n"


def field(name, key, context):
    """The wrapper and the widget that a dialog makes for a parameter."""
    definition = algorithm(name).parameterDefinition(key)
    wrapper = QgsGui.processingGuiRegistry().createParameterWidgetWrapper(
        definition, QgsProcessingGui.WidgetType.Standard
    )
    return wrapper, wrapper.createWrappedWidget(context)


def as_opened(name):
    """What an untouched dialog sends for its numbers, choices and switches."""
    context = project_context()
    values = {}
    for definition in algorithm(name).parameterDefinitions():
        if definition.type() in ("number", "enum", "boolean"):
            wrapper, _widget = field(name, definition.name(), context)
            values[definition.name()] = wrapper.parameterValue()
    return values


@pytest.fixture
def usual(steg):
    return {"MAP": str(steg / "probability.tif"), "SIZE": "small", "PLANNER": "pizza", "DRONES": 2}


@pytest.fixture
def table(tmp_path):
    (tmp_path / "ours.csv").write_text(TABLE)
    return tmp_path / "ours.csv"


@pytest.fixture
def plan(usual, tmp_path):
    """Nothing in it is as any dialog opens."""
    own = {"AIRCRAFT": "M30T", "BATTERY_MIN": 6, "RESERVE_PERCENT": 30, "CORNERS": "stop", "SEPARATION_M": 12}
    return run("planpaths", usual | own | {"SPEED_MPS": 7, "OUTPUT": str(tmp_path / "plan.gpkg")})["OUTPUT"]


@pytest.mark.parametrize(
    ("name", "usual"), [("planpaths", "M3T"), ("compareplanners", "M3T"), ("runbenchmark", "ideal")]
)
def test_a_dialog_says_which_aircraft_flies_unless_one_is_chosen(name, usual):
    definition = algorithm(name).parameterDefinition("AIRCRAFT")
    assert as_opened(name)["AIRCRAFT"] is None
    assert usual in definition.description()
    assert {"M3T", "ideal"} <= set(definition.options())


def test_the_published_conventions_fly_the_papers_drone_and_no_other(usual):
    given = as_opened("planpaths") | usual | {"CONVENTIONS": "published", "BUDGET_KM": 1}
    assert run("planpaths", given)["LENGTH_KM"] == pytest.approx(2, rel=0.01)
    with pytest.raises(QgsProcessingException, match="Choose the aircraft ideal"):
        run("planpaths", given | {"AIRCRAFT": "M3T"})


@pytest.mark.slow
def test_the_dialogs_budget_does_not_cap_a_battery_unnoticed(usual):
    context = project_context()
    wrapper, widget = field("planpaths", "BUDGET_KM", context)
    given = usual | {"SIZE": "medium", "DRONES": 1, "AIRCRAFT": "M350", "BATTERY_MIN": 55, "FOV_DEG": 45}
    log = Log()
    assert run("planpaths", given | {"BUDGET_KM": wrapper.parameterValue()}, log)["LENGTH_KM"] > 20.5
    assert "budget" not in log.text + log.warnings

    (widget if isinstance(widget, QDoubleSpinBox) else widget.findChild(QDoubleSpinBox)).setValue(20)
    log = Log()
    assert run("planpaths", given | {"BUDGET_KM": wrapper.parameterValue()}, log)["LENGTH_KM"] <= 20
    assert "at 20 km, though a battery may last for up to 26.4 km" in log.text


def test_score_paths_as_it_opens_flies_the_plan_as_recorded(usual, plan):
    log = Log()
    given = as_opened("scorepaths") | {"MAP": usual["MAP"], "PATHS": plan}
    results = run("scorepaths", given, log, verbose=True)
    assert "M30T: 6 m/s up and 5 down, stopping at each waypoint." in log.text
    assert "Its battery lasts 6.0 min in a hover at sea level, of which 30% is kept" in log.text
    assert "is given and used" not in log.warnings
    assert results["ROUTE_MIN"] < results["FLIGHT_MIN"] <= 4.2
    assert results["CONFLICTS"].featureCount() == 0

    log = Log()
    chosen = run("scorepaths", given | {"AIRCRAFT": "M4T", "CORNERS": "through"}, log, verbose=True)
    assert "M4T: 10 m/s up and 8 down, flying through" in log.text
    assert "planned with aircraft = M30T, but M4T is given and used" in log.warnings
    assert chosen["FLIGHT_MIN"] < results["FLIGHT_MIN"]


@pytest.mark.parametrize("in_dialog", [True, False])
def test_export_keeps_the_plans_aircraft(plan, in_dialog):
    log = Log()
    given = as_opened("exportmission") if in_dialog else {}
    assert run("exportmission", given | {"PATHS": plan}, log, verbose=True)["FILES"] == 2
    assert "M30T: 6 m/s up and 5 down, stopping at each waypoint." in log.text
    assert "Its battery lasts 6.0 min in a hover at sea level, of which 30% is kept" in log.text
    assert "is given and used" not in log.warnings


@pytest.mark.slow
def test_compare_planners_as_it_opens_plans_for_an_own_plans_aircraft(usual, plan):
    given = {"MAP": usual["MAP"], "SIZE": "small", "DRONES": 2, "BUDGET_KM": 2, "PLANNERS": ["pizza"], "PATHS": [plan]}
    plans = run("compareplanners", as_opened("compareplanners") | given)["PLANS"]
    assert set(zip(column(plans, "plan"), column(plans, "aircraft"), strict=True)) == {
        ("pizza", "M30T"),
        ("plan", "M30T"),
    }


@pytest.mark.slow
@pytest.mark.parametrize("name", ["updateprobability", "ranksegments"])
def test_an_update_as_it_opens_overrules_nothing(working, plan, name):
    log = Log()
    given = working[name] | {"PATHS": plan, "POD": None}
    opened = run(name, as_opened(name) | given, log)
    assert "is given and used" not in log.warnings
    assert opened["REST_OF_WORLD"] == run(name, given)["REST_OF_WORLD"]


def test_each_drone_can_have_its_own(usual, table):
    each = {"AIRCRAFT_EACH": f"M30T; {table}|slow", "CLIMB_MPS_EACH": "3; 1.5", "BATTERY_MIN_EACH": "5;10;"}
    paths = run("planpaths", usual | each | {"AIRCRAFT": "M3T"})["OUTPUT"]
    assert column(paths, "aircraft") == ["M30T", "Slow"]
    assert column(paths, "climb_mps") == [3, 1.5]
    assert column(paths, "descent_mps") == [5, 1]
    assert column(paths, "budget_min") == pytest.approx([4, 8])


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"AIRCRAFT_EACH": "M3T; M30; M4T"}, r"\[AIRCRAFT_EACH\].*3 times, for 2 drones"),
        ({"AIRCRAFT_EACH": "M3T; M9"}, r"\[AIRCRAFT_EACH\].*no aircraft “M9”"),
        ({"BATTERY_MIN_EACH": "25,30"}, r"\[BATTERY_MIN_EACH\].*semicolons"),
        ({"BATTERY_MIN_EACH": "25;;30"}, "drone 2 is missing"),
        ({"CLIMB_MPS_EACH": "2; 99"}, r"\[CLIMB_MPS_EACH\].*climb rate"),
        ({"CLIMB_MPS_EACH": "2; 3", "CLIMB_MPS": 4}, "given twice"),
        ({"AIRCRAFT_FILE": "nowhere.csv"}, r"\[AIRCRAFT_FILE\].*nowhere.csv"),
    ],
)
def test_a_wrong_list_names_its_parameter(usual, given, message):
    with pytest.raises(QgsProcessingException, match=message):
        run("planpaths", usual | {"AIRCRAFT": "M3T"} | given)


@pytest.mark.parametrize("key", ["AIRCRAFT_FILE", "AIRCRAFT_EACH"])
def test_a_table_is_read_and_no_output_replaces_it(usual, table, key):
    given = usual | {"AIRCRAFT": "M3T", key: f"{table}|Quick"}
    assert column(run("planpaths", given)["OUTPUT"], "climb_mps") == [8, 8]
    with pytest.raises(QgsProcessingException, match="also an input"):
        run("planpaths", given | {"OUTPUT": str(table)})
    assert table.read_text() == TABLE


@pytest.mark.parametrize("name", ["scorepaths", "exportmission"])
def test_lines_that_cross_give_a_warning_and_a_layer(working, name):
    lines = memory_layer("LineString?crs=EPSG:4326", DRAWN, "LineString (9.572 47.105, 9.58 47.115)")
    log = Log()
    to_look_at = {"FORMAT": "gpx"} if name == "exportmission" else {}
    conflicts = run(name, working[name] | {"PATHS": lines} | to_look_at, log)["CONFLICTS"]
    assert "could collide" in log.warnings
    assert column(conflicts, "other_drone") == ["2", "2"]


@pytest.mark.slow
def test_the_radio_shadow_lies_behind_the_ridge(working, tmp_path):
    east_m = np.arange(-6000, 6001, 30.0)
    ridge = np.tile(1000 + np.maximum(0, 100 - np.abs(east_m - 600) / 2), (401, 1))
    dem = write_raster(tmp_path / "dem.tif", ridge, geotransform=(X - 6015, 30, 0, Y + 6015, 0, -30))
    hilly = run("importscenario", working["importscenario"] | {"ELEVATION": [str(dem)]})["MAP"]
    line = memory_layer("LineString?crs=EPSG:32632", f"LineString ({X} {Y}, {X + 1500} {Y})")
    results = run("scorepaths", {"MAP": hilly, "PATHS": line})
    hidden_m = 1500 - 478 / (0.5 + 98 / 600)  # the drone at 180 - (x - 600) / 2 meets the line 2 + 98 x / 600
    assert column(results["RADIO_SHADOW"], "length_m") == pytest.approx([hidden_m], abs=10)
    assert column(results["PER_DRONE"], "radio_hidden_share") == [results["RADIO_HIDDEN_SHARE"]]
    assert results["RADIO_HIDDEN_SHARE"] == pytest.approx(hidden_m / 1500, abs=0.01)

    log = Log()
    results = run("scorepaths", working["scorepaths"], log)
    assert results["RADIO_HIDDEN_SHARE"] is None
    assert "RADIO_SHADOW" not in results
    assert "radio shadow is not known" in log.warnings


def test_a_missions_own_values_can_be_passed(usual):
    mission = Mission().with_defaults()
    given = {"ALTITUDE_M": mission.altitude_m, "SPEED_MPS": mission.speed_mps, "CORNERS": mission.corners}
    paths = run("planpaths", usual | given | {"BUDGET_KM": np.float64(1.5), "AIRCRAFT": np.str_("M30")})["OUTPUT"]
    assert column(paths, "altitude_m") == [80, 80]
    assert column(paths, "aircraft") == ["M30", "M30"]
    assert column(paths, "length_km") == pytest.approx([1.5, 1.5], abs=0.02)
