"""An algorithm's dialog is kept alive when it is closed during the run.

Once such a dialog is closed, only its own task refers to it. Python's next garbage collection, which any algorithm
written in Python soon sets off, then frees the dialog with the context and the feedback that the task still uses, and
QGIS crashes.
"""

from __future__ import annotations

from qgis.PyQt.QtCore import QThread
from qgis.PyQt.QtWidgets import QApplication, QWidget

_CLASS_NAMES = ("QgsProcessingAlgorithmDialogBase", "QgsProcessingAlgorithmWidgetBase")
"""From QGIS 4.2 on, a dialog has the second, and lies in another window."""

_kept: list[QWidget] = []


def keep_dialogs() -> None:
    """Hold the algorithm dialogs that exist now. QGIS still deletes each when it is closed and its run has ended."""
    if QThread.currentThread() != QApplication.instance().thread() or not (windows := QApplication.topLevelWidgets()):
        return
    import qgis.gui  # qgis_process has no need of it

    if classes := tuple(getattr(qgis.gui, name) for name in _CLASS_NAMES if hasattr(qgis.gui, name)):
        inner = [each for window in windows for each in window.findChildren(classes)]
        _kept[:] = [*(each for each in windows if isinstance(each, classes)), *inner]
