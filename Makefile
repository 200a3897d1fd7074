PYTHON ?= python3
EXTRAS ?= dev
BIN := .venv/bin
# cython-lint and Snakemake start other programs of the environment by name.
export PATH := $(CURDIR)/$(BIN):$(PATH)
COMPILED := pyproject.toml setup.py $(shell find protsvm -name '*.pyx' -o -name '*.h' -o -name '*.c')

.PHONY: demo test lint wheel benchmarks

demo: .venv/with-base
	$(BIN)/protsvm demo

test: .venv/with-$(EXTRAS)
	$(BIN)/pytest

lint: .venv/with-$(EXTRAS)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/cython-lint protsvm
	$(BIN)/mypy
	$(BIN)/lint-imports

# Builds the wheel from the sdist, and runs its demo in a clean environment outside the checkout.
# It works on a copy of the sources, so that it may run beside the other targets.
wheel:
	rm -rf dist
	folder=$$(mktemp -d) && trap 'rm -rf "$$folder"' EXIT && mkdir "$$folder/source" && \
	    git ls-files -z | tar -c --null -T - | tar -x -C "$$folder/source" && cd "$$folder" && \
	    $(PYTHON) -m venv env && env/bin/pip install --quiet --no-compile build && \
	    env/bin/python -m build --quiet --outdir "$(CURDIR)/dist" source && \
	    env/bin/pip install --quiet --no-compile "$(CURDIR)"/dist/*.whl && env/bin/protsvm demo

benchmarks: .venv/with-dev,esm
	for name in close-families superfamily enzymes scop-1.53; do \
	    $(BIN)/snakemake -s workflows/benchmark/Snakefile --cores 2 \
	        --configfile workflows/benchmark/config/$$name.yaml || exit; done
	$(BIN)/python -m benchmarks

.venv/with-%: $(COMPILED)
	test -d .venv || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --no-compile --editable '.$(if $(filter base,$*),,[$*])'
	touch $@
