import gzip
from pathlib import Path

import pytest
from publishers import publish_pfam, save

from protsvm import ProtsvmError, ProtsvmWarning, build_model
from protsvm.databases.prepare import prepare

FAMILIES = {
    ("PF00001.7", "Host", "A domain with a guest"): {
        "Q1_MOCK/11-22": "ACD..WW.WWEFG.HI",
        "Q2_MOCK/1-13": "ACDKLYYYYYEF..H.",
        "Q3_MOCK/5-11": ".CD.......efgMHI",
    },
    ("PF00002.1", "Cousin", "Of the same clan"): {"Q4_MOCK/1-4": "MK.VL", "Q5_MOCK/1-5": "MKAVL"},
    ("PF00003.12", "Loner", "Of no clan"): {"Q1_MOCK/14-17": "WWWW"},
}
FEATURES = {"Host": ["NE   PF00003;", "NL   Q1.1/14-17", "CL   CL0023"], "Cousin": ["CL   CL0023"]}


@pytest.fixture
def pfam(server):
    publish_pfam(server.folder, FAMILIES, FEATURES)
    return server


def rows(data):
    return dict(zip(data.ids, data.gaps.rows(data.sequences.strings()), strict=True))


def edit(folder, old, new):
    text = gzip.decompress((folder / "Pfam-A.seed.gz").read_bytes()).decode()
    assert old in text
    save(folder / "Pfam-A.seed.gz", text.replace(old, new).splitlines())


def test_seeds_keep_their_alignment_and_clan_and_lose_their_guests(pfam):
    data, provenance = prepare("pfam", mirror=pfam.url)
    assert rows(data) == {
        "Q1_MOCK/11-22": "ACD--EFG-HI",
        "Q2_MOCK/1-13": "ACDKLEF--H-",
        "Q3_MOCK/5-11": "-CD--EFGMHI",
        "Q4_MOCK/1-4": "MK-VL",
        "Q5_MOCK/1-5": "MKAVL",
        "Q1_MOCK/14-17": "WWWW",
    }
    paths = [data.labels.path(label) for (label,) in data.labels]
    assert paths == [("CL0023", "Host")] * 3 + [("CL0023", "Cousin")] * 2 + [("Loner",)]
    assert [data.descriptions[name] for name in ("CL0023", "Loner")] == ["Clan_0023", "Of no clan"]
    assert provenance["release"] == "Pfam 37.0"


@pytest.mark.parametrize("place", ["Q1.2/14-17", "Q9.1/14-17", "Q1.1/1-5", "Q1.1/1-99", "14-17"])
def test_a_guest_that_no_row_holds_cuts_nothing(pfam, place):
    edit(pfam.folder, "Q1.1/14-17", place)
    with pytest.warns(ProtsvmWarning, match=f"Host: no row holds .* {place}"):
        assert rows(prepare("pfam", mirror=pfam.url)[0])["Q2_MOCK/1-13"] == "ACDKLYYYYYEF--H-"


def test_several_guests_are_cut_and_an_emptied_row_is_named(pfam):
    edit(pfam.folder, "#=GF NL   Q1.1/14-17", "#=GF NL   Q1.1/18-25\n#=GF NL   Q2.1/2-5")
    with pytest.warns(ProtsvmWarning, match='left out: "Q3_MOCK/5-11"'):
        data, _ = prepare("pfam", mirror=pfam.url, families=["Host"])
    assert rows(data) == {"Q1_MOCK/11-22": "AWW-WW", "Q2_MOCK/1-13": "AYYYYY"}


def test_the_clans_names_are_not_needed(pfam, tmp_path):
    (pfam.folder / "Pfam-A.clans.tsv.gz").unlink()
    with pytest.warns(ProtsvmWarning, match="do without"):
        prepare("pfam", tmp_path / "files", pfam.url)
    pfam.asked.clear()
    assert prepare("pfam", tmp_path / "files", pfam.url)[0].labels.parents["Host"] == "CL0023"
    assert not pfam.asked


def test_some_families_can_be_chosen(cli, pfam, write, tsv):
    def build(listing, name="pfam"):
        options = ["--families", write("list", listing), "--mirror", pfam.url, "--prepare"]
        return cli("build", name, *options, "-o", "folder")

    edit(pfam.folder, "ACDKL", "not read")
    for listing in ("Cousin\nLoner", "\ufeffPF00002.9 \r\n\r\n# a note\r\npf00003\r\nLoner\r\n"):
        assert build(listing).status == 0
        assert tsv("folder/labels.tsv").label.tolist() == ["Cousin", "Cousin", "Loner"]
    assert "some families only" in Path("folder/provenance.json").read_text()
    assert build("Loner\nPF99999.1\ncousin\n").refused('no family "PF99999.1", "cousin"')
    assert build("\n").refused("empty")
    assert build("Loner\n", "scope").refused("only pfam", 2)


def test_python_builds_a_part(server, small):
    families = {
        (f"PF0000{i}.7", f"Name_{i}", ""): {r.id: r.sequence for r in small[0][12 * i :][:4]}
        for i in range(3)
    }
    publish_pfam(server.folder, families)
    model = build_model("pfam", mirror=server.url, families=["Name_0", "PF00002"])
    assert model.classes_.tolist() == ["Name_0", "Name_2"]


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("# STOCKHOLM 1.0", ">a", "Stockholm"),
        ("ID   Loner", "ID   Host", "alignment 3 has no ID of its own"),
        ("MKAVL", "MKAV", "Cousin are not of one length"),
        ("MKAVL", "MK?VL", '"Q5_MOCK/1-5" of Cousin'),
        ("SQ   2", "SQ   3", "Cousin has 2 rows, and SQ says 3"),
    ],
)
def test_a_damaged_alignment_is_named(pfam, old, new, words):
    edit(pfam.folder, old, new)
    with pytest.raises(ProtsvmError, match=words):
        prepare("pfam", mirror=pfam.url)


def test_a_cut_at_any_line_is_found(pfam):
    lines = gzip.decompress((pfam.folder / "Pfam-A.seed.gz").read_bytes()).decode().splitlines()
    for count in range(1, len(lines)):
        save(pfam.folder / "Pfam-A.seed", lines[:count])
        with pytest.raises(ProtsvmError, match="cut off"):
            prepare("pfam", pfam.folder, pfam.url)
