"""Judges a folder of mission files by itself: its own readers, its own samples of the raster, and a simple clock."""

import csv
import json
import math
import re
import zipfile
from collections import defaultdict
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pyproj
from osgeo import gdal
from scipy.interpolate import RegularGridInterpolator

from .hills import dense, flight_s, least_distance_m

_NAME = re.compile(r"drone-(.+)-sortie-(\d+)")
_MODELS_DIFFER = 1.05


def waypoints_in(file):
    """Rows of longitude, latitude and the height above take-off."""
    if file.suffix == ".plan":
        items = json.loads(file.read_text())["mission"]["items"]
        rows = [[item["params"][at] for at in (5, 4, 6)] for item in items if item["command"] == 16]
    elif file.suffix == ".waypoints":
        items = [line.split("\t") for line in file.read_text().splitlines()[2:]]
        rows = [[item[9], item[8], item[10]] for item in items if item[3] == "16"]
    elif file.suffix == ".csv":
        table = csv.DictReader(file.read_text().splitlines())
        rows = [[row["longitude"], row["latitude"], row["altitude(m)"]] for row in table]
    else:
        with zipfile.ZipFile(file) as archive:
            placemarks = ElementTree.fromstring(archive.read("wpmz/waylines.wpml")).iterfind(".//{*}Placemark")
        rows = [
            [*each.findtext(".//{*}coordinates").split(","), each.findtext("{*}executeHeight")] for each in placemarks
        ]
    return np.array(rows, dtype=float)


def ground_of(raster):
    """The heights of a raster in degrees, as a function of rows of longitude and latitude."""
    dataset = gdal.Open(str(raster))
    west, width, _, north, _, height = dataset.GetGeoTransform()
    heights_m = dataset.ReadAsArray().astype(float)
    heights_m[heights_m < -1000] = np.nan
    lat = north + height * (np.arange(heights_m.shape[0]) + 0.5)
    lon = west + width * (np.arange(heights_m.shape[1]) + 0.5)
    return RegularGridInterpolator((lon, lat[::-1]), heights_m[::-1].T)


@dataclass
class Sortie:
    """`xyz` is in metres, and `above_ground_m` is for every metre of it."""

    drone: str
    number: int
    start: tuple
    xyz: np.ndarray
    above_ground_m: np.ndarray


def sorties_in(folder, raster):
    """Those of the files for aircraft, each with its parts joined. They take off below their first waypoint."""
    parts = defaultdict(list)
    for file in sorted(Path(folder).glob("*drone-*")):
        parts[_NAME.search(file.stem).groups()].append(waypoints_in(file))
    ground = ground_of(raster)
    sorties, projection = [], None
    for (drone, number), own in parts.items():
        lon, lat, z = np.vstack([own[0], *(each[1:] for each in own[1:])]).T
        projection = projection or pyproj.Proj(proj="aeqd", lon_0=lon[0], lat_0=lat[0], ellps="WGS84")
        xyz = np.column_stack([*projection(lon, lat), z])
        points = dense(xyz)
        ground_m = ground(np.column_stack(projection(*points[:, :2].T, inverse=True)))
        sorties.append(Sortie(drone, int(number), (lon[0], lat[0]), xyz, points[:, 2] + ground_m[0] - ground_m))
    return sorties


def faults_in(folder, raster, *, usable_min=30.4 * 0.8, rates_mps=(6, 6), speed_mps=10, ceiling_m=120, lowest_m=40):
    """What is unsafe about the files, for an M3T unless other figures are given. There must be some files."""
    sorties = sorties_in(folder, raster)
    assert sorties
    faults = []
    for each in sorties:
        name = f"drone {each.drone}, sortie {each.number}"
        low_m, high_m = each.above_ground_m.min(), each.above_ground_m.max()
        if not low_m >= lowest_m:
            faults.append(f"ground: {name} is {low_m:.0f} m above it")
        if high_m > ceiling_m:
            faults.append(f"ceiling: {name} is {high_m:.0f} m above the ground")
        round_trip = np.vstack([each.xyz, each.xyz[0]])
        if (minutes := flight_s(round_trip, speed_mps, *rates_mps) / 60) > usable_min * _MODELS_DIFFER:
            faults.append(f"battery: {name} takes {minutes:.1f} min")
    for one, other in combinations(sorties, 2):
        if one.drone == other.drone and math.dist(one.xyz[0, :2], other.xyz[0, :2]) > 10:
            faults.append(f"launch: drone {one.drone} has two")
        if one.drone != other.drone and (across_m := least_distance_m(one.xyz, other.xyz)) < 30:
            faults.append(f"separation: drones {one.drone} and {other.drone} are {across_m:.0f} m apart")
    return faults
