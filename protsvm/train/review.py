"""What cross-validation says about a training set."""

import numpy as np

from protsvm.annotate.engine import ranked
from protsvm.base.arrays import Bools, Ints, highest_of, spans
from protsvm.io.labelled import Labelled
from protsvm.model.record import Overlap, Review, Suspect
from protsvm.model.trained import Model
from protsvm.score.evidence import SIGNIFICANT, Evidence
from protsvm.train.examples import Calibrating

_SUSPECT = 0.9
_MOST_LISTED = 1000
_ABOUT_AS_WELL = 0.8  # of the strength of a member's match with its own family
_OVERLAP_SHARE, _OVERLAP_MEMBERS = 0.2, 3


def review(model: Model, found: Calibrating) -> Review:
    """Recall, overall and by family, and the sequences and families to look into."""
    data, held_out, labels = model.data, found.held_out, model.data.labels
    if not len(held_out):
        return model.training.cross_validation
    members = found.examples.samples["members"]
    evidence, _, truth, _ = members.take(np.arange(len(members.weights)) < len(held_out))
    ranking, regions, own = ranked(model, evidence), evidence["region"], truth > 0
    first = ranking.best(regions, model.prior)
    right, shares = own[first], ranking.shares[first]
    entries, bounds = spans(labels.starts, held_out)
    tested, hit = labels.codes[entries][found.known], right.repeat(np.diff(bounds))[found.known]
    counts, recalled = (
        np.bincount(e, minlength=len(labels.families)) for e in (tested, tested[hit])
    )
    suspects = np.flatnonzero(~right & (shares >= _SUSPECT))
    suspects = suspects[np.argsort(-shares[suspects], kind="stable")][:_MOST_LISTED]
    every, found_right = ranked(model, members.evidence).confidence(model.prior), members.truth > 0
    owners = members.evidence["region"][found_right]
    earned = highest_of(owners, every[found_right], len(members.weights), 1e-3)
    return Review(
        float(right.mean()),
        float(-np.average(np.log(earned), weights=members.weights)),
        counts.tolist(),
        recalled.tolist(),
        [
            Suspect(
                data.ids[held_out[i]],
                labels.text(held_out[i]),
                data.families[evidence["family"][first[i]]],
                round(float(shares[i]), 4),
            )
            for i in suspects
        ],
        _overlaps(data, held_out, evidence, own) if model.targets else [],
    )


def _overlaps(data: Labelled, held_out: Ints, evidence: Evidence, own: Bools) -> list[Overlap]:
    """Pairs of families of which the first's members often match the second significantly."""
    regions, strengths, truth = evidence["region"], evidence["strength"], data.codes[held_out]
    usual = highest_of(regions[own], strengths[own], len(held_out))[regions]
    close = ~own & (evidence["significance"] >= SIGNIFICANT) & (strengths >= _ABOUT_AS_WELL * usual)
    found = np.column_stack([truth[regions[close]], evidence["family"][close]])
    pairs, counts = np.unique(found, axis=0, return_counts=True)
    shares = counts / np.bincount(truth)[pairs[:, 0]]
    listed = np.flatnonzero((shares >= _OVERLAP_SHARE) & (counts >= _OVERLAP_MEMBERS))
    return [
        Overlap(data.families[pairs[i, 0]], data.families[pairs[i, 1]], round(float(shares[i]), 3))
        for i in listed[np.argsort(-counts[listed], kind="stable")][:_MOST_LISTED]
    ]
