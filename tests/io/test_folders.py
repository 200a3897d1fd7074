"""Folders and archives of genomes."""

import gzip
import io
import shutil
import tarfile
import zipfile
from pathlib import Path

import pytest
from simulated_dna import gene, gff

from protsvm import ProtsvmError, ProtsvmWarning, read_proteins
from protsvm.io import archives

pytestmark = pytest.mark.filterwarnings("error")
DEMO = Path(__file__).parent.parent / "fixtures/inputs/prokka-folder/DEMO"
IDS = ["DEMO_00001", "DEMO_00002", "DEMO_00003"]
TEXT = {path.suffix: path.read_text() for path in DEMO.iterdir()}
BARE = TEXT[".gff"].partition("##FASTA")[0]
ONE = "MKVLATGGHHWEPPQRSTNDIYCFMKVLATGGHHWEPPQ"


@pytest.fixture
def made(tmp_path, monkeypatch):
    """Make a folder of files, or an archive of it."""
    monkeypatch.chdir(tmp_path)

    def make(files, form=None):
        for name, text in files.items():
            path = Path("in", name)
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(gzip.compress(text.encode()) if name[-3:] == ".gz" else text.encode())
        return Path(shutil.make_archive("in", form, "in")).name if form else "in"

    return make


@pytest.mark.parametrize("form", [None, "zip", "tar", "gztar", "xztar"])
def test_each_genome_is_read_once_under_a_name_of_its_own(made, form):
    bakta = {".gff3.gz": TEXT[".gff"], ".gbff": TEXT[".gbk"], ".faa.gz": TEXT[".faa"], ".png": ""}
    bakta |= {".hypotheticals.faa": TEXT[".faa"], ".hypotheticals.tsv": "", ".ffn": TEXT[".ffn"]}
    datasets = {"protein.faa": TEXT[".faa"], "genomic.gff": BARE, "sequence_report.jsonl": "{}"}
    datasets |= {
        "cds_from_genomic.fna": TEXT[".ffn"],
        "GCF_000000001.1_v1_genomic.fna": TEXT[".fna"],
    }
    files = {f"prokka/{name}{ending}": text for ending, text in TEXT.items() for name in "ab"}
    files |= {f"bakta/x{ending}": text for ending, text in bakta.items()}
    files |= {f"data/GCF_000000001.1/{name}": text for name, text in datasets.items()}
    files |= {"data/GCF_000000002.1/protein.faa": TEXT[".faa"], "README.md": ""}
    files |= {"pair/g.gff": BARE, "pair/g.fasta": TEXT[".fna"], "__MACOSX/pair/._g.gff": "\0\0"}
    root = made(files, form)
    records = read_proteins(root)
    names = [
        "bakta",
        "data/GCF_000000001.1",
        "data/GCF_000000002.1",
        "pair",
        "prokka/a",
        "prokka/b",
    ]
    assert sorted((r.source, r.id) for r in records) == [
        (f"{root}/{name}", own) for name in names for own in IDS
    ]
    assert {r.source for r in records if not r.gene} == {f"{root}/data/GCF_000000002.1"}
    assert len({record.sequence for record in records}) == 3


def test_proteins_with_like_names_are_all_read(made):
    names = ["pol.fa", "pol.faa", "pol_protein.faa", "pol_rna.faa", "x.faa", "x_rna.faa"]
    root = made(dict.fromkeys(names, f">a\n{ONE}\n") | {"calls.gff3": BARE, "notes.txt": ""})
    with pytest.warns(ProtsvmWarning, match='2 files are skipped.*"notes.txt", "calls.gff3"'):
        assert [Path(record.source).name for record in read_proteins(root)] == names


def test_a_protein_that_two_genes_share_counts_twice_and_none_is_lost(made):
    lines = [
        f"c CDS {n}01 {n}99 + 0 ID=cds-{n};protein_id=WP_{n // 3};locus_tag=t{n}" for n in (1, 2, 3)
    ]
    root = made({"genomic.gff": gff(lines), "protein.faa": f">WP_0\n{ONE}\n>other\n{ONE}\n"})
    with pytest.warns(ProtsvmWarning, match='1 genes match no protein: "WP_1"'):
        found = [(r.id, r.gene and r.gene.start, r.locus) for r in read_proteins(root)]
    assert found == [("WP_0", 101, "t1"), ("WP_0", 201, "t2"), ("other", None, "")]


def test_proteins_come_before_their_genes(made):
    root = made({"x.faa": f">p\n{ONE}\n", "x.ffn": f">g\n{gene(ONE)}\n"})
    assert [record.id for record in read_proteins(root)] == ["p"]


@pytest.mark.parametrize(
    "name", ["../a.faa", "/tmp/a.faa", "x/../../a.faa", "..\\a.faa", "C:/a.faa"]
)
def test_a_path_outside_the_archive_is_refused(tmp_path, name):
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as archive:
        archive.writestr("good.faa", ">a\nMKV\n")
        archive.writestr(name, ">a\nMKV\n")
    link = tarfile.TarInfo("link.faa")
    link.type, link.linkname = tarfile.SYMTYPE, name.replace("\\", "/")
    for path, member in (("a.tar", tarfile.TarInfo(name)), ("link.tar", link)):
        with tarfile.open(tmp_path / path, "w") as archive:
            archive.addfile(member, io.BytesIO())
    for path in ("a.zip", "a.tar", "link.tar"):
        with pytest.raises(ProtsvmError, match="points outside the archive"):
            read_proteins(tmp_path / path)
    assert len(list(tmp_path.iterdir())) == 3


def test_the_stated_size_is_refused_before_anything_is_unpacked(write):
    member = tarfile.TarInfo("a.faa")
    member.size = archives.MAX_UNPACKED + 1
    with pytest.raises(ProtsvmError, match="more than the limit of 64,000,000,000 bytes"):
        read_proteins(write("a.tar.gz", gzip.compress(member.tobuf())))


@pytest.mark.parametrize("limit", ["MAX_UNPACKED", "MAX_MEMBERS"])
def test_the_limits_hold_for_zip_files(made, monkeypatch, limit):
    monkeypatch.setattr(archives, limit, 1)
    with pytest.raises(ProtsvmError, match="more than the limit"):
        read_proteins(made({"a.faa": ">a\nMKV\n", "b.faa": ">b\nMKV\n"}, "zip"))


@pytest.mark.parametrize("form", ["zip", "tar", "gztar"])
def test_an_archive_that_is_cut_anywhere_gives_everything_or_an_error(made, form):
    path = Path(made({f"{name}.faa": f">{name}\n{ONE}\n" for name in "abc"}, form))
    whole, refused = path.read_bytes(), 0
    for size in range(0, len(whole), 256 if form == "tar" else 16):
        path.write_bytes(whole[:size])
        try:
            assert len(read_proteins(path)) == 3
        except ProtsvmError:
            refused += 1
    assert refused > 10
