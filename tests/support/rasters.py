"""Rasters as other programs write them, made with GDAL directly."""

from functools import partial

import numpy as np
from osgeo import gdal, osr

from .maps import X, Y


def write_raster(path, values, epsg=32632, geotransform=None, nodata=None, unit=None, data_type=gdal.GDT_Float64):
    """Without a geotransform: cells of 30 m, centred on the IPP. The unit is metres, unless the CRS has one."""
    if unit is None:
        unit = "" if "+" in str(epsg) else "m"
    rows, columns = values.shape
    with gdal.ExceptionMgr(), osr.ExceptionMgr():
        dataset = gdal.GetDriverByName("GTiff").Create(str(path), columns, rows, 1, data_type)
        dataset.SetGeoTransform(geotransform or (X - 15 * columns, 30, 0, Y + 15 * rows, 0, -30))
        if epsg:
            reference = osr.SpatialReference()
            reference.SetFromUserInput(f"EPSG:{epsg}")
            dataset.SetSpatialRef(reference)
        if nodata is not None:
            dataset.GetRasterBand(1).SetNoDataValue(nodata)
        if unit:
            dataset.GetRasterBand(1).SetUnitType(unit)
        dataset.GetRasterBand(1).WriteArray(np.asarray(values, dtype=float))
        dataset.Close()
    return path


write_shares = partial(write_raster, unit="")
"""For a canopy, which a unit of length would make heights."""
