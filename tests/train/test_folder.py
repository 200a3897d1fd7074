import json
from pathlib import Path

import pytest

import protsvm
from protsvm.io.sample import sample_path


def calls(cli, model):
    return cli("classify", model, sample_path("queries"), "--top", 2).table


def test_export_and_train_give_the_same_calls(cli, small, small_fasta, write):
    odd = dict(zip(sorted(set(small[1])), ['"a", b', "=1+1", "NA", "<i>é</i>"], strict=True))
    write(
        "t.tsv",
        "".join(f"{r.id}\t{odd[y]}\n" for r, y in zip(*small, strict=True)).replace(
            '"a", b', '"""a"", b"'
        ),
    )
    write("names.csv", 'label,name\nNA,"Not, absent"\n=1+1,Two\n')
    flags = "--labels", "t.tsv", "--label-names", "names.csv", "--balanced", "-C", 0.3
    assert not cli("train", small_fasta, *flags, "--kernel", "mismatch(4,1)", "-o", "first").status
    assert not cli("export", "first", "-o", "folder").status
    Path("folder").rename("moved")
    done = cli("train", "moved", "-o", "second", "-q")
    assert done.status == 0
    assert ["NA" in line for line in done.err.splitlines()] == [True]  # is it meant as a label?
    expected = calls(cli, "first")
    assert calls(cli, "second").equals(expected)
    assert set(expected.best_family_name) == {"Not, absent", "Two", ""}

    assert not cli("train", "moved", "-C", 5, "-o", "third").status
    facts = json.loads(cli("info", "third", "--json").out)
    assert (facts["C"], facts["balanced"]) == (5, True)


def test_ids_that_a_table_cannot_tell_apart_are_renamed(cli, small):
    ids = ["a", "a", "a_2", "two words", "a", *(record.id for record in small[0][5:])]
    records = [protsvm.Record(name, r.sequence) for name, r in zip(ids, small[0], strict=True)]
    protsvm.ProteinClassifier("spectrum(3)").fit(records, small[1]).save("model")
    assert "3 ids were repeated" in cli("export", "model", "-o", "folder").err
    found = {record.id: record.sequence for record in protsvm.read_fasta("folder/sequences.fa")}
    assert len(found) == len(records)
    assert sorted(found.values()) == sorted(record.sequence for record in records)
    assert (found["a_2"], found["two_words"]) == (records[2].sequence, records[3].sequence)


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (None, "holds no file named like"),
        ("{", "not JSON"),
        ("[]", "must hold an object"),
        ('{"output": "x"}', '"output" is none of'),
        ('{"C": [1]}', 'cannot be the value of "C"'),
    ],
)
def test_bad_settings(cli, write, content, words):
    if content:
        write("settings.json", content)
    assert cli("train", ".", "-o", "model").refused(words)


def test_python_takes_back_several_labels_groups_and_a_background(small, queries, tmp_path):
    y = [[label, "a.9"] if i % 5 == 0 else [label] for i, label in enumerate(small[1])]
    background, groups = [r.sequence for r in queries[0][-8:]], [i // 3 for i in range(48)]
    model = protsvm.ProteinClassifier("mismatch(4,1)", hierarchy=".")
    names = {"a.1.1.2": "Globins", "a": "All\talpha", "z": "Absent"}
    with pytest.warns(protsvm.ProtsvmWarning, match='names are for no label: "z"'):
        model.fit(small[0], y, background=background, groups=groups, names=names)
    protsvm.export_model(model, tmp_path)
    again = protsvm.build_model(tmp_path)
    assert again.classify(queries[0]).equals(model.classify(queries[0]))
    assert again._model.data.descriptions == {"a.1.1.2": "Globins", "a": "All alpha"}
    with pytest.raises(protsvm.ProtsvmError, match="memory"):
        protsvm.build_model(tmp_path, max_memory=1e6)
