"""The choice of a method, for sets of the sizes that people have."""

from types import SimpleNamespace

import pytest
from simulated import Evolution

import protsvm
from protsvm.base.errors import ProtsvmError, UsageError
from protsvm.io.encoded import encode
from protsvm.io.labelled import Labelled
from protsvm.io.labels import Labels
from protsvm.io.sample import sample_path
from protsvm.train.plan import Size, choose_plan, estimate
from protsvm.train.training_set import TrainingSet

SMALL = Size(300, 60_000, 280, 56_000, 7)
DOMAINS = Size(13_000, 2_400_000, 12_500, 2_300_000, 2000)
ENZYMES = Size(203_000, 77_000_000, 40_000, 15_000_000, 4300)
MILLION = Size(1_000_000, 350_000_000, 200_000, 70_000_000, 5000)


@pytest.fixture(autouse=True)
def disk(monkeypatch):
    monkeypatch.setattr("shutil.disk_usage", lambda _: SimpleNamespace(free=50e9))


@pytest.mark.parametrize(
    ("spec", "size", "memory", "method", "seeded"),
    [
        ("alignment()", SMALL, 1e9, "local", False),
        ("alignment()", DOMAINS, 1e12, "local", False),
        ("alignment()", ENZYMES, 4e9, "local", True),
        ("alignment()", MILLION, 16e9, "local", True),
        ("alignment() + spectrum(3)", DOMAINS, 16e9, "dense", False),
        ("mismatch(5,1)", Size(60_000, 9_000_000, 50_000, 8_000_000, 100), 4e9, "disk", False),
    ],
)
def test_the_method_suits_the_set_and_fits(spec, size, memory, method, seeded):
    plan = choose_plan(protsvm.parse_kernel(spec), size, "auto", memory)
    assert (plan.method, plan.seeded) == (method, seeded)
    assert plan.memory <= memory


def test_what_cannot_fit_is_refused_with_what_it_needs():
    with pytest.raises(ProtsvmError, match=r"does not fit in 1.00 GB.*local needs"):
        choose_plan(protsvm.alignment(), MILLION, "auto", 1e9)
    with pytest.raises(ProtsvmError, match=r"disk needs .* and 164.8 GB free"):
        choose_plan(protsvm.mismatch(5, 1), ENZYMES, "auto", 64e9)
    with pytest.raises(ProtsvmError, match="dense needs"):
        choose_plan(protsvm.alignment(), ENZYMES, "dense", 64e9)
    with pytest.raises(ProtsvmError, match="does not fit"):
        choose_plan(protsvm.esm(), SMALL, "auto", 1e9)
    with pytest.raises(UsageError, match="needs the kernel alignment"):
        choose_plan(protsvm.mismatch(5, 1), SMALL, "local", 1e9)


def test_a_local_plan_grows_about_as_the_set_does():
    tenth = Size(*(each // 10 for each in MILLION))
    small, large = (estimate("local", protsvm.alignment(), size) for size in (tenth, MILLION))
    assert 3 < large.memory / small.memory <= 10
    assert 3 < large.seconds / small.seconds <= 30


@pytest.mark.parametrize(("changed", "seeded"), [(0.02, True), (0.9, False)])
def test_alleles_are_seeded_though_each_has_its_own_label(monkeypatch, changed, seeded):
    monkeypatch.setattr("protsvm.train.plan._SEEDED_FROM", 1000)
    evolution, names = Evolution(0), [f"allele {i}" for i in range(30)]
    texts = evolution.relatives(evolution.protein(200), changed, 30)
    size = Size.of(TrainingSet.of(Labelled(names, encode(texts), Labels.of(names))))
    assert (size.representatives, size.seeded) == (30, seeded)


def test_the_command_refuses_before_it_starts(cli, tmp_path):
    result = cli("train", sample_path("train"), "--max-memory", "10M", "-o", "m")
    assert result.refused("Raise --max-memory")
    assert list(tmp_path.iterdir()) == []
