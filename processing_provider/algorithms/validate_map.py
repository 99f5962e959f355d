"""The algorithm sarenv:validatemap judges the models by real finds."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from qgis.core import QgsProcessingOutputHtml, QgsProcessingOutputNumber

from ...core.values.errors import InputError
from ...core.values.feedback import Feedback
from ...core.values.parameters import case, maps
from ..parameters import map_parameters
from ..parameters.definitions import TABLE, Parameter, folder_output, from_table, sink
from ..resources import tr
from ..runtime.base import About, Algorithm

if TYPE_CHECKING:
    from ..parameters.inputs import Inputs
    from ..runtime.outputs import Outputs


class ValidateMap(Algorithm):
    def about(self) -> About:
        return About(
            id="validatemap",
            title=tr("Validate map"),
            group="research",
            shown="CASES SUBJECT TERRAIN CLIMATE MODELS PROFILE OSM_FILE",
            tags=tr("mapscore,finds,cases,history,test,gain,profile"),
            help=tr(
                "Judges the models, or a profile of your own, by where people were really found.\n\n"
                "A case with an IPP is judged on the whole map, in MapScore's square of 25 km. A case without one is "
                "judged on the features alone, against the ground around the find.\n\n"
                "Without a file, OpenStreetMap is downloaded for each case. Switch it off under the advanced "
                "parameters to judge your own layers, or the distances alone."
            ),
        )

    def define(self) -> Iterator[Parameter]:
        yield from from_table(case.PAST_CASES)
        yield from map_parameters.osm_data()
        yield from map_parameters.own_layers()
        yield from from_table(case.JUDGED_MODELS, maps.PROFILE, *case.VALIDATING)
        yield from map_parameters.elevation_for_terrain()
        yield folder_output("OUTPUT", tr("Folder"), tr("Gets the report, and the scores as tables."))
        help = tr("For each model: the gain and R with their standard errors, and the shares inside the rings.")
        yield sink("SUMMARY", tr("Summary"), TABLE, help, optional=True)
        yield QgsProcessingOutputHtml("REPORT", tr("Report"))
        yield QgsProcessingOutputNumber("SCORED", tr("Cases that got scores"))

    def execute(self, inputs: Inputs, outputs: Outputs, feedback: Feedback) -> None:
        from ...core.jobs.validation import REPORT_FILE, validate_models

        if (cases := inputs.path("CASES")) is None:
            raise InputError("There is no table of cases. Choose one.", "cases")
        folder = outputs.path("OUTPUT")
        validation = validate_models(
            cases,
            models=inputs.choices("MODELS"),
            profile=inputs.path("PROFILE"),
            **inputs.values(case.VALIDATING),
            **inputs.osm_data(),
            **inputs.own_layers(),
            **inputs.elevation(),
            out=folder,
            servers=inputs.servers(),
            staging=outputs.staging,
            feedback=feedback,
        )
        outputs.log_table(validation.describe())
        outputs.table("SUMMARY", validation.summary(), tr("Validation"))
        scored = validation.cases.dropna(subset="gain")["line"].nunique()
        outputs.values(REPORT=str(folder / REPORT_FILE), SCORED=scored)
