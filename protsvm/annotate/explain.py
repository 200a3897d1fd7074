"""What a score rests on: residues, training sequences and k-mers.

A decision value is the bias plus a term for each support vector. For kernels that are sums over
windows, each pair of matching windows gives its share to the residues that it read. For the
others, a term is spread evenly over the stretch that its support vector aligns with. Either way
the residues' contributions and the bias add up to the decision value. Where the language model
gave the score, the stretch is that of the alignment of residue vectors.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from protsvm.align.statistics import standard_aligner
from protsvm.annotate.scorer import Scorer
from protsvm.base.arrays import Floats
from protsvm.base.runtime import parallel_map, task
from protsvm.io.encoded import Sequences
from protsvm.kernels.index import inverse_root


class Supporter(NamedTuple):
    """A training sequence's term in a decision value, and where the two align (1-based)."""

    training_id: str
    training_family: str
    contribution: float
    start: int
    end: int
    training_start: int
    training_end: int


class Explanation(NamedTuple):
    """One query's score for one family."""

    score: float
    bias: float
    residues: Floats
    supporters: list[Supporter]
    """The largest terms."""
    by_window: bool
    """Whether the contributions come from windows, and not from alignments."""


class Explainer:
    """Explains the scores of one model."""

    def __init__(self, scorer: Scorer) -> None:
        self._scorer, self._model = scorer, scorer.model
        aligning = scorer.index.aligning
        self._aligner = aligning.aligner if aligning else standard_aligner()

    def explain(self, query: Sequences, family: int, supporters: int = 10) -> Explanation:
        """Explain the one sequence of ``query``."""
        data, svms = self._model.data, self._scorer.stage.svms
        cascade = self._scorer.cascade
        compared = cascade.compared(query) if cascade else None
        if cascade and compared:
            svms, targets, values = cascade.svms, compared.targets[0], compared.matches.values[0]
            parts = None
        else:
            hits, rows = self._scorer.rows(query, np.float64)
            targets, values = hits.targets[0], rows.values[0]
            parts = self._attribute(query, rows.diagonal, family)
        terms = values * svms.weights(family, len(data))[targets]
        by_window = parts is not None
        order = np.argsort(-terms, kind="stable")
        order = order[terms[order] != 0][: supporters if by_window else None]
        spread = np.zeros(len(query.codes))
        best: list[Supporter] = []
        for term, i in zip(terms[order].tolist(), targets[order].tolist(), strict=True):
            found = (
                cascade.index.trace(compared.queries, 0, i)
                if cascade and compared
                else self._aligner.trace(query[0], data.sequences[i])
            )
            stretch = spread[found.start : found.stop] if found.score else spread
            stretch += term / len(stretch)
            if term > 0 and found.score and len(best) < supporters:
                span = found.start + 1, found.stop, found.target_start + 1, found.target_stop
                best.append(Supporter(data.ids[i], data.labels.text(i), term, *span))
        bias, residues = float(svms.biases[family]), spread if parts is None else parts[0]
        return Explanation(bias + float(terms.sum()), bias, residues, best, by_window)

    def top_words(self, count: int) -> Iterator[tuple[str, str, float, int]]:
        """Each family's heaviest k-mers: the family, the word, its weight, and members with it.

        A weight is what the word adds to the decision value of a query whose kernel value with
        itself is 1. Nothing is yielded unless the kernel is a sum over windows.
        """
        data, width = self._model.data, self._model.kernel.min_length
        if self._attribute(data.sequences.take([0]), np.ones(1), 0) is None:
            return

        def heaviest(family: int) -> list[tuple[str, str, float, int]]:
            members = data.sequences.take(data.labels.members(family))
            weights: dict[str, float] = {}
            holders: dict[str, set[int]] = {}
            for i, text in enumerate(members.strings()):
                parts = self._attribute(members.take([i]), np.ones(1), family)
                assert parts is not None
                for start in np.flatnonzero(parts[1] > 0).tolist():
                    word = text[start : start + width]
                    weights[word] = max(weights.get(word, 0), float(parts[1, start]))
                    holders.setdefault(word, set()).add(i)
            words = sorted(weights, key=lambda word: (-weights[word], word))[:count]
            return [(data.families[family], w, weights[w], len(holders[w])) for w in words]

        with task("Weighing k-mers", len(data.families)) as advance:
            for rows in parallel_map(heaviest, range(len(data.families))):
                yield from rows
                advance(1)

    def _attribute(self, query: Sequences, diagonal: Floats, family: int) -> Floats | None:
        index = self._scorer.index
        weights = self._scorer.stage.svms.weights(family, len(self._model.data))
        return index.attribute(query, weights * index.scales * inverse_root(diagonal))
