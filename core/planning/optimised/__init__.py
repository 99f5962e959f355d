"""The planner `optimised`: routes annealed on a lattice, then moved freely, then straightened."""
