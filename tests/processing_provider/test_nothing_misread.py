"""What QGIS hands over is not taken for something else, and what an algorithm leaves is enough for the next."""

import geopandas as gpd
import pytest
import shapely
from qgis.core import QgsProcessingException

from support import maps
from support.algorithms import run
from support.photos import write_photo

LINE = gpd.GeoDataFrame(geometry=[maps.around_ipp(shapely.LineString([(0, 0), (600, 100)]))], crs=maps.CRS)


@pytest.mark.parametrize("files", [[""], [None], [" "]])
def test_an_empty_name_is_not_the_working_directory(files, tmp_path, monkeypatch):
    for number in range(3):
        write_photo(tmp_path / f"{number}.jpg", (9.58, 47.11 + number / 1000))
    monkeypatch.chdir(tmp_path)
    with pytest.raises(QgsProcessingException, match=r"There are no files|Incorrect parameter value"):
        run("importflights", {"FILES": files})


def test_one_of_several_layers_of_a_file_must_be_named(steg, tmp_path):
    for name in ("monday", "tuesday"):
        LINE.to_file(tmp_path / "lines.gpkg", layer=name)
    given = {"MAP": str(steg / "probability.tif"), "AIRCRAFT": "M3T"}
    with pytest.raises(QgsProcessingException, match="several layers: monday, tuesday"):
        run("scorepaths", given | {"PATHS": str(tmp_path / "lines.gpkg")})
    assert run("scorepaths", given | {"PATHS": f"{tmp_path / 'lines.gpkg'}|layername=tuesday"})["PROBABILITY"] > 0


def test_an_updated_map_outside_a_folder_knows_what_was_seen(steg, tmp_path):
    """A line that was searched with certainty holds nothing for a second flight."""
    LINE.to_file(tmp_path / "line.gpkg")
    flown = {"PATHS": str(tmp_path / "line.gpkg"), "AIRCRAFT": "ideal", "POD": 1}
    first = run("updateprobability", flown | {"MAP": str(steg / "probability.tif"), "OUTPUT": str(tmp_path / "a.tif")})
    second = run("updateprobability", flown | {"MAP": first["OUTPUT"], "OUTPUT": str(tmp_path / "b.tif")})
    assert first["POS"] > 0.001
    assert second["POS"] == pytest.approx(0, abs=1e-6)
