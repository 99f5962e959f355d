"""Team tables and layers, as users save them."""

import geopandas as gpd
import pandas as pd
import pytest
import shapely

from qsarenv.core import InputError, Mission, read_team
from qsarenv.core.flight.resource import team_of


def table(tmp_path, text, encoding="utf-8"):
    file = tmp_path / "team.csv"
    file.write_text(text, encoding=encoding)
    return file


def test_a_spreadsheets_table_reads_like_a_clean_one(tmp_path):
    text = (
        "Name;Kind;Altitude (m);Speed (m/s);Budget km;Batteries;Notes\nKäuzchen;Drone;60,5;7;1,5;2;new\nB;Foot;;;;;\n"
    )
    drone, walker = read_team(table(tmp_path, text, "cp1252"))
    assert drone == {"name": "Käuzchen", "altitude_m": 60.5, "speed_mps": 7, "budget_m": 1500, "sorties": 2}
    assert walker["camera"].is_on_foot


def test_teams_on_foot_and_dogs_stand_beside_the_drones(tmp_path):
    text = "Name,Kind,Callsign,Channel,Searchers,Sweep width (m)\n"
    text += "Kite,,Air 1,07,,\nAlpha,foot,,155.160,4,\nRex,Dog,K9,,,95"
    team = team_of(Mission(team=read_team(table(tmp_path, text))))
    assert [(each.kind, each.call_sign, each.radio_channel) for each in team] == [
        ("drone", "Air 1", "07"),
        ("foot", None, "155.160"),
        ("dog", "K9", None),
    ]
    assert [each.team_width_m for each in team[1:]] == [4 * 64, 95]


def test_a_layers_points_are_the_launch_points_and_its_files_are_found_beside_it(tmp_path):
    (tmp_path / "ours.csv").write_text("name,battery_min,climb_mps,descent_mps\nQuad,25,4,3\n")
    cells = {"name": ["A", "B"], "aircraft": ["ours.csv|Quad", None], "batteries": [2, None], "battery_min": [None, 9]}
    layer = gpd.GeoDataFrame(cells, geometry=[shapely.Point(9.58, 47.11), None], crs=4326).to_crs(2056)
    for name in ("team.gpkg", "team.shp"):
        layer.to_file(tmp_path / name)
        first, second = read_team(tmp_path / name)
        assert (first["launch"].lat, first["launch"].lon) == pytest.approx((47.11, 9.58), abs=1e-6)
        assert (first["aircraft"].climb_mps, first["sorties"]) == (4, 2)
        assert second == {"name": "B", "battery_min": 9}
    assert read_team(pd.DataFrame({"speed_mps": [3]})) == [{"name": "1", "speed_mps": 3}]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("name,altitude\nA,60", "column “altitude”.*Did you mean altitude_m"),
        ("name,speed_mps\nA,fast", "line 2: “fast” under “speed_mps” is not a number"),
        ("name,batteries\nA,1.5", "“A” in the team: The number of sorties"),
        ("name,batteries,sorties\nA,1,2", "batteries and of sorties differ"),
        ("name,speed_mps\nA,5\na,6", "Two rows of the team are called “a”"),
        ("name,aircraft,speed_mps\nA,M3T,40", "“A” in the team: The M3T flies at most 21"),
        ("name,aircraft\nA,M9", "“A” in the team: There is no aircraft “M9”"),
        ("name,kind,altitude_m\nA,foot,80", "on foot has no altitude_m"),
        ("name,kind\nA,boat", "kind"),
        ("name,kind\nRex,dog", "“Rex” in the team: A dog's sweep width"),
        ("name,searchers\nKite,3", "A drone has no searchers"),
        ("name,kind,searchers\nA,foot,0", "number of searchers"),
        (f"name,call_sign\nA,{'x' * 41}", "call sign must be text of up to 40 letters"),
        ("name,lat\nA,47", "both lat and lon"),
        ("name,speed_mps\n", "0 rows"),
    ],
)
def test_a_bad_table_is_refused_with_its_cause(tmp_path, text, message):
    with pytest.raises(InputError, match=message) as caught:
        read_team(table(tmp_path, text))
    assert caught.value.parameter == "team"
