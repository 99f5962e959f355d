import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from qsarenv.core.cli import main
from qsarenv.core.values import sample

settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=30, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared_data():
    """Real files that are not part of the project."""
    if not (folder := os.environ.get("QSARENV_TEST_DATA")):
        pytest.skip("QSARENV_TEST_DATA does not name the folder of real test files")
    return Path(folder)


@pytest.fixture(scope="session")
def steg(tmp_path_factory):
    """The sample's scenario folder, at medium size."""
    folder = tmp_path_factory.mktemp("scenarios") / "steg"
    options = ["--terrain", "mountainous", "--climate", "temperate", "--size", "medium", "--out", str(folder)]
    assert main(["build", "--ipp", "47.11, 9.58", "--osm", str(sample.OSM_FILE), *options]) == 0
    return folder


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("QSARENV_FAIL_ON_SKIP"):
        report.outcome = "failed"
    return report
