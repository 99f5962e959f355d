"""What a user gives as hazards joins those that a scenario or a plan has. Nothing that is known is ever dropped."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import TypeAlias

import geopandas as gpd
import shapely

from ..files.folders.layout import HAZARD_LAYERS
from ..files.osm.source import is_osm_file
from ..files.rasters.sources import DOWNLOAD, NONE
from ..files.vectors.hazard_files import read_hazard_layers
from ..flight.layers.plan_fields import recorded_hazards
from ..flight.plan import Plan
from ..landscape.features import NamedLayer
from ..landscape.hazards import Hazards, all_hazards
from ..landscape.own_hazards import own_hazards, with_own
from ..probability.scenario import Scenario
from ..reports import hazard_styles
from ..values.errors import InputError, blaming
from ..values.feedback import Feedback
from ..values.lists import as_list
from .arguments import Layer, named_path
from .named_files import split_name
from .osm import ground_around, hazards_from_file

GivenHazards: TypeAlias = Layer | Hazards | Sequence[Layer | NamedLayer | Hazards]
Download: TypeAlias = Callable[[shapely.Geometry, str, Feedback], Hazards]
"""A download returns the hazards on some ground in a metric coordinate system."""

_WORD = "the user's word"


@dataclass(frozen=True, kw_only=True, eq=False)
class HazardSources:
    """The sources of hazards are files of OpenStreetMap data or a download, own `layers`, and hazards that are `read`.

    With `are_all`, the user gives their word that there are no others.
    """

    osm_files: tuple[Path, ...] = ()
    is_download: bool = False
    layers: tuple[NamedLayer, ...] = ()
    read: tuple[Hazards, ...] = ()
    are_all: bool = False

    @classmethod
    def given(cls, given: GivenHazards | None) -> HazardSources:
        """Return the sources for files, frames, "download" and "none". The user's own layers are read now."""
        sources = cls()
        with blaming("hazards"):
            for item in as_list(given):
                sources = sources._with(item)
        return sources

    def _with(self, item: object) -> HazardSources:
        """Return the sources with one more."""
        match item:
            case Hazards():
                return replace(self, read=(*self.read, item))
            case gpd.GeoDataFrame():
                return self._with(("own layer", item))
            case (str(name), gpd.GeoDataFrame() as frame):
                return replace(self, layers=(*self.layers, (name, frame)))
            case str() if item.strip().lower() == NONE:
                return replace(self, are_all=True)
            case str() if item.strip().lower() == DOWNLOAD:
                return replace(self, is_download=True)
            case str() | PathLike():
                file, layer = split_name(str(named_path(item)))
                if is_osm_file(file):
                    return replace(self, osm_files=(*self.osm_files, file))
                return replace(self, layers=(*self.layers, *read_hazard_layers(file, layer)))
        raise InputError(f"Hazards are files, GeoDataFrames or “{NONE}”, and not of the type {type(item).__name__}.")

    @property
    def is_given(self) -> bool:
        """Return whether there is any source."""
        return bool(self.osm_files or self.is_download or self.layers or self.read or self.are_all)

    def tables(self, crs: str) -> list[gpd.GeoDataFrame]:
        """Return the own layers as the `shapes` of hazards in the metric `crs`."""
        return [own_hazards(name, layer, crs).assign(is_given=True) for name, layer in self.layers]

    def added_to(
        self,
        known: Hazards | None,
        area: shapely.Geometry,
        crs: str,
        feedback: Feedback,
        download: Download | None = None,
    ) -> Hazards | None:
        """Return the `known` hazards with those of the sources, on the ground around an area in the metric `crs`.

        Own layers make that ground known only where nothing else is known of hazards.
        """
        ground = ground_around(area)
        with blaming("hazards"):
            mapped = [hazards_from_file(file, ground, crs, feedback.part(0, 0)) for file in self.osm_files]
            if self.is_download:
                if download is None:
                    raise InputError(
                        "Hazards are downloaded into a stored scenario (Import scenario, or qsarenv convert). Here, "
                        "give a file."
                    )
                mapped.append(download(ground, crs, feedback.part(0, 0)))
            hazards = all_hazards(crs, known, *mapped, *self.read)
            if self.layers:
                hazards = self._with_layers(hazards, ground, crs, feedback)
        if not self.are_all:
            return hazards
        if hazards is not None and len(hazards.counted):
            feedback.info(
                f"“{NONE}” says that there are no further hazards. The {len(hazards.counted):,} that are known still "
                "count. To strike one out, give it with its field is_open set."
            )
        return all_hazards(crs, hazards, Hazards.none_in(ground, crs, _WORD))

    def _with_layers(self, known: Hazards | None, ground: shapely.Geometry, crs: str, feedback: Feedback) -> Hazards:
        """Return the hazards with those of the own layers that bear on the ground."""
        is_alone = not self.are_all and (known is None or not known.is_known_anywhere)
        tables = [Hazards(table).cut_to(ground).shapes for table in self.tables(crs)]
        names = list(dict.fromkeys(name.partition("|")[0] for name, _ in self.layers))
        if not any(map(len, tables)):
            message = f"No hazard of “{'”, “'.join(names)}” lies near the search. Check the coordinate system."
            if is_alone:
                raise InputError(f"{message} If there are none, say {NONE}.")
            feedback.warn(message)
        theirs = Hazards.none_in(ground if is_alone else shapely.Polygon(), crs, *names)
        joined = theirs if known is None else known.joined(theirs)
        return with_own(joined, list(filter(len, tables))) if any(map(len, tables)) else joined


def with_given_hazards(
    scenario: Scenario, given: GivenHazards | None, feedback: Feedback, download: Download | None = None
) -> Scenario:
    """Return the scenario with the given hazards beside its own."""
    sources = HazardSources.given(given)
    if not sources.is_given:
        return scenario
    hazards = sources.added_to(scenario.landscape.hazards, scenario.search_area, scenario.crs, feedback, download)
    if hazards is not None:
        feedback.info(hazards.describe())
    return scenario.with_hazards(hazards)


def known_hazards(
    paths: Plan | gpd.GeoDataFrame, scenario: Scenario | None, crs: str
) -> tuple[Hazards | None, list[str]]:
    """Return the hazards that paths were planned around, with the scenario's, and the words left of any that are lost.

    What was edited in the scenario's folder counts as it stands now, and not as it stood for the plan.
    """
    of_scenario = None if scenario is None else scenario.landscape.hazards
    texts = paths.hazards if isinstance(paths, Plan) else recorded_hazards(paths)
    by_text = {text: Hazards.of_text(text) for text in texts if of_scenario is None or text != of_scenario.text}
    recorded = [each.yielding_to_folder() if of_scenario else each for each in filter(None, by_text.values())]
    return all_hazards(crs, *recorded, of_scenario), [text for text, each in by_text.items() if each is None]


def with_hazards_of_paths(scenario: Scenario, paths: Plan | gpd.GeoDataFrame, feedback: Feedback) -> Scenario:
    """Return the scenario with the own hazards that were given when some paths were planned. None is opened by that."""
    known, _ = known_hazards(paths, None, scenario.crs)
    if known is None:
        return scenario
    before = scenario.landscape.hazards
    given = replace(known.own(), shapes=known.counted[known.counted["is_given"]].reset_index(drop=True))
    if before is not None:
        twins, rows = before.twins_of(given.shapes)
        given = replace(given, shapes=given.shapes.drop(index=twins[before.shapes["is_own"].to_numpy()[rows]]))
    after = all_hazards(scenario.crs, before, given)
    if given.shapes.empty or after is None or (before is not None and after.shapes is before.shapes):
        return scenario
    if (added := len(after.shapes) - (0 if before is None else len(before.shapes))) > 0:
        feedback.info(f"The new map keeps {added:,} hazards of your own that the paths were planned around.")
    return scenario.with_hazards(after)


def hazard_layers(scenario: Scenario) -> dict[str, tuple[gpd.GeoDataFrame, str]]:
    """Return a scenario's hazards as layers of areas, lines and points, each with its style. Any may be empty."""
    hazards = scenario.landscape.hazards or Hazards.none_in(shapely.Polygon(), scenario.crs)
    shapes = hazards.shapes.drop(columns=["is_own", "is_given"])
    dimensions = shapely.get_dimensions(shapes.geometry.to_numpy())
    styles = (hazard_styles.areas(), hazard_styles.lines(), hazard_styles.points())
    return {
        name: (shapes[dimensions == dimension].reset_index(drop=True), style)
        for name, dimension, style in zip(HAZARD_LAYERS, (2, 1, 0), styles, strict=True)
    }
