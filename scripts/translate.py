"""Write or update a Qt Linguist file with every text that the plugin passes to `tr`, and compile it.

Usage: translate.py FILE.ts
"""

from __future__ import annotations

import ast
import subprocess
import sys
from html import escape
from pathlib import Path
from xml.etree import ElementTree

from qsarenv.core.cli.catalogue import COMMANDS
from qsarenv.core.values.labels import all_labels
from qsarenv.core.values.parameters.export import DESCRIPTION, FORMAT, TITLE
from qsarenv.core.values.parameters.launch import MORE_MAPS
from qsarenv.core.values.parameters.maps import DOWNLOAD_CANOPY, DOWNLOAD_ELEVATION, DOWNLOAD_HAZARDS, NO_OTHER_HAZARDS
from qsarenv.core.values.parameters.mission import dock_parameters

ROOT = Path(__file__).resolve().parent.parent


def texts() -> list[str]:
    return list(dict.fromkeys(filter(None, [*literal_texts(), *table_texts(), *all_labels()])))


def literal_texts() -> list[str]:
    """Return the texts that are given to `tr`, from the syntax tree, because pylupdate5 garbles what is not ASCII."""
    files = sorted(file for folder in ("sarenv_qgis", "processing_provider") for file in (ROOT / folder).rglob("*.py"))
    nodes = (node for file in files for node in ast.walk(ast.parse(file.read_text(encoding="utf-8"))))
    calls = [node for node in nodes if isinstance(node, ast.Call) and getattr(node.func, "id", "") == "tr"]
    return [ast.literal_eval(call.args[0]) for call in calls if isinstance(call.args[0], ast.Constant)]


def table_texts() -> list[str]:
    """Return the texts of the table of parameters, which the commands list but for the dialogs' own.

    A parameter without a title is the command line's alone.
    """
    parameters = [parameter for command in COMMANDS.values() for parameter in command.parameters if parameter.title]
    parameters += [DOWNLOAD_ELEVATION, DOWNLOAD_CANOPY, DOWNLOAD_HAZARDS, NO_OTHER_HAZARDS, MORE_MAPS]
    parameters += [TITLE, DESCRIPTION, FORMAT, *dock_parameters()]
    return [text for parameter in parameters for text in parameter.texts()]


def main(target: Path) -> None:
    earlier = ElementTree.parse(target).iter("message") if target.exists() else ()  # noqa: S314 - the translator's own
    known = {message.findtext("source"): message.findtext("translation") for message in earlier}
    messages = []
    for text in texts():
        translation = escape(known.get(text) or "")
        state = "" if translation else ' type="unfinished"'
        messages.append(
            f"<message><source>{escape(text)}</source><translation{state}>{translation}</translation></message>"
        )
    start = f'<TS version="2.1" language="{target.stem.partition("_")[2]}"><context><name>@default</name>'
    target.parent.mkdir(exist_ok=True)
    target.write_text(
        "\n".join(['<?xml version="1.0" encoding="utf-8"?>', start, *messages, "</context></TS>\n"]), encoding="utf-8"
    )
    subprocess.run(["lrelease", target], check=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
