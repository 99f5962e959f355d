"""An algorithm's dialog is kept alive when it is closed during the run.

Once such a dialog is closed, only its own task refers to it. Python's next garbage collection, which any algorithm
written in Python soon sets off, then frees the dialog with the context and the feedback that the task still uses, and
QGIS crashes.
"""

from __future__ import annotations

from qgis.PyQt.QtCore import QThread
from qgis.PyQt.QtWidgets import QApplication, QWidget

_kept: list[QWidget] = []


def keep_dialogs() -> None:
    """Hold the algorithm dialogs that exist now. QGIS still deletes each when it is closed and its run has ended."""
    if QThread.currentThread() == QApplication.instance().thread():
        _kept[:] = [
            each for each in QApplication.topLevelWidgets() if each.inherits("QgsProcessingAlgorithmDialogBase")
        ]
