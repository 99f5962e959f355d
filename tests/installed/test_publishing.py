"""What `make zip` takes from whoever publishes."""

import configparser
import os
import shutil
import subprocess
import sys
from pathlib import Path
from zipfile import ZipFile

import pytest

from qsarenv.scripts.check_zip import DETECT_SECRETS

ROOT = Path(__file__).resolve().parents[2]
CONTACTS = {
    "email": "o'team@example.org",
    "repository": "https://example.org/code",
    "tracker": "https://example.org/issues?is=open&label=a%20$b",
    "homepage": "https://example.org/#top",
}


@pytest.fixture
def checkout(tmp_path):
    (tmp_path / "scripts").mkdir()
    for name in ("Makefile", "metadata.txt", "scripts/make_zip.py"):
        shutil.copy(ROOT / name, tmp_path / name)
    return tmp_path


def make_zip(checkout, **contacts):
    command = ["make", "zip", "RUN=", *(f"{key.upper()}={value}" for key, value in contacts.items())]
    environment = os.environ | {"EMAIL": "private@example.org", "MAKEFLAGS": ""}
    return subprocess.run(command, cwd=checkout, env=environment, capture_output=True, text=True, check=False)


def fields(text):
    metadata = configparser.ConfigParser()
    metadata.optionxform = str
    metadata.read_string(text.decode())
    return dict(metadata["general"])


def zipped_fields(checkout):
    (path,) = checkout.glob("*.zip")
    with ZipFile(path) as archive:
        return fields(archive.read("qsarenv/metadata.txt"))


def test_the_contacts_go_into_the_zip_only(checkout):
    original = (ROOT / "metadata.txt").read_bytes()
    assert "upload" not in make_zip(checkout, **CONTACTS).stderr
    assert zipped_fields(checkout) == fields(original) | CONTACTS
    assert (checkout / "metadata.txt").read_bytes() == original


def test_without_contacts_there_is_a_zip_and_a_note_of_what_an_upload_needs(checkout):
    done = make_zip(checkout)
    assert done.returncode == 0
    assert "EMAIL=... REPOSITORY=... TRACKER=... HOMEPAGE=..." in done.stderr
    assert not CONTACTS.keys() & zipped_fields(checkout).keys()


@pytest.mark.parametrize(
    ("key", "value"),
    [("email", "nobody"), ("tracker", "example.org/issues"), ("repository", "https://me:secret@example.org/code")],
)
def test_a_malformed_contact_is_refused(checkout, key, value):
    done = make_zip(checkout, **CONTACTS | {key: value})
    assert done.returncode != 0
    assert f"--{key}: “{value}” is not" in done.stderr
    assert not list(checkout.glob("*.zip"))


@pytest.mark.slow
@pytest.mark.skipif(not DETECT_SECRETS.is_dir(), reason="needs detect-secrets, which make check-zip installs")
@pytest.mark.parametrize(
    ("line", "finding"),
    [
        ("ANSWER = 42", ""),
        ('KEY = "AKIAIOSFODNN7EXAMPLE"  # pragma: allowlist secret', "qsarenv/planted.py:1: AWS Access Key"),
        ("eval(input())  # nosec", "Bandit fails"),
    ],
)
def test_the_check_of_a_zip_fails_on_what_would_block_an_upload(line, finding, tmp_path):
    with ZipFile(tmp_path / "plugin.zip", "w") as archive:
        archive.writestr("qsarenv/planted.py", line)
    command = [sys.executable, ROOT / "scripts" / "check_zip.py", tmp_path / "plugin.zip"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == bool(finding)
    assert finding in done.stderr
