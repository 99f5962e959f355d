"""Mark sorties and Replan paths follow Plan paths, layer to layer."""

from support.algorithms import column, memory_layer, run, untouched

AREA = "Polygon ((9.581 47.111, 9.584 47.111, 9.584 47.113, 9.581 47.113, 9.581 47.111))"


def test_an_aborted_sortie_is_kept_and_a_drawn_area_gets_the_next_battery(steg):
    raster = {"MAP": str(steg / "probability.tif")}
    team = {"DRONES": 1, "SORTIES": 3, "BATTERY_MIN": 12, "ALTITUDE_M": 60, "WIND": "5 m/s from W"}
    planned = run("planpaths", raster | team | {"PLANNER": "square"})["OUTPUT"]
    marked = run("marksorties", {"PATHS": planned, "STATES": "1/1=40%"})["OUTPUT"]
    area = memory_layer("Polygon?crs=EPSG:4326", AREA)
    new = run("replanpaths", raster | untouched("replanpaths") | {"PATHS": marked, "NOW": "30", "AREA": area})["OUTPUT"]

    assert column(new, "state") == ["aborted", "planned", "planned"]
    assert column(new, "planner") == ["square", "lawnmower", "square"]
    assert column(new, "start_min")[1] == 30
    assert (column(new, "wind_mps"), column(new, "altitude_m")) == ([5] * 3, [60] * 3)
    first, kept = (next(layer.getFeatures()).geometry() for layer in (planned, new))
    assert kept.hausdorffDistance(first) < 1e-3


def test_assignments_are_marked_like_sorties():
    fields = "field=drone:string&field=sortie:integer&field=kind:string&field=hours:double"
    layer = memory_layer(f"Polygon?crs=EPSG:4326&{fields}", (AREA, "Alpha", 1, "assignment", 2.0))
    assert column(run("marksorties", {"PATHS": layer, "STATES": "Alpha/1=done"})["OUTPUT"], "state") == ["flown"]
