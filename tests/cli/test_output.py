"""Nothing is lost or half-written, and text stays text."""

import csv
import gzip
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import openpyxl
import pytest

from protsvm.io.sample import sample_path
from protsvm.reports.gram_files import read_gram

PROTSVM = [sys.executable, "-m", "protsvm"]
posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals and limits")


def test_an_output_that_is_an_input_or_unwritable_is_refused_first(cli, models, write):
    path = write("q.fa", "not even FASTA")
    os.symlink(path, "link.fa")
    for command in (
        ["classify", models["mismatch"]],
        ["scan", models["mismatch"]],
        ["train"],
        ["gram"],
    ):
        assert cli(*command, path, "-o", "link.fa").refused("also an input", 2)
        assert cli(*command, path, "-o", "no/such/folder").refused("cannot write", 2)
    assert cli("evaluate", path, "-o", path).refused("cannot make the folder", 2)
    assert path.read_text() == "not even FASTA"


def test_ids_are_verbatim_in_tsv_and_text_in_a_workbook(cli, models, small, write):
    ids = ["=1+1", '"quoted', "007", "http://a.example", "é"]
    path = write("q.fa", dict.fromkeys(ids, small[0][0].sequence))
    result = cli("classify", models["mismatch"], path)
    assert result.table.id.tolist() == ids
    assert cli("classify", models["mismatch"], path, "-o", "out.xlsx").status == 0
    sheet = openpyxl.load_workbook("out.xlsx").active
    assert [(cell.value, cell.data_type) for cell in sheet["A"][1:]] == [
        (name, "s") for name in ids
    ]
    assert sheet["D2"].value == float(result.table.confidence[0])
    cli("classify", models["mismatch"], path, "-o", "out.tsv.gz")
    assert gzip.decompress(Path("out.tsv.gz").read_bytes()).decode() == result.out


def test_no_cell_of_a_csv_file_is_a_formula(cli, small, write):
    ids = ['=HYPERLINK("x")', "+A1", "-A1", "@SUM(A1)", "'=a", "-1.5", "-", "'plain"]
    path = write("q.fa", {name: r.sequence for name, r in zip(ids, small[0][9:], strict=False)})
    labels = write("l.tsv", "".join(f"{name}\t={i > 2}\n" for i, name in enumerate(ids)))
    kernel = "--kernel", "spectrum(2)"
    assert cli("train", path, "--labels", labels, *kernel, "-o", "m").status == 0
    assert cli("classify", "m", path, "-o", "out.csv", "--counts", "counts.csv").status == 0
    assert cli("gram", path, *kernel, "-o", "k.csv").status == 0
    calls, counts, gram = (
        list(csv.reader(Path(f"{name}.csv").read_text().splitlines()))
        for name in ("out", "counts", "k")
    )
    guarded = [*(f"'{name}" for name in ids[:5]), *ids[5:]]
    assert [row[0] for row in calls[1:]] == gram[0][1:] == guarded
    assert {row[4] for row in calls[1:]} <= set(counts[0][1:3]) == {"'=False", "'=True"}
    assert read_gram(Path("k.csv"), ids).shape == (8, 8)


def test_standard_input_and_bytes_that_are_not_utf8(models):
    done = subprocess.run(
        [*PROTSVM, "classify", models["alignment"], "-", "-q", "-o", "-"],
        input=b">caf\xe9\nMKVLAT\n",
        capture_output=True,
        check=True,
    )
    row = done.stdout.splitlines()[1].split(b"\t")
    assert (row[0], row[7], done.stderr) == (b"caf\xe9", b"-", b"")


@posix
@pytest.mark.parametrize("name", ["out.tsv", "out.xlsx", "model"])
def test_a_full_disk_leaves_the_earlier_file(models, write, tmp_path, name):
    import resource

    words = (
        ["train", "--kernel", "spectrum(2)"]
        if name == "model"
        else ["classify", models["mismatch"]]
    )
    done = subprocess.run(
        [*PROTSVM, *words, sample_path("train"), "-q", "-o", write(name, "earlier")],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000)),
        capture_output=True,
        text=True,
    )
    assert (done.returncode, done.stderr) == (1, f"error: {tmp_path / name}: File too large\n")
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]


@posix
def test_a_closed_pipe_ends_quietly(models):
    reader, writer = os.pipe()
    os.close(reader)
    words = [*PROTSVM, "classify", models["mismatch"], sample_path("train"), "-q"]
    done = subprocess.run(words, stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (141, b"")


@posix
@pytest.mark.parametrize(("name", "status"), [("SIGINT", 130), ("SIGTERM", 143), ("SIGKILL", -9)])
def test_a_signal_midway_leaves_the_earlier_file(models, write, tmp_path, name, status):
    path = write("q.fa", sample_path("train").read_text() * 100)
    process = subprocess.Popen(
        [*PROTSVM, "classify", models["alignment"], path, "-q", "-o", write("out.tsv", "earlier")],
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    while process.poll() is None and not any(p.stat().st_size for p in _lasting(tmp_path)):
        time.sleep(0.01)
    process.send_signal(getattr(signal, name))
    assert b"Traceback" not in process.communicate()[1]
    assert process.returncode == status
    assert (tmp_path / "out.tsv").read_text() == "earlier"
    assert name == "SIGKILL" or not list(tmp_path.glob(".protsvm-*"))


def _lasting(folder):
    """The temporary files that outlive the check that the folder is writable."""
    found = list(folder.glob(".protsvm-*"))
    time.sleep(0.05)
    return [path for path in found if path.exists()]


def test_help_and_classify_import_nothing_heavy(models):
    def imported(*words):
        done = subprocess.run(
            [sys.executable, "-X", "importtime", *PROTSVM[1:], *words],
            capture_output=True,
            text=True,
            check=True,
        )
        return {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}

    assert "numpy" not in imported("--help")
    used = imported("classify", models["alignment"], sample_path("queries"))
    assert "numpy" in used
    assert not used & {"scipy", "sklearn", "pandas", "matplotlib", "Bio", "pyrodigal"}
