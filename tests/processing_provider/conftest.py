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
def working(steg):
    return working_parameters(steg)
