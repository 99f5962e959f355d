"""Run Bandit and detect-secrets on a plugin's zip, as plugins.qgis.org does on an upload. No comment excuses a line.

Usage: check_zip.py ZIP
"""

from __future__ import annotations

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from zipfile import ZipFile

VERSION = "1.5.0"
DETECT_SECRETS = Path(sys.prefix).with_name(f"detect-secrets-{VERSION}")
"""The tool is kept beside the environment, which has the packages that it needs."""


def install_detect_secrets() -> None:
    """Install detect-secrets whole or not at all, unless it is there."""
    if DETECT_SECRETS.is_dir():
        return
    with tempfile.TemporaryDirectory(dir=DETECT_SECRETS.parent) as folder:
        target = Path(folder, "site")
        pip = [sys.executable, "-m", "pip", "install", "--quiet", "--no-deps", "--target", str(target)]
        subprocess.run([*pip, f"detect-secrets=={VERSION}"], check=True)
        if not DETECT_SECRETS.is_dir():
            target.rename(DETECT_SECRETS)


def secrets_in(folder: str) -> list[str]:
    """Return a line for each text in a folder that looks like a secret. None is tried on any server."""
    scan = [sys.executable, "-m", "detect_secrets", "scan", "--all-files", "--no-verify"]
    scan += ["--disable-filter", "detect_secrets.filters.allowlist.is_line_allowlisted"]
    report = subprocess.check_output(scan, cwd=folder, env=os.environ | {"PYTHONPATH": str(DETECT_SECRETS)})
    found = json.loads(report)["results"]
    return [f"{file}:{each['line_number']}: {each['type']}" for file in found for each in found[file]]


def main(plugin_zip: str) -> str | None:
    """Return the findings, or None if there are none."""
    install_detect_secrets()
    with tempfile.TemporaryDirectory() as folder, ZipFile(plugin_zip) as archive:
        archive.extractall(folder)
        findings = secrets_in(folder)
        bandit = [sys.executable, "-m", "bandit", "--quiet", "--ignore-nosec", "--recursive", "."]
        if subprocess.run(bandit, cwd=folder, check=False).returncode:
            findings.append("Bandit fails: see above.")
    return "\n".join(findings) or None


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]) if len(sys.argv) == 2 else __doc__)
