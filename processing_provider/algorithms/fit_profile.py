"""The algorithm sarenv:fitprofile fits a lost-person profile."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from qgis.core import QgsProcessingOutputNumber, QgsProcessingOutputString

from ...core.values.feedback import Feedback
from ...core.values.parameters import maps
from ..parameters.definitions import Parameter, file_output, from_table, report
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
            shown="PERCENTILES CASES SUBJECT NAME SOURCE CLIMATE",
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
        from ...core.jobs.profiles import fit_profile

        fitted = fit_profile(
            **inputs.values([maps.PERCENTILES, maps.NAME, maps.SOURCE, maps.SAMPLE_SIZE, maps.WEIGHTS_CLIMATE]),
            cases=inputs.path("CASES"),
            subject=inputs.value(maps.FITTED_SUBJECT),
            weights=inputs.text("WEIGHTS"),
            weights_file=inputs.path("WEIGHTS_FILE"),
            feedback=feedback,
        )
        outputs.log_lines(fitted.describe())
        outputs.file("OUTPUT", fitted.save)
        outputs.file("REPORT", fitted.save_report)
        fits = fitted.distances.fits
        outputs.values(**{f"RMSE_{name.replace('-', '').upper()}_KM": fit.rmse_km for name, fit in fits.items()})
        mu, sigma = fitted.profile.log_normal
        outputs.values(BEST_FIT=fitted.distances.best, MU=mu, SIGMA=sigma)
