"""An output holds what its name says, and takes nothing else with it."""

import io
import os
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import openpyxl
import pandas as pd
import pytest
from xopen import xopen

from protsvm import ProtsvmError, load_model, read_fasta
from protsvm.annotate.places import Origin, PlacedRow
from protsvm.base.files import atomic, output_folder
from protsvm.reports import tables
from protsvm.reports.gff import open_gff

PROTSVM = [sys.executable, "-m", "protsvm"]
MAGIC = {".gz": b"\x1f\x8b", ".bz2": b"BZh", ".xz": b"\xfd7zXZ", ".zst": b"\x28\xb5\x2f\xfd"}
posix = pytest.mark.skipif(os.name != "posix", reason="needs /dev/stdout")


@pytest.fixture
def query(small, write):
    return write("q.fa", {record.id: record.sequence for record in small[0][:2]})


def text_of(name):
    with xopen(name, threads=0) as file:
        return file.read()


@posix
def test_appending_through_dev_stdout_keeps_the_earlier_rows(cli, models, query, write):
    words = ["classify", models["mismatch"], query, "-q"]
    with write("all.tsv", "earlier\n").open("a") as file:
        subprocess.run([*PROTSVM, *words, "-o", "/dev/stdout"], stdout=file, check=True)
    assert text_of("all.tsv") == "earlier\n" + cli(*words).out


@posix
def test_a_binary_file_is_whole_through_a_descriptor_that_appends(cli, query, write, tmp_path):
    with write("k", b"").open("ab") as file:
        assert cli("gram", query, "-o", f"/dev/fd/{file.fileno()}").status == 0
    assert np.load("k").shape == (2, 2)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["k", "q.fa"]


@pytest.mark.parametrize("redirected", ["stdin", "stdout"])
def test_a_redirected_input_is_never_the_output(models, write, redirected):
    path = write("m", ">a\nMKVLAT\n")
    words = ["-", "-o", path] if redirected == "stdin" else [path]
    with path.open("r" if redirected == "stdin" else "a") as file:
        done = subprocess.run(
            [*PROTSVM, "classify", models["mismatch"], *words],
            stderr=subprocess.PIPE,
            **{redirected: file},
        )
    assert (done.returncode, path.read_text()) == (2, ">a\nMKVLAT\n")
    assert b"also an input" in done.stderr


@pytest.mark.parametrize("ending", MAGIC)
def test_compression_and_format_both_follow_the_name(cli, models, query, ending):
    for words, name, plain in (
        (["scan", models["mismatch"]], "g.gff3", ["--gff3"]),
        (["classify", models["mismatch"]], "c.tsv", []),
        (["gram"], "k.libsvm", ["--format", "libsvm"]),
    ):
        assert cli(*words, query, "-o", name + ending).status == 0
        assert Path(name + ending).read_bytes().startswith(MAGIC[ending])
        assert text_of(name + ending) == cli(*words, query, *plain).out


def test_txt_is_any_text_and_alignments_are_compressed_too(cli, models, query):
    words = ["classify", models["alignment"], query]
    assert cli(*words, "-o", "calls.txt", "--alignments", "pairs.txt.gz").status == 0
    assert text_of("calls.txt") == cli(*words).out
    load_model(models["alignment"]).classify(read_fasta(query), alignments="python.txt.gz")
    assert text_of("python.txt.gz") == text_of("pairs.txt.gz") != ""


def test_csv_is_csv(cli, models, small, write):
    path = write("q.fa", dict.fromkeys(["a,b", 'c"d'], small[0][0].sequence))
    for words in (["classify", models["mismatch"]], ["scan", models["mismatch"]], ["gram"]):
        assert cli(*words, path, "-o", "out.csv").status == 0
        found = pd.read_csv("out.csv", dtype=str, na_filter=False)
        pd.testing.assert_frame_equal(found, cli(*words, path).table)


@pytest.mark.parametrize(
    "line",
    [
        "classify MODEL none.fa --proteins out.gbk",
        "classify MODEL none.fa -o out.json",
        "classify MODEL none.fa -o out.xlsx.gz",
        "classify MODEL none.fa -o out.tsv.zip",
        "classify MODEL none.fa --counts out.parquet",
        "classify MODEL none.fa --alignments out.tsv",
        "scan MODEL none.fa -o out.bed",
        "scan MODEL none.fa --gff3 -o out.xlsx",
        "gram none.fa -o out.npz",
        "gram none.fa -o out.npy.gz",
        "gram none.fa --format npy -o out.tsv",
        "gram none.fa --format tsv -o out.libsvm",
        "train none.fa -o out.gz",
        "train none.fa -o out.tsv",
        "tile none.fa -o out.npy",
        "solve none.fa -o out.txt",
        "merge part.gff3 -o out.tsv",
        "merge part.tsv -o out.xlsx",
    ],
)
def test_a_name_that_would_lie_is_refused_before_the_input_is_read(cli, models, write, line):
    write("part.gff3", "##gff-version 3\n")
    write("part.tsv", "id\tstatus\n")
    words = [models["mismatch"] if word == "MODEL" else word for word in line.split()]
    assert cli(*words).refused(f"cannot write {words[-1]}", 2)
    assert not Path(words[-1]).exists()


def test_a_model_may_have_any_name_that_promises_nothing_else(cli, small_fasta):
    for name in ("m.svm", "m.zip", "pfam.v1.2"):
        assert cli("train", small_fasta, "--kernel", "spectrum(2)", "-o", name).status == 0
    assert zipfile.is_zipfile("m.zip")


def test_pandas_reads_every_id_back(cli, models, small, write):
    ids = ['"open', "plain", 'close"', '"both"', '""', 'in"side', "a'b", "#c", "d,e", "f\\"]
    out = cli("classify", models["mismatch"], write("q.fa", dict.fromkeys(ids, "MKVLATGG"))).out
    assert pd.read_csv(io.StringIO(out), sep="\t").id.tolist() == ids
    assert '\nin"side\t' in out


def test_gff3_escapes_what_the_specification_says_and_no_more(tmp_path):
    columns = ["id", "status", "family", "confidence", "start", "end", "source", "family_name"]
    row = ["a~b|c>", "assigned", '5\'-nucleotidase [é] "*"', 0.9, 1, 9, "q.fa", "a;b=c&d,5%\t"]
    row = PlacedRow(row)
    row.origin = Origin("q.fa", None, "", 9, 0)
    with open_gff(tmp_path / "g", columns) as write:
        write([row])
    cells = text_of(tmp_path / "g").splitlines()[1].split("\t")
    assert cells[0] == "a%7Eb|c%3E"
    assert cells[8] == 'Name=5\'-nucleotidase [é] "*";Note=a%3Bb%3Dc%26d%2C5%25%09'


def test_a_workbook_holds_every_column_or_is_refused(tmp_path):
    path, titles = tmp_path / "wide.xlsx", [f"f{i}" for i in range(16_385)]
    with pytest.raises(ProtsvmError, match="16,384 columns"):
        tables.write_table(path, titles, [])
    assert not path.exists()
    tables.write_table(path, titles[:-1], [])
    assert next(openpyxl.load_workbook(path, read_only=True).active.values)[-1] == "f16383"


def test_counts_too_wide_for_a_workbook_are_refused_first(cli, models, query, monkeypatch):
    monkeypatch.setattr(tables, "_SHEET_COLUMNS", 10)
    result = cli("classify", models["mismatch"], query, "--counts", "c.xlsx")
    assert result.refused("Write TSV")
    assert not result.out


def test_a_rerun_of_explain_leaves_only_its_own_files_and_the_users(cli, models, query, write):
    assert cli("explain", models["mismatch"], query, "-o", "why").status == 0
    first, edited = sorted(Path("why").glob("*.png"))
    edited.write_bytes(b"drawn on")
    write("why/0003-mine.png", first.read_bytes())
    assert Path("why/kmers.tsv").exists()
    assert cli("explain", models["alignment"], query, "--pictures", 0, "-o", "why").status == 0
    assert sorted(path.name for path in Path("why").glob("[!.]*")) == [
        *(edited.name, "0003-mine.png"),
        *("contributions.tsv", "summary.tsv", "supporters.tsv"),
    ]


def test_a_folder_keeps_inputs_and_other_commands_files_and_forgets_no_failed_run(tmp_path):
    def run(command, names, inputs=(), fail=False):
        with output_folder(tmp_path, command, [], inputs):
            for name in names:
                (tmp_path / name).parent.mkdir(exist_ok=True)
                with atomic(tmp_path / name) as file:
                    file.write(name)
            if fail:
                raise KeyboardInterrupt
        return sorted(path.name for path in tmp_path.rglob("[!.]*"))

    run("one", ["a", "b", "figures/c"])
    run("two", ["other"])
    with pytest.raises(KeyboardInterrupt):
        run("one", ["partial"], fail=True)
    assert (tmp_path / "a").exists()
    assert run("one", ["d"], [tmp_path / "b"]) == ["b", "d", "other"]
    assert run("one", ["d"]) == ["d", "other"]


def test_demo_does_not_replace_the_users_training_set(cli, write):
    path = write("train.fa", ">mine\nMKV\n")
    assert cli("demo", "-o", ".").refused("would be lost", 2)
    assert path.read_text() == ">mine\nMKV\n"
