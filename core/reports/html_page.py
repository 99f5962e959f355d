"""The building blocks of self-contained HTML reports. All text is escaped unless it is marked as `Html`."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from html import escape

from ..values.product import DATA_FOLDER, NAME, PAPER_CREDIT, PLANNING_AID, VERSION


class Html(str):
    """Markup, as opposed to text."""


def element(name: str, /, *children: object, css: str = "", style: str = "") -> Html:
    """An element around text, markup or both."""
    inner = "".join(child if isinstance(child, Html) else escape(str(child)) for child in children)
    attributes = "".join(f' {key}="{escape(value)}"' for key, value in (("class", css), ("style", style)) if value)
    return Html(f"<{name}{attributes}>{inner}</{name}>")


def swatch(colour: str) -> Html:
    """A short line of colour, for a legend."""
    return element("span", css="swatch", style=f"background:{colour}")


def table(headings: Sequence[str], rows: Iterable[Sequence[object]], text_columns: Iterable[int] = (0,)) -> Html:
    """A table whose columns hold numbers, except `text_columns`."""
    css = ["text" if index in set(text_columns) else "" for index in range(len(headings))]
    head = element("tr", *(element("th", cell, css=each) for cell, each in zip(headings, css, strict=True)))
    body = [element("tr", *(element("td", c, css=each) for c, each in zip(row, css, strict=True))) for row in rows]
    return element("div", element("table", element("thead", head), element("tbody", *body)), css="scroll")


def facts(values: Mapping[str, object]) -> Html:
    """A list of names and values, without the values that are None."""
    pairs = [(name, value) for name, value in values.items() if value is not None]
    return element("dl", *(part for name, value in pairs for part in (element("dt", name), element("dd", value))))


def page(title: str, *sections: Html, credit: str | None = None) -> str:
    """A whole document."""
    footer = element(
        "footer",
        element("p", PLANNING_AID),
        element(
            "p", f"Made with {NAME} {VERSION}. Method after {PAPER_CREDIT}.", f" Map data {credit}." * bool(credit)
        ),
    )
    return (
        '<!DOCTYPE html>\n<html lang="en"><head><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f"{element('title', title)}<style>{(DATA_FOLDER / 'report.css').read_text(encoding='utf-8')}</style></head>\n"
        f"{element('body', element('h1', title), *sections, footer)}</html>\n"
    )
