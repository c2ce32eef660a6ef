# Each target sets up what it needs in .venv. Needs Python 3.11+, a C compiler and make.
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
SOURCES := pyproject.toml setup.py $(shell find semiparse -name '*.pyx' -o -name '*.px[di]')

.PHONY: demo test contrib lint bench reference

demo: $(VENV)/.installed
	$(BIN)/semiparse demo

test: $(VENV)/.installed $(VENV)/.tools
	$(BIN)/pytest

# They go beside the environment's own packages, so that only these tests find them.
contrib: $(VENV)/.installed $(VENV)/.tools
	rm -rf $(VENV)/contrib
	$(BIN)/pip install --quiet --disable-pip-version-check --no-deps --target $(VENV)/contrib \
	  $(dir $(wildcard contrib/*/pyproject.toml))
	PYTHONPATH=$(abspath $(VENV))/contrib $(BIN)/pytest contrib

lint: $(VENV)/.installed $(VENV)/.tools
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# This takes about an hour and a half. BENCHMARKS="arcs sweep" runs only some.
BENCHMARKS ?= pcfg parsers tagger valence induction arcs transfer workbench sweep neural
bench: $(VENV)/.installed $(VENV)/.tools
	set -e; for name in $(BENCHMARKS); do \
	  $(BIN)/python benchmarks/$$name.py $$([ $$name != neural ] || echo build/neural); done

reference: $(VENV)/.installed
	$(BIN)/python docs/reference.py

$(BIN)/pip:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.installed: $(SOURCES) | $(BIN)/pip
	$(BIN)/pip install --quiet --disable-pip-version-check --editable .
	touch $@

$(VENV)/.tools: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --disable-pip-version-check $$($(BIN)/python -c \
	  "import tomllib; print(*tomllib.load(open('pyproject.toml', 'rb'))['dependency-groups']['dev'])")
	touch $@
