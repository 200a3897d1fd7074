"""Cross-validation folds that keep groups of sequences whole."""

import math
from collections.abc import Sized
from typing import NamedTuple

import numpy as np

from protsvm.base.arrays import Bools, Floats, Ints, ranks_within
from protsvm.hits.graph import Edges
from protsvm.train.training_set import TrainingSet

FOLDS = 8

_NEAR_SHARE, _NOVEL_SHARE = 0.4, 0.4  # of the members that are wanted
_REMOTE_BARS = 0.12, 0.35  # kernel values
_REMOTE_LEFT = 0.25  # of a family's clusters, that stay in sight
_REMOTE_SHARE, _MOST_REMOTE_WEIGHT = 0.4, 3  # of all the other members; of one
_SPARED = 0.15  # of the members of a group that is thinned
_LEAST_NEAR_WEIGHT = 20  # in each fold
_MOST_NOVEL_EACH, _NOVEL_WORTH = 8, 3
_HALF_WORTH = 20  # families; among fewer, one pair that overlaps would seem to be the rule
_FEWEST_TO_LEAVE_OUT = 4  # families; with fewer, the SVMs that remain are unlike the real ones


def deal(codes: Ints, groups: Ints, count: int, seed: int = 0, barred: Ints | None = None) -> Ints:
    """A fold for each sequence, with each family spread as evenly as its groups allow.

    ``groups`` are numbered from 0. A family is kept out of its ``barred`` fold where possible.
    """
    random = np.random.default_rng(seed)
    sizes = np.bincount(groups)
    members = np.split(np.argsort(groups, kind="stable"), np.cumsum(sizes)[:-1])
    load = np.zeros((codes.max() + 1 if barred is None else len(barred), count))
    if barred is not None:
        load[barred >= 0, barred[barred >= 0]] = len(codes)
    totals, folds = np.zeros(count), np.empty(len(codes), np.int64)
    for group in np.lexsort((random.random(len(sizes)), -sizes)):
        families = codes[members[group]]
        fold = np.lexsort((totals, load[families].sum(axis=0)))[0]
        np.add.at(load[:, fold], families, 1)
        totals[fold] += len(families)
        folds[members[group]] = fold
    return folds


def linked_groups(size: int, left: Ints, right: Ints) -> Ints:
    """The groups that some links make of ``size`` things, numbered from 0 as they appear."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    links = coo_array((np.ones(len(left), bool), (left, right)), (size, size))
    groups: Ints = connected_components(links, directed=False)[1]
    return groups


def merged_groups(*groupings: Ints) -> Ints:
    """The finest grouping that keeps the groups of each whole."""
    size, firsts = len(groupings[0]), []
    for grouping in groupings:
        _, first, own = np.unique(grouping, return_index=True, return_inverse=True)
        firsts.append(first[own])
    return linked_groups(size, np.tile(np.arange(size), len(groupings)), np.concatenate(firsts))


class HeldOut(NamedTuple):
    """Sequences to test."""

    sequences: Ints
    weights: Floats
    """How many independent examples each is worth."""


class CalibrationFold(NamedTuple):
    """One fold of training: SVMs are fitted to ``seen``, and then meet the other sequences."""

    seen: Bools
    members: HeldOut
    """Of a family that was seen."""
    novel: HeldOut
    """Of families that were not."""
    within: int | None = None
    """For a remote fold: the fold of whose ``seen`` it sees a part."""


def views_of(data: Sized, folds: list[CalibrationFold]) -> list[Bools]:
    """What is seen of a training set: by the model itself, and then in each fold."""
    return [np.ones(len(data), bool), *(fold.seen for fold in folds)]


def fold_count(wanted: int, clusters: int) -> int:
    """The folds that it takes to hold out about so many sequences."""
    return min(max(math.ceil(FOLDS * (1 - _NEAR_SHARE) * wanted / clusters), 2), FOLDS)


def calibration_folds(training_set: TrainingSet, wanted: int) -> list[CalibrationFold]:
    """Folds that test about ``wanted`` members, at several distances from what is seen.

    A group of related sequences is hidden whole in one fold, which tests its representative from
    *far*. In another, only the representative and a few more stay. Each other member is tested in a
    fold of its own, mostly with its *near* relatives in sight. The user's groups are tested only
    from far. Every family is also left out of one fold.
    """
    labels, random = training_set.data.labels, np.random.default_rng(0)
    copies, cluster_of = (
        training_set.data.sequences.identity_groups(),
        training_set.clusters.representative_of,
    )
    related = [] if training_set.related is None else [training_set.related]
    groups = merged_groups(copies, cluster_of, *related)
    leading = np.isin(copies, copies[training_set.clusters.representatives]) | bool(related)
    left_out = np.full(len(labels.families), -1)
    if len(left_out) >= _FEWEST_TO_LEAVE_OUT:
        by_size = np.lexsort((random.random(len(left_out)), labels.sizes))
        left_out[by_size] = np.arange(len(left_out)) % FOLDS
    firsts = np.unique(groups, return_index=True)[1]
    far_fold = deal(labels.first[firsts], np.arange(len(firsts)), FOLDS, barred=left_out)[groups]
    own_fold = random.integers(FOLDS, size=copies.max() + 1)[copies]
    own_fold = (own_fold + (own_fold == left_out[labels.first])) % FOLDS
    own_fold[leading] = far_fold[leading]
    spared = random.random(copies.max() + 1)[copies] < _SPARED
    callable_entries = ~training_set.tree.inner[labels.codes]

    def having(entries: Bools) -> Bools:
        return np.bincount(labels.owners[entries], minlength=len(labels)) > 0

    count, found = fold_count(wanted, len(firsts)), []
    for fold in range(count):
        thinned = ~(leading | spared) & (far_fold == (fold + FOLDS // 2) % FOLDS)
        absent = having(left_out[labels.codes] == fold)
        seen = ~(absent | thinned | (far_fold == fold) | (own_fold == fold))
        known = np.bincount(labels.codes[seen[labels.owners]], minlength=len(left_out)) > 0
        placeable = having(known[labels.codes] & callable_entries)
        novel = having(callable_entries) & ~placeable & ~np.isin(groups, groups[seen])
        tested = placeable & (own_fold == fold)
        members = _members(tested & leading, tested & ~leading, groups, wanted / count, random)
        novel_ones = _novel(novel, labels.first, groups, _NOVEL_SHARE * wanted / count, random)
        novel_ones.weights[:] *= 1 / (1 + (_HALF_WORTH / len(left_out)) ** 2)
        if known.any() and len(members.sequences) + len(novel_ones.sequences):
            found.append(CalibrationFold(seen, members, novel_ones))
    return found


def remote_folds(
    folds: list[CalibrationFold], training_set: TrainingSet, members: Ints, edges: Edges
) -> list[CalibrationFold]:
    """Folds in which a tested member's nearer relatives are hidden too, each down to its own bar.

    Real queries are often further from a family than its members are from each other. ``edges``
    join points that are of these ``members``.
    """
    labels, leaders = training_set.data.labels, training_set.clusters.representative_of
    ours, theirs, values = edges.both_ways(edges.values >= _REMOTE_BARS[0])
    ours, theirs = leaders[members[ours]], leaders[members[theirs]]
    order = np.flatnonzero(labels.related(ours, theirs))
    order = order[np.argsort(ours[order], kind="stable")]
    starts, found = np.searchsorted(ours[order], np.arange(len(labels) + 1)), []
    representative, random = leaders == np.arange(len(labels)), np.random.default_rng(0)
    usual = sum(fold.members.weights.sum() for fold in folds)
    for number, fold in enumerate(folds[: max(2, len(folds) // 2)]):
        visible, tested = fold.seen & representative, []
        left = np.bincount(labels.first[visible], minlength=len(labels.families))
        least = np.maximum(left * _REMOTE_LEFT, 1)
        for member in random.permutation(
            fold.members.sequences[~fold.seen[leaders[fold.members.sequences]]]
        ):
            own, family = (
                order[starts[leaders[member]] : starts[leaders[member] + 1]],
                labels.first[member],
            )
            near = np.unique(theirs[own[values[own] >= random.uniform(*_REMOTE_BARS)]])
            hidden = near[visible[near]]
            if fold.seen[near].any() and left[family] - len(hidden) >= least[family]:
                visible[hidden], left[family] = False, left[family] - len(hidden)
                tested.append(member)
        if tested:
            held, nobody = (
                HeldOut(np.array(tested), np.ones(len(tested))),
                HeldOut(members[:0], np.zeros(0)),
            )
            found.append(CalibrationFold(fold.seen & visible[leaders], held, nobody, number))
    count = sum(len(fold.members.weights) for fold in found)
    for fold in found:
        fold.members.weights[:] = min(_REMOTE_SHARE * usual / count, _MOST_REMOTE_WEIGHT)
    return found


def _members(
    far: Bools, near: Bools, groups: Ints, wanted: float, random: np.random.Generator
) -> HeldOut:
    """However many the near ones are, together they weigh about what the far ones do."""
    room = max(wanted - far.sum(), _NEAR_SHARE * wanted)
    close = random.permutation(np.flatnonzero(near))[: int(room)]
    distant = random.permutation(np.flatnonzero(far))[: int(wanted) - len(close)]
    weights = 1 / np.bincount(groups[distant])[groups[distant]]
    each = min(1, max(weights.sum(), _LEAST_NEAR_WEIGHT) / max(len(close), 1))
    return HeldOut(np.append(distant, close), np.append(weights, np.full(len(close), each)))


def _novel(
    novel: Bools, codes: Ints, groups: Ints, wanted: float, random: np.random.Generator
) -> HeldOut:
    """A few sequences of each family, from different groups. A family is worth only so many."""
    chosen = random.permutation(np.flatnonzero(novel))
    chosen = chosen[np.sort(np.unique(groups[chosen], return_index=True)[1])]
    chosen = chosen[np.argsort(codes[chosen], kind="stable")]
    ranks = ranks_within(codes[chosen])
    kept = np.lexsort((random.random(len(chosen)), ranks))[: int(wanted)]
    chosen = chosen[kept[ranks[kept] < _MOST_NOVEL_EACH]]
    return HeldOut(chosen, np.minimum(1, _NOVEL_WORTH / np.bincount(codes[chosen])[codes[chosen]]))
