"""Exports a drawn route by the command line, and reads the files without our readers."""

import csv
import json
import zipfile
from xml.etree import ElementTree

import geopandas as gpd
import numpy as np
import pyproj
import shapely
from pymavlink import mavwp

from qsarenv.core.cli import main

UTM = 32631
ORIGIN = np.array([385_000, 4_710_000])
SQUARE = ORIGIN + np.array([(0, 0), (300, 0), (300, 300), (0, 300), (0, 0)])
THROUGH = "toPointAndPassWithContinuityCurvature"
STOP = "toPointAndStopWithDiscontinuityCurvature"
TO_UTM = pyproj.Transformer.from_crs(4326, UTM, always_xy=True).transform


class Exporter:
    """Gives the files of an export, or none if it was refused. `log` and `notes` are those of the last."""

    def __init__(self, folder, capsys):
        self.folder = folder
        self.capsys = capsys
        self.count = 0

    def __call__(self, format, *options, route=SQUARE, zones=None, **fields):
        self.count += 1
        out = self.folder / f"out{self.count}"
        paths = out.with_suffix(".geojson")
        gpd.GeoDataFrame([fields], geometry=[shapely.LineString(route)], crs=UTM).to_file(paths)
        if zones is not None:
            gpd.GeoSeries([zones], crs=UTM).to_file(out.with_suffix(".gpkg"))
            options = (*options, "--no-fly", out.with_suffix(".gpkg"))
        status = main(
            [
                "export",
                str(paths),
                "--format",
                format,
                "--out",
                str(out),
                "--level-ground",
                "--hazards",
                "none",
                *map(str, options),
            ]
        )
        self.log = self.capsys.readouterr().err
        self.notes = "".join(file.read_text(encoding="utf-8") for file in out.glob("pilot-notes-*"))
        files = sorted(out.glob("drone-*"))
        assert bool(files) == (status == 0)
        return files


def member(file, name="waylines.wpml"):
    with zipfile.ZipFile(file) as archive:
        return ElementTree.fromstring(archive.read(f"wpmz/{name}"))


def texts(node, *names):
    return tuple(node.findtext(f".//{{*}}{name}") for name in names)


def litchi_rows(file):
    return [{key: float(cell) for key, cell in row.items()} for row in csv.DictReader(file.read_text().splitlines())]


def mavlink_items(file):
    """The command and the seven parameters of each."""
    if file.suffix == ".plan":
        return [(item["command"], item["params"]) for item in json.loads(file.read_text())["mission"]["items"]]
    loader = mavwp.MAVWPLoader()
    loader.load(str(file))
    items = [loader.wp(index) for index in range(1, loader.count())]
    return [(it.command, [it.param1, it.param2, it.param3, it.param4, it.x, it.y, it.z]) for it in items]


def turns(file, name="waylines.wpml"):
    """The waypoints in UTM with their heights, and their dampings."""
    if file.suffix == ".csv":
        keys = ("longitude", "latitude", "altitude(m)", "curvesize(m)")
        rows = [[row[key] for key in keys] for row in litchi_rows(file)]
    else:
        rows = []
        for placemark in member(file, name).iterfind(".//{*}Placemark"):
            place, mode, damping = texts(placemark, "coordinates", "waypointTurnMode", "waypointTurnDampingDist")
            assert mode == (THROUGH if float(damping) else STOP)
            assert texts(placemark, "useStraightLine") == ("1",)
            assert texts(placemark, "useGlobalTurnParam") != ("1",)
            rows.append([*place.split(","), *filter(None, texts(placemark, "executeHeight", "height")), damping])
    lon, lat, z, dampings_m = np.array(rows, float).T
    return np.column_stack([*TO_UTM(lon, lat), z]), dampings_m
