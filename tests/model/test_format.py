"""Format 3: what is mapped, and what is refused."""

import json
import os
import random
import shutil
import zipfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import reduce
from operator import getitem

import numpy as np
import pytest
from archives import contents, rewritten
from simulated import enzymes

import protsvm
from protsvm import ProtsvmError, load_model
from protsvm.model.storage import read_model, save_model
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


@pytest.fixture(scope="module")
def large(enzyme_models, tmp_path_factory):
    """With its seed index, and with an array of 16 MB."""
    path, model = tmp_path_factory.mktemp("large") / "m", read_model(enzyme_models["seeded"])
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("protsvm.hits.library._STORED_FROM", 0)
        save_model(replace(model, extras={"ballast": np.arange(2**21)}), path)
    return path


def test_arrays_are_mapped(large, tmp_path):
    path = shutil.copy(large, tmp_path / "m")
    starts = read_model(path).targets.library.seeds["starts"]
    assert starts.ctypes.data % 64 == 0
    with zipfile.ZipFile(path) as archive, open(path, "r+b") as file:
        file.seek(archive.getinfo("search/seeds/starts").header_offset + 1000)
        file.write(b"\x7f" * 8)
    assert starts.max() == 0x7F7F7F7F


def test_every_command_refuses_a_damaged_model_or_gives_the_undamaged_result(
    cli, large, write, tmp_path
):
    """Half of the trials hit each member of the archive alike, and the others any byte."""
    whole, queries, chance = large.read_bytes(), write("q.fa", QUERIES), random.Random(0)
    with zipfile.ZipFile(large) as archive:
        bounds = [
            *(each.header_offset for each in archive.infolist()),
            archive.start_dir,
            len(whole),
        ]
    commands = [
        ["classify", "m", queries],
        ["scan", "m", queries],
        ["info", "m", "--json"],
        ["explain", "m", queries, "--pictures", 0, "-o", "out/why"],
        ["export", "m", "-o", "out/folder"],
        ["update", "m", "--remove", write("ids", "p3"), "-o", "out/new"],
    ]

    def outcome(words):
        shutil.rmtree("out", ignore_errors=True)
        os.mkdir("out")
        result = cli(*words)
        files = {p: p.read_bytes() for p in (tmp_path / "out").rglob("*") if p.is_file()}
        return result, (result.status, result.out, files)

    write("m", whole)
    expected, refused = [outcome(words)[1] for words in commands], 0
    assert not any(each[0] for each in expected)
    for trial in range(120):
        part = chance.randrange(len(bounds) - 1)
        at = chance.randrange(*(bounds[part : part + 2] if chance.random() < 0.5 else [len(whole)]))
        size = chance.choice([1, 8, 5000])
        damage = chance.choice([bytes(size), bytes([whole[at] ^ 1 << chance.randrange(8)])])
        write("m", whole[:at] + damage + whole[at + len(damage) :])
        result, found = outcome(commands[trial % 6])
        if found != expected[trial % 6]:
            assert found == (1, "", {})
            assert result.refused("model")
            refused += 1
    assert refused > 80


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
    assert json.loads(cli("info", enzyme_models["dense"], "--json").out)["format_version"] == 3
    rewritten(enzyme_models["dense"], tmp_path / "m", lambda m, _: m.update(format_version=4))
    assert cli("info", "m").refused("reads up to 3. Upgrade protsvm")


def test_every_array_is_checked(enzyme_models, tmp_path):
    source = enzyme_models["ungapped"]
    for name, array in contents(source)[1].items():
        if name.startswith("graph/") or not array.size:  # update reads the graph, and checks it
            continue
        causes = [refusal(source, tmp_path / "m", lambda _, arrays, n=name: arrays.pop(n))]
        wrong = [change(array) for change in WRONG_SHAPES.values()]
        wrong = wrong[name.endswith(("state/background", "screened")) * 2 :]  # of any length
        if array.dtype.kind == "f" or name.endswith(INDICES):
            for value in (np.nan, np.inf) if array.dtype.kind == "f" else (-1, 2**31 - 1):
                wrong.append(array.copy())
                wrong[-1].put(1, np.array(value).astype(array.dtype), mode="clip")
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


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda m, _: m.update(format_version=0), "format_version"),
        (lambda m, _: m["families"].reverse(), "labels are repeated, out of order"),
        (lambda m, _: m["families"].pop(), '"labels/codes" points out of range'),
        (lambda m, _: m["families"].append("9.9.9.9"), "without members"),
        (lambda m, _: m.update(label_separator=None), "several in a model of one label each"),
        (lambda m, _: m.update(hierarchy=None), "does not match the tree"),
        (lambda m, _: m.update(kernel="spectrum(3)"), "does not match the method"),
        (lambda m, _: m.update(language={"identity": ""}), "its language model"),
        (lambda m, _: m["calibration"]["ranker"].popitem(), "match its features"),
        (lambda m, _: m["training"].update(classes=[1, 2]), "does not match the families"),
        (lambda _, a: a["labels/codes"].put(0, 1), "do not match the members"),
        (lambda _, a: a["representatives"].put(-1, 0), "do not match the labels"),
        (swap_labels_of_a_sequence, "a sequence's labels"),
        (lambda _, a: a["cores/pieces"].put(1, 999), "the cores do not match"),
    ],
)
def test_parts_that_disagree_are_refused_with_the_cause(enzyme_models, tmp_path, change, cause):
    assert cause in refusal(enzyme_models["ungapped"], tmp_path / "m", change)


SEED_ARRAYS = [f"search/seeds/{name}" for name in ("letters", "starts", "places", "prints")]


@pytest.mark.parametrize("name", SEED_ARRAYS)
def test_a_seed_index_of_another_size_is_refused(large, tmp_path, name):
    def change(_, arrays):
        arrays[name] = arrays[name][:-1]

    assert "seed index" in refusal(large, tmp_path / "m", change)


@pytest.mark.parametrize("name", SEED_ARRAYS)
def test_compiled_code_survives_any_values_in_a_seed_index(large, tmp_path, name):
    """The checksums hold, and nothing else is checked of them."""

    def change(_, arrays):
        bulk, chance = arrays[name], np.random.default_rng(0)
        noise = np.frombuffer(chance.bytes(bulk.nbytes), bulk.dtype)
        bulk[:] = np.where(noise % 3, bulk, noise >> noise % 29)

    classifier = load_model(rewritten(large, tmp_path / "m", change))
    assert classifier.classify(QUERIES).confidence.between(0, 1).all()
