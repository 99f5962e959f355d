"""Runs this folder's tests inside QGIS's desktop, which is given this file with --code."""

import faulthandler
import os
import shlex
import sys

import pytest
from qgis.PyQt.QtCore import QTimer


def main():
    sys.stdout, sys.stderr = (os.fdopen(os.dup(number), "w", buffering=1) for number in (1, 2))
    sys.__stderr__ = sys.stderr  # a copy that pytest does not capture, for the traceback of a test that hangs
    faulthandler.enable(sys.stderr)
    status = pytest.main(
        [
            "tests/sarenv_qgis",
            "-p",
            "no:pytest_qgis",
            "-p",
            "no:pytest-qt",
            "-p",
            "no:faulthandler",
            *shlex.split(os.environ.get("ARGS", "")),
        ]
    )
    sys.stdout.flush()
    os._exit(int(status))


QTimer.singleShot(1000, main)
