"""What the confidence is fitted to."""

from typing import NamedTuple

import numpy as np
import pytest
from simulated import Evolution

import protsvm
from protsvm.annotate.engine import Annotator
from protsvm.io.encoded import encode
from protsvm.io.labelled import Labelled
from protsvm.io.labels import Labels
from protsvm.train.examples import Calibrating, leading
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
    settings = Settings(background=encode(background), proteins=encode(proteins))
    data = Labelled(list(map(str, range(48))), encode(texts), labels)
    training = Training(TrainingSet.of(data), protsvm.alignment(), settings)
    solutions = training.solve(10, range(len(data.families)))
    with pytest.warns(protsvm.ProtsvmWarning, match="3 background sequences are training"):
        return Run(training, solutions, training.gathered(10, solutions, False)[1])


def test_a_held_out_sequence_is_searched_as_a_query_with_its_fold_hidden(run):
    training, start, found = run.training, 0, run.found.examples.samples["members"].evidence
    plain = [fold for fold in training.folds if fold.within is None]
    assert run.found.held_out.tolist() == [i for f in plain for i in f.members.sequences]
    for view, (fold, svms) in enumerate(zip(training.folds, run.solutions[1:], strict=True), 1):
        assert fold.seen[training.points[svms.support]].all()
        queries = training.data.sequences.take(fold.members.sequences)
        served = Annotator(training.draft(10, svms, view), fold.seen).evidence(queries)
        own = found[(found["region"] >= start) & (found["region"] < start + len(queries))]
        assert fold.seen[own["nearest"]].all()
        for name in ("nearest", "score", "significance", "vote", "complete"):
            np.testing.assert_allclose(own[name], leading(served)[name], atol=1e-3)
        start += len(queries)


def test_a_remote_fold_hides_more_of_the_family_than_its_plain_one(run):
    folds = run.training.folds
    remote = [fold for fold in folds if fold.within is not None]
    assert remote
    for fold in remote:
        assert (fold.seen <= folds[fold.within].seen).all()
        assert set(fold.members.sequences) <= set(folds[fold.within].members.sequences)
    assert any(fold.seen.sum() < folds[fold.within].seen.sum() for fold in remote)


def test_pieces_are_examples_too_and_never_meet_the_sequence_that_they_came_from(run):
    evidence = run.found.examples.samples["members"].evidence
    count = sum(len(fold.members.sequences) for fold in run.training.folds)
    pieces = evidence[evidence["region"] >= count]
    assert 3 <= len(set(pieces["region"])) <= count / 2
    assert 0.3 < pieces["similarity"].max() < 0.8
    assert run.found.examples.samples["novel"].evidence["similarity"].max() < 0.25


def test_every_label_of_a_member_is_right(run):
    labels, members = run.training.data.labels, run.found.examples.samples["members"]
    for region, i in enumerate(run.found.held_out):
        own = members.evidence["region"] == region
        names = [labels.families[code] for code in members.evidence["family"][own]]
        assert members.truth[own].tolist() == [name in labels[i] for name in names]


def test_a_novel_family_shares_with_a_candidate_what_its_closest_label_does(run):
    novel, labels = run.found.examples.samples["novel"], run.training.data.labels
    for region, i in enumerate(i for fold in run.training.folds for i in fold.novel.sequences):
        own = novel.evidence["region"] == region
        paths = [labels.path(labels.families[code]) for code in novel.evidence["family"][own]]
        expected = [max(len({*p} & {*labels.path(name)}) for name in labels[i]) for p in paths]
        assert novel.truth[own].tolist() == expected
    assert novel.truth.max() == 2


def test_real_proteins_set_the_prior_and_those_with_a_real_hit_are_no_negatives(run):
    kinds = run.found.examples.samples
    assert set(kinds) == {"members", "unrelated", "novel", "background"}
    assert (len(kinds["unrelated"].weights), len(kinds["background"].weights)) == (200 + 190, 7)
    assert run.found.prior.share == pytest.approx(0.9, abs=0.02)
