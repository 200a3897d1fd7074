import numpy as np
from simulated import Evolution

import protsvm
from protsvm.hits.clusters import Copies, MemberSearch, extend_clusters, find_clusters, sketches_of
from protsvm.io.encoded import encode


def test_the_closest_member_of_a_cluster_is_found_by_its_words():
    evolution = Evolution(1)
    root = evolution.protein(200)
    texts = [root, *(each[:-1] for each in evolution.relatives(root, 0.1, 30))]
    sequences = encode(texts)
    clusters = find_clusters(sequences, np.zeros(31, int))
    queries = encode([evolution.relative(text, 0.03) for text in texts[1:]])

    def closest(allowed):
        search = MemberSearch(clusters, sketches_of(sequences, clusters), allowed)
        return search.closest(queries, np.arange(30), np.zeros(30, int))[0].tolist()

    assert closest(np.ones(31, bool)) == list(range(1, 31))
    assert closest(np.arange(31) == 7) == [7] * 30
    assert closest(np.zeros(31, bool)) == [-1] * 30


def test_every_copy_is_found_and_nothing_else():
    texts = ["MKV", "MKVL", "MKV", "KMV", "W"]
    found = Copies(encode(texts)).of(encode(["VKM", "MKV", "", "W", "MK"]))
    assert np.transpose(found).tolist() == [[1, 0], [1, 2], [3, 4]]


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
