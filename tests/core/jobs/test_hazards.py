"""Hazards on their way: from the user's layers, through stored scenarios and plans, to the export."""

import shutil

import geopandas as gpd
import numpy as np
import pytest
import shapely

from qsarenv import core
from qsarenv.core import InputError, Mission
from qsarenv.core.export.ground import GroundSource, with_terrain
from qsarenv.core.export.lines import Line
from qsarenv.core.files.vectors.vector import fitted_to, write_layer
from qsarenv.core.jobs import live_maps
from qsarenv.core.jobs.hazards import hazard_layers
from qsarenv.core.jobs.scenarios import save_raster
from qsarenv.core.jobs.sources import Servers
from qsarenv.core.landscape.hazards import Hazards
from qsarenv.core.values.feedback import SILENT
from support.maps import CRS, X, Y
from support.osm import OsmFile, map_of
from support.rasters import write_raster

MAPPED = ["helipad", "mast", "power line"]
DRONE = Mission(drones=1, battery_min=6)


def point(x, y):
    return shapely.Point(X + x, Y + y)


def line(*vertices):
    return shapely.LineString(np.add(vertices, (X, Y)))


def layer(*shapes, **fields):
    return gpd.GeoDataFrame(fields, geometry=list(shapes), crs=CRS)


def kinds(scenario):
    return sorted(scenario.landscape.hazards.counted["kind"])


def opened(source, **options):
    return core.load_scenario(source, feedback=SILENT, **options)


def exported(paths, folder, format="wpml", feedback=SILENT, **options):
    return core.export_mission(paths, folder, format, **{"level_ground": True, "feedback": feedback} | options)


CRANE = layer(point(-450, -300), kind=["crane"], height=[35])
SHORT_LINE = layer(line((0, 0), (100, 0)))


@pytest.fixture(scope="module")
def osm_file(tmp_path_factory):
    osm = OsmFile()
    osm.way([(-500, 0), (500, 0)], highway="path")
    osm.way([(-900, 520), (0, 500), (900, 520)], power="line")
    osm.node(400, -400, man_made="mast")
    osm.node(-1500, 0, aeroway="helipad", name="Clinic")
    return osm.save(tmp_path_factory.mktemp("osm") / "map.osm")


@pytest.fixture(scope="module")
def mapped(osm_file):
    return map_of(osm_file)


@pytest.fixture
def folder(mapped, tmp_path):
    core.save_scenario(mapped, tmp_path / "s", feedback=SILENT)
    return tmp_path / "s"


@pytest.fixture(scope="module")
def plan(mapped):
    return core.plan_paths(mapped, "square", DRONE, hazards=CRANE, feedback=SILENT)


# The user's own


def test_own_points_lines_and_polygons_in_any_crs(osm_file, tmp_path):
    own = layer(
        point(0, 100),
        line((0, 200), (150, 200), (300, 250)),
        point(0, 300),
        point(-200, 0).buffer(30),
        point(0, -300).buffer(50),
        Name=list("abcde"),
        HEIGHT=["80 ft", "22,5", None, "40", None],
        kind=[None, None, "Wind_Turbine", "silo", "aerodrome"],
    )
    own.to_crs(4326).to_file(tmp_path / "own.geojson")
    shapes = map_of(osm_file, hazards=tmp_path / "own.geojson").landscape.hazards.shapes
    assert sorted(shapes["kind"][~shapes["is_own"]]) == MAPPED
    own = shapes[shapes["is_own"]]
    assert own["kind"].tolist() == ["obstacle", "wire", "wind turbine", "silo", "aerodrome"]
    assert own.geom_type.tolist() == ["Point", "LineString", "Point", "Point", "Polygon"]
    assert own["height_m"].tolist() == pytest.approx([24.38, 22.5, 200, 40, np.nan], nan_ok=True)
    assert own["radius_m"].tolist() == pytest.approx([0, 0, 70, 30, 0], abs=0.11)
    assert own["is_assumed"].tolist() == [False, False, True, False, False]
    assert own.geometry.iloc[1].equals_exact(line((0, 200), (150, 200), (300, 250)), 0.02)


@pytest.mark.parametrize(
    ("given", "message"),
    [
        (layer(point(0, 0), kind=["thing"]), "Feature 1 has no height"),
        (layer(point(0, 0), point(9, 9), kind=["mast"] * 2, height=["9", "tall"]), "Feature 2 has “tall” as its"),
        (layer(point(0, 0), height=[-3]), "“-3” as its height"),
        (layer(point(0, 0), height=[1850]), "up to 1,000 m"),
        (layer(point(0, 0), kind=["peak"], height=[900]), "top_m"),
        (layer(point(0, 0), kind=["helipad"], open=["maybe"]), "Give yes or no"),
        (layer(None, height=[5]), "no shape"),
        (layer(point(0, 0), height=[5]).set_crs(None, allow_override=True), "no coordinate system"),
        (layer(point(90_000, 0), height=[5]), "No hazard of “own layer” lies near"),
        ("no such.gpkg", "There is no file"),
        (7, "the type int"),
    ],
)
def test_own_hazards_that_cannot_be_trusted_are_refused(given, message):
    with pytest.raises(InputError, match=message) as caught:
        map_of(hazards=given)
    assert caught.value.parameter == "hazards"


def test_a_point_opens_the_helipad_that_it_lies_in(folder):
    near, far = (layer(point(-1500, y), kind=["helipad"], open=["yes"]) for y in (100, 400))
    assert kinds(opened(folder, hazards=near)) == ["mast", "power line"]
    assert kinds(opened(folder, hazards=far)) == MAPPED


def test_edits_of_the_folders_layers_count_but_deleting_does_not(folder, log):
    file = folder / "scenario.gpkg"
    points, wires = (gpd.read_file(file, layer=f"hazard_{name}") for name in ("points", "lines"))
    points[points["kind"] == "helipad"].assign(is_open=True).to_file(file, layer="hazard_points")
    wires.assign(height_m=55.0).to_file(file, layer="hazard_lines")
    counted = core.load_scenario(folder, feedback=log.feedback).landscape.hazards.counted.set_index("kind")
    assert counted["height_m"].to_dict() == {"mast": 60, "power line": 55}
    assert counted["is_assumed"].to_dict() == {"mast": True, "power line": False}
    assert log.warned("1 of the map's hazards were deleted")


def test_none_drops_nothing_that_is_known(osm_file, log):
    assert kinds(map_of(osm_file, hazards="none", feedback=log.feedback)) == MAPPED
    assert any("The 3 that are known still count" in text for text in log.infos)


# With the scenario


def test_hazards_go_wherever_the_map_goes(mapped, folder, tmp_path):
    save_raster(mapped, tmp_path / "alone.tif")
    (tmp_path / "elsewhere").mkdir()
    shutil.copy(folder / "probability.tif", tmp_path / "elsewhere" / "copy.tif")
    core.save_scenario(mapped, tmp_path / "theirs", format="sarenv", feedback=SILENT)
    copy = opened(tmp_path / "elsewhere" / "copy.tif", canopy="none")
    for each in (opened(folder), opened(tmp_path / "alone.tif"), copy, opened(tmp_path / "theirs")):
        assert each.landscape.hazards.shapes.equals(mapped.landscape.hazards.shapes)
    assert kinds(mapped.within_radius(200)) == MAPPED


@pytest.mark.slow
def test_own_hazards_outlast_a_search_a_clue_and_a_new_map(folder, osm_file, tmp_path):
    searched = core.update_scenario(opened(folder), SHORT_LINE, Mission(pod=0.5, altitude_m=60), feedback=SILENT)
    core.save_scenario(searched, tmp_path / "searched", feedback=SILENT)
    with_crane = opened(tmp_path / "searched", hazards=CRANE)
    with_clue = core.update_scenario(with_crane, clue="47.112, 9.583", feedback=SILENT)
    assert kinds(with_clue) == kinds(map_of(osm_file, searched=with_clue)) == ["crane", *MAPPED]
    assert with_clue.landscape.hazards.known_area.contains(with_crane.landscape.hazards.known_area.buffer(-1))


@pytest.mark.parametrize("source", ["osm", "own"])
def test_hazards_are_added_to_a_stored_scenario(source, osm_file, tmp_path, qsarenv):
    core.save_scenario(map_of(), tmp_path / "s", feedback=SILENT)
    before = opened(tmp_path / "s")
    assert before.landscape.hazards is None
    CRANE.to_file(tmp_path / "own.gpkg")
    given, expected = (osm_file, MAPPED) if source == "osm" else (tmp_path / "own.gpkg", ["crane"])
    qsarenv("convert", tmp_path / "s", "--hazards", given, "--out", tmp_path / "s")
    after = opened(tmp_path / "s")
    assert (kinds(after), after.fingerprint) == (expected, before.fingerprint)
    assert {"features", "rings", "ipp", "hazard_points"} <= set(
        gpd.list_layers(tmp_path / "s" / "scenario.gpkg")["name"]
    )


def test_a_file_for_another_place_is_refused(osm_file):
    with pytest.raises(InputError, match="does not cover"):
        map_of(ipp="46, 8", hazards=osm_file)


def test_a_window_gets_the_layers_of_a_map_with_more_hazards(folder, tmp_path):
    scenario = live_maps.add_hazards(folder, CRANE, Servers(), tmp_path / "new", SILENT)
    assert sorted(kind for frame, _ in hazard_layers(scenario).values() for kind in frame["kind"]) == ["crane", *MAPPED]


def test_the_base_map_draws_a_wire_as_a_wire(mapped, tmp_path):
    [file] = core.save_base_map(mapped, tmp_path, feedback=SILENT)
    assert (mapped.features["class"] == "linear").sum() == 2
    [trail] = gpd.read_file(file, layer="lines").geometry
    assert trail.hausdorff_distance(line((-500, 0), (500, 0))) < 0.1
    assert gpd.read_file(file, layer="hazard_lines")["kind"].tolist() == ["power line"]


# To the export


def flown_among(files):
    return sorted(Hazards.of_text(files.exported.plan.hazards[0]).counted["kind"])


@pytest.mark.parametrize("suffix", [".gpkg", ".geojson", ".csv", ".gpx"])
def test_a_plan_brings_its_hazards_to_the_export(plan, suffix, tmp_path):
    write_layer(plan, tmp_path / f"plan{suffix}", "plan")
    files = exported(tmp_path / f"plan{suffix}", tmp_path / "out")
    assert {"crane", "mast", "power line"} <= set(flown_among(files))
    assert files.notes.read_text(encoding="utf-8").count("that nobody mapped are not known") == 1


def test_the_scenario_and_the_word_add_to_a_plans_hazards(plan, mapped, tmp_path):
    assert "crane" in flown_among(exported(plan, tmp_path, scenario=mapped, hazards="none"))
    assert "crane" in set(core.score_paths(mapped, plan, feedback=SILENT).landscape.hazards.shapes["kind"])


def test_the_notes_count_the_assumed_heights_near_the_routes(mapped, tmp_path):
    route = layer(line((0, 0), (300, -300), (300, 350), (0, 0)))
    notes = exported(route, tmp_path, scenario=mapped).notes.read_text(encoding="utf-8")
    assert all(words in notes for words in ("mast 1", "power line 1", "The heights of 2 are assumed."))


def test_unknown_hazards_stop_files_for_aircraft_only(osm_file, tmp_path):
    with pytest.raises(InputError, match="It is not known what wires") as caught:
        exported(SHORT_LINE, tmp_path / "refused")
    assert caught.value.parameter == "hazards"
    assert not (tmp_path / "refused").exists()
    assert "It is not known what wires" in exported(SHORT_LINE, tmp_path / "gpx", "gpx").notes.read_text("utf-8")
    for number, given in enumerate(["none", osm_file, CRANE]):
        assert len(exported(SHORT_LINE, tmp_path / str(number), hazards=given)) == 1


def test_a_route_must_stay_where_the_hazards_are_known(mapped, osm_file, tmp_path):
    far = layer(line((3000, -1000), (3800, -1000), (3000, -990)))
    for given in (None, layer(point(3000, 0), height=[9])):
        with pytest.raises(InputError, match="leaves the ground whose hazards are known"):
            exported(far, tmp_path, scenario=mapped, hazards=given)
    assert len(exported(far, tmp_path, scenario=mapped, hazards=osm_file)) == 1


def test_the_word_does_not_stand_for_hazards_that_a_file_lost(plan, mapped, tmp_path):
    cut = plan.assign(hazards=plan["hazards"].str[:254])
    with pytest.raises(InputError, match="hazards that their file does not hold"):
        exported(cut, tmp_path, hazards="none")
    assert len(exported(cut, tmp_path, scenario=mapped)) == 1


def test_a_shapefile_asks_for_each_kind_of_hazard_that_it_lost(mapped, tmp_path):
    paths = core.plan_paths(mapped, "square", DRONE, hazards=CRANE, feedback=SILENT)
    write_layer(fitted_to(paths, ".shp", SILENT), tmp_path / "p.shp", "p")
    other = layer(point(300, 300), kind=["crane"], height=[35])
    for given, lacking in (
        ({"hazards": CRANE}, "those of OpenStreetMap"),
        ({"scenario": mapped}, "some of your own"),
        ({"scenario": mapped, "hazards": [other, "none"]}, "some of your own"),
    ):
        with pytest.raises(InputError, match=f"{lacking} are lacking"):
            exported(tmp_path / "p.shp", tmp_path / "m", **given)
    assert len(exported(tmp_path / "p.shp", tmp_path / "m", scenario=mapped, hazards=[other, CRANE.to_crs(4326)])) == 1


def test_the_next_period_keeps_what_the_plan_was_given_but_opens_nothing(mapped, tmp_path):
    given = [CRANE, layer(point(-1500, 0), kind=["helipad"], open=["yes"])]
    paths = core.plan_paths(mapped, "square", DRONE, hazards=given, feedback=SILENT)
    core.save_scenario(core.update_scenario(mapped, paths, feedback=SILENT), tmp_path / "next", feedback=SILENT)
    assert kinds(opened(tmp_path / "next")) == ["crane", *MAPPED]


@pytest.mark.parametrize("by", ["edit", "layer"])
def test_a_wire_that_is_closed_again_in_the_folder_counts_for_an_earlier_plan(folder, tmp_path, by):
    file = folder / "scenario.gpkg"
    wires = gpd.read_file(file, layer="hazard_lines")
    if by == "edit":
        wires.assign(is_open=True).to_file(file, layer="hazard_lines")
    given = wires.assign(is_open=True) if by == "layer" else None
    paths = core.plan_paths(opened(folder), "square", DRONE, hazards=given, feedback=SILENT)
    wires.to_file(file, layer="hazard_lines")
    counted = kinds(core.score_paths(opened(folder), paths, feedback=SILENT))
    assert ("power line" in counted) == (by == "edit")


@pytest.mark.parametrize("field", ["height_agl", "top_m", "Höhe"])
def test_no_height_is_assumed_beside_a_field_that_may_state_it(mapped, field):
    mast = layer(point(200, 200), kind=["mast"], **{field: [150]})
    with pytest.raises(InputError, match=f"“150” in the field “{field}”, which is not read"):
        core.score_paths(mapped, SHORT_LINE, hazards=mast, feedback=SILENT)
    assert core.score_paths(mapped, SHORT_LINE, hazards=mast.assign(height=30), feedback=SILENT).violations == []


@pytest.mark.parametrize(
    "text", ["name,lat,lon,height\nA,47.11,9.581,110\n", "Name;Lat;Lon;Height\nA;47,11;9,581;110,0\n"]
)
def test_a_table_of_positions_gives_hazards_and_launch_sites(mapped, tmp_path, text):
    (tmp_path / "places.csv").write_text(text)
    (violation,) = core.score_paths(mapped, SHORT_LINE, hazards=tmp_path / "places.csv", feedback=SILENT).violations
    assert (violation.rule, violation.figure) == ("hazard", 130)
    sites = core.rank_launch_sites(mapped, DRONE, tmp_path / "places.csv", feedback=SILENT)
    assert sites[["name", "launch"]].to_numpy().tolist() == [["A", "47.110000, 9.581000"]]


def test_the_elevation_is_read_under_the_supports_of_a_long_span(tmp_path):
    heights_m = 500 + np.add.outer(np.zeros(40), np.arange(3000) / 50)
    tiles = [
        str(write_raster(tmp_path / f"{name}.tif", half, geotransform=(west, 10, 0, Y + 200, 0, -10)))
        for name, half, west in (("w", heights_m[:, :1500], X - 15_000), ("e", heights_m[:, 1500:], X))
    ]
    whole = str(write_raster(tmp_path / "all.tif", heights_m, geotransform=(X - 15_000, 10, 0, Y + 200, 0, -10)))
    level = map_of(hazards=layer(line((-9000, 100), (9000, 100)), height=[9])).landscape
    plan = exported(SHORT_LINE, tmp_path / "out", "gpx").exported.plan
    for rasters in (tiles, [whole]):
        source = GroundSource(scenario=None, rasters=tuple(rasters), unit=None, crs=None)
        ground = with_terrain(level, source, plan, [Line(flight=plan.flights[0])], SILENT)
        assert ground.ground_at(np.array([[X - 9000, Y + 100], [X + 9000, Y + 100]])) == pytest.approx(
            [512, 548], abs=0.1
        )
