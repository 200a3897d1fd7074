"""The one path from proteins to calls, which serving, calibration and evaluation all take."""

from functools import cached_property

import numpy as np

from protsvm.annotate.located import LocatedEvidence
from protsvm.annotate.terms import Terms
from protsvm.annotate.whole import WholeEvidence
from protsvm.base.arrays import Bools, best_within, spans
from protsvm.base.runtime import thread_count, tracked_map
from protsvm.hits.clusters import Copies
from protsvm.io.encoded import Sequences
from protsvm.model.trained import Model
from protsvm.score.calibration import Ranking, rank
from protsvm.score.evidence import Evidence, blank, joined

# Nats. The language model also sees a shared fold, of which a training set has few examples.
_LANGUAGE_DOUBT = 1.0


class Annotator:
    """A model made ready for queries. Threads may share it.

    In a fold of training, only the sequences that are ``seen`` exist.
    """

    def __init__(self, model: Model, seen: Bools | None = None) -> None:
        self.model, self._serving = model, seen is None
        seen = np.ones(len(model.data), bool) if seen is None else seen
        self.source = (
            LocatedEvidence(model, seen)
            if model.targets
            else WholeEvidence(model, seen, self._serving)
        )
        self.batch_size, self._language = self.source.batch_size, None
        if model.language:
            from protsvm.annotate.language import LanguageEvidence

            self._language, self.batch_size = LanguageEvidence(model, seen, self._serving), 32

    def evidence(self, proteins: Sequences, terms: Terms | None = None) -> Evidence:
        """Of one batch. ``terms`` is given what the scores are made of."""
        evidence = self.source.gather(proteins, terms)
        if self._serving:
            evidence = self._with_copies(proteins, evidence)
        if self._language:
            return self._language.revised(proteins, ranked(self.model, evidence), terms)
        return evidence

    def all_evidence(self, proteins: Sequences, description: str = "Classifying") -> Evidence:
        """Of any number, in parallel."""
        size = max(1, min(self.batch_size, -(-len(proteins) // thread_count())))

        def batch(start: int) -> Evidence:
            found = self.evidence(proteins.take(range(start, min(start + size, len(proteins)))))
            found["protein"] += start
            return found

        return joined(list(tracked_map(batch, range(0, len(proteins), size), description)))

    def with_nearest(self, proteins: Sequences, evidence: Evidence) -> Evidence:
        """Some rows, with the nearest member named, which a k-mer model's scores do not do."""
        if isinstance(self.source, WholeEvidence) and (lacking := evidence["nearest"] < 0).any():
            own = evidence[lacking]
            stretches = proteins.cut(own["protein"], own["start"], own["stop"])
            evidence["nearest"][lacking] = self.source.nearest(stretches, own["family"])
        return evidence

    def _with_copies(self, proteins: Sequences, evidence: Evidence) -> Evidence:
        """A copy of a training sequence has its labels: where each lies best, or else all over."""
        rows, copies = self._copies.of(proteins)
        if not len(rows):
            return evidence
        labels = self.model.data.labels
        entries, bounds = spans(labels.starts, copies)
        rows, copies = (each.repeat(np.diff(bounds)) for each in (rows, copies))
        keys, once = np.unique(rows << 32 | labels.codes[entries], return_index=True)
        rows, copies, families = rows[once], copies[once], labels.codes[entries][once]
        leaders = evidence[best_within(evidence["protein"], evidence["significance"])][rows]
        spare = blank(len(rows), family=families, stop=proteins.lengths[rows], held=1, complete=1)
        spare["size"] = spare["stop"]
        for name in ("protein", "region", "search", "target"):
            spare[name] = leaders[name]
        spare["score"], spare["significance"] = self.model.svms.biases[families], -np.inf
        evidence = np.concatenate([evidence, spare])
        own = evidence["protein"].astype(np.int64) << 32 | evidence["family"]
        matching = np.flatnonzero(np.isin(own, keys))
        best = matching[best_within(own[matching], evidence["significance"][matching])]
        evidence["exact"][best], evidence["nearest"][best] = 1, copies
        evidence["significance"][best] = np.maximum(evidence["significance"][best], 0)
        whole = best[self._untrimmed[copies]]
        evidence["start"][whole] = evidence["before"][whole] = evidence["after"][whole] = 0
        evidence["stop"][whole] = evidence["size"][whole] = proteins.lengths[
            evidence["protein"][whole]
        ]
        evidence["complete"][whole] = 1
        evidence = evidence[evidence["significance"] > -np.inf]
        return evidence[np.argsort(evidence["region"], kind="stable")]

    @cached_property
    def _untrimmed(self) -> Bools:
        """The training sequences whose clusters' cores are all of them."""
        targets, lengths = self.model.targets, self.model.data.sequences.lengths
        if not targets:
            return np.ones(len(lengths), bool)
        cores = targets.cores
        cut = (cores.lengths < lengths[cores.members]) | (cores.lengths < cores.usual)
        return ~np.isin(targets.clusters.representative_of, cores.members[cut])

    @cached_property
    def _copies(self) -> Copies:
        return Copies(self.model.data.sequences)


def ranked(model: Model, evidence: Evidence) -> Ranking:
    """Weigh each region's evidence by the stage that gave it."""
    logits = model.calibration.logits(evidence)
    if model.language and (asked := evidence["asked"] > 0).any():
        logits[:, asked] = model.language.calibration.logits(evidence[asked])
        logits[1:3, asked] -= _LANGUAGE_DOUBT
    return rank(evidence, logits, model.target_labels, model.tree)
