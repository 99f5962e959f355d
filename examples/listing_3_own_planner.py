"""The SAREnv paper's Listing 3: a planner written for the authors' library, against greedy, on a whole dataset.

Run listing_2_dataset.py first, or name a dataset of yours.
"""

from shapely import LineString
from shapely.affinity import rotate

from qsarenv.core import run_benchmark, sarenv_planner


def straight_lines(center_x: float, center_y: float, max_radius: float, num_drones: int) -> list[LineString]:
    centre = (center_x, center_y)
    east = LineString([centre, (center_x + max_radius, center_y)])
    return [rotate(east, 360 * drone / num_drones, origin=centre) for drone in range(num_drones)]


benchmark = run_benchmark(
    "sarenv_dataset",
    {"CustomLine": sarenv_planner(straight_lines), "Greedy": "greedy"},
    budgets_km=[20],  # for each drone
    drones=[5],
    sizes=["small", "medium"],
    out="results",
)
metrics, time_series = benchmark.results, benchmark.timelines
print(metrics[["size", "planner", "probability"]], time_series.tail(), sep="\n")
