"""Format 2: what is mapped, and what is refused."""

import json
import os
import shutil
import zipfile
from concurrent.futures import ThreadPoolExecutor
from functools import reduce
from operator import getitem

import numpy as np
import pytest
from archives import contents, rewritten
from simulated import enzymes

import protsvm
from protsvm import ProtsvmError, load_model
from protsvm.model.storage import read_model
from protsvm.reports.description import model_text

SEQUENCES, CELLS, QUERIES = enzymes()
ONE_QUERY = [QUERIES["3.1.1.1;4.2.1.1"][:50]]
WRONG_SHAPES = {
    "shorter": lambda array: array[..., :-1],
    "empty": lambda array: array[:0],
    "nested": lambda array: array[None],
    "retyped": lambda array: array.astype("<i8" if array.dtype == "<f4" else "<f4"),
}
INDICES = ("codes", "offsets", "starts", "support", "representatives", "lower", "higher", "sizes")


def refusal(source, path, change):
    with pytest.raises(ProtsvmError, match="truncated or damaged") as caught:
        read_model(rewritten(source, path, change))
    return str(caught.value).partition("damaged")[2]


def fields(value, path=()):
    """The path of each field. One stands for a whole list, and one for a set of weights."""
    keys = value if isinstance(value, dict) else [0] if isinstance(value, list) and value else []
    for key in list(keys)[: 1 if "score" in keys else None]:
        yield (*path, key)
        yield from fields(value[key], (*path, key))


def test_a_local_model_with_a_tree_is_the_same_after_saving(enzyme_models):
    options = {"method": "local", "label_separator": ";", "hierarchy": "."}
    trained = protsvm.ProteinClassifier(**options).fit(SEQUENCES, CELLS)
    loaded = load_model(enzyme_models["ungapped"])
    assert loaded.classify(QUERIES, top=3).equals(trained.classify(QUERIES, top=3))
    assert loaded.scan(QUERIES).equals(trained.scan(QUERIES))


def test_saving_again_gives_the_same_bytes(enzyme_model, tmp_path):
    load_model(enzyme_model).save(tmp_path / "m")
    assert (tmp_path / "m").read_bytes() == enzyme_model.read_bytes()


def test_large_arrays_are_mapped_and_only_info_reads_them_whole(cli, enzyme_models, tmp_path):
    path = shutil.copy(enzyme_models["seeded"], tmp_path / "m")
    starts = read_model(path).search.arrays["starts"]
    assert starts.ctypes.data % 64 == 0
    with zipfile.ZipFile(path) as archive, open(path, "r+b") as file:
        file.seek(archive.getinfo("search/starts").header_offset + 1000)
        file.write(b"\x7f" * 8)
    assert starts.max() == 0x7F7F7F7F  # the array that was opened before the change shows it
    assert load_model(path).predict(ONE_QUERY).tolist() == ["3.1.1.1"]
    assert cli("info", path).refused('"search/starts" fails its checksum')


def test_a_model_may_be_replaced_while_it_is_open(enzyme_models, tmp_path):
    path = shutil.copy(enzyme_models["seeded"], tmp_path / "m")
    classifier = load_model(path)
    load_model(enzyme_models["dense"]).save(path)
    assert classifier.classify(QUERIES).equals(
        load_model(enzyme_models["seeded"]).classify(QUERIES)
    )


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="there are no named pipes")
def test_a_model_comes_through_a_pipe(cli, enzyme_models, write, tmp_path):
    model, queries, pipe = enzyme_models["seeded"], write("q.fa", QUERIES), tmp_path / "pipe"
    os.mkfifo(pipe)
    with ThreadPoolExecutor() as pool:
        pool.submit(pipe.write_bytes, model.read_bytes())
        piped = cli("classify", pipe, queries).table
    assert piped.equals(cli("classify", model, queries).table)


def test_the_next_format_is_refused_with_advice(cli, enzyme_models, tmp_path):
    assert json.loads(cli("info", enzyme_models["dense"], "--json").out)["format_version"] == 2
    rewritten(enzyme_models["dense"], tmp_path / "m", lambda m, _: m.update(format_version=3))
    assert cli("info", "m").refused("reads up to 2. Upgrade protsvm")


def test_every_array_is_checked(enzyme_models, tmp_path):
    source = enzyme_models["ungapped"]
    for name, array in contents(source)[1].items():
        causes = [refusal(source, tmp_path / "m", lambda _, arrays, n=name: arrays.pop(n))]
        wrong = [change(array) for change in WRONG_SHAPES.values()]
        wrong = wrong[name.endswith("state/background") :]  # of any length
        if array.dtype.kind == "f" or name.endswith(INDICES):
            for value in (np.nan, np.inf) if array.dtype.kind == "f" else (-1, 2**31 - 1):
                wrong.append(array.copy())
                wrong[-1].put(1, np.array(value).astype(array.dtype))
        for each in wrong:
            change = {name: each}
            causes.append(refusal(source, tmp_path / "m", lambda _, a, c=change: a.update(c)))
        last = name.rpartition("/")[2]
        assert last in causes[0]
        assert all(any(w in c for w in (last, "the array", "match", "size")) for c in causes), name


def test_every_field_is_checked_or_does_no_harm(enzyme_models, tmp_path):
    source, refused = enzyme_models["ungapped"], 0
    for *outer, key in fields(contents(source)[0]):
        for value in (None, -1, 10**30, "x", {}):

            def change(manifest, _, outer=outer, key=key, value=value):
                reduce(getitem, outer, manifest)[key] = value

            try:
                classifier = load_model(rewritten(source, tmp_path / "m", change))
            except ProtsvmError as error:
                refused += 1
                cause = error.__cause__
                assert cause is None or isinstance(cause, ValueError | KeyError), (key, value)
                continue
            assert "12 families" in model_text(classifier._model)
            if outer[:1] != ["training"] and key != "written_by":
                assert 0 <= classifier.classify(ONE_QUERY).confidence[0] <= 1
    assert refused > 200


def swap_labels_of_a_sequence(_, arrays):
    at = arrays["labels/starts"][np.diff(arrays["labels/starts"]).argmax()]
    arrays["labels/codes"][at : at + 2] = arrays["labels/codes"][at : at + 2][::-1]


def support_a_member(_, arrays):
    leaders = arrays["representatives"]
    arrays["stage/0/svm/support"][0] = np.flatnonzero(leaders != np.arange(len(leaders)))[0]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda m, _: m.update(format_version=0), "format_version"),
        (lambda m, _: m["families"].reverse(), "labels are repeated, out of order"),
        (lambda m, _: m["families"].pop(), '"labels/codes" points out of range'),
        (lambda m, _: m["families"].append("9.9.9.9"), "without members"),
        (lambda m, _: m.update(label_separator=None), "several in a model of one label each"),
        (lambda m, _: m.update(hierarchy=None), "does not match the tree"),
        (lambda m, _: m["search"].update(kind="exhaustive"), "does not match the kernel"),
        (lambda m, _: m["search"].update(kind="seeded"), "is missing"),
        (lambda m, _: m["stages"].extend(m["stages"]), "second stage"),
        (lambda m, _: m["stages"][0]["calibration"]["ranker"].popitem(), "match its features"),
        (lambda m, _: m["training"].update(classes=[1, 2]), "does not match the families"),
        (lambda _, a: a["labels/codes"].put(0, 1), "sizes of the families"),
        (lambda _, a: a["representatives"].put(-1, 0), "do not match the labels"),
        (swap_labels_of_a_sequence, "a sequence's labels"),
        (support_a_member, "support vectors"),
    ],
)
def test_parts_that_disagree_are_refused_with_the_cause(enzyme_models, tmp_path, change, cause):
    assert cause in refusal(enzyme_models["ungapped"], tmp_path / "m", change)


@pytest.mark.parametrize("name", ["search/letters", "search/starts", "search/places"])
def test_a_seed_index_of_another_size_is_refused(enzyme_models, tmp_path, name):
    def change(_, arrays):
        arrays[name] = arrays[name][:-1]

    assert "seed index" in refusal(enzyme_models["seeded"], tmp_path / "m", change)


@pytest.mark.parametrize(
    "name", ["sequences/codes", "search/letters", "search/starts", "search/places"]
)
def test_compiled_code_survives_any_values_in_an_unread_array(
    enzyme_models, tmp_path, monkeypatch, name
):
    """Every array counts as large here, so its values are not checked on loading."""

    def change(_, arrays):
        bulk, random = arrays[name][:-1], np.random.default_rng(0)
        noise = np.frombuffer(random.bytes(bulk.nbytes), bulk.dtype)
        bulk[:] = np.where(noise % 3, bulk, noise >> noise % 29)

    monkeypatch.setattr("protsvm.base.archive.BULK_FROM", 0)
    classifier = load_model(rewritten(enzyme_models["seeded"], tmp_path / "m", change))
    if name == "sequences/codes":
        with pytest.raises(ProtsvmError, match="the model is damaged"):
            classifier.classify(QUERIES)
    else:
        assert classifier.classify(QUERIES).confidence.between(0, 1).all()
