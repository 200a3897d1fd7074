"""The language model's hits, for the stretches of a protein that alignment leaves unsure.

What is unsure depends on the model's own prior, not on the user's or on the threshold. So it is the
same in calibration and in serving.
"""

from itertools import pairwise

import numpy as np

from protsvm.annotate import _tally
from protsvm.annotate.terms import Terms
from protsvm.base.arrays import Bools, Ints, best_within, ranks_within
from protsvm.base.defaults import MAX_TOP
from protsvm.io.encoded import Sequences
from protsvm.kernels.embedding import inference
from protsvm.kernels.embedding.residues import CANDIDATES
from protsvm.model.trained import Model
from protsvm.score.calibration import Ranking
from protsvm.score.evidence import SIGNIFICANT, Evidence, blank, joined

SURE = 0.9

_SHORTEST, _LONGEST = 50, 600  # of a stretch beside a domain; of any
_WORTH_A_REGION = 1.4  # the excess of a hit, from which the rest of its stretch is searched again
_UNHEARD_OF = -7.0  # the first stage's logits, for a family that was not among its candidates


class LanguageEvidence:
    """Only the sequences that are ``seen`` exist. Unless ``serving``, embeddings are kept."""

    def __init__(self, model: Model, seen: Bools, serving: bool) -> None:
        assert model.language is not None
        assert model.targets is not None
        inference.weights()  # if they cannot be had, say so before any row is written
        self._model, self._cores, self._serving = model, model.targets.cores, serving
        self._index, self._svms = model.language.index, model.language.svms
        self._allowed = seen[self._cores.members]
        self._coefficients = self._svms.by_column(len(self._cores))

    def revised(self, proteins: Sequences, first: Ranking, terms: Terms | None) -> Evidence:
        """The first stage's sure regions, and new ones in the place of the others."""
        evidence = first.evidence.copy()
        evidence["earlier"] = np.log(first.shares + np.exp(_UNHEARD_OF))
        evidence["earlier_unrelated"], evidence["earlier_novel"] = first.logits[:, 1:3].T
        passed = first.confidence(self._model.prior) >= SURE
        sure = np.isin(evidence["region"], evidence["region"][passed])
        parts, stretches = [evidence[sure]], _between(proteins.lengths, evidence[passed])
        while len(stretches):
            found, stretches = self._searched(proteins, stretches, evidence[~sure], terms)
            parts.append(found)
        return joined(parts)

    def _searched(
        self, proteins: Sequences, stretches: Ints, earlier: Evidence, terms: Terms | None
    ) -> tuple[Evidence, Ints]:
        """A region for each stretch, and the stretches that are left beside their best hits."""
        index, labels, (owners, starts, stops) = self._index, self._cores.labels, stretches.T
        embedded = index.embed(proteins.cut(owners, starts, stops), training=not self._serving)
        middle = (earlier["start"] + earlier["stop"]) // 2
        inside = (earlier["protein"] == owners[:, None]) & (middle >= starts[:, None])
        rows, own = np.nonzero(inside & (middle < stops[:, None]))
        best = best_within(rows << 32 | earlier["family"][own], earlier["significance"][own])
        best = best[best_within(rows[best], earlier["earlier"][own[best]], MAX_TOP)]
        rows, known = rows[best], earlier[own[best]]
        proposed, shares = np.full((len(owners), MAX_TOP), -1), np.zeros((len(owners), MAX_TOP))
        proposed[rows, ranks_within(rows)] = known["target"]
        shares[rows, ranks_within(rows)] = np.exp(known["earlier"])
        nearest = index.closest(embedded, CANDIDATES, self._allowed)
        targets = np.hstack([nearest, proposed]).astype(np.int32)
        matches = index.match(embedded, targets)
        priorities = matches.excess + np.pad(100 * shares, ((0, 0), (nearest.shape[1], 0)))
        families, places, pulls, _ = _tally.tally(
            targets,
            matches.values.astype(float),
            priorities,
            np.ones(len(labels)),
            (labels.starts, labels.codes),
            self._coefficients,
            len(labels.families),
            5.0,
            MAX_TOP,
        )
        regions, columns = np.nonzero(families >= 0)
        at, family = (regions, places[regions, columns]), families[regions, columns]
        evidence = blank(len(regions), protein=owners[regions], family=family, target=targets[at])
        for name in ("earlier", "earlier_unrelated", "earlier_novel"):
            evidence[name] = _UNHEARD_OF
        keys = regions << 32 | family, rows << 32 | known["family"]
        _, ours, theirs = np.intersect1d(*keys, return_indices=True)
        evidence[ours] = known[theirs]
        evidence["region"], evidence["asked"] = regions, 1
        evidence["search"] = regions + (0 if terms is None else terms.add(targets, matches.values))
        evidence["score"] = self._svms.biases[family] + pulls[regions, columns]
        evidence["language_excess"], evidence["language_likeness"] = (
            matches.excess[at],
            matches.likeness[at],
        )
        unaligned = evidence["significance"] < 0
        evidence["nearest"][unaligned] = self._cores.members[targets[at]][unaligned]
        leaders, left = best_within(regions, evidence["score"]), []
        for row, target in enumerate(targets[at][leaders].tolist()):
            span, length = index.trace(embedded, row, target), int(index.reference.lengths[target])
            first = max(span.start - span.target_start, 0) + starts[row]
            stop = min(span.stop + length - span.target_stop + starts[row], stops[row])
            own = (regions == row) & (evidence["significance"] < SIGNIFICANT)
            cells = {"start": first, "stop": stop, "size": stop - first, "before": 0, "after": 0}
            for name, value in (cells | {"complete": min((stop - first) / length, 1)}).items():
                evidence[name][own] = value
            if evidence["language_excess"][leaders[row]] >= _WORTH_A_REGION:
                left += [(owners[row], starts[row], first), (owners[row], stop, stops[row])]
        rest = np.array(left, np.int64).reshape(-1, 3)
        return evidence, rest[rest[:, 2] - rest[:, 1] >= _SHORTEST]


def _between(lengths: Ints, sure: Evidence) -> Ints:
    """The protein, start and stop of the stretches outside some domains."""
    found = []
    for protein, length in enumerate(lengths.tolist()):
        free, domains = np.ones(length, bool), sure[sure["protein"] == protein]
        for start, stop, before, after in domains[["start", "stop", "before", "after"]].tolist():
            free[start - before : stop + after] = False
        for start, stop in np.flatnonzero(np.diff(free, prepend=False, append=False)).reshape(
            -1, 2
        ):
            if stop - start >= _SHORTEST or not len(domains):
                ends = np.linspace(start, stop, (stop - start) // _LONGEST + 2).astype(int)
                found += [(protein, *pair) for pair in pairwise(ends)]
    return np.array(found, np.int64).reshape(-1, 3)
