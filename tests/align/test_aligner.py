"""Best local alignments on each vector path, against Biopython's."""

import numpy as np
import pytest
from Bio.Align import substitution_matrices
from reference import LETTERS, random_proteins, smith_waterman
from simulated import Evolution

from protsvm.align.aligner import PROFILE_ROW, Aligner, Profiles, panel_of, standard_aligner
from protsvm.align.matrices import blosum62, load_scores
from protsvm.base.errors import UsageError
from protsvm.io.encoded import encode

EVOLUTION = Evolution(0)
A, B = EVOLUTION.protein(150), EVOLUTION.protein(90)
PROTEINS = [
    *random_proteins(1, 26, 70, LETTERS + "X", shortest=1),
    *(EVOLUTION.with_gaps(EVOLUTION.relative(A, share), 3) for share in (0.1, 0.3, 0.5, 0.6)),
    *(A, A + B, B + A, A[:60] + B[:40] + A[60:], A[:12] * 9, "W", "XXXX"),
]
COSTS = [("BLOSUM62", 11, 1), ("PAM250", 8, 2), ("BLOSUM45", 3, 3), ("BLOSUM90", 4, 0)]


ONE = np.array([0]), np.array([1])


def rescored(places, x, y, reference):
    """The score of the pairs that were traced and of the gaps between them."""
    theirs = np.flatnonzero(places >= 0)
    ours = places[theirs]
    gaps = [gap for gap in (*np.diff(ours) - 1, *np.diff(theirs) - 1) if gap]
    pairs = sum(
        reference.substitution_matrix[x[i], y[j]] for i, j in zip(ours, theirs, strict=True)
    )
    return pairs + sum(
        reference.open_gap_score + (g - 1) * reference.extend_gap_score for g in gaps
    )


def assert_traces_a_best_alignment(aligner, reference, x, y):
    pair = encode([x, y])
    found, places = aligner.project(pair, pair, *ONE)
    assert found.score == reference.score(x, y) == rescored(places, x, y, reference)
    if found.score:
        theirs = np.flatnonzero(places >= 0)
        assert (found.target_start, found.target_stop) == (theirs[0], theirs[-1] + 1)
        assert (found.start, found.stop) == (places[theirs[0]], places.max() + 1)
        assert found.identical == sum(x[places[j]] == y[j] != "X" for j in theirs)


def banded(x, y, low, high):
    """Gotoh's recursion, over the cells whose diagonals are within bounds."""
    table, best = smith_waterman().substitution_matrix, 0
    ends, down, across = np.zeros((3, len(x) + 1, len(y) + 1))
    for i, a in enumerate(x, 1):
        for j, b in enumerate(y, 1):
            if low <= i - j <= high:
                down[i, j] = max(down[i - 1, j] - 1, ends[i - 1, j] - 11)
                across[i, j] = max(across[i, j - 1] - 1, ends[i, j - 1] - 11)
                ends[i, j] = max(0, ends[i - 1, j - 1] + table[a, b], down[i, j], across[i, j])
                best = max(best, ends[i, j])
    return best


def test_the_built_in_matrix_is_blosum62():
    table = substitution_matrices.load("BLOSUM62")
    assert blosum62().tolist() == [[table[a, b] for b in LETTERS] for a in LETTERS]


@pytest.mark.parametrize("costs", COSTS, ids=str)
def test_scores(vector_path, costs):
    aligner, reference = Aligner(load_scores(costs[0]), *costs[1:], None), smith_waterman(*costs)
    expected = [[reference.score(x, y) for y in PROTEINS] for x in PROTEINS[::3]]
    assert aligner.against_all(encode(PROTEINS[::3]), encode(PROTEINS)).tolist() == expected


@pytest.mark.parametrize("costs", COSTS, ids=str)
def test_traces(vector_path, costs):
    aligner, reference = Aligner(load_scores(costs[0]), *costs[1:], None), smith_waterman(*costs)
    for x in PROTEINS[22:]:
        for y in PROTEINS[23::2]:
            assert_traces_a_best_alignment(aligner, reference, x, y)


def test_a_band_holds_at_least_its_diagonals(vector_path):
    """It is widened to whole vectors, which have up to 32 lanes."""
    x, y = A[:50] + B + A[50:], EVOLUTION.relative(A, 0.2)
    pair, scores = encode([x, y]), []
    for low, high in ((-5, 5), (85, 95), (-3, 93), (-140, -100), (150, 230)):
        scores += standard_aligner().locate(pair, pair, *ONE, (low, high)).score.tolist()
        assert banded(x, y, low, high) <= scores[-1] <= banded(x, y, low - 32, high + 32)
    assert scores[0] < scores[1] < scores[2] == smith_waterman().score(x, y)


def test_an_insert_and_the_changes_at_marked_places_are_reported(vector_path):
    x = A[:20] + "P" + A[21:30] + "P" + A[31:70] + "X" * 45 + A[70:]
    pair, marks = encode([x, A]), np.zeros(len(x) + len(A), bool)
    marks[len(x) + np.array([5, 20, 100])] = True
    found = standard_aligner().locate(pair, pair, *ONE, marks=marks)
    assert "P" not in A[20] + A[30]
    assert (found.marked, found.identical, found.columns) == (1, 148, 195)
    assert (found.insert_start, found.insert_stop) == (70, 115)


def test_a_profile_of_a_sequences_own_scores_aligns_as_the_sequence_does(vector_path):
    targets, aligner = encode(PROTEINS[-12:]), standard_aligner()
    rows = np.full((len(targets.codes), PROFILE_ROW), -128, np.int8)
    rows[:, :21] = np.pad(blosum62(), (0, 1), constant_values=-1)[targets.codes]
    profiles = Profiles(rows.view(np.uint8).ravel(), targets.offsets)
    pairs = np.divmod(np.arange(144), 12)
    ours, theirs = (aligner.locate(targets, each, *pairs) for each in (profiles, targets))
    np.testing.assert_array_equal(ours[:5], theirs[:5])
    np.testing.assert_array_equal(
        *(aligner.screen(targets, panel_of(t)) for t in (profiles, targets))
    )


def test_long_sequences_with_a_long_gap(vector_path):
    evolution = Evolution(1)
    x = evolution.protein(2600)
    y = evolution.with_gaps(evolution.relative(x[:800] + x[1100:], 0.4), 20, longest=40)
    for pair in ((x, y), (y, x), (y[:700], x + evolution.protein(3000))):
        assert_traces_a_best_alignment(standard_aligner(), smith_waterman(), *pair)


def test_scores_around_the_limit_of_16_bits_are_exact(vector_path):
    """A pair of W scores 11 and a pair of C 9, so the first three make 32,766 to 32,769."""
    texts = ["W" * 2973 + "C" * 7, "W" * 2978 + "C", "W" * 2979, "MKWWC"]
    found = standard_aligner().against_all(encode(["W" * 2990 + "C" * 7]), encode(texts))
    assert found.tolist() == [[32_766, 32_767, 32_769, 31]]


def test_empty_places_and_empty_sequences_score_zero(vector_path):
    aligner, sequences = standard_aligner(), encode([A, "", B])
    targets = np.array([[-1, 2, 1, 0], [0, -1, 1, 2], [-1, -1, -1, -1]])
    first = [0, smith_waterman().score(A, B), 0, smith_waterman().score(A, A)]
    assert aligner.align(sequences, sequences, targets).tolist() == [first, [0] * 4, [0] * 4]
    assert not np.any(aligner.locate(sequences, sequences, *np.array([[0, 1, 1], [1, 0, 1]])))


def test_a_sequence_against_itself():
    expected = [smith_waterman().score(x, x) for x in PROTEINS]
    assert standard_aligner().against_themselves(encode(PROTEINS)).tolist() == expected


def test_the_screen_gives_the_best_ungapped_segment_up_to_255(vector_path):
    """There are more targets than one group holds, and more query residues than one batch."""
    targets, queries = [*random_proteins(6, 66, 30, shortest=1), *PROTEINS[-8:]], PROTEINS[-9:]
    order, reference = np.arange(len(targets))[::-1], smith_waterman("BLOSUM62", 1000, 1000)
    expected = [[min(255, reference.score(x, y)) for y in targets[::-1]] for x in queries]
    aligner, panel = standard_aligner(), panel_of(encode(targets), order)
    assert aligner.screen(encode(queries * 4), panel).tolist() == expected * 4
    assert aligner.screen(encode(queries), panel, 5).tolist() == [row[:5] for row in expected]


def test_a_path_that_the_machine_lacks_is_refused(monkeypatch):
    monkeypatch.setenv("PROTSVM_SIMD", "mmx")
    with pytest.raises(UsageError, match=r"this machine has .*portable"):
        standard_aligner()
