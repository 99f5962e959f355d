"""sarenv:fitprofile"""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from qgis.core import QgsProcessingOutputNumber, QgsProcessingOutputString

from ...core.values.feedback import Feedback
from ...core.values.parameters import maps
from ..parameters.definitions import Parameter, file_output, report
from ..parameters.table import from_table
from ..resources import tr
from ..runtime.base import About, Algorithm

if TYPE_CHECKING:
    from ..parameters.inputs import Inputs
    from ..runtime.outputs import Outputs


class FitProfile(Algorithm):
    def about(self) -> About:
        return About(
            id="fitprofile",
            title=tr("Fit profile"),
            group="scenario",
            shown="PERCENTILES CASES NAME SOURCE CLIMATE",
            tags=tr("statistics,distance,percentiles,cases,log-normal,gamma,child,dementia"),
            help=tr(
                "Makes a lost-person profile from your own statistics, for use in place of terrain and climate.\n\n"
                "Give percentiles of the distance from the IPP, or a table of past cases. The report compares a "
                "normal, a gamma and a log-normal fit; maps use the log-normal. The profile is a small table that "
                "you can edit."
            ),
        )

    def define(self) -> Iterator[Parameter]:
        yield from from_table(*maps.FITTING)
        yield file_output("OUTPUT", tr("Profile file"), tr("CSV files (*.csv)"), tr("The profile."), optional=False)
        yield report(tr("A plot of the three fits, with their errors."))
        yield QgsProcessingOutputNumber("RMSE_NORMAL_KM", tr("Error of the normal fit (km)"))
        yield QgsProcessingOutputNumber("RMSE_GAMMA_KM", tr("Error of the gamma fit (km)"))
        yield QgsProcessingOutputNumber("RMSE_LOGNORMAL_KM", tr("Error of the log-normal fit (km)"))
        yield QgsProcessingOutputString("BEST_FIT", tr("Distribution that fits best"))
        yield QgsProcessingOutputNumber("MU", tr("Mean of ln(distance in km)"))
        yield QgsProcessingOutputNumber("SIGMA", tr("Standard deviation of ln(distance in km)"))

    def execute(self, inputs: Inputs, outputs: Outputs, feedback: Feedback) -> None:
        from ...core.files.tables.profiles import own_weights, write_profile
        from ...core.jobs.fitting import fit_profile
        from ...core.reports.fit_report import fit_report

        profile, fitted = fit_profile(
            inputs.text("PERCENTILES"),
            inputs.path("CASES"),
            name=inputs.text("NAME"),
            source=inputs.text("SOURCE"),
            sample_size=inputs.value(maps.SAMPLE_SIZE),
            climate=inputs.choice("CLIMATE"),
            weights=own_weights(inputs.text("WEIGHTS"), inputs.path("WEIGHTS_FILE"), feedback),
            feedback=feedback,
        )
        outputs.file("OUTPUT", lambda path, staging: write_profile(profile, staging.path_for(path)))
        outputs.text_file("REPORT", fit_report(profile, fitted))
        outputs.values(**{f"RMSE_{name.replace('-', '').upper()}_KM": fit.rmse_km for name, fit in fitted.fits.items()})
        outputs.values(BEST_FIT=fitted.best, MU=profile.log_normal[0], SIGMA=profile.log_normal[1])
