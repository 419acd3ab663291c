KERNJOB := target/release/kernjob
VENV := target/venv/bin

.PHONY: demo build test lint setup bench conformance

## Builds kernjob and runs a real job. Installs PoCL if there is no OpenCL device.
demo: build
	$(KERNJOB) devices || { tests/install.sh pocl-opencl-icd && $(KERNJOB) devices; }
	$(KERNJOB) run jobs/saxpy/saxpy.job.toml

build:
	command -v cc >/dev/null || tests/install.sh build-essential
	cargo build --release --locked

## Installs what the tests need, then runs the linters and every test.
test: lint
	cargo test --release --locked --workspace --no-fail-fast
	$(VENV)/python tests/conformance/run.py --sample

lint: setup
	cargo fmt --all --check
	cargo clippy --release --locked --workspace --all-targets -- -D warnings
	$(VENV)/ruff check
	$(VENV)/ruff format --check
	$(VENV)/mypy
	$(VENV)/mypy tests/conformance

setup:
	tests/setup.sh

## Times kernjob beside piglit, PyOpenCL, Kernel Tuner and a bare C host. BENCH="--only large" picks rows.
bench: setup build
	$(VENV)/pip install --quiet --disable-pip-version-check -r tests/bench/requirements-tune.txt
	$(VENV)/python tests/bench/run.py $(BENCH)

## Imports and runs all of piglit's program tests.
conformance: setup build
	$(VENV)/python tests/conformance/run.py
