"""No page holds a local path or a credential."""

import json
import shutil
from pathlib import Path

import pytest
from Bio.Align import substitution_matrices


@pytest.fixture
def home(tmp_path, small_fasta):
    """A folder whose name must not get out, with sequences in two subfolders and a matrix."""
    home = tmp_path / "Secret O'Secret"
    for side in ("secret1", "secret2"):
        (home / side).mkdir(parents=True)
        shutil.copyfile(small_fasta, home / side / "protein.faa")
    (home / "M62").write_text(str(substitution_matrices.load("BLOSUM62")))
    return home


@pytest.mark.parametrize("command", ["classify", "scan"])
def test_the_page_of_a_run(cli, home, write, unpacked, tmp_path, command):
    origin = {
        "release": f"UniProtKB/Swiss-Prot, from {home}/sprot.dat and secret/more.dat",
        "licence": "https://me:se/c@secret@example.org/by/4.0/?token=secret",
        "credit": r"C:\Users\Secret Name\lab.xlsx",
    }
    first, second = sorted(home.rglob("*.faa"))
    kernel = f'alignment(matrix="{home}/M62")'
    options = "--kernel", kernel, "--provenance", write("origin.json", json.dumps(origin))
    assert cli("train", first, *options, "-o", home / "m").status == 0
    outputs = f"--report={home}/run.html", f"-o{home.name}/calls.tsv"
    assert cli(command, home / "m", first, second.relative_to(tmp_path), *outputs).status == 0
    text = unpacked(home / "run.html")
    assert "secret" not in text.lower()
    assert tmp_path.name not in text
    for kept in (
        f"protsvm {command} m protein.faa protein.faa --report=run.html -ocalls.tsv",
        '"protein.faa","protein.faa (2)"',
        "UniProtKB/Swiss-Prot, from ",
        "https://example.org/by/4.0/",
        "lab.xlsx",
        "matrix=&#34;M62&#34;",
    ):
        assert kept in text


def test_the_page_and_the_figures_of_an_evaluation(cli, home, unpacked, tsv, tmp_path):
    fasta, grams = home / "secret1/protein.faa", [home / f"secret{i}/k.npy" for i in (1, 2)]
    for k, path in enumerate(grams, 1):
        assert cli("gram", fasta, "--kernel", f"spectrum({k})", "-o", path).status == 0
    kernel = f'alignment(matrix="{home}/M62")'
    methods = "--gram", grams[0], "--gram", grams[1], "--kernel", kernel, "--folds", 2
    pattern = "--label-pattern", r" ([^ /]+)"
    assert cli("evaluate", fasta, *pattern, *methods, "-o", home / "out").status == 0
    text = unpacked(home / "out/report.html")
    figures = "".join(map(Path.read_text, home.rglob("*.svg")))
    assert "secret" not in (text + figures).lower()
    assert tmp_path.name not in text + figures
    assert r'"methods":["alignment(matrix=\"M62\")","k.npy","k.npy (2)"]' in text
    assert "k.npy (2)" in figures
    assert '"protein.faa"' in text
    assert pattern[1] in text
    assert set(tsv(home / "out/families.tsv").kernel) == {kernel, *map(str, grams)}
