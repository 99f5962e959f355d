"""The widgets that QGIS makes for the algorithms' parameters."""

from contextlib import contextmanager

from qgis.core import QgsApplication
from qgis.gui import QgsGui, QgsProcessingGui
from qgis.PyQt import sip

from qsarenv.processing_provider.provider import ALGORITHMS

from .algorithms import algorithm, project_context

MODES = (QgsProcessingGui.WidgetType.Standard, QgsProcessingGui.WidgetType.Batch, QgsProcessingGui.WidgetType.Modeler)


def every_parameter(*types):
    """Each algorithm's id with each of its parameters of these types, or of any."""
    for name in (kind().name() for kind in ALGORITHMS):
        yield from (
            (name, each) for each in algorithm(name).parameterDefinitions() if each.type() in types or not types
        )


@contextmanager
def widget_of(definition, mode=MODES[0], prepare=None):
    """A parameter's wrapper and its widget, as they are once a dialog is shown. `prepare` gets the wrapper first."""
    wrapper = QgsGui.processingGuiRegistry().createParameterWidgetWrapper(definition, mode)
    widget = wrapper.createWrappedWidget(project_context())
    label = wrapper.createWrappedLabel()
    if prepare is not None:
        prepare(wrapper)
    QgsApplication.processEvents()
    try:
        yield wrapper, widget
    finally:
        for each in filter(None, (widget, label, wrapper)):
            sip.delete(each)
