"""The SAREnv paper's Listing 1: the baselines on one map. Run listing_2_dataset.py first, or name a folder of yours."""

from matplotlib import pyplot

from qsarenv.core import plot_benchmark, run_benchmark

benchmark = run_benchmark("sarenv_dataset/1", sizes=["medium"], drones=[10], persons=100)

print(benchmark.means().to_string())
plot_benchmark(benchmark)
pyplot.savefig("baselines.png")
