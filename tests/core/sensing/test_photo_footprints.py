"""Two real photos, draped over the surface under them."""

import math

import numpy as np
import pytest
import rasterio
import shapely
from scipy.ndimage import gaussian_filter, laplace

from qsarenv.core import load_scenario, read_flights, score_paths
from qsarenv.core.values.feedback import SILENT

# From the photos' tags: the place in the surface's CRS, the height above the sea, and the yaw on that grid.
POSES = {
    "100_0005_0018.tif": (292746.2, 2731093.5, 186.6, 93.8),
    "100_0005_0140.tif": (292722.3, 2731034.5, 186.5, 270.6),
}
FOCAL_PX = 3657 / 4


def draped(file, pose, xyz):
    """How green the picture is at each point, and NaN outside its frame."""
    with rasterio.open(file) as photo:
        red, green, blue = photo.read().astype(float)
    pitch, yaw = math.radians(-60), math.radians(pose[3])
    forward = np.array([math.sin(yaw) * math.cos(pitch), math.cos(yaw) * math.cos(pitch), math.sin(pitch)])
    right = np.array([math.cos(yaw), -math.sin(yaw), 0])
    rays = xyz - pose[:3]
    column = red.shape[1] / 2 + FOCAL_PX * (rays @ right) / (rays @ forward)
    row = red.shape[0] / 2 - FOCAL_PX * (rays @ np.cross(right, forward)) / (rays @ forward)
    inside = (rays @ forward > 0) & (column >= 0) & (column < red.shape[1]) & (row >= 0) & (row < red.shape[0])
    greenness = np.full(inside.shape, np.nan)
    greenness[inside] = (green / (red + green + blue + 1))[row[inside].astype(int), column[inside].astype(int)]
    return greenness


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore")
def test_the_footprints_lie_where_the_pictures_fit_the_surface(shared_data, tmp_path):
    folder = shared_data / "photos"
    with rasterio.open(folder / "dsm.tif") as surface:
        z = surface.read(1)
        x, y = surface.transform * (np.indices(z.shape)[::-1] + 0.5)
        with rasterio.open(tmp_path / "map.tif", "w", **surface.profile | {"nodata": None}) as even:
            even.write(np.full_like(z, 1 / z.size), 1)
    greenness = np.fmax(*(draped(folder / name, pose, np.dstack([x, y, z])) for name, pose in POSES.items()))
    in_frame = np.isfinite(greenness)

    # Trees are green in the pictures and rough on the surface. That fits worse 8 m away in any direction.
    roughness = np.log(gaussian_filter(np.abs(laplace(np.nan_to_num(z, nan=60))), 2) + 0.01)
    fits = [
        np.corrcoef(greenness[in_frame], np.roll(roughness, shift, (0, 1))[in_frame])[0, 1]
        for shift in [(0, 0), (10, 0), (-10, 0), (0, 10), (0, -10)]
    ]
    assert np.argmax(fits) == 0

    scenario = load_scenario(tmp_path / "map.tif", elevation=folder / "dsm.tif", feedback=SILENT)
    swath = score_paths(scenario, read_flights(folder, feedback=SILENT), feedback=SILENT).swath().union_all()
    seen = shapely.contains_xy(swath, x, y)
    assert (seen & ~in_frame).sum() < 0.01 * seen.sum()
    assert seen.sum() > 0.8 * in_frame.sum()  # trees, houses and the river's bank hide the rest
