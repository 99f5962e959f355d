"""The SAREnv paper's Listing 2: a map in the authors' model and format. Without `osm`, its data is downloaded."""

from qsarenv.core import SAMPLE_OSM, build_scenario, save_scenario

scenario = build_scenario(
    (47.11, 9.58),  # the latitude comes first
    osm=SAMPLE_OSM,
    size="medium",
    climate="temperate",
    terrain="mountainous",
    cell_m=30,
    model="paper",
    tags="sarenv",
)
save_scenario(scenario, "sarenv_dataset/1", format="sarenv")
