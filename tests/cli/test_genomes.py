"""The places of genes in tables and in GFF3, and counts of genes."""

import subprocess
import sys
from pathlib import Path
from urllib.parse import unquote

import pytest
from Bio.Seq import reverse_complement, translate
from simulated_dna import contig, gene, gff, junk

from protsvm import load_model, read_proteins
from protsvm.annotate.counts import Counts
from protsvm.annotate.places import Origin, PlacedRow
from protsvm.io.genes import Gene
from protsvm.io.labels import Labels
from protsvm.reports.gff import open_gff

PLACE = ["contig", "gene_start", "gene_end", "strand", "gene_cut"]


@pytest.fixture
def texts(small):
    return [f"M{record.sequence}" for record in small[0][::12]]


def features(path):
    for line in Path(path).read_text().splitlines()[1:]:
        *cells, tags = line.split("\t")
        yield cells, {k: unquote(v) for k, v in (tag.split("=") for tag in tags.split(";"))}


def test_contigs_give_the_calls_of_the_proteins_that_are_written(cli, models, small, texts, write):
    dna, places = contig(texts)
    path = write("g.fna", {"c1": dna, "c2": dna[: places[0][1] - 30]})
    result = cli("classify", models["alignment"], path, "--proteins", "p.faa", "--report", "r.html")
    table = result.table
    assert table.family.tolist() == [*small[1][::12], small[1][0]]
    assert table.strand.tolist() == ["+", "-", "+", "-", "+"]
    assert table.gene_cut.tolist() == ["", "", "", "", "yes"]
    assert int(table.gene_end[2]) == places[2][1]
    assert "Called 5 genes on 2 contigs." in result.err
    again = cli("classify", models["alignment"], "p.faa").table
    assert again.drop(columns="source").equals(table.drop(columns="source"))
    piped = subprocess.check_output(
        [sys.executable, "-m", "protsvm", "classify", models["alignment"], "-", "-q"],
        input=path.read_text(),
        text=True,
    )
    assert piped == result.out.replace(str(path), "-")


@pytest.mark.parametrize("prior", ["0.5", "auto"])
def test_rows_keep_their_own_places_where_ids_repeat(cli, models, texts, write, prior):
    dna, places = contig([texts[0] + texts[1], texts[2], texts[3]])
    lines = [f"c CDS {start} {end} {strand} 0 locus_tag=same" for start, end, strand in places]
    inputs = write("g.gff", gff(lines, c=dna)), write("p.faa", {"same": texts[0]})
    table = cli("scan", models["alignment"], *inputs, "--unknown-prior", prior).table
    assert table.gene_start.tolist() == [*(str(places[i][0]) for i in (0, 0, 1, 2)), ""]
    assert table.source.tolist() == [str(inputs[0])] * 4 + [str(inputs[1])]
    assert not {*PLACE, "gene"} & set(cli("scan", models["alignment"], inputs[1]).table)


@pytest.mark.parametrize("command", ["classify", "scan"])
@pytest.mark.parametrize("strand", "+-")
def test_gff3_lies_on_the_codons_of_each_call(cli, models, texts, write, command, strand):
    protein = texts[0] + texts[2] * (command == "scan")
    coding = gene(protein)
    dna = junk(10) + coding[:100] + junk(50) + coding[100:] + junk(10)
    spans = [(11, 110), (161, len(dna) - 10)]
    if strand == "-":
        dna, spans = (
            reverse_complement(dna),
            [(len(dna) + 1 - b, len(dna) + 1 - a) for a, b in spans],
        )
    path = write("g.gff", gff([f"c CDS {a} {b} {strand} 0 ID=p" for a, b in spans], c=dna))
    table = cli(command, models["alignment"], path).table
    assert cli(command, models["alignment"], path, "-o", "out.gff3").status == 0
    found = dict.fromkeys(table.family, "")
    for (name, _, _, start, end, _, side, phase), tags in features("out.gff3"):
        assert (name, side, tags["protein_id"]) == ("c", strand, "p")
        assert phase == (str(-len(found[tags["Name"]]) % 3) if command == "classify" else ".")
        piece = dna[int(start) - 1 : int(end)]
        found[tags["Name"]] += reverse_complement(piece) if side == "-" else piece
    expected = [f"{protein}*"]
    if command == "scan":
        expected = [protein[int(row.start) - 1 : int(row.end)] for row in table.itertuples()]
        assert len(expected) == 2
    assert list(map(translate, found.values())) == expected


def test_gff3_names_a_protein_without_an_id(cli, models, texts, write):
    path = write("q.fa", f">\n{texts[0]}\n>\n{texts[1]}\n")
    assert cli("scan", models["alignment"], path, "-o", "out.gff3").status == 0
    assert len({cells[0] for cells, _ in features("out.gff3")} - {""}) == 2


def test_gff3_keeps_a_domain_that_has_only_a_node_or_is_in_pieces(tmp_path):
    columns = [
        "id",
        "family",
        "confidence",
        "start",
        "end",
        "pieces",
        "deepest",
        "deepest_confidence",
    ]
    node, split = (
        PlacedRow(["a", None, 0.4, 2, 9, None, "1.1", 0.97]),
        PlacedRow(["b", "x", 0.9, 1, 30, "1-4,21-30", "x", 0.9]),
    )
    node.origin = Origin("q.fa", None, "", 40, 0)
    split.origin = node.origin._replace(gene=Gene("c", 101, 223, "+"))
    with open_gff(tmp_path / "g", columns) as write:
        write([node, split])
    (first, named), *pieces = features(tmp_path / "g")
    assert (first[3:6], named) == (["2", "9", "0.97"], {"Name": "1.1"})
    assert [cells[3:5] for cells, _ in pieces] == [["101", "112"], ["161", "190"]]
    assert pieces[0][1]["ID"] == pieces[1][1]["ID"]


def test_isoforms_count_once_and_pseudogenes_are_in_the_summary(cli, models, texts, write, tsv):
    isoforms = {"p1 pep gene:G1": texts[0], "q pep gene:G2": texts[0], "p2 pep gene:G1": texts[0]}
    isoforms |= {"p3 pep gene:G1": "GSPQ" * 20, "r1 pep gene:G3": "GSPQ" * 20, "r2 pep gene:G3": ""}
    lines = ["c pseudogene 1 9 + . ID=dead", f"c CDS 1 {len(gene(texts[0]))} + 0 locus_tag=G1"]
    inputs = write("pep.fa", isoforms), write("g.gff", gff(lines, c=gene(texts[0])))
    result = cli("classify", models["alignment"], *inputs, "--counts", "c.tsv")
    assert result.table.gene.tolist() == ["G1", "G2", "G1", "G1", "G3", "G3", "G1"]
    counts = tsv("c.tsv")[["a.1.1.2", "unassigned", "too_short"]]
    assert counts.values.tolist() == [["2", "1", "0"], ["1", "0", "0"]]
    assert "Left out 1 pseudogenes." in result.err


def test_counts_follow_a_table_of_parents_and_labels_that_hold_a_semicolon():
    labels = Labels.of(["a", "a;b", "b", "c"], parents={"a;b": "top", "c": "top"})
    counts = Counts(labels, ["source", "status", "family", "families", "deepest"], ["s", "empty"])
    counts.add([["s", "assigned", "a;b", "a;b;c", "a;b"], ["s", "assigned", "a", "a;b", "a"]])
    counts.add([["s", "unassigned", None, None, "top"]])
    full, empty = (dict(zip(counts.header, row, strict=True)) for row in counts.rows())
    expected = {"a": 1, "a;b": 1, "b": 1, "c": 1, "unassigned": 1, "top": 2}
    assert {name: count for name, count in full.items() if count} == {"source": "s", **expected}
    assert set(empty.values()) == {"empty", 0}


def test_no_output_replaces_a_file_in_an_input_folder(cli, models, texts, write):
    Path("in").mkdir()
    path = write("in/g.faa", {"p": texts[0]})
    assert cli("classify", models["mismatch"], "in", "--proteins", path).refused("also an input", 2)
    assert len(read_proteins(path)) == 1


@pytest.mark.parametrize("command", ["classify", "scan"])
def test_python_gives_the_places_and_the_files_of_the_command(cli, models, texts, write, command):
    path = write("g.fna", {"c": contig(texts)[0]})
    words = command, models["alignment"], path
    assert cli(*words, "-o", "a.gff3", "--proteins", "a.faa").status == 0
    method = getattr(load_model(models["alignment"]), command)
    table = method(read_proteins(path), gff3="b.gff3", proteins="b.faa")
    assert table[PLACE].astype(str).values.tolist() == cli(*words).table[PLACE].values.tolist()
    for ending in ("gff3", "faa"):
        assert Path(f"a.{ending}").read_text() == Path(f"b.{ending}").read_text()
