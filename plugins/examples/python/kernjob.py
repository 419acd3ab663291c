"""Write kernjob plugins as plain Python functions. Copy this file and kernjob_guest.py.

kernjob runs a function twice. While it plans a job, the function ends where it first needs
elements or the output's length, so what it refuses before that is found by `kernjob check`.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

F = TypeVar("F", bound=Callable[..., object])

FUNCTIONS: list[tuple[str, Callable[..., object]]] = []


class RefusedError(Exception):
    """The arguments do not suit the function, which makes the job invalid."""


class Planned(BaseException):
    """Ends a function that needs data while the job is planned."""


def _no_data(*_: object) -> list[float]:
    raise Planned


@dataclass
class Array:
    """A row-major array. `scalar` is OpenCL's name for its type."""

    scalar: str
    shape: list[int]
    read: Callable[[int, int], Sequence[float]] = _no_data
    """The elements from one flat index up to another, as ints or floats."""

    def __len__(self) -> int:
        return math.prod(self.shape)

    def rows(self) -> Iterable[Sequence[float]]:
        """The elements, one run along the last axis at a time."""
        width = self.shape[-1]
        return (self.read(start, start + width) for start in range(0, len(self), width))


@dataclass
class Output:
    """The array to write. Set `scalar` and `shape` first, and the job may leave them out."""

    scalar: str | None = None
    shape: list[int] | None = None
    elements: list[float] | None = None

    def __len__(self) -> int:
        if self.elements is None or self.shape is None:
            raise Planned
        return math.prod(self.shape)

    def extend(self, values: Iterable[float]) -> None:
        """Writes the next elements."""
        if self.elements is None:
            raise Planned
        self.elements.extend(values)


@dataclass
class Verdict:
    """Whether an array is right. It is until an element is blamed."""

    passed: bool = True
    message: str = ""
    indices: list[int] = field(default_factory=list)
    figures: dict[str, float] = field(default_factory=dict)

    def blame(self, index: int, message: str) -> None:
        """Fails the array for the element at a flat index. The first call gives the message."""
        self.passed, self.message = False, self.message or message
        self.indices.append(index)


def _register(role: str) -> Callable[[F], F]:
    def register(function: F) -> F:
        FUNCTIONS.append((role, function))
        return function

    return register


generator = _register("GENERATOR")
"""Marks a function that fills its first parameter, an `Output`. `random` is seeded for it."""

reference = _register("REFERENCE")
"""Marks a function that fills its first parameter, an `Output`, from other arrays."""

verifier = _register("VERIFIER")
"""Marks a function that judges its first parameter, an `Array`, and returns a `Verdict`."""
