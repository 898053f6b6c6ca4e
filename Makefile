PYTHON ?= python3
BIN := .venv/bin

.PHONY: run test lint
run: .venv/installed
	$(BIN)/python -m gssl

# The browser tests run apart and in one process: they share a server, whose workers and Chromium keep the cores busy.
# UMAP sets torch's threads to numba's, and more threads than cores make small products very slow.
test: .venv/installed-dev
	OMP_NUM_THREADS=1 NUMBA_NUM_THREADS=1 $(BIN)/python -m pytest -m "not browser" --numprocesses=logical --maxprocesses=4 --dist=worksteal
	$(BIN)/python -m pytest -m browser

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

.venv/installed: requirements.txt constraints.txt pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "gssl needs Python 3.11 or newer: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet -c constraints.txt -e .
	touch $@

.venv/installed-dev: .venv/installed requirements-dev.txt requirements-cluster.txt
	$(BIN)/pip install --quiet -c constraints.txt -r requirements-dev.txt -r requirements-cluster.txt
	touch $@
