import numpy as np
import pytest

from protsvm.evaluation.truth import Truth
from protsvm.io.labels import Labels

CELLS = ["1.1.1", "1.1.2;2.1.1", "1.1.-", "1.2.1", "1.1.-;1.1.1", "1.-.-"]
TRUTH = Truth(Labels.of(CELLS, ";", "."))


@pytest.mark.parametrize(
    ("call", "verdicts"),
    [("1.1.1", "yn?ny?"), ("2.1.1", "ny?nn?"), ("1.1.-", "???ny?"), ("1.2.1", "nn?yn?")],
)
def test_a_call_is_right_wrong_or_undecided(call, verdicts):
    rows, code = np.arange(len(CELLS)), TRUTH.code_of[call]
    right, decided = TRUTH.judge(rows, np.full(len(rows), code))
    assert "".join(np.where(decided, np.where(right, "y", "n"), "?")) == verdicts


def test_a_label_that_stops_early_is_a_non_member_only_off_its_own_path():
    found = [TRUTH.undecided(TRUTH.code_of[each]).tolist() for each in ("1.1.1", "1.2.1", "2.1.1")]
    assert found == [[2, 5], [5], []]


def test_without_a_tree_every_call_is_decided():
    truth = Truth(Labels.of(CELLS, ";"))
    right, decided = truth.judge(np.arange(6), np.full(6, truth.code_of["1.1.1"]))
    assert right.tolist() == [True, False, False, False, True, False]
    assert decided.all()


def test_how_deep_a_node_is_right_and_can_be_judged():
    found = [TRUTH.agreement(row, TRUTH.path("1.1.2")) for row in range(len(CELLS))]
    assert found == [(2, 3), (3, 3), (2, 2), (1, 3), (2, 2), (1, 1)]
    assert TRUTH.known_depths(np.arange(6), np.array([TRUTH.code_of["1.1.2"]])).tolist() == [
        right for right, _ in found
    ]
