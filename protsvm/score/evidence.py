"""The case for each family in each region: what the confidence sees, and what the tables report."""

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np

from protsvm.base.arrays import Array, Ints, ranges

NOTHING = -10.0
"""The significance of no hit."""
SIGNIFICANT = 8.0
"""From which a hit is taken to be a real one."""

_WHOLE = {
    "protein": "The query",
    "region": "A number that the rivals for one stretch share",
    "family": "",
    "target": "The best hit, whose labels go with this one",
    "nearest": "The training sequence that is closest, or -1",
    "start": "Of the alignment, in the protein and from 0",
    "stop": "",
    "before": "The residues by which the domain may reach beyond the alignment",
    "after": "",
    "size": "",
    "search": "",
    "exact": "1 if the protein is a copy of a member",
    "asked": "1 if the language model has been asked",
}
_REAL = {
    "score": "The SVM's value",
    "pull": "How far that lies above the bias, whatever the region's length",
    "significance": "Minus the logarithm of the E-value of the best hit of any kind",
    "profile": "The same for the family's profiles alone",
    "pair": "",
    "strength": "The best member's score above chance",
    "similarity": "That as a share of a perfect match",
    "difference": "The share of the alignment's columns that are not identical",
    "vote": "The family's share of the hits, the stronger ones counting more",
    "head": "The share of the core that comes before the alignment",
    "tail": "",
    "held": "The share of the core that the protein has room for",
    "complete": "The share of the core that it holds",
    "changed": "Its differences at invariant positions",
    "invariant": "The share of the core's positions that are",
    "inside": "How close the family's members are to each other",
    "outside": "How close the best hit is to another family",
    "outside_difference": "",
    "clusters": "The family's number of them",
    "columns": "The value of the SVM on columns, less that of a sure member",
    "language_score": "The value of the SVM on the language model's kernel",
    "language_excess": "The best score of residue vectors, over what chance gives",
    "language_likeness": "",
    "earlier": "The logit of the ranker before the language model was asked",
    "earlier_unrelated": "The gates then",
    "earlier_novel": "",
}
FIELDS = np.dtype([*((name, np.int32) for name in _WHOLE), *((name, np.float64) for name in _REAL)])

Evidence: TypeAlias = Array
"""Records of ``FIELDS``. Those of a region stand together."""


def blank(count: int, **fields: Array | float) -> Evidence:
    """Evidence with the fields that are given, and nothing in the others."""
    evidence = np.zeros(count, FIELDS)
    evidence["nearest"], evidence["difference"] = -1, 1
    evidence["significance"] = evidence["profile"] = NOTHING
    for name, values in fields.items():
        evidence[name] = values
    return evidence


def joined(parts: Sequence[Evidence]) -> Evidence:
    """The parts end to end, with their regions numbered on from 0."""
    evidence, count = np.concatenate([blank(0), *parts]), 0
    for own in np.split(evidence["region"], np.cumsum([len(part) for part in parts])[:-1]):
        own[:] = count + np.cumsum(np.diff(own, prepend=own[:1]) != 0)
        count = own.max(initial=count - 1) + 1
    return evidence


def firsts_of(evidence: Evidence) -> Ints:
    """The first row of each region."""
    return np.flatnonzero(np.diff(evidence["region"], prepend=-1))


def rivals_of(evidence: Evidence) -> tuple[Ints, Ints]:
    """Every pair of rows of one region, a row with itself too."""
    firsts = firsts_of(evidence)
    sizes = np.diff(firsts, append=len(evidence))
    each = np.repeat(sizes, sizes)
    return np.repeat(np.arange(len(evidence)), each), ranges(np.repeat(firsts, sizes), each)
