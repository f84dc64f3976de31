PYTHON ?= python3
VENV ?= .venv
UV := $(shell command -v uv || echo .uv/bin/uv)
RUN = UV_PROJECT_ENVIRONMENT=$(VENV) $(UV) run --no-sync
LAVA = lava-nc==0.10.0 asteval==0.9.33 networkx==2.8.7
BARE = --quiet --no-compile --no-deps --ignore-requires-python

.PHONY: demo test bounds proofs lint bench constraints

demo: $(VENV)/.installed
	$(RUN) lavasp run

test: $(VENV)/.installed
	OPENBLAS_NUM_THREADS=1 $(RUN) pytest --numprocesses auto --maxprocesses 4 --dist loadfile $(ARGS)

# The tests that feed kernels odd input, with every index checked. numba's cache does not tell the two builds apart.
bounds: export NUMBA_BOUNDSCHECK = 1
bounds: export NUMBA_CACHE_DIR = $(CURDIR)/.bounds_cache
bounds: ARGS = $(patsubst %,tests/test_%.py,engine fuzz properties limits pca spiking_classifier stdp_classifier)
bounds: test

# Each export, run in other people's programs. Some of them are GPL, so they get an environment of their own.
# Nengo's pytest plugin does not load in today's pytest.
proofs: .venv-proofs/.installed .venv-lava/.installed
	LAVA_PYTHON=$(CURDIR)/.venv-lava/bin/python .venv-proofs/bin/python -m pytest -p no:nengo --disable-warnings proofs $(ARGS)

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

# With pip, which unlike uv heeds a machine's own source for the CPU build of PyTorch.
.venv-proofs/.installed: pyproject.toml proofs/requirements.txt proofs/requirements-no-deps.txt
	$(PYTHON) -m venv .venv-proofs
	.venv-proofs/bin/pip install --quiet --no-compile -r proofs/requirements.txt -e .
	.venv-proofs/bin/pip install $(BARE) $(LAVA) -r proofs/requirements-no-deps.txt
	touch $@

# Nothing but Lava and what it needs, to run bundles in.
.venv-lava/.installed:
	$(PYTHON) -m venv .venv-lava
	.venv-lava/bin/pip install --quiet --no-compile "numpy<2" scipy
	.venv-lava/bin/pip install $(BARE) $(LAVA)
	touch $@

.uv/bin/uv:
	$(PYTHON) -m venv .uv
	.uv/bin/pip install --quiet uv
