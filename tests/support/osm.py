"""Small OpenStreetMap files, drawn in metres east and north of a point."""

from xml.sax.saxutils import quoteattr

import numpy as np
import pyproj

from qsarenv import core
from qsarenv.core.values.feedback import SILENT

from .maps import IPP


def square(x, y, half):
    return [
        (x - half, y - half),
        (x + half, y - half),
        (x + half, y + half),
        (x - half, y + half),
        (x - half, y - half),
    ]


SMALL = {"terrain": "flat", "climate": "temperate", "size": "small", "model": "calibrated", "feedback": SILENT}


def map_of(osm_file=None, ipp=IPP, **options):
    """Build a circle of 600 m in the model calibrated, unless the options say otherwise. It downloads nothing."""
    return core.build_scenario(ipp, osm=osm_file, use_osm=osm_file is not None, **SMALL | options)


def value_at(scenario, east_m, north_m):
    west, _, _, north = scenario.grid.bounds
    x, y = np.add(scenario.ipp_xy, (east_m, north_m))
    return scenario.probability[int((north - y) // scenario.grid.cell_m), int((x - west) // scenario.grid.cell_m)]


class OsmFile:
    """East and north are those of the UTM grid at `ipp`."""

    def __init__(self, ipp=IPP, reach_m=12_000):
        zone = pyproj.Proj(proj="utm", zone=int((ipp.lon + 180) // 6) % 60 + 1, ellps="WGS84")
        origin = zone(ipp.lon, ipp.lat)
        self._degrees = lambda x, y: zone(origin[0] + x, origin[1] + y, inverse=True)
        self._node_ids = {}
        self.nodes, self.ways, self.relations = [], [], []
        self.header = ""
        if reach_m:
            (west, south), (east, north) = self._degrees(-reach_m, -reach_m), self._degrees(reach_m, reach_m)
            self.header = f'<bounds minlat="{south}" minlon="{west}" maxlat="{north}" maxlon="{east}"/>'

    def node(self, x, y, **tags):
        if tags or (x, y) not in self._node_ids:
            lon, lat = self._degrees(x, y)
            number = self._node_ids[x, y] = len(self.nodes) + 1
            self.nodes.append(f'<node id="{number}" lat="{lat:.7f}" lon="{lon:.7f}">{_tags(tags)}</node>')
        return self._node_ids[x, y]

    def way(self, points, **tags):
        references = "".join(f'<nd ref="{self.node(*point)}"/>' for point in points)
        self.ways.append(f'<way id="{len(self.ways) + 1}">{references}{_tags(tags)}</way>')
        return len(self.ways)

    def multipolygon(self, outer, inner=(), **tags):
        """`outer` and `inner` are way ids."""
        members = [("outer", way) for way in outer] + [("inner", way) for way in inner]
        listed = "".join(f'<member type="way" ref="{way}" role="{role}"/>' for role, way in members)
        tags = _tags({"type": "multipolygon"} | tags)
        self.relations.append(f'<relation id="{len(self.relations) + 1}">{listed}{tags}</relation>')

    def text(self):
        lines = ['<?xml version="1.0" encoding="UTF-8"?>', '<osm version="0.6">', self.header]
        return "\n".join([*lines, *self.nodes, *self.ways, *self.relations, "</osm>\n"])

    def save(self, path):
        path.write_text(self.text(), encoding="utf-8")
        return path


def _tags(tags):
    return "".join(f"<tag k={quoteattr(key)} v={quoteattr(value)}/>" for key, value in tags.items())
