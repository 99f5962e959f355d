import runpy
import subprocess
import sys
from pathlib import Path

import pytest
from qgis.core import QgsApplication
from qgis.PyQt.QtCore import QTranslator

from qsarenv.processing_provider.provider import ALGORITHMS
from qsarenv.processing_provider.resources import tr
from qsarenv.sarenv_qgis import plugin


@pytest.mark.slow
def test_a_translation_goes_from_the_linguist_file_to_the_window(tmp_path, monkeypatch):
    file = tmp_path / "i18n" / "qsarenv_de.ts"
    command = [sys.executable, Path(__file__).parents[2] / "scripts" / "translate.py", file]
    subprocess.run(command, check=True)
    untranslated = 'Open the folder</source><translation type="unfinished">'
    file.write_text(file.read_text().replace(untranslated, "Open the folder</source><translation>Ordner öffnen"))
    subprocess.run(command, check=True)
    monkeypatch.setattr(plugin, "PLUGIN_FOLDER", tmp_path)
    monkeypatch.setattr(QgsApplication, "locale", lambda: "de_AT")
    loaded = plugin.Plugin(None)
    assert (tr("Open the folder"), tr("Draw")) == ("Ordner öffnen", "Draw")
    loaded.unload()
    assert tr("Open the folder") == "Open the folder"


class Recorder(QTranslator):
    def __init__(self):
        super().__init__()
        self.asked = set()

    def isEmpty(self):
        return False

    def translate(self, context, text, *_):
        if context == "@default" and text:
            self.asked.add(text)
        return text


def test_every_text_of_the_dialogs_is_offered_for_translation():
    offered = runpy.run_path(Path(__file__).parents[2] / "scripts" / "translate.py")["texts"]()
    recorder = Recorder()
    QgsApplication.installTranslator(recorder)
    try:
        for kind in ALGORITHMS:
            list(kind().define())
    finally:
        QgsApplication.removeTranslator(recorder)
    assert "Field of view" in recorder.asked
    assert recorder.asked - set(offered) == set()
