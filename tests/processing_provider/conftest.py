import pytest
from qgis.core import QgsProject

from qsarenv import classFactory
from support.algorithms import working_parameters


@pytest.fixture(scope="package", autouse=True)
def plugin(qgis_app, qgis_processing):
    loaded = classFactory(None)
    loaded.initProcessing()
    yield loaded
    loaded.unload()


@pytest.fixture(autouse=True)
def project():
    yield QgsProject.instance()
    QgsProject.instance().clear()


@pytest.fixture(scope="session")
def working(qgis_app, steg):
    return working_parameters(steg)


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_teardown(item):
    """A process's last test would hold its fixtures until QGIS has exited, and freeing a layer then is a crash."""
    item.funcargs.clear()
