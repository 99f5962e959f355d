"""Drones' names and colours in styles, figures and the comparison report."""

import re
from html import escape
from xml.etree import ElementTree

import pytest
from matplotlib.figure import Figure

from qsarenv.core import Mission, compare_plans, plan_paths, plot_paths
from qsarenv.core.reports import styles
from support import maps

pytestmark = pytest.mark.filterwarnings("ignore::qsarenv.core.SearchWarning")

NAMES = ['<b>"Kite" & co', "_$\\owl$", "3"]
LABELS = [*NAMES[:2], "Drone 3"]
TEAM = Mission(team=[{"name": name} for name in NAMES], aircraft="ideal", budget_m=500)


@pytest.mark.parametrize(
    "style", [styles.paths, styles.flown, styles.swath, lambda names: styles.growing_swath(names, 0)]
)
def test_names_stay_text_in_a_style(style):
    root = ElementTree.fromstring(style([*NAMES, NAMES[0], "[% 1 + 1 %]", "bell\x07"]))
    categories = root.findall(".//category")[:5]
    assert [each.get("value") for each in categories[:4]] == [*NAMES, "[% 1 + 1 %]"]
    labels = [each.get("label").removesuffix(", as flown") for each in categories]
    assert labels == [*LABELS, "[ % 1 + 1 %]", "bell"]


def test_a_figures_legend_has_the_names_in_the_styles_colours():
    scenario = maps.uniform()
    paths = plan_paths(scenario, "pizza", TEAM)
    axes = plot_paths(scenario, paths, Figure().add_subplot(), landmarks=False, colorbar=False)
    axes.figure.draw_without_rendering()
    assert [text.get_text() for text in axes.get_legend().get_texts()] == LABELS
    colours = re.findall(r'name="line_color" value="(#\w+)"', styles.paths(paths["drone"]))
    assert [line.get_color() for line in axes.get_legend().get_lines()] == colours[:3]


@pytest.mark.slow
def test_the_report_names_the_drones_and_says_what_the_ranking_is_for(tmp_path):
    scenario = maps.uniform()
    plans = {"pizza": "pizza", "backwards": plan_paths(scenario, "spiral", TEAM)[::-1]}
    compare_plans(scenario, plans, TEAM, report=tmp_path / "report.html")
    report = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert "<h2>Ranking</h2><p>For: ideal with a disc of 45°, on " in report
    assert NAMES[0] not in report
    maps_part, _, team_part = report.partition("<h2>Plans")[2].partition("<h2>Team")
    assert re.findall(r'background:#\w+"></span>([^<]+)', maps_part) == [escape(label) for label in LABELS]
    assert all(f">{escape(name)}</td>" in team_part for name in NAMES)
