from qsarenv.core.values.packages import how_to_install


def test_on_macos_the_fix_is_the_current_qgis(tmp_path):
    advice = how_to_install("geopandas", "darwin", str(tmp_path))
    assert "Install the current QGIS" in advice
    assert "pip" not in advice
    assert "python3" not in advice
