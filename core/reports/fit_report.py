"""The HTML report of a fitted profile shows how well each distribution fits."""

from __future__ import annotations

import numpy as np
from matplotlib.ticker import PercentFormatter, StrMethodFormatter

from ..probability.fitting import DistanceFits
from ..probability.profile import Profile, limits_of
from ..values.vocabulary import SIZE_SHARES, SIZES
from . import charts
from .html_page import Html, element, facts, page, swatch, table
from .palette import INK, line_colour


def fit_report(profile: Profile, fitted: DistanceFits) -> str:
    """Return the report, with the three fits against the data and the profile that was written."""
    rows = [
        [element("b", swatch(line_colour(index)), name), fit.parameters, f"{fit.rmse_km:.3f}"]
        for index, (name, fit) in enumerate(fitted.fits.items())
    ]
    rings = zip(SIZES, SIZE_SHARES, profile.radii_km, strict=True)
    note = "Dots are the percentiles that were fitted."
    if fitted.cases_km:
        note += " Grey steps are the cases."
    return page(
        f"Profile: {profile.name}",
        element("p", f"The {fitted.best} distribution fits best. Maps always use the log-normal."),
        element("h2", "Fits"),
        table(["Distribution", "Parameters", "RMSE of the distances (km)"], rows, text_columns=(0, 1)),
        element("div", *(element("figure", _plot(fitted, scale)) for scale in ("linear", "log")), css="figures wide"),
        element("p", note, css="note"),
        element("h2", "Profile"),
        facts(
            {
                "Source": profile.source or "not given",
                "Limits": limits_of(profile),
                "Cases": profile.sample_size or "not given",
                "Rings": ", ".join(f"{size} ({share:.0%}) {radius:g} km" for size, share, radius in rings),
                "Class weights": ", ".join(f"{name} {weight:g}" for name, weight in profile.weights.items()),
            }
        ),
    )


def _plot(fitted: DistanceFits, scale: str) -> Html:
    """Return a chart of the fits' cumulative distributions over the data, on a "linear" or a "log" scale."""
    title = "Share found within a distance"
    if scale == "log":
        title += " (log scale)"
    figure, axes = charts.chart(title, "Distance from the IPP (km)")
    distances = list(fitted.percentiles.values())
    km = np.geomspace(distances[0] / 10, distances[-1] * 1.5, 300)
    if fitted.cases_km:
        shares = np.arange(1, len(fitted.cases_km) + 1) / len(fitted.cases_km)
        axes.step(np.sort(fitted.cases_km), shares, where="post", color="#9aa1ab", linewidth=1)
    for index, fit in enumerate(fitted.fits.values()):
        axes.plot(km, fit.distribution.cdf(km), color=line_colour(index), linewidth=1.6)
    axes.scatter(distances, list(fitted.percentiles), color=INK, zorder=3, s=22)
    axes.set(xscale=scale, xlim=(km[0] if scale == "log" else 0, km[-1]), ylim=(0, 1))
    axes.xaxis.set_major_formatter(StrMethodFormatter("{x:g}"))
    axes.yaxis.set_major_formatter(PercentFormatter(1))
    return Html(charts.image(figure, title))
