"""The small jobs below the current folder as a pytest suite, with one context for each process."""

from pathlib import Path

import pyopencl as cl
import pytest
from with_pyopencl import open_queue, scale


@pytest.fixture(scope="session")
def queue() -> cl.CommandQueue:
    return open_queue()


@pytest.mark.parametrize("source", sorted(Path("jobs").glob("*.cl")), ids=str)
def test_scale(queue: cl.CommandQueue, source: Path) -> None:
    scale(queue, source)
