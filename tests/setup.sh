#!/bin/sh
# Installs everything that the tests and the benchmark need.
set -eu
cd "$(dirname "$0")/.."

drivers="pocl-opencl-icd mesa-opencl-icd ocl-icd-opencl-dev clinfo piglit"
tools="build-essential python3-venv chromium jq libxml2-utils locales oclgrind util-linux"
cluster="openssh-server openssh-client munge slurmctld slurmd slurm-client libnss-wrapper"
# shellcheck disable=SC2086 # The lists are split on purpose.
tests/install.sh $drivers $tools $cluster
tests/install-clang.sh

cargo fmt --version >/dev/null 2>&1 || rustup component add rustfmt
cargo clippy --version >/dev/null 2>&1 || rustup component add clippy
[ -x target/venv/bin/pip ] || python3 -m venv target/venv
target/venv/bin/pip install --quiet --disable-pip-version-check -r tests/requirements.txt
plugins/setup.sh
# Debian's PoCL takes no SPIR-V, and has neither `half` nor sub-groups.
tests/setup-driver.sh pocl7 'pocl-cpu=7.1' spirv-tools
tests/setup-driver.sh intel 'intel-opencl-rt=2026'
