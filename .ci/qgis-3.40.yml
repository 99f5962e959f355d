# The oldest QGIS that the plugin supports, with only the packages of its Windows installer.
name: qsarenv-oldest
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.11
  - qgis=3.40
  - numpy=1.26
  - scipy
  - shapely=2.0
  - geopandas-base>=1
  - pyogrio
  - pyproj
  - matplotlib-base
  - pytest
  - hypothesis
  - xorg-xvfb-server
  - pip
  - pip:
      - pytest-qgis>=5,<6
      - pytest-xdist>=3,<4
