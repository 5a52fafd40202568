# Every target sets up what it needs, given only Python 3.15+ and make.
PYTHON ?= python3
UV := .uv/bin/uv
RUN := $(UV) run --locked
BENCH := env -u OPENBLAS_CORETYPE -u OPENBLAS_L2_SIZE $(RUN) --group bench python -m benchmarks

.PHONY: demo serve test test-quick lint bench image

demo: $(UV)
	$(RUN) --no-dev fscore demo

serve: $(UV)
	$(RUN) --no-dev fscore serve

test: $(UV)
	OMP_NUM_THREADS=1 $(RUN) pytest -n 2 --dist loadgroup

test-quick: $(UV)
	OMP_NUM_THREADS=1 $(RUN) pytest -n 2 -m "not slow"

lint: $(UV)
	$(RUN) ruff check .
	$(RUN) ruff format --check .
	$(RUN) mypy
	$(RUN) lint-imports

# DATA is the folder of benchmark tables that docs/explanation/speed.md describes.
bench: $(UV)
	@test -d "$(DATA)" || { echo "Usage: make bench DATA=FOLDER (see docs/explanation/speed.md)"; exit 2; }
	$(BENCH).speed "$(DATA)"
	$(BENCH).overhead "$(DATA)"

# This one also needs root, mmdebstrap, buildah and micromamba. See docs/how-to/deploy.md.
image:
	bash .ci/image

$(UV):
	$(PYTHON) -m venv .uv
	.uv/bin/pip install --quiet "uv>=0.14,<0.15"
