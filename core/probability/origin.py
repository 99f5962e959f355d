"""A map records where it came from: its data, its model and its earlier searches."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from ..landscape.places import Place
from ..values.file_references import reference_to, without_folders
from ..values.vocabulary import TAG_TABLES


@dataclass(frozen=True, kw_only=True)
class PastSearch:
    """A past search found nobody. `success` is the chance that it or an earlier one would have.

    `before` and `after` are fingerprints of the map that its flights were applied to, and of the result.
    """

    source: str
    pod: float
    length_km: float
    success: float
    before: str
    after: str


@dataclass(frozen=True, kw_only=True)
class DataFiles:
    """The data files are references to a map's data, so that it can be read again when the map grows.

    With `use_osm` and no `osm_file` it was a download. `canopy` is empty for a download, and None without any. `size`
    is the ring that was asked for, which a far polygon can hide.
    """

    use_osm: bool
    osm_file: str | None
    tags: str
    has_own_layers: bool
    multiplier: str | None
    canopy: Sequence[str] | None
    canopy_unit: str | None
    size: str | None = None

    def as_references(self) -> DataFiles:
        """Return these files with a reference in place of each path."""
        return replace(
            self,
            osm_file=self.osm_file and reference_to(self.osm_file),
            tags=self.tags if self.tags in TAG_TABLES else reference_to(self.tags),
            multiplier=self.multiplier and reference_to(self.multiplier),
            canopy=self.canopy and [reference_to(each) for each in self.canopy],
        )


@dataclass(frozen=True, kw_only=True)
class Origin:
    """An origin says how a map was made. `warnings` were given while it was built, and later steps repeat them.

    `spot_heights` are those of the map data, as longitude, latitude and metres. They tell the unit of an elevation.
    `places` are its towns, villages and hamlets, for the base map.
    """

    model: str | None = None
    background_weight: float | None = None
    source: str | None = None
    data_date: str | None = None
    attribution: str | None = None
    warnings: tuple[str, ...] = ()
    searches: tuple[PastSearch, ...] = ()
    spot_heights: Sequence[Sequence[float]] = field(default=(), repr=False)
    places: tuple[Place, ...] = field(default=(), repr=False)

    @classmethod
    def from_record(cls, record: dict[str, Any]) -> Origin:
        """Return the origin that `dataclasses.asdict` wrote to JSON."""
        origin = cls(**record)
        searches = tuple(PastSearch(**each) for each in record.get("searches", ()))
        spots = tuple((lon, lat, height_m) for lon, lat, height_m in origin.spot_heights)
        places = tuple(Place(**each) for each in record.get("places", ()))
        warnings = tuple(map(without_folders, origin.warnings))
        return replace(origin, warnings=warnings, searches=searches, spot_heights=spots, places=places)

    @property
    def success(self) -> float:
        """Return the cumulative probability of success of the searches so far."""
        return self.searches[-1].success if self.searches else 0.0
