"""The Help buttons open the manual as web pages, offline."""

import html
import re
from pathlib import Path
from urllib.parse import urldefrag, urljoin

from qgis.core import QgsApplication
from qgis.PyQt.QtCore import QUrl

from qsarenv.processing_provider.manual import help_url
from qsarenv.processing_provider.provider import ALGORITHMS
from support.algorithms import algorithm


def file_at(url):
    return Path(QUrl(url).toLocalFile())


def text_of(markup):
    return html.unescape(re.sub("<[^>]*>", "", markup))


def row_of(key, markup):
    """Return the text of the row of a table that states a parameter, or nothing."""
    rows = [text_of(row) for row in markup.split("<tr>")[1:]]
    return next((row for row in rows if row.split()[0].rstrip("†") == key), "")


def row_behind_link(key, page, url):
    """Return the row that a page's list of shared parameters leads to."""
    items = re.findall("<li>(.*?)</li>", page)
    (item,) = [each for each in items if key in re.findall(r"\w+", text_of(each).partition(":")[2])]
    target, anchor = urldefrag(urljoin(url, re.findall('href="([^"]*)"', item)[0]))
    section = file_at(target).read_text(encoding="utf-8").partition(f'id="{anchor}"')[2]
    return row_of(key, re.split(r"<h\d", section)[0])


def test_each_dialogs_help_is_its_own_page_which_states_or_links_each_parameter():
    for made in (algorithm(kind().name()) for kind in ALGORITHMS):
        url = made.helpUrl()
        page = file_at(url).read_text(encoding="utf-8")
        assert f"<title>{html.escape(made.displayName())}</title>" in page
        for each in made.parameterDefinitions():
            row = row_of(each.name(), page) or row_behind_link(each.name(), page, url)
            assert each.help().partition("Empty: ")[0].strip()[-30:] in row, (made.name(), each.name())


def test_a_shared_parameter_is_stated_once_and_an_algorithm_gives_its_own_default():
    reference = (Path(__file__).parents[2] / "docs" / "algorithms.md").read_text(encoding="utf-8")
    (altitude,) = [line for line in reference.splitlines() if line.startswith("| `ALTITUDE_M`")]
    assert "| 80 |" in altitude
    sections = {each.partition("\n")[0]: each for each in reference.split("\n## ")}
    assert "`ALTITUDE_M`†" in sections["Score paths"]
    assert "`ALTITUDE_M`†" not in sections["Plan paths"]
    assert "`AIRCRAFT` (ideal)" in sections["Run benchmark"]


def test_code_stands_apart_from_the_prose():
    page = file_at(help_url("qgis")).read_text(encoding="utf-8")
    assert "<code>OUTPUT_CRS</code>" in page
    assert "<pre>qgis_process plugins enable qsarenv\nqgis_process help" in page


def test_every_link_and_picture_leads_somewhere():
    provider = QgsApplication.processingRegistry().providerById("sarenv")
    waiting = {each.helpUrl() for each in provider.algorithms()}
    seen = set()
    while waiting:
        url = waiting.pop()
        seen.add(url)
        assert file_at(url).exists(), url
        if file_at(url).suffix == ".html":
            page = file_at(url).read_text(encoding="utf-8")
            anchor = urldefrag(url).fragment
            assert not anchor or f'id="{anchor}"' in page, url
            links = {urljoin(url, link) for link in re.findall(r'(?:href|src)="([^"]*)"', page)}
            waiting |= {link for link in links if link.startswith("file:")} - seen
    assert {"tutorial.html", "1-case.jpg"} <= {file_at(url).name for url in seen}
