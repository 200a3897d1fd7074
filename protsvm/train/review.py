"""What cross-validation says about a training set."""

import numpy as np

from protsvm.base.arrays import Bools, Ints
from protsvm.io.labelled import Labelled
from protsvm.model.record import Overlap, Review, Suspect
from protsvm.score.evidence import Evidence
from protsvm.score.weights import Ranking
from protsvm.train.background import SIGNIFICANT

_SUSPECT = 0.9
_MOST_LISTED = 1000
_ABOUT_AS_WELL = 0.8  # of the strength of a member's match with its own family
_OVERLAP_SHARE, _OVERLAP_MEMBERS = 0.2, 3


def review(data: Labelled, held_out: Ints, ranking: Ranking | None) -> Review:
    """Recall, overall and by family, and the sequences and families to look into."""
    labels, count = data.labels, len(data.families)
    if ranking is None:
        return Review(None, None, [0] * count, [0] * count, [])

    def by_family(sequences: Ints) -> list[int]:
        codes = labels.codes[np.isin(labels.owners, sequences)]
        counts: list[int] = np.bincount(codes, minlength=count).tolist()
        return counts

    families = ranking.evidence.families
    own = labels.holds(held_out[:, None], families)
    right, confidence = own[:, 0], ranking.label_shares[:, 0]
    suspects = np.flatnonzero(~right & (confidence >= _SUSPECT))
    suspects = suspects[np.argsort(-confidence[suspects], kind="stable")][:_MOST_LISTED]
    return Review(
        float(right.mean()),
        float(-np.log(np.maximum((ranking.shares * own).sum(axis=1), 1e-6)).mean()),
        by_family(held_out),
        by_family(held_out[right]),
        [
            Suspect(
                data.ids[held_out[i]],
                labels.text(held_out[i]),
                data.families[families[i, 0]],
                round(float(confidence[i]), 4),
            )
            for i in suspects
        ],
        _overlaps(data, held_out, ranking.evidence, own),
    )


def _overlaps(data: Labelled, held_out: Ints, evidence: Evidence, own: Bools) -> list[Overlap]:
    """Pairs of families of which the first's members often match the second significantly."""
    strength = (evidence.strength * own).max(axis=1, keepdims=True)
    rows, places = np.nonzero(
        ~own
        & (evidence.sizes > 0)
        & (evidence.significance >= SIGNIFICANT)
        & (evidence.strength >= _ABOUT_AS_WELL * strength)
    )
    truth = data.codes[held_out]
    found = np.column_stack([truth[rows], evidence.families[rows, places]])
    pairs, counts = np.unique(found, axis=0, return_counts=True)
    shares = counts / np.bincount(truth)[pairs[:, 0]]
    listed = np.flatnonzero((shares >= _OVERLAP_SHARE) & (counts >= _OVERLAP_MEMBERS))
    return [
        Overlap(data.families[pairs[i, 0]], data.families[pairs[i, 1]], round(float(shares[i]), 3))
        for i in listed[np.argsort(-counts[listed], kind="stable")][:_MOST_LISTED]
    ]
