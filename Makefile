# Needs Python 3.11 to 3.14, and make. Everything is installed into .venv.
PYTHON ?= python3
VENV ?= .venv
CLIENTS ?= .venv-clients
BIN := $(VENV)/$(if $(filter Windows_NT,$(OS)),Scripts,bin)
KERNELS := $(wildcard $(addprefix server/rushlight/engine/kernels/,build.py src/*.[ch] src/*/*.[ch]))
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint constraints.txt
# One more than CI has cores, since many tests wait for a server or a folder.
WORKERS := -n 3 --dist loadfile
# Named, so that each worker need not import every other test.
SYSTEM_TESTS = $(shell grep -rl --include='test_*.py' mark.system tests)

.PHONY: help run install lint test test-system test-clients

help:
	@echo 'make run MODEL=granite-4.0-350m   set up, show the plan, ask, and serve'
	@echo '    YES=1 consents without a terminal; DOCS=folder answers from it; ARGS=... goes to `rushlight serve`'
	@echo 'make install                      only set up: the command is then $(BIN)/rushlight'
	@echo 'make test                         lint and test; downloads two small models the first time'
	@echo 'make test-system                  the page, the wheel and deploy/; needs Chromium, nginx and npm'
	@echo 'make test-clients                 real clients against a real model; needs Node.js'

run: install
	@exec $(BIN)/rushlight serve $(if $(MODEL),"$$MODEL") $(if $(DOCS),--docs "$$DOCS") $(if $(filter 1 yes true,$(YES)),--yes) $(ARGS)

install: $(VENV)/installed

lint: $(VENV)/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/python -m rushlight.engine.kernels.build

test: lint
	$(BIN)/pytest $(WORKERS) -m 'not system' $(ARGS)

test-system: $(VENV)/installed-dev tests/web/node_modules/installed
	$(BIN)/pytest $(WORKERS) -m system -o 'testpaths=$(SYSTEM_TESTS)' $(ARGS)

test-clients: install $(CLIENTS)/installed
	RUSHLIGHT_COMMAND=$(abspath $(BIN))/rushlight $(CLIENTS)/bin/pytest tests/clients $(ARGS)

tests/web/node_modules/installed: tests/web/package.json
	cd tests/web && npm install --no-package-lock --no-audit --no-fund
	@touch $@

$(CLIENTS)/installed: tests/clients/requirements.txt tests/clients/package.json
	$(PYTHON) -m venv $(CLIENTS)
	$(CLIENTS)/bin/python -m pip install --quiet --disable-pip-version-check -r tests/clients/requirements.txt
	cd tests/clients && npm install --no-package-lock --no-audit --no-fund
	@touch $@

$(VENV)/pyvenv.cfg:
	@$(PYTHON) -c 'import sys; (3, 11) <= sys.version_info < (3, 15) or sys.exit("onnxruntime needs Python 3.11 to 3.14. Name one with PYTHON=...")'
	$(PYTHON) -m venv $(VENV)

$(VENV)/installed: $(VENV)/pyvenv.cfg pyproject.toml constraints.txt $(KERNELS)
	@echo 'Installing into $(VENV); the first time takes about a minute.' >&2
	@$(INSTALL) --editable '.[ocr]'
	@touch $@

$(VENV)/installed-dev: $(VENV)/pyvenv.cfg pyproject.toml constraints.txt $(KERNELS)
	@echo 'Installing into $(VENV), with the test tools; the first time takes about a minute.' >&2
	@$(INSTALL) --editable '.[dev]'
	@touch $@ $(VENV)/installed
