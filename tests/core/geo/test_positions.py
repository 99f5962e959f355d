import pyproj
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from qsarenv.core import InputError
from qsarenv.core.geo.positions import describe_position, notations, parse_position
from qsarenv.core.geo.projection import distance_between_m
from qsarenv.core.values.feedback import SILENT, Feedback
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
        "470636N 0093448E",
        "470636.0n0093448.0e",
        "N470636 E0093448",
        "4706.600N 00934.800E",
        "4706.600,N,00934.800,E",
        "Latitude: 47.11, Longitude: 9.58 Uncertainty: 35m",
        "47.11 9.58 ±35 m",
        "32T 544004 5217551 (accuracy 20 ft)",
        "geo:47.11,9.58;u=35",
        "geo:47.11,9.58,1300;crs=WGS84?z=15",
        "geo:0,0?q=47.11,9.58(Hut)",
        "geo: 47.11, 9.58",
        "https://maps.google.com/?q=47.11,9.58",
        "maps.google.co.uk/maps?ll=47,9&q=loc:47.11+9.58",
        "https://www.google.com/maps/search/?api=1&query=47.11%2C9.58",
        "https://www.google.com/maps/search/47.11,+9.58",
        "https://www.google.com/maps/place/47%C2%B006'36.0%22N+9%C2%B034'48.0%22E/@47.1,9.5,15z",
        "https://www.google.com/maps/place/x/@47.105,9.57,15z/data=!3m1!4b1!4m4!3m3!8m2!3d47.11!4d9.58",
        "https://www.google.com/maps/place/x/@47.105,9.57,15z/data=!8m2!3d47.11!4d9.58?entry=" + "x" * 200,
        "https://www.openstreetmap.org/?mlat=47.11&mlon=9.58",
        "https://www.openstreetmap.org/?mlon=9.58&mlat=47.11#map=15/47.2/9.5",
        "https://maps.apple.com/?ll=47.11,9.58&q=Dropped%20Pin",
        "LV95 2762511 1219885",
        "LV95 N 1 219 885 / E 2 762 511",
        "LV03 762'511 / 219'885",
        "EPSG:32632 544004 5217551",
    ],
)
def test_one_place_in_many_notations(text):
    warnings = []
    assert metres(parse_position(text, Feedback(warn=warnings.append)), 47.11, 9.58) < 1
    assert not warnings


@pytest.mark.parametrize(
    ("text", "within_m", "warning"),
    [
        ("https://www.google.com/maps/@47.11,9.58,15z", 1, "centre of its view"),
        ("https://www.google.com/maps/place/Steg/@47.11,9.58,15z", 1, "centre of its view"),
        ("https://caltopo.com/map.html#ll=47.11,9.58&z=15", 1, "centre of its view"),
        ("https://www.openstreetmap.org/#map=15/47.11/9.58&layers=P", 1, "centre of its view"),
        ("2762511 1219885", 1, "Swiss LV95"),
        ("2'762'511, 1'219'885", 1, "Swiss LV95"),
        ("geo:47.11,9.58;u=1500", 1, "uncertainty of 1,500 m"),
        ("Lat 47.11 Lon 9.58 Uncertainty: 1000 ft Confidence: 90%", 1, "uncertainty of 305 m"),
        ("8FVF4H6J+", 200, "square about 278 m"),
        ("32T NT 44 17", 710, "square about 1,000 m"),
    ],
)
def test_a_position_that_needs_a_word_comes_with_a_warning(text, within_m, warning):
    warnings = []
    assert metres(parse_position(text, Feedback(warn=warnings.append)), 47.11, 9.58) < within_m
    assert len(warnings) == 1
    assert warning in warnings[0]


@pytest.mark.parametrize(
    ("text", "lat", "lon", "within_m"),
    [
        ("335400S 0182400W", -33.9, -18.4, 0.01),
        ("3354S11824W", -33.9, -118.4, 0.01),
        ("8FVF4H6J+22", 47.1100625, 9.5800625, 0.01),
        ("8fvf4h6j+22x", 47.1101125, 9.580109375, 0.01),
        ("22222222+22", -89.9999375, -179.9999375, 0.01),
        ("OSGB SD 740 745", 54.1661, -2.3990, 75),
        # Caister water tower, the summit of Ben Nevis, the Spire of Dublin, and the origins of the grids.
        ("OSGB TG 51409 13177", 52.658008, 1.716074, 5),
        ("bng 651410, 313177", 52.658008, 1.716074, 5),
        ("OSGB NN166712", 56.7969, -5.0036, 75),
        ("Irish grid O 15904 34671", 53.34980, -6.26025, 10),
        ("ITM 600000 750000", 53.5, -8, 1),
        ("LV95 2600000 1200000", 46.95108, 7.43864, 2),
        ("EPSG:2154 700000 6600000", 46.5, 3, 1),
        # This grid's own order is northing first.
        ("EPSG:2193 1600000 5572243", -40, 173, 1),
    ],
)
def test_packed_degrees_plus_codes_and_national_grids(text, lat, lon, within_m):
    assert metres(parse_position(text, SILENT), lat, lon) < within_m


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
    assert metres(parse_position("12S TC 52 86", SILENT), full.lat, full.lon) == pytest.approx(706, abs=2)
    assert metres(parse_position("12 north 252000 3786000"), full.lat, full.lon) < 1


@pytest.mark.slow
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
        notations(Position(lat=lat, lon=lon))["MGRS"],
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
        ("SD 740 745", "British grid reference, or an MGRS .* “OSGB SD 740 745”.* zone and band"),
        ("sd740745", "“OSGB SD740745”"),
        ("30U SD 740 745", "not in zone 30.* OSGB"),
        ("O 159 346", "“Irish grid O 159 346”"),
        ("N 15 34", "Irish"),
        ("374050 474550", "national grid.*OSGB.* EPSG.* UTM"),
        ("762'511 / 219'885", "LV03"),
        ("E 700000 N 6600000", "national grid"),
        ("74050 74550", "national grid"),
        ("OSGB SD 740 74", "equally many digits"),
        ("OSGB AA 740 745", "no square AA"),
        ("OSGB D 740 745", "no square D"),
        ("OSGB 54.1661, -2.3990", "not a position on a grid"),
        ("LV95 1219885 2762511", "outside the area"),
        ("LV95 E 2762511 E 1219885", "Both numbers"),
        ("EPSG:4326 544004 5217551", "not a grid"),
        ("EPSG:999999 544004 5217551", "no coordinate system"),
        ("470636N 93448E", "all their digits"),
        ("476636N 0093448E", "60 or more"),
        ("4H6J+22", "short plus code"),
        ("4H6J+22 Triesenberg", "short plus code"),
        ("8FVF0000+", "not a full plus code"),
        ("XFVF4H6J+22", "not on Earth"),
        ("///table.lamp.river", "what3words.* coordinates from its app"),
        ("table.lamp.river", "what3words"),
        ("https://w3w.co/table.lamp.river", "what3words"),
        ("https://maps.app.goo.gl/AbCdEf123", "Open the short link in a browser first"),
        ("https://example.org/maps/?ll=9.58,47.11", "example.org cannot be read"),
        ("https://caltopo.com/m/ABCD", "holds no coordinates"),
        ("https://www.google.com/maps/dir/47,9/47.11,9.58/@47.05,9.3,12z", "route"),
        ("https://www.google.com/maps/place/x/data=!3d47!4d9!3d47.11!4d9.58", "several places"),
        ("Here: https://maps.google.com/?q=47.11,9.58", "link alone"),
        ("geo:47,9?q=Steg", "does not give its place as coordinates"),
        ("geo:47.11,9.58;crs=moon-2011", "WGS 84"),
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


@pytest.mark.parametrize(
    "text", ["47 06 36,9 34 48", "47d06m36s 9d34m48s E", "47d06m36s 9d34m48s", "N47d06m36s E9d34m48s"]
)
def test_separating_commas_and_lettered_seconds(text):
    position = parse_position(text)
    assert (position.lat, position.lon) == pytest.approx((47.11, 9.58))


def test_a_dash_that_may_be_a_minus_sign_is_refused():
    with pytest.raises(InputError):
        parse_position("36.89-116.79")


def test_a_point_on_a_central_meridian_and_the_equator():
    written = notations(Position(lat=0.000001, lon=9.000001))
    assert written["UTM"] == "32N 500000 0"
    assert written["Degrees and minutes"] == "N 0° 00.000' E 9° 00.000'"


@pytest.mark.parametrize(
    ("lat", "lon", "expected"),
    [(-33.5, -70.25, "S 33° 30.000' W 70° 15.000'"), (46.9999999, 9.01, "N 47° 00.000' E 9° 00.600'")],
)
def test_minutes_never_reach_sixty(lat, lon, expected):
    assert notations(Position(lat=lat, lon=lon))["Degrees and minutes"] == expected


def test_near_a_pole_there_is_no_grid():
    assert list(notations(Position(lat=85, lon=10))) == ["Degrees", "Degrees and minutes"]


@given(st.floats(-79, 83), st.floats(-179, 179))
@example(36.89, -116.79)  # in the band S
def test_what_a_sheet_prints_can_be_typed_back_in(lat, lon):
    position = Position(lat=lat, lon=lon)
    for text in notations(position).values():
        assert distance_between_m(parse_position(text, SILENT), position) < 2, text


@pytest.mark.parametrize(
    "text",
    [
        "9.58,47.11 [EPSG:4326]",
        "9.580000, 47.110000 [epsg:4326]",
        "544004,5217551 [EPSG:25832]",
        "1066440.72,5960047.4 [EPSG:3857]",
    ],
)
def test_a_point_as_qgis_writes_it_has_x_first(text):
    position = parse_position(text)
    assert (position.lat, position.lon) == pytest.approx((47.11, 9.58), abs=5e-5)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("5217551,544004 [EPSG:25832]", "far from where"),
        ("9.58,47.11 [EPSG:25832]", "look like degrees"),
        ("544004,5217551 [EPSG:4326]", "not on Earth"),
        ("544004,5217551 [USER:100000]", "no coordinate system"),
        ("544004,5217551 [EPSG:5703]", "not a coordinate system of a map"),
    ],
)
def test_a_point_that_does_not_fit_its_crs_is_refused(text, message):
    with pytest.raises(InputError, match=message):
        parse_position(text)
