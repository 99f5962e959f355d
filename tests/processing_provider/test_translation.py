import subprocess
import sys
from pathlib import Path

from qgis.core import QgsApplication

from qsarenv.processing_provider.resources import tr
from qsarenv.sarenv_qgis import plugin


def test_a_translation_goes_from_the_linguist_file_to_the_window(tmp_path, monkeypatch):
    file = tmp_path / "i18n" / "qsarenv_de.ts"
    command = [sys.executable, Path(__file__).parents[2] / "scripts" / "translate.py", file]
    subprocess.run(command, check=True)
    untranslated = 'Open a folder…</source><translation type="unfinished">'
    file.write_text(file.read_text().replace(untranslated, "Open a folder…</source><translation>Ordner öffnen…"))
    subprocess.run(command, check=True)
    monkeypatch.setattr(plugin, "PLUGIN_FOLDER", tmp_path)
    monkeypatch.setattr(QgsApplication, "locale", lambda: "de_AT")
    loaded = plugin.Plugin(None)
    assert (tr("Open a folder…"), tr("Draw")) == ("Ordner öffnen…", "Draw")
    loaded.unload()
    assert tr("Open a folder…") == "Open a folder…"
