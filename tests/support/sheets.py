"""Reading the tasking sheets' PDF with Poppler and GDAL."""

import subprocess
from unicodedata import normalize

import numpy as np
import pyproj
import shapely
from osgeo import gdal

FIRST_COLOUR, SECOND_COLOUR = (0x0B, 0x57, 0xD0), (0x00, 0x87, 0x5A)


def pages_of(file):
    """The text of each page. A fault in the file's structure, which Poppler would mend, fails."""
    done = subprocess.run(["pdftotext", "-raw", file, "-"], capture_output=True, text=True, check=True)
    assert not done.stderr
    return [" ".join(normalize("NFKC", page).split()) for page in done.stdout.split("\f")[:-1]]


def places_in_colour(file, page, colour, crs):
    """The x and y in `crs` of each pixel of this colour on the map of a page, which counts from 1."""
    image = gdal.OpenEx(f"PDF:{page}:{file}", gdal.OF_RASTER, open_options=["DPI=400"])
    rows, columns = np.nonzero(
        np.all(
            [abs(band.astype(np.int16) - part) < 25 for band, part in zip(image.ReadAsArray(), colour, strict=False)],
            axis=0,
        )
    )
    x, y = np.reshape(image.GetGeoTransform(), (2, 3)) @ [np.ones(len(rows)), columns + 0.5, rows + 0.5]
    is_on_map = shapely.contains_xy(shapely.from_wkt(image.GetMetadataItem("NEATLINE")), x, y)
    is_on_map &= (columns > 0.12 * image.RasterXSize) | (rows > 0.22 * image.RasterYSize)  # the wind's arrow
    to_crs = pyproj.Transformer.from_crs(image.GetProjection(), crs, always_xy=True)
    return np.column_stack(to_crs.transform(x[is_on_map], y[is_on_map]))


def corner_of(places):
    """The x of the leg that runs north and the y of the one that runs east, in the places of a line like an L."""
    near_west, near_south = (places < places.min(axis=0) + 30).T
    return np.median(places[near_west & ~near_south, 0]), np.median(places[near_south & ~near_west, 1])
