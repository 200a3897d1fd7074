"""What the calibration folds hide, and what they test."""

import numpy as np
import pytest
from simulated import Evolution

from protsvm.io.encoded import encode
from protsvm.io.labelled import Labelled
from protsvm.io.labels import Labels
from protsvm.train.folds import FOLDS, calibration_folds, deal, merged_groups
from protsvm.train.training_set import TrainingSet


@pytest.fixture(scope="module")
def data():
    """Twelve families, each of ten clusters: a founder, two copies of a variant, and another."""
    evolution, texts = Evolution(0), []
    for founder in (evolution.protein(40) for _ in range(120)):
        first, second = evolution.relatives(founder, 0.05, 2)
        texts += [founder, first, first, second]
    cells = [f"f{i // 40}" + ";shared" * (i // 4 in (0, 10, 20)) for i in range(480)]
    return Labelled([str(i) for i in range(480)], encode(texts), Labels.of(cells, ";"))


def numbers(training_set):
    """Where each sequence stood in ``data``."""
    return np.array(training_set.data.ids, int)


def test_folds_never_see_what_they_test(data):
    training_set = TrainingSet.of(data)
    labels, clusters = training_set.data.labels, numbers(training_set) // 4
    texts = np.array(training_set.data.sequences.strings())
    folds = calibration_folds(training_set, 10_000)
    for seen, members, novel, _ in folds:
        known = {label for i in np.flatnonzero(seen) for label in labels[i]}
        assert not np.isin(texts[members.sequences], texts[seen]).any()
        assert all(known & set(labels[i]) for i in members.sequences)
        assert not any(known & set(labels[i]) for i in novel.sequences)
        assert not np.isin(clusters[novel.sequences], clusters[seen]).any()
        assert 0.55 < seen.mean() < 0.85
    tested = np.concatenate([fold.members.sequences for fold in folds])
    assert len(tested) == len(set(tested)) > 0.98 * 480
    novel = np.concatenate([fold.novel.sequences for fold in folds])
    assert len(set(labels.first[novel])) == 12


def test_members_are_tested_from_far_and_from_near(data):
    training_set, alone = TrainingSet.of(data), 0
    clusters, leaders = numbers(training_set) // 4, training_set.clusters.representatives
    folds = calibration_folds(training_set, 10_000)
    for seen, (tested, _), *_ in folds:
        near = np.isin(clusters[tested], clusters[seen])
        assert not near[np.isin(tested, leaders)].any()
        assert 0.3 < near.mean() < 0.85
        alone += np.count_nonzero(np.bincount(clusters[seen]) <= 2)
    assert alone > 0


def test_the_users_groups_are_tested_only_from_far(data):
    training_set = TrainingSet.of(data, np.arange(480) // 8)
    groups, folds = numbers(training_set) // 8, calibration_folds(training_set, 10_000)
    for seen, members, novel, _ in folds:
        assert not np.isin(
            groups[np.append(members.sequences, novel.sequences)], groups[seen]
        ).any()
        weights = np.bincount(groups[members.sequences], members.weights)
        np.testing.assert_allclose(weights[weights > 0], 1)
    assert sum(len(fold.members.sequences) for fold in folds) > 400


def test_neither_near_copies_nor_a_large_family_weigh_much():
    evolution = Evolution(1)
    founders = [evolution.protein(40) for _ in range(80)]
    texts = founders + [evolution.relative(founders[i % 80], 0.05) for i in range(800)]
    cells = [f"f{i % 80 // 20}" for i in range(880)]
    training_set = TrainingSet.of(Labelled(cells, encode(texts), Labels.of(cells)))
    folds = calibration_folds(training_set, 10_000)
    for _, members, novel, _ in folds:
        assert members.weights.sum() < len(members.sequences) / 2
        assert len(novel.sequences) <= 8
        # A family is worth 3 examples, and one of only four families a 26th of that.
        assert novel.weights.sum() == pytest.approx(3 / 26 * bool(len(novel.sequences)))
    assert sum(len(fold.novel.sequences) for fold in folds) == 4 * 8


def test_a_large_set_is_only_sampled(data):
    folds = calibration_folds(TrainingSet.of(data), 40)
    assert len(folds) < FOLDS
    assert 30 <= sum(len(fold.members.sequences) for fold in folds) <= 40
    assert sum(len(fold.novel.sequences) for fold in folds) <= 20


def test_dealing_spreads_each_family_and_keeps_groups_whole():
    codes, groups = np.arange(120) // 30, np.arange(120) // 2
    folds = deal(codes, groups, 5)
    assert (folds[::2] == folds[1::2]).all()
    assert np.bincount(codes * 5 + folds).tolist() == [6] * 20
    barred = np.array([0, -1, 4, 4])
    assert (deal(codes, groups, 5, barred=barred) != barred[codes]).all()


def test_groups_that_share_a_member_merge():
    first, second = np.array([7, 7, 3, 3, 5, 6]), np.array([0, 1, 1, 2, 4, 3])
    assert merged_groups(first, second).tolist() == [0, 0, 0, 0, 1, 2]
