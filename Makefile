# Each target does all of its own set-up, in .venv. ARGS passes arguments on: make crawl ARGS="-a years=2018"
PYTHON ?= python3
# A spider's name, or its file.
SPIDER := moluch
BIN := .venv/bin
PIP_INSTALL := pip install --quiet --disable-pip-version-check

.PHONY: browse crawl demo doctor serve test test-quick lint bench record test-lowest check-platforms

crawl: .venv/.core
	$(BIN)/scrapy $(if $(filter %.py,$(SPIDER)),runspider,crawl) $(SPIDER) $(ARGS)

browse: .venv/.core
	$(BIN)/scrapy browse $(ARGS)

demo: .venv/.core
	$(BIN)/scrapy demo $(ARGS)

doctor: .venv/.core
	$(BIN)/scrapy doctor $(if $(filter command line,$(origin SPIDER)),$(SPIDER)) $(ARGS)

serve: .venv/.all
	$(BIN)/scrapy serve $(ARGS)

test: .venv/.dev
	$(BIN)/pytest -n 3 --dist worksteal $(ARGS)

# For use while working. tests/conftest.py says which tests are slow.
test-quick: .venv/.dev
	$(BIN)/pytest -n 2 --dist worksteal -m "not slow" $(ARGS)

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/deptry moluch_crawler

bench: .venv/.bench
	$(BIN)/python -m benchmarks.compare_peers $(ARGS)

# Builds the Next.js journal and records its answers for the tests. It needs Node.
record: .venv/.dev
	$(BIN)/python -m tests.nextjs.record

check-platforms: .venv/.dev
	$(BIN)/python -m $(PIP_INSTALL) uv
	bash .ci/check-platforms

# The tests, with each direct dependency at its lower bound.
test-lowest:
	$(PYTHON) -m venv --clear .venv-lowest
	.venv-lowest/bin/python -m $(PIP_INSTALL) uv
	.venv-lowest/bin/uv pip install --quiet --python .venv-lowest --resolution lowest-direct -e ".[dev]"
	.venv-lowest/bin/pytest -n 3 --dist worksteal $(ARGS)

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.core: pyproject.toml | $(BIN)/python
	$(BIN)/python -m $(PIP_INSTALL) -e .
	@touch $@

.venv/.bench: benchmarks/requirements.txt .venv/.dev
	$(BIN)/python -m $(PIP_INSTALL) -r $<
	@touch $@

.venv/.%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m $(PIP_INSTALL) -e ".[$*]"
	@touch $@ .venv/.core
