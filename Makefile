# Every target runs in the environment of environment.yml, which scripts/in-env makes on first use.
RUN := scripts/in-env
HEADLESS := QT_QPA_PLATFORM=offscreen $(RUN)
# Tests start many processes, so bytecode is always cached. Each process has one core, so its libraries get one thread.
TESTING := PYTHONDONTWRITEBYTECODE= OMP_NUM_THREADS=1
# glibc then keeps freed memory. Otherwise each large array, and each of GDAL's buffers, costs its page faults again.
KEEP_MEMORY := GLIBC_TUNABLES=glibc.malloc.mmap_max=0:glibc.malloc.trim_threshold=500000000
PYTEST := $(TESTING) $(KEEP_MEMORY) $(HEADLESS) pytest --numprocesses=auto --maxprocesses=4 --dist=worksteal
DEMO := build/demo
AS_STOCK_QGIS := QSARENV_TEST_BLOCK=rasterio,osmnx
OLDEST := QSARENV_ENVIRONMENT=.ci/qgis-3.40.yml

.PHONY: test test-quick test-desktop test-oldest test-oldest-algorithms test-oldest-desktop
.PHONY: demo bench bench-dock qgis zip check-zip reference lint format pictures models translation

demo:
	@$(HEADLESS) python scripts/demo.py $(DEMO)

# The second run lacks the packages that QGIS's installer lacks. It has each algorithm once, and the tests of rasters
# and of the installation. The tests of downloads block osmnx themselves.
# The dock's tests use one core. BESIDE names a target for another.
test:
	$(PYTEST) $(ARGS)
	$(if $(ARGS),,$(AS_STOCK_QGIS) $(PYTEST) tests/processing_provider \
	  -k 'writes_its_files or raster or elevation or canopy or photos or installation')
	$(if $(ARGS),,$(MAKE) $(if $(BESIDE),--jobs=2 --output-sync=target) test-desktop $(BESIDE))

# The first case of each test that is not marked slow.
test-quick:
	$(PYTEST) --quick $(ARGS)

test-desktop:
	$(TESTING) $(RUN) scripts/test-desktop

test-oldest: test-oldest-algorithms test-oldest-desktop

test-oldest-algorithms:
	$(OLDEST) $(AS_STOCK_QGIS) $(PYTEST) tests/processing_provider $(ARGS)

test-oldest-desktop:
	$(OLDEST) $(TESTING) $(RUN) scripts/test-desktop

# The targets are set for an extract of Andorra. Without it, the sample stands in.
ANDORRA ?= $(wildcard $(or $(QSARENV_TEST_DATA),../shared/data)/osm/andorra.osm.pbf)
DEM ?= $(wildcard $(or $(QSARENV_TEST_DATA),../shared/data)/dem/N42E001.hgt.zip)
bench:
	@$(HEADLESS) python scripts/bench.py $(ANDORRA) $(if $(ANDORRA),$(DEM))
	@$(if $(EARLIER),$(HEADLESS) python scripts/bench_waits.py $(ANDORRA) $(DEM) $(EARLIER))

bench-dock:
	@SCENARIO=$(SCENARIO) DISPLAY=none $(HEADLESS) bash -c \
	  'QSARENV_PROFILES=$$(mktemp -d) scripts/desktop --code scripts/bench_dock.py'

qgis:
	$(RUN) scripts/desktop $(wildcard $(DEMO)/demo.qgz)

# For an upload: make zip EMAIL=... REPOSITORY=... TRACKER=... HOMEPAGE=...
# Only the command line counts, because many shells set EMAIL to a private address.
typed = '$(if $(filter command line,$(origin $1)),$(subst ','\'',$(value $1)))'
zip:
	@$(RUN) python scripts/make_zip.py --email=$(call typed,EMAIL) --repository=$(call typed,REPOSITORY) \
	  --tracker=$(call typed,TRACKER) --homepage=$(call typed,HOMEPAGE)

lint:
	$(RUN) ruff check .
	$(RUN) ruff format --check .
	$(RUN) bash -c 'cd "$$QSARENV_LINKS" && mypy --config-file qsarenv/pyproject.toml -p qsarenv'
	$(RUN) lint-imports
	$(HEADLESS) python scripts/check_qt6.py

# What plugins.qgis.org runs on an upload: Bandit and detect-secrets.
check-zip:
	$(RUN) bash -ec 'folder=$$(mktemp -d); trap "rm -r $$folder" EXIT; \
	  python scripts/check_zip.py "$$(python scripts/make_zip.py $$folder)"'

reference:
	$(HEADLESS) python scripts/make_reference.py docs/algorithms.md

format:
	$(RUN) ruff check --fix-only --quiet .
	$(RUN) ruff format --quiet .

# Needs xvfb-run.
pictures: demo
	xvfb-run -a -s '-screen 0 1366x768x24' $(RUN) bash -c \
	  'QSARENV_PROFILES=$$(mktemp -d) scripts/desktop --code scripts/pictures.py'

models:
	$(HEADLESS) python scripts/make_models.py

# make translation TO=de writes or updates i18n/qsarenv_de.ts for Qt Linguist, and compiles it.
translation:
	$(RUN) python scripts/translate.py i18n/qsarenv_$(or $(TO),$(error Name the language, as in TO=de)).ts
