"""What the makers of the ``classify`` and ``scan`` tables have in common."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from hashlib import blake2b
from typing import TypeAlias

import numpy as np
from threadpoolctl import threadpool_limits

from protsvm.align.pairwise import Alignment
from protsvm.annotate.calls import Row, Threshold, batches_of
from protsvm.annotate.columns import Columns, alignment_text
from protsvm.annotate.engine import Annotator
from protsvm.annotate.prior import fixed_prior, settle_prior
from protsvm.base.runtime import parallel_map, task
from protsvm.io.encoded import Sequences
from protsvm.io.fasta import Record

WriteText: TypeAlias = Callable[[str], object]
_Answer: TypeAlias = list[tuple[object, ...]]
"""The rows of one sequence, each with its alignment last."""

_REMEMBERED = 100_000  # distinct sequences, whose copies are not searched again


class TableMaker(ABC):
    """Streams records through a model."""

    columns: list[str]
    description: str

    def __init__(self, annotator: Annotator, threshold: Threshold, nearest: bool) -> None:
        self.annotator, self.model, self.threshold = annotator, annotator.model, threshold
        self.batch_size, self.prior = annotator.batch_size, fixed_prior(self.model, threshold)
        """An estimated prior is here once the first rows are."""
        self.aligns = nearest or not (self.model.index and self.model.index.counting)
        """Whether the table names the nearest training sequence, and aligns with it."""

    @abstractmethod
    def cells(self, proteins: Sequences, traced: bool) -> Columns:
        """Some rows, with their ``protein`` in order and, if ``traced``, their ``alignment``."""

    def stream(
        self, records: Iterable[Record], alignments: WriteText | None = None
    ) -> Iterator[list[Row]]:
        """The rows, a batch at a time and in order. ``alignments`` is given those of the calls."""
        self.prior, records = settle_prior(self.annotator, self.threshold, records)
        known: dict[bytes, _Answer] = {}

        def claimed(batch: list[Record]) -> tuple[list[Record], list[_Answer], list[int]]:
            """Each record's answer, which is still empty, and the records that are to fill them."""
            if len(known) > (_REMEMBERED // 10 if alignments else _REMEMBERED):
                known.clear()
            answers, new = [], []
            for number, record in enumerate(batch):
                key = blake2b(record.sequence.encode(), digest_size=16).digest()
                if key not in known:
                    known[key] = []
                    new.append(number)
                answers.append(known[key])
            return batch, answers, new

        def answered(
            work: tuple[list[Record], list[_Answer], list[int]],
        ) -> tuple[list[Record], list[_Answer]]:
            batch, answers, new = work
            self._fill([answers[i] for i in new], [batch[i] for i in new], bool(alignments))
            return batch, answers

        # The workers fill the cores already, and BLAS threads would only spin beside them.
        with threadpool_limits(1, "blas"), task(self.description, None) as advance:
            for batch, answers in parallel_map(
                answered, map(claimed, batches_of(records, self.batch_size))
            ):
                advance(len(batch))
                yield self._rows(batch, answers, alignments)

    def _fill(self, answers: list[_Answer], records: list[Record], traced: bool) -> None:
        sequences = Sequences.from_clean(record.sequence for record in records)
        scorable = np.flatnonzero(sequences.longest_runs() >= self.model.kernel.min_length)
        if not len(scorable):
            return
        cells = self.cells(sequences.take(scorable), traced)
        owners = scorable[cells["protein"]].tolist()
        columns = (cells.get(name, [None] * len(owners)) for name in (*self.columns, "alignment"))
        lists = [each.tolist() if isinstance(each, np.ndarray) else each for each in columns]
        for owner, row in zip(owners, zip(*lists, strict=True), strict=True):
            answers[owner].append(row)
        for owner in set(scorable.tolist()).difference(owners):
            answers[owner].append(self._bare("unassigned"))

    def _rows(
        self, records: list[Record], answers: list[_Answer], alignments: WriteText | None
    ) -> list[Row]:
        rows, source = [], self.columns.index("source")
        for record, answer in zip(records, answers, strict=True):
            for *row, alignment in answer or [
                self._bare("invalid" if record.fault else "too_short")
            ]:
                row[0], row[source] = record.id, record.source
                rows.append(row)
                if alignments and isinstance(alignment, Alignment):
                    alignments(alignment_text(dict(zip(self.columns, row, strict=True)), alignment))
        return rows

    def _bare(self, status: str) -> tuple[object, ...]:
        return (None, status, *[None] * (len(self.columns) - 1))
