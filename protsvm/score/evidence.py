"""The case for each family in each region: what the confidence sees, and what the tables report."""

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np

from protsvm.base.arrays import Array, Ints, ranges

NOTHING = -10.0
"""The significance of no hit."""
SIGNIFICANT = 8.0
"""From which a hit is taken to be a real one."""

_WHOLE = (
    "protein",
    "region",  # a number that the rivals for one stretch share
    "search",  # the row of `Terms` that the score is made of
    "family",
    "target",  # the best hit, whose labels go with this one
    "nearest",  # the training sequence that is closest, or -1
    *("start", "stop"),  # of the alignment, in the protein and from 0
    *("before", "after"),  # the residues by which the domain may reach beyond that
    "size",  # the residues of the target that the alignment spans
    "exact",  # 1 if the protein is a copy of a member
    "asked",  # 1 if the language model has been asked
)
_REAL = (
    "score",  # the SVM's value
    "pull",  # how far that lies above the bias, whatever the region's length
    "columns",  # the value of the SVM on columns less 1, or 0 if there is none
    "significance",  # minus the logarithm of the E-value of the best hit of any kind
    "strength",  # the best member's score above chance
    "similarity",  # that, as a share of a perfect match
    "vote",  # the family's share of the hits, the stronger ones counting more
    *("head", "tail"),  # the shares of the core that lie before and after the alignment
    "held",  # the share of the core that the protein has room for
    "complete",  # the share that it holds
    "changed",  # its differences at invariant positions, over those that any positions would have
    *("inside", "outside"),  # see `Closeness`
    "clusters",  # the family's number of them
    "language_excess",  # the best score of residue vectors, over what chance gives
    "language_likeness",  # how alike the two stretches are as wholes
    *("earlier", "earlier_unrelated", "earlier_novel"),  # the logits from before it was asked
)
FIELDS = np.dtype([*((name, np.int32) for name in _WHOLE), *((name, np.float64) for name in _REAL)])

Evidence: TypeAlias = Array
"""Records of ``FIELDS``. Those of a region stand together."""


def blank(count: int, **fields: Array | float) -> Evidence:
    """Evidence with the fields that are given, and nothing in the others."""
    evidence = np.zeros(count, FIELDS)
    evidence["nearest"], evidence["significance"] = -1, NOTHING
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
