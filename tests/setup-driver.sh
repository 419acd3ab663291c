#!/bin/sh
# setup-driver.sh NAME PACKAGE…: installs an OpenCL driver from conda-forge in target/NAME.
set -eu
cd "$(dirname "$0")/.."
mkdir -p "target/$1"
prefix=$(realpath "target/$1")
shift

# The .icd file names the library by its full path, which is stale once the checkout has moved.
if grep -qsF "$prefix/" "$prefix"/etc/OpenCL/vendors/*.icd; then
    exit 0
fi
rm -rf "$prefix"

for tool in micromamba mamba conda; do
    if command -v "$tool" >/dev/null; then
        exec "$tool" create --yes --quiet --prefix "$prefix" --override-channels \
            --channel conda-forge "$@"
    fi
done

# Without any of those, the solver and installer that the makers of pixi publish for Python will do.
python3 -m venv target/rattler
target/rattler/bin/pip install --quiet py-rattler
target/rattler/bin/python - "$prefix" "$@" <<'END'
import asyncio, sys
from rattler import VirtualPackage, install, solve

async def main():
    records = await solve(["conda-forge"], sys.argv[2:], virtual_packages=VirtualPackage.detect())
    await install(records, sys.argv[1], show_progress=False)

asyncio.run(main())
END
