"""The algorithm sarenv:explaincell says what gives a cell its value."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from qgis.core import QgsProcessingOutputNumber, QgsProcessingOutputString

from ...core.values.errors import InputError
from ...core.values.feedback import Feedback
from ...core.values.parameters import case, maps
from ..parameters import map_parameters
from ..parameters.definitions import TABLE, Parameter, from_table, needed, sink, text
from ..resources import tr
from ..runtime.base import About, Algorithm

if TYPE_CHECKING:
    from ..parameters.inputs import Inputs
    from ..runtime.outputs import Outputs


class ExplainCell(Algorithm):
    def about(self) -> About:
        return About(
            id="explaincell",
            title=tr("Why here?"),
            group="scenario",
            shown="MAP PLACE",
            tags=tr("explain,cell,factors,identify,distance,direction,clue"),
            help=tr(
                "Says what gives a cell its value: distance, direction, clues, features and earlier searches.\n\n"
                "The map's mean cell times all factors is this cell. Give the map in a scenario folder, which also "
                "knows the nearest features and the flights."
            ),
        )

    def define(self) -> Iterator[Parameter]:
        yield from from_table(maps.MAP)
        yield from map(needed, from_table(case.PLACE))
        help = f"{tr('In place of a click.')} {map_parameters.how_to_type()}"
        yield text("PLACE_TEXT", tr("Place (latitude, longitude)"), help)
        yield from map_parameters.ipp_of_raster()
        help = tr("A row for each cause, with its factor and a detail.")
        yield sink("OUTPUT", tr("Factors"), TABLE, help, optional=True, by_default=False)
        yield QgsProcessingOutputNumber("PROBABILITY", tr("Probability that the person is in the cell"))
        yield QgsProcessingOutputString("EXPLANATION", tr("The factors as text"))

    def execute(self, inputs: Inputs, outputs: Outputs, feedback: Feedback) -> None:
        from ...core.jobs.arguments import position_of
        from ...core.jobs.maps import explain_cell

        if inputs.is_given("PLACE") == inputs.is_given("PLACE_TEXT"):
            raise InputError("Give the place once: click on the map, or type it.", "place")
        place = inputs.position("PLACE") or position_of(inputs.text("PLACE_TEXT"), "PLACE_TEXT", feedback)
        explanation = explain_cell(inputs.scenario(feedback), place, feedback=feedback)
        outputs.log_table(str(explanation).splitlines())
        outputs.table("OUTPUT", explanation.factors, tr("Why here?"))
        outputs.values(PROBABILITY=explanation.probability, EXPLANATION=str(explanation))
