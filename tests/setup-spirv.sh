#!/bin/sh
# Installs PoCL 7.1 from conda-forge in target/pocl7, for the tests of SPIR-V: Debian's PoCL takes
# none. The same environment has spirv-as, which makes the tests' module.
set -eu
cd "$(dirname "$0")/.."
prefix=$PWD/target/pocl7

# The .icd file names the library by its full path, which is stale once the checkout has moved.
icd=$prefix/etc/OpenCL/vendors/pocl.icd
if [ -x "$prefix/bin/spirv-as" ] && grep -qsF "$prefix/" "$icd"; then
    exit 0
fi
rm -rf "$prefix"

for tool in micromamba mamba conda; do
    if command -v "$tool" >/dev/null; then
        exec "$tool" create --yes --quiet --prefix "$prefix" --override-channels \
            --channel conda-forge pocl-cpu=7.1 spirv-tools
    fi
done

# Without any of those, the solver and installer that the makers of pixi publish for Python will do.
python3 -m venv target/rattler
target/rattler/bin/pip install --quiet py-rattler
target/rattler/bin/python - "$prefix" <<'END'
import asyncio, sys
from rattler import VirtualPackage, install, solve

async def main():
    wanted = ["pocl-cpu 7.1.*", "spirv-tools"]
    records = await solve(["conda-forge"], wanted, virtual_packages=VirtualPackage.detect())
    await install(records, sys.argv[1], show_progress=False)

asyncio.run(main())
END
