"""Each k-mer kernel as a set of weighted masks, and those masks as shapes for the trie.

A mask is the positions of a window that are read; the others are wildcards.
"""

from itertools import combinations
from math import comb
from typing import NamedTuple

from protsvm.base.errors import UsageError

MAX_MASKS = 10_000


class Shape(NamedTuple):
    """Masks that read ``offsets``, moved right by ``first_shift`` and the next few shifts."""

    offsets: tuple[int, ...]
    first_shift: int
    shifts: int
    weight: int


def mismatch_weights(k: int, m: int, letters: int) -> dict[int, int]:
    """The weight of the masks that read each number of positions.

    Two k-mers at Hamming distance d share a neighbourhood whose size depends on d alone, and they
    agree under comb(k - d, j - d) of the masks with j wildcards. That is a triangular system
    (Kuksa, Huang and Pavlovic, NIPS 2008).

    >>> mismatch_weights(5, 1, 20)
    {3: 2, 4: 12, 5: 16}
    """
    weights: dict[int, int] = {}
    for d in range(min(2 * m, k), -1, -1):
        covered = sum(weight * comb(k - d, j - d) for j, weight in weights.items())
        weights[d] = _shared_neighbours(k, m, d, letters) - covered
    return {k - wildcards: weight for wildcards, weight in weights.items() if weight}


def _shared_neighbours(k: int, m: int, distance: int, letters: int) -> int:
    """Count words by the letters that they change where x and y agree, and take where not."""
    total = 0
    for changed in range(min(m, k - distance) + 1):
        for from_x in range(distance + 1):
            for from_y in range(distance - from_x + 1):
                if changed + distance - min(from_x, from_y) <= m:
                    total += (
                        comb(k - distance, changed)
                        * (letters - 1) ** changed
                        * comb(distance, from_x)
                        * comb(distance - from_x, from_y)
                        * (letters - 2) ** (distance - from_x - from_y)
                    )
    return total


def shapes(width: int, weights: dict[int, int], max_shifts: int) -> list[Shape]:
    """All the masks that read a weighted number of positions, merged ``max_shifts`` at a time."""
    count = sum(comb(width, kept) for kept in weights)
    if count > MAX_MASKS:
        raise UsageError(
            f"these parameters need {count:,} masks, and the limit is {MAX_MASKS:,}: the work "
            "would not finish. Use a shorter window, or fewer mismatches or gaps."
        )
    found = []
    for kept, weight in weights.items():
        if not kept:
            found.append(Shape((), 0, 1, weight))
            continue
        for rest in combinations(range(1, width), kept - 1):
            offsets = (0, *rest)
            room = width - offsets[-1]
            found += [
                Shape(offsets, first, min(max_shifts, room - first), weight)
                for first in range(0, room, max_shifts)
            ]
    return found
