import geopandas as gpd
import numpy as np
import pytest
import shapely
from shapely.affinity import translate

from qsarenv.core import InputError, load_scenario, sample_persons
from qsarenv.core.files.rasters.probability_raster import write_map
from qsarenv.core.jobs import building
from qsarenv.core.jobs.sources import Sources
from qsarenv.core.probability.profile import hiker_profile
from qsarenv.core.probability.settings import MapSettings, search_boundary
from qsarenv.core.values import sample
from qsarenv.core.values.feedback import SILENT
from qsarenv.core.values.position import Position
from support import maps
from support.log import Log
from support.maps import IPP
from support.osm import OsmFile, square, value_at
from support.rasters import write_raster


def settings(ipp=IPP, **changes):
    """A circle of 600 m in the model calibrated, unless others are given."""
    return MapSettings(
        **{"ipp": ipp, "profile": hiker_profile("flat", "temperate"), "size": "small", "model": "calibrated"} | changes
    )


def build_scenario(chosen, osm_file, feedback=SILENT, **sources):
    scenario = building.make_scenario(chosen, Sources(osm_file=osm_file, **sources), feedback)
    return scenario, scenario.features


def extract_features(chosen, osm_file, feedback=SILENT, **sources):
    return building.make_features(chosen, Sources(osm_file=osm_file, **sources), feedback)


def map_from_features(layer, name, chosen, feedback=SILENT):
    return building.make_map_of_features(chosen, Sources(use_osm=False, layers=[(name, layer)]), feedback)


def layer(*shapes, crs=4326, **fields):
    return gpd.GeoDataFrame(
        fields, geometry=[translate(shape, maps.X, maps.Y) for shape in shapes], crs=maps.CRS
    ).to_crs(crs)


HUTS = layer(shapely.Point(300, 0), crs=3857)
TRAILS = layer(shapely.LineString([(0, -400), (0, 400)]))
COVER = layer(
    shapely.box(-400, 0, -200, 200), shapely.box(-400, -300, -200, -100), Kind=[" Wald", "FIELD"], code=[31.0, 21.0]
)
LAYERS = [("huts", HUTS), ("Trails", TRAILS), ("cover", COVER)]


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"classes": "structure, linear, rock"}, ["linear", "rock", "rock", "structure"]),
        ({"classes": "water"}, ["water"] * 4),
        (
            {"classes": "Huts=structure; trails=linear; wald=woodland", "class_field": "kind"},
            ["field", "linear", "structure", "woodland"],
        ),
        ({"classes": "huts=ignore, trails=road, 31=scrub, 21=ignore", "class_field": "code"}, ["road", "scrub"]),
    ],
)
def test_layers_are_classed_in_order_by_name_or_by_field(options, expected):
    assert sorted(extract_features(settings(), None, use_osm=False, layers=LAYERS, **options)["class"]) == expected


def test_own_layers_go_on_top_of_openstreetmap(tmp_path):
    osm = OsmFile()
    osm.way(square(0, 0, 900), landuse="forest")
    scenario, features = build_scenario(
        settings(model="paper"), osm.save(tmp_path / "a.osm"), layers=[("linear", TRAILS)]
    )
    assert list(features["class"]) == ["woodland", "linear"]
    assert value_at(scenario, 0, 300) / value_at(scenario, 300, 0) == pytest.approx(25 / 7)
    assert "OpenStreetMap" in scenario.origin.attribution
    assert build_scenario(settings(), None, use_osm=False, layers=[("linear", TRAILS)])[0].origin.attribution is None


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "“huts”: The layer has no field “class”"),
        ({"classes": "road, road"}, "2 classes for 3 layers"),
        ({"classes": "street"}, "no feature class “street”"),
        ({"classes": "huts=road, trails=road", "class_field": "Kind"}, "“cover”: The field “Kind” holds “wald”"),
        (
            {"classes": "road", "layers": [("bare", HUTS.set_crs(None, allow_override=True))]},
            "“bare”: .* no coordinate system",
        ),
    ],
)
def test_layers_that_cannot_be_classed_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        extract_features(settings(), None, **{"use_osm": False, "layers": LAYERS} | options)


def test_an_ipp_that_fits_own_data_only_swapped_is_told_so(tmp_path):
    swapped = Position(lat=9.58, lon=47.11)
    with pytest.raises(InputError, match="swapped"):
        extract_features(settings(swapped), None, layers=LAYERS, classes="road")
    with pytest.raises(InputError, match="swapped"):
        search_boundary(COVER, swapped, SILENT)
    with pytest.raises(InputError, match="swapped"):
        load_scenario(write_raster(tmp_path / "a.tif", np.ones((9, 9))), ipp=swapped)


@pytest.mark.slow
def test_both_shipped_tag_tables_and_an_own_one(tmp_path):
    osm = OsmFile()
    osm.way([(0, 0), (0, 300)], highway="path")
    osm.way([(100, 0), (100, 300)], waterway="stream")
    osm.way(square(-200, 0, 50), landuse="grass")
    osm.way([(200, 0), (200, 300)], **{"piste:type": "nordic"})
    osm.node(300, 300, building="yes")
    (tmp_path / "tags.csv").write_text("Class,Key,Value\nlinear,piste:type,*\nrock,landuse,grass\n")
    file = osm.save(tmp_path / "a.osm")
    found = [
        sorted(extract_features(settings(), file, tags=tags)["class"])
        for tags in ("default", "sarenv", tmp_path / "tags.csv")
    ]
    assert found == [["drainage", "field", "linear", "structure"], ["brush", "road"], ["linear", "rock"]]


@pytest.mark.slow
def test_a_polygon_s_map_is_a_cut_of_the_circle_s(tmp_path):
    polygon = shapely.Polygon([(-100, -100), (1700, -100), (-100, 1700)], [square(400, 400, 105)])
    chosen = settings(boundary=search_boundary(layer(polygon), maps.IPP, SILENT))
    scenario, features = build_scenario(chosen, sample.OSM_FILE)
    whole, _ = build_scenario(settings(size="medium"), sample.OSM_FILE)
    x, y = whole.grid.centre_axes()
    assert scenario.total == pytest.approx(
        whole.probability[shapely.contains_xy(polygon, x - maps.X, y - maps.Y)].sum(), rel=0.01
    )
    assert value_at(scenario, 900, 90) == pytest.approx(value_at(whole, 900, 90), rel=0.01)
    assert value_at(scenario, 400, 400) == value_at(scenario, -300, 0) == 0
    assert chosen.boundary.buffer(0.01).covers(features.union_all())

    write_map(scenario, tmp_path / "a.tif")
    again = load_scenario(tmp_path / "a.tif", "auto")
    assert again.total == scenario.total
    assert sample_persons(again, 3000, uniform_share=0.5).within(chosen.boundary).all()


def test_features_that_end_at_the_polygon_give_it_its_share_by_area():
    half = shapely.Point(0, 0).buffer(600).intersection(shapely.box(15, -700, 700, 700))
    chosen = settings(boundary=search_boundary(layer(half), maps.IPP, SILENT))
    assert map_from_features(layer(half, **{"class": ["linear"]}), "f", chosen).total == pytest.approx(
        0.219 / 2, abs=0.006
    )


def test_a_multiplier_scales_cells_and_keeps_the_total(tmp_path):
    factors = np.ones((41, 41))
    factors[:, :15], factors[:, 26:], factors[:5] = 0, 2, np.nan
    plain, log = build_scenario(settings(), None, use_osm=False)[0], Log()
    raster = str(write_raster(tmp_path / "a.tif", factors))
    scenario, _ = build_scenario(settings(), None, log.feedback, use_osm=False, raster=raster)
    gains = np.array(
        [value_at(scenario, *at) / value_at(plain, *at) for at in [(0, 90), (-300, 0), (300, 0), (-210, 540)]]
    )
    assert gains / gains[0] == pytest.approx([1, 0, 2, 1])
    assert scenario.total == pytest.approx(plain.total)
    assert log.warned(f"no data under {plain.probability[:5].sum() / plain.total:.0%} of the probability")


def test_an_own_raster_becomes_a_map_with_ipp_and_rings(tmp_path):
    raster = str(write_raster(tmp_path / "a.tif", np.full((101, 101), 7.0)))
    scenario, _ = build_scenario(settings(), None, use_osm=False, raster=raster, raster_role="map")
    assert scenario.total == pytest.approx(np.pi * 600**2 / 3030**2, rel=0.01)
    assert (scenario.ipp, scenario.ipp_is_assumed, len(scenario.rings())) == (maps.IPP, False, 1)


@pytest.mark.parametrize(
    ("values", "place", "message"),
    [(np.ones((9, 9)), (0, 30, 0, 0, 0, -30), "no data in the search area"), (-np.ones((9, 9)), None, "negative")],
)
def test_a_useless_multiplier_is_refused(tmp_path, values, place, message):
    with pytest.raises(InputError, match=message) as caught:
        build_scenario(
            settings(), None, use_osm=False, raster=str(write_raster(tmp_path / "a.tif", values, geotransform=place))
        )
    assert caught.value.parameter == "raster"
