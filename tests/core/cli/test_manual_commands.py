"""The manual's commands and options exist, and its examples on the sample run."""

import re
import shlex
from pathlib import Path

import geopandas as gpd
import pytest
import shapely

from qsarenv import core
from qsarenv.core.cli import main
from qsarenv.core.cli.catalogue import COMMANDS, parser
from support.interface import commands

ROOT = Path(__file__).parents[3]
LEFT_OUT = ("algorithms.md", "development.md")  # the first is generated, and the second has other programs' options
PAGES = [ROOT / "README.md", *(page for page in sorted(ROOT.glob("docs/*.md")) if page.name not in LEFT_OUT)]


def commands_in(page):
    lines = page.read_text(encoding="utf-8").replace("\\\n", "").splitlines()
    return [shlex.split(line)[1:] for line in lines if line.startswith("qsarenv ")]


def named_in(page):
    return set(re.findall(r"`([\w.]+)`", (ROOT / "docs" / page).read_text(encoding="utf-8")))


def test_each_example_is_a_well_formed_command():
    examples = [words for page in PAGES for words in commands_in(page)]
    assert len(examples) > 30
    reader = parser()
    assert [reader.parse_args(words).command for words in examples] == [words[0] for words in examples]


def test_each_option_that_is_named_exists():
    options = {"--help", "--verbose"} | {line.split()[2] for line in commands()}
    for page in [*PAGES, ROOT / "CHANGELOG.md"]:
        spans = re.findall(r"(?<!`)`([^`\n]+)`", page.read_text(encoding="utf-8"))
        assert set(re.findall(r"--[a-z][a-z-]*", " ".join(spans))) <= options, page.name


def test_all_commands_and_public_names_are_listed():
    assert set(COMMANDS) <= named_in("command-line.md")
    assert set(core.__all__) - {"SAMPLE_OSM", "SAMPLE_ELEVATION"} <= named_in("python.md")


@pytest.mark.slow
def test_the_examples_that_go_on_from_the_readme_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    fixes = [
        f'<trkpt lat="47.11" lon="{9.57 + 0.0002 * step:.4f}"><time>2026-06-01T13:{step:02}:00Z</time></trkpt>'
        for step in range(60)
    ]
    Path("walk.gpx").write_text(f'<gpx version="1.1"><trk><trkseg>{"".join(fixes)}</trkseg></trk></gpx>')
    gpd.GeoSeries([shapely.box(9.575, 47.1, 9.6, 47.12)], crs=4326).to_file("sector.geojson")
    Path("team.csv").write_text(re.findall("```csv\n(.*?)```", (ROOT / "docs/team.md").read_text(), re.DOTALL)[0])
    for folder in ("core", "examples"):
        Path(folder).symlink_to(ROOT / folder)
    names = ("person", "logs", "results", "ground-teams", "sorties", "case", "research")
    pages = [ROOT / "docs" / f"{name}.md" for name in names]
    for page in [ROOT / "README.md", *pages]:
        for words in commands_in(page):
            words = [each for word in words for each in (map(str, Path().glob(word)) if "*" in word else [word])]
            assert main(words + ["--effort", "0.1"] * (words[0] in ("plan", "replan"))) == 0, words
    assert len(list(Path("missions").glob("*.kmz"))) == 3
    assert all(Path(name).exists() for name in ("plan2.gpkg", "closed/closing-report.html", "results/report.html"))
