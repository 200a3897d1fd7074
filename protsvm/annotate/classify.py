"""One call for each record."""

from collections.abc import Iterable, Iterator

import numpy as np

from protsvm.annotate.calls import DIGITS, Batch, Row, Threshold, unscored
from protsvm.annotate.columns import (
    ALIGNMENT_COLUMNS,
    Checked,
    Columns,
    label_column_names,
    label_columns,
)
from protsvm.annotate.scorer import Scorer
from protsvm.annotate.table import Part, TableMaker, WriteText
from protsvm.base.defaults import MAX_TOP
from protsvm.base.errors import UsageError
from protsvm.base.runtime import warn
from protsvm.io.encoded import Sequences
from protsvm.io.fasta import Record

_COLUMNS = ("id", "status", "family", "confidence", "best_family", "score", "runner_up", "source")


class Classifier(TableMaker):
    """Makes the rows of the ``classify`` table.

    ``top`` adds columns for so many families. ``nearest`` asks a k-mer model for the nearest
    training sequence, which other models always name.
    """

    description = "Classifying"

    def __init__(
        self, scorer: Scorer, threshold: Threshold, top: int = 0, nearest: bool = False
    ) -> None:
        if not 0 <= top <= MAX_TOP:
            raise UsageError(f"at most {MAX_TOP} top families can be listed")
        super().__init__(scorer, threshold, nearest)
        data = scorer.model.data
        self.batch_size, self._top = scorer.source.batch_size, min(top, len(data.families))
        self._families = np.array([*data.families, None], object)
        self.columns = [
            *_COLUMNS,
            *["nearest"] * self.aligns,
            *["best_family_name"] * bool(data.descriptions),
            *(f"{name}_{i + 1}" for i in range(self._top) for name in ("family", "confidence")),
            *ALIGNMENT_COLUMNS * self.aligns,
            *label_column_names(scorer.model),
        ]

    def stream(
        self, records: Iterable[Record], alignments: WriteText | None = None
    ) -> Iterator[list[Row]]:
        """See :class:`TableMaker`. It warns if many queries would be better scanned."""
        lengths = self.scorer.model.data.sequences.lengths
        limit = int(1.5 * np.quantile(lengths, 0.9)) + 30
        seen = long = 0

        def counted() -> Iterator[Record]:
            nonlocal seen, long
            for record in records:
                seen += 1
                long += len(record.sequence) > limit
                yield record

        yield from super().stream(counted(), alignments)
        if long > seen / 10:
            warn(
                f"{long:,} of {seen:,} queries are much longer than the training sequences (over "
                f"{limit:,} residues). To find each domain of a protein, use protsvm scan."
            )

    def part(self, records: list[Record]) -> Part:
        """See :class:`TableMaker`."""
        batch = Batch.of(records, self.scorer.model.kernel.min_length)
        table = np.full((len(records), len(self.columns)), None, object)
        table[:, self.columns.index("id")] = [record.id for record in records]
        table[:, self.columns.index("status")] = [unscored(record) for record in records]
        table[:, self.columns.index("source")] = [record.source for record in records]
        if not len(batch.scorable):
            return Part(table.tolist(), {})
        calls, checked = self._calls(batch.sequences)
        for name, values in (calls | checked.columns).items():
            table[batch.scorable, self.columns.index(name)] = values
        alignments = zip(batch.scorable.tolist(), checked.alignments, strict=False)
        return Part(table.tolist(), dict(alignments))

    def _calls(self, queries: Sequences) -> tuple[Columns, Checked]:
        model, scored = self.scorer.model, self.scorer.score(queries)
        evidence, least = scored.ranking.evidence, self.threshold.min_confidence
        confidence = scored.ranking.confidence(self.prior).round(DIGITS)
        # A last column of no family serves as the runner-up in a model of one.
        running = np.where(evidence.sizes > 0, evidence.families, -1)
        names = self._families[np.pad(running, ((0, 0), (0, 1)), constant_values=-1)]
        assigned = (confidence[:, 0] >= least) & (running[:, 0] >= 0)
        calls: Columns = {
            "status": np.array(["unassigned", "assigned"], object)[assigned.astype(int)],
            "family": np.where(assigned, names[:, 0], np.array(None)),
            "confidence": confidence[:, 0],
            "best_family": self._families[evidence.families[:, 0]],
            "score": evidence.scores[:, 0].round(DIGITS),
            "runner_up": names[:, 1],
        }
        if model.data.descriptions:
            calls["best_family_name"] = list(map(model.data.descriptions.get, calls["best_family"]))
        for rank in range(self._top):
            calls[f"family_{rank + 1}"] = names[:, rank]
            calls[f"confidence_{rank + 1}"] = confidence[:, rank] * (running[:, rank] >= 0)
        calls |= label_columns(model, scored, self.prior, least)
        return calls, self.check(queries, evidence)
