# Every target runs in the environment of environment.yml, which scripts/in-env makes on first use.
RUN := scripts/in-env
HEADLESS := QT_QPA_PLATFORM=offscreen $(RUN)
PYTEST := $(HEADLESS) pytest --numprocesses=auto --maxprocesses=4 --dist=worksteal
DEMO := build/demo
NOT_IN_STOCK_QGIS := rasterio,osmnx

.PHONY: demo test test-quick test-desktop test-oldest bench qgis zip check-zip reference lint format pictures models translation

demo:
	@$(HEADLESS) python scripts/demo.py $(DEMO)

# The algorithms run twice: the second time without the packages that QGIS's installer lacks.
test:
	$(PYTEST) $(ARGS)
	$(if $(ARGS),,QSARENV_TEST_BLOCK=$(NOT_IN_STOCK_QGIS) $(PYTEST) tests/processing_provider)
	$(if $(ARGS),,$(MAKE) test-desktop)

# The first case of each test that is not marked slow.
test-quick:
	$(PYTEST) --quick $(ARGS)

test-desktop:
	$(RUN) scripts/test-desktop

test-oldest: export QSARENV_ENVIRONMENT := .ci/qgis-3.40.yml
test-oldest:
	QSARENV_TEST_BLOCK=$(NOT_IN_STOCK_QGIS) $(PYTEST) tests/processing_provider $(ARGS)
	$(MAKE) test-desktop

# The targets are set for an extract of Andorra. Without it, the sample stands in.
ANDORRA ?= $(wildcard $(or $(QSARENV_TEST_DATA),../shared/data)/osm/andorra.osm.pbf)
DEM ?= $(wildcard $(or $(QSARENV_TEST_DATA),../shared/data)/dem/N42E001.hgt.zip)
bench:
	@$(HEADLESS) python scripts/bench.py $(ANDORRA) $(if $(ANDORRA),$(DEM))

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

# What plugins.qgis.org runs on an upload.
check-zip:
	$(RUN) bash -ec 'folder=$$(mktemp -d); python -m zipfile -e "$$(python scripts/make_zip.py $$folder)" $$folder; \
	  bandit --quiet --ignore-nosec --recursive $$folder/qsarenv; rm -r $$folder'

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
