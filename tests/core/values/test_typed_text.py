import pytest

from qsarenv.core import InputError
from qsarenv.core.values.typed_text import parse_radii_km, parse_weights


@pytest.mark.parametrize("text", ["0.5, 1, 2.5, 6", "0,5; 1; 2,5; 6", "0.5,1,2.5,6", " 0,5 1 2,5 6 ", "0,5, 1, 2,5, 6"])
def test_radii(text):
    assert parse_radii_km(text) == (0.5, 1, 2.5, 6)


@pytest.mark.parametrize(
    "text", ["road=20, water=2.5", "Road: 20; WATER = 2,5", "road=20,water=2,5", "road=20\nwater=2.5"]
)
def test_weights(text):
    assert parse_weights(text) == {"road": 20, "water": 2.5}


@pytest.mark.parametrize(
    ("parse", "text"), [(parse_radii_km, "1 2 three 4"), (parse_weights, "road 20"), (parse_weights, "road=1, road=2")]
)
def test_nonsense_is_refused(parse, text):
    with pytest.raises(InputError):
        parse(text)
