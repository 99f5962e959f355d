"""This job fits a lost-person profile to percentiles or to past cases."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from ..files.tables.cases import read_cases_km
from ..files.tables.profiles import write_profile
from ..probability.fitting import DistanceFits, fit_cases, fit_percentiles
from ..probability.profile import Profile, hiker_profile
from ..values.errors import InputError, blaming
from ..values.feedback import DEFAULT_FEEDBACK, Feedback
from ..values.parameters.maps import SAMPLE_SIZE, WEIGHTS_CLIMATE
from ..values.typed_text import parse_percentiles
from .map_request import weights_of
from .outputs import Staging


@dataclass(frozen=True, kw_only=True)
class FittedProfile:
    """A fitted profile comes with the fits of the `distances` that it rests on."""

    profile: Profile
    distances: DistanceFits

    def describe(self) -> list[str]:
        """Return lines for a log with the best distribution, and each one's parameters and error."""
        return [
            f"The {self.distances.best} distribution fits best. Maps always use the log-normal.",
            *(f"{kind}: {fit.parameters}; RMSE {fit.rmse_km:.3f} km" for kind, fit in self.distances.fits.items()),
        ]

    def save(self, file: Path, staging: Staging) -> None:
        """Stage the profile as a table."""
        write_profile(self.profile, staging.path_for(file))

    def save_report(self, file: Path, staging: Staging) -> None:
        """Stage an HTML report with a plot of the fits."""
        from ..reports.fit_report import fit_report  # it brings matplotlib, which is slow to load

        staging.path_for(file).write_text(fit_report(self.profile, self.distances), encoding="utf-8")


def fit_profile(
    *,
    percentiles: str = "",
    cases: Path | None = None,
    subject: str = "",
    name: str = "",
    source: str = "",
    sample_size: int | None = None,
    climate: str = WEIGHTS_CLIMATE.default,
    weights: Mapping[str, float] | str | None = None,
    weights_file: Path | None = None,
    feedback: Feedback = DEFAULT_FEEDBACK,
) -> FittedProfile:
    """Return the profile that fits `percentiles`, such as "50=1.8; 95=9.9", or a table of past `cases`.

    With a `subject`, only its cases count.
    The classes that get no weight from `weights` or from `weights_file` have that of hikers in the `climate`.
    """
    own_weights = weights_of(weights, weights_file, feedback)
    if bool(percentiles.strip()) == (cases is not None):
        raise InputError("Give either percentiles or a table of cases.", "percentiles")
    if subject and cases is None:
        raise InputError("A subject chooses among cases, and there are none. Leave it out.", "subject")
    if sample_size is not None:
        SAMPLE_SIZE.check(sample_size)
    with blaming("percentiles" if cases is None else "cases"):
        if cases is None:
            fitted = fit_percentiles(parse_percentiles(percentiles))
        else:
            fitted = fit_cases(read_cases_km(cases, feedback, subject.strip()), feedback)
    feedback.progress(0.5)
    profile = Profile(
        name=name or (cases.stem if cases else "own profile"),
        source=source or (cases.name if cases else ""),
        sample_size=len(fitted.cases_km) or sample_size,
        radii_km=fitted.radii_km,
        weights={**hiker_profile("flat", climate).weights, **own_weights},
    )
    return FittedProfile(profile=profile, distances=fitted)
