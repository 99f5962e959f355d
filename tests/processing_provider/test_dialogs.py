"""What the algorithms' dialogs show, and what they send if nothing is touched."""

from itertools import groupby

import pytest
from qgis.core import Qgis, QgsApplication, QgsCoordinateReferenceSystem, QgsProcessingException, QgsRasterLayer
from qgis.PyQt.QtWidgets import QComboBox

from qsarenv.core.values import sample
from qsarenv.core.values.vocabulary import BUILT_IN_PLANNERS
from qsarenv.processing_provider.parameters.arrangement import SUBJECTS
from qsarenv.processing_provider.provider import ALGORITHMS
from support.algorithms import algorithm, column, memory_layer, project_context, run, untouched
from support.widgets import every_parameter, widget_of

PLACES = ("IPP", "CLUE", "LAUNCH")


def all_algorithms():
    """With the example models."""
    return QgsApplication.processingRegistry().providerById("sarenv").algorithms()


def shown(made):
    inputs = [each for each in made.parameterDefinitions() if not each.isDestination()]
    return [each.name() for each in inputs if not each.flags() & Qgis.ProcessingParameterFlag.Advanced]


def test_no_dialog_shows_more_than_eight_inputs_or_hides_one_that_is_needed():
    for made in all_algorithms():
        assert len(shown(made)) <= 8, made.name()
        for each in made.parameterDefinitions():
            is_needed = each.defaultValueForGui() is None and not each.flags() & Qgis.ProcessingParameterFlag.Optional
            assert not is_needed or each.isDestination() or each.name() in shown(made), (made.name(), each.name())


def test_a_place_is_shown_in_one_way_which_states_the_order():
    for made in all_algorithms():
        for place in PLACES:
            ways = {place, f"{place}_TEXT", f"{place}_LAYER", f"{place}S"} & set(shown(made))
            assert ways <= {place, f"{place}_TEXT"}, made.name()
            assert len(ways) <= 1, made.name()
            if made.parameterDefinition(place):
                typed = made.parameterDefinition(f"{place}_TEXT")
                assert typed.description().endswith("(latitude, longitude)")
                assert "UTM or MGRS" in typed.help()
    for name in ("buildscenario", "extractfeatures", "probabilitymap"):
        assert "IPP" in shown(algorithm(name))
    assert "CLUE_TEXT" in shown(algorithm("updateprobability"))
    assert "LAUNCH_TEXT" in shown(algorithm("planpaths"))


def test_the_help_of_a_choice_names_each_size_planner_and_format():
    for made in all_algorithms():
        for each in made.parameterDefinitions():
            if each.name() in ("SIZE", "SIZES", "PLANNER", "PLANNERS", "FORMAT", "MODEL", "MODELS", "RANK_BY"):
                built_in = [
                    name for name in each.options() if "PLANNER" not in each.name() or name in BUILT_IN_PLANNERS
                ]
                assert [name for name in built_in if name not in each.help().lower()] == [], (made.name(), each.name())


def test_a_missing_ipp_is_blamed_on_the_field_that_is_shown():
    with pytest.raises(QgsProcessingException, match=r"\(IPP\) \[IPP\]: There is no IPP\. Click"):
        run("buildscenario", {})


def test_an_export_takes_its_launch_point_as_text(working, tmp_path):
    line = memory_layer("LineString?crs=EPSG:4326", "LineString (9.58 47.11, 9.58 47.113)")
    for key, place in (("LAUNCH", "9.579,47.109 [EPSG:4326]"), ("LAUNCH_TEXT", "47.109, 9.579")):
        run(
            "exportmission",
            {"PATHS": line, "FORMAT": "waypoints", "LEVEL_GROUND": True, "NO_OTHER_HAZARDS": True}
            | {key: place, "OUTPUT": str(tmp_path / key)},
        )
        (file,) = (tmp_path / key).glob("*.waypoints")
        home = file.read_text().splitlines()[1].split()
        assert [float(home[8]), float(home[9])] == pytest.approx([47.109, 9.579])


@pytest.mark.slow
@pytest.mark.parametrize("name", ["updateprobability", "ranksegments", "scorepaths", "coveragemap"])
def test_an_untouched_pod_yields_to_a_camera(name, working):
    def outcome(values):
        line = memory_layer("LineString?crs=EPSG:4326", "LineString (9.57 47.11, 9.59 47.11)")
        results = run(name, working[name] | {"POD": None} | values | {"PATHS": line})
        if name == "ranksegments":
            return column(results["OUTPUT"], "poa")
        return results["PROBABILITY" if name == "scorepaths" else "CUMULATIVE_POS"]

    dialog = untouched(name)
    camera = {"CAMERA": "M3T-thermal"}
    assert outcome(dialog | camera) == pytest.approx(outcome(camera))
    for typed in (0.8, 1):
        assert outcome(dialog | camera | {"POD": typed}) == pytest.approx(outcome(camera | {"POD": typed}))
        assert outcome(dialog | camera | {"POD": typed}) != pytest.approx(outcome(camera))


@pytest.mark.parametrize(
    ("aircraft", "least_km", "most_km"),
    [({"AIRCRAFT": "M350", "BATTERY_MIN": 55}, 20.1, 26.4), ({"AIRCRAFT": "ideal"}, 19.9, 20.001)],
)
def test_an_untouched_budget_ends_no_sortie_before_its_battery(working, aircraft, least_km, most_km):
    """The M350 has 55 minutes, less a reserve of 20%, at 10 m/s."""
    chosen = {"MAP": working["planpaths"]["MAP"], "PLANNER": "spiral", "DRONES": 1, "FOV_DEG": 45, **aircraft}
    assert least_km < run("planpaths", untouched("planpaths") | chosen)["LENGTH_KM"] < most_km


def test_advanced_parameters_stand_by_subject_and_the_papers_come_last():
    subject_of = {key: subject for subject, keys in SUBJECTS.items() for key in keys.split()}
    for made in (algorithm(kind().name()) for kind in ALGORITHMS):
        inputs = [each.name() for each in made.parameterDefinitions() if not each.isDestination()]
        subjects = [subject for subject, _ in groupby(map(subject_of.get, inputs[len(shown(made)) :]))]
        assert len(subjects) == len(set(subjects)), made.name()
        assert "research" not in subjects[:-1]
        per_drone = [key for key in shown(made) if key.endswith("_EACH")]
        assert per_drone == [], "the team table sets drones apart"
        assert made.groupId() == "research" or not {"SITE", "CONVENTIONS"} & set(shown(made))


def test_the_toolbox_sorts_the_groups_as_the_work_goes():
    names = ("buildscenario", "planpaths", "exportmission", "updateprobability", "runbenchmark")
    groups = [algorithm(name).group() for name in names]
    assert groups == sorted(set(groups))


def test_a_field_of_one_layer_is_picked():
    for name, each in every_parameter("string"):
        layer = algorithm(name).parameterDefinition(each.metadata().get("field_of", ""))
        assert layer is None or layer.type() != "source", (name, each.name())
        assert layer is not None or not each.name().endswith("_FIELD") or each.name() == "CLASS_FIELD", name
    assert algorithm("ranksegments").parameterDefinition("NAME_FIELD").parentLayerParameterName() == "SEGMENTS"


@pytest.mark.parametrize(
    ("name", "key"), [("buildscenario", "IPP"), ("extractfeatures", "IPP"), ("explaincell", "PLACE")]
)
def test_a_place_that_is_needed_is_not_called_optional(name, key):
    with widget_of(algorithm(name).parameterDefinition(key)) as (wrapper, _):
        assert "optional" not in wrapper.wrappedLabel().text()


@pytest.mark.parametrize(
    "typed",
    ["47.11, 9.58", "47.11,9.58", "32T NT 44004 17551", "9.58,47.11 [EPSG:4326]", "544004,5217551 [EPSG:25832]"],
)
def test_the_field_for_a_click_takes_what_is_typed_latitude_first(working, project, typed):
    project.setCrs(QgsCoordinateReferenceSystem("EPSG:4326"))
    made = algorithm("buildscenario")
    assert made.parameterDefinition("IPP").checkValueIsAcceptable(typed)
    point = run("buildscenario", made.preprocessParameters(working["buildscenario"] | {"IPP": typed}))["IPP_POINT"]
    assert [*column(point, "latitude"), *column(point, "longitude")] == pytest.approx([47.11, 9.58], abs=2e-5)


def test_a_dialog_opens_on_the_topmost_probability_map_and_never_on_another_raster(working, project):
    lower, upper = (QgsRasterLayer(str(working["planpaths"]["MAP"]), name) for name in ("lower", "upper"))
    definition = algorithm("scorepaths").parameterDefinition("MAP")
    for layer in (lower, upper, QgsRasterLayer(str(sample.ELEVATION_FILE), "elevation")):
        project.layerTreeRoot().insertLayer(0, project.addMapLayer(layer, addToLegend=False))
    with widget_of(definition, prepare=lambda each: each.wrappedWidget().findChild(QComboBox).setCurrentIndex(-1)) as (
        wrapper,
        _,
    ):
        assert wrapper.parameterValue() == upper.id()
    with widget_of(definition, prepare=lambda each: each.setParameterValue(lower.id(), project_context())) as (
        wrapper,
        _,
    ):
        assert wrapper.parameterValue() == lower.id()


@pytest.mark.parametrize(
    ("key", "hint"), [("WIND", "Such as 8 m/s from W. Default: still air"), ("LAUNCH_TEXT", "Such as 47.11, 9.58")]
)
def test_an_empty_text_shows_what_to_type(key, hint):
    with widget_of(algorithm("planpaths").parameterDefinition(key)) as (_, widget):
        assert widget.placeholderText() == hint


def test_a_file_of_elevation_stands_in_front_beside_its_download():
    for made in (algorithm(kind().name()) for kind in ALGORITHMS):
        assert "DOWNLOAD_ELEVATION" not in shown(made) or "ELEVATION" in shown(made), made.name()
