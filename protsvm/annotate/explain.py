"""What a score rests on: residues, training sequences and k-mers.

A decision value is the bias plus a term for each support vector. For kernels that are sums over
windows, each pair of matching windows gives its share to the residues that it read. For the
others, a term is spread evenly over the stretch that its support vector aligns with. Either way
the residues' contributions and the bias add up to the decision value.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from protsvm.align.aligner import standard_aligner
from protsvm.annotate.engine import Annotator, ranked
from protsvm.annotate.residues import residue_columns
from protsvm.annotate.terms import Terms
from protsvm.base.arrays import Floats, Ints
from protsvm.base.runtime import tracked_map
from protsvm.io.encoded import Sequences
from protsvm.kernels.index import inverse_root
from protsvm.score.evidence import Evidence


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
    deciding: str | None
    """The residues that tell the family from its close rivals."""


class Explainer:
    """Explains the scores of one model."""

    def __init__(self, annotator: Annotator) -> None:
        self._annotator, self._model = annotator, annotator.model

    def explain(self, query: Sequences, family: int, supporters: int = 10) -> Explanation:
        """Explain the one sequence of ``query``, in the family's best region or else its own."""
        model, terms, data = self._model, Terms(), self._model.data
        evidence = self._annotator.evidence(query, terms)
        order = ranked(model, evidence).best(evidence["protein"], model.prior, len(evidence))
        row = evidence[order[np.argmax(evidence["family"][order] == family)] :][:1]
        language = model.language if row["asked"] else None
        svms = language.svms if language else model.svms
        points: Ints = np.arange(len(data))
        if model.targets and (language or not model.index):
            points = model.targets.cores.members
        hits, values = terms.rows[row["search"][0]]
        shares = values * svms.weights(family, len(points))[hits]
        parts = None if model.targets else self._attribute(query, family)
        order = np.argsort(-shares, kind="stable")
        order = order[shares[order] != 0][: None if parts is None else supporters]
        spread, best = np.zeros(len(query.codes)), list[Supporter]()
        members = points[hits[order]]
        places = self._places(query, row, members).tolist()
        for term, i, (start, stop, *theirs) in zip(
            shares[order].tolist(), members.tolist(), places, strict=True
        ):
            stretch = spread[start:stop] if stop > start else spread
            stretch += term / len(stretch)
            if term > 0 and stop > start and len(best) < supporters:
                span = start + 1, stop, theirs[0] + 1, theirs[1]
                best.append(Supporter(data.ids[i], data.labels.text(i), term, *span))
        bias, residues = float(svms.biases[family]), spread if parts is None else parts[0]
        deciding = (
            residue_columns(model, query, row)["deciding"][0] if row["family"] == family else None
        )
        return Explanation(
            bias + float(shares.sum()), bias, residues, best, parts is not None, deciding
        )

    def _places(self, query: Sequences, row: Evidence, members: Ints) -> Ints:
        """The start and the stop of the row's domain with each member, in the query and in that."""
        start, rows = row["start"] - row["before"], np.zeros(len(members), np.int64)
        domain = query.cut(row["protein"], start, row["stop"] + row["after"])
        found = standard_aligner().locate(domain, self._model.data.sequences, rows, members)
        return np.column_stack([found.start + start, found.stop + start, *found[3:5]])

    def top_words(self, count: int) -> Iterator[tuple[str, str, float, int]]:
        """Each family's heaviest k-mers: the family, the word, its weight, and members with it.

        A weight is what the word adds to the decision value of a query whose kernel value with
        itself is 1. Nothing is yielded unless the kernel is a sum over windows.
        """
        data, width = self._model.data, self._model.kernel.min_length
        if self._model.targets or self._attribute(data.sequences.take([0]), 0) is None:
            return

        def heaviest(family: int) -> list[tuple[str, str, float, int]]:
            members = data.sequences.take(data.labels.members(family))
            weights: dict[str, float] = {}
            holders: dict[str, set[int]] = {}
            for i, text in enumerate(members.strings()):
                parts = self._attribute(members.take([i]), family, np.ones(1))
                assert parts is not None
                for start in np.flatnonzero(parts[1] > 0).tolist():
                    word = text[start : start + width]
                    weights[word] = max(weights.get(word, 0), float(parts[1, start]))
                    holders.setdefault(word, set()).add(i)
            words = sorted(weights, key=lambda word: (-weights[word], word))[:count]
            return [(data.families[family], w, weights[w], len(holders[w])) for w in words]

        for rows in tracked_map(heaviest, range(len(data.families)), "Weighing k-mers"):
            yield from rows

    def _attribute(self, query: Sequences, family: int, own: Floats | None = None) -> Floats | None:
        index = self._model.index
        assert index is not None
        own = index.rows(query, np.float64).diagonal if own is None else own
        weights = self._model.svms.weights(family, len(self._model.data))
        return index.attribute(query, weights * index.scales * inverse_root(own))
