from pathlib import Path

import pytest
from publishers import publish_amr, save
from xopen import xopen

from protsvm import ProtsvmError
from protsvm.databases.prepare import prepare
from protsvm.score.tree import Tree

NODES = {
    "ALL": ("", "", "", ""),
    "AMR": ("ALL", "", "", ""),
    "bla-A": ("AMR", "BETA-LACTAM", "BETA-LACTAM", "class A beta-lactamase"),
    "blaKPC": ("bla-A", "BETA-LACTAM", "CARBAPENEM", "KPC family"),
    "blaZ": ("bla-A", "BETA-LACTAM", "BETA-LACTAM", "BlaZ"),
    "blaPC1": ("blaZ", "BETA-LACTAM", "BETA-LACTAM", "PC1"),
    "eat(A)": ("AMR", "PLEUROMUTILIN", "PLEUROMUTILIN", "Eat(A)"),
    "sul1": ("AMR", "SULFONAMIDE", "SULFONAMIDE", "Sul1"),
}
HEADERS = [
    "WP_1.1|1|1|blaKPC-2|blaKPC|hydrolase|2|CARBAPENEM|BETA-LACTAM|beta-lactamase_KPC-2",
    "WP_2.1|1|1|blaKPC-31|blaKPC|hydrolase|2|CEPHALOSPORIN|BETA-LACTAM|beta-lactamase_KPC-31",
    "WP_3.1|1|1|blaKPC|blaKPC|hydrolase|2|CARBAPENEM|BETA-LACTAM|KPC_family",
    "WP_4.1|1|1|blaZ|blaZ|hydrolase|2|BETA-LACTAM|BETA-LACTAM|BlaZ",
    "WP_5.1|1|1|blaPC1|blaPC1|hydrolase|2|BETA-LACTAM|BETA-LACTAM|PC1",
    "WP_6.1|1|2|blaZ|blaZ|hydrolase|2|BETA-LACTAM/SULFONAMIDE|BETA-LACTAM/SULFONAMIDE|fused",
    "WP_6.1|2|2|sul1|sul1||2|BETA-LACTAM/SULFONAMIDE|BETA-LACTAM/SULFONAMIDE|fused",
    "WP_7.1|1|1|eat(A)|eat(A)||0|PLEUROMUTILIN|PLEUROMUTILIN|Eat(A)",
    "WP_7.1|1|1|eat(A)|eat(A)|mutation|2|||Eat(A)",
    "WP_8.1|1|1|sul1|sul1|mutation|2|||a_namesake",
    "WP_9.1|1|1|pbp2x|pbp2x|susceptible|2|||PBP2X",
    "WP_0.1:64:pbp2x_P64PS|1|1|pbp2x|pbp2x|mutation|2|||PBP2X",
]


@pytest.fixture
def amr(server, small):
    proteins = [(header, small[0][int(header[3])].sequence) for header in HEADERS]
    publish_amr(server.folder, NODES, proteins)
    return server


def callable_labels(data):
    return {
        name
        for name, inner in zip(data.families, Tree(data.labels).inner, strict=True)
        if not inner
    }


def test_alleles_lie_under_their_genes(amr, small):
    data, provenance = prepare("amr", mirror=amr.url)
    assert provenance["release"] == "AMRFinderPlus database 2026-05-15.1"
    assert data.sequences.strings() == [record.sequence for record in small[0][1:10]]
    paths = [["/".join(data.labels.path(label)) for label in own] for own in data.labels]
    assert dict(zip(data.ids, paths, strict=True)) == {
        "WP_1.1": ["bla-A/blaKPC/blaKPC-2"],
        "WP_2.1": ["bla-A/blaKPC/blaKPC-31"],
        "WP_3.1": ["bla-A/blaKPC"],
        "WP_4.1": ["bla-A/blaZ_group/blaZ"],
        "WP_5.1": ["bla-A/blaZ_group/blaPC1"],
        "WP_6.1": ["bla-A/blaZ_group/blaZ", "sul1"],
        "WP_7.1": ["eat(A)"],
        "WP_8.1": ["sul1_reference"],
        "WP_9.1": ["pbp2x_reference"],
    }
    assert set(data.families) - callable_labels(data) == {"blaKPC"}
    assert data.descriptions.items() >= {
        ("blaKPC-31", "beta-lactamase KPC-31 [BETA-LACTAM: CEPHALOSPORIN]"),
        ("blaKPC", "KPC family [BETA-LACTAM: CARBAPENEM]"),
        ("blaZ_group", "BlaZ [BETA-LACTAM]"),
        ("sul1", "Sul1 [SULFONAMIDE]"),
        ("eat(A)", "Eat(A) [not a resistance gene]"),
        ("pbp2x_reference", "PBP2X [not a resistance gene]"),
    }


@pytest.mark.parametrize(
    ("name", "old", "new", "words"),
    [
        ("fam.tsv", "subclass", "kind", 'no column "subclass"'),
        ("fam.tsv", "\t", ",", "line 1 has fewer"),
        ("fam.tsv", "sul1\tAMR", "sul2\tAMR", 'lacks the nodes "sul1"'),
        ("fam.tsv", "bla-A\tAMR", "bla-A\tblaZ", "circle"),
        ("AMRProt.fa", ">WP_2.1|", ">0|WP_2.1|", "is not accession"),
        ("AMRProt.fa", "|blaKPC-2|", "|blaKPC;2|", "is not accession"),
        ("AMRProt.fa", "*", "1*", "not a protein"),
        ("AMRProt.fa", ">", "", "does not state a protein"),
        ("version.txt", "2026-", "v", "a date"),
    ],
)
def test_a_changed_layout_is_named(amr, name, old, new, words):
    save(amr.folder / name, (amr.folder / name).read_text().replace(old, new).splitlines())
    with pytest.raises(ProtsvmError, match=words):
        prepare("amr", mirror=amr.url)


def test_the_real_catalog_needs_no_version_and_no_network(server, data):
    found, _ = prepare("amr", data / "amr-task", server.url)
    assert not server.asked
    genes = {"tet(A)", "sul1", "mecA", "blaZ", "aadA1", "floR", "blaKPC-2", "gyrA_reference"}
    assert genes <= callable_labels(found)
    assert found.labels.path("blaKPC-2")[-2:] == ("blaKPC", "blaKPC-2")
    assert found.labels[found.ids.index("WP_001028144.1")] == ("aac(6')-Ie", "aph(2'')-Ia")
    assert found.descriptions["tox"] == "diphtheria toxin Tox [VIRULENCE]"


@pytest.mark.parametrize("name", ["AMRProt.fa", "fam.tsv"])
def test_a_cut_catalog_is_refused(cli, server, data, name):
    Path("files").mkdir()
    for path in (data / "amr-task").glob("*.xz"):
        with xopen(path, "rb") as file:
            Path("files", path.stem).write_bytes(file.read())
    content = Path("files", name).read_bytes()
    end = content.rindex(b"\n>" if name == "AMRProt.fa" else b"\n", 0, len(content) * 9 // 10)
    for size in (end + 1, len(content) - 5):
        Path("files", name).write_bytes(content[:size])
        options = ["--downloads", "files", "--mirror", server.url, "--prepare"]
        assert cli("build", "amr", *options, "-o", "folder").refused(f"{name} is cut off")
