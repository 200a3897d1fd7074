"""What is evaluated, and what comes of it. A *row* is a sequence's position in the whole set."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Self

import numpy as np

from protsvm.base.arrays import Array, Bools, Floats, Ints
from protsvm.kernels.base import Kernel


class Method(NamedTuple):
    """With several kernels or costs, each training set chooses among them."""

    name: str
    kernels: Sequence[Kernel]
    costs: Sequence[float]


class Scored(NamedTuple):
    """One family's test sequences."""

    family: str
    n_train: int
    rows: Ints
    positive: Bools
    scores: Floats
    """Minus infinity for a member whose search did not find the family."""
    baseline: Floats
    """The best match among the family's training sequences."""
    unlisted: int = 0
    """The non-members whose search did not find the family. They rank last, and have no entry."""


class Neighbours(NamedTuple):
    """The most similar training sequence to each of some test sequences."""

    nearest: Ints
    """Its row, or -1 if the search found nothing."""
    similarity: Floats


class Calls(NamedTuple):
    """The whole classifier's answers. Families are positions among those of the whole set."""

    rows: Ints
    known: Bools
    """Whether one of the sequence's families was in the training set."""
    known_depth: Ints
    """The levels of the tree at which it was."""
    best: Ints
    confidence: Floats
    nearest: Ints
    similarity: Floats
    deepest: Array
    families: Array
    """The cells of these two columns of ``classify``, or ``None``."""

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        """The rows of all the parts."""
        return cls(*map(np.concatenate, zip(*parts, strict=True)))


@dataclass
class Outcome:
    """All that one method produced."""

    name: str
    scored: list[Scored] = field(default_factory=list)
    neighbours: dict[str, Neighbours] = field(default_factory=dict)
    """For each family that has a split of its own, in the order of its ``rows``."""
    calls: Calls | None = None
    """Of the folds. No sequence is tested in two."""
    strangers: Calls | None = None
    chosen: list[tuple[str, float]] = field(default_factory=list)
    """The kernel and C of each training."""
    ridge: float = 0
    """The most that was added to a diagonal."""
    local: bool = False
    """Whether only each query's candidates were scored."""
    skipped: dict[str, str] = field(default_factory=dict)
