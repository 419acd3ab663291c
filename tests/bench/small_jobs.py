"""Writes small jobs, each with a kernel of its own, for kernjob and for piglit."""

from pathlib import Path

ELEMENTS = 64

KERNEL = """\
kernel void scale(global const uint *x, global uint *y) {{
    size_t i = get_global_id(0);
    y[i] = x[i] * {factor} + 1;
}}
"""

JOB = """\
[programs.scale]
source = "{factor}.cl"

[buffers]
x = {{ type = "uint", shape = {n}, init = "[i] => i" }}
y = {{ type = "uint", shape = {n} }}

[[steps]]
kernel = "scale"
global = {n}
local = {n}

[[checks]]
buffer = "y"
expect = "x * {factor} + 1"
"""

PIGLIT_TEST = """\
[config]
name: scale by {factor}
program_source_file: {factor}.cl

[test]
name: scale
kernel_name: scale
dimensions: 1
global_size: {n} 0 0
local_size: {n} 0 0
arg_in: 0 buffer uint[{n}] {x}
arg_out: 1 buffer uint[{n}] {y}
"""


def write(folder: Path, count: int) -> list[Path]:
    """Writes FACTOR.cl, FACTOR.job.toml and FACTOR.program_test, and returns the kernels."""
    folder.mkdir()
    kernels = []
    for factor in range(2, count + 2):
        x = " ".join(str(i) for i in range(ELEMENTS))
        y = " ".join(str(i * factor + 1) for i in range(ELEMENTS))
        for suffix, template in {"cl": KERNEL, "job.toml": JOB, "program_test": PIGLIT_TEST}.items():
            (folder / f"{factor}.{suffix}").write_text(template.format(factor=factor, n=ELEMENTS, x=x, y=y))
        kernels.append(folder / f"{factor}.cl")
    return kernels
