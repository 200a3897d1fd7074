import json
from pathlib import Path

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

import protsvm
from protsvm.evaluation import trials
from protsvm.evaluation.setup import Splitting
from protsvm.io.labelled import LabelSource
from protsvm.kernels.base import BaseKernel
from protsvm.model.storage import save_model

FAST = ("--kernel", "spectrum(3)", "-q", "-o", "out")
PROTOCOLS = {
    "grouped": ["all.fa", "--level", "superfamily"],
    "grouped 5-fold": ["all.fa", "--level", "superfamily", "--groups", "clusters.tsv"],
    "grouped 3-fold": ["all.fa", "--level", "superfamily", "--cluster", 0.6, "--folds", 3],
    "SCOP remote": ["all.fa", "--remote-homology"],
    "Liao & Noble": ["all.fa", "--splits", "membership.txt"],
    "separate test": ["train.fa", "--level", "superfamily", "--test", "test.fa"],
}


def summary():
    return json.loads(Path("out/summary.json").read_text())


@pytest.fixture
def inputs(sample, write):
    """Write the files of every protocol: superfamilies of three families, with some copies."""

    def write_inputs(shuffle):
        random = np.random.default_rng(0)
        labels = random.permutation(sample[1]) if shuffle else sample[1]
        rows = [
            (r.sequence, f"{y.rpartition('.')[0]}.{1 + i % 3}")
            for i, (r, y) in enumerate(zip(sample[0], labels, strict=True))
        ]
        entries = [
            (f"s{i} {code}", text)
            for i, (text, code) in enumerate(rows + rows[::30] * (not shuffle))
        ]
        write("all.fa", dict(entries))
        write("train.fa", dict(entries[::2]))
        write("test.fa", dict(entries[1::2]))
        write("clusters.tsv", "".join(f"s{i - i % 3}\ts{i}\n" for i in range(len(entries))))
        folds = sorted({header.split()[1][:4] for header, _ in entries})
        table = [["id", *folds]] + [
            [f"s{i}", *(str(2 * (i % 2) + 2 - (fold in header)) for fold in folds)]
            for i, (header, _) in enumerate(entries)
        ]
        write("membership.txt", "\n".join(map("\t".join, table)))

    return write_inputs


@pytest.mark.parametrize("name", PROTOCOLS)
@pytest.mark.parametrize("shuffle", [False, True])
def test_real_labels_are_learned_and_shuffled_ones_are_not(cli, inputs, name, shuffle):
    inputs(shuffle)
    assert cli("evaluate", *PROTOCOLS[name], *FAST).status == 0
    figures = summary()["kernels"]["spectrum(3)"]
    assert summary()["protocol"]["name"].startswith(name)
    assert abs(figures["mean_roc"] - 0.5) < 0.07 if shuffle else figures["mean_roc"] > 0.95
    if name != "Liao & Noble":
        assert figures["overall"]["top1"] < 0.25 if shuffle else figures["overall"]["top1"] > 0.85


@pytest.mark.parametrize(
    "options", [{}, {"groups": Path("clusters.tsv")}, {"cluster": 0.4}, {"remote": True}]
)
def test_no_group_straddles_a_split(cli, inputs, options):
    inputs(False)
    records = protsvm.read_fasta("all.fa")
    study = Splitting(LabelSource(level="superfamily"), **options).split(records, 1)
    data, protocol = study.data, study.protocol
    codes = np.array([record.description for record in records])
    related = np.equal.outer(*[data.sequences.identity_groups()] * 2)
    if "groups" in options:
        related |= np.equal.outer(*[np.arange(len(data)) // 3] * 2)
    if "cluster" in options:
        related |= protsvm.alignment().fit(records).gram(records) > 0.4001
    if "remote" in options:
        related |= np.equal.outer(codes, codes)
        assert len(protocol.tasks) >= 18
    for split in (*protocol.folds, *(protocol.tasks or ()), protocol.strangers):
        assert not related[np.ix_(split.train, split.test)].any()


def test_remote_negatives_come_from_other_folds(cli, inputs, write):
    inputs(False)
    write("all.fa", Path("all.fa").read_text().replace(" a.74.1.", " a.1.2."))
    records = protsvm.read_fasta("all.fa")
    protocol = Splitting(LabelSource(), remote=True).split(records, 1).protocol
    task = next(each for each in protocol.tasks if each.family == "a.1.1.1")
    assert not any(records[i].description.startswith("a.1.2.") for i in (*task.train, *task.test))


def test_the_test_sequences_leave_all_fitted_state_alone(
    cli, small_fasta, queries, write, monkeypatch
):
    def recorded(*arguments, train=trials.train):
        model = train(*arguments)
        save_model(model, "seen.protsvm")
        return model

    monkeypatch.setattr(trials, "train", recorded)
    saved = []
    for records in (queries[0][:20], queries[0][5:50]):
        test = write("test.fa", {f"{r.id} {r.description}": r.sequence for r in records})
        assert (
            cli("evaluate", small_fasta, "--test", test, "-C", 1, "-C", 10, "-o", "out").status == 0
        )
        saved.append(Path("seen.protsvm").read_bytes())
    assert saved[0] == saved[1]


def test_the_figures_are_those_of_the_model_that_train_saves(cli, inputs, tsv):
    inputs(True)
    cli("evaluate", *PROTOCOLS["separate test"], *FAST)
    cli("train", "train.fa", "--level", "superfamily", "--kernel", "spectrum(3)", "-o", "model")
    truth = [record.description.rpartition(".")[0] for record in protsvm.read_fasta("test.fa")]
    top1 = (cli("classify", "model", "test.fa").table.best_family == truth).mean()
    assert summary()["kernels"]["spectrum(3)"]["overall"]["top1"] == pytest.approx(top1)
    families = tsv("out/families.tsv").set_index("family")
    for family, rows in tsv("out/scores.tsv").groupby("family"):
        roc = roc_auc_score(rows.positive == "1", rows.score.astype(float))
        assert float(families.roc[family]) == pytest.approx(roc, abs=1e-3)


@pytest.mark.parametrize("name", ["grouped 3-fold", "Liao & Noble"])
def test_comparison_nested_tuning_and_a_matrix_from_elsewhere(cli, inputs, tsv, monkeypatch, name):
    inputs(False)
    cli("gram", "all.fa", "--kernel", "spectrum(3)", "-o", "mine.npy")
    computed, table_rows = [], BaseKernel.table_rows
    monkeypatch.setattr(
        BaseKernel, "table_rows", lambda *a: computed.append(a[0]) or table_rows(*a)
    )
    more = "--kernel", "spectrum(9)", "--gram", "mine.npy", "--tune-kernel", "-C", 0.001, "-C", 10
    assert cli("evaluate", *PROTOCOLS[name], *more, *FAST).status == 0
    kernels = summary()["kernels"]
    assert len(computed) == 2
    assert list(kernels) == ["spectrum(9)", "spectrum(3)", "mine.npy", "tuned"]
    assert kernels["mine.npy"]["mean_roc"] == pytest.approx(
        kernels["spectrum(3)"]["mean_roc"], abs=0.01
    )
    assert kernels["tuned"]["mean_roc"] > kernels["spectrum(9)"]["mean_roc"] + 0.05
    assert summary()["comparisons"][0]["roc"]["mean_difference"] < 0


def test_families_that_cannot_be_evaluated_are_listed(cli, small_fasta, write):
    odd = write(
        "odd.fa", {"a z.1.1.1": "MKVLATGGHW", "b z.2.1.1": "PPQRSDEKLM", "c z.2.1.1": "PPQRSDEKLM"}
    )
    assert cli("evaluate", small_fasta, odd, *FAST).status == 0
    one, copies = summary()["not_evaluated"]
    assert one == {"family": "z.1.1.1", "reason": "only one member"}
    assert "identical" in copies["reason"]
