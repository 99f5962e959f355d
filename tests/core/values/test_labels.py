"""Every built-in name has a plain label."""

import pytest

from qsarenv.core.values import aircraft, cameras, labels, planners
from qsarenv.core.values.mission_formats import FORMATS
from qsarenv.core.values.subjects import subject_names
from qsarenv.core.values.vocabulary import AUTO_SIZE, BUILT_IN_PLANNERS, SIZE_SHARES, SIZES

KINDS = {
    "planners": (labels.planner_label, BUILT_IN_PLANNERS),
    "sizes": (labels.size_label, (*SIZES, AUTO_SIZE)),
    "formats": (labels.format_label, FORMATS),
    "aircraft": (labels.aircraft_label, aircraft.presets()),
    "cameras": (labels.camera_label, cameras.presets()),
    "subjects": (labels.subject_label, subject_names()),
}


@pytest.mark.parametrize("kind", KINDS)
def test_every_built_in_name_has_a_short_label_of_its_own(kind):
    label_of, names = KINDS[kind]
    for name in names:
        assert label_of(name) != name
        assert len(label_of(name)) < 26
        assert label_of(name) in labels.all_labels()
    assert len({label_of(name) for name in names}) == len(names)
    assert label_of("our own") == "our own"


def test_a_size_is_labelled_with_its_share_of_the_finds():
    for size, share in zip(SIZES, SIZE_SHARES, strict=True):
        assert labels.size_label(size) == f"{share:.0%} of past finds"


def test_a_users_planner_does_not_get_the_label_of_the_one_it_replaces(monkeypatch):
    monkeypatch.setitem(planners._registered, "contour", print)
    assert labels.planner_label("contour") == "contour"
