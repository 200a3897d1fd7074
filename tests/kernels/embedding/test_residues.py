import numpy as np
import pytest
from Bio.Align import substitution_matrices

from protsvm.io.encoded import Sequences
from protsvm.kernels.embedding import _steps, inference
from protsvm.kernels.embedding.residues import Embedded, ResidueIndex
from protsvm.kernels.embedding.summary import POINT_SIZE, Summaries

BLOSUM62 = substitution_matrices.load("BLOSUM62")


def unit(rows):
    return rows / np.linalg.norm(rows, axis=1, keepdims=True)


def made_up(seed, count):
    """Noisy pieces of one chain of vectors, with stretches cut out."""
    root, random = np.random.default_rng(0).normal(size=(60, 64)), np.random.default_rng(seed)
    kept = [np.flatnonzero(np.repeat(random.random(15) < 0.7, 4))[i % 4 :] for i in range(count)]
    kept[-1] = kept[-1][:1]
    vectors = root[np.concatenate(kept)]
    vectors = np.rint(200 * unit(vectors + random.normal(size=vectors.shape))).astype(np.int8)
    parts = [random.integers(21, size=len(each), dtype=np.uint8).tobytes() for each in kept]
    points = unit(random.normal(size=(count, POINT_SIZE)) + 1).astype(np.float16)
    return Embedded(Sequences.from_parts(parts), Summaries(points, vectors))


def gotoh(ours, i, theirs, j, window=(slice(None), slice(None))):
    a, b = ours.sequences.strings()[i][window[0]], theirs.sequences.strings()[j][window[1]]
    dots = ours.residues(i)[0][window[0]] / 200 @ theirs.residues(j)[0][window[1]].T / 200
    best, across, down = np.zeros((3, len(a) + 1, len(b) + 1))
    for x, y in np.ndindex(len(a), len(b)):
        letters = -1 if "X" in (a[x], b[y]) else BLOSUM62[a[x]][b[y]]
        across[x, y] = max(across[x, y - 1] - 0.08, best[x, y - 1] - 1.2)
        down[x, y] = max(down[x - 1, y] - 0.08, best[x - 1, y] - 1.2)
        pair = best[x - 1, y - 1] + dots[x, y] - 0.08 + 0.04 * letters
        best[x, y] = max(0, pair, across[x, y], down[x, y])
    return best.max()


@pytest.fixture(scope="module")
def case():
    known, queries = made_up(1, 19), made_up(2, 3)
    index = ResidueIndex(known.sequences, np.arange(19), known.summaries)
    scores = np.array([[gotoh(queries, i, known, j) for j in range(19)] for i in range(3)])
    return known, queries, index, scores


@pytest.mark.parametrize("name", _steps.PATHS)
def test_scores_equal_a_plain_alignment(name, case, monkeypatch):
    known, queries, index, scores = case
    monkeypatch.setattr(inference, "steps", lambda: _steps.Path(name))
    found = index.match(queries, np.tile([*range(19), -1], (3, 1)))
    np.testing.assert_allclose(found.scores[:, :-1], scores, atol=1e-4)
    cosines = np.float64(queries.summaries.points) @ np.float64(known.summaries.points).T
    np.testing.assert_allclose(found.likeness[:, :-1], cosines, atol=2e-3)
    assert not any(each[:, -1].any() for each in found)


def test_a_span_holds_the_best_alignment_and_no_more(case):
    known, queries, index, scores = case
    for j in range(6):
        score, start, stop, target_start, target_stop = index.trace(queries, 0, j)
        assert score == pytest.approx(scores[0, j], abs=1e-4)
        inside = slice(start, stop), slice(target_start, target_stop)
        assert gotoh(queries, 0, known, j, inside) == pytest.approx(score, abs=1e-4)
        for less in (slice(start + 1, stop), slice(start, stop - 1)):
            assert gotoh(queries, 0, known, j, (less, inside[1])) < score - 1e-4


def test_the_closest_points_are_among_the_allowed(case):
    known, queries, index, _ = case
    cosines = queries.points @ known.points.T
    allowed = np.arange(19) % 3 == 0
    wanted = np.argsort(-np.where(allowed, cosines, -np.inf), axis=1)[:, :4]
    np.testing.assert_array_equal(np.sort(index.closest(queries, 4, allowed)), np.sort(wanted))
    assert set(index.closest(queries, 10, allowed)[0]) == {-1, *np.flatnonzero(allowed)}
