"""The data of the dock's layers lives in temporary files, and from the next save on beside the project."""

from __future__ import annotations

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from uuid import uuid4

from qgis.core import (
    Qgis,
    QgsApplication,
    QgsCoordinateReferenceSystem,
    QgsFeedback,
    QgsMapLayer,
    QgsProcessingUtils,
    QgsProject,
    QgsVectorFileWriter,
    QgsVectorLayer,
)

from ...core.jobs.live_maps import with_companions
from ...core.jobs.scenarios import map_file_in
from ...core.values.errors import OutputError
from ...processing_provider.runtime.layers import Records, qgis_fields, write_records

_SCENARIO_PREFIX = "scenario-"
_scratch: list[Path] = []


def data_folder() -> Path:
    """Return the folder beside a project that is being saved, or for one in a database a folder of the profile."""
    project = QgsProject.instance()
    if project.projectStorage() is not None:
        return Path(QgsApplication.qgisSettingsDirPath()) / "qsarenv" / "searches"
    file = Path(project.absoluteFilePath())
    return file.with_name(f"{file.stem}_qsarenv")


def scratch_folder() -> Path:
    """Return a new folder that lasts as long as the project is open. A scenario in it is saved whole."""
    folder = Path(QgsProcessingUtils.tempFolder(), f"{_SCENARIO_PREFIX}{uuid4().hex[:12]}")
    folder.mkdir()
    _scratch.append(folder)
    return folder


def remove_scratch() -> None:
    while _scratch:
        shutil.rmtree(_scratch.pop(), ignore_errors=True)


def copy_of(file: Path) -> str:
    """Return a copy of a file that lasts as long as the project is open."""
    target = scratch_folder() / f"copy_{file.name}"
    with _writing(target):
        shutil.copyfile(file, target)
    return str(target)


def vector_file(records: Records) -> str:
    """Return a new SQLite file with the records. A GeoPackage keeps edits in a second file, which a copy lacks."""
    path = str(scratch_folder() / "layer.sqlite")
    kind = getattr(Qgis.WkbType, records.geometry_type)
    crs = QgsCoordinateReferenceSystem(records.crs)
    context = QgsProject.instance().transformContext()
    writer = QgsVectorFileWriter.create(path, qgis_fields(records), kind, crs, context, _as_sqlite())
    if writer.hasError():
        raise OutputError(f"Cannot add a layer to the project: {writer.errorMessage()} Make room on the disk.")
    write_records(records, writer, QgsFeedback())
    return path


def is_temporary(layer: QgsMapLayer) -> bool:
    """Return whether a layer's data would be gone when QGIS closes."""
    file = Path(layer.source().partition("|")[0])
    return layer.providerType() == "memory" or Path(QgsProcessingUtils.tempFolder()) in file.parents


def gather(layers: list[QgsMapLayer]) -> None:
    """Bring the layers' data into the project's folder, so that a project saved under a new name has its own."""
    folder = data_folder()
    copies: dict[Path, Path] = {}
    for layer in layers:
        is_in_memory = layer.providerType() == "memory"
        name, bar, rest = ("", "", "") if is_in_memory else layer.source().partition("|")
        file = Path(name)
        if not is_in_memory and (not file.is_file() or folder.resolve() in file.resolve().parents):
            continue
        was_editable = layer.isEditable()
        if was_editable and not layer.commitChanges():
            continue
        with _writing(folder):
            folder.mkdir(parents=True, exist_ok=True)
            if is_in_memory:
                copies[file] = _written(layer, folder)
            elif file not in copies:
                copies[file] = _copied(file, folder)
        layer.setDataSource(f"{copies[file]}{bar}{rest}", layer.name(), "ogr" if is_in_memory else layer.providerType())
        if was_editable:
            layer.startEditing()
    for file in copies:
        QgsProject.instance().removeAttachedFile(str(file))


def _copied(file: Path, folder: Path) -> Path:
    """Copy a file into a folder, and return the copy.

    A scenario's file takes all of its folder along, and a map by itself its elevation and cover.
    """
    if file.parent.name.startswith(_SCENARIO_PREFIX) and map_file_in(file.parent).is_file():
        target = folder / file.parent.name / file.name
        target.parent.mkdir(exist_ok=True)
        sources = [
            each for each in file.parent.iterdir() if each.is_file() and not each.name.endswith(("-wal", "-shm"))
        ]
        pairs = [(each, target.with_name(each.name)) for each in sources]
    else:
        target = folder / f"{uuid4().hex[:6]}_{file.name.rpartition('_')[2]}"
        pairs = with_companions(file, target)
    for source, copy in pairs:
        if source.is_file() and not copy.exists():
            part = copy.with_name(f"{copy.name}.part")
            shutil.copyfile(source, part)
            part.replace(copy)
    return target


def _written(layer: QgsVectorLayer, folder: Path) -> Path:
    target = folder / f"{uuid4().hex[:6]}_layer.sqlite"
    context = QgsProject.instance().transformContext()
    error, message, *_ = QgsVectorFileWriter.writeAsVectorFormatV3(layer, str(target), context, _as_sqlite())
    if error != QgsVectorFileWriter.WriterError.NoError:
        raise OutputError(f"Cannot save the layer “{layer.name()}”: {message} Save it yourself, with Export.")
    return target


def _as_sqlite() -> QgsVectorFileWriter.SaveVectorOptions:
    options = QgsVectorFileWriter.SaveVectorOptions()
    options.driverName = "SQLite"
    options.layerOptions = ["LAUNDER=NO"]
    return options


@contextmanager
def _writing(target: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise OutputError(
            f"Cannot write “{target}”: {error.strerror}. Make room on the disk, or save the project in another folder."
        ) from error
