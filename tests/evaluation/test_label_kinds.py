"""Several labels, a tree, one family and the local method, against ``classify`` and the labels."""

import json

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

import protsvm
from protsvm.evaluation import planning, trials
from protsvm.reports import evaluation_files

LABELS = {"a.1.1.2": "1.1.1", "a.74.1.1": "1.1.2;2.1.1", "b.1.2.1": "1.2.1", "d.58.7.1": "2.1.1"}
OPTIONS = {"label_separator": ";", "hierarchy": "."}


def read(folder, name):
    return pd.read_csv(folder / f"{name}.tsv", sep="\t")


@pytest.fixture(scope="module")
def halves(small):
    """A training and a test set. The last of each family's six stops early, as ``1.1.-`` does."""
    labels = [
        LABELS[label][:4] + "-" if i % 12 >= 10 else LABELS[label]
        for i, label in enumerate(small[1])
    ]
    return [(small[0][part::2], labels[part::2]) for part in (0, 1)]


@pytest.fixture(scope="module", params=["dense", "local"])
def tested(request, halves, tmp_path_factory):
    """The folder and summary of an evaluation, and the table of classify beside the true labels."""
    folder, options = tmp_path_factory.mktemp("tree"), OPTIONS | {"method": request.param}
    training, test = halves
    with pytest.MonkeyPatch.context() as patch:
        if request.param == "local":
            patch.setattr(planning, "memoise", None)
            patch.setattr("protsvm.evaluation.answers._exact_scores", None)
        summary = protsvm.evaluate(*training, folder, test=test, min_confidence=0.5, **options)
    table = (
        protsvm.ProteinClassifier(unknown_prior=0.3, **options)
        .fit(*training)
        .classify(test[0], 0.5)
    )
    table["truth"] = [cell.split(";") for cell in test[1]]
    return folder, summary["kernels"]["alignment()"], table


def test_the_calls_are_those_of_classify(tested):
    folder, figures, table = tested
    calls = read(folder, "calls").fillna({"families": "", "deepest": ""})
    for column in ("id", "best_family", "families", "deepest"):
        assert calls[column].astype(str).tolist() == table[column].tolist()
    np.testing.assert_allclose(calls.confidence, table.confidence, atol=1e-3)
    exact = table[[not truth[0].endswith("-") for truth in table.truth]]
    overall = figures["overall"]
    assert (overall["known_queries"], overall["undecided_queries"]) == (20, 4)
    assert overall["top1"] == np.mean([row.best_family in row.truth for row in exact.itertuples()])
    given = [
        (each in row.truth)
        for row in exact.itertuples()
        for each in row.families.split(";")
        if each
    ]
    assert overall["all_labels"]["recall"] == sum(given) / 25 > 0.6
    assert overall["all_labels"]["precision"] == np.mean(given)
    assert overall["all_labels"]["recall_with_several"] > 0.5


def test_each_level_of_the_tree(tested):
    _, figures, table = tested
    levels = figures["overall"]["levels"]
    assert [(each["nodes"], each["queries"]) for each in levels] == [(2, 24), (3, 24), (4, 20)]
    for depth, level in enumerate(levels, 1):
        for figure, column in (("top1", "best_family"), ("recall", "deepest")):
            right = sum(
                call.split(".")[:depth] in [each.split(".")[:depth] for each in truth]
                for call, truth in zip(table[column], table.truth, strict=True)
            )
            assert level[figure] == right / level["queries"] > 0.6


def test_no_sequence_is_a_non_member_of_its_own_label_or_of_one_below_it(tested):
    folder, _, table = tested
    scores, families = read(folder, "scores"), read(folder, "families").set_index("family")
    truth = scores.id.map(dict(zip(table.id, table.truth, strict=True)))
    for row, labels in zip(scores.itertuples(), truth, strict=True):
        assert row.positive == (row.family in labels)
        assert labels != [row.family[:4] + "-"]
    counts = {"1.1.1": [5, 17], "1.1.2": [5, 17], "1.2.1": [5, 18], "2.1.1": [10, 13]}
    assert {name: [row.n_test, row.n_negatives] for name, row in families.iterrows()} == counts


def test_a_local_model_ranks_last_what_its_search_does_not_find(sample, tmp_path, monkeypatch):
    monkeypatch.setattr("protsvm.annotate.located.MAX_TOP", 2)
    records, labels = (each[::4] for each in sample)
    test = records[1::2], [labels[-1], *labels[3::2]]  # the first is mislabelled
    protsvm.evaluate(records[::2], labels[::2], tmp_path, test=test, method="local")
    scores, families = read(tmp_path, "scores"), read(tmp_path, "families").set_index("family")
    assert np.isfinite(scores.score).sum() <= 2 * len(test[0])
    for family, rows in scores.groupby("family"):
        found = rows.set_index("id").score.reindex([r.id for r in test[0]]).fillna(-9).clip(-9)
        roc = roc_auc_score(np.array(test[1]) == family, found)
        assert families.roc[family] == pytest.approx(roc, abs=1e-6)
    mistakes = read(tmp_path, "mistakes").set_index(["id", "positive"])
    assert mistakes.loc[test[0][0].id, 1].nearest_label == labels[0]


@pytest.mark.parametrize("given", [False, True])
def test_one_family_is_tested_on_non_members_that_training_never_saw(
    cli, small, write, tmp_path, monkeypatch, given
):
    seen = []

    def recorded(data, kernels, costs, settings, train=trials.train):
        assert data.families == ["globin"]
        assert bool(settings.background) == given != bool(settings.proteins)
        seen.append(set((settings.background or settings.proteins).strings()))
        return train(data, kernels, costs, settings)

    def answered(model, queries, threshold, answer=trials.answer):
        assert seen[-1].isdisjoint(queries.strings())
        return answer(model, queries, threshold)

    monkeypatch.setattr(trials, "train", recorded)
    monkeypatch.setattr(trials, "answer", answered)
    write("globin.fa", {record.id: record.sequence for record in small[0][:12]})
    others = write("others.fa", {record.id: record.sequence for record in small[0][11:]})
    words = ["globin.fa", "--labels-from-files", "--folds", 2, *["--background", others] * given]
    assert cli("evaluate", *words, "-o", "out").status == 0
    summary = json.loads((tmp_path / "out" / "summary.json").read_text())
    [family] = read(tmp_path / "out", "families").itertuples()
    assert (family.family, family.n_test, summary["not_evaluated"]) == ("globin", 12, [])
    assert family.n_negatives == 36 if given else family.n_negatives > 500
    assert family.roc50 > 0.9
    assert summary["kernels"]["alignment()"]["overall"]["unknown_share"] == pytest.approx(0.3)
    assert (
        f"of the {family.n_negatives:,} non-members" in (tmp_path / "out/report.html").read_text()
    )


def test_python_and_the_command_write_the_same_tables(cli, small, small_fasta, tmp_path):
    assert (
        cli("evaluate", small_fasta, "--kernel", "spectrum(3)", "--folds", 2, "-o", "a").status == 0
    )
    summary = protsvm.evaluate(
        protsvm.read_fasta(small_fasta), small[1], "b", kernel="spectrum(3)", folds=2
    )
    assert summary == json.loads((tmp_path / "b" / "summary.json").read_text())
    for name in evaluation_files.FILES[:5]:
        assert (tmp_path / "a" / name).read_text() == (tmp_path / "b" / name).read_text()


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"kernel": "spectrum(3)", "method": "local"}, "needs the kernel alignment"),
        ({"kernel": []}, "at least one kernel"),
        ({"unknown_prior": "auto"}, "needs a number"),
        ({"groups": [1, 2]}, "48 sequences but 2 groups"),
        ({"remote_homology": True}, "y must be None"),
    ],
)
def test_what_cannot_be_evaluated_is_refused(small, tmp_path, options, words):
    with pytest.raises(protsvm.ProtsvmError, match=words):
        protsvm.evaluate(*small, tmp_path, **options)
