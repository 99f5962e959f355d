"""The algorithm sarenv:probabilitymap turns classed features into a map."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from ...core.values.feedback import Feedback
from ...core.values.parameters import case, maps
from ..parameters import map_parameters
from ..parameters.definitions import ANY_GEOMETRY, Parameter, advanced, finished, from_table, source
from ..resources import tr
from ..runtime.base import About, Algorithm

if TYPE_CHECKING:
    from ..parameters.inputs import Inputs
    from ..runtime.outputs import Outputs


class ProbabilityMap(Algorithm):
    def about(self) -> About:
        return About(
            id="probabilitymap",
            title=tr("Probability map"),
            advises=True,
            group="scenario",
            shown="FEATURES IPP SUBJECT CLIMATE TERRAIN SIZE ELEVATION DOWNLOAD_ELEVATION",
            tags=tr("heatmap,raster,poa,prior"),
            help=tr(
                "Turns classed features into a raster of where the person may be.\n\n"
                "A cell's value is the probability that the person is in it. What the sum lacks to 1 lies outside "
                "the map. Where classes overlap, the highest weight wins. The log gives the probability inside each "
                "ring and per class.\n\n"
                "Features from Extract features or Build scenario bring their IPP, subject, climate, terrain and size. "
                "Give one of those only to overrule it."
            ),
        )

    def define(self) -> Iterator[Parameter]:
        features = source(
            "FEATURES",
            tr("Features"),
            ANY_GEOMETRY,
            tr("The output of Extract features, or any layer with a field “class”."),
        )
        yield finished(features)  # so that the table of classes finds it
        yield from map_parameters.ipp(is_needed=False)
        yield from map(_as_recorded, map_parameters.map_settings())
        yield from from_table(*case.DIRECTION)
        yield from map_parameters.clues_and_time()
        yield from from_table(*case.COUNTED_TO)
        yield from from_table(maps.BACKGROUND_WEIGHT)
        yield from from_table(maps.LAYER_CLASSES, maps.CLASS_FIELD)
        yield map_parameters.class_table()
        yield from from_table(maps.RASTER, maps.RASTER_ROLE)
        yield from map_parameters.elevation_and_canopy(with_map_data=False)
        yield from map_parameters.hazards()
        yield from map_parameters.map_output("OUTPUT")
        yield from map(advanced, map_parameters.hazard_outputs())
        yield from map_parameters.case_outputs()

    def execute(self, inputs: Inputs, outputs: Outputs, feedback: Feedback) -> None:
        from ...core.jobs.maps import map_from_features
        from ...core.jobs.scenarios import save_features_beside

        scenario = map_from_features(
            **inputs.map_settings(needs_ipp=False),
            **inputs.case(case.DIRECTION),
            **inputs.values(case.COUNTED_TO),
            name=inputs.source_name("FEATURES"),
            features=inputs.frame("FEATURES"),
            **inputs.values([maps.LAYER_CLASSES, maps.CLASS_FIELD]),
            **inputs.own_raster(),
            **inputs.elevation(),
            **inputs.canopy(),
            hazards=inputs.hazards(),
            servers=inputs.servers(),
            feedback=feedback,
        )
        outputs.log_lines([scenario.describe_total()])
        outputs.map("OUTPUT", scenario)
        save_features_beside(scenario, outputs.results["OUTPUT"], outputs.staging, feedback)
        outputs.hazards(scenario)
        outputs.case(scenario)
        outputs.values(MAP_PROBABILITY=scenario.total)


def _as_recorded(parameter: Parameter) -> Parameter:
    """Return a parameter, with a widget that says so if the features give it where it is empty."""
    recorded = {each.key.upper(): each for each in (maps.SUBJECT, maps.CLIMATE, maps.TERRAIN, maps.SIZE)}
    if declared := recorded.get(parameter.name()):
        parameter.setDescription(tr(declared.title))
        finished(parameter, if_empty=tr("as the features record"))
    return parameter
