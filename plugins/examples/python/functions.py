"""An example plugin: inputs, a reference and a verifier for softmax."""

import math
import random

from kernjob import Array, Output, RefusedError, Verdict, generator, reference, verifier


@generator
def logits(out: Output, spread: float = 5.0) -> None:
    """Normal values with now and then a huge one, which overflows a naive softmax."""
    out.extend(random.gauss(0, spread) + (200 if random.random() < 0.01 else 0) for _ in range(len(out)))


@reference
def softmax(out: Output, x: Array, temperature: float = 1.0) -> None:
    """The softmax of `x` along its last axis."""
    if temperature <= 0:
        raise RefusedError("the temperature must be greater than 0")
    out.scalar, out.shape = x.scalar, x.shape
    for row in x.rows():
        top = max(row)
        powers = [math.exp((value - top) / temperature) for value in row]
        total = math.fsum(powers)
        out.extend(power / total for power in powers)


@verifier
def rows_add_up(actual: Array, tolerance: float = 1e-5) -> Verdict:
    """Passes if each row adds up to 1."""
    errors = [abs(math.fsum(row) - 1) for row in actual.rows()]
    verdict = Verdict(figures={"worst": max(errors)})
    for number, error in enumerate(errors):
        if not error <= tolerance:
            verdict.blame(
                number * actual.shape[-1],
                f"row {number} is {error:.3g} away from adding up to 1",
            )
    return verdict
