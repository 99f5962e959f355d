"""A wind as people copy it from a forecast."""

import pytest

from qsarenv.core import InputError, Mission


@pytest.mark.parametrize(
    ("text", "mps", "from_deg"),
    [
        ("7 m/s from W", 7, 270),
        ("7,5m/s W", 7.5, 270),
        ("W 7 m/s", 7, 270),
        ("36 km/h from the south-west", 10, 225),
        ("NNE, 18 kph", 5, 22.5),
        ("Westerly at 10 knots", 5.14, 270),
        ("north north west 10 mph", 4.47, 337.5),
        ("10\u00a0kt 245°", 5.14, 245),
        ("245 10 kt", 5.14, 245),
        ("27010KT", 5.14, 270),
        ("E force 4", 7.98, 90),  # the class ends at 7.9 m/s
        ("4 Bft from east", 7.98, 90),
        ("calm", 0, None),
        ("0 km/h", 0, None),
        (" ", None, None),
    ],
)
def test_it_is_read_in_the_units_of_forecasts(text, mps, from_deg):
    mission = Mission(wind=text)
    assert (mission.wind_mps, mission.wind_from_deg) == (mps, from_deg)


@pytest.mark.parametrize(
    "text",
    [
        "7 W",
        "7 m/s",
        "W",
        "7 m/s to the east",
        "7 m/s O",  # east in German, and west in French
        "15-20 km/h W",
        "15 to 20 km/h W",
        "20 km/h W, gusts 45 km/h",
        "27010G25KT",
        "-7 m/s W",
        "7 m/s 400",
        "1.000 km/h W",
        7,
    ],
)
def test_what_could_mean_two_winds_is_refused_with_an_example(text):
    with pytest.raises(InputError, match="as in “25 km/h from SW”") as refusal:
        Mission(wind=text)
    assert refusal.value.parameter == "wind"


def test_two_winds_are_refused():
    with pytest.raises(InputError, match="both as text and in numbers"):
        Mission(wind="7 m/s W", wind_mps=3)
