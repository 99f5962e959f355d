"""The layers that a search uses are saved with its project."""

from __future__ import annotations

from ..background import Background
from ..state import State
from . import project_files, project_layers


def commit_edits(background: Background) -> None:
    """Save the edits in the dock's own layers. The user's files are theirs to save."""
    for layer in project_layers.with_role("paths", "assignments", "zones", "wires", "masts", "outlines", "logs"):
        if layer.isModified() and not layer.commitChanges(False):
            background.said.emit(" ".join(layer.commitErrors()), True)


def save_layers(state: State, background: Background) -> None:
    """Save the dock's own layers, and those of the user's in use that would not outlast QGIS."""
    used = [state.map, state.segments, *state.zones, *state.hazards, *state.attempts]
    used += [key for period in state.earlier for key in period["attempts"]]
    layers = [layer for layer in project_layers.with_ids(used) if project_files.is_temporary(layer)]
    layers += project_layers.with_role()
    lasting = [
        each for each in dict.fromkeys(layers) if each.providerType() != "memory" or not project_layers.role_of(each)
    ]
    commit_edits(background)
    background.do_now(lambda: project_files.gather(lasting))
