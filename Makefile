# Each target does all of its own set-up, in .venv. ARGS passes arguments on: make crawl ARGS="-a years=2018"
PYTHON ?= python3
BIN := .venv/bin

.PHONY: crawl demo test lint

crawl: .venv/.core
	$(BIN)/scrapy crawl moluch $(ARGS)

demo: .venv/.core
	$(BIN)/scrapy demo $(ARGS)

test: .venv/.dev
	$(BIN)/pytest -n 3 $(ARGS)

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.core: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --disable-pip-version-check -e .
	@touch $@

.venv/.%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --disable-pip-version-check -e ".[$*]"
	@touch $@ .venv/.core
