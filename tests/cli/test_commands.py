import json
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest

import protsvm
from protsvm.io.sample import sample_path

TRAIN, QUERIES = sample_path("train"), sample_path("queries")


def facts(cli, model):
    return json.loads(cli("info", model, "--json").out)


def test_top_families_nearest_and_counts(cli, model, small, small_fasta, tsv):
    flags = "--top", 3, "--nearest", "--counts", "counts.tsv"
    table = cli("classify", model, small_fasta, QUERIES, *flags).table
    assert table.nearest[:48].tolist() == [record.id for record in small[0]]
    assert (table.family_1 == table.best_family).all()
    assert (table.family_2 == table.runner_up).all()
    shares = table[["confidence_1", "confidence_2", "confidence_3"]].to_numpy(float)
    assert (np.diff(shares) <= 0).all()
    one_region = table.end.astype(int).to_numpy() < 150  # only there are all the families rivals
    assert (shares[one_region].sum(axis=1) < 1.00001).all()
    counts = tsv("counts.tsv").set_index("source").astype(int)
    assert counts.sum(axis=1).tolist() == [48, 65]
    assert counts["a.1.1.2"].sum() == (table.family == "a.1.1.2").sum()
    assert set(cli("classify", model, QUERIES, "--min-confidence", 0).table.status) == {"assigned"}


def test_the_summary_names_a_mislabelled_sequence_and_the_ridge(cli, small, write):
    labels = ["b.1.2.1", *small[1][1:]]
    path = write(
        "in.fa", {f"{r.id} {y}": r.sequence for r, y in zip(small[0], labels, strict=True)}
    )
    names = write("des", "1\tfa\tb.1.2.1\t-\tFibronectin type III\n")
    summary = cli("train", path, "--scop-des", names, "-o", "m").err
    assert f"{small[0][0].id} is labelled b.1.2.1 but looks like a.1.1.2" in summary
    assert "b.1.2.1 (13 of 13 tested) Fibronectin" in summary.partition("Weakest families")[2]
    assert cli("classify", "m", path).table.best_family_name[24] == "Fibronectin type III"
    assert (
        "indefinite" in cli("train", path, "--kernel", "sigmoid(spectrum(1),5,-4)", "-o", "m").err
    )


def test_train_chooses_the_kernel_and_c(cli, small_fasta):
    kernels = "--kernel", "spectrum(9)", "--kernel", "mismatch(4,1)"
    assert (
        cli("train", small_fasta, *kernels, "-C", 1, "-C", 10, "--balanced", "-o", "m").status == 0
    )
    found = facts(cli, "m")
    assert found["kernel"].startswith("mismatch(4, 1")
    assert len(found["trials"]) == 4
    assert found["recall"] == max(trial["recall"] for trial in found["trials"])


@pytest.mark.parametrize(
    "words",
    [
        ["train", TRAIN],
        ["train", TRAIN, "-o", "m", "--kernel", "mismatch(5"],
        ["train", TRAIN, "-o", "m", "-C", "nan"],
        ["train", TRAIN, "-o", "m", "--labels-from-files", "--level", "fold"],
        ["train", TRAIN, "-o", "m", "--threads", 0],
        ["train", TRAIN, "-o", "m", "--max-memory", "lots"],
        ["classify", "m", QUERIES, "--min-confidence", 95],
        ["classify", "m", QUERIES, "--part", "3/2"],
        ["evaluate", TRAIN, "-o", "out", "--splits", "t", "--folds", 3],
    ],
)
def test_bad_usage_exits_with_2(cli, words):
    assert cli(*words).refused("", 2)


def test_gram_in_each_format(cli, small, small_fasta, queries, tsv):
    expected = protsvm.mismatch(5, 1).gram(queries[0], small[0], normalize=False)
    words = "gram", QUERIES, "--against", small_fasta, "--kernel", "mismatch(5,1)", "--raw"
    cli(*words, "-o", "k.npy")
    assert np.load("k.npy").dtype == np.float64
    np.testing.assert_array_equal(np.load("k.npy"), expected)
    assert Path("k.rows.txt").read_text().split() == [record.id for record in queries[0]]
    table = cli(*words).table.set_index("id")
    assert table.columns.tolist() == Path("k.columns.txt").read_text().split()
    np.testing.assert_array_equal(table.to_numpy(float), expected)


@pytest.mark.skipif(not shutil.which("svm-train"), reason="libsvm-tools is not installed")
def test_libsvm_reads_our_export_and_agrees(cli, small, write):
    records, labels = small[0][12:36], small[1][12:36]
    path = write("two.fa", {f"{r.id} {r.description}": r.sequence for r in records})
    cli("gram", path, "--kernel", "mismatch(5,1)", "-o", "k.libsvm")
    cli("gram", QUERIES, "--against", path, "--kernel", "mismatch(5,1)", "-o", "q.libsvm")
    subprocess.run(["svm-train", "-q", "-t", "4", "-c", "10", "k.libsvm", "model"], check=True)
    subprocess.run(["svm-predict", "-q", "q.libsvm", "model", "predicted"], check=True)
    head, _, vectors = Path("model").read_text().partition("\nSV\n")
    weights, rho = np.zeros(24), float(head.partition("rho ")[2].split()[0])
    for weight, serial in map(str.split, vectors.splitlines()):
        weights[int(serial[2:]) - 1] = float(weight)
    kernel = protsvm.mismatch(5, 1)
    rows = kernel.gram(protsvm.read_fasta(QUERIES), records)
    ours = protsvm.OneVsRestSVM(C=10).fit(kernel.gram(records), labels)
    np.testing.assert_allclose(ours.decision_function(rows), rho - rows @ weights, atol=1e-2)
    classes = Path("k.classes.txt").read_text().split()
    assert [classes[int(n) - 1] for n in Path("predicted").read_text().split()] == ours.predict(
        rows
    ).tolist()


def same_calls(cli, first, second, tolerance=1e-2):
    a, b = (cli("classify", model, QUERIES).table for model in (first, second))
    np.testing.assert_allclose(a.score.astype(float), b.score.astype(float), atol=tolerance)
    return a.best_family.tolist() == b.best_family.tolist()


@pytest.mark.parametrize("spec", ["alignment()", "mismatch(5,1) + spectrum(2)", "sparse"])
def test_tiles_and_solutions_make_the_model_of_one_process(cli, small_fasta, monkeypatch, spec):
    monkeypatch.setattr("protsvm.hits.library.CHANCE_NEIGHBOURS", 5)
    common = [small_fasta, "--kernel", "alignment()" if spec == "sparse" else spec]
    cli("train", *common, "--method", "local" if spec == "sparse" else "dense", "-o", "whole")
    for part in (1, 2, 3):
        assert cli("train", *common, "--tiles", ".", "-o", "m").status != 0
        cli(
            "tile",
            *common,
            *["--sparse"] * (spec == "sparse"),
            "--part",
            f"{part}/3",
            "-o",
            f"{part}.tile",
        )
    for part in range(1, 6):  # more parts than families
        assert (
            cli(
                "solve", *common, "--tiles", ".", "--part", f"{part}/5", "-o", f"{part}.solution"
            ).status
            == 0
        )
    assert cli("train", *common, "--tiles", ".", "--solutions", ".", "-o", "m").status == 0
    assert same_calls(cli, "whole", "m")
    assert cli("train", *common, "--tiles", ".", "--solutions", ".", "-C", 1, "-o", "m").refused(
        "incomplete"
    )
    assert cli("train", TRAIN, *common[1:], "--tiles", ".", "-o", "m").refused("other")


def test_shards_merge_into_the_whole_output(cli, models, small_fasta):
    words = "classify", models["mismatch"], QUERIES, small_fasta
    for part in (1, 2, 3):
        cli(*words, "--part", f"{part}/3", "-o", part)
    assert cli("merge", 1, 2, 3).out == cli(*words).out
    assert cli("merge", 1, QUERIES).refused("not a part")


def test_a_matrix_on_disk_gives_the_same_model(cli, models):
    cli("train", TRAIN, "--kernel", "mismatch(5,1)", "--method", "disk", "-o", "m")
    assert same_calls(cli, models["mismatch"], "m")
