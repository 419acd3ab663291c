KERNJOB := target/release/kernjob
VENV := target/venv/bin

.PHONY: demo build dist test unit e2e test-install lint setup bench sweep conformance fuzz

## Builds kernjob and runs a real job. Installs PoCL if there is no OpenCL device, and Clang if there is none.
demo: build
	$(KERNJOB) devices || { tests/install.sh ocl-icd-libopencl1 pocl-opencl-icd && $(KERNJOB) devices; }
	tests/install-clang.sh
	$(KERNJOB) test jobs/saxpy/saxpy.job.toml

build:
	command -v cc >/dev/null || tests/install.sh build-essential
	cargo build --release --locked

## Writes the release archive in target/dist.
dist: build
	tests/packaging/dist.sh $(KERNJOB) target/dist

## Installs what the tests need, then runs the linters and every test.
test: lint
	cargo test --locked --workspace --no-fail-fast
	$(VENV)/python tests/conformance/run.py --sample --kernjob target/debug/kernjob
	$(VENV)/python tests/random_kernels/run.py --kernjob target/debug/kernjob

## Runs the unit tests. They need no driver.
unit:
	cargo test --workspace --lib

## Runs the end-to-end tests whose names contain ONLY. Most need only PoCL.
e2e:
	cargo test --workspace --test e2e -- $(ONLY)

## Installs from Git and from the packaged crates, and runs a job with each.
test-install: setup
	tests/packaging/install.sh

lint: setup
	cargo fmt --all --check
	cargo clippy --locked --workspace --all-targets -- -D warnings
	$(VENV)/ruff check
	$(VENV)/ruff format --check
	$(VENV)/mypy
	$(VENV)/mypy tests/conformance
	$(VENV)/mypy tests/random_kernels
	$(VENV)/mypy tests/sanitizer

setup:
	tests/setup.sh

## Times kernjob beside piglit, PyOpenCL, Kernel Tuner, a bare C host and other sanitizers. BENCH="--only large" picks rows.
bench: setup build
	$(VENV)/pip install --quiet --disable-pip-version-check -r tests/bench/requirements-tune.txt
	$(VENV)/python tests/bench/run.py $(BENCH)

## Times every feature at three sizes, beside NumPy. SWEEP="--only csv" picks features.
sweep: setup build
	$(VENV)/python tests/bench/sweep.py $(SWEEP)

## Imports and runs all of piglit's program tests.
conformance: setup build
	$(VENV)/python tests/conformance/run.py

## Fuzzes each of kernjob's parsers for FUZZ_SECONDS. What it finds is kept in target/fuzz/findings.
FUZZ_SECONDS ?= 60
fuzz:
	tests/fuzz/run.sh $(FUZZ_SECONDS)
