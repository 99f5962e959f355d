"""A stored record that was edited or damaged is refused or left out in the open, and a sound one never is."""

import base64
import json
import math
import shutil
import zlib
from functools import reduce
from operator import getitem
from pathlib import Path

import numpy as np
import pytest
import shapely
from osgeo import gdal

from qsarenv.core import InputError, Mission, load_scenario, save_scenario, update_scenario
from qsarenv.core.values.feedback import SILENT
from support import hills, maps

VERSION_1 = Path(__file__).parents[3] / "released" / "version-1"
CANOPY = {"fingerprint": "0", "source": "trees.tif", "credit": "", "is_from_features": False}
CLUE = {"place": "POINT (9.58 47.11)", "is_clue": True}


def edit_record(file, tag, keys, value):
    with gdal.ExceptionMgr(), gdal.Open(str(file), gdal.GA_Update) as dataset:
        record = json.loads(dataset.GetMetadataItem(tag))
        reduce(getitem, keys[:-1], record)[keys[-1]] = value
        dataset.SetMetadataItem(tag, json.dumps(record))


def packed(data):
    return base64.b64encode(zlib.compress(data)).decode()


@pytest.mark.parametrize(
    ("keys", "value"),
    [
        (["total"], 0),
        (["total"], math.nan),
        (["total"], 75),
        (["radius_m"], -600),
        (["radius_m"], 1e308),
        (["boundary"], "CIRCULARSTRING (0 0, 1 1, 2 0)"),
        (["origin"], []),
        (["origin", "attribution"], 3),
        (["origin", "warnings"], [None]),
        (["origin", "background_weight"], 10**400),
        (["origin", "searches", 0, "success"], 1.5),
        (["origin", "searches", 0, "length_km"], math.inf),
        (["origin", "searches", 0, "pod"], "high"),
        (["profile", "name"], None),
        (["profile", "radii_km"], [4, 3, 2, 1]),
        (["ipp", "lat"], 91),
        (["case"], "north"),
        (["case"], {"direction_deg": 400}),
        (["case"], {"hypotheses": [CLUE | {"place": None}]}),
        (["canopy"], CANOPY | {"credit": 1}),
        (["data_files"], {"use_osm": True}),
    ],
    ids=lambda value: f"{value!s:.30}",
)
def test_a_damaged_map_is_refused(tmp_path, keys, value):
    file = shutil.copy(VERSION_1 / "updated" / "probability.tif", tmp_path)
    edit_record(file, "QSARENV", keys, value)
    with pytest.raises(InputError, match=r"is damaged .* Build the map again"):
        load_scenario(file, feedback=SILENT)


@pytest.mark.parametrize("file", sorted(VERSION_1.rglob("*.tif")), ids=lambda file: f"{file.parent.name}/{file.name}")
def test_every_map_of_version_1_passes_the_checks(file):
    with gdal.ExceptionMgr(), gdal.Open(str(file)) as dataset:
        record = json.loads(dataset.GetMetadataItem("QSARENV"))
    scenario = load_scenario(file, feedback=SILENT)
    assert scenario.total == pytest.approx(record["total"], rel=1e-6)
    assert len(scenario.origin.searches) == len(record["origin"]["searches"])


def test_a_map_whose_update_magnified_its_rounding_opens_with_its_history(tmp_path):
    """A search that would have found 90% leaves a sum that is ten times as far over 1."""
    first = maps.scenario_of(np.ones((4, 4)), total=1 + 8e-6)
    over_all = maps.around_ipp(shapely.LineString([(-200, 0), (200, 0)]))
    updated = update_scenario(first, [over_all], Mission(aircraft="ideal", altitude_m=300, pod=0.9), feedback=SILENT)
    save_scenario(updated, tmp_path / "searched", feedback=SILENT)
    opened = load_scenario(tmp_path / "searched", feedback=SILENT)
    assert opened.total == pytest.approx(1 + 8e-5, abs=2e-6)
    assert opened.origin.success == pytest.approx(0.9, abs=1e-4)


@pytest.mark.parametrize(
    ("keys", "value", "is_sound"),
    [
        (["doubtful"], packed(bytes(450)), True),
        (["doubtful"], packed(bytes(449)), False),
        (["doubtful"], packed(bytes(10**7)), False),
        (["filled_voids"], None, False),
        (["cell_m"], 0, False),
        (["cell_m"], 1e308, False),
        (["origin", "credit"], 5, False),
        (["origin"], [], False),
    ],
    ids=lambda value: f"{value!s:.20}",
)
def test_a_damaged_elevation_is_refused(tmp_path, keys, value, is_sound):
    """Its 60 × 60 cells take 450 bytes."""
    save_scenario(hills.over(maps.uniform(10), hills.hills(1, 50), cells=60), tmp_path / "hill", feedback=SILENT)
    edit_record(tmp_path / "hill" / "elevation.tif", "QSARENV_ELEVATION", keys, value)
    if is_sound:
        assert load_scenario(tmp_path / "hill", feedback=SILENT).landscape.terrain is not None
    else:
        with pytest.raises(InputError, match="edited or damaged"):
            load_scenario(tmp_path / "hill", feedback=SILENT)
