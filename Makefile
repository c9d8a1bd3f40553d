PYTHON ?= python3
BIN := .venv/bin

.PHONY: run test lint setup pins

run: setup
	$(BIN)/trigpoint serve --demo $(OPTIONS)

test: setup
	$(BIN)/pytest -n auto --maxprocesses 4 --dist loadfile $(OPTIONS)

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/lint-imports
	TRIGPOINT_HOME=.venv/lint-home $(BIN)/mypy
	TRIGPOINT_HOME=.venv/lint-home $(BIN)/trigpoint makemigrations --check --dry-run

setup: .venv/installed

.venv/installed: requirements.txt pyproject.toml
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Trigpoint needs Python 3.11 or later. Name one with PYTHON=...")'
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	@echo "Installing the dependencies. The first time, this takes a few minutes."
	$(BIN)/pip install --quiet --disable-pip-version-check -r requirements.txt -e .
	touch $@

# Rewrites requirements.txt from pyproject.toml, keeping the pins that still fit. It needs uv.
pins:
	uv pip compile --quiet --universal --all-extras --no-header --no-annotate --python-version 3.11 pyproject.toml -o requirements.txt
