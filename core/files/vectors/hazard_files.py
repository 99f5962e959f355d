"""Hazards are read from the user's files, and from the layers of a scenario folder, which may have been edited."""

from __future__ import annotations

from pathlib import Path

import geopandas as gpd

from ...landscape.features import NamedLayer
from ...landscape.hazards import Hazards
from ...landscape.own_hazards import own_hazards, with_own
from ...values.errors import InputError
from ...values.feedback import Feedback
from ..folders.layout import HAZARD_LAYERS
from ..tables.places import is_plain_table, layer_of_places
from .vector import VERTICES_OF_GPX, geometry_types, read_layers


def read_hazard_layers(path: Path, layer: str | None) -> list[NamedLayer]:
    """Return the layer that is named, or else a scenario's layers of hazards, or else all of the file's layers."""
    if layer is None and is_plain_table(path):
        return [(path.name, layer_of_places(path))]
    ours = [] if layer else _stored_layers(path)
    frames = ours or [item for item in read_layers(path, "", layer).items() if item[0] not in VERTICES_OF_GPX]
    if not frames:
        raise InputError(f"“{path.name}” has no features. Choose another file, or say none if there are no hazards.")
    return [(path.name if len(frames) == 1 else f"{path.name}|{name}", frame) for name, frame in frames]


def with_edits(hazards: Hazards, layers_file: Path, feedback: Feedback) -> Hazards:
    """Return a map's hazards with what was added or changed in its folder's layers. What was deleted there stays."""
    layers = _stored_layers(layers_file) if layers_file.is_file() else []
    tables = [own_hazards(f"{layers_file.name}|{name}", frame, hazards.crs) for name, frame in layers]
    if not tables:
        return hazards
    edited = with_own(hazards, tables)
    if deleted := max(len(edited.shapes) - sum(map(len, tables)), 0):
        feedback.warn(
            f"{deleted:,} of the map's hazards were deleted or moved in {layers_file.name}, and still count where "
            "they were. To strike one out, keep it there and set its field is_open."
        )
    return hazards if edited.shapes is hazards.shapes else edited


def _stored_layers(path: Path) -> list[tuple[str, gpd.GeoDataFrame]]:
    """Return those layers of a file that have features and the name of a scenario's layer of hazards."""
    names = [name for name in geometry_types(path) if name in HAZARD_LAYERS]
    return [item for name in names for item in read_layers(path, "", name).items()]
