"""Best local alignments on each vector path, against Biopython's."""

import numpy as np
import pytest
from Bio.Align import substitution_matrices
from reference import LETTERS, random_proteins, smith_waterman
from simulated import Evolution

from protsvm.align.aligner import Aligner, panel_of
from protsvm.align.matrices import blosum62, load_scores
from protsvm.align.statistics import standard_aligner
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


def rescored(found, x, y, reference):
    """The score of the columns that were traced, added up one by one."""
    i, j, total, before = found.start, found.target_start, 0, 0
    for kind in found.columns.tolist():
        gap = reference.extend_gap_score if kind == before else reference.open_gap_score
        total += gap if kind else reference.substitution_matrix[x[i], y[j]]
        i, j, before = i + (kind != 2), j + (kind != 1), kind
    assert (i, j) == (found.stop, found.target_stop)
    return total


def assert_traces_a_best_alignment(aligner, reference, x, y):
    pair = encode([x, y])
    found = aligner.trace(pair[0], pair[1])
    assert found.score == reference.score(x, y) == rescored(found, x, y, reference)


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


def test_a_table_too_large_to_hold_is_traced_in_blocks(vector_path):
    """The long gap down the table crosses from one block of rows into the next."""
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
    for i, j in ((0, 1), (1, 0), (1, 1)):
        found = aligner.trace(sequences[i], sequences[j])
        assert (found.score, found.stop, found.identity) == (0, 0, 0)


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
