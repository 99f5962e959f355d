"""Where the data of the dock's layers lives: in temporary files at first, and then in a folder beside the project."""

from __future__ import annotations

import shutil
from pathlib import Path
from uuid import uuid4

from qgis.core import (
    Qgis,
    QgsCoordinateReferenceSystem,
    QgsFeedback,
    QgsMapLayer,
    QgsProject,
    QgsVectorFileWriter,
)

from ...core.files.folders.layout import companions_of
from ...core.values.errors import OutputError
from ...processing_provider.runtime.layers import Records, qgis_fields, write_records


def data_folder() -> Path | None:
    """None until the project is saved as a file."""
    project = QgsProject.instance()
    if not project.fileName() or project.projectStorage() is not None:
        return None
    file = Path(project.absoluteFilePath())
    return file.with_name(f"{file.stem}_qsarenv")


def new_file(name: str, unique: bool = True) -> Path:
    """Until the project is saved, this is an attachment, which a project in a database keeps."""
    if (folder := data_folder()) is None:
        return Path(QgsProject.instance().createAttachedFile(name))
    try:
        folder.mkdir(exist_ok=True)
    except OSError as error:
        raise OutputError(f"Cannot make “{folder}”: {error.strerror}. Save the project in another folder.") from error
    return folder / (f"{uuid4().hex[:6]}_{name}" if unique else name)


def copy_of(file: Path, name: str = "", unique: bool = True) -> str:
    """A map's elevation and cover are copied with it, to the names under which the copy looks for them."""
    target = new_file(name or file.name, unique)
    try:
        shutil.copyfile(file, target)
        for companion, copy in zip(companions_of(file), companions_of(target), strict=True):
            if companion.is_file():
                shutil.copyfile(companion, copy)
    except OSError as error:
        raise OutputError(f"Cannot write “{target}”: {error.strerror}. Make room on the disk.") from error
    return str(target)


def vector_file(records: Records) -> str:
    """A new file with the records. It is no GeoPackage, whose edits wait in a second file and are lost to a copy."""
    path, options = str(new_file("layer.sqlite")), QgsVectorFileWriter.SaveVectorOptions()
    options.driverName = "SQLite"
    kind, crs = getattr(Qgis.WkbType, records.geometry_type), QgsCoordinateReferenceSystem(records.crs)
    writer = QgsVectorFileWriter.create(
        path, qgis_fields(records), kind, crs, QgsProject.instance().transformContext(), options
    )
    if writer.hasError():
        raise OutputError(f"Cannot add a layer to the project: {writer.errorMessage()} Make room on the disk.")
    write_records(records, writer, QgsFeedback())
    return path


def gather(layers: list[QgsMapLayer]) -> None:
    """Bring the layers' files into the project's folder, so that a project saved under a new name has its own."""
    folder, copies = data_folder(), dict[str, str]()
    for layer in layers:
        if layer.providerType() == "memory":  # its source lists its fields, and is too long to be asked for as a file
            continue
        file, bar, rest = layer.source().partition("|")
        if folder is None or not Path(file).is_file() or Path(file).parent.resolve() == folder.resolve():
            continue
        was_editable = layer.isEditable()
        if was_editable and not layer.commitChanges():
            continue
        if file not in copies:
            copies[file] = copy_of(Path(file), Path(file).name.rpartition("_")[2])
        layer.setDataSource(copies[file] + bar + rest, layer.name(), layer.providerType())
        if was_editable:
            layer.startEditing()
    for file in copies:
        QgsProject.instance().removeAttachedFile(file)
