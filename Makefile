PYTHON ?= python3
VENV ?= .venv
UV := $(shell command -v uv || echo .uv/bin/uv)
RUN = UV_PROJECT_ENVIRONMENT=$(VENV) $(UV) run --no-sync

.PHONY: demo test lint bench constraints

demo: $(VENV)/.installed
	$(RUN) lavasp run

test: $(VENV)/.installed
	$(RUN) pytest $(ARGS)

lint: $(VENV)/.installed
	$(RUN) ruff check .
	$(RUN) ruff format --check .
	$(RUN) mypy

# The peers hold numba back, so they get an environment of their own.
bench: .venv-bench/.installed
	UV_PROJECT_ENVIRONMENT=.venv-bench $(UV) run --no-sync python -m benchmarks $(ARGS)

constraints: | $(UV)
	$(UV) pip compile pyproject.toml --group dev --universal --python-version 3.10 --upgrade \
		--no-header --no-annotate --quiet -o constraints.txt

$(VENV)/.installed: pyproject.toml constraints.txt | $(UV)
	$(UV) venv --quiet --allow-existing --python $(PYTHON) $(VENV)
	$(UV) pip install --quiet --python $(VENV) -c constraints.txt -e . --group dev
	touch $@

.venv-bench/.installed: pyproject.toml | $(UV)
	$(UV) venv --quiet --allow-existing --python $(PYTHON) .venv-bench
	$(UV) pip install --quiet --python .venv-bench -e . --group bench
	touch $@

.uv/bin/uv:
	$(PYTHON) -m venv .uv
	.uv/bin/pip install --quiet uv
