PYTHON ?= python3
VENV ?= .venv
# The tests mostly wait for other processes, so they gain from more workers than cores.
WORKERS ?= 4

BIN := $(VENV)/bin
# In the default editable mode, a script that lies beside a clone named mavenscan imports the folder.
INSTALL := $(BIN)/pip install --quiet --disable-pip-version-check --config-settings editable_mode=compat

.PHONY: demo scan stack quick test lint

demo: $(VENV)/.installed
	@$(BIN)/python -m mavenscan.sample.demo

# The shell reads TARGET and REPO from the environment, so quotes and spaces in them are safe.
scan: $(VENV)/.installed
	@test -n "$$TARGET" || { echo "usage: make scan TARGET=org.apache.commons [REPO=URL]" >&2; exit 2; }
	@$(BIN)/mavenscan crawl deepscan -a "path=$$TARGET" $${REPO:+-a "repo=$$REPO"}
	@$(BIN)/mavenscan status

stack: $(VENV)/.installed-temporal
	@$(BIN)/python -m mavenscan.temporal.stack $(OPTIONS)

quick: $(VENV)/.installed-test
	$(BIN)/pytest -n auto --quick -q -r fE

test: $(VENV)/.installed-test
	$(BIN)/pytest -n $(WORKERS)

lint: $(VENV)/.installed-dev
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

$(BIN)/pip:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.installed: pyproject.toml | $(BIN)/pip
	$(INSTALL) --editable .
	@touch $@

$(VENV)/.installed-%: pyproject.toml | $(BIN)/pip
	$(INSTALL) --editable '.[$*]'
	@touch $@
