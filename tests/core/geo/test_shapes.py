"""Shapes that GEOS gets wrong."""

import shapely

from qsarenv.core.geo.shapes import mitred

# A part of a drone's own area. GEOS 3.14 widens it into a polygon that crosses itself.
RAGGED = shapely.Polygon(
    [
        (385585.5082805923, 4710694.568410384),
        (385018.431046552, 4710735.822631655),
        (385039.7602692303, 4710740.065277833),
        (385072.5891666158, 4710733.535204135),
        (385091.48686685157, 4710784.141149239),
        (385074.79507168906, 4710803.933585938),
        (385052.4902930207, 4710830.381665104),
    ]
)


def test_a_ragged_outline_is_widened_into_a_valid_polygon():
    widened = mitred(RAGGED, 39, limit=1.2)
    assert widened.is_valid
    assert widened.covers(RAGGED.buffer(38.9))
