# The development environment. scripts/in-env makes it on first use, outside the checkout.
name: qsarenv
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.12
  - qgis=3.44
  - numpy
  - scipy
  - shapely>=2
  - geopandas>=1
  - pyogrio
  - rasterio
  - osmnx>=2
  - matplotlib-base
  - distributed
  - gymnasium>=1
  - ffmpeg
  - pytest
  - hypothesis
  - ruff=0.16
  - mypy=1.20
  - setuptools>=77
  - pip
  - pip:
      - pytest-qgis>=5,<6
      - pytest-xdist>=3,<4
      - import-linter>=2,<3
      - pymavlink>=2.4,<3
      - pyulog>=1.1,<2
      - fitdecode>=0.10,<1
      - bandit>=1.8,<2
