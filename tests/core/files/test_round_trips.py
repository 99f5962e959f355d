"""What is written is read back as it was meant."""

import geopandas as gpd
import pytest
import shapely

from qsarenv.core.files.vectors.vector import read_layer, write_layer
from qsarenv.core.jobs.importing import import_flights
from qsarenv.core.values.feedback import SILENT


def write_mission(file, *longitudes):
    rows = [f"{at}\t0\t3\t16\t0\t0\t0\t0\t47.11\t{lon}\t60\t1" for at, lon in enumerate([9.58, *longitudes])]
    file.write_text("\n".join(["QGC WPL 110", *rows]))
    return file


@pytest.mark.parametrize("prefix", ["", "period-2-version-1-"])
def test_the_names_of_mission_files_tell_the_drone_and_the_sortie(tmp_path, prefix):
    routes = {
        "drone-2-sortie-1": (9.58, 9.581),
        "drone-2-sortie-2-part-1": (9.58, 9.582),
        "drone-2-sortie-2-part-2": (9.582, 9.583),
        "drone-Red-1-sortie-1": (9.58, 9.584),
    }
    files = [write_mission(tmp_path / f"{prefix}{name}.waypoints", *route) for name, route in routes.items()]
    paths = import_flights(files, SILENT)
    assert list(zip(paths["drone"], paths["sortie"], strict=True)) == [("2", 1), ("2", 2), ("Red-1", 1)]


def test_text_in_a_csv_layer_is_guarded_in_the_file_and_comes_back_whole(tmp_path):
    texts = ["-90 -90", "=1+1", "'=1+1", "'tis"]
    lines = [shapely.LineString([(9.58, 47.11), (9.59, 47.11)])] * len(texts)
    write_layer(gpd.GeoDataFrame({"name": texts}, geometry=lines, crs=4326), tmp_path / "a.csv", "a")
    assert ",'=1+1" in (tmp_path / "a.csv").read_text()
    assert list(read_layer(tmp_path / "a.csv", "LineString")["name"]) == texts
