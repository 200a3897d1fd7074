"""The probabilities of nodes, against sums over the labels that lie under them."""

from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from protsvm import ProtsvmError
from protsvm.io.labels import Labels
from protsvm.score.tree import Tree
from protsvm.score.prior import Prior
from protsvm.score.weights import Ranking

PATHS = st.lists(st.sampled_from("12"), min_size=1, max_size=3).map(".".join)
LABELS = st.lists(PATHS | PATHS.map("{}.-".format), min_size=1, max_size=7, unique=True).map(sorted)
PRIOR = Prior(0.7, 0.4)


def random_ranking(tree, count, seed, overlapping):
    """One query, for which every label is a candidate."""
    random = np.random.default_rng(seed)
    overlap = np.maximum(np.eye(count), random.random((count, count)) * overlapping)
    sizes = np.append(1, random.integers(3, size=count - 1))
    evidence = SimpleNamespace(
        families=random.permutation(count)[None], sizes=sizes[None], overlap=overlap[None]
    )
    shares = random.dirichlet(np.ones(count + 1))[None, :-1] * (sizes > 0)
    kinship = random.random((1, tree.open_depths.max())).cumprod(axis=1)
    return Ranking(evidence, shares, *random.normal(size=(2, 1)), np.zeros(1, bool), kinship)


def under(label, node):
    return f"{label}.".startswith(f"{node}.")


@given(LABELS, st.integers(0, 99), st.booleans())
def test_probabilities_never_rise_down_the_tree(labels, seed, overlapping):
    tree = Tree(Labels.of(labels, hierarchy="."))
    ranking = random_ranking(tree, len(labels), seed, overlapping)
    (nodes,), (found,) = tree.probabilities(ranking, PRIOR)
    assert (np.diff(found, axis=1) <= 1e-12).all()
    assert ((found >= 0) & (found <= 1)).all()
    last = tree.depths[ranking.evidence.families[0]] - 1
    own = found[np.arange(len(labels)), last]
    assert (own >= ranking.confidence(PRIOR)[0] - 1e-12)[nodes[:, 0] >= 0].all()


@given(LABELS, st.integers(0, 99))
def test_a_node_has_its_labels_and_a_new_family_under_it(labels, seed):
    tree = Tree(Labels.of(labels, hierarchy="."))
    ranking = random_ranking(tree, len(labels), seed, False)
    (nodes,), (found,) = tree.probabilities(ranking, PRIOR)
    candidates = [labels[i] for i in ranking.evidence.families[0]]
    odds = np.array([1, *np.exp([*ranking.unrelated, *ranking.novel]) * PRIOR])
    member, _, novel = odds / odds.sum()
    for place, depth in np.argwhere(nodes >= 0):
        node = tree.names[nodes[place, depth]]
        expected = member * ranking.shares[0] @ [under(each, node) for each in candidates]
        below = [each for each in labels if under(each, node) and each.rstrip(".-") != node]
        if under(candidates[0], node) and (below or candidates[0] != node):
            expected += novel * ranking.kinship[0, depth]
        assert found[place, depth] == pytest.approx(expected)


def test_labels_that_stop_early():
    labels = ["2.7.-.-", "2.7.1.1", "2.7.11.-", "2.7.11.1", "2.7.11.2", "6.3.-.-", "a.1.1.0"]
    tree = Tree(Labels.of(labels, hierarchy="."))
    assert tree.inner.tolist() == [True, False, True, False, False, False, False]
    assert tree.open_depths.tolist() == [2, 3, 3, 3, 3, 2, 3]
    relatives = [[1, 2, 3, 4], [0], [0, 3, 4], [0, 2], [0, 2], [], []]
    assert [tree.relatives(i) for i in range(7)] == relatives
    assert tree.shared_depths(np.array([3]), np.arange(7)).tolist() == [2, 2, 3, 4, 3, 0, 0]


def test_a_tree_that_is_too_deep_is_refused():
    with pytest.raises(ProtsvmError, match="limit of 32 levels"):
        Tree(Labels.of(["a." * 40], hierarchy="."))
