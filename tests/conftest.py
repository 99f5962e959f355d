import os
import socket
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

import support  # noqa: F401 - blocks imports
from qsarenv.core import SAMPLE_OSM
from qsarenv.core.cli import main
from qsarenv.core.values import planners

settings.register_profile(
    "seeded", derandomize=True, deadline=None, max_examples=30, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--quick", action="store_true", help="only the first case of each test, and none marked slow")


def pytest_configure(config):
    if config.getoption("quick"):
        settings.register_profile("quick", parent=settings.get_profile("seeded"), max_examples=4)
        settings.load_profile("quick")


def pytest_collection_modifyitems(config, items):
    if not config.getoption("quick"):
        return
    first_cases = {}
    for item in items:
        if item.get_closest_marker("slow") is None:
            first_cases.setdefault(item.nodeid.partition("[")[0], item)
    config.hook.pytest_deselected(items=list(set(items) - set(first_cases.values())))
    items[:] = first_cases.values()


@pytest.fixture(scope="session", autouse=True)
def no_real_server(tmp_path_factory):
    """Whatever a test forgets to set, a download goes to a port on loopback that the tests hold and do not serve."""
    with socket.socket() as unserved, pytest.MonkeyPatch.context() as patch:
        unserved.bind(("127.0.0.1", 0))
        patch.setenv("QSARENV_OVERPASS_URL", f"http://127.0.0.1:{unserved.getsockname()[1]}/api")
        patch.setenv("QSARENV_ELEVATION_URL", f"http://127.0.0.1:{unserved.getsockname()[1]}/dem-{{resolution}}m")
        patch.setenv("QSARENV_ELEVATION_PAUSE_S", "0.05")
        patch.setenv("QSARENV_CANOPY_URL", f"http://127.0.0.1:{unserved.getsockname()[1]}/worldcover")
        patch.setenv("QSARENV_CANOPY_PAUSE_S", "0.05")
        patch.setenv("QSARENV_BASE_MAP_URL", f"http://127.0.0.1:{unserved.getsockname()[1]}/tiles")
        patch.setenv("QSARENV_CACHE", str(tmp_path_factory.mktemp("cache")))
        patch.setenv("QSARENV_OVERPASS_PAUSE_S", "0.05")
        patch.setenv("no_proxy", "127.0.0.1")
        yield


@pytest.fixture(scope="session")
def shared_data():
    """Real files that are not part of the project."""
    if not (folder := os.environ.get("QSARENV_TEST_DATA")):
        pytest.skip("QSARENV_TEST_DATA does not name the folder of real test files")
    return Path(folder)


@pytest.fixture(scope="session")
def steg(tmp_path_factory):
    """The sample's scenario folder, at medium size, in the model calibrated and without elevation."""
    folder = tmp_path_factory.mktemp("scenarios") / "steg"
    options = ["--terrain", "mountainous", "--climate", "temperate", "--size", "medium", "--out", str(folder)]
    options += ["--model", "calibrated"]
    assert main(["build", "--ipp", "47.11, 9.58", "--osm", str(SAMPLE_OSM), *options]) == 0
    return folder


@pytest.fixture
def qsarenv(capsys):
    """Runs a command, and gives what it printed or, if it is to fail, its message. `log` has its last messages."""

    def run(*arguments, status=0):
        capsys.readouterr()
        returned = main([str(argument) for argument in arguments])
        printed = capsys.readouterr()
        assert returned == status, printed.err
        run.log = printed.err
        return printed.err if status else printed.out

    return run


@pytest.fixture(autouse=True)
def no_planners_left_behind(monkeypatch):
    monkeypatch.setattr(planners, "_registered", {})


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("QSARENV_FAIL_ON_SKIP"):
        report.outcome = "failed"
    return report
