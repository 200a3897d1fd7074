import numpy as np
from simulated import Evolution

import protsvm
from protsvm.hits.clusters import extend_clusters, find_clusters, shared_words
from protsvm.io.encoded import encode


def test_shared_words_are_those_of_the_definition():
    """Words that collide in the table are lost, so a count may fall a little short."""
    evolution = Evolution(1)
    queries = [evolution.protein(200), evolution.protein(30), evolution.protein(5000)]
    targets = [evolution.relative(queries[i], share) for i in (0, 2) for share in (0.1, 0.3, 0.9)]
    pairs = [(0, 0), (0, 1), (0, 2), (0, 3), (2, 0), (2, 3), (2, 4), (2, 5)]
    chosen, starts = np.array(pairs)[:, 1], np.array([0, 4, 4, 8])
    expected = [
        sum(targets[j][k : k + 5] in queries[i] for k in range(len(targets[j]) - 4))
        for i, j in pairs
    ]
    found = shared_words(encode(queries), encode(targets), chosen, starts)
    np.testing.assert_allclose(found, expected, rtol=0.03, atol=4)


def test_close_sequences_of_one_label_share_a_representative(database):
    with protsvm.use_threads(1):
        clusters = find_clusters(database.reference, database.families)
    found = clusters.representative_of
    with protsvm.use_threads(3):
        assert (
            find_clusters(database.reference, database.families).representative_of == found
        ).all()
    assert (found.reshape(-1, 3) == found[::3, None]).all()
    assert (database.families[found] == database.families).all()
    assert 55 <= len(clusters.representatives) <= 60
    starts, members = clusters.members
    for i in range(180):
        others = [j for j in range(180) if found[j] == i != j]
        assert members[starts[i] : starts[i + 1]].tolist() == others


def test_what_keeps_sequences_apart():
    evolution = Evolution(2)
    text = evolution.protein(300)
    cases = [
        (text[:280], 0, 1),
        (text, 0, 1),  # the longest represents the others
        (evolution.relative(text, 0.25), 0, 1),
        (evolution.relative(text, 0.6), 0, 3),
        (text[:150], 0, 4),
        (text, 1, 5),
        ("X" * 200 + evolution.protein(100), 0, 6),
        ("X" * 200 + evolution.protein(100), 0, 7),
    ]
    texts, labels, expected = zip(*cases, strict=True)
    assert tuple(find_clusters(encode(texts), np.array(labels)).representative_of) == expected


def test_new_sequences_join_the_representatives_that_are_there():
    evolution = Evolution(3)
    a, b = evolution.protein(100), evolution.protein(100)
    texts = [a[:90], a[:95], a[5:], a, b[:90], b]
    known = np.array([0, 0, 2, -1, -1, -1])
    found = extend_clusters(encode(texts), np.zeros(6, int), known).representative_of
    assert found.tolist() == [0, 0, 2, 2, 5, 5]
