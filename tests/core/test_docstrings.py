"""The docstrings of the public interface: each is complete, and its example runs."""

import doctest
import inspect
import re
import shutil

import pytest
import shapely
from matplotlib import pyplot

from qsarenv import core
from qsarenv.core.values import planners

PUBLIC = {name: getattr(core, name) for name in core.__all__ if not name.startswith("SAMPLE_")}
METHODS = {
    f"Scenario.{name}": getattr(core.Scenario, name)
    for name in ("from_array", "cut", "contains", "probability_within", "rings")
}
DOCUMENTED = PUBLIC | METHODS
CALLED = [name for name, value in DOCUMENTED.items() if inspect.isroutine(value)] + ["SearchError", "InputError"]


@pytest.fixture
def in_folder_with_steg(steg, tmp_path, monkeypatch):
    """What an example writes or registers does not reach other tests."""
    shutil.copytree(steg, tmp_path / "steg")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(planners, "_registered", {})
    monkeypatch.setattr(planners, "listeners", [])
    pyplot.switch_backend("agg")
    yield
    pyplot.close("all")


@pytest.mark.parametrize("name", PUBLIC)
def test_the_examples_give_what_they_show(name, in_folder_with_steg):
    """A class brings the examples of its methods."""
    runner = doctest.DocTestRunner(verbose=False)
    report = []
    for docstring in doctest.DocTestFinder().find(PUBLIC[name], name, globs=PUBLIC | {"shapely": shapely}):
        runner.run(docstring, out=report.append)
    assert runner.failures == 0, "".join(report)
    assert runner.tries > 0


@pytest.mark.parametrize("name", DOCUMENTED)
def test_there_is_an_example(name):
    assert doctest.DocTestParser().get_examples(DOCUMENTED[name].__doc__)


@pytest.mark.parametrize("name", CALLED)
def test_each_parameter_is_documented(name):
    section = re.search(r"^Args:\n((?: .*\n?)+)", inspect.getdoc(DOCUMENTED[name]), re.MULTILINE)
    documented = re.findall(r"^ {4}(\w+): \S", section[1], re.MULTILINE) if section else []
    parameters = [parameter for parameter in inspect.signature(DOCUMENTED[name]).parameters if parameter != "self"]
    assert documented == parameters
