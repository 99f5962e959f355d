"""A feature layer records the map that it was made for, so that the next step needs none of that again.

The record is short text on every feature. So it outlives any vector format, and the deleting of any feature.
"""

from __future__ import annotations

import pandas as pd

from ..landscape.features import field_named
from ..values.subjects import all_statistics
from .profile import Profile, subject_profile
from .settings import MapSettings

MADE_FOR = "made_for"
OWN_PROFILE = "own profile"
_END = "."


def record_of(settings: MapSettings) -> str:
    """Return the IPP, the subject, the country and the extent as text, such as “ipp: 47.11, 9.58; size: small.”."""
    record = {
        "ipp": f"{settings.ipp.lat:.10f}, {settings.ipp.lon:.10f}",
        **subject_record(settings.profile),
        "climate": settings.case.climate,
        "terrain": settings.case.terrain,
    }
    if settings.boundary is None:
        record |= {"size": settings.ring, "radius_m": f"{settings.radius_m:.0f}"}
    return "; ".join(f"{key}: {value}" for key, value in record.items() if value) + _END


def subject_record(profile: Profile) -> dict[str, str]:
    """Return a profile's `subject`, and any `radii_km` and `weights` in which it differs from that subject's."""
    for row in all_statistics():
        if profile.source == row.source and profile.name.partition(", with own")[0] == row.name:
            usual = subject_profile(row.subject, row.terrain, row.climate)
            weights = [f"{name}={weight}" for name, weight in profile.weights.items() if weight != usual.weights[name]]
            radii_km = () if profile.radii_km == usual.radii_km else profile.radii_km
            return {"subject": row.subject, "radii_km": " ".join(map(str, radii_km)), "weights": ", ".join(weights)}
    return {"subject": OWN_PROFILE}


def records_in(layer: pd.DataFrame) -> list[dict[str, str]]:
    """Return each different record in a layer. One that a file format has cut short has an unknown subject."""
    field = field_named(layer, MADE_FOR)
    records = []
    for text in () if field is None else layer[field].dropna().astype(str).str.strip().unique():
        pairs = (item.partition(": ") for item in text.removesuffix(_END).split("; "))
        record = {key: value for key, _, value in pairs if value}
        if "ipp" in record:
            records.append(record if text.endswith(_END) else {"ipp": record["ipp"], "subject": OWN_PROFILE})
    return records
