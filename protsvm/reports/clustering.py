"""The order of a heat map's rows: average linkage on the Jaccard distance of what they hold."""

from typing import NamedTuple

import numpy as np
from scipy.cluster.hierarchy import leaves_list, linkage
from scipy.spatial.distance import squareform

from protsvm.base.arrays import Bools, Floats, Ints

MAX_LEAVES = 5000
"""Of more rows, an even sample is clustered, and each other row stands beside its nearest."""


class Clustered(NamedTuple):
    """Like rows side by side, the fuller branch first. Equal rows keep their order."""

    order: Ints
    joins: Floats
    """The two branches that each join unites, and their distance, as SciPy numbers them."""


def cluster(present: Bools) -> Clustered:
    """Order the rows of a matrix."""
    if len(present) < 2:
        return Clustered(np.arange(len(present)), np.empty((0, 3)))
    rows = present.astype(np.float32)
    leaves = rows[:: -(-len(rows) // MAX_LEAVES)]
    joins = linkage(squareform(_distances(leaves, leaves), checks=False), "average")
    fullness = leaves.sum(axis=1).tolist()
    for join in joins:
        join[:2] = sorted(join[:2], key=lambda branch: -fullness[int(branch)])
        fullness.append(fullness[int(join[0])])
    leaves, blocks = leaves[leaves_list(joins)], np.array_split(rows, len(rows) // 1000 + 1)
    nearest = np.concatenate([_distances(block, leaves).argmin(axis=1) for block in blocks])
    return Clustered(np.argsort(nearest, kind="stable"), joins[:, :3])


def _distances(first: Floats, second: Floats) -> Floats:
    """By one matrix product, which is far faster than SciPy's loop over the pairs."""
    both = first @ second.T
    either = first.sum(axis=1)[:, None] + second.sum(axis=1) - both
    distances: Floats = (either - both) / np.maximum(either, 1)
    return distances
