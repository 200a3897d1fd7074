import json
import lzma
import random
import zipfile
from pathlib import Path

import numpy as np
import pytest
from archives import contents, rewritten
from hypothesis import given
from hypothesis import strategies as st

import protsvm
from protsvm import ProtsvmError, load_model

FIXTURES = Path(__file__).parent.parent / "fixtures" / "v1"
QUERIES = protsvm.read_fasta(FIXTURES / "queries.fa")
OLD, MIXED = FIXTURES / "alignment.protsvm", FIXTURES.with_name("v3") / "algebra.protsvm"


RELEASED = sorted(FIXTURES.parent.glob("v*/*.protsvm*"))


@pytest.fixture(params=RELEASED, ids=lambda path: f"{path.parent.name}-{path.name}")
def released(request, write, monkeypatch):
    """A model that a release saved, and the name of its table. The test runs in their folder."""
    path, name = request.param, request.param.name.partition(".")[0]
    if name in ("esm", "sensitive"):
        request.getfixturevalue({"esm": "esm_model", "sensitive": "language_model"}[name])
    monkeypatch.chdir(path.parent)
    packed = path.suffix == ".xz"
    return write(name, lzma.decompress(path.read_bytes())) if packed else path, f"{name}.tsv"


def training_set(manifest, arrays):
    """The id, the residues and the labels of each sequence, read as the format describes them."""

    def rows(values, bounds):
        return np.split(arrays[values], arrays[bounds][1:-1])

    residues = [each.tobytes() for each in rows("sequences/codes", "sequences/offsets")]
    if manifest["format_version"] == 1:
        return sorted(zip(manifest["ids"], residues, zip(manifest["labels"]), strict=True))
    ids = [each.tobytes().decode() for each in rows("ids/text", "ids/starts")]
    labels = [
        tuple(np.take(manifest["families"], c)) for c in rows("labels/codes", "labels/starts")
    ]
    return sorted(zip(ids, residues, labels, strict=True))


def test_a_released_model_opens_whole_and_keeps_its_calls(cli, released, tsv, tmp_path):
    load_model(released[0]).save(tmp_path / "again")
    (old, arrays), (new, new_arrays) = contents(released[0]), contents(tmp_path / "again")
    assert training_set(new, new_arrays) == training_set(old, arrays)
    assert list(new["descriptions"].values()) == [
        *filter(
            None,
            old["descriptions"] if old["format_version"] == 1 else old["descriptions"].values(),
        )
    ]
    assert (new["provenance"], new["training"]["C"]) == (
        old.get("provenance", {}),
        old["training"]["C"],
    )
    assert (
        json.loads(cli("info", released[0], "--json").out)["format_version"]
        == old["format_version"]
    )

    found, expected = cli("classify", released[0], "queries.fa").table, tsv(released[1])
    assert found.equals(cli("classify", tmp_path / "again", "queries.fa").table)
    assert set(expected.filter(regex="[^12]$")) <= set(found)
    before = expected.confidence.replace("", 0).astype(float)
    sure = before >= min(0.97, before.max())
    assert found.best_family[sure].tolist() == expected.best_family[sure].tolist()
    assert "assigned" not in set(found.status[before < 0.2])


def test_an_earlier_format_is_trained_again_once_and_needs_no_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("PROTSVM_CACHE", str(FIXTURES / "queries.fa"))  # no folder can be made
    expected = load_model(OLD).classify(QUERIES)
    assert (expected.status == "assigned").sum() >= 3
    monkeypatch.setenv("PROTSVM_CACHE", str(tmp_path))
    load_model(OLD)
    monkeypatch.delattr("protsvm.train.training.Training")
    assert load_model(OLD).classify(QUERIES).equals(expected)


@pytest.mark.parametrize("name", ["ids/starts", "sequences/codes"])
def test_damage_to_an_earlier_format_is_refused(tmp_path, name):
    source = FIXTURES.with_name("v2") / "local.protsvm"
    with pytest.raises(ProtsvmError, match="truncated or damaged"):
        load_model(rewritten(source, tmp_path / "m", lambda _, arrays: arrays[name].put(1, 99)))
    whole = source.read_bytes()
    at = whole.index(name.encode()) + 150
    (tmp_path / "m").write_bytes(whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :])
    with pytest.raises(ProtsvmError, match="truncated or damaged"):
        load_model(tmp_path / "m")


@pytest.mark.parametrize(
    "spec",
    [
        "alignment(matrix='BLOSUM45', gap_open=12)",
        "mismatch(5, 1, alphabet='murphy10') * gapped(4, 2)",
        "poly(spectrum(3) + 0.5 * alignment(), 2)",
        "sigmoid(spectrum(3), 2, -0.1)",
        "rbf(raw(spectrum(2, matrix='BLOSUM62')), 1e-4)",
    ],
)
def test_a_saved_model_is_the_same_model(small, tmp_path, spec):
    trained = protsvm.ProteinClassifier(spec).fit(*small)
    trained.save(tmp_path / "a")
    loaded = load_model(tmp_path / "a")
    assert loaded.classify(QUERIES).equals(trained.classify(QUERIES))
    assert loaded.score(*small) > 0.9
    loaded.save(tmp_path / "b")
    assert (tmp_path / "a").read_bytes() == (tmp_path / "b").read_bytes()


def test_a_thousand_damaged_copies_give_an_error_or_the_right_answer(tmp_path):
    whole, expected = MIXED.read_bytes(), load_model(MIXED).predict_proba(QUERIES)
    chance, refused = random.Random(0), 0
    for trial in range(1000):
        # Half of the damage goes to the zip's directory, which no checksum covers.
        at = chance.randrange(len(whole) - 1500 if trial % 2 else 0, len(whole))
        size = chance.choice([1, 2, 8, 500])
        flipped = bytes([whole[at] ^ 1 << chance.randrange(8)])
        middle, rest = chance.choice(
            [
                (flipped, at + 1),
                (b"", len(whole)),
                (b"", at + size),
                (chance.randbytes(size), at + size),
                (bytes(size), at),
            ]
        )
        (tmp_path / "m").write_bytes(whole[:at] + middle + whole[rest:])
        try:
            damaged = load_model(tmp_path / "m")
        except ProtsvmError:
            refused += 1
        else:
            np.testing.assert_array_equal(damaged.predict_proba(QUERIES), expected)
    assert refused > 800


def test_foreign_newer_and_oversized_files_are_named_as_such(tmp_path):
    with pytest.raises(ProtsvmError, match="not a protsvm model"):
        load_model(FIXTURES / "queries.fa")
    np.savez(tmp_path / "other.npz", a=[1])
    with pytest.raises(ProtsvmError, match="not a protsvm model"):
        load_model(tmp_path / "other.npz")
    with pytest.raises(ProtsvmError, match=r"newer format version 99.*Upgrade"):
        load_model(
            rewritten(MIXED, tmp_path / "m", lambda manifest, _: manifest.update(format_version=99))
        )
    with zipfile.ZipFile(tmp_path / "m", "w") as archive:
        archive.writestr("manifest.json", "{}")
        archive.getinfo("manifest.json").file_size = 2**40
    with pytest.raises(ProtsvmError, match="limit of 16 GiB"):
        load_model(tmp_path / "m")


def test_a_model_too_large_to_open_is_not_saved(tmp_path, monkeypatch):
    model = load_model(MIXED)
    monkeypatch.setattr("protsvm.base.archive.MAX_UNPACKED", 1000)
    with pytest.raises(ProtsvmError, match="could not be read back"):
        model.save(tmp_path / "m")
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("svm/support", 10**6),
        ("svm/support", -1),
        ("svm/starts", 10**6),
        ("sequences/codes", 21),
        ("sequences/offsets", -5),
        ("svm/biases", np.nan),
    ],
)
def test_indices_are_checked_even_if_the_checksums_hold(tmp_path, name, value):
    with pytest.raises(ProtsvmError, match=name.partition("/")[2]):
        load_model(rewritten(MIXED, tmp_path / "m", lambda _, arrays: arrays[name].put(1, value)))


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
@given(st.data())
def test_any_edit_gives_a_working_model_or_a_clear_error(tmp_path_factory, data):
    def change(manifest, arrays):
        name = data.draw(st.sampled_from(sorted(name for name in arrays if arrays[name].size)))
        edit = data.draw(st.sampled_from(["value", "cut", "type", "shape", "drop", "manifest"]))
        if edit == "value":
            value = np.array(data.draw(st.sampled_from([-1, 0, 20, 255, 2**31 - 1, 2**62]))).astype(
                arrays[name].dtype
            )
            arrays[name].put(data.draw(st.integers(0, arrays[name].size - 1)), value)
        elif edit == "drop":
            del arrays[name]
        elif edit == "manifest":
            holder = data.draw(
                st.sampled_from([manifest, manifest["training"], manifest["calibration"]])
            )
            holder[data.draw(st.sampled_from(sorted(holder)))] = data.draw(
                st.sampled_from([None, -1, 1e300, "", "spectrum(2)", [], ["a"], [1, 2], {}])
            )
        else:
            old = arrays[name]
            arrays[name] = {"cut": old[:-1], "type": old.astype(np.float32), "shape": old[None]}[
                edit
            ]

    try:
        loaded = load_model(rewritten(MIXED, tmp_path_factory.getbasetemp() / "edited", change))
        table = loaded.classify(QUERIES)
    except ProtsvmError:
        return
    assert table.confidence.between(0, 1).all()
