"""What ``classify`` and ``scan`` share: their options, and records streamed in batches."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from protsvm.base import defaults
from protsvm.base.errors import UsageError, name_some
from protsvm.base.runtime import warn
from protsvm.io.fasta import Record

Row: TypeAlias = list[Any]
"""Text, numbers, and ``None`` for an empty cell."""

DIGITS = 6
AUTO = "auto"

_BATCH_RESIDUES = 400_000
_ID_SLOTS = 2**22


@dataclass(frozen=True)
class Threshold:
    """When a query is assigned."""

    min_confidence: float = defaults.MIN_CONFIDENCE
    unknown_prior: float | str | None = None
    """A share, ``AUTO``, or ``None`` for the model's own."""

    def __post_init__(self) -> None:
        if not 0 <= self.min_confidence <= 1:
            raise UsageError(f"the minimum confidence must be from 0 to 1: {self.min_confidence}")
        prior = self.unknown_prior
        if prior is not None and (prior != AUTO if isinstance(prior, str) else not 0 <= prior < 1):
            raise UsageError(f"the unknown prior must be {AUTO}, or from 0 to below 1: {prior}")


def batches_of(records: Iterable[Record], size: int) -> Iterator[list[Record]]:
    """The records, up to ``size`` at a time. It warns of what is odd about them."""
    watch = _Watch()
    batch, characters = [], 0
    for record in records:
        batch.append(record)
        characters += len(record.sequence) + len(record.description) + len(record.id)
        if len(batch) == size or characters > _BATCH_RESIDUES:
            yield watch.check(batch)
            batch, characters = [], 0
    if batch:
        yield watch.check(batch)
    watch.report()


class _Watch:
    """Looks for invalid records and repeated ids, in a fixed amount of memory.

    A table holds a fingerprint of the latest id in each slot, so a repeat can be missed when
    millions of other ids lie between its two records.
    """

    def __init__(self) -> None:
        self._seen = np.full(_ID_SLOTS, -1, np.int32)
        self._repeated: dict[str, None] = {}
        self._invalid = 0

    def check(self, batch: list[Record]) -> list[Record]:
        for record in batch:
            if record.fault:
                self._invalid += 1
                if self._invalid <= 10:
                    warn(f"{record.fault}. Its row is marked invalid.")
        if len(self._repeated) < 5:
            hashes = np.array([hash(record.id) for record in batch], np.int64)
            slots, marks = hashes % _ID_SLOTS, (hashes >> 32).astype(np.int32)
            repeated = np.ones(len(batch), bool)
            first = np.unique(hashes, return_index=True)[1]
            repeated[first] = self._seen[slots[first]] == marks[first]
            self._seen[slots] = marks
            self._repeated |= {batch[i].id: None for i in np.flatnonzero(repeated)}
        return batch

    def report(self) -> None:
        if self._invalid > 10:
            warn(f"{self._invalid:,} records in all are marked invalid")
        if self._repeated:
            some = name_some(list(self._repeated)[:5])
            warn(f"some ids are repeated, such as {some}. Each record has its own row.")
