"""Edit distances in NumPy, row by row: another order than the kernel's."""

import numpy as np
from numpy.typing import NDArray


def letters(count: int) -> NDArray[np.uint8]:
    """A random strand of DNA. kernjob seeds the generator."""
    return np.random.default_rng().choice(np.frombuffer(b"ACGT", np.uint8), count)


def distances(a: NDArray[np.uint8], b: NDArray[np.uint8]) -> NDArray[np.int64]:
    """The distance between each prefix of `a` and each prefix of `b`."""
    columns = np.arange(len(b) + 1)
    rows = [columns]
    for letter in a:
        above = rows[-1]
        best = above + 1
        best[1:] = np.minimum(best[1:], above[:-1] + (b != letter))
        # Any number of insertions may follow, and each costs 1.
        rows.append(np.minimum.accumulate(best - columns) + columns)
    return np.stack(rows)


def changes_slowly(table: NDArray[np.int32]) -> None:
    """One more letter changes a distance by at most 1."""
    for axis in (0, 1):
        assert np.abs(np.diff(table, axis=axis)).max() <= 1, f"a jump along axis {axis}"
