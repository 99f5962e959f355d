"""A phone's ping is spread over its radius, however it is given, and a clue has one chance."""

from pathlib import Path

import geopandas as gpd
import numpy as np
import pytest
import shapely

from qsarenv.core import (
    SAMPLE_OSM,
    Hypothesis,
    InputError,
    build_scenario,
    load_scenario,
    update_scenario,
)
from qsarenv.core.geo.positions import parse_ping
from qsarenv.core.values.feedback import SILENT
from support.maps import X, Y

AWKWARD = Path(__file__).parents[2] / "support" / "awkward"
AML, LINE = (row.split("\t")[0] for row in (AWKWARD / "positions.tsv").read_text().splitlines()[1:])


def built(**case):
    """On even ground, for a subject whose distance is log-normal with quartiles of 100, 200 and 400 m."""
    case |= {"subject": "dementia", "radii_km": (0.1, 0.2, 0.4, 1.085), "model": "calibrated", "size": "xlarge"}
    return build_scenario("47.11, 9.58", use_osm=False, feedback=SILENT, **case)


@pytest.mark.parametrize(
    ("text", "radius_m"),
    [
        (AML, 1200),
        (LINE, 1200),
        (f"SMS from the handset: {AML};si=234302543446355;ei=356708041746734;mcc=234;mnc=30", 1200),
        ('A"ML=2;en=112;et=1749907200;lo=47.11000,9.58000,14.7;lt=6;lc=68;lz=1300.5,3.0;ls=W', 14.7),
        ('A"ML=1;lt=+47.11000;lg=+009.58000;rd=N;pm=C', None),
        ("47.11, 9.58 ±1,200 m", 1200),
        ("47.11, 9.58 radius 1,2 km", 1200),
        ("Lat 47.11 Lon 9.58 COF 90% UNC 1000 ft", 304.8),
        ("geo:47.11,9.58;u=1200", 1200),
        ("47.11, 9.58", None),
    ],
)
def test_a_text_gives_its_position_and_radius(text, radius_m):
    position, read_m = parse_ping(text, SILENT)
    assert (position.lat, position.lon, read_m) == pytest.approx((47.11, 9.58, radius_m))


@pytest.mark.parametrize("text", ['A"ML=1;lt=+00.00000;lg=+000.00000;rd=N;pm=N', 'A"ML=1;lt=+47.11', 'A"ML=2;en=112'])
def test_a_message_without_a_position_is_refused(text):
    with pytest.raises(InputError, match="holds no position"):
        parse_ping(text, SILENT)


@pytest.mark.parametrize("text", [AML, LINE])
def test_why_says_the_position_and_its_radius(qsarenv, steg, text):
    qsarenv("why", steg, text)
    assert "47.11000° N, 9.58000° E comes with an uncertainty of 1,200 m" in qsarenv.log


def test_the_map_is_that_of_persons_who_start_anywhere_in_the_circle():
    scenario = built(clue=AML, clue_confidence=1)
    rng = np.random.default_rng(0)
    starts, walks = np.exp(2j * np.pi * rng.random((2, 400_000)))
    ends_m = np.abs(starts * 1200 * np.sqrt(rng.random(400_000)) + walks * rng.lognormal(np.log(200), 1.028, 400_000))
    away_m = scenario.grid.distances_m((X, Y))
    assert scenario.radius_m == pytest.approx(1200 + 1085, abs=2)
    for ring_m in (300, 800, 1200, 1600, 2200):
        assert scenario.probability[away_m < ring_m].sum() == pytest.approx(np.mean(ends_m < ring_m), abs=0.005)


@pytest.mark.parametrize(
    "table",
    [
        (AWKWARD / "pings.csv").read_text(),
        "Latitude;Longitude;Accuracy (km)\n47,11;9,58;1,2\n",
        "lat,lon,Uncertainty\n47.11,9.58,1200 m\n",
        "lat,lon,radius_ft\n47.11,9.58,3937\n",
        f"name\tposition\nphone\t{AML}\n",
    ],
)
def test_a_table_gives_the_radius(tmp_path, table):
    (tmp_path / "pings.csv").write_text(table)
    assert built(clues=tmp_path / "pings.csv").case.hypotheses[0].radius_m == pytest.approx(1200, abs=0.1)


@pytest.mark.parametrize("cell", ["-5", "wide", "1.200", "900 km"])
def test_a_radius_that_cannot_be_trusted_is_refused_with_its_line(tmp_path, cell):
    (tmp_path / "pings.csv").write_text(f"lat,lon,radius_m\n47.11,9.58,{cell}\n")
    with pytest.raises(InputError, match=r"[Ll]ine 2"):
        built(clues=tmp_path / "pings.csv")


@pytest.mark.slow
def test_a_ping_is_the_same_from_a_layer_and_from_the_maps_own():
    typed = built(clue=LINE)
    layer = gpd.GeoDataFrame({"accuracy": [1200.0]}, geometry=[shapely.Point(9.58, 47.11)], crs=4326)
    for clues in (layer, typed.hypotheses(), Hypothesis(AML, is_clue=True)):
        assert built(clues=clues).probability == pytest.approx(typed.probability, rel=1e-4, abs=1e-12)
    assert typed.hypotheses()["label"].tolist() == ["Clue 1: 50%, within 1,200 m"]


@pytest.mark.slow
def test_a_ping_is_stored_and_remade_with_the_map(qsarenv, tmp_path):
    build = ("build", "--ipp", "47.11,9.58", "--osm", SAMPLE_OSM, "--subject", "dementia", "--size", "small")
    qsarenv(*build, "--clue", AML, "--out", tmp_path / "first")
    first = load_scenario(tmp_path / "first", feedback=SILENT)
    later = update_scenario(first, hours_missing=9, feedback=SILENT)
    assert later.case.hypotheses[0].radius_m == 1200
    assert later.probability == pytest.approx(first.probability)
    qsarenv("why", tmp_path / "first", "47.112, 9.58")


def test_chances_that_add_up_to_more_than_all_are_scaled_alike_everywhere():
    clues = [Hypothesis("47.112, 9.58", 0.9, is_clue=True), Hypothesis("47.108, 9.58", is_clue=True)]
    scenario = built(clues=clues)
    assert scenario.case.shares == pytest.approx([0.9 / 1.4, 0.5 / 1.4])
    assert scenario.hypotheses()["label"].tolist() == ["Clue 1: 64%", "Clue 2: 36%"]
