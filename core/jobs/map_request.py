"""From what a user says of a map to its settings. All front ends get their defaults and refusals here."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from ..files.rasters.elevation_sources import Elevation, terrain_around
from ..geo.polygons import Polygons
from ..geo.projection import to_xy, utm_crs
from ..landscape.terrain import Terrain
from ..landscape.terrain_class import AROUND_M, height_span_m, terrain_class
from ..probability.case import Case
from ..probability.profile import Profile
from ..probability.settings import MapSettings, search_boundary
from ..probability.subjects import subject_profile
from ..values.errors import InputError
from ..values.feedback import Feedback
from ..values.parameters import maps
from ..values.parameters.fields import check_declared, setting
from ..values.position import Position
from ..values.sites import Site
from ..values.subjects import HIKER, depends_on, require_given
from ..values.vocabulary import DEFAULT_BACKGROUND_WEIGHT
from .building import Sources


@dataclass(frozen=True, kw_only=True)
class MapRequest:
    """What a user has said of a map. None stands for what was not given.

    A `site` gives the terrain and the climate that are not given. A `profile` takes the place of the subject's, and
    `radii_km` and `weights` change either.
    """

    ipp: Position
    site: Site | None = None
    subject: str | None = setting(maps.SUBJECT)
    terrain: str | None = setting(maps.TERRAIN)
    climate: str | None = setting(maps.CLIMATE)
    profile: Profile | None = None
    radii_km: Sequence[float] | None = None
    weights: Mapping[str, float] | None = None
    area: Polygons = None
    size: str | None = setting(maps.SIZE)
    model: str = setting(maps.MODEL)
    cell_m: float = setting(maps.CELL_M)
    background_weight: float | None = setting(maps.BACKGROUND_WEIGHT)
    case: Case = field(default_factory=Case)

    def __post_init__(self) -> None:
        check_declared(self)
        if self.subject is not None and self.profile is not None:
            raise InputError(f"Both the subject {self.subject} and a profile file are given. Leave one out.", "subject")

    def settings(self, sources: Sources, feedback: Feedback) -> MapSettings:
        """Return the map's settings."""
        if self.background_weight is not None and self.model != "calibrated":
            feedback.warn(f"The weight of unmapped land is for the model calibrated, so {self.model} does not use it.")
        boundary = search_boundary(self.area, self.ipp, feedback)
        profile, case = self.profile_and_case(sources, feedback)
        return MapSettings(
            ipp=self.ipp,
            profile=profile,
            size=self.size,
            boundary=boundary,
            cell_m=self.cell_m,
            model=self.model,
            background_weight=DEFAULT_BACKGROUND_WEIGHT if self.background_weight is None else self.background_weight,
            case=case,
        )

    def profile_and_case(self, sources: Sources, feedback: Feedback) -> tuple[Profile, Case]:
        """Return the profile, and the case with its terrain and climate. That may read the elevation near the IPP."""
        subject = self.subject or HIKER
        terrain = self._country("terrain", feedback)
        case = replace(self.case, terrain=terrain, climate=self._country("climate", feedback))
        if self.profile is None:
            require_given(subject, "climate", case.climate)
        case = with_terrain_class(case, None if self.profile else subject, self.ipp, sources.chosen_elevation, feedback)
        profile = self.profile or subject_profile(subject, case.terrain, case.climate)
        return profile.adjusted(self.radii_km, self.weights), case

    def _country(self, key: str, feedback: Feedback) -> str | None:
        """Return the terrain or the climate: the one that is given, or else the site's."""
        given: str | None = getattr(self, key)
        of_site: str | None = getattr(self.site, key, None)
        if given and of_site and given != of_site:
            feedback.warn(f"The {key} is {given}, as given, although the site's is {of_site}.")
        return given or of_site


def with_terrain_class(
    case: Case, subject: str | None, ipp: Position, elevation: Elevation | Terrain | None, feedback: Feedback
) -> Case:
    """Return the case with the terrain class from the elevation, if it has none and any of its subjects needs one.

    `subject` is that of the IPP, or None if that has a profile already.
    """
    subjects = [subject, *(each.subject for each in case.hypotheses)]
    needing = [each for each in subjects if each and depends_on(each, "terrain")]
    if case.terrain or not needing:
        return case
    cause = f"The figures for a {needing[0]} depend on the terrain"
    if elevation is None:
        raise InputError(
            f"{cause}, and there is no elevation to tell it from. Give flat or mountainous, or an elevation.", "terrain"
        )
    terrain = elevation if isinstance(elevation, Terrain) else terrain_around(elevation, ipp, AROUND_M, feedback)
    span_m = height_span_m(terrain, utm_crs(ipp), to_xy(ipp, utm_crs(ipp)))
    if span_m is None:
        raise InputError(
            f"{cause}, and the elevation lacks too many heights within {AROUND_M / 1000:g} km of the IPP to tell it. "
            "Give flat or mountainous, or an elevation that covers that ground.",
            "terrain",
        )
    return replace(case, terrain=terrain_class(span_m), height_span_m=span_m)
