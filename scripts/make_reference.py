"""Write the reference of all algorithms, from the algorithms themselves.

Usage: make_reference.py FILE.md
"""

from __future__ import annotations

import re
import sys
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import groupby
from pathlib import Path
from typing import Any

from qgis.core import Qgis, QgsApplication, QgsProcessingAlgorithm

from qsarenv import classFactory
from qsarenv.core.cli.catalogue import COMMANDS
from qsarenv.core.cli.command import Command
from qsarenv.core.cli.options import flags_of
from qsarenv.processing_provider.parameters.arrangement import SUBJECTS
from qsarenv.processing_provider.provider import ALGORITHMS
from qsarenv.processing_provider.runtime.base import Algorithm

KINDS = {
    "source": "vector layer",
    "sink": "vector output",
    "multilayer": "list",
    "enum": "choice",
    "distance": "number",
    "matrix": "table",
    "crs": "CRS",
    "rasterDestination": "raster output",
    "fileDestination": "file output",
    "folderDestination": "folder output",
    "raster": "raster layer",
}
MOST_OPTIONS = 16
DOCS = Path(__file__).resolve().parent.parent / "docs"
# The pages that explain an algorithm's subject, where that is more than the toolbox.
GUIDES = {
    "assignteams": "ground-teams team",
    "builddataset": "research",
    "builddistrict": "launch",
    "buildscenario": "person data",
    "caselog": "case",
    "exportcaltopo": "caltopo",
    "importcaltopo": "caltopo",
    "closecase": "case",
    "compareplanners": "planners",
    "coveragemap": "results logs",
    "explaincell": "person method",
    "exportmission": "missions safety",
    "exportscenario": "research formats",
    "extractfeatures": "data",
    "fitbattery": "aircraft",
    "fitprofile": "person",
    "importflights": "logs",
    "importscenario": "data formats",
    "launchreach": "launch",
    "launchsites": "launch",
    "marksorties": "sorties",
    "packcase": "case",
    "planpaths": "planners team aircraft safety",
    "probabilitymap": "person data method",
    "ranksegments": "results",
    "replanpaths": "sorties",
    "runbenchmark": "research",
    "scorepaths": "planners safety method",
    "sizefleet": "launch",
    "taskingsheets": "sheets",
    "unpackcase": "case",
    "updateprobability": "results logs person",
    "validatemap": "research",
}
# The heading under which each key stands if it is shared, as under a dialog's Advanced Parameters.
HEADINGS = {key: subject[0].upper() + subject[1:] for subject, keys in SUBJECTS.items() for key in keys.split()}
OTHERS = "Layers and others"
SHARED_HEADINGS = list(dict.fromkeys([*HEADINGS.values(), OTHERS]))
# The keys that one option stands for, besides its own.
SAME_OPTION = {
    "IPP": ["IPP_TEXT"],
    "CLUE": ["CLUE_TEXT"],
    "LAUNCH": ["LAUNCH_TEXT"],
    "AREA": ["AREA_LAYERS"],
    "NO_FLY": ["NO_FLY_LAYERS"],
    "WITHIN": ["WITHIN_LAYERS"],
    "CLASSES": ["CLASS_TABLE"],
    "TAGS": ["TAG_FILE"],
    "PLANNER": ["PLANNER_FILE"],
    "PLANNERS": ["PLANNER_FILE"],
    "SCORED": ["SCORED_PATHS"],
    "SEGMENTS": ["SEGMENTS_FILE"],
    "SCENARIOS": ["MAPS"],
}


@dataclass(frozen=True)
class Row:
    """A parameter as the reference states it. Rows are equal if they take the same values, and mean the same."""

    key: str
    takes: str
    help: str
    title: str = field(compare=False)
    option: str = field(compare=False)
    default: str = field(compare=False)
    is_recorded: bool = field(compare=False)
    """Whether what the paths record counts before the default."""


def link_to(page: str) -> str:
    """Return a link to a page of the manual, under its title."""
    title = (DOCS / f"{page}.md").read_text(encoding="utf-8").partition("\n")[0].removeprefix("# ")
    return f"[{title}]({page}.md)"


def link_within(heading: str) -> str:
    """Return a link to a heading of the reference."""
    return f"[{heading}](#{heading.lower().replace(' ', '-').rstrip('?')})"


def takes(parameter: Any) -> str:
    """Return a parameter's kind with its range, or its options."""
    kind = KINDS.get(parameter.type(), parameter.type())
    if kind == "choice" and len(parameter.options()) <= MOST_OPTIONS:
        return ", ".join(f"{number} `{option}`" for number, option in enumerate(parameter.options()))
    if kind == "number" and parameter.dataType() == Qgis.ProcessingNumberParameterType.Integer:
        kind = "whole number"
    allowed = parameter.metadata().get("range")
    return f"{kind}, {allowed}" if allowed else kind


def shown(value: Any) -> str:
    if isinstance(value, list):
        return ", ".join(value)
    return f"{value:g}" if isinstance(value, float) else str(value)


def default(parameter: Any) -> str:
    if parameter.defaultValue() is not None:
        text = shown(parameter.defaultValue())
    else:
        text = "" if parameter.flags() & Qgis.ProcessingParameterFlag.Optional else "required"
    if (in_dialog := parameter.guiDefaultValueOverride()) is not None:
        return f"{text} (dialog: {shown(in_dialog)})".strip()
    return text


def options(algorithm: Algorithm, command: Command) -> dict[str, str]:
    """Return what is typed on the command line for each of the algorithm's keys."""
    typed = {each.key.upper(): (flags_of(each) or [each.on_command_line().metavar])[0] for each in command.parameters}
    typed["FOLDER" if algorithm.parameterDefinition("FOLDER") else "OUTPUT"] = typed.get("OUT", "")
    for key, others in SAME_OPTION.items():
        typed |= {other: typed[key] for other in others if key in typed and other not in typed}
    return {key: f"`{option}`" for key, option in typed.items() if option}


def command_name(algorithm: Algorithm) -> str:
    """Return the name of the command that does what an algorithm does, or nothing."""
    return next((name for name, command in COMMANDS.items() if command.algorithm == algorithm.name()), "")


def rows_of(algorithm: Algorithm) -> Iterator[Row]:
    """Yield a row for each parameter. What its help says of an empty value becomes its default."""
    name = command_name(algorithm)
    typed = options(algorithm, COMMANDS[name]) if name else {}
    for each in algorithm.parameterDefinitions():
        help, if_empty = each.help(), default(each)
        if found := re.search(r" ?Empty: (.*?)\.(?= [A-Z]|$)", help):
            help, if_empty = help.replace(found[0], ""), found[1]
        if_unrecorded = re.sub(r"^as the (paths record|plan records) it(, or else )?", "", if_empty)
        yield Row(
            key=each.name(),
            takes=takes(each),
            help=help,
            title=each.description().partition(" (empty:")[0],
            option=typed.get(each.name(), ""),
            default=re.sub(r"^([\d.]+)( m|%)$", r"\1", if_unrecorded),
            is_recorded=if_unrecorded != if_empty,
        )


def commonest(values: Iterable[str]) -> str:
    """Return the value that is most often given, or nothing if all are empty."""
    return next((value for value, _ in Counter(values).most_common() if value), "")


def homes_of(rows: dict[str, list[Row]]) -> dict[Row, tuple[str, Row]]:
    """Return for each row the heading under which it is stated, and how it is stated there.

    The commonest meaning of a key that several algorithms have is stated under its subject, with its commonest
    default. Any other input is stated by the first algorithm that has it. Outputs have no home but their own.
    """
    uses: dict[Row, list[tuple[str, Row]]] = defaultdict(list)
    for heading, own in rows.items():
        for row in own:
            if not row.takes.endswith(" output"):
                uses[row].append((heading, row))
    homes = {row: used[0] for row, used in uses.items()}
    shared_keys = set()
    for row in sorted(uses, key=lambda each: -len(uses[each])):
        if len(uses[row]) > 1 and row.key not in shared_keys:
            shared_keys.add(row.key)
            usual = replace(
                row,
                option=commonest(each.option for _, each in uses[row]),
                default=commonest(each.default for _, each in uses[row]),
                is_recorded=False,
            )
            homes[row] = HEADINGS.get(row.key, OTHERS), usual
    return homes


def marked_key(row: Row) -> str:
    """Return a row's key, with the mark of what the paths record."""
    return f"`{row.key}`†" if row.is_recorded else f"`{row.key}`"


def table(rows: list[Row]) -> Iterator[str]:
    """Yield the lines of a table of parameters, or none if there are no rows."""
    if rows:
        yield "| Parameter | Option | Takes | Default | Meaning |\n|---|---|---|---|---|"
        for row in rows:
            meaning = f"**{row.title}.** {row.help}".replace("|", "\\|")
            yield f"| {marked_key(row)} | {row.option} | {row.takes} | {row.default} | {meaning} |"
        yield ""


def shared_list(rows: list[Row], homes: dict[Row, tuple[str, Row]]) -> Iterator[str]:
    """Yield a list of the keys that are stated elsewhere, by their headings, with any default of their own."""
    keys = defaultdict(list)
    for row in rows:
        heading, stated = homes[row]
        is_usual = row.default == stated.default or (row.is_recorded and not row.default)
        keys[heading].append(marked_key(row) if is_usual else f"{marked_key(row)} ({row.default or 'optional'})")
    if keys:
        yield "Shared parameters:\n"
        for heading, listed in keys.items():
            place = link_within(heading) if heading in SHARED_HEADINGS else f"As in {link_within(heading)}"
            yield f"- {place}: {', '.join(listed)}"
        yield ""


def shared_section(homes: dict[Row, tuple[str, Row]]) -> Iterator[str]:
    """Yield the lines that state the shared parameters, by subject."""
    yield "## Shared parameters\n"
    for heading in SHARED_HEADINGS:
        if rows := [row for home, row in homes.values() if home == heading]:
            yield f"### {heading}\n"
            yield from table(rows)


def section(algorithm: Algorithm, rows: list[Row], homes: dict[Row, tuple[str, Row]]) -> Iterator[str]:
    """Yield the lines about one algorithm."""
    name, heading = command_name(algorithm), algorithm.displayName()
    names = f"`sarenv:{algorithm.name()}`, or `qsarenv {name}`" if name else f"`sarenv:{algorithm.name()}`"
    yield f"## {heading}\n\n{names}\n\n{algorithm.about().help}\n"
    yield f"See also: {', '.join(map(link_to, GUIDES.get(algorithm.name(), 'qgis').split()))}.\n"
    shared = [row for row in rows if row in homes and homes[row][0] != heading]
    yield from table([row for row in rows if row not in shared])
    yield from shared_list(shared, homes)
    if any(row.is_recorded for row in rows):
        yield "† What the paths record counts before the default.\n"
    if outputs := [
        each for each in algorithm.outputDefinitions() if algorithm.parameterDefinition(each.name()) is None
    ]:
        yield "| Further output | Meaning |\n|---|---|"
        yield from (f"| `{output.name()}` | {output.description()} |" for output in outputs)
        yield ""


def _place_in_the_work(algorithm: QgsProcessingAlgorithm) -> tuple[str, int]:
    """Return a key that sorts algorithms by their groups, and within one as the command line lists them."""
    ranks = {command.algorithm: rank for rank, command in enumerate(COMMANDS.values())}
    return algorithm.group(), ranks.get(algorithm.name(), len(ranks))


def main(target: Path) -> None:
    algorithms = [QgsApplication.processingRegistry().algorithmById(f"sarenv:{kind().name()}") for kind in ALGORITHMS]
    algorithms.sort(key=_place_in_the_work)
    rows = {each.displayName(): list(rows_of(each)) for each in algorithms}
    homes = homes_of(rows)
    lines = [
        "# Algorithm reference\n",
        "`make reference` writes this page from the algorithms. A [shared parameter](#shared-parameters) is stated",
        "once, and an algorithm whose default differs gives that in brackets. `qsarenv COMMAND --help` has a",
        "command's options.",
        "A choice takes its name, or the number before it, which is what the modeler's Enum input gives.\n",
    ]
    for group, members in groupby(algorithms, lambda each: each.group()):
        lines.append(f"- **{group}:** {', '.join(link_within(each.displayName()) for each in members)}")
    lines.append("")
    for each in algorithms:
        lines += section(each, rows[each.displayName()], homes)
    lines += shared_section(homes)
    target.write_text("\n".join(lines), encoding="utf-8")


if __name__ == "__main__":
    application = QgsApplication([], False)
    application.initQgis()
    plugin = classFactory(None)
    plugin.initProcessing()
    main(Path(sys.argv[1]))
    plugin.unload()
    application.exitQgis()
