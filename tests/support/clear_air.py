"""Judges DJI's mission files against wires, masts, zones and the terrain, by brute force of its own."""

import math
import zipfile
from dataclasses import dataclass, field, replace
from xml.etree import ElementTree

import geopandas as gpd
import numpy as np
import pyproj
import shapely
from scipy.interpolate import RegularGridInterpolator
from scipy.spatial import KDTree

from qsarenv.core.landscape.hazards import Hazards

from . import hills, maps
from .inspector import waypoints_in

IPP = np.array([maps.X, maps.Y])
_TO_METRES = pyproj.Transformer.from_crs(4326, maps.CRS, always_xy=True)
_ROUNDING_M = 0.1


@dataclass
class Mission:
    """A file's waypoints in metres from the IPP and above take-off, and what it does on a lost link."""

    xyz: np.ndarray
    return_m: float
    action: str

    @classmethod
    def read(cls, file):
        lon, lat, z = waypoints_in(file).T
        with zipfile.ZipFile(file) as archive:
            root = ElementTree.fromstring(archive.read("wpmz/waylines.wpml"))
        goes_on = root.findtext(".//{*}exitOnRCLost") == "goContinue"
        action = "continue" if goes_on else root.findtext(".//{*}executeRCLostAction")
        xy = np.column_stack(_TO_METRES.transform(lon, lat)) - IPP
        return cls(np.column_stack([xy, z]), float(root.findtext(".//{*}globalRTHHeight")), action)


@dataclass
class World:
    """Places are metres from the IPP. A wire is its vertices and its supports' height; a mast has one vertex."""

    height_at: object = None
    cell_m: float = 30.0
    wires: list = field(default_factory=list)
    helipads: list = field(default_factory=list)
    zones: list = field(default_factory=list)

    def __post_init__(self):
        self.cells = 2 * round(3000 / self.cell_m)
        axis = (np.arange(self.cells) - (self.cells - 1) / 2) * self.cell_m
        centres = np.stack(np.meshgrid(axis, axis, indexing="ij"), axis=-1)
        values = np.zeros(centres.shape[:2]) if self.height_at is None else self.height_at(centres + IPP)
        self.ground = RegularGridInterpolator((axis, axis), values)
        tops = [np.column_stack([xy, self.ground(xy) + height_m]) for xy, height_m in self.wires]
        self.tops = np.vstack([np.zeros((0, 3)), *(hills.dense(each) for each in tops)])

    def on(self, scenario):
        """The scenario in this world."""
        if self.height_at is not None:
            scenario = hills.over(scenario, self.height_at, self.cells, self.cell_m)
        rows = [
            ("power line", height_m, 0, shapely.LineString(xy))
            if len(xy) > 1
            else ("mast", height_m, 0, shapely.Point(xy))
            for xy, height_m in self.wires
        ]
        rows += [("helipad", np.nan, 150, shapely.Point(xy)) for xy in self.helipads]
        shapes = gpd.GeoDataFrame(rows, columns=["kind", "height_m", "radius_m", "geometry"], crs=maps.CRS)
        shapes = shapes.set_geometry(shapes.translate(*IPP)).assign(name="", top_m=np.nan, is_open=False)
        return replace(scenario, landscape=replace(scenario.landscape, hazards=Hazards(shapes)))

    @property
    def no_fly(self):
        return [maps.around_ipp(each) for each in self.zones] or None

    @property
    def closed(self):
        return shapely.union_all([*self.zones, *(shapely.Point(xy).buffer(150, 32) for xy in self.helipads)])

    def over_hazards_m(self, points):
        """For each point, the least height above any hazard within 30 m across."""
        least_m = np.full(len(points), np.inf)
        pairs = KDTree(points[:, :2]).sparse_distance_matrix(KDTree(self.tops[:, :2]), 30, output_type="ndarray")
        np.minimum.at(least_m, pairs["i"], points[pairs["i"], 2] - self.tops[pairs["j"], 2])
        return least_m

    def above_sea(self, mission, step_m):
        points = hills.dense(mission.xyz, step_m)
        points[:, 2] += self.ground(points[0, :2])[0]
        return points

    def longest_hidden_m(self, mission):
        """The antenna is 2 m up, and the ground within 1.5 cells of it hides nothing."""
        points = self.above_sea(mission, 5)
        antenna = np.array([*points[0, :2], self.ground(points[0, :2])[0] + 2])
        rays = np.linspace(antenna, points, 300)
        is_beyond_own = 1.5 * self.cell_m <= np.hypot(*(rays[..., :2] - antenna[:2]).T).T
        is_hidden = ((self.ground(rays[..., :2]) > rays[..., 2]) & is_beyond_own).any(axis=0)
        longest_m = run_m = 0
        for hidden, step_m in zip(is_hidden[1:], np.hypot(*np.diff(points[:, :2], axis=0).T), strict=True):
            run_m = run_m + step_m if hidden else 0
            longest_m = max(longest_m, run_m)
        return longest_m

    def ways_home(self, mission, return_m):
        """Points along the level ways home from every 15 m of the route, indexed by step and by way."""
        starts = self.above_sea(mission, 15)
        starts[:, 2] = np.maximum(starts[:, 2], self.ground(starts[0, :2])[0] + return_m)
        return np.linspace(
            starts, np.column_stack([np.broadcast_to(starts[0, :2], (len(starts), 2)), starts[:, 2]]), 150
        )

    def faults_of(self, mission, *, altitude_m=80, ceiling_m=120, battery_s=math.inf, speed_mps=10, rates_mps=(6, 6)):
        """The names of the rules that a mission breaks."""
        points = self.above_sea(mission, 1)
        above_ground_m = points[:, 2] - self.ground(points[:, :2])
        column = np.linspace([*points[0, :2], self.ground(points[0, :2])[0]], points[0], 5)
        ways = self.ways_home(mission, mission.return_m)
        is_broken = {
            "ground": above_ground_m.min() < altitude_m - 5 - _ROUNDING_M,
            "cell": (points[:, 2] - self.ground(points[:, :2], method="nearest")).min() < 20 - _ROUNDING_M,
            "ceiling": above_ground_m.max() > ceiling_m + _ROUNDING_M,
            "hazard": self.over_hazards_m(np.vstack([points, column])).min() < 20 - _ROUNDING_M,
            "closed": self.closed.intersects(shapely.LineString(points[:, :2])),
            "link": mission.action != "continue" and self.longest_hidden_m(mission) > 50,
            "ground on the way home": (ways[..., 2] - self.ground(ways[..., :2])).min() < altitude_m / 2 - 8,
            "hazard on the way home": self.over_hazards_m(ways.reshape(-1, 3)).min() < 20 - _ROUNDING_M,
            "closed on the way home": mission.action == "goBack"
            and shapely.intersects(self.closed, shapely.linestrings(ways[[0, -1], :, :2].swapaxes(0, 1))).any(),
            "battery on the way home": _latest_landing_s(mission, speed_mps, *rates_mps) > battery_s,
        }
        return [name for name, broken in is_broken.items() if broken]


def _latest_landing_s(mission, speed_mps, climb_mps, descent_mps):
    """If the aircraft turns home at any waypoint but the last. Corners take no time here."""
    xyz = mission.xyz
    steps = np.diff(xyz, axis=0, prepend=[[*xyz[0, :2], 0]])
    legs_s = np.max(
        [np.hypot(*steps[:, :2].T) / speed_mps, steps[:, 2] / climb_mps, -steps[:, 2] / descent_mps], axis=0
    )
    level_m = np.maximum(xyz[:, 2], mission.return_m)
    home_s = (level_m - xyz[:, 2]) / climb_mps + np.hypot(*(xyz - xyz[0])[:, :2].T) / speed_mps + level_m / descent_mps
    return (legs_s.cumsum() + home_s)[:-1].max()
