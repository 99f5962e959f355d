"""Build the installable plugin, qsarenv-VERSION.zip, in the folder given or else in the checkout."""

from __future__ import annotations

import argparse
import configparser
import io
import re
import sys
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

ROOT = Path(__file__).resolve().parent.parent
CONTENTS = (
    "__init__.py",
    "CHANGELOG.md",
    "LICENSE",
    "README.md",
    "core",
    "processing_provider",
    "sarenv_qgis",
    "icons",
    "docs",
    "examples",
    "models",
    "i18n",
)
# What plugins.qgis.org requires of an upload, and only whoever publishes can give.
CONTACTS = ("email", "repository", "tracker", "homepage")
HOST = r"(?:[\w-]+\.)+[\w-]{2,}"


def email_address(text: str) -> str:
    if text and not re.fullmatch(rf"[\w.%+'-]+@{HOST}", text):
        raise argparse.ArgumentTypeError(f"“{text}” is not an e-mail address. Give one address, without a name.")
    return text


def web_address(text: str) -> str:
    if text and not re.fullmatch(rf"https?://{HOST}(?::\d+)?(?:[/?#]\S*)?", text):
        raise argparse.ArgumentTypeError(
            f"“{text}” is not a public web address. Give one that begins with https://, without a log-in or spaces."
        )
    return text


def metadata_with(contacts: dict[str, str]) -> configparser.ConfigParser:
    """Return the checkout's metadata, with the contacts that are given."""
    metadata = configparser.ConfigParser()
    # Keeps the capitals in keys such as qgisMinimumVersion.
    metadata.optionxform = str  # type: ignore[method-assign, assignment]
    metadata.read(ROOT / "metadata.txt", encoding="utf-8")
    for key, value in contacts.items():
        if value:
            # QGIS reads the file with configparser, to which a single % begins a reference.
            metadata["general"][key] = value.replace("%", "%%")
    return metadata


def write_zip(target: Path, metadata: configparser.ConfigParser) -> None:
    text = io.StringIO()
    metadata.write(text, space_around_delimiters=False)
    with ZipFile(target, "w", ZIP_DEFLATED) as archive:
        entry = ZipInfo.from_file(ROOT / "metadata.txt", "qsarenv/metadata.txt")
        archive.writestr(entry, text.getvalue(), ZIP_DEFLATED)
        for path in sorted(path for name in CONTENTS for path in (ROOT / name, *(ROOT / name).rglob("*"))):
            relative = path.relative_to(ROOT)
            is_hidden = any(part.startswith((".", "__pycache__")) for part in relative.parts)
            if path.is_file() and not is_hidden and not path.name.endswith(".aux.xml"):
                archive.write(path, "qsarenv" / relative)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", nargs="?", type=Path, default=ROOT)
    for key in CONTACTS:
        parser.add_argument(f"--{key}", type=email_address if key == "email" else web_address, default="")
    options = parser.parse_args()
    metadata = metadata_with({key: getattr(options, key) for key in CONTACTS})
    target = options.folder / f"qsarenv-{metadata['general']['version']}.zip"
    write_zip(target, metadata)
    print(target)
    if missing := [f"{key.upper()}=..." for key in CONTACTS if key not in metadata["general"]]:
        print(
            "This zip can be installed in QGIS. For an upload to plugins.qgis.org, add to “make zip”:",
            *missing,
            file=sys.stderr,
        )


if __name__ == "__main__":
    main()
