"""The benchmark's work in PyOpenCL and NumPy: `with_pyopencl.py WORK KERNEL.cl [SIZE]`."""

import sys
from pathlib import Path
from typing import Any

import numpy as np
import pyopencl as cl
from numpy.typing import NDArray

ELEMENTS = 64


def open_queue() -> cl.CommandQueue:
    """Opens the device that PYOPENCL_CTX names."""
    return cl.CommandQueue(cl.create_some_context(interactive=False))


def build(queue: cl.CommandQueue, source: Path, name: str, scalars: list[Any]) -> cl.Kernel:
    kernel = cl.Kernel(cl.Program(queue.context, source.read_text()).build(), name)
    kernel.set_scalar_arg_dtypes(scalars)
    return kernel


def upload(queue: cl.CommandQueue, array: NDArray[Any]) -> cl.Buffer:
    return cl.Buffer(queue.context, cl.mem_flags.READ_WRITE | cl.mem_flags.COPY_HOST_PTR, hostbuf=array)


def output(queue: cl.CommandQueue, like: NDArray[Any]) -> cl.Buffer:
    return cl.Buffer(queue.context, cl.mem_flags.WRITE_ONLY, like.nbytes)


def download(queue: cl.CommandQueue, buffer: cl.Buffer, like: NDArray[Any]) -> NDArray[Any]:
    array = np.empty_like(like)
    cl.enqueue_copy(queue, array, buffer)
    return array


def uniform(seed: int, *shape: int) -> NDArray[np.float32]:
    array = np.random.default_rng(seed).random(shape, dtype=np.float32)
    array *= 2
    array -= 1
    return array


def scale(queue: cl.CommandQueue, source: Path) -> None:
    x = np.arange(ELEMENTS, dtype=np.uint32)
    inputs, y = upload(queue, x), output(queue, x)
    build(queue, source, "scale", [None, None])(queue, x.shape, x.shape, inputs, y)
    assert np.array_equal(download(queue, y, x), x * int(source.stem) + 1)


def saxpy(queue: cl.CommandQueue, source: Path, n: int) -> None:
    a, x, y = 2.5, uniform(0, n), uniform(1, n)
    buffers = upload(queue, x), upload(queue, y), output(queue, x)
    kernel = build(queue, source, "saxpy", [np.uint32, np.float32, None, None, None])
    kernel(queue, ((n + 63) // 64 * 64,), (64,), n, a, *buffers)
    z = download(queue, buffers[2], x)
    error = a * x + y - z
    assert np.abs(error, out=error).max() <= 1e-6
    assert z.min() >= -3.5 and z.max() <= 3.5


def count(queue: cl.CommandQueue, source: Path, rounds: int) -> None:
    zeros = np.zeros(ELEMENTS, dtype=np.uint32)
    a, size = upload(queue, zeros), zeros.shape
    kernel = build(queue, source, "count", [None])
    kernel.set_args(a)
    for _ in range(rounds):
        cl.enqueue_nd_range_kernel(queue, kernel, size, size)
    assert (download(queue, a, zeros) == rounds).all()


def accumulate(queue: cl.CommandQueue, source: Path, rounds: int) -> None:
    zeros = np.zeros(ELEMENTS, dtype=np.uint32)
    a, b, size = upload(queue, zeros), upload(queue, zeros), zeros.shape
    kernel = build(queue, source, "accumulate", [None, None, np.uint32])
    for t in range(rounds):
        kernel(queue, size, size, a, b, t)
        a, b = b, a
    assert (download(queue, a, zeros) == rounds * (rounds - 1) // 2 % 2**32).all()


def product(queue: cl.CommandQueue, source: Path, n: int) -> None:
    a, b = uniform(0, n, n), uniform(1, n, n)
    buffers = upload(queue, a), upload(queue, b), output(queue, a)
    build(queue, source, "product", [np.uint32, None, None, None])(queue, (n // 16, n // 4), (1, 64), n, *buffers)
    assert np.abs(download(queue, buffers[2], a) - a @ b).max() <= 1e-3


if __name__ == "__main__":
    work, source, *size = sys.argv[1:]
    globals()[work](open_queue(), Path(source), *map(int, size))
    print("1 passed")
