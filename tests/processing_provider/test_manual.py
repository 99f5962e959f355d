"""The Help buttons open the manual as web pages, offline."""

import html
import re
from pathlib import Path
from urllib.parse import urldefrag, urljoin

from qgis.core import QgsApplication
from qgis.PyQt.QtCore import QUrl

from qsarenv.processing_provider.provider import ALGORITHMS
from support.algorithms import algorithm


def file_at(url):
    return Path(QUrl(url).toLocalFile())


def test_each_dialogs_help_is_its_own_page_with_all_its_parameters():
    for made in (algorithm(kind().name()) for kind in ALGORITHMS):
        page = file_at(made.helpUrl()).read_text(encoding="utf-8")
        assert f"<title>{html.escape(made.displayName())}</title>" in page
        text = html.unescape(re.sub("<[^>]*>", "", page))
        for each in made.parameterDefinitions():
            assert each.name() in text
            assert each.help()[-30:] in text, (made.name(), each.name())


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
