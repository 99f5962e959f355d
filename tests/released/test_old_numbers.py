"""The paper's drone gives every number that it gave. The first release made released/numbers.json."""

import json
from pathlib import Path

import pytest

from support.old_calls import numbers


def test_the_papers_drone_gives_every_number_that_it_gave():
    released = json.loads((Path(__file__).parent / "numbers.json").read_text())
    now = numbers()
    assert [name for name, values in released.items() if now[name] != pytest.approx(values, rel=1e-6)] == []
