# Each target sets up what it needs in .venv. Needs Python 3.11+, a C compiler and make.
PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
# WITH=neural adds PyTorch, which may be gigabytes. Without it, what needs it is not checked.
WITH ?=
TOOLS := $(addprefix $(VENV)/.tools-,dev $(WITH))
SOURCES := pyproject.toml setup.py $(shell find semiparse -name '*.pyx' -o -name '*.px[di]')

.PHONY: demo test contrib lint bench reference

demo: $(VENV)/.installed
	$(BIN)/semiparse demo

test: $(VENV)/.installed $(TOOLS)
	$(BIN)/pytest

# They go beside the environment's own packages, so that only these tests find them.
contrib: $(VENV)/.installed $(TOOLS)
	rm -rf $(VENV)/contrib
	$(BIN)/pip install --quiet --disable-pip-version-check --no-deps --target $(VENV)/contrib \
	  $(dir $(wildcard contrib/*/pyproject.toml))
	PYTHONPATH=$(abspath $(VENV))/contrib $(BIN)/pytest contrib

lint: $(VENV)/.installed $(TOOLS)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy $$($(BIN)/pip show --quiet torch 2>/dev/null || echo --exclude plugins/neural)
	$(BIN)/lint-imports

# This takes hours. BENCHMARKS="arc sweep" runs only some parts, and BENCHMARKS=--list lists them.
bench: $(VENV)/.installed $(TOOLS)
	$(BIN)/python benchmarks/run.py $(BENCHMARKS)

reference: $(VENV)/.installed
	$(BIN)/python docs/reference.py

$(BIN)/pip:
	$(PYTHON) -m venv $(VENV)

$(VENV)/.installed: $(SOURCES) | $(BIN)/pip
	$(BIN)/pip install --quiet --disable-pip-version-check --editable .
	touch $@

$(VENV)/.tools-%: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --disable-pip-version-check $$($(BIN)/python -c \
	  "import tomllib; print(*tomllib.load(open('pyproject.toml', 'rb'))['dependency-groups']['$*'])")
	touch $@
