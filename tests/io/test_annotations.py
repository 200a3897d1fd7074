"""GenBank, EMBL and GFF3. Biopython writes the first two here."""

import re
import warnings
from contextlib import suppress

import pytest
from Bio.Seq import Seq, reverse_complement
from Bio.SeqFeature import Location, SeqFeature
from Bio.SeqRecord import SeqRecord
from hypothesis import given
from hypothesis import strategies as st
from simulated_dna import contig, gene, gff, junk, proteins

from protsvm import ProtsvmError, ProtsvmWarning, read_fasta, read_proteins
from protsvm.io.genes import Gene

A, B = "MKVLATGGHHWEPPQRSTND", "MWWHHCCMMPPQRSTNDIYC"
SPLICED = gene(B)[:20] + junk(30) + gene(B)[20:]
DNA = "GTG" + gene(A)[3:] + reverse_complement(SPLICED) + "C" + gene(A)[3:]
EXPECTED = [
    ("t1", A, Gene("c1", 1, 63, "+"), "t1"),
    ("XP_1.1", B, Gene("c1", 64, 156, "-", ((137, 156), (64, 106))), "t2"),
    ("t3", A[1:], Gene("c1", 157, 217, "+", ((158, 217),), True), "t3"),
]
GFF = gff(
    [
        "c1 CDS 1 63 + 0 ID=a;locus_tag=t1;protein_id=gnl|Bakta|t1",
        "c1 gene 64 156 - . ID=g;locus_tag=t2",
        "c1 mRNA 64 156 - . ID=m;Parent=g",
        "c1 CDS 64 106 - 1 ID=b;Parent=m;protein_id=XP_1.1",
        "c1 CDS 137 156 - 0 ID=b;Parent=m;protein_id=XP_1.1",
        "c1 CDS 157 217 + 1 ID=c;locus_tag=t3;partial=true;start_range=.,157",
        "c1 pseudogene 5 40 + . ID=p;locus_tag=t4",
        "c1 CDS 5 40 + 0 ID=d;Parent=p;locus_tag=t4",
    ],
    c1=DNA,
)


def flat_file(form, features=None, dna=DNA):
    features = features or [
        ("CDS", "1..63", {"locus_tag": "t1", "protein_id": "Prokka:t1"}),
        ("CDS", "complement(join(64..106,137..156))", {"locus_tag": "t2", "protein_id": "XP_1.1"}),
        ("CDS", "<157..217", {"locus_tag": "t3", "codon_start": 2}),
        ("gene", "5..40", {"locus_tag": "t4", "pseudo": None}),
        ("CDS", "5..40", {"locus_tag": "t4"}),
    ]
    made = [
        SeqFeature(Location.fromstring(place), kind, qualifiers=own)
        for kind, place, own in features
    ]
    record = SeqRecord(Seq(dna), "c1", "c1", features=made, annotations={"molecule_type": "DNA"})
    return record.format(form)


FILES = {"genbank": flat_file("genbank"), "embl": flat_file("embl"), "gff": GFF}


def facts(records):
    return [(r.id, r.sequence, r.gene, r.locus) for r in records]


@pytest.mark.parametrize("form", FILES)
@pytest.mark.parametrize("newline", ["\n", "\r\n", " \n\n"])
def test_each_format_gives_the_proteins_and_counts_the_pseudogene(write, form, newline):
    path = write("genome", "\ufeff" + FILES[form].replace("\n", newline))
    for read in (read_proteins, read_fasta):
        with pytest.warns(ProtsvmWarning, match="^1 pseudogenes are left out"):
            assert facts(read(path)) == EXPECTED


def test_a_stated_translation_and_code_come_first(write):
    features = [("CDS", "1..9", {"translation": "MUW"}), ("CDS", "1..9", {"transl_table": 4})]
    path = write("g.gbk", flat_file("genbank", features, "ATGTGATGG"))
    found = [(record.id, record.sequence) for record in read_proteins(path, genetic_code=25)]
    assert found == [("c1_1", "MUW"), ("c1_2", "MWW")]


@pytest.mark.filterwarnings("ignore:1 pseudo")
def test_prokkas_locus_line_in_which_the_name_runs_into_the_length(write):
    name = "NODE_1_length_217_cov_20.51"
    text = re.sub(r"LOCUS.*", f"LOCUS       {name}217 bp   DNA linear", FILES["genbank"])
    assert {record.gene.contig for record in read_proteins(write("g.gbk", text))} == {name}


@pytest.mark.parametrize("form", FILES)
def test_a_file_that_is_cut_short_is_refused(write, form):
    for lost in (20, 120):
        with pytest.raises(ProtsvmError, match="cut short"):
            read_proteins(write("genome", FILES[form][:-lost]))


def test_a_file_without_genes_is_contigs(write):
    texts = proteins(6)
    dna = contig(texts)[0]
    for text in (flat_file("embl", [("source", "1..9", {})], dna), gff([], c1=dna)):
        assert texts[2] in [record.sequence for record in read_proteins(write("genome", text))]


def test_isoforms_whose_parts_have_ids_of_their_own(write):
    features = [
        "c%2C1 gene 1 93 + . ID=g1",
        *(f"c%2C1 mRNA 1 93 + . ID=g1.t{n};Parent=g1" for n in (1, 2)),
        "c%2C1 CDS 1 20 + 0 ID=x;Parent=g1.t1,g1.t2",
        "c%2C1 CDS 51 93 + 1 ID=y;Parent=g1.t1",
        "c%2C1 CDS 54 93 + 1 ID=z;Parent=g1.t2",
    ]
    first, second = read_proteins(write("g.gff3", gff(features, **{"c,1": SPLICED})))
    assert (first.id, first.sequence, first.locus) == ("g1.t1", B, "g1")
    assert (second.id, second.sequence[7:], second.locus) == ("g1.t2", B[8:], "g1")


def test_a_gene_across_the_origin_of_a_circle(write):
    features = ["c region 1 63 + . ID=c;Is_circular=true", "c CDS 34 96 + 0 ID=a"]
    path = write("g.gff3", gff(features, c=gene(A)[30:] + gene(A)[:30]))
    assert read_proteins(path)[0].sequence == A


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (GFF.partition("##FASTA")[0], "has no sequence"),
        (GFF.replace(">c1", ">chr1"), '1 contigs have genes but no sequence: "c1"'),
        (GFF.replace("\t1\t63\t.\t+", "\t1\t63\t.\t."), "line 2: not GFF3"),
        (GFF.replace("##gff-version 3", "My genome"), "line 1: not GFF3"),
        (GFF.replace("ID=a;", "transl_table=x;"), "bad transl_table"),
        ('c\t.\tCDS\t1\t9\t.\t+\t0\tgene_id "g";\n', "GTF"),
        (FILES["genbank"].replace("1..63", "1..6300"), 'cannot read "t1"'),
        (FILES["genbank"].rstrip("/\n") + "\n" + FILES["genbank"], "cut short"),
    ],
)
def test_errors_name_the_cause(write, content, cause):
    with pytest.raises(ProtsvmError, match=cause):
        read_proteins(write("genome", content))


@pytest.mark.parametrize("form", FILES)
@given(
    st.lists(st.tuples(st.floats(0, 1), st.integers(0, 30), st.text('\n\t /"=.(,1a', max_size=3)))
)
def test_any_damage_gives_records_or_a_clear_error(tmp_path_factory, form, edits):
    text, path = FILES[form], tmp_path_factory.getbasetemp() / "damaged"
    for share, lost, new in edits:
        place = int(share * len(text))
        text = text[:place] + new + text[place + lost :]
    path.write_text(text)
    with suppress(ProtsvmError), warnings.catch_warnings(action="ignore"):
        assert all(re.fullmatch("[A-Z*]*", record.sequence) for record in read_proteins(path))
