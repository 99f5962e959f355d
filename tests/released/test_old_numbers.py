"""Calls that name no new option keep their numbers. The first release made released/numbers.json."""

import json
from pathlib import Path

import pytest

from support.old_calls import numbers


def test_old_calls_give_their_old_numbers():
    released = json.loads((Path(__file__).parent / "numbers.json").read_text())
    now = numbers()
    assert [name for name, values in released.items() if now[name] != pytest.approx(values, rel=1e-6)] == []
