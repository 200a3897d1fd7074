"""The probabilities of nodes, against sums over the labels that lie under them."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit, softmax

from protsvm import ProtsvmError
from protsvm.io.labels import Labels
from protsvm.score.calibration import rank
from protsvm.score.evidence import blank
from protsvm.score.prior import Prior
from protsvm.score.tree import Tree

PATHS = st.lists(st.sampled_from("12"), min_size=1, max_size=3).map(".".join)
LABELS = st.lists(PATHS | PATHS.map("{}.-".format), min_size=1, max_size=7, unique=True).map(sorted)
PRIOR = Prior(0.7, 0.4)


def random_ranking(names, seed):
    """One region, in which every label is a candidate."""
    labels, every = Labels.of(names, hierarchy="."), np.arange(len(names))
    tree, random = Tree(labels), np.random.default_rng(seed)
    logits = random.normal(size=(3 + tree.open_depths.max(), len(names)))
    logits[1:] = logits[1:, :1]
    return tree, rank(blank(len(names), family=every, target=every), logits, labels, tree)


def under(label, node):
    return f"{label}.".startswith(f"{node}.")


@given(LABELS, st.integers(0, 99))
def test_a_higher_bar_never_gives_a_deeper_node(labels, seed):
    tree, ranking = random_ranking(labels, seed)
    found = [(bar, *ranking.deepest(tree, PRIOR, bar)) for bar in np.linspace(0.01, 0.99, 20)]
    names = [tree.names[node] for _, (node,), _ in found if node >= 0]
    assert all(map(under, names, names[1:]))
    assert all(bar <= chance <= 1 for bar, node, chance in found if node >= 0)


@given(LABELS, st.integers(0, 99), st.floats(0.01, 0.9))
def test_a_node_has_its_labels_and_a_new_family_under_it(labels, seed, bar):
    tree, ranking = random_ranking(labels, seed)
    (number,), (found,) = ranking.deepest(tree, PRIOR, bar)
    if number < 0:
        assert ranking.confidence(PRIOR).max() < bar
        return
    node, logits = tree.names[number], ranking.logits
    odds = np.array([1, *np.exp(-logits[0, 1:3]) * PRIOR])
    member, _, novel = odds / odds.sum()
    inside = np.array([under(each, node) for each in labels])
    depth = node.count(".") + 1
    new = novel * expit(logits[0, 3 : 3 + depth]).prod() * (depth <= tree.open_depths)
    expected = (softmax(logits[:, 0]) * (member + new)) @ inside
    assert found == pytest.approx(max(expected, *ranking.confidence(PRIOR)[inside]), abs=1e-5)


def test_a_member_of_a_node_is_no_rival_of_the_labels_under_it():
    labels, every = Labels.of(["1.-", "1.1", "1.2", "2.1"], hierarchy="."), np.arange(4)
    logits = np.vstack([np.log([0.6, 0.2, 0.1, 0.1]), np.zeros((3, 4))])
    found = rank(blank(4, family=every, target=every), logits, labels, Tree(labels))
    np.testing.assert_allclose(found.shares, [0, 0.5, 0.25, 0.1])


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
