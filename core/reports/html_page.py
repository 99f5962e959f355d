"""Build self-contained HTML reports. All text is escaped unless it is marked as `Html`."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from html import escape

from ..values.product import DATA_FOLDER, NAME, PAPER_CREDIT, PLANNING_AID, VERSION


class Html(str):
    """A string of this class is markup, and is not escaped."""


def element(name: str, /, *children: object, css: str = "", style: str = "") -> Html:
    """Return an element around text, markup or both."""
    inner = "".join(child if isinstance(child, Html) else escape(str(child)) for child in children)
    attributes = "".join(f' {key}="{escape(value)}"' for key, value in (("class", css), ("style", style)) if value)
    return Html(f"<{name}{attributes}>{inner}</{name}>")


def swatch(colour: str) -> Html:
    """Return a short line of colour, for a legend."""
    return element("span", css="swatch", style=f"background:{colour}")


def table(headings: Sequence[str], rows: Iterable[Sequence[object]], text_columns: Iterable[int] = (0,)) -> Html:
    """Return a table whose columns hold numbers, except the `text_columns`."""
    text_columns = set(text_columns)
    classes = ["text" if index in text_columns else "" for index in range(len(headings))]

    def table_row(cell_name: str, cells: Sequence[object]) -> Html:
        return element("tr", *(element(cell_name, cell, css=css) for cell, css in zip(cells, classes, strict=True)))

    head = element("thead", table_row("th", headings))
    body = element("tbody", *(table_row("td", row) for row in rows))
    return element("div", element("table", head, body), css="scroll")


def facts(values: Mapping[str, object]) -> Html:
    """Return a list of names and values, without the values that are None."""
    items = []
    for name, value in values.items():
        if value is not None:
            items += [element("dt", name), element("dd", value)]
    return element("dl", *items)


def page(title: str, *sections: Html, credit: str | None = None) -> str:
    """Return a whole document, with its style sheet in it. `credit` is for the map data."""
    made_with = f"Made with {NAME} {VERSION}. Method after {PAPER_CREDIT}."
    if credit:
        made_with += f" Map data {credit}."
    footer = element("footer", element("p", PLANNING_AID), element("p", made_with))
    body = element("body", element("h1", title), *sections, footer)
    style_sheet = (DATA_FOLDER / "report.css").read_text(encoding="utf-8")
    return (
        '<!DOCTYPE html>\n<html lang="en"><head><meta charset="utf-8">'
        '<meta name="viewport" content="width=device-width, initial-scale=1">'
        f"{element('title', title)}<style>{style_sheet}</style></head>\n{body}</html>\n"
    )


def legend(colours: Iterable[tuple[str, str]]) -> Html:
    """Return a legend with a swatch for each pair of a label and its colour."""
    return element("p", *(element("span", swatch(colour), label) for label, colour in colours), css="legend")
