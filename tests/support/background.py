"""Runs every algorithm five times as a background task, then once more and cancels it. Prints the outcomes."""

import sys
from pathlib import Path

from qgis.core import QgsApplication, QgsProcessingAlgRunnerTask, QgsProcessingFeedback
from qgis.PyQt.QtCore import QEventLoop, Qt

from qsarenv import classFactory
from support.algorithms import algorithm, project_context, temporary_outputs, working_parameters


def in_background(made, parameters, cancel):
    context, feedback, loop, outcome = project_context(), QgsProcessingFeedback(), QEventLoop(), []
    task = QgsProcessingAlgRunnerTask(made, parameters, context, feedback)
    if cancel:
        feedback.progressChanged.connect(lambda _: feedback.cancel(), Qt.ConnectionType.DirectConnection)
    task.executed.connect(lambda ok, results: (outcome.append(ok and bool(results)), loop.quit()))
    QgsApplication.taskManager().addTask(task)
    loop.exec()
    print(feedback.textLog(), file=sys.stderr)
    return outcome[0]


if __name__ == "__main__":
    application = QgsApplication([], False)
    application.initQgis()
    plugin = classFactory(None)
    plugin.initProcessing()
    for name, parameters in working_parameters(Path(sys.argv[1])).items():
        given = parameters | temporary_outputs(name)
        print(name, [in_background(algorithm(name), given, cancel=run == 5) for run in range(6)], flush=True)
    plugin.unload()
    application.exitQgis()
