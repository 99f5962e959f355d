"""Missions around one dusk. At the maps' IPP on 2027-01-15, PyEphem gives SUNSET, DUSK and the next DAWN."""

from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

from qsarenv.core import Mission

ZONE = ZoneInfo("Europe/Vaduz")
SUNSET = datetime(2027, 1, 15, 16, 59, tzinfo=ZONE)
DUSK = datetime(2027, 1, 15, 17, 33, tzinfo=ZONE)
DAWN = datetime(2027, 1, 16, 7, 29, tzinfo=ZONE)


def before_dusk(minutes, **settings):
    """A mission with a colour camera, unless the settings name another, that starts so long before dusk."""
    usual = {} if settings.keys() & {"team", "aircraft"} else {"camera": "M3T-wide"}
    return Mission(start=DUSK - timedelta(minutes=minutes), **usual | settings)
