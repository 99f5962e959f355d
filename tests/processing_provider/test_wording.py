"""Figures read the same on the sheets as in the pilots' notes."""

from qsarenv.processing_provider.wording import whole_percent


def test_whole_percents_are_rounded_as_in_the_pilots_notes():
    shares = [each / 1000 for each in range(1001)]
    assert list(map(whole_percent, shares)) == [f"{share:.0%}" for share in shares]
