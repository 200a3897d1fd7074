"""``--part`` and ``merge``."""

import shutil
from pathlib import Path

import pytest

from protsvm.io.sample import sample_path

GENOME = Path(__file__).parent.parent / "fixtures/inputs/prokka-folder/DEMO"


@pytest.fixture
def part(cli, models, small_fasta):
    shutil.copy(small_fasta, "q.fa")

    def run(name, share, *options, model="mismatch"):
        words = "classify", models[model], "q.fa", "--part", share, *options, "-o", name
        assert cli(*words).status == 0
        return name

    return run


@pytest.mark.parametrize("total", [1, 2, 11])
@pytest.mark.parametrize(
    ("command", "ending"), [("classify", "tsv"), ("classify", "csv.gz"), ("scan", "gff3")]
)
def test_parts_in_any_order_give_the_output_of_one_process(cli, models, command, ending, total):
    words = command, models["alignment"], GENOME, sample_path("queries"), GENOME / "DEMO.gbk"
    names = [f"{number}.{ending}" for number in range(1, total + 1)]
    for number, name in enumerate(names, 1):
        assert cli(*words, "--part", f"{number}/{total}", "-o", name).status == 0
    whole = f"whole.{ending.removesuffix('.gz')}"
    assert cli(*words, "-o", whole).status == 0
    assert cli("merge", *names[::-1]).out == Path(whole).read_text()


def test_each_part_must_be_there_once(cli, part):
    one, two, three = (part(f"p{number}", f"{number}/3") for number in (1, 2, 3))
    assert cli("merge", one, three, three).refused('missing: "2/3"; given twice: "3/3"')
    assert cli("merge", one, two, "-o", "out").refused('missing: "3/3"')
    assert cli("merge", one, two, three, one).refused('given twice: "1/3"')
    assert not Path("out").exists()


def test_parts_of_two_runs_are_refused(cli, part):
    first = part("first", "1/2", "--nearest")
    for cause, other in (
        ("model", part("a", "2/2", model="alignment")),
        ("options", part("b", "2/2", "--nearest", "--min-confidence", 0.3)),
        ("options", part("c", "2/2", "--nearest", "--unknown-prior", 0.3)),
        ("another input", part("d", "2/2", "--nearest", "--genetic-code", 4)),
        ("number of parts", part("e", "2/3", "--nearest")),
        ("format", part("f.csv", "2/2", "--nearest")),
    ):
        assert cli("merge", first, other).refused(cause)
    Path("q.fa").write_text(Path("q.fa").read_text().replace("A", "G", 1))
    assert cli("merge", first, part("g", "2/2", "--nearest")).refused("another input")


def test_a_part_that_lost_a_row_or_its_end_is_refused(cli, part):
    first, second = part("p1", "1/2"), Path(part("p2", "2/2"))
    lines = second.read_text().splitlines(keepends=True)
    for cause, kept in (("cut short", lines[:-1]), ("was changed", lines[:2] + lines[3:])):
        second.write_text("".join(kept))
        result = cli("merge", first, second)
        assert result.refused(cause)
        assert not result.out


def test_parts_cannot_each_estimate_a_prior(cli, models, small_fasta):
    words = "classify", models["mismatch"], small_fasta, "--unknown-prior", "auto"
    assert cli(*words, "--part", "1/2").refused("a prior of its own", 2)
