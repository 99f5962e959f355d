"""The planner `optimised` drafts routes on a lattice and on a raster, moves them freely, and straightens them.

`search` outlines it. `drafting` runs the `annealing` on lattices, and `rerouting` runs the `beam` on a `raster`.
A drone's sorties get `sectors` there. `polishing` follows the `gradient` after `untangling` and `shortening`, in
the `moves` that are allowed, and `candidates` chooses among the finished plans.
"""
