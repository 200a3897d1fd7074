"""What both kinds of search promise: by seeds, and one by one without gaps."""

import numpy as np
import pytest
from reference import smith_waterman
from simulated import Evolution

import protsvm
from protsvm.align.aligner import standard_aligner
from protsvm.hits.graph import find_edges
from protsvm.hits.library import Depth, Library
from protsvm.hits.null import background_of
from protsvm.io.encoded import encode


def library_of(reference, screened=True):
    chosen = np.arange(len(reference) * screened)
    return Library.of(reference, standard_aligner(), reference.residue_shares(), chosen)


def rows(targets):
    return [sorted(row[row >= 0].tolist()) for row in targets]


@pytest.fixture(scope="module", params=["screened", "seeded"])
def library(request, database):
    return library_of(database.reference, request.param == "screened")


def search(library, queries, count, allowed=None):
    allowed = np.ones(len(library), bool) if allowed is None else allowed
    if library.screens_all:
        return rows(library.screen.best(queries, count, allowed)[0])
    return rows(library.seeded(queries, allowed, Depth(count, 0)).targets)


def test_the_nearest_sequence_is_among_few_candidates(database, library):
    evolution = Evolution(7)
    queries = encode([evolution.relative(text, 0.02) for text in database.reference.strings()])
    found = search(library, queries, 12)
    assert all(i in row and len(set(row)) == len(row) <= 12 for i, row in enumerate(found))


def test_remote_queries_find_their_family(database, library):
    """At 50 to 65% identity, with changes that favour no similar residue. Seeds may miss one."""
    found = search(library, database.queries, 12)
    missed = sum(family not in database.families[found[family]] for family in range(20))
    assert missed <= (not library.screens_all)


def test_a_seeded_hit_is_the_best_alignment_of_its_pair(database):
    evolution, texts = Evolution(2), database.reference.strings()[::9]
    queries = [evolution.with_gaps(evolution.relative(text, 0.3), 2) for text in texts]
    found = library_of(encode(texts), False).seeded(encode(queries), np.ones(20, bool), Depth(1, 0))
    assert found.located.score.tolist() == list(map(smith_waterman().score, queries, texts))


@pytest.mark.parametrize("count", [5, 1000])
def test_nothing_masked_is_found_however_much_room_there_is(database, library, count):
    allowed = database.families == 4
    found = search(library, database.queries, count, allowed)
    assert all(allowed[row].all() for row in found)
    assert len(found[4]) == min(count, 9)


def test_a_row_does_not_depend_on_its_batch(database, library):
    together = search(library, database.queries, 5)
    for size in (1, 7):
        batches = database.queries.batches(size)
        assert [row for each in batches for row in search(library, each, 5)] == together


@pytest.mark.parametrize("screened", [True, False])
def test_the_graph_is_the_same_for_any_threads_and_parts(database, screened, monkeypatch):
    monkeypatch.setattr("protsvm.hits.library.CHANCE_NEIGHBOURS", 3)
    library = library_of(database.reference, screened)

    def edges(threads, *share):
        with protsvm.use_threads(threads):
            found = find_edges(library.neighbours, library.graph_order, *share)
        return list(zip(found.lower.tolist(), found.higher.tolist(), strict=True))

    whole = edges(1)
    assert whole == edges(3) == sorted({pair for part in range(3) for pair in edges(2, part, 3)})
    assert {(a, b) for b in range(180) for a in range(b // 3 * 3, b)} <= set(whole)
    assert len(whole) < 180 * 10


def test_ungapped_candidates_most_exceed_their_background(database):
    reference, score = database.reference.take(range(0, 180, 9)), smith_waterman("BLOSUM62", 99, 99)
    texts, library = reference.strings(), library_of(reference)
    background = background_of(library.composition).strings()
    usual = [int(np.median([score.score(x, y) for x in background])) for y in texts]
    for query in Evolution(8).protein(40), Evolution(9).protein(200):
        excess = np.array([score.score(query, y) for y in texts]) - usual
        (found,) = search(library, encode([query]), 6)
        assert sorted(excess[found]) == sorted(excess)[-6:]


@pytest.mark.parametrize("length", [40, 150, 900])
def test_significance_says_how_often_chance_matches_so_well(database, length):
    """Of 100 queries, each with 20 unrelated targets."""
    evolution, library = Evolution(0), library_of(database.reference.take(range(0, 180, 9)))
    queries = encode([evolution.protein(length) for _ in range(100)])
    scores = library.aligner.against_all(queries, library.sequences)
    strengths = scores - library.describe(queries).offsets[:, None] - library.described.offsets
    nats = library.null.decay * strengths
    assert 0.4 < (nats > 0).mean() < 0.6
    assert 0.2 < (nats > 4).mean() / np.exp(-4) < 1.5
