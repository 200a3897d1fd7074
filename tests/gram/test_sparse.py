"""The neighbour graph as a matrix, against the same things done with a dense one."""

import numpy as np
import pytest

import protsvm
from protsvm.gram.sparse import Blocks, Rivals, symmetric
from protsvm.hits.graph import Edges
from protsvm.io.encoded import encode
from protsvm.io.labelled import Labelled
from protsvm.io.labels import Labels
from protsvm.train.training import Settings, Training
from protsvm.train.training_set import TrainingSet


@pytest.fixture(scope="module")
def graph():
    """A dense matrix with no diagonal, and its edges, each of which was given both ways."""
    random = np.random.default_rng(0)
    upper = np.triu(random.normal(0.2, 0.3, (40, 40)) * (random.random((40, 40)) < 0.3), 1)
    dense = (upper + upper.T).astype(np.float32)
    return dense, Edges.join([(*np.nonzero(dense), dense[dense != 0])])


def test_a_block_is_the_chosen_rows_and_columns_and_the_origin(graph):
    (dense, edges), chosen = graph, np.array([0, 3, 4, 10, 11, 12, 25, 39])
    matrix = symmetric(edges, 40, 1.5)
    expected = dense + 1.5 * np.eye(40)
    np.testing.assert_array_equal(matrix.toarray(), expected)
    block = Blocks(matrix).with_origin(chosen).toarray()
    np.testing.assert_array_equal(block, np.pad(expected[np.ix_(chosen, chosen)], (0, 1)))


def test_rivals_are_the_closest_with_other_labels(graph):
    (dense, edges), labels = graph, np.arange(40) % 3
    rivals, foreign = Rivals(edges, labels, 4), dense * (labels[:, None] != labels)
    expected = [sorted(j for j in np.argsort(-row)[:4] if row[j] > 0) for row in foreign]
    assert [rivals.of(np.array([i])).tolist() for i in range(40)] == expected
    assert rivals.of(np.array([7, 2])).tolist() == sorted({*expected[7], *expected[2]})


def test_a_training_graph_is_sparse_and_exact_where_it_is_not_zero(small, monkeypatch):
    monkeypatch.setattr("protsvm.hits.library.CHANCE_NEIGHBOURS", 5)
    data = Labelled([record.id for record in small[0]], encode(small[0]), Labels.of(small[1]))
    targets = Training(TrainingSet.of(data), protsvm.alignment(), Settings()).targets
    (lower, higher, values), cores = targets.edges, targets.library.sequences.strings()
    assert 48 * 3 <= len(values) <= 48 * 15
    dense = protsvm.alignment().fit(small[0]).gram(cores)
    np.testing.assert_allclose(values, dense[lower, higher], atol=0.02)  # offsets are estimated
