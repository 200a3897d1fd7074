"""What every kind of search promises, and what the ungapped one does."""

import numpy as np
import pytest
from reference import smith_waterman
from simulated import Evolution

import protsvm
from protsvm.align.statistics import standard_aligner
from protsvm.hits import ungapped
from protsvm.hits.clusters import Clusters, find_clusters
from protsvm.hits.graph import find_edges
from protsvm.hits.prefilter import Prefilter, set_up_search
from protsvm.io.encoded import encode


def prefilter(kind, reference, background, clusters=None):
    setup = set_up_search(kind, None, reference, clusters, standard_aligner(), background)
    return Prefilter(setup, reference, standard_aligner())


def rows(targets):
    return [sorted(row[row >= 0].tolist()) for row in targets]


@pytest.fixture(scope="module", params=["ungapped", "seeded", "ungapped members", "seeded members"])
def ready(request, database):
    kind, _, members = request.param.partition(" ")
    clusters = find_clusters(database.reference, database.families) if members else None
    return prefilter(kind, database.reference, database.background, clusters)


def test_the_nearest_sequence_is_among_few_candidates(database, ready):
    evolution = Evolution(7)
    queries = encode([evolution.relative(text, 0.02) for text in database.reference.strings()])
    found = rows(ready.search(12, sparse=True).search(queries).targets)
    assert all(i in row and len(set(row)) == len(row) <= 20 for i, row in enumerate(found))


def test_remote_queries_find_their_family(database, ready):
    found = rows(ready.search(12, sparse=True).search(database.queries).targets)
    assert all(family in database.families[found[family]] for family in range(20))


def test_a_masked_search_is_that_of_a_smaller_reference(database, ready):
    clusters, allowed = ready.setup.clusters, np.random.default_rng(0).random(180) < 0.6
    if clusters:  # a cluster is reached only through its representative
        allowed &= allowed[clusters.representative_of]
    kept = np.flatnonzero(allowed)
    if clusters:
        clusters = Clusters(np.searchsorted(kept, clusters.representative_of[kept]))
    smaller = prefilter(
        ready.setup.kind, database.reference.take(kept), database.background, clusters
    )
    for queries in (database.queries, database.reference.take(range(0, 180, 7))):
        masked = ready.search(5, sparse=True).search(queries, allowed)
        expected = rows(smaller.search(5, sparse=True).search(queries).targets)
        assert rows(masked.targets) == [kept[row].tolist() for row in expected]


@pytest.mark.parametrize("count", [0, 5, 1000])
def test_nothing_masked_is_found_however_much_room_there_is(database, ready, count):
    allowed = database.families == 4
    for sparse in (True, False):
        hits = ready.search(count, sparse=sparse).search(database.queries, allowed)
        for targets in (hits.targets, hits.promising) if hits.complete else (hits.targets,):
            assert allowed[targets[targets >= 0]].all()
            assert rows(targets)[4]


def test_a_row_does_not_depend_on_its_batch(database, ready):
    search = ready.search(5, sparse=True)
    together = rows(search.search(database.queries).targets)
    for size in (1, 7):
        batches = database.queries.batches(size)
        assert [row for each in batches for row in rows(search.search(each).targets)] == together


def test_the_graph_is_the_same_for_any_threads_and_parts(database, ready, monkeypatch):
    monkeypatch.setattr(ungapped, "CHANCE_NEIGHBOURS", 3)
    rule, chosen = ready.neighbours(database.background), ready.setup.targets(180).tolist()

    def edges(threads, *share):
        with protsvm.use_threads(threads):
            found = find_edges(rule, lambda own, targets: own[:, None] * targets, *share)
        assert (found.values == found.lower * found.higher).all()
        return list(zip(found.lower.tolist(), found.higher.tolist(), strict=True))

    whole = edges(1)
    assert whole == edges(3) == sorted({pair for part in range(3) for pair in edges(2, part, 3)})
    assert all(a < b and a in chosen and b in chosen for a, b in whole)
    assert {(a, b) for a in chosen for b in chosen if a < b and a // 3 == b // 3} <= set(whole)
    assert len(whole) < len(chosen) * 10
    around = zip(chosen, rows(rule.around(np.array(chosen))), strict=True)
    assert sorted({(min(a, b), max(a, b)) for a, row in around for b in row}) == whole


def test_ungapped_candidates_most_exceed_their_background(database):
    reference, score = database.reference.take(range(0, 180, 4)), smith_waterman("BLOSUM62", 99, 99)
    texts, background = reference.strings(), database.background.take(range(5))
    usual = [np.median([score.score(x, y) for x in background.strings()]) for y in texts]
    search = prefilter("ungapped", reference, background).search(10, sparse=True)
    for query in Evolution(8).protein(40), Evolution(9).protein(200):
        excess = np.array([score.score(query, y) for y in texts]) - usual
        (found,) = rows(search.search(encode([query])).targets)
        assert sorted(excess[found]) == sorted(excess)[-10:]


def test_saturated_targets_are_told_apart_by_their_shared_words(database):
    evolution = Evolution(10)
    founders = evolution.relatives(evolution.protein(180), 0.15, 60)
    search = prefilter("ungapped", encode(founders), database.background).search(2, sparse=True)
    queries = encode([evolution.relative(each, 0.03) for each in founders])
    found = rows(search.search(queries).targets)
    assert all(i in row and len(row) <= 8 for i, row in enumerate(found))
    masked = rows(search.search(queries, np.arange(60) % 2 == 0).targets)
    assert all(i % 2 == 0 for row in masked for i in row)


def test_candidates_keep_their_exact_values_and_the_rest_are_zero(database, ready):
    index = protsvm.alignment().fitted(database.reference).index(database.reference)
    queries = database.queries.take([0, 1, 21])
    exact = index.compare(queries, np.float64, True).values
    hits = ready.search(12, sparse=True).search(queries)
    expected = np.take_along_axis(exact, hits.targets, axis=1) * (hits.targets >= 0)
    np.testing.assert_allclose(index.values(queries, hits, np.float64).values, expected)
    complete = index.values(queries, ready.search(12, sparse=False).search(queries), np.float64)
    assert [np.flatnonzero(row).tolist() for row in complete.values] == rows(hits.targets)
    np.testing.assert_allclose(complete.values, exact * (complete.values != 0))
