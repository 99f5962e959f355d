"""Write the reference of all algorithms, from the algorithms themselves.

Usage: make_reference.py FILE.md
"""

from __future__ import annotations

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from qgis.core import Qgis, QgsApplication, QgsProcessingAlgorithm

from qsarenv import classFactory
from qsarenv.core.cli.catalogue import COMMANDS
from qsarenv.core.cli.command import Command
from qsarenv.core.cli.options import flags_of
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
    "builddataset": "benchmark",
    "buildscenario": "person data terrain cover",
    "compareplanners": "planners",
    "coveragemap": "flights cameras",
    "explaincell": "method",
    "exportmission": "flights clear-air",
    "exportscenario": "benchmark formats",
    "extractfeatures": "data",
    "fitbattery": "battery",
    "fitprofile": "person",
    "importflights": "flights logs",
    "importscenario": "formats terrain",
    "launchreach": "launch",
    "launchsites": "launch",
    "planpaths": "planners team aircraft wind zones",
    "probabilitymap": "person data method",
    "ranksegments": "flights",
    "runbenchmark": "benchmark",
    "scorepaths": "method cameras clear-air",
    "updateprobability": "flights person",
    "validatemap": "validation",
}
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
    "SEGMENTS": ["SEGMENTS_FILE"],
    "SCENARIOS": ["MAPS"],
}


def link_to(page: str) -> str:
    """Return a link to a page of the manual, under its title."""
    title = (DOCS / f"{page}.md").read_text(encoding="utf-8").partition("\n")[0].removeprefix("# ")
    return f"[{title}]({page}.md)"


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


def parameter_table(algorithm: Algorithm, command: Command | None) -> Iterator[str]:
    """Yield the lines of an algorithm's table, which has a column of options if there is a command."""
    typed = options(algorithm, command) if command else {}
    rows = [["Parameter", "Option", "Takes", "Default", "Meaning"], ["---"] * 5]
    for each in algorithm.parameterDefinitions():
        meaning = f"**{each.description()}.** {each.help()}".replace("|", "\\|")
        rows.append([f"`{each.name()}`", typed.get(each.name(), ""), takes(each), default(each), meaning])
    for row in rows:
        if command is None:
            del row[1]
        yield f"| {' | '.join(row)} |"


def section(algorithm: Algorithm) -> Iterator[str]:
    name = next((name for name, command in COMMANDS.items() if command.algorithm == algorithm.name()), "")
    names = f"`sarenv:{algorithm.name()}`, or `qsarenv {name}`" if name else f"`sarenv:{algorithm.name()}`"
    yield f"## {algorithm.displayName()}\n\n{names}\n\n{algorithm.about().help}\n"
    yield f"See also: {', '.join(map(link_to, GUIDES.get(algorithm.name(), 'qgis').split()))}.\n"
    if algorithm.parameterDefinitions():
        yield from parameter_table(algorithm, COMMANDS.get(name))
        yield ""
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
    lines = [
        "# Algorithm reference\n",
        "`make reference` writes this page from the algorithms, and a test holds it to them.",
        "The defaults are the algorithms'. `qsarenv COMMAND --help` gives those of a command.",
        "A choice takes its name, or the number before it, which is what the modeler's Enum input gives.\n",
    ]
    lines += [
        f"- [{each.displayName()}](#{each.displayName().lower().replace(' ', '-').rstrip('?')})" for each in algorithms
    ]
    target.write_text(
        "\n".join([*lines, "", *(line for each in algorithms for line in section(each))]), encoding="utf-8"
    )


if __name__ == "__main__":
    application = QgsApplication([], False)
    application.initQgis()
    plugin = classFactory(None)
    plugin.initProcessing()
    main(Path(sys.argv[1]))
    plugin.unload()
    application.exitQgis()
