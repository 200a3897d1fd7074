import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import protsvm
from protsvm.hits.graph import Edges
from protsvm.io.encoded import Sequences
from protsvm.io.labelled import Labelled
from protsvm.io.labels import Labels
from protsvm.io.sample import sample_path
from protsvm.kernels.spec import parse_kernel
from protsvm.model.storage import read_model, save_model
from protsvm.train.change_files import read_ids
from protsvm.train.changes import Change, revise
from protsvm.train.migration import open_model
from protsvm.train.training import Settings, Training, train
from protsvm.train.training_set import TrainingSet
from protsvm.train.update import update

RELEASED = Path(__file__).parent.parent / "fixtures" / "v1"


def content(model):
    """A model's training set, as a set of id, sequence and labels."""
    data = getattr(model, "data", None) or open_model(model).data
    return set(zip(data.ids, data.sequences.strings(), data.labels, strict=True))


def simulated(families, names):
    """Families that are related in pairs. Each has two clusters of two."""
    rows = []
    for family in families:
        random = np.random.default_rng(family)

        def mutated(codes, rate, random=random):
            return np.where(random.random(60) < rate, random.integers(20, size=60), codes)

        root = mutated(np.random.default_rng(1000 + family // 2).integers(20, size=60), 0.15)
        founders = {"a": mutated(root, 0.3), "b": mutated(root, 0.3), "c": mutated(root, 0.3)}
        members = {f"{x}{i}": mutated(codes, 0.03) for x, codes in founders.items() for i in (1, 2)}
        rows += [(f"{family}{name}", members[name], f"f{family}") for name in names]
    ids, codes, labels = zip(*rows, strict=True)
    sequences = Sequences.from_parts([each.astype(np.uint8).tobytes() for each in codes])
    return Labelled(ids, sequences, Labels.of(labels, ";"))


@pytest.fixture(scope="module", params=["ungapped", "seeded"])
def local(request):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("protsvm.train.plan.Size.seeded", request.param == "seeded")
        patch.setattr("protsvm.train.problems._RIVALS", 4)
        data = simulated(range(60), ["a1", "a2", "b1", "b2"])
        yield train(data, [parse_kernel("alignment()")], [10], Settings(method="local"))


def graph(model):
    ids = [model.data.ids[i] for i in model.targets.cores.members]
    edges = Edges.from_arrays(model.graph, len(ids))
    return {frozenset((ids[a], ids[b])): value for a, b, value in zip(*edges, strict=True)}


@pytest.mark.parametrize(
    "change",
    [
        Change(added=simulated([7], ["c1", "c2"])),
        Change(added=simulated([7], ["a1"]), removed=["7a1", "7a2", "20b1", "21b2"]),
        Change(added=simulated([60, 61], ["a1", "a2", "b1"])),
        Change(relabelled={"7a1": "f6", "7a2": "f6", "30b1": "f30;f31", "31b2": "f0"}),
        Change(removed_families=["f0", "f33"]),
    ],
    ids=["add", "remove", "new families", "relabel", "remove families"],
)
def test_a_local_update_gives_about_the_model_of_training_from_scratch(local, change, tmp_path):
    result = update(local, revise(local.data, change))
    save_model(result.model, tmp_path / "model")
    model = read_model(tmp_path / "model")
    assert not result.retrained
    assert model.calibration == local.calibration

    training = Training(TrainingSet.of(model.data), model.kernel, Settings(method="local"))
    training.plain_folds = []
    scratch = training.draft(10, *training.solve(10, range(len(model.data.families))))
    for ours, theirs in zip(
        *(m.targets.cores.arrays().values() for m in (model, scratch)), strict=True
    ):
        np.testing.assert_array_equal(ours, theirs)
    expected, found = graph(scratch), graph(model)
    assert len(expected.keys() ^ found.keys()) <= 0.03 * len(expected)
    for pair in found.keys() & expected.keys():
        assert found[pair] == pytest.approx(expected[pair], abs=0.02)
    for family in range(len(model.data.families)):
        ours, theirs = (m.svms.weights(family, len(m.targets.cores)) for m in (model, scratch))
        np.testing.assert_allclose(ours, theirs, atol=0.1)


def test_the_confidence_is_fitted_again_once_the_changes_add_up(local):
    first = update(local, revise(local.data, Change(simulated(range(14), ["c1"]))))
    assert not first.retrained
    model = first.model
    second = update(model, revise(model.data, Change(simulated(range(14, 28), ["c1"]))))
    assert second.retrained
    assert second.model.training.drift == 0
    assert second.model.calibration != local.calibration


@pytest.fixture
def grown(cli, small_fasta):
    """A model of superfamilies."""
    flags = "--level", "superfamily", "--kernel", "spectrum(3)", "-C", 2
    assert not cli("train", small_fasta, *flags, "-o", "old").status
    return content("old")


def test_a_dense_update_gives_the_scores_of_training_from_scratch(cli, grown, sample, small, write):
    new = next(r for r, y in zip(*sample, strict=True) if y == "b.1.2.1" and r not in small[0])
    write("new.fa", {f"{new.id} {new.description}": new.sequence})
    write("ids", f"\ufeff>{small[0][0].id} a header\r\n\r\n")
    before = Path("old").read_bytes()
    done = cli("update", "old", "new.fa", "--remove", "ids", "-o", "new")
    assert "1 added, 0 relabelled, 1 removed" in done.err
    assert "as before" in done.err
    assert Path("old").read_bytes() == before
    assert content("new") ^ grown == {
        (new.id, new.sequence, ("b.1.2",)),
        (small[0][0].id, small[0][0].sequence, ("a.1.1",)),
    }
    cli("export", "new", "-o", "folder")
    cli("train", "folder", "-o", "scratch")
    queries = protsvm.load_sample("queries")[0]
    found, expected = (protsvm.load_model(m).decision_function(queries) for m in ("new", "scratch"))
    np.testing.assert_allclose(found, expected, atol=1e-6)

    python = protsvm.update_model(
        protsvm.load_model("old"), [new], ["b.1.2"], remove=[small[0][0].id]
    )
    assert python.classify(queries).equals(protsvm.load_model("new").classify(queries))


def test_one_table_labels_the_new_and_relabels_the_old(cli, grown, small, write):
    one, two = small[0][:2]
    write("new.fa", {"x": two.sequence[::-1], two.id: two.sequence})
    write("t.csv", f"id,label\nx,novel\n{one.id},novel\n{two.id},b.1.2\n")
    write("names.csv", "label,name\nnovel,A new one\n")
    flags = "--labels", "t.csv", "--label-names", "names.csv", "--remove-family", "d.58.7"
    done = cli("update", "old", "new.fa", *flags, "-o", "new")
    assert "1 added, 2 relabelled, 12 removed" in done.err
    assert 'New families: "novel"' in done.err
    families = json.loads(cli("info", "new", "--json").out)["families"]
    assert [(f["family"], f["sequences"], f["name"]) for f in families] == [
        ("a.1.1", 10, ""),
        ("a.74.1", 12, ""),
        ("b.1.2", 13, ""),
        ("novel", 2, "A new one"),
    ]
    python = protsvm.update_model(
        protsvm.load_model("old"),
        {"x": two.sequence[::-1]},
        ["novel"],
        relabel={one.id: "novel", two.id: "b.1.2"},
        remove_families=["d.58.7"],
        names={"novel": "A new one"},
    )
    assert python.info() == json.loads(cli("info", "new", "--json").out)


def test_what_cannot_be_done_is_refused(cli, grown, small, write):
    name = small[0][0].id
    write("other.fa", {f"{name} a.1.1.2": small[0][1].sequence})
    write("ids", f"{name}\nabsent\n")
    write("all", "\n".join(record.id for record in small[0]))
    for words, message, status in [
        ([], "give sequences", 2),
        (["other.fa"], "also remove those ids", 1),
        (["--remove", write("none", "absent\n")], 'none of the ids to remove: "absent"', 1),
        (["--remove", "all"], "no sequence would be left", 1),
        (["--remove-family", "a.1"], "none of the families", 1),
        (["other.fa", "--hierarchy", "."], "export it", 2),
    ]:
        assert cli("update", "old", *words, "-o", "new").refused(message, status)
    assert not Path("new").exists()
    assert cli("update", "old", "--remove", "ids", "-o", "old").refused("also an input", 2)
    done = cli("update", "old", "other.fa", "--remove", "ids", "-o", "new")
    assert '1 ids match no sequence: "absent"' in done.err
    assert content("new") - grown == {(name, small[0][1].sequence, ("a.1.1",))}


@pytest.mark.parametrize(
    ("text", "warning"),
    [
        ('Entry\r\nP10001\r\n\r\n"P10002",\r\n', None),
        ("# fragments\nP10001\nsp|P10002|NAME\n", "1 ids were matched"),
        (">P10001 a header\nMKV\n> P10002\nMKV\n", None),
        ("P10001 a fragment\nP10002 like no other\n", None),
        ("reason;id\nshort;P10001\nwrong label;P10002\n", None),
        ("nearest\tid\nP10003\tP10001\nP10004\tP10002\n", "Column 2 is used"),
    ],
)
def test_the_ids_to_remove_are_a_list_or_a_table(write, recwarn, text, warning):
    found = read_ids(write("ids", text), [f"P1000{number}" for number in range(6)])
    assert sorted(found) == ["P10001", "P10002"]
    assert [warning in str(each.message) for each in recwarn] == [True] * bool(warning)


def test_python_numbers_bare_sequences_on_and_keeps_numeric_labels(small):
    texts, y = [record.sequence for record in small[0]], np.repeat([10, 2, 3, 4], 12)
    groups = np.arange(36) // 2
    old = protsvm.ProteinClassifier("spectrum(3)").fit(texts[:36], y[:36], groups=groups)
    new = protsvm.update_model(old, texts[36:], y[36:], relabel={0: 2}, remove=[1])
    assert (old.classes_.tolist(), new.classes_.tolist()) == ([2, 3, 10], [2, 3, 4, 10])
    assert new.predict(texts[36:]).tolist() == [4] * 12
    assert content(new._model) == {
        (str(i), texts[i], (str(y[i] if i else 2),)) for i in range(48) if i != 1
    }
    assert len(set(new._model.extras["groups"])) == 18 + 12


@pytest.mark.parametrize("name", ["alignment", "sum"])
def test_a_model_of_format_1_can_be_updated(cli, write, name):
    shutil.copyfile(RELEASED / f"{name}.protsvm", "old")
    before = content("old")
    write("ids", min(before)[0])
    assert "1 removed" in cli("update", "old", "--remove", "ids", "-o", "new").err
    assert content("new") == before - {min(before)}
    assert read_model("new").format_version == 3
    assert (cli("classify", "new", sample_path("queries")).table.status == "assigned").any()
