"""What one step was given reaches the next."""

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
from qgis.core import QgsProcessingException

from qsarenv.core import InputError, load_scenario
from qsarenv.core.jobs.maps import extract_features, map_from_features
from qsarenv.core.values import sample
from qsarenv.core.values.feedback import SILENT
from support.algorithms import column, memory_layer, run

CASE = {"IPP_TEXT": "47.11, 9.58", "SUBJECT": "dementia", "SIZE": "medium", "OSM_FILE": str(sample.OSM_FILE)}


def opened(file):
    return load_scenario(file, feedback=SILENT)


@pytest.mark.slow
@pytest.mark.parametrize("suffix", [None, ".gpkg", ".geojson"])
def test_features_bring_their_ipp_subject_and_size(suffix, tmp_path):
    output = {"OUTPUT": str(tmp_path / f"features{suffix}")} if suffix else {}
    features = run("extractfeatures", CASE | output)["OUTPUT"]
    made, whole = (
        opened(run("probabilitymap", {"FEATURES": features})["OUTPUT"]),
        opened(run("buildscenario", CASE)["MAP"]),
    )
    assert (made.ipp, made.profile, made.radius_m) == (whole.ipp, whole.profile, whole.radius_m)
    assert made.total == pytest.approx(whole.total)


@pytest.mark.slow
def test_edited_features_remember_and_what_is_given_overrules():
    known = {
        "climate": "dry",
        "terrain": "flat",
        "size": "medium",
        "radii_km": (0.2, 0.4, 1, 2),
        "weights": {"road": 7},
    }
    features = extract_features("47.11, 9.58", osm=sample.OSM_FILE, **known, feedback=SILENT)
    drawn = gpd.GeoDataFrame({"class": ["water"]}, geometry=[features.geometry[0].centroid], crs=features.crs)
    edited = pd.concat([drawn, features[5:]], ignore_index=True)
    made = map_from_features(edited, feedback=SILENT)
    assert (made.radius_m, made.profile.weights["road"], made.profile.climate) == (400, 7, "dry")
    assert map_from_features(edited, size="small", feedback=SILENT).radius_m == 200
    other = map_from_features(edited, "47.1101, 9.58", subject="dementia", size="small", feedback=SILENT)
    assert (other.profile.name, other.ipp.lat) == ("dementia", 47.1101)
    edited.loc[3, "made_for"] = edited.loc[3, "made_for"].replace("hiker", "child")
    with pytest.raises(InputError, match="made for “child”, and others for “hiker”"):
        map_from_features(edited, feedback=SILENT)
    with pytest.raises(InputError, match="There is no IPP"):
        map_from_features(drawn, feedback=SILENT)


@pytest.mark.slow
def test_the_base_map_of_a_temporary_map_is_that_of_its_folder():
    built = run("buildscenario", CASE | {"FOLDER": None})
    of_folder = run("basemap", {"MAP": run("buildscenario", CASE)["FOLDER_MAP"]})
    drawn = run("basemap", {"MAP": built["MAP"]})
    assert "road" in column(drawn["LINES"], "class")
    assert "Steg" in column(drawn["PLACES"], "name")
    assert column(drawn["LINES"], "class") == column(of_folder["LINES"], "class")
    raster = run("probabilitymap", {"FEATURES": built["FEATURES"]})["OUTPUT"]
    assert "road" in column(run("basemap", {"MAP": raster, "FEATURES": built["FEATURES"]})["LINES"], "class")


@pytest.mark.slow
@pytest.mark.parametrize("ipp", [None, "47.1105, 9.58"])
def test_a_map_made_step_by_step_brings_its_edited_features_to_the_base_map(ipp):
    features = run("extractfeatures", CASE | {"OUTPUT_CRS": "EPSG:25832"})["OUTPUT"]
    assert "linear" in column(features, "class")
    features.dataProvider().deleteFeatures([each.id() for each in features.getFeatures("class = 'linear'")])
    raster = run("probabilitymap", {"FEATURES": features, "IPP_TEXT": ipp})["OUTPUT"]
    drawn = column(run("basemap", {"MAP": raster})["LINES"], "class")
    assert "road" in drawn
    assert "linear" not in drawn


@pytest.mark.slow
def test_a_temporary_index_goes_into_the_ranking(working):
    rows = [("Point (9.58 47.11)", "Chapel", 2), ("Point (2 48)", "Far", 1), ("Point (9.572 47.113)", "Lake", 1)]
    heads = memory_layer("Point?crs=EPSG:4326&field=trail:string&field=calls:integer", *rows)
    built = run("builddistrict", working["builddistrict"] | {"POINTS": heads, "NAME_FIELD": "trail"})
    assert (built["BUILT"], built["FAILED"], column(built["INDEX"], "calls")) == (2, 1, [2, 1])
    given = {"DISTRICT": built["INDEX"], "WEIGHT_FIELD": "calls"}
    ranked = run("launchsites", given)
    assert column(ranked["BASES"], "name") == ["Chapel", "Lake"]
    from_best = column(ranked["BASES"], "from_rank_1")
    assert ranked["PROBABILITY"] == pytest.approx(np.average(from_best, weights=[2, 1]), abs=1e-4)
    with pytest.raises(QgsProcessingException, match="Both a map and a district"):
        run("launchsites", given | working["launchsites"])
    with pytest.raises(QgsProcessingException, match="There is no scenario"):
        run("launchsites", {})
