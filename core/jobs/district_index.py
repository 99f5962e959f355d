"""A district's index is a layer with a feature for each scenario. These steps find the scenarios and their weights."""

from __future__ import annotations

from dataclasses import dataclass
from itertools import count
from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd

from ..files.folders.layout import MAP_FILE
from ..flight.layers.plan_fields import label_of
from ..geo.positions import parse_position
from ..geo.projection import to_xy
from ..landscape.features import field_named
from ..probability.scenario import Scenario
from ..values.errors import InputError, blaming
from ..values.feedback import SILENT, Feedback
from ..values.file_references import place_of
from ..values.typed_text import name_key
from .arguments import Layer, named_path
from .named_files import read_file, split_name
from .scenarios import load_scenario

INDEX_FILE = "index.gpkg"
SCENARIO = "scenario"
"""This field holds the name of a scenario's folder, which lies beside the index."""
MAP_ID = "map_id"
"""This field holds a reference to the scenario's map, by which a copy of the index finds it."""
_OF_THE_FORMAT = ("fid", "geom", "geometry")
_SAME_PLACE_M = 1.0


@dataclass(frozen=True, eq=False)
class District:
    """A district is the features of an index, and the `file` that they were read from, if there is one."""

    layer: gpd.GeoDataFrame
    file: Path | None = None

    def __post_init__(self) -> None:
        if self.layer.empty or not {"name", SCENARIO, "ipp"} <= set(self.layer):
            raise InputError(
                "This layer lists no scenarios. Give the index that Build district wrote, with its fields name, "
                "scenario and ipp.",
                "district",
            )

    @classmethod
    def of(cls, index: District | Layer) -> District:
        """Return the district of a frame, of a file, or of a district's folder."""
        if isinstance(index, District):
            return index
        if isinstance(index, gpd.GeoDataFrame):
            return cls(index)
        name = str(index_file_of(named_path(index)))
        return cls(read_file(name, "", "district"), split_name(name)[0])

    @property
    def fields(self) -> pd.DataFrame:
        """Return the attributes of the scenarios."""
        return pd.DataFrame(self.layer.drop(columns=self.layer.geometry.name)).reset_index(drop=True)

    def maps(self) -> list[Path]:
        """Return the file of each scenario's map."""
        return [self._map_of(row) for row in self.fields.to_dict("records")]

    def scenarios(self, size: str | None, feedback: Feedback) -> list[Scenario]:
        """Open the scenarios, and refuse one that was made for another point. Building them gave their warnings."""
        scenarios = []
        for done, (file, ipp) in enumerate(zip(self.maps(), self.layer["ipp"], strict=True)):
            feedback.progress(done / len(self.layer))
            with blaming("district"):
                scenario = load_scenario(file, size, feedback=SILENT)
                xy = to_xy(parse_position(label_of(ipp), SILENT), scenario.crs)
            if np.hypot(*np.subtract(xy, scenario.ipp_xy)) > _SAME_PLACE_M:
                raise InputError(
                    f"“{file.parent}” was built for another point than the index lists. Build the district again.",
                    "district",
                )
            scenarios.append(scenario)
        return scenarios

    def weights(self, field: str) -> list[float]:
        """Return the numbers in a field, and refuse a scenario that has none."""
        cells = self.layer[picked_field(self.layer, field, "weight_field")]
        cells = cells.astype(str).str.replace(r",(?=\d\d?$)", ".", regex=True)  # a table's decimal comma
        weights = pd.to_numeric(cells, errors="coerce").to_numpy(float, na_value=np.nan)
        if (is_bad := ~(np.isfinite(weights) & (weights >= 0))).any():
            raise InputError(
                f"“{self.layer[SCENARIO].to_numpy()[is_bad][0]}” has no number of 0 or more in the field “{field}”. "
                "Give each scenario one.",
                "weight_field",
            )
        return list(map(float, weights))

    def _map_of(self, row: dict[str, object]) -> Path:
        """Return a scenario's map: beside the folder's own index, and for a copy of that where it was last seen."""
        folder = label_of(row[SCENARIO])
        beside = self.file.parent / folder / MAP_FILE if self.file and folder else None
        if self.file and self.file.name == INDEX_FILE and beside and beside.is_file():
            return beside
        if (reference := label_of(row.get(MAP_ID))) and (place := place_of(reference)):
            return Path(place)
        if beside and beside.is_file():
            return beside
        raise InputError(
            f"The scenario “{folder}” is not found. Give the {INDEX_FILE} in the district's folder, beside which the "
            "scenarios must stay.",
            "district",
        )


def index_file_of(source: Path) -> Path:
    """Return the index of a district's folder, or else `source` itself."""
    return source / INDEX_FILE if source.is_dir() else source


def picked_field(layer: pd.DataFrame, name: str, parameter: str) -> str:
    """Return the layer's field of that name in any letter case, and refuse one that it lacks."""
    fields = [str(each) for each in layer.columns if each != "geometry"]
    if (field := field_named(layer, name)) not in fields:
        raise InputError(f"There is no field “{name}”. The layer has: {', '.join(fields) or 'none'}.", parameter)
    return str(field)


def with_own_fields(ours: pd.DataFrame, own: pd.DataFrame) -> pd.DataFrame:
    """Return two tables side by side. An own field whose name is taken gets a number, as in QGIS's joins."""
    taken = {name_key(name) for name in (*ours, *_OF_THE_FORMAT)}
    of_others = {name_key(str(name)) for name in own}
    names = []
    for name in map(str, own):
        numbered = (each for number in count(2) if name_key(each := f"{name}_{number}") not in taken | of_others)
        names.append(next(numbered) if name_key(name) in taken else name)
        taken.add(name_key(names[-1]))
    return pd.concat([ours.reset_index(drop=True), own.set_axis(names, axis=1).reset_index(drop=True)], axis=1)
