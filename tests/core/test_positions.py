import pyproj
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from qsarenv.core import InputError
from qsarenv.core.compute.positions import describe_position, parse_position, to_mgrs
from qsarenv.core.values.position import Position


def metres(position, lat, lon):
    return pyproj.Geod(ellps="WGS84").inv(position.lon, position.lat, lon, lat)[2]


@pytest.mark.parametrize(
    "text",
    [
        "47.11, 9.58",
        "47.11 9.58",
        "(47.11,9.58)",
        "47,11 9,58",
        "47,11; 9,58",
        "47,11, 9,58",
        "N47.11 E9.58",
        "9.58°E 47.11°N",
        "E 9,58 N 47,11",
        "47,11N9,58E",
        "lon: 9.58, lat: 47.11",
        "north 47.11 east 009.58",
        "47 06.6 9 34.8",
        "N 47° 06,6' E 009° 34,8'",
        "47°06′36″N, 9°34′48″E",
        "47º 6’ 36’’ n\u00a09º 34’ 48’’ e",
        "47 6 36 9 34 48",
        "47:06:36N 9:34:48E",
        "47-06-36N 009-34-48E",
        "47d 06m 36s N 9d 34m 48s E",
        "32T 544004 5217551",
        "UTM 32 N 544004,2 5217551,3",
        "32 north 544004mE 5217551mN",
        "zone 32T, N 5217551, E 544004",
        "32T 0544004 5217551",
        "32T NT 44004 17551",
        "32tnt4400417551",
    ],
)
def test_one_place_in_many_notations(text):
    assert metres(parse_position(text), 47.11, 9.58) < 1


@pytest.mark.parametrize(
    ("text", "lat", "lon"),
    [
        ("-0 30.0, −0 30.0", -0.5, -0.5),
        ("33°54'S 18°24'W", -33.9, -18.4),
        ("47, 9", 47, 9),
        # On a zone's central meridian at the equator the grid is known without any projection.
        ("31N EA 00000 00000", 0, 3),
        ("2N NF 00000 00000", 0, -171),
        ("31 south 500000 10000000", 0, 3),
        ("31S 500000 10000000", 0, 3),
    ],
)
def test_signs_and_known_grid_points(text, lat, lon):
    assert metres(parse_position(text), lat, lon) < 1


def test_a_short_reference_is_the_middle_of_its_square():
    full = parse_position("12S TC 52000 86000")
    assert metres(parse_position("12S TC 52 86"), full.lat, full.lon) == pytest.approx(706, abs=2)
    assert metres(parse_position("12 north 252000 3786000"), full.lat, full.lon) < 1


@settings(max_examples=150)
@given(st.floats(-79.9, 83.9), st.floats(-179.999, 179.999), st.booleans(), st.booleans(), st.booleans())
def test_positions_round_trip_through_every_notation(lat, lon, letters_first, longitude_first, commas):
    def angle(value, letters, parts):
        units = round(abs(value) * 60 ** (parts - 1) * 10**6)
        numbers = [f"{units % (60 * 10**6) / 10**6:.6f}"] if parts > 1 else [f"{units / 10**6:.6f}"]
        whole = units // (60 * 10**6)
        numbers = ([], [whole], [whole // 60, whole % 60])[parts - 1] + numbers
        text = " ".join(f"{number}{sign}" for number, sign in zip(numbers, "°'\"", strict=False))
        return f"{letters[value < 0]} {text}" if letters_first else f"{text} {letters[value < 0]}"

    zone = int((lon + 180) // 6) + 1
    x, y = pyproj.Proj(proj="utm", zone=zone, south=lat < 0, ellps="WGS84")(lon, lat)
    band = "CDEFGHJKLMNPQRSTUVWXX"[int((lat + 80) // 8)] if abs(lat) > 1e-9 else "S"
    texts = [
        " ".join([angle(lat, "NS", parts), angle(lon, "EW", parts)][:: -1 if longitude_first else 1])
        for parts in (1, 2, 3)
    ]
    texts += [
        f"{lat:.6f}; {lon:.6f}",
        f"{zone} {'south' if lat < 0 else 'north'} {x:.1f} {y:.1f}",
        to_mgrs(Position(lat=lat, lon=lon)),
    ]
    texts += [f"{zone}{band} {x:.1f} {y:.1f}"] * (band != "S")
    for text in texts:
        assert metres(parse_position(text.replace(".", ",") if commas else text), lat, lon) < 1, text


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("47,11", "decimal comma"),
        ("47,11,9,58", "decimal comma"),
        ("47 11 9 58", "more than one way"),
        ("47 11 9", "more than one way"),
        ("47.11N 9.58S", "two latitudes"),
        ("-47.11 S, 9.58 E", "minus sign"),
        ("47.11 N 9.58 O", "Ost"),
        ("-116.79, 36.89", "swapped"),
        ("95.1N 9E", "not on Earth"),
        ("47°61'N 9°10'E", "not a position"),
        ("47.11", "not a position"),
        ("", "not a position"),
        ("12S 252000 3786000", "band .* or the southern hemisphere"),
        ("32 544004 5217551", "both hemispheres"),
        ("544004 5217551", "no zone"),
        ("TC 52 86", "no zone"),
        ("32U 544004 5217551", "not in band U"),
        ("32T 5217551 544004", "easting .* first"),
        ("32T NT 4400 175", "equally many digits"),
        ("32T AT 44 17", "no square AT"),
        ("32T NK 44 17", "not in 32T"),
        ("61T NT 44 17", "zones run"),
    ],
)
def test_what_is_ambiguous_or_wrong_is_refused_with_the_cause(text, cause):
    with pytest.raises(InputError, match=cause):
        parse_position(text)


def test_the_log_can_be_read_back_over_a_radio():
    assert describe_position(Position(lat=-3.5, lon=-116.99999999))[1] == (
        "Read back: south zero three degrees, three zero decimal zero zero zero minutes; "
        "west one one seven degrees, zero zero decimal zero zero zero minutes"
    )
