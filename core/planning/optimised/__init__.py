"""The planner `optimised` drafts routes on a lattice and on a raster, moves them freely, and straightens them.

`search` outlines it. `drafting` runs the `annealing` on lattices, and `rerouting` runs the `beam` on a `raster`.
`polishing` follows the `gradient`, and `candidates` chooses among the finished plans.
"""
