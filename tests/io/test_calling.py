"""Proteins from a FASTA file of DNA."""

import pyrodigal
import pytest
from simulated_dna import contig, gene, junk, proteins

from protsvm import ProtsvmError, ProtsvmWarning, read_fasta, read_proteins, use_threads
from protsvm.io import calling

pytestmark = pytest.mark.filterwarnings("error")
PROTEINS = proteins(150)
DNA, PLACES = contig(PROTEINS)


def found_share(records, texts=PROTEINS):
    return len({record.sequence for record in records} & set(texts)) / len(texts)


def test_a_genome_gives_prodigals_genes_whatever_the_windows_and_threads(write, monkeypatch):
    finder = pyrodigal.GeneFinder()
    finder.train(DNA)
    expected = [(g.begin, g.end, g.translate(include_stop=False)) for g in finder.find_genes(DNA)]
    path = write("g.fna", {"chr one": DNA})
    for window, threads in ((1_000_000, 1), (9001, 2)):
        monkeypatch.setattr(calling, "_WINDOW", window)
        monkeypatch.setattr(calling, "_MARGIN", 8000)
        with use_threads(threads):
            records = read_proteins(path)
        assert [(r.gene.start, r.gene.end, r.sequence) for r in records] == expected
    assert len({record.gene[1:4] for record in records} & set(PLACES)) > 140
    assert (records[1].id, records[1].gene.contig) == ("chr_2", "chr")


def test_layout_case_and_rna_change_nothing(write):
    dna = DNA[:9000]
    lines = "\r\n".join(dna[i : i + 70] for i in range(0, len(dna), 70))
    messy = read_proteins(write("g.fa", f"\ufeff>c\r\n{lines.lower().replace('t', 'u')}"))
    assert messy == read_proteins(write("g.fa", {"c": dna})) != []


def test_a_contig_may_be_one_line_of_millions_and_start_with_a_gap(write):
    records = read_proteins(write("g.fna", {"c": "N" * 2_500_000 + DNA[:9000]}))
    assert (PLACES[2][0] + 2_500_000, PROTEINS[2]) in [(r.gene.start, r.sequence) for r in records]


def test_a_gene_that_runs_off_its_contig_is_marked(write):
    records = read_proteins(write("g.fna", {"c": DNA[PLACES[0][0] + 200 : PLACES[4][1] - 200]}))
    assert [record.gene.cut for record in records] == [True, False, False, False, True]


def test_a_genome_over_the_limit_needs_to_be_called_a_metagenome(write, monkeypatch):
    monkeypatch.setattr(calling, "MAX_GENOME", 20_000)
    path = write("g.fna", {"a": DNA[:15_000], "empty": "", "b": DNA[15_000:30_000]})
    with pytest.raises(ProtsvmError, match=r"over 20,000 bases.*--metagenome.*introns"):
        read_proteins(path)
    assert {record.gene.contig for record in read_proteins(path, metagenome=True)} == {"a", "b"}


def test_another_genetic_code(write):
    texts = [text.replace("Y", "W") for text in PROTEINS]
    dna, places = contig(texts, 4)
    with pytest.warns(ProtsvmWarning, match="read with genetic code 4"):
        assert found_share(read_proteins(write("g.fna", {"c": dna})), texts) > 0.9
    path = write("g.fna", {"c": dna[: places[3][1] + 40]})
    for record, text in zip(read_proteins(path, genetic_code=25), texts[:4], strict=True):
        assert record.sequence.replace("W", "G") == text.replace("W", "G")
        assert record.sequence.count("W") < text.count("W")
    with pytest.raises(ProtsvmError, match="genetic code must be one of"):
        read_proteins(path, genetic_code=7)


def test_introns_get_a_message(write):
    exons = [DNA[start : start + 150] for start in range(0, 12_000, 150)]
    spliced = "".join(f"{exon}GT{junk(200, i)}AG" for i, exon in enumerate(exons))
    with pytest.warns(ProtsvmWarning, match="lie in long genes.*introns"):
        read_proteins(write("g.fna", {"c": spliced}))
    with pytest.warns(ProtsvmWarning, match='1 contigs hold few long genes: "host".*introns'):
        read_proteins(write("g.fna", {"c": DNA, "host": spliced}))


def test_genes_are_translated_and_not_called(write):
    genes = {f"g{i}": gene(text) for i, text in enumerate(PROTEINS[:8])}
    genes["g1"] = "GTG" + genes["g1"][3:]
    genes["g2"] = genes["g2"][1:]
    genes["rna"], genes["dead [pseudo=true]"] = junk(600), junk(300)
    with pytest.warns(ProtsvmWarning) as caught:
        records = read_proteins(write("genes.ffn", genes))
    expected = [*PROTEINS[:2], PROTEINS[2][1:], *PROTEINS[3:8]]
    assert [record.sequence for record in records[:-1]] == expected
    assert (records[-1].id, records[0].gene) == ("rna", None)
    stops, pseudogenes = (str(each.message) for each in caught)
    assert '1 genes have a stop codon inside: "rna"' in stops
    assert "1 pseudogenes" in pseudogenes


def test_genes_of_another_code_are_still_genes(write):
    text = PROTEINS[0].replace("L", "W")
    path = write("genes.ffn", {"g": gene(text, 4)})
    assert read_proteins(path, genetic_code=4)[0].sequence == text
    with pytest.warns(ProtsvmWarning, match="another --genetic-code"):
        assert len(read_proteins(path)) == 1


def test_dna_is_refused_where_proteins_are_needed_and_beside_them(write):
    with pytest.raises(ProtsvmError, match="looks like DNA"):
        read_fasta(write("g.fna", {"c": DNA}))
    with pytest.raises(ProtsvmError, match=r"""record "p": '.' is not a base"""):
        read_proteins(write("g.fna", {"c": DNA, "p": PROTEINS[0]}))
