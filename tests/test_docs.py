"""The manual's commands and examples, and the notebooks, run as they are written."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import typer
from publishers import GLYCOLYSIS, glycolysis, publish_enzymes, publish_proteome
from simulated_dna import contig

import protsvm
from protsvm.cli.app import _app
from protsvm.io.sample import sample_path

ROOT = Path(__file__).parent.parent


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)


@pytest.mark.skipif(os.name != "posix", reason="the examples are for a POSIX shell")
def test_the_readme_and_the_guide(tmp_path):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    # The README's first block makes the environment that this test is running in.
    setup, *commands = blocks("README.md", "sh")
    assert "make demo" in setup
    shutil.copytree(sample_path("train").parent, tmp_path / "protsvm-demo")  # as the demo does
    training = tmp_path / "protsvm-demo" / "train.fa"  # it is trained on ten times, so thin it
    training.write_text(">".join(training.read_text().split(">")[::3]))
    script = "".join([*commands, *blocks("docs/guide.md", "sh")])
    code = "".join(blocks("README.md", "python") + blocks("docs/guide.md", "python"))
    for words in (["bash", "-euc", script], [sys.executable, "-c", code]):
        done = subprocess.run(
            words, cwd=tmp_path, env=os.environ | {"PATH": path}, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr[-2000:]
        assert "a.1.1.2" in done.stdout


def test_the_readmes_database(cli, server, data):
    """The one block that needs the network, with a local server in the publishers' place."""
    publish_enzymes(server.folder, glycolysis(data), GLYCOLYSIS)
    enzymes = [text for text, _ in glycolysis(data).values()]
    Path("assembly.fna").write_text(f">contig\n{contig(enzymes)[0]}\n")
    (block,) = blocks("README.md", "shell")
    build, classify = (line.split()[1:] for line in block.splitlines())
    assert cli(*build, "--mirror", server.url).status == cli(*classify).status == 0
    assert "pyruvate kinase" in Path("calls.tsv").read_text()
    assert Path("calls.html").exists()


def test_the_reference_names_every_command_option_and_function():
    text = (ROOT / "docs/reference.md").read_text()
    commands = typer.main.get_command(_app).commands
    flags = {
        max(p.opts, key=len)
        for each in commands.values()
        for p in each.params
        if p.opts[0][0] == "-"
    }
    assert [name for name in (*commands, *flags, *protsvm.__all__) if name not in text] == []


@pytest.mark.parametrize("path", sorted(ROOT.glob("notebooks/*.ipynb")), ids=lambda path: path.stem)
def test_a_notebook_runs_and_draws(path, tmp_path, request):
    if path.stem == "annotate-e-coli":  # with its files in place, it fetches nothing
        data = request.getfixturevalue("data")
        publish_enzymes(tmp_path / "downloads", glycolysis(data), GLYCOLYSIS)
        publish_proteome(tmp_path / "downloads" / "UP000000625_83333.fasta.gz", data)
    nbclient, nbformat = pytest.importorskip("nbclient"), pytest.importorskip("nbformat")
    notebook = nbclient.execute(nbformat.read(path, 4), cwd=str(tmp_path))
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", ())]
    assert any("image/png" in output.get("data", ()) for output in outputs)
