import pytest

from qsarenv.core import InputError
from qsarenv.core.files.text import text_of
from support.log import Log

TEXTS = ["ü", "name;km\nMüller;1,5\n", "ipp\n47°06′36″\n", "“José” – 5 €, ±2 m²", "Søk,Åse\nÆØÅ,ñ\n", "°°°,§§§,µµµ\n"]


@pytest.mark.parametrize("text", [*TEXTS, "Иван,1\n", "山田,1\n", "", "a,b\n" * 5000 + "Straße,1\n"], ids=len)
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_unicode_is_read_without_a_word(text, encoding):
    log = Log()
    assert text_of(text.encode(encoding), "a.csv", log.feedback) == text
    assert not log.infos


@pytest.mark.parametrize("text", [text.replace("′", "'").replace("″", '"') for text in TEXTS], ids=len)
def test_the_western_code_page_is_read_and_named(text):
    log = Log()
    assert text_of(text.encode("cp1252"), "a.csv", log.feedback) == text
    assert "a.csv: read as Windows-1252" in log.infos[0]


def test_other_bytes_are_refused():
    with pytest.raises(InputError, match="Save it as UTF-8"):
        text_of(b"a,\x81\x8d\x90\n", "a.csv", Log().feedback)
