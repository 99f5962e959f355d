"""Figures, animations and notebooks."""

import subprocess

import numpy as np
import pandas as pd
import pytest
from matplotlib.container import BarContainer
from matplotlib.figure import Figure
from PIL import Image

from qsarenv.core import (
    InputError,
    Mission,
    Scenario,
    SearchError,
    animate,
    load_scenario,
    plan_paths,
    plot_benchmark,
    plot_features,
    plot_paths,
    plot_scenario,
    plot_scores,
    sample_persons,
    score_paths,
)
from support import maps

XY = np.array([(-500, 0), (500, 0), (500, 2500)]) + np.array([maps.X, maps.Y])


@pytest.fixture
def axes():
    return Figure().add_subplot()


def test_the_map_lies_on_its_coordinates_with_north_up(axes):
    values = np.ones((4, 6))
    values[0, 5] = 50
    plot_scenario(Scenario.from_array(values, maps.IPP, 100), axes)
    (image,) = axes.images
    assert image.get_extent() == pytest.approx([maps.X - 300, maps.X + 300, maps.Y - 200, maps.Y + 200])
    assert (image.origin, image.get_array().argmax()) == ("upper", 5)


def test_figures_of_openstreetmap_s_data_credit_it(steg):
    scenario = load_scenario(steg, "small")
    of_map, of_features = Figure().subplots(1, 2)
    assert "OpenStreetMap" in plot_scenario(scenario, of_map, persons=sample_persons(scenario)).get_xlabel()
    assert "OpenStreetMap" in plot_features(scenario, of_features).get_xlabel()
    assert len(of_features.get_legend().get_texts()) == scenario.features["class"].nunique()


def test_a_map_without_features_says_so(axes):
    with pytest.raises(InputError, match="no features"):
        plot_features(maps.uniform(), axes)


def test_paths_are_drawn_whole_even_beyond_the_map(axes):
    plot_paths(maps.uniform(), XY, axes)
    assert any(line.get_xydata().shape == XY.shape and np.allclose(line.get_xydata(), XY) for line in axes.lines)
    assert axes.get_ylim()[1] > XY[-1, 1]


def test_a_score_over_time_ends_at_the_score_and_names_stay_text(axes, tmp_path):
    score = score_paths(maps.uniform(), XY, Mission(aircraft="ideal", speed_mps=10))
    names = [r"$\nosuch$", "_mine"]
    plot_scores(dict.fromkeys(names, score), axes)
    assert axes.lines[0].get_xydata()[-1] == pytest.approx((350 / 60, score.probability))
    assert [text.get_text() for text in axes.get_legend().get_texts()] == names
    axes.figure.savefig(tmp_path / "scores.png")


def test_figure_6_has_the_means_and_their_intervals():
    rows = [
        {"scenario": name, "planner": planner, "budget_km": budget_km, "probability": share * budget_km * factor}
        for name, share in (("a", 0.001), ("b", 0.003))
        for planner, factor in (("pizza", 2), ("greedy", 1))
        for budget_km in (20, 50)
    ]
    others = {"size": "medium", "drones": 5, "seed": 0, "error": np.nan}
    results = pd.DataFrame(rows).assign(**others, discounted_probability=0.01, persons_found_share=0.1)
    first, *_ = plot_benchmark(results, Figure().subplots(1, 3))
    short, long = (each for each in first.containers if isinstance(each, BarContainer))
    assert [*short.datavalues, *long.datavalues] == pytest.approx([0.08, 0.04, 0.2, 0.1])
    (_, low), (_, high) = short.errorbar.lines[2][0].get_segments()[0]
    assert high - low == pytest.approx(2 * 12.706 * 0.04, rel=1e-3)  # Student's t for two samples


def test_a_gif_shows_more_of_the_path_in_each_frame(tmp_path):
    score = score_paths(maps.uniform(), XY, Mission(aircraft="ideal"))
    with Image.open(animate(maps.uniform(), score, tmp_path / "search.gif", seconds=0.4)) as gif:
        frames = []
        for index in range(gif.n_frames):
            gif.seek(index)
            frames.append(np.asarray(gif.convert("RGB"), dtype=int)[50:])
    changed = [(np.abs(frame - frames[0]).sum(axis=2) > 40).sum() for frame in frames]
    assert len(changed) == 4
    assert (np.diff(changed) > 100).all()


@pytest.mark.slow
def test_an_mp4_lasts_as_long_as_asked(tmp_path):
    file = animate(maps.uniform(), XY, tmp_path / "search.mp4", seconds=0.5)
    duration_s = subprocess.check_output(["ffprobe", "-show_entries", "format=duration", "-of", "csv=p=0", file])
    assert float(duration_s) == pytest.approx(0.5, abs=0.01)


def test_without_ffmpeg_the_message_offers_a_gif(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(SearchError, match=r"ffmpeg.*\.gif"):
        animate(maps.uniform(), XY, tmp_path / "search.mp4")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(("name", "start"), [("a.png", b"\x89PNG"), ("a.PDF", b"%PDF"), ("a.gif", b"GIF8")])
def test_the_command_draws_in_the_format_of_the_extension(steg, qsarenv, tmp_path, name, start):
    plan_paths(load_scenario(steg), "pizza", Mission(aircraft="ideal", budget_m=900)).to_file(tmp_path / "paths.gpkg")
    options = ["--size", "small", "--paths", tmp_path / "paths.gpkg", "--seconds", 0.2]
    qsarenv("plot", steg, *options, "--out", tmp_path / name)
    assert (tmp_path / name).read_bytes().startswith(start)


def test_the_command_refuses_an_animation_of_nothing(steg, qsarenv, tmp_path):
    assert "needs paths" in qsarenv("plot", steg, "--out", tmp_path / "a.gif", status=1)


@pytest.mark.slow
def test_scenarios_and_scores_show_themselves_in_a_notebook():
    scenario = Scenario.from_array(np.ones((120, 120)), maps.IPP, name="<i>mine")
    score = score_paths(scenario, XY)
    assert "&lt;i&gt;mine" in scenario._repr_html_()
    assert f"{score.probability:.2%}" in score._repr_html_()
    assert all('src="data:image/' in each._repr_html_() for each in (scenario, score))
