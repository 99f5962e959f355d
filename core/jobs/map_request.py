"""A map request holds what a user says of a map, and gives all front ends their defaults and refusals."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from ..files.rasters.elevation_sources import ElevationSource, terrain_around
from ..files.tables.profiles import own_weights, read_profile
from ..geo.projection import to_xy, utm_crs
from ..geo.shapes import Polygons
from ..landscape.terrain import Terrain
from ..landscape.terrain_class import AROUND_M, height_span_m, terrain_class
from ..probability.case import Case
from ..probability.last_seen import time_missing
from ..probability.profile import Profile, subject_profile
from ..probability.settings import MapSettings, search_boundary
from ..values.clock_times import parse_moment
from ..values.errors import InputError
from ..values.feedback import Feedback
from ..values.parameters import case as case_parameters
from ..values.parameters import maps
from ..values.parameters.fields import check_declared, setting
from ..values.position import Position
from ..values.sites import Site, find_site
from ..values.subjects import HIKER, depends_on, require_given
from ..values.typed_text import parse_radii_km
from ..values.vocabulary import DEFAULT_BACKGROUND_WEIGHT
from .arguments import File, Files, Hypotheses, Place, hypotheses_of, named_path, path_of, polygons_of, position_of
from .sources import Sources


@dataclass(frozen=True, kw_only=True)
class MapRequest:
    """A map request holds those arguments of `build_scenario` that do not name its data. None is not given.

    A `site` gives the IPP, and the terrain and the climate that are not given. A `profile` takes the place of the
    subject's, and `radii_km` and the weights change either.
    """

    ipp: Place | None = None
    site: Site | str | None = None
    subject: str | None = setting(maps.SUBJECT)
    terrain: str | None = setting(maps.TERRAIN)
    climate: str | None = setting(maps.CLIMATE)
    profile: Profile | File | None = None
    radii_km: Sequence[float] | str | None = None
    weights: Mapping[str, float] | str | None = None
    weights_file: File | None = None
    size: str | None = setting(maps.SIZE)
    area: Polygons | Files = None
    model: str = setting(maps.MODEL)
    cell_m: float = setting(maps.CELL_M)
    background_weight: float | None = setting(maps.BACKGROUND_WEIGHT)
    direction_deg: float | None = setting(case_parameters.DIRECTION_DEG)
    direction_confidence: float = setting(case_parameters.DIRECTION_CONFIDENCE)
    clue: Place | Sequence[Place] | None = None
    clue_confidence: float | Sequence[float] | None = None
    clues: Hypotheses | None = None
    hypotheses: Hypotheses | None = None
    hours_missing: float | None = setting(case_parameters.HOURS_MISSING)
    last_seen: datetime | str | None = None
    start: datetime | str | None = None
    time_zone: str | None = None
    cut_at_reach: bool = False

    def __post_init__(self) -> None:
        check_declared(self)
        if self.subject is not None and self.profile is not None:
            raise InputError(f"Both the subject {self.subject} and a profile file are given. Leave one out.", "subject")

    def settings(self, sources: Sources, feedback: Feedback) -> MapSettings:
        """Return the map's settings, with all that the request names read and all defaults filled in."""
        ipp, site = self._ipp_and_site(feedback)
        own_profile = profile_of(self.profile, feedback)
        radii_km = parse_radii_km(self.radii_km) if isinstance(self.radii_km, str) else self.radii_km
        weights = weights_of(self.weights, self.weights_file, feedback)
        area = polygons_of(self.area, "area", feedback)
        case = self._case(ipp, feedback)
        if self.background_weight is not None and self.model != "calibrated":
            feedback.warn(f"The weight of unmapped land is for the model calibrated, so {self.model} does not use it.")
        boundary = search_boundary(area, ipp, feedback)
        case = replace(
            case,
            terrain=self._given_or_of_site("terrain", site, feedback),
            climate=self._given_or_of_site("climate", site, feedback),
        )
        profile, case = profile_and_case(own_profile or self.subject, case, ipp, sources, feedback)
        return MapSettings(
            ipp=ipp,
            profile=profile.adjusted(None if radii_km is None else tuple(map(float, radii_km)), weights),
            size=self.size,
            boundary=boundary,
            cell_m=self.cell_m,
            model=self.model,
            background_weight=DEFAULT_BACKGROUND_WEIGHT if self.background_weight is None else self.background_weight,
            case=case,
        )

    def _ipp_and_site(self, feedback: Feedback) -> tuple[Position, Site | None]:
        """Return the IPP, and the site if that is where it comes from."""
        if self.ipp is not None and not self.site:
            return position_of(self.ipp, "ipp", feedback), None
        if self.ipp is not None or not self.site:
            raise InputError("Give either the position or a site.", "ipp")
        site = find_site(self.site) if isinstance(self.site, str) else self.site
        return site.ipp, site

    def _case(self, ipp: Position, feedback: Feedback) -> Case:
        """Return what the request says of the person, without the terrain and the climate."""
        hypotheses = hypotheses_of(
            hypotheses=self.hypotheses,
            clues=self.clues,
            clue=self.clue,
            clue_confidence=self.clue_confidence,
            feedback=feedback,
        )
        start = parse_moment(self.start, self.time_zone, "start")
        missing = time_missing(self.hours_missing, self.last_seen, start, self.time_zone, ipp)
        if start is not None and missing.last_seen is None:
            feedback.warn("A map uses the start only with the time last seen. For the light, give it to the plan.")
        return Case(
            direction_deg=self.direction_deg,
            direction_confidence=self.direction_confidence,
            hypotheses=tuple(hypotheses),
            hours_missing=missing.hours,
            last_seen=missing.last_seen,
            cut_at_reach=self.cut_at_reach,
        )

    def _given_or_of_site(self, key: str, site: Site | None, feedback: Feedback) -> str | None:
        """Return the terrain or the climate: the one that is given, or else the site's."""
        given: str | None = getattr(self, key)
        of_site: str | None = getattr(site, key, None)
        if given and of_site and given != of_site:
            feedback.warn(f"The {key} is {given}, as given, although the site's is {of_site}.")
        return given or of_site


def profile_of(profile: Profile | File | None, feedback: Feedback) -> Profile | None:
    """Return the profile in a file. One that has been read already, or None, is returned as it is."""
    if profile is None or isinstance(profile, Profile):
        return profile
    return read_profile(named_path(profile), feedback)


def weights_of(weights: Mapping[str, float] | str | None, file: File | None, feedback: Feedback) -> dict[str, float]:
    """Return the class weights of a table, and over them those of a mapping or of text such as “road=20”."""
    if isinstance(weights, str):
        return own_weights(weights, path_of(file), feedback)
    return own_weights("", path_of(file), feedback) | dict(weights or {})


def profile_and_case(
    chosen: Profile | str | None, case: Case, ipp: Position, sources: Sources, feedback: Feedback
) -> tuple[Profile, Case]:
    """Return the profile that is chosen as such or by its subject, and the case with its terrain class.

    Without a choice, the subject is a hiker. Telling the terrain class may read the elevation near the IPP.
    """
    if isinstance(chosen, Profile):
        return chosen, with_terrain_class(case, None, ipp, sources.chosen_elevation, feedback)
    subject = chosen or HIKER
    require_given(subject, "climate", case.climate)
    case = with_terrain_class(case, subject, ipp, sources.chosen_elevation, feedback)
    return subject_profile(subject, case.terrain, case.climate), case


def with_terrain_class(
    case: Case, subject: str | None, ipp: Position, elevation: ElevationSource | Terrain | None, feedback: Feedback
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
