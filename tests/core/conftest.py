import sys

import pytest

from support.log import Log


@pytest.fixture(params=["rasterio", "gdal"])
def backend(request, monkeypatch):
    """Run a test with each library that reads rasters."""
    if request.param == "gdal":
        monkeypatch.setitem(sys.modules, "rasterio", None)
    return request.param


@pytest.fixture
def log():
    return Log()
