"""The manual is shipped as Markdown, and turned into web pages when a dialog first needs its Help button."""

from __future__ import annotations

import re
from contextlib import suppress
from functools import partial
from html import escape, unescape
from pathlib import Path

from qgis.core import QgsApplication
from qgis.PyQt.QtGui import QTextDocument

from .resources import PLUGIN_FOLDER

_DOCS = PLUGIN_FOLDER / "docs"
_REFERENCE = _DOCS / "algorithms.md"
_OTHER_PAGES = ("README.md", "CHANGELOG.md", "core/data/CREDITS.md")
_CODE_START, _CODE_END = "\ue000", "\ue001"  # from Unicode's private use area
_STYLE = """
body { font: 16px/1.5 sans-serif; max-width: 64em; margin: 1em auto; padding: 0 1em; }
table { border-collapse: collapse; margin: 1em 0; }
td { border: 1px solid #ccc; padding: 0.3em 0.6em; vertical-align: top; }
td p { margin: 0; }
code, pre { font-size: 0.85em; }
code { display: inline-block; background: #f4f4f4; line-height: 1.2; }
pre { background: #f4f4f4; padding: 0.6em; white-space: pre-wrap; }
img { max-width: 100%; }
"""


def help_url(page: str) -> str:
    """Return the address of a page of the manual, by its name or an algorithm's id.

    Each algorithm has a page of its own, since Windows and macOS drop the anchor from a file's address.
    """
    folder = Path(QgsApplication.qgisSettingsDirPath()).absolute() / "qsarenv" / "manual"
    with suppress(OSError):
        _update(folder)
        if (file := folder / f"{page}.html").is_file():
            return file.as_uri()
    return _REFERENCE.absolute().as_uri()


def _update(folder: Path) -> None:
    """Write all pages into a folder, unless it has those of this very manual."""
    sources = [*sorted(_DOCS.glob("*.md")), *(PLUGIN_FOLDER / name for name in _OTHER_PAGES)]
    edition = "\n".join(f"{each} {each.stat().st_mtime_ns}" for each in (*sources, Path(__file__)))
    record = folder / "edition.txt"
    if record.is_file() and record.read_bytes() == edition.encode():
        return
    folder.mkdir(parents=True, exist_ok=True)
    for source in sources:
        body = _as_html(source)
        _write_page(folder / f"{source.stem}.html", body)
        if source == _REFERENCE:
            for section in re.split("(?=<h2)", body)[1:]:
                if algorithm := re.search(r"sarenv:(\w+)", section):
                    _write_page(folder / f"{algorithm[1]}.html", section)
    record.write_bytes(edition.encode())


def _as_html(source: Path) -> str:
    """Return the body of a page, with anchors at its headings, and links that lead to the other pages."""
    # Qt's HTML tells code only by its font, and not on every system, so code is marked here.
    parts = re.split(r"^```\w*\n(.*?)\n```$", source.read_text(encoding="utf-8"), flags=re.DOTALL | re.MULTILINE)
    parts[::2] = map(_prose_as_html, parts[::2])
    parts[1::2] = (f"<pre>{escape(code)}</pre>" for code in parts[1::2])
    body = "".join(parts)
    body = re.sub(
        r"<(h\d)>(.*?)</\1>", lambda found: f'<{found[1]} id="{_anchor(found[2])}">{found[2]}</{found[1]}>', body
    )
    return re.sub(r'(<a href|<img src)="([^"]*)"', partial(_link, source), body)


def _prose_as_html(markdown: str) -> str:
    """Return Markdown that has no blocks of code as HTML, without Qt's own fonts and margins."""
    document = QTextDocument()
    document.setMarkdown(re.sub("`([^`]+)`", rf"`{_CODE_START}\1{_CODE_END}`", markdown))
    body = re.split("</?body[^>]*>", document.toHtml())[1]
    body = re.sub(r'(<(?:p|li|ul|ol|td|table|pre|h\d)\b[^>]*?) style="[^"]*"', r"\1", body)
    body = re.sub(r"font-(family|size):[^;]*;", "", body)
    return body.replace(_CODE_START, "<code>").replace(_CODE_END, "</code>")


def _anchor(heading: str) -> str:
    """Return the name by which Markdown links to a heading."""
    return re.sub(r"[^\w\- ]", "", _plain(heading).lower()).replace(" ", "-")


def _plain(markup: str) -> str:
    """Return the text of some HTML."""
    return unescape(re.sub("<[^>]*>", "", markup))


def _link(source: Path, found: re.Match[str]) -> str:
    """Return a link or a picture of a page, pointed at another page or at the plugin's own file."""
    target, mark, anchor = found[2].partition("#")
    if ":" in target:
        return found[0]
    file = (source.parent / target).resolve() if target else source
    address = f"{file.stem}.html" if file.suffix == ".md" else file.as_uri()
    return f'{found[1]}="{address}{mark}{anchor}"'


def _write_page(file: Path, body: str) -> None:
    """Write a whole page, which is named after its first heading."""
    title = escape(_plain(re.split(r"</h\d>", body)[0]).strip())
    head = f'<meta charset="utf-8"><title>{title}</title><style>{_STYLE}</style>'
    contents = '<p><a href="README.html">Manual</a> · <a href="qgis.html">The toolbox</a></p>'
    file.write_text(
        f'<!DOCTYPE html>\n<html lang="en"><head>{head}</head><body>{contents}{body}</body></html>\n', "utf-8"
    )
