import gzip
import hashlib
import json
import re
from contextlib import suppress
from itertools import repeat
from pathlib import Path

import pytest
from publishers import (
    GLYCOLYSIS,
    gene,
    glycolysis,
    publish_enzymes,
    publish_proteome,
    publish_scope,
    save,
)

from protsvm import build_model, load_model, read_fasta
from protsvm.base.errors import ProtsvmError, ProtsvmWarning
from protsvm.databases.catalogue import DATABASES
from protsvm.databases.prepare import prepare

NAMES = {
    "2.7.1.11": "a name that is wrapped between its words",
    "2.7.11.1": "3,4-dihydroxy-9,10-secoandrosta-triene-dione dioxygenase",
    "4.2.1.n2": "a preliminary one",
}
FASTA = "uniprot_sprot.fasta.gz"
ASTRAL = DATABASES["scope"].files[1].name


@pytest.fixture
def proteins(small):
    """Three enzymes, one protein that is two of them, and a family that is none."""
    numbers = [[number] for number in NAMES for _ in range(12)] + [[]] * 12
    numbers[0] = ["2.7.1.11", "4.2.1.n2"]
    return {f"P{i:05}": (r.sequence, numbers[i]) for i, r in enumerate(small[0])}


@pytest.fixture
def enzymes(server, proteins):
    publish_enzymes(server.folder, proteins, NAMES)
    return server


@pytest.fixture
def domains(small):
    found = [(r.id, label, r.sequence) for r, label in zip(*small, strict=True)]
    return [*found[1:], (found[0][0], "a.1.1.0", found[0][2]), ("d9zzza1", "l.1.1.1", "MHHHHHHS")]


def build(cli, server, name="enzymes", *more):
    return cli("build", name, "--mirror", server.url, "--downloads", "files", "-o", "model", *more)


def test_the_list(cli):
    table = cli("build").table.set_index("name")
    assert table.licence.enzymes == "CC BY 4.0"
    assert (table.download_mb.astype(int) > 0).all()
    assert table.files.pfam.endswith("/Pfam-A.seed.gz")
    assert cli("build", "kegg", "-o", "model").refused("There are enzymes, scope, pfam, amr", 2)
    assert cli("build", "pfam").refused("-o", 2)
    assert cli("build", "pfam", "--mirror", "files", "-o", "model").refused("--downloads", 2)


def test_enzymes_are_read_with_their_names(enzymes, proteins):
    data, provenance = prepare("enzymes", enzymes.folder, enzymes.url)
    found = zip(data.ids, data.sequences.strings(), data.labels, strict=True)
    assert {name: (text, list(labels)) for name, text, labels in found} == {
        name: entry for name, entry in proteins.items() if entry[1]
    }
    assert NAMES.items() <= data.descriptions.items()
    assert data.descriptions["2.7.1"] == "Phosphotransferases with an alcohol group as acceptor"
    assert data.descriptions["2.7.11"] == "Protein-serine/threonine kinases"
    assert data.descriptions["5"] == "Isomerases"
    assert provenance["release"] == "Swiss-Prot 2014_01; ENZYME 25-May-2022"
    assert not enzymes.asked


def test_enzymes_that_swiss_prot_lacks_are_named(enzymes, proteins, tmp_path):
    publish_enzymes(tmp_path / "older", dict(list(proteins.items())[1:]), NAMES)
    (tmp_path / "older" / FASTA).replace(enzymes.folder / FASTA)
    with pytest.warns(ProtsvmWarning, match='releases differ: "P00000"'):
        assert len(prepare("enzymes", mirror=enzymes.url)[0]) == 35


def test_scope_of_another_release_can_stand_in(cli, server, domains):
    names = {"a.1.1": "Globin-like", "a.1.1.0": "automated matches", "a.1.1.2": "Globins"}
    publish_scope(Path("files"), domains, names, "2.06")
    data, provenance = prepare("scope", Path("files"), server.url)
    assert dict(zip(data.ids, data.labels, strict=True)) == {d[0]: (d[1],) for d in domains[:-1]}
    assert [data.descriptions[code] for code in names] == ["Globin-like", "Globin-like", "Globins"]
    assert provenance["release"] == "SCOPe 2.06"
    assert not server.asked

    publish_scope(server.folder, domains, names)
    next(Path("files").glob("dir.des*")).unlink()
    assert build(cli, server, "scope").refused("Use the files of one release")
    publish_scope(Path("files"), domains, names, "2.07")
    assert build(cli, server, "scope").refused("Keep only the one")


def test_only_what_is_missing_is_fetched(cli, enzymes):
    unpacked = gzip.decompress((enzymes.folder / FASTA).read_bytes()).decode()
    save(Path("files/uniprot_sprot.fasta"), unpacked.splitlines())
    enzymes.mishaps["enzyme.dat"] = iter([503, "cut"])
    done = build(cli, enzymes, "enzymes", "--prepare")
    assert done.status == 0
    assert "cut off. Trying again" in done.err
    assert enzymes.asked == ["reldate.txt", "enzclass.txt", *["enzyme.dat"] * 3]
    assert Path("files/enzyme.dat").read_bytes() == (enzymes.folder / "enzyme.dat").read_bytes()
    assert json.loads(Path("model/settings.json").read_text())["hierarchy"] == "."


@pytest.mark.parametrize(
    ("mishap", "words", "tries"),
    [("cut", "cut off", 4), ("page", "a web page", 1), (404, "404", 1), (503, "503", 4)],
)
def test_a_failed_download_leaves_nothing(cli, enzymes, mishap, words, tries):
    enzymes.mishaps["enzyme.dat"], enzymes.resumes = repeat(mishap), False
    done = build(cli, enzymes)
    assert done.refused(f"cannot fetch {enzymes.url}enzyme.dat")
    assert words in done.err.partition("error: ")[2]
    assert enzymes.asked.count("enzyme.dat") == tries
    assert {path.name for path in Path("files").iterdir()} == {"reldate.txt", "enzclass.txt"}
    assert not Path("model").exists()


@pytest.mark.parametrize(("name", "words"), [(FASTA, "truncated"), ("enzyme.dat", "cut off")])
def test_a_cut_that_the_server_hides_is_found_in_the_file(cli, enzymes, name, words):
    enzymes.mishaps[name], enzymes.resumes = repeat("silently cut"), False
    assert build(cli, enzymes).refused(words)


@pytest.mark.parametrize("name", ["enzclass.txt", "enzyme.dat", FASTA, ASTRAL])
def test_no_cut_copy_gives_less(server, proteins, domains, tmp_path, name):
    """Cut at each line's end, and a little before it. Only a cut that loses nothing may pass."""
    folder, database = tmp_path / "files", "scope" if name == ASTRAL else "enzymes"
    publish_enzymes(folder, proteins, NAMES)
    publish_scope(folder, [(i, f"a.{n}.1.1", s[:50]) for n, (i, _, s) in enumerate(domains, 1)], {})
    content = (folder / name).read_bytes()
    if name == FASTA:
        content, name = gzip.decompress(content), FASTA.removesuffix(".gz")

    def read(size):
        (folder / name).write_bytes(content[:size])
        data, _ = prepare(database, folder, server.url)
        return data.ids, list(data.labels), data.descriptions, data.sequences.strings()[:-1]

    whole, ends = read(len(content)), [m.end() for m in re.finditer(b"\n(?=[^A-Za-z]|ID)", content)]
    for size in (*ends, *(end - 3 for end in ends)):
        with suppress(ProtsvmError):
            assert read(size) == whole


def test_the_real_astral_is_taken_whole_and_only_whole(cli, server, data):
    (path,) = (data / "scope-2.06").glob("*.fa")
    content = path.read_text()
    codes = {line.split()[1] for line in content.splitlines() if line[0] == ">"}
    publish_scope(Path("files"), [("d1abca_", code, "M") for code in codes], {}, "2.06")
    (copy,) = Path("files").glob("astral*")
    for size in (-3, content.rindex(">"), content.index(">", 26_000)):
        copy.write_text(content[:size])
        assert build(cli, server, "scope", "--prepare").refused(f"{copy.name} is cut off")
    copy.write_text(content)
    assert "13,760 sequences" in build(cli, server, "scope", "--prepare").err


def test_a_site_that_turns_scripts_away_can_be_done_without(cli, server, domains):
    publish_scope(server.folder, domains, {})
    server.mishaps[ASTRAL] = repeat(403)
    done = cli("build", "scope", "--mirror", server.url, "-o", "model")
    assert done.refused("run again with --downloads FOLDER")
    assert all(file.site + file.name in done.err for file in DATABASES["scope"].files)


def test_a_mirrors_password_is_sent_and_not_kept(cli, enzymes, monkeypatch):
    monkeypatch.setenv("PROTSVM_MIRROR", enzymes.url.replace("//", "//user:secret@"))
    files = tuple(each._replace(site=enzymes.url) for each in DATABASES["enzymes"].files)
    monkeypatch.setitem(DATABASES, "enzymes", DATABASES["enzymes"]._replace(files=files))
    enzymes.mishaps["enzyme.dat"] = iter([503])
    done = cli("build", "enzymes", "--prepare", "-o", "folder")
    assert "Trying again" in done.err
    assert enzymes.headers[-1]["Authorization"] == "Basic dXNlcjpzZWNyZXQ="
    written = [done.out, done.err, *(path.read_text() for path in Path("folder").iterdir())]
    assert "secret" not in "".join(written)


@pytest.mark.parametrize(
    ("name", "old", "new", "words"),
    [
        ("enzyme.dat", b"DR   ", b"XR   ", "no DR line"),
        ("enzyme.dat", b", X_MOCK", b" X_MOCK", "malformed"),
        ("enzyme.dat", b"ID   ", b"ID   EC:", "not an EC number"),
        ("enzyme.dat", b"ID   ", b"EC   ", "malformed"),
        ("enzyme.dat", b"CC   ", b"<p>", "is a web page"),
        ("enzclass.txt", b".-  ", b"\t", "no line names a class"),
        ("reldate.txt", b"Release", b"Version", "Swiss-Prot's release"),
        (FASTA, b">sp|", b">", "sp|P12345|NAME"),
        (FASTA, b">sp|P", b">sp|Q", "it lacks 36"),
        ("dir.des.scope.2.08-stable.txt", b"\tfa\t", b"\tfamily\t", "does not name a.1.1.2"),
        ("dir.des.scope.2.08-stable.txt", b"\t", b",", "not a line of SCOP's dir.des"),
        (ASTRAL, b" b.1.2.1 ", b" ", "has no code"),
    ],
)
def test_a_changed_layout_is_named(cli, server, proteins, domains, name, old, new, words):
    publish_enzymes(Path("files"), proteins, NAMES)
    publish_scope(Path("files"), domains, {})
    content = Path("files", name).read_bytes()
    content = gzip.decompress(content) if name == FASTA else content
    save(Path("files", name), content.replace(old, new).decode().splitlines())
    done = build(cli, server, "scope" if "2.08" in name else "enzymes")
    assert done.refused(words), done.err
    assert name in done.err


def test_a_proteome_gets_named_enzymes(cli, server, data):
    publish_enzymes(server.folder, glycolysis(data), GLYCOLYSIS)
    assert build(cli, server).status == 0
    text = cli("info", "model").out
    assert "Swiss-Prot 2014_01" in text
    assert "The UniProt Consortium" in text
    assert hashlib.sha256((server.folder / FASTA).read_bytes()).hexdigest() in text

    publish_proteome(Path("ecoli.fa"), data)
    calls = cli("classify", "model", "ecoli.fa", "--report", "run.html").table
    assert f"7 of {len(calls)} proteins" in Path("run.html").read_text()
    genes = {record.id: gene(record) for record in read_fasta("ecoli.fa")}
    called = calls[calls.status == "assigned"]
    assert dict(zip(called.id.map(genes), called.best_family_name, strict=True)) == {
        "pfkA": "6-phosphofructokinase",
        "pykA": "pyruvate kinase",
        "pykF": "pyruvate kinase",
        "pgk": "phosphoglycerate kinase",
        "eno": "phosphopyruvate hydratase",
        "tpiA": "triose-phosphate isomerase",
        "pgi": "glucose-6-phosphate isomerase",
    }


def test_python_and_a_prepared_folder_give_the_same_model(cli, enzymes, small):
    queries = small[0][::4]
    assert build(cli, enzymes).status == 0
    assert not cli("build", "enzymes", "--mirror", enzymes.url, "--prepare", "-o", "folder").status
    assert not cli("train", "folder", "-o", "second").status
    build_model("enzymes", mirror=enzymes.url).save("third")
    expected = cli("info", "model").out, load_model("model").classify(queries)
    assert expected[1].deepest.any()
    for other in ("second", "third"):
        assert cli("info", other).out == expected[0]
        assert load_model(other).classify(queries).equals(expected[1])
