"""Each file in fixtures/inputs, through the command that its users would run."""

import json
import shutil
from pathlib import Path

import pandas as pd
import pytest
from Bio import SeqIO

from protsvm.cli.app import main
from protsvm.model.storage import read_model

INPUTS = Path(__file__).parent.parent / "fixtures" / "inputs"
FAST = ["--kernel", "spectrum(2)", "-q"]
TABLE = "seqs.fa --labels labels.txt"
TRAININGS = {
    "index-column": TABLE,
    "r-row-names": TABLE,
    "r-write-table": TABLE,
    "dash-for-none": TABLE,
    "hmmer-tblout": f"{TABLE} --label-column 3",
    "interproscan": f"{TABLE} --label-column 5",
    "literal-quote": TABLE,
    "orthogroups": TABLE,
    "version-suffix": TABLE,
    "no-break-space": TABLE,
    "same-file-name": "GTPase/seqs.fa HTH/seqs.fa Aminotran/seqs.fa --labels-from-files",
    "folder": "families --labels-from-files",
    "label-in-header": r"seqs.fa --label-pattern \|(.+?)\|",
    "stockholm": "seed.sto",
    "kofamscan": f"{TABLE} --label-column KO",
    "dbcan": f"{TABLE} --label-column HMMER",
    "cd-hit": "seqs.fa --labels seqs.clstr",
    "hmmer-weak-hits": f"{TABLE} --label-column 3",
    "interproscan-coils": f"{TABLE} --label-column 5",
    "merged-cells": "seqs.fa --labels labels.xlsx",
    "clustal": "families --labels-from-files",
}
FAMILIES = ["GTPase", "HTH", "Aminotran"]
RENAMED = {
    "no-break-space": [f"{name} fold" for name in FAMILIES],
    "kofamscan": ["K02358", "K07729", "K00812"],
    "dbcan": ["GH5", "GT2", "CE4"],
    "cd-hit": ["Cluster_0", "Cluster_1", "Cluster_2"],
}
GENOMES = {
    "genbank/genome.gbk": "",
    "gff3-with-fasta/genome.gff": "",
    "prokka-folder/DEMO": "",
    "ncbi-datasets/ncbi_dataset.zip": "/ncbi_dataset/data/GCF_000000001.1",
}
NOTES = {
    "dash-for-none": '2 sequences have no label, and are left out: "extra1", "extra2"',
    "version-suffix": '15 ids were matched without the version, as "WP_000000100" to',
    "same-file-name": "the families are the folders",
    "kofamscan": "15 of 30 rows give no label",
    "hmmer-weak-hits": "15 of 30 rows give no label",
    "interproscan-coils": "30 of 45 rows give no label",
}


def learned(path):
    data = read_model(path).data
    return dict(zip(data.sequences.strings(), (own for (own,) in data.labels), strict=True))


@pytest.fixture(scope="module")
def truth():
    labels = dict(line.split() for line in (INPUTS / "clean/labels.txt").read_text().splitlines())
    return {str(r.seq): labels[r.id] for r in SeqIO.parse(INPUTS / "clean/seqs.fa", "fasta")}


@pytest.fixture(scope="module")
def three_families(tmp_path_factory):
    path = tmp_path_factory.mktemp("clean") / "model"
    words = ["train", INPUTS / "clean/seqs.fa", "--labels", INPUTS / "clean/labels.txt", "-o", path]
    assert main([str(word) for word in words]) == 0
    return path


@pytest.mark.parametrize("case", TRAININGS)
def test_training_gives_the_three_families(cli, tmp_path, truth, case):
    shutil.copy(INPUTS / "clean/seqs.fa", tmp_path)
    shutil.copytree(INPUTS / case, tmp_path, dirs_exist_ok=True)
    result = cli("train", *TRAININGS[case].split(), *FAST, "-o", "m")
    assert result.status == 0, result.err
    names = dict(zip(FAMILIES, RENAMED.get(case, FAMILIES), strict=True))
    assert learned("m") == {sequence: names[label] for sequence, label in truth.items()}
    assert NOTES[case] in result.err if case in NOTES else "labels.txt" not in result.err


@pytest.mark.parametrize("ending", ["tsv", "csv", "xlsx"])
def test_a_table_that_holds_the_sequences(cli, truth, three_families, ending):
    table, name = pd.read_csv(INPUTS / "sequence-table/uniprot.tsv", sep="\t"), f"uniprot.{ending}"
    if ending == "xlsx":
        table.to_excel(name, index=False)
    else:
        table.to_csv(name, sep="," if ending == "csv" else "\t", index=False)
    assert cli("train", name, "--label-column", "Protein families", *FAST, "-o", "m").status == 0
    assert learned("m") == truth
    assert cli("train", name, *FAST, "-o", "m").refused("pick it with --label-column")
    assert cli("classify", three_families, name).table.id.tolist() == table.Entry.tolist()


@pytest.mark.parametrize(
    ("case", "statuses", "note"),
    [
        ("sequence-unavailable", ["assigned", "invalid"], "'Sequence unavailable' is text"),
        ("pir", ["assigned"], "read as PIR"),
        ("a3m", ["assigned"], '2 A3M annotations are skipped: "ss_pred", "ss_conf"'),
    ],
)
def test_text_is_not_classified_as_residues(cli, three_families, write, case, statuses, note):
    result = cli("classify", three_families, INPUTS / case / "q.fa")
    first = next(SeqIO.parse(INPUTS / "clean/seqs.fa", "fasta"))
    clean = cli("classify", three_families, write("a.fa", {"a": first.seq})).table
    assert result.table.status.tolist() == statuses
    assert (result.table.id[0], result.table.score[0]) == ("a", clean.score[0])
    assert note in result.err


def test_a_table_without_a_header_gives_every_row(cli, three_families):
    table = cli("classify", three_families, INPUTS / "first-row/q.tsv").table
    assert table.family.tolist() == [family for family in FAMILIES for _ in range(5)]


@pytest.mark.parametrize("case", GENOMES)
def test_a_genome_gives_each_gene_once_with_its_place(cli, three_families, case):
    result = cli("classify", three_families, INPUTS / case, "-q")
    columns = ["id", "family", "contig", "gene_start", "gene_end", "strand", "gene_cut"]
    assert result.table[columns].values.tolist() == [
        ["DEMO_00001", "GTPase", "contig_1", "61", "558", "+", ""],
        ["DEMO_00002", "HTH", "contig_1", "619", "786", "-", ""],
        ["DEMO_00003", "Aminotran", "contig_1", "847", "1857", "+", ""],
    ]
    assert set(result.table.source) == {f"{INPUTS / case}{GENOMES[case]}"}
    assert not result.err


def test_a_folder_is_counted_file_by_file(cli, three_families, tsv):
    assert cli("classify", three_families, INPUTS / "folder/families", "--counts", "c").status == 0
    counts = tsv("c")
    assert [Path(source).stem for source in counts.source] == ["Aminotran", "GTPase", "HTH"]
    assert [row[Path(row.source).stem] for _, row in counts.iterrows()] == ["5"] * 3


def test_stockholm_descriptions_name_the_families(cli):
    assert cli("train", INPUTS / "stockholm/seed.sto", *FAST, "-o", "m").status == 0
    assert "About HTH" in json.dumps(json.loads(cli("info", "m", "--json").out)["families"])


def test_several_labels_in_a_libsvm_file(cli, write):
    path = write("s.fa", {"a x;z": "MKVLAT", "b y": "WWHHCC", "c": "PPQRST"})
    options = ["--label-pattern", " (.*)", "--label-separator", ";", "--format", "libsvm"]
    lines = cli("gram", path, *options).out.splitlines()
    assert [line.split()[0] for line in lines] == ["1,3", "2", "0"]
