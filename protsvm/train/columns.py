"""Training the SVMs on columns. A target's own residues are the columns that others align to."""

import numpy as np

from protsvm.align.aligner import standard_aligner
from protsvm.base.arrays import Array, Bools, Ints, best_within, bounds_of, spans
from protsvm.base.runtime import tracked_map
from protsvm.hits.graph import Edges
from protsvm.io.alphabet import UNKNOWN
from protsvm.io.encoded import Sequences
from protsvm.regions.cores import Cores
from protsvm.score.columns import CLOSE, ColumnSVMs, on_columns
from protsvm.svm.solver import TOLERANCE, Solver
from protsvm.train.profiles import thinned
from protsvm.train.training_set import TrainingSet

C = 0.1
_NEAR = 0.5  # the kernel value from which a neighbour is in a target's problem
_NEIGHBOURS, _MOST_EACH_SIDE = 12, 200
_SLIGHT = 0.03  # of the widest column's range of weights; a narrower one is left out

Columns = tuple[Ints, Array, float]


def learn_columns(
    training_set: TrainingSet, cores: Cores, library: Sequences, edges: Edges, views: list[Bools]
) -> list[ColumnSVMs]:
    """The SVMs of each view, which sees some of the sequences."""
    data, clusters, labels = training_set.data, training_set.clusters, cores.labels
    near = edges.values >= _NEAR
    near[near] = ~training_set.tree.nested(*(labels.first[ends[near]] for ends in edges[:2]))
    ours, theirs, values = edges.both_ways(near)
    rival = ~labels.related(ours, theirs)
    chosen = np.unique(ours[rival & (values >= CLOSE)])
    kept = best_within(2 * ours + rival, values, _NEIGHBOURS)
    starts = np.searchsorted(ours[kept], np.arange(len(cores) + 1))

    def learn(target: int) -> list[Columns]:
        near = cores.members[np.append(target, theirs[kept[starts[target] : starts[target + 1]]])]
        near = np.union1d(near, clusters.members[1][spans(clusters.members[0], near)[0]])
        positive = data.labels.holds(near, labels.first[target])
        near = np.concatenate([thinned(near[positive == side], _MOST_EACH_SIDE) for side in (1, 0)])
        places = standard_aligner().project(data.sequences, library, near, 0 * near + target)[1]
        table = on_columns(data.sequences, near[:, None], places.reshape(len(near), -1))
        varying = np.flatnonzero((table != table[0]).any(axis=0))
        marks = np.eye(UNKNOWN + 1, dtype=np.float32)[table[:, varying]].reshape(len(near), -1)
        signs = np.where(data.labels.holds(near, labels.first[target]), 1.0, -1.0)
        solver = Solver(marks @ marks.T)
        return [_solved(solver, marks, varying, signs * seen[near]) for seen in views]

    found = list(tracked_map(learn, chosen.tolist(), "Comparing close families"))
    return [
        _joined([each[view] for each in found], chosen, len(cores)) for view in range(len(views))
    ]


def _solved(solver: Solver, marks: Array, columns: Ints, signs: Array) -> Columns:
    if signs.min() >= 0 or signs.max() <= 0 or not len(columns):
        return columns[:0], np.zeros((0, UNKNOWN + 1)), 0.0
    support, coefficients, bias, *_ = solver.solve(C * signs, TOLERANCE)
    weights = (coefficients @ marks[support]).reshape(len(columns), -1)
    usual = (weights * marks[signs < 0].mean(axis=0).reshape(weights.shape)).sum(axis=1)
    wide = np.ptp(weights, axis=1) > _SLIGHT * np.ptp(weights, axis=1).max()
    return columns[wide], (weights - usual[:, None])[wide], bias + usual.sum()


def _joined(found: list[Columns], chosen: Ints, count: int) -> ColumnSVMs:
    sizes, biases = np.zeros(count, np.int64), np.zeros(count)
    sizes[chosen], biases[chosen] = [len(each[0]) for each in found], [each[2] for each in found]
    columns = np.concatenate([np.zeros(0), *(each[0] for each in found)])
    weights = np.concatenate([np.zeros((0, UNKNOWN + 1)), *(each[1] for each in found)])
    return ColumnSVMs(
        bounds_of(sizes), columns.astype(np.int32), weights.astype(np.float16), biases
    )
