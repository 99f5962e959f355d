"""Build the installable plugin, qsarenv-VERSION.zip, in the folder given or else in the checkout."""

from __future__ import annotations

import configparser
import sys
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

ROOT = Path(__file__).resolve().parent.parent
CONTENTS = (
    "__init__.py",
    "metadata.txt",
    "LICENSE",
    "README.md",
    "core",
    "processing_provider",
    "sarenv_qgis",
    "icons",
    "examples",
    "models",
    "i18n",
)


def main(folder: Path) -> None:
    metadata = configparser.ConfigParser()
    metadata.read(ROOT / "metadata.txt", encoding="utf-8")
    target = folder / f"qsarenv-{metadata['general']['version']}.zip"
    with ZipFile(target, "w", ZIP_DEFLATED) as archive:
        for path in sorted(path for name in CONTENTS for path in (ROOT / name, *(ROOT / name).rglob("*"))):
            relative = path.relative_to(ROOT)
            if path.is_file() and not any(part.startswith((".", "__pycache__")) for part in relative.parts):
                archive.write(path, "qsarenv" / relative)
    print(target)


if __name__ == "__main__":
    main(Path(sys.argv[1]) if len(sys.argv) > 1 else ROOT)
