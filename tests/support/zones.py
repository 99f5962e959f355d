"""No-fly zones beside the sample's IPP, and files that hold them."""

import json
from pathlib import Path

import geopandas as gpd
import shapely

EAST = shapely.box(9.582, 47.107, 9.585, 47.113)
WEST = shapely.box(9.575, 47.107, 9.578, 47.113)


def polygon(shape):
    return json.loads(shapely.to_geojson(shape))


def feature(geometry):
    return {"type": "Feature", "properties": {}, "geometry": geometry}


def write_geojson(path, *features):
    path.write_text(json.dumps({"type": "FeatureCollection", "features": features}))
    return path


def kml_folders(path, *zones):
    """A folder for each zone."""
    folders = [
        f"<Folder><name>zone {number}</name><Placemark><Polygon><outerBoundaryIs><LinearRing><coordinates>"
        + " ".join(f"{x},{y}" for x, y in zone.exterior.coords)
        + "</coordinates></LinearRing></outerBoundaryIs></Polygon></Placemark></Folder>"
        for number, zone in enumerate(zones, start=1)
    ]
    path.write_text(f'<kml xmlns="http://www.opengis.net/kml/2.2"><Document>{"".join(folders)}</Document></kml>')
    return path


def metres_inside(paths, zone):
    """How much of a path layer, or of its file, lies in a zone that is given in degrees."""
    paths = paths if isinstance(paths, gpd.GeoDataFrame) else gpd.read_file(paths)
    zone = gpd.GeoSeries([zone.segmentize(0.001)], crs=4326).to_crs(32632)[0]
    return paths.to_crs(32632).intersection(zone).length.sum()


AWKWARD = Path(__file__).parent / "awkward"
_AROUND_IPP = "+proj=aeqd +lat_0=47.11 +lon_0=9.58 +ellps=WGS84"


def in_degrees(shape):
    """A shape that is given in metres east and north of the sample's IPP."""
    return gpd.GeoSeries([shape], crs=_AROUND_IPP).to_crs(4326)[0]


def in_metres(shape):
    return gpd.GeoSeries([shape], crs=4326).to_crs(_AROUND_IPP)[0]


# The zones of the files in AWKWARD
Z1 = in_degrees(shapely.box(-700, -500, -400, -200))
Z2 = in_degrees(shapely.Point(400, 200).buffer(250))
WITH_Z1_AND_Z2 = [
    "zones-inner-link.kmz",
    "zones-networklink.kml",
    "zones-ed318-circle.json",
    "zones-ed269.json",
    "zones-openair.txt",
    "zones-fence.plan",
    "zones-ring-as-line.kml",
    "zones-linearring.kml",
    "zones-multigeom.kml",
]


def ed318(path, *zones):
    """A file of zones, each a shape in degrees with its lower and upper limit in metres and what they count from."""
    features = []
    for number, (shape, lower, upper, reference) in enumerate(zones, start=1):
        layer = {"lower": lower, "upper": upper, "lowerReference": reference, "upperReference": reference, "uom": "m"}
        fields = {"identifier": f"Z{number}", "type": "PROHIBITED", "variant": "COMMON"}
        features.append({"type": "Feature", "properties": fields, "geometry": polygon(shape) | {"layer": layer}})
    return write_geojson(path, *features)
