"""Labels from folders, file names and headers, and the doubts about any labels."""

import warnings

import pytest

from protsvm import ProtsvmError, ProtsvmWarning, Record
from protsvm.io.labelled import LabelSource


@pytest.fixture
def read(tmp_path, monkeypatch):
    """Make files of one record each. Give the labels of those that are read, and the warnings."""
    monkeypatch.chdir(tmp_path)

    def run(files, given=None, **options):
        for number, name in enumerate(files.split(), 1):
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(f">s{number}\n{'MKV' * number}\n")
        with warnings.catch_warnings(record=True, action="always") as caught:
            data = LabelSource(**options).read((given or files).split(), 1, False)
        labels = " ".join(data.labels.text(i) for i in range(len(data)))
        return labels, "\n".join(str(each.message) for each in caught)

    return run


@pytest.mark.parametrize(
    ("files", "given", "labels", "said"),
    [
        ("a/x.fa b/y.fa", None, "x y", ""),
        ("a/seqs.fa b/seqs.faa", None, "a b", "the families are the folders"),
        ("a/out/s.fa b/out/s.fa", None, "a b", "the families are the folders"),
        ("a/s.fa b/s.fa c/other.fa", None, "a b c", "the families are the folders"),
        ("a/s.fa b/s.fa", "a b/", "a b", "the families are the folders"),
        ("old/x.fa old/y.fa new/x.fa", None, "x y x", "in different folders are one family"),
        ("d/y.faa d/x.fa d/._x.fa d/README.txt", "d", "x y", "1 files are skipped"),
        ("d/a/1.fa d/a/2.fa d/b/1.fa d/c.fa d/.git/z.fa", "d", "c a a b", "each subfolder"),
    ],
)
def test_files_and_folders_as_families(read, files, given, labels, said):
    found, warned = read(files, given, from_files=True)
    assert found == labels
    assert said in warned if said else not warned


def test_one_file_alone_is_one_family(read):
    labels, said = read("x/PF00155.fa")
    assert labels == "PF00155"
    assert "one family" in said
    for files, options in (("a.fa b.fa", {}), ("a.fa", {"level": "fold"})):
        with pytest.raises(ProtsvmError, match="no SCOP headers"):
            read(files, **options)
    with pytest.raises(ProtsvmError, match="holds no file named like"):
        read("e/notes.md", "e")


def test_a_record_in_two_files_has_both_labels():
    records = [Record(name, "MKV", source=f"{file}.fa") for name, file in ("ax", "by", "ay")]
    assert LabelSource(from_files=True, separator=";").labels(records) == ["x;y", "y", "x;y"]
    with pytest.warns(ProtsvmWarning, match="--label-separator"):
        assert LabelSource(from_files=True).labels(records) == ["x", "y", "y"]


@pytest.mark.parametrize("pattern", [r"fam=(\S+)", r"(?<=fam=)\S+", r"^>\w fam=(\S+)", r"=(\S+)|$"])
def test_a_pattern(pattern):
    records = [Record("a", "MKV", "fam=x y"), Record("b", "MKV"), Record("c", "MKV", "fam=-")]
    assert LabelSource(pattern=pattern).labels(records) == ["x", None, None]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"pattern": "(x"}, "not a regular expression"),
        ({"pattern": "(x)"}, 'no label in any header, such as "a b"'),
        ({"pattern": "(a)", "from_files": True}, "choose one"),
        ({"column": "2"}, "needs --labels"),
        ({"separator": ".", "hierarchy": "."}, "must differ"),
        ({"separator": ""}, "cannot be empty"),
    ],
)
def test_options_that_cannot_work(options, cause):
    with pytest.raises(ProtsvmError, match=cause):
        LabelSource(**options).labels([Record("a", "MKV", "b")])


def test_a_tree_keeps_scops_unassigned_families():
    records = [Record("a", "MKV", "a.1.1.0"), Record("b", "WWH", "a.1.1.2")]
    source = LabelSource(hierarchy=".")
    labels = source.attach(records, source.labels(records), 1)[0].labels
    assert (labels.families, labels.hierarchy) == (["a.1.1.0", "a.1.1.2"], ".")


@pytest.mark.parametrize(
    ("labels", "options", "said"),
    [
        (["1.1.1.27;1.1.1.37"], {}, "--label-separator ';'"),
        (["ko:K00001,ko:K00121"], {}, "--label-separator ','"),
        (["GH5", "CBM1", "GH5+CBM1"], {}, "--label-separator '+'"),
        (["NA", "x"], {}, '"NA" is taken as a family'),
        (["HTH fold", "hth  fold"], {}, "only in case or spaces"),
        (["x", "y"], {"hierarchy": "."}, "one level"),
        (["1,4-alpha-glucanase", "kinase, putative", "Na+/H+ antiporter"], {}, ""),
        (["x;y"], {"separator": ";"}, ""),
        (["x;y"], {"hierarchy": ";"}, ""),
    ],
)
def test_doubtful_labels_draw_a_hint(labels, options, said):
    records = [Record(str(i), "MKV" * i) for i in range(1, len(labels) + 1)]
    with warnings.catch_warnings(record=True, action="always") as caught:
        LabelSource(**options).attach(records, labels, 1)
    assert [said in str(each.message) for each in caught] == [True] * bool(said)
