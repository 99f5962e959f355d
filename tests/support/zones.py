"""No-fly zones beside the sample's IPP, and files that hold them."""

import json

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
