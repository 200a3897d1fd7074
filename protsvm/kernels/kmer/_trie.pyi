from collections.abc import Iterable, Sequence
from typing import Self

from protsvm.base.arrays import Codes, Floats, Ints

MAX_SHIFTS: int

class Branch:
    def __init__(
        self,
        offsets: Sequence[int],
        width: int,
        first_shift: int,
        shifts: int,
        weight: int,
        radix: int,
        presence: int,
        levels: int,
    ) -> None: ...
    def fill(self, codes: Codes, offsets: Ints) -> Self: ...

class Trie:
    def __init__(self, branches: Iterable[Branch]) -> None: ...
    def add_rows(
        self,
        codes: Codes,
        offsets: Ints,
        diagonal: int,
        row: Ints,
        out: Floats,
        fresh: bool,
        stop: bytearray,
    ) -> None: ...
    def diagonal(self, codes: Codes, offsets: Ints, out: Floats, stop: bytearray) -> None: ...
    def attribute(self, codes: Codes, weights: Floats) -> Floats: ...

class Folded:
    def __init__(self, trie: Trie, weights: Floats, budget: float) -> None: ...
    def sums(self, codes: Codes, offsets: Ints, stop: bytearray) -> Floats: ...
