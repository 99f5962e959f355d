"""Choices are shown by labels, stored by names, and also driven by numbers."""

import processing
import pytest
from qgis.core import (
    QgsProcessingException,
    QgsProcessingFeedback,
    QgsProcessingModelAlgorithm,
    QgsProcessingModelChildAlgorithm,
    QgsProcessingModelChildParameterSource,
    QgsProcessingModelParameter,
    QgsProcessingParameterEnum,
    QgsProperty,
)
from qgis.PyQt.QtWidgets import QAbstractButton, QComboBox

from qsarenv.core.values.vocabulary import BUILT_IN_PLANNERS
from qsarenv.processing_provider.parameters.choices import chosen_names
from support.algorithms import algorithm, column, project_context, run
from support.widgets import MODES, every_parameter, widget_of

Source = QgsProcessingModelChildParameterSource


def test_every_choice_takes_its_names_and_their_numbers_and_nothing_else():
    for name, each in every_parameter("enum"):
        for number, option in enumerate(each.options()):
            for value in (option, number, str(number), float(number), [number]):
                assert each.checkValueIsAcceptable(value), (name, each.name(), value)
                assert chosen_names(each, value) == [option]
        for wrong in (-1, len(each.options()), 0.5, "nonsense"):
            assert not each.checkValueIsAcceptable(wrong), (name, each.name(), wrong)
        assert each.checkValueIsAcceptable([0, 1]) == each.allowMultiple()


def test_a_choice_has_the_same_number_in_every_algorithm():
    """So one Enum input can drive several steps. Fit battery lacks the paper's drone."""
    numbers = {}
    for name, each in every_parameter("enum"):
        for number, option in enumerate(each.options() if name != "fitbattery" else ()):
            assert numbers.setdefault((each.name(), option), number) == number, (name, each.name(), option)


def test_every_choice_is_shown_by_a_label():
    for name, each in every_parameter("enum"):
        with widget_of(each) as (_, widget):
            if isinstance(widget, QComboBox):
                labels = [widget.itemText(index) for index in range(widget.count())]
            else:
                labels = [tick.text() for tick in widget.findChildren(QAbstractButton)]
        assert len(set(labels)) == len(labels) >= len(each.options()), (name, each.name())
        bare = set(labels) & {*(BUILT_IN_PLANNERS if "PLANNER" in each.name() else each.options()), "[Not selected]"}
        assert not bare or each.name() == "SITE", f"give {each.name()} of {name} labels in core/values/labels.py"


@pytest.mark.parametrize("mode", MODES)
def test_a_widget_takes_and_gives_names(mode):
    with widget_of(algorithm("planpaths").parameterDefinition("SIZE"), mode) as (wrapper, widget):
        wrapper.setParameterValue("medium", project_context())
        assert widget.currentText() == "Medium: half of all finds"
        widget.setCurrentText("The whole map")
        assert wrapper.parameterValue() == "whole"
    with widget_of(algorithm("compareplanners").parameterDefinition("PLANNERS"), mode) as (wrapper, _):
        wrapper.setParameterValue(["pizza", "square"], project_context())
        assert sorted(wrapper.parameterValue()) == ["pizza", "square"]


def test_a_models_enum_input_drives_a_choice_of_several(working, tmp_path):
    model = QgsProcessingModelAlgorithm("own", "own")
    asked = QgsProcessingParameterEnum("which", "Which", list(BUILT_IN_PLANNERS), allowMultiple=True)
    model.addModelParameter(asked, QgsProcessingModelParameter("which"))
    step = QgsProcessingModelChildAlgorithm("sarenv:compareplanners")
    step.setChildId("compare")
    for key, value in (working["compareplanners"] | {"AIRCRAFT": 13, "DRONES": 1}).items():
        step.addParameterSources(key, [Source.fromStaticValue(value)])
    step.addParameterSources("PLANNERS", [Source.fromModelParameter("which")])
    model.addChildAlgorithm(step)
    assert model.validate()[0]
    context = project_context()
    results = processing.run(model, {"which": [0, 2]}, context=context)["CHILD_RESULTS"]["compare"]
    assert sorted(column(context.getMapLayer(results["RANKING"]), "plan")) == ["pizza", "spiral"]


def test_an_expression_chooses_by_number_and_a_wrong_one_is_refused(working):
    planned = run("planpaths", working["planpaths"] | {"PLANNER": QgsProperty.fromExpression("1 + 1")})
    assert set(column(planned["OUTPUT"], "planner")) == {"pizza"}
    with pytest.raises(QgsProcessingException, match=r"There is no “99”\. Choose one of: spiral"):
        run("planpaths", working["planpaths"] | {"PLANNER": QgsProperty.fromExpression("99")})


def test_an_example_model_takes_numbers_too():
    made = algorithm("pointtobaselines")
    given = {
        "IPP_TEXT": "47.11, 9.58",
        **{each.name(): "TEMPORARY_OUTPUT" for each in made.destinationParameterDefinitions()},
    }
    assert made.checkParameterValues(given | {"CLIMATE": "1"}, project_context())[0]
    assert not made.checkParameterValues(given | {"CLIMATE": "2"}, project_context())[0]


@pytest.mark.parametrize(("given", "said"), [(2, ["Planner: number 2 is “Wedges (pizza)”."]), ("pizza", [])])
def test_the_log_says_once_what_a_number_chose(working, given, said):
    feedback = QgsProcessingFeedback()
    processing.run(
        "sarenv:planpaths", working["planpaths"] | {"PLANNER": given, "OUTPUT": "memory:"}, feedback=feedback
    )
    assert [line for line in feedback.textLog().splitlines() if line.startswith("Planner")] == said
