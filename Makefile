# A thin front on the rrbayes command. Every target sets up what it needs.
PYTHON ?= python3

# The environment of environment.yml is used when it is active; otherwise .venv.
ifneq ($(and $(CONDA_PREFIX),$(shell test -x "$(CONDA_PREFIX)/bin/rrbayes" && echo yes)),)
BIN := $(CONDA_PREFIX)/bin
else
BIN := $(CURDIR)/.venv/bin
SETUP := .venv/installed
endif
export PATH := $(BIN):$(PATH)

option = $(if $(2),--$(1) "$(2)")

.PHONY: book test test-slow lint lab bench setup lock

book: $(SETUP)
	@"$(BIN)/rrbayes" book $(call option,out,$(OUT)) $(call option,replicates,$(REPLICATES)) \
		$(call option,seed,$(SEED)) $(call option,method,$(METHOD)) $(call option,scheduler,$(SCHEDULER)) \
		$(if $(SOLUTIONS),--solutions="$(SOLUTIONS)")

test: $(SETUP)
	"$(BIN)/python" -m pytest --numprocesses 2 --dist loadfile -m "not slow"

test-slow: $(SETUP)
	"$(BIN)/python" -m pytest --numprocesses 2 --dist loadfile -m slow

lint: $(SETUP)
	"$(BIN)/ruff" check .
	"$(BIN)/ruff" format --check .
	"$(BIN)/python" -m mypy
	"$(BIN)/lint-imports" --no-cache

lab: $(SETUP)
	"$(BIN)/rrbayes" notebooks --refresh my-notebooks
	"$(BIN)/python" -m jupyterlab --allow-root my-notebooks

bench: $(SETUP)
	"$(BIN)/python" tests/benchmarks/run.py $(ONLY)

setup: $(SETUP)

lock: $(SETUP)
	"$(BIN)/uv" pip compile --quiet --universal --upgrade --python-version $(shell cat .python-version) --all-extras --no-annotate \
		--custom-compile-command "make lock" pyproject.toml --output-file requirements.lock

.venv/installed: requirements.lock pyproject.toml .python-version
	$(PYTHON) bootstrap.py
	@touch $@
