"""Find what works under Qt 5 but not under Qt 6, which QGIS 4 uses. It reads the source, and runs none of it.

Usage: check_qt6.py [FILE...]
"""

from __future__ import annotations

import ast
import sys
from collections.abc import Iterator
from enum import Enum
from importlib import import_module
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
GONE = {
    "exec_",
    "print_",
    "QRegExp",
    "QRegExpValidator",
    "QDesktopWidget",
    "QTextCodec",
    "QWebView",
    "qApp",
    "MidButton",
    "toTime_t",
    "QgsProcessingAlgorithmDialogBase",  # from QGIS 4.2 on
}
NOT_IN_QT6 = ("PyQt5", "sip", "qgis.PyQt.QtWebKit", "qgis.PyQt.Qt ")


def problems(file: Path) -> Iterator[tuple[int, str]]:
    nodes = list(ast.walk(ast.parse(file.read_text(encoding="utf-8"))))
    imported: dict[str, object] = {}
    for node in nodes:
        if isinstance(node, ast.Import | ast.ImportFrom):
            module = getattr(node, "module", None) or node.names[0].name
            if f"{module} ".startswith(NOT_IN_QT6):
                yield node.lineno, f"imports {module}; use qgis.PyQt"
            elif isinstance(node, ast.ImportFrom) and module.startswith("qgis."):
                imported |= {
                    each.asname or each.name: getattr(import_module(module), each.name, None) for each in node.names
                }
    for node in nodes:
        if (
            isinstance(node, ast.Name | ast.Attribute)
            and (name := getattr(node, "attr", None) or getattr(node, "id", "")) in GONE
        ):
            yield node.lineno, f"{name} is gone"
        if isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name):
            owner = imported.get(node.value.id)
            member = getattr(owner, node.attr, None) if isinstance(owner, type) else None
            if isinstance(member, Enum) or (isinstance(member, int) and type(member) not in (int, bool)):
                fix = "QMetaType.Type" if node.value.id == "QVariant" else type(member).__qualname__
                yield node.lineno, f"{node.value.id}.{node.attr} is not scoped; take it from {fix}"


if __name__ == "__main__":
    plugin = [
        file for folder in ("processing_provider", "sarenv_qgis") for file in sorted((ROOT / folder).rglob("*.py"))
    ]
    files = [Path(name) for name in sys.argv[1:]] or plugin
    sys.exit("\n".join(f"{file}:{line}: {text}" for file in files for line, text in problems(file)) or None)
