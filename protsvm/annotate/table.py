"""What the makers of the ``classify`` and ``scan`` tables have in common."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple, TypeAlias

from protsvm.align.pairwise import Alignment
from protsvm.annotate.calls import Row, Threshold, stream_batches
from protsvm.annotate.columns import Checked, Checker, alignment_text
from protsvm.annotate.prior import fixed_prior, settle_prior
from protsvm.annotate.scorer import Scorer
from protsvm.base.arrays import Ints
from protsvm.io.encoded import Sequences
from protsvm.io.fasta import Record
from protsvm.score.evidence import Evidence

WriteText: TypeAlias = Callable[[str], object]


class Part(NamedTuple):
    """The rows of a batch of records."""

    rows: list[Row]
    alignments: dict[int, Alignment | None]
    """By the number of the row."""


class TableMaker(ABC):
    """Streams records through a model."""

    columns: list[str]
    batch_size: int
    description: str

    def __init__(self, scorer: Scorer, threshold: Threshold, nearest: bool) -> None:
        self.scorer, self.threshold = scorer, threshold
        self.prior = fixed_prior(scorer, threshold)
        """An estimated prior is here once the first rows are."""
        self.aligns = nearest or not scorer.index.counting
        """Whether the table names the nearest training sequence, and aligns with it."""
        self._checker = Checker(scorer.model) if self.aligns else None

    @abstractmethod
    def part(self, records: list[Record]) -> Part:
        """The rows of one batch."""

    def stream(
        self, records: Iterable[Record], alignments: WriteText | None = None
    ) -> Iterator[list[Row]]:
        """The rows, a batch at a time and in order. ``alignments`` is given those of the calls."""
        self.prior, records = settle_prior(self.scorer, self.threshold, records)
        for part in stream_batches(self.part, records, self.batch_size, self.description):
            for number, alignment in part.alignments.items() if alignments else ():
                row = dict(zip(self.columns, part.rows[number], strict=True))
                if alignments and alignment and (row["family"] or row.get("deepest")):
                    alignments(alignment_text(row, alignment))
            yield part.rows

    def check(
        self, queries: Sequences, evidence: Evidence, searched: Ints | None = None
    ) -> Checked:
        """Align each query with the nearest member of its first candidate, if the table does."""
        if not self._checker:
            return Checked({}, [])
        nearest = evidence.nearest[:, 0]
        if self.scorer.index.counting:
            nearest = self.scorer.nearest(queries, evidence.families[:, 0])
        return self._checker.check(queries, nearest, searched)
