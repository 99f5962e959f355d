"""This package tells what flights see, and with what POD.

`sensor` says what a sensor must answer, and `sweeps` gives each flight its own. There are two engines: `disc` works
through `legs` and `disc_hits`, and the cameras of `pinhole` through `views`, `frustum` and `looks`. Both give hits on
`tiles`, from which `detection` tells what is found on the map, and `finds` which sampled persons are.

`darkness` puts one sensor by day and another by night together. `area` is for an assignment on the ground.
For flights that grow, both engines use `pieces`, and the paper's sure disc has `disc_steps`.
"""
