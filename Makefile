PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test oldest bench rates fuzz

demo: .venv/.base
	$(BIN)/xent entropy examples/meals.csv
	@echo
	$(BIN)/xent compare --true 0,1,0 --pred 0.1,0.8,0.1 --pred 0.2,0.5,0.2,0.1
	@echo
	cat examples/pets.csv | $(BIN)/xent xent

test: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/pytest

# The oldest libraries that pyproject.toml allows, and no pandas.
oldest:
	$(PYTHON) -m venv .venv/oldest
	.venv/oldest/bin/pip install --quiet --editable . pytest mpmath \
		$$(sed -n '/^dependencies/,/]/p' pyproject.toml | grep -o '[a-z-]*>=[0-9.]*' | sed 's/>=/==/')
	.venv/oldest/bin/pytest tests/tables/test_without_pandas.py tests/text tests/render/test_output.py

bench: .venv/.bench
	$(BIN)/python -m compileall -q src
	$(BIN)/python benchmarks/run.py $(ARGS)

rates: .venv/.bench
	$(BIN)/python benchmarks/error_rates.py $(ARGS)

fuzz: .venv/.dev
	$(BIN)/python tests/fuzz.py $(ARGS)

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.base: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	$(BIN)/python -m compileall -q src
	@touch $@

.venv/.dev .venv/.bench: .venv/.%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.[$*]'
	$(BIN)/python -m compileall -q src
	@touch $@
