"""Write the reference of all algorithms, from the algorithms themselves.

Usage: make_reference.py FILE.md
"""

from __future__ import annotations

import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from qgis.core import Qgis, QgsApplication

from qsarenv import classFactory
from qsarenv.processing_provider.provider import ALGORITHMS
from qsarenv.processing_provider.runtime.base import Algorithm

KINDS = {
    "source": "vector layer",
    "sink": "vector output",
    "multilayer": "list",
    "enum": "choice",
    "rasterDestination": "raster output",
    "fileDestination": "file output",
    "folderDestination": "folder output",
    "raster": "raster layer",
}
MOST_OPTIONS = 12


def parameter_row(parameter: Any) -> str:
    kind, default = KINDS.get(parameter.type(), parameter.type()), parameter.defaultValue()
    if kind == "choice" and len(parameter.options()) <= MOST_OPTIONS:
        kind = ", ".join(f"`{option}`" for option in parameter.options())
    is_optional = parameter.flags() & Qgis.ProcessingParameterFlag.Optional
    shown = (
        ", ".join(default) if isinstance(default, list) else f"{default:g}" if isinstance(default, float) else default
    )
    if default is None:
        shown = "" if is_optional else "required"
    return f"| `{parameter.name()}` | {kind} | {shown} | **{parameter.description()}.** {parameter.help()} |"


def section(algorithm: Algorithm) -> Iterator[str]:
    yield f"## {algorithm.displayName()}\n\n`sarenv:{algorithm.name()}`\n\n{algorithm.about().help}\n"
    if parameters := algorithm.parameterDefinitions():
        yield "| Parameter | Takes | Default | Meaning |\n|---|---|---|---|"
        yield from (parameter_row(parameter) for parameter in parameters)
        yield ""
    if outputs := [
        each for each in algorithm.outputDefinitions() if algorithm.parameterDefinition(each.name()) is None
    ]:
        yield "| Further output | Meaning |\n|---|---|"
        yield from (f"| `{output.name()}` | {output.description()} |" for output in outputs)
        yield ""


def main(target: Path) -> None:
    algorithms = [QgsApplication.processingRegistry().algorithmById(f"sarenv:{kind().name()}") for kind in ALGORITHMS]
    lines = [
        "# Algorithm reference\n\n`make reference` writes this page from the algorithms, and a test holds it to them.\n"
    ]
    lines += [f"- [{each.displayName()}](#{each.displayName().lower().replace(' ', '-')})" for each in algorithms]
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
