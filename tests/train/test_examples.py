"""What the confidence is fitted to."""

from typing import NamedTuple

import numpy as np
import pytest
from simulated import Evolution

import protsvm
from protsvm.io.encoded import encode
from protsvm.io.labelled import Labelled
from protsvm.io.labels import Labels
from protsvm.score.sources import choose_source
from protsvm.train.examples import Calibrating
from protsvm.train.training import Settings, Training
from protsvm.train.training_set import TrainingSet

CELLS = ["1.1.1", "1.1.2", "1.2.1", "2.1.1;3.1.1", "3.1.2", "1.1.-"]


class Run(NamedTuple):
    training: Training
    solutions: list
    found: Calibrating


@pytest.fixture(scope="module")
def run():
    """Of the 200 proteins that stand for a genome, 10 are members."""
    evolution = Evolution(0)
    roots = [evolution.protein(50) for _ in CELLS]
    texts = [evolution.relative(roots[i // 8], 0.3) for i in range(48)]
    labels = Labels.of([CELLS[i // 8] for i in range(48)], ";", ".")
    proteins = [evolution.protein(50) for _ in range(190)] + evolution.relatives(roots[0], 0.2, 10)
    background = [evolution.protein(50) for _ in range(7)] + texts[:3]
    settings = Settings(background=encode(background), proteins=encode(proteins), candidates=5)
    data = Labelled(list(map(str, range(48))), encode(texts), labels)
    training = Training(TrainingSet.of(data), protsvm.alignment(), settings)
    solutions = training.solve(10, range(len(data.families)))
    with pytest.warns(protsvm.ProtsvmWarning, match="3 background sequences are training"):
        return Run(training, solutions, training.examples(solutions))


def test_a_held_out_sequence_is_searched_as_a_query_with_its_fold_hidden(run):
    training, start = run.training, 0
    assert run.found.held_out.tolist() == [i for f in training.folds for i in f.members.sequences]
    for fold, learned in zip(training.folds, run.solutions[1:], strict=True):
        assert fold.seen[learned.svms.support].all()
        queries = training.data.sequences.take(fold.members.sequences)
        expected = choose_source(training.reference, *learned).gather(queries, fold.seen).evidence
        found = run.found.examples.members.evidence.take(np.arange(start, start + len(queries)))
        assert (found.nearest == expected.nearest).all()
        for name in ("scores", "significance", "vote", "length_ratio"):
            np.testing.assert_allclose(getattr(found, name), getattr(expected, name), atol=1e-3)
        start += len(queries)


def test_pieces_are_examples_too_and_never_meet_the_sequence_that_they_came_from(run):
    (evidence, weights, _), count = run.found.examples.members, len(run.found.held_out)
    assert count + 3 <= len(weights) <= 1.5 * count
    assert evidence.similarity[count:].max() < 0.65
    assert evidence.similarity[count:].max(axis=1).mean() > 0.15
    assert run.found.examples.non_members["novel"].evidence.similarity.max() < 0.25


def test_every_label_of_a_member_is_right_and_a_node_is_no_candidate(run):
    labels, examples = run.training.data.labels, run.found.examples
    families = np.array(labels.families)[examples.members.evidence.families]
    for row, i in enumerate(run.found.held_out):
        assert sorted(families[row, examples.right[row]]) == list(labels[i])
    for sample in (examples.members, *examples.non_members.values()):
        inner = sample.evidence.families == labels.families.index("1.1.-")
        assert not sample.evidence.sizes[inner].any()


def test_a_novel_family_shares_with_a_candidate_what_its_closest_label_does(run):
    examples, names = run.found.examples, run.training.data.families
    order = np.argsort(examples.non_members["novel"].evidence.families, axis=1)
    found = {"".join(map(str, row)) for row in np.take_along_axis(examples.shared_depth, order, 1)}
    assert names == ["1.1.-", "1.1.1", "1.1.2", "1.2.1", "2.1.1", "3.1.1", "3.1.2"]
    assert {"2321000", "2231000", "1113000", "0000023"} <= found
    assert found <= {"2321000", "2231000", "1113000", "0000023", "0000332"}


def test_real_proteins_set_the_prior_and_those_with_a_real_hit_are_no_negatives(run):
    kinds = run.found.examples.non_members
    assert set(kinds) == {"shuffled", "biased", "real", "novel", "background"}
    assert (len(kinds["real"].weights), len(kinds["background"].weights)) == (190, 7)
    assert run.found.coverage == pytest.approx(0.05, abs=0.01)
    assert run.found.prior.share == pytest.approx(0.9, abs=0.02)
