"""Making a profile from percentiles or past cases."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path

from ..files.tables.cases import read_cases_km
from ..probability.fitting import DistanceFits, fit_cases, fit_percentiles
from ..probability.profile import Profile
from ..probability.subjects import hiker_profile
from ..values.errors import InputError, blaming
from ..values.feedback import Feedback
from ..values.parameters.maps import SAMPLE_SIZE
from ..values.typed_text import parse_percentiles


def fit_profile(
    percentiles: str,
    cases: Path | None,
    *,
    name: str,
    source: str,
    sample_size: int | None,
    climate: str,
    weights: Mapping[str, float],
    feedback: Feedback,
) -> tuple[Profile, DistanceFits]:
    """The profile and the fits behind it. Classes without a weight in `weights` get the climate's."""
    if bool(percentiles.strip()) == (cases is not None):
        raise InputError("Give either percentiles or a table of cases.", "percentiles")
    if sample_size is not None:
        SAMPLE_SIZE.check(sample_size)
    with blaming("percentiles" if cases is None else "cases"):
        if cases is None:
            fitted = fit_percentiles(parse_percentiles(percentiles))
        else:
            fitted = fit_cases(read_cases_km(cases, feedback), feedback)
    feedback.progress(0.5)
    for kind, fit in fitted.fits.items():
        feedback.info(f"{kind}: {fit.parameters}; RMSE {fit.rmse_km:.3f} km")
    feedback.info(f"The {fitted.best} distribution fits best. Maps always use the log-normal.")
    profile = Profile(
        name=name or (cases.stem if cases else "own profile"),
        source=source or (cases.name if cases else ""),
        sample_size=len(fitted.cases_km) or sample_size,
        radii_km=fitted.radii_km,
        weights={**hiker_profile("flat", climate).weights, **weights},
    )
    return profile, fitted
