"""Parameters are made and changed like frozen dataclasses."""

import pytest

from qsarenv.core.values.parameters.kinds import Areas, Choice, Number


def test_a_changed_parameter_is_a_new_one_of_its_kind():
    height = Number(title="Height", default=80, unit="m")
    lower = height.replace(default=30)
    assert (type(lower), lower.title, repr(lower.default)) == (Number, "Height", "30.0")
    assert height.default == 80
    with pytest.raises(AttributeError, match="cannot be changed"):
        height.default = 1


def test_an_attribute_that_is_missing_or_of_another_kind_is_refused():
    with pytest.raises(TypeError, match="Choice: choices"):
        Choice(title="Planner")
    with pytest.raises(TypeError, match="Choice: unit"):
        Choice(choices=["a"]).replace(unit="m")
    assert Areas(more_title="More").holds == "polygons"
