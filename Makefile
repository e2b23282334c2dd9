PYTHON ?= python3
BIN := .venv/bin
PIP := $(BIN)/python -m pip install --quiet --disable-pip-version-check --constraint constraints.txt
PYTEST := $(BIN)/python -m pytest --numprocesses auto --maxprocesses 4 --dist worksteal
TIME ?= 1m
SECONDS_EACH ?= 180
RUN := runs/2584-$(shell date +%Y%m%d-%H%M%S)

# Some containers set this. Every process would then compile all that it imports, for seconds.
unexport PYTHONDONTWRITEBYTECODE

# `venv` leaves its python behind if it cannot install pip, and the next try would trust that.
.DELETE_ON_ERROR:
.PHONY: run test lint fuzz fixtures check-wheel check-git

run: .venv/.installed
	@$(BIN)/plyforge train td 2584 --time $(TIME) --out $(RUN).safetensors
	@echo
	@$(BIN)/plyforge eval 2584 $(RUN).safetensors --games 2000
	@echo
	@$(BIN)/plyforge plot $(RUN).safetensors --out $(RUN).png
	@echo
	@echo 'Try next, after `source $(BIN)/activate`:'
	@echo '  plyforge advise 2584 "1 2 0 0/3 8 0 0/21 0 0 0/55 1 0 0" --agent $(RUN).safetensors'
	@echo '  plyforge compare 2584 greedy $(RUN).safetensors'
	@echo '  plyforge train td 2048 --time 5m'
	@echo '  plyforge --help'

# `worksteal` starts the workers far apart, so they seldom compile the same kernel at once. The
# modes that go by a test's id would run one of schemathesis's tests, which all share theirs.
# The second run compiles the kernels for a CPU with no extensions, and checks every index.
# Optimising those checks in full would take far longer.
test: .venv/.installed-dev
	$(PYTEST)
	NUMBA_CPU_NAME=generic NUMBA_BOUNDSCHECK=1 NUMBA_OPT=1 NUMBA_LOOP_VECTORIZE=0 \
		$(PYTEST) -m kernels

lint: .venv/.installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Keeps a fixture of each new form of stored file.
fixtures: .venv/.installed-dev
	PYTHONPATH=tests $(BIN)/python -m promises.add_fixtures

# Each installs Plyforge in a fresh environment, and uses it there.
check-wheel check-git: check-%:
	$(PYTHON) tests/installs/check.py $*

# Every parser in turn, or some: make fuzz TARGETS="sgf fen" SECONDS_EACH=60
fuzz: .venv/.installed
	@$(PIP) --editable '.[fuzz]'
	PYTHONPATH=tests $(BIN)/python -m fuzz.run $(SECONDS_EACH) $(TARGETS)

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(None if sys.version_info >= (3, 11) else \
		"Plyforge needs Python 3.11 or later. Name one: make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv

.venv/.installed: pyproject.toml constraints.txt | $(BIN)/python
	@echo 'Installing Plyforge into .venv ...'
	@$(PIP) --editable .
	@touch $@

.venv/.installed-dev: pyproject.toml constraints.txt | $(BIN)/python
	@echo 'Installing Plyforge and its development tools into .venv ...'
	@$(PIP) --no-compile --editable '.[dev,envs,ray,zero]'
	@touch .venv/.installed $@
