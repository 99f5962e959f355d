"""Files that are open as layers are replaced while the layers have let go of them.

Windows refuses to replace an open file, and elsewhere its layer would go on showing the old one. So the layers let go,
the files are replaced and the layers open them again, all in one step on the layers' own thread.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from pathlib import Path

import qgis.utils
from qgis.core import (
    QgsCoordinateReferenceSystem,
    QgsFeedback,
    QgsMapLayer,
    QgsMapLayerStyle,
    QgsProject,
    QgsProviderRegistry,
)
from qgis.PyQt.QtCore import QSignalBlocker

from ...core.values.errors import OutputError
from .threads import OtherThread


def file_of(layer: QgsMapLayer) -> Path | None:
    """Return a layer's file, or None for a layer in memory, in a database or on the web."""
    parts = QgsProviderRegistry.instance().decodeUri(layer.providerType(), layer.source())
    return Path(parts["path"]).resolve() if parts.get("path") else None


def replace_under(layers: Iterable[QgsMapLayer], files: Collection[Path], commit: Callable[[], object]) -> None:
    """Call `commit` while none of `layers` has any of `files` open. Call this on the layers' thread."""
    affected = [layer for layer in layers if file_of(layer) in files]
    for layer in affected:
        if layer.isModified():
            raise OutputError(
                f"The layer “{layer.name()}” has unsaved edits, and its file “{file_of(layer)}” would be replaced. "
                "Choose another name for the output, or save or discard the edits."
            )
    with ExitStack() as stack:
        for layer in affected:
            stack.enter_context(_released(layer))
        commit()


def reopen(layers: Iterable[QgsMapLayer], places: set[Path]) -> None:
    """Let the layers on these files, or in these folders, show what is there now. Call this on the layers' thread."""
    for layer in layers:
        file = file_of(layer)
        if file is not None and places & {file, file.parent} and not layer.isEditable():
            with _released(layer):
                pass


@contextmanager
def _released(layer: QgsMapLayer) -> Iterator[None]:
    """Close a layer's file during the block. The layer stays the same object, so it keeps its id and place."""
    source = layer.source()
    provider = layer.providerType()
    crs = layer.crs()
    file_crs = _crs_in_file(layer)
    style = QgsMapLayerStyle()
    style.readFromLayer(layer)
    was_editable = layer.isEditable()
    if was_editable:
        layer.rollBack()
    with QSignalBlocker(layer):
        layer.reload()  # drops the connections that QGIS shares between layers
        layer.setDataSource("", layer.name(), provider)
    try:
        yield
    finally:
        layer.setDataSource(source, layer.name(), provider)
        style.writeToLayer(layer)
        if _crs_in_file(layer) == file_crs:
            layer.setCrs(crs)  # the user may have set it in the project
        if was_editable:
            layer.startEditing()
        layer.triggerRepaint()


def _crs_in_file(layer: QgsMapLayer) -> QgsCoordinateReferenceSystem:
    """Return the coordinate system that a layer's file names."""
    return layer.dataProvider().crs() if layer.isValid() else QgsCoordinateReferenceSystem()


def _wait_for_drawing() -> None:
    """Wait until no map is being drawn, since drawing opens the layers' files by itself."""
    if qgis.utils.iface is not None:
        from qgis.gui import QgsMapCanvas  # qgis_process has no need of it

        for canvas in qgis.utils.iface.mainWindow().findChildren(QgsMapCanvas):
            canvas.waitWhileRendering()


class ProjectFiles(OtherThread):
    """This object notes the files that a project has open during one run.

    Knowing them lets a run that replaces none finish without the project's thread, which may be waiting for it.
    """

    def __init__(self, project: QgsProject) -> None:
        super().__init__(project.thread())
        self._project = project
        self._open: set[Path | None] = set()
        self._note(list(project.mapLayers().values()))
        project.layersAdded.connect(self._note)

    def replace(self, files: Collection[Path], commit: Callable[[], object], feedback: QgsFeedback) -> None:
        """Call `commit` while the project has none of `files` open. This may be called on any thread."""
        if self._open.isdisjoint(files):
            commit()
            return
        self.call(partial(self._replace, files, commit), feedback)

    def _note(self, layers: list[QgsMapLayer]) -> None:
        """Remember the files of layers that the project has added."""
        self._open = self._open | {file_of(layer) for layer in layers}

    def _replace(self, files: Collection[Path], commit: Callable[[], object]) -> None:
        """Call `commit` while the project's layers have let go of the files."""
        _wait_for_drawing()
        replace_under(self._project.mapLayers().values(), files, commit)
