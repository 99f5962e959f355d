"""Runs inside QGIS's desktop: takes away or renames what a later QGIS will, starts the plugin, and prints what works.

QSARENV_TEST_QGIS names the changes.
"""

import json
import os
import time
import traceback

import qgis.gui
from qgis.core import QgsApplication
from qgis.PyQt.QtCore import Qt, QTimer
from qgis.PyQt.QtWidgets import QMainWindow
from qgis.utils import iface, loadPlugin, plugins, startPlugin, unloadPlugin

OLD_NAME, NEW_NAME = "QgsProcessingAlgorithmDialogBase", "QgsProcessingAlgorithmWidgetBase"
hosts = []


def refuse(*_):
    raise TypeError("unexpected type")


def rename_the_dialog():
    """As in QGIS 4.2, where it also lies in another window."""
    import processing

    setattr(qgis.gui, NEW_NAME, getattr(qgis.gui, OLD_NAME))
    delattr(qgis.gui, OLD_NAME)
    create = processing.createAlgorithmDialog

    def create_in_a_window(*arguments):
        dialog = create(*arguments)
        hosts.append(QMainWindow())
        dialog.setParent(hosts[-1], Qt.WindowType.Widget)
        return dialog

    processing.createAlgorithmDialog = create_in_a_window


def want_another_action():
    """As in QGIS 4.4."""
    from processing.gui.ProviderActions import ProviderContextMenuActions

    qgis.gui.QgsProcessingToolboxContextAction = type("QgsProcessingToolboxContextAction", (), {})
    ProviderContextMenuActions.registerProviderContextMenuActions = refuse


def break_all_extras():
    import processing
    from processing.core.ProcessingConfig import ProcessingConfig
    from processing.gui.ProviderActions import ProviderContextMenuActions
    from processing.modeler.ModelerDialog import ModelerDialog

    delattr(qgis.gui, OLD_NAME)
    del processing.createAlgorithmDialog, ModelerDialog.create, ProcessingConfig.addSetting
    ProviderContextMenuActions.registerProviderContextMenuActions = refuse


def what_works():
    import processing

    assert unloadPlugin("qsarenv")
    for change in os.environ["QSARENV_TEST_QGIS"].split():
        globals()[change]()
    logged = []
    QgsApplication.messageLog().messageReceived.connect(lambda text, tag, _: tag == "QSAREnv" and logged.append(text))
    assert loadPlugin("qsarenv") and startPlugin("qsarenv")
    outcome = {"failed_at_start": [text.partition(" failed")[0] for text in logged]}
    outcome["runs"] = bool(
        processing.run("sarenv:fitprofile", {"PERCENTILES": "0.6; 1.8; 3.2; 9.9", "OUTPUT": "TEMPORARY_OUTPUT"})
    )

    (menu,) = [action.menu() for action in iface.pluginMenu().actions() if action.text() == "QSAREnv"]
    next(action for action in menu.actions() if "Example model" in action.text()).trigger()
    outcome["names_the_model"] = any(".model3" in item.text() for item in iface.messageBar().items())

    from qsarenv.core.values.errors import InputError
    from qsarenv.processing_provider.runtime.dialogs import _kept
    from qsarenv.sarenv_qgis.dialogs import open_dialog

    next(action for action in menu.actions() if action.objectName() == "QSAREnvAction").trigger()
    dock = plugins["qsarenv"].dock
    while dock.panel is None:
        QgsApplication.processEvents()
        time.sleep(0.01)
    try:
        open_dialog(dock.panel.incident, "sarenv:taskingsheets")
        outcome["dialog"] = [[each.algorithm().name(), each.isVisible(), each.isWindow()] for each in _kept]
    except InputError as error:
        outcome["dialog"] = str(error)
    return outcome | {"unloads": unloadPlugin("qsarenv")}


def main():
    try:
        os.write(1, f"\n{json.dumps(what_works())}\n".encode())
    except BaseException:  # noqa: BLE001 - QGIS would show it in a window, and wait
        os.write(2, traceback.format_exc().encode())
        os._exit(1)
    os._exit(0)


QTimer.singleShot(0, main)
