"""Evidence for a kernel with no alignment in it, from the SVMs' scores on a whole stretch.

A k-mer model's *strength* is how far a score lies above the bias and above what the composition
explains; that can be had without a kernel row. Any other's is how far the best member stands out.
"""

import numpy as np

from protsvm.annotate.terms import Terms
from protsvm.base.arrays import Bools, Floats, Ints, best_within, highest_of
from protsvm.base.defaults import MAX_TOP
from protsvm.io.encoded import Sequences
from protsvm.model.trained import Model
from protsvm.score.evidence import Evidence, blank

_MOST_FOLDED = 160  # families; with more, a kernel row is the quicker way to their scores
_CHANCE = 2  # times what the composition explains, since real proteins have their biases in runs
_LEADERS = 3  # families, for which that is worked out; the others get the highest
_NATS = 5.0  # for each unit of strength


class WholeEvidence:
    """Only the sequences that are ``seen`` exist.

    ``fold`` lets a k-mer model sum its coefficients into the trie, which pays over many queries.
    """

    def __init__(self, model: Model, seen: Bools, fold: bool) -> None:
        assert model.index is not None
        self._model, self._index, self._seen = model, model.index, seen
        labels, svms = model.data.labels, model.svms
        self._sizes = np.bincount(labels.codes, seen[labels.owners], len(svms))
        residues = np.bincount(labels.codes, model.data.sequences.lengths[labels.owners])
        self._lengths = residues / labels.sizes
        once = np.unique(labels.set_numbers, return_index=True)[1]
        self._exemplars, self._sets = once, labels.take(once)
        self._folded = None
        if fold and (counting := model.index.counting) and len(svms) <= _MOST_FOLDED:
            weights = [svms.weights(i, len(labels)) for i in range(len(svms))]
            self._folded = counting.fold(np.column_stack(weights))
        self.batch_size = 2048 if self._folded else int(np.clip(2e6 // len(labels), 8, 64))

    def gather(self, queries: Sequences, terms: Terms | None = None) -> Evidence:
        """Each query is one region."""
        model, index = self._model, self._index
        search = 0
        if self._folded and terms is None:
            rows = self._folded(queries)
            scores: Floats = rows.values + model.svms.biases
        else:
            rows = index.compare(queries, np.float32, model.kernel.normalizable)
            scores = model.svms.decide(rows.values)
            search = 0 if terms is None else terms.add(None, rows.values)
        width = min(MAX_TOP, int(np.count_nonzero(self._sizes)))
        best = np.argpartition(np.where(self._sizes > 0, -scores, np.inf), width - 1)[:, :width]
        regions, families = np.arange(len(queries)).repeat(width), np.sort(best).ravel()
        complete = np.minimum(queries.lengths[regions] / self._lengths[families], 1)
        evidence = blank(
            len(regions),
            protein=regions,
            region=regions,
            search=search + regions,
            size=queries.lengths[regions],
            family=families,
            target=self._likeliest_members(scores)[regions, families],
            stop=queries.lengths[regions],
            score=scores[regions, families],
            strength=scores[regions, families] - model.svms.biases[families],
            held=complete,
            complete=complete,
        )
        if counting := index.counting:
            leaders = best_within(regions, evidence["score"] + evidence["strength"], _LEADERS)
            chance = np.full(len(evidence), -1.0)
            for family in np.unique(families[leaders]).tolist():
                own, svm = leaders[families[leaders] == family], model.svms.part(family, family + 1)
                stretches = queries.take(regions[own]), rows.diagonal[regions[own]]
                chance[own] = counting.chance(*stretches, svm.support, svm.coefficients).clip(0)
            highest = highest_of(regions, chance, len(queries))[regions]
            evidence["strength"] -= _CHANCE * np.where(chance < 0, highest, chance)
            # The few words of a query far shorter than the members can all match by chance.
            evidence["strength"] *= np.where(
                evidence["strength"] > 0, np.minimum(3 * complete, 1), 1
            )
        else:
            nearest, values = self._nearest(rows.values, regions, families)
            evidence["nearest"] = evidence["target"] = nearest
            evidence["strength"] = values - rows.values[:, self._seen].mean(axis=1)[regions]
        return with_significance(evidence, model.unit)

    def _likeliest_members(self, scores: Floats) -> Ints:
        """For each query and family, a member with the set of labels that scores best in sum."""
        sets, count = self._sets, scores.shape[1]
        sums = np.add.reduceat(scores[:, sets.codes], sets.starts[:-1], axis=1)[:, sets.owners]
        groups = np.arange(len(scores))[:, None] * count + sets.codes
        best = (
            best_within(groups.ravel(), sums.ravel()) % len(sets.codes)
            if sets.separator
            else np.argsort(sets.codes)
        )
        return np.broadcast_to(self._exemplars[sets.owners[best]].reshape(-1, count), scores.shape)

    def nearest(self, queries: Sequences, families: Ints) -> Ints:
        """The most similar member of each query's family."""
        found: list[Ints] = [np.zeros(0, np.int64)]
        for start in range(0, len(queries), 64):
            some = queries.take(range(start, min(start + 64, len(queries))))
            values = self._index.compare(some, np.float32, self._model.kernel.normalizable).values
            found.append(self._nearest(values, np.arange(len(some)), families[start:][:64])[0])
        return np.concatenate(found)

    def _nearest(self, values: Floats, rows: Ints, families: Ints) -> tuple[Ints, Floats]:
        nearest = np.zeros(len(rows), np.int64)
        for family in np.unique(families).tolist():
            members, own = self._model.data.labels.members(family), families == family
            members = members[self._seen[members]]
            nearest[own] = members[values[np.ix_(rows[own], members)].argmax(axis=1)]
        return nearest, values[rows, nearest]


def with_significance(evidence: Evidence, unit: float) -> Evidence:
    """Put strengths on the scale of E-values, on which few unrelated sequences get below 1."""
    evidence["significance"] = _NATS * (evidence["strength"] / unit - 1)
    return evidence
