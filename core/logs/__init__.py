"""This package reads recordings of flights and walks, with a reader for each format, and cleans them.

`reading` tells a file's format and calls its reader, which returns the values of `recordings`:

    ardupilot, px4, tlog, garmin   autopilots' and Garmin's logs, through `optional_packages`
    subtitles, photos              what a drone's camera writes
    gpx, kml, geojson              tracks and lines, and CalTopo's export
    tabular                        apps' tables of fixes and Litchi's missions, by `tabular_columns`
    mavlink, wpml                  the missions of QGroundControl, Mission Planner and DJI

The readers share `dates`, `telemetry` and `missions`. Then `recordings_to_layer` makes the path layer, by way of
`recorded_plans`, `cleaning` and `trimming`. `discharges` measures what the flights took from their batteries.
"""
