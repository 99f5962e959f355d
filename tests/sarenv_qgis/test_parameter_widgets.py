"""The parameters' widgets in the real dialogs."""

from pathlib import Path

from qgis.core import QgsProcessingModelAlgorithm
from qgis.PyQt.QtWidgets import QApplication, QComboBox, QDialogButtonBox, QLineEdit

SAVED_MODEL = Path(__file__).parents[1] / "released" / "version-2" / "models" / "camera.model3"


def test_a_saved_step_shows_labels_and_keeps_its_choices_when_it_is_edited():
    from processing.modeler.ModelerParametersDialog import ModelerParametersDialog

    model = QgsProcessingModelAlgorithm()
    assert model.fromFile(str(SAVED_MODEL))
    step = model.childAlgorithm("planpaths")
    dialog = ModelerParametersDialog(step.algorithm().create(), model, "planpaths")
    dialog.show()
    QApplication.processEvents()
    assert "Expanding square" in [each.currentText() for each in dialog.findChildren(QComboBox)]
    edited = dialog.createAlgorithm().parameterSources()
    dialog.close()
    for key, (source,) in step.parameterSources().items():
        if step.algorithm().parameterDefinition(key) is not None and source.staticValue():
            assert edited[key][0].staticValue() == source.staticValue(), key


def test_a_typed_ipp_is_shown_in_front_and_sent_as_text():
    from processing import createAlgorithmDialog

    dialog = createAlgorithmDialog("sarenv:buildscenario", {"IPP_TEXT": "47.11, 9.58"})
    dialog.show()
    QApplication.processEvents()
    front = dialog.mainWidget().wrappers["IPP"].wrappedWidget().findChild(QLineEdit)
    assert front.isVisible()
    assert front.text() == "47.11, 9.58"
    front.setText("32T NT 44004 17551")
    sent = dialog.createProcessingParameters()
    assert (sent["IPP"], sent["IPP_TEXT"]) == (None, "32T NT 44004 17551")
    assert dialog.buttonBox().button(QDialogButtonBox.StandardButton.Help) is not None
    dialog.close()
