"""Real genomes from Debian's any2fasta-examples and kleborate-examples, in each form of input."""

import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

import pandas as pd
from Bio import SeqIO
from xopen import xopen

import protsvm
from benchmarks.common import RESULTS, cli, data, write_fasta
from benchmarks.tasks import calls_of, task

CASES = ("forms", "alleles")
ANY2FASTA = Path("/usr/share/doc/any2fasta/examples")
KLEBORATE = Path("/usr/share/doc/kleborate/examples/data")


def run(cases: Iterable[str] = CASES) -> Iterator[str]:
    if not (ANY2FASTA.is_dir() and KLEBORATE.is_dir()):
        sys.exit("install Debian's any2fasta-examples and kleborate-examples")
    if "forms" in cases:
        yield from forms(task("enzyme").model())
    if "alleles" in cases:
        yield from alleles()


def alleles() -> Iterator[str]:
    """Beta-lactamases, against a search of the six frames of each contig for catalogue entries."""
    model, folder = RESULTS / "catalogue.protsvm", data("amr-task")
    yield f"build amr: {cli('build', 'amr', '--downloads', folder, '-o', model)}"
    entries = protsvm.read_fasta(folder / "AMRProt.fa.xz")
    fields = [f"{each.id} {each.description}".split("|") for each in entries]
    catalogue = {
        entry.sequence.rstrip("*")[1:]: own[3]  # a start codon need not be ATG
        for entry, own in zip(entries, fields, strict=True)
        if own[3].startswith("bla")
    }
    for path in sorted(KLEBORATE.glob("*.fna.xz")):
        with xopen(path) as file:
            strands = [
                s for c in SeqIO.parse(file, "fasta") for s in (c.seq, c.seq.reverse_complement())
            ]
        frames = (s[i : i + (len(s) - i) // 3 * 3].translate(11) for s in strands for i in range(3))
        text = " ".join(map(str, frames))
        expected = Counter(n for own, n in catalogue.items() for _ in range(text.count(f"{own}*")))
        cost, calls = calls_of("classify", model, path)
        calls = calls[calls.best_family.str.startswith("bla") & (calls.deepest != "")]
        exact = Counter(calls.family[calls.match == "exact"])
        others = calls[calls.match != "exact"]
        yield f"{path.name}: {cost}; the same alleles: {exact == expected}"
        yield f"  exact search {dict(expected)}; protsvm {dict(exact)}"
        yield f"  not exact: {', '.join(others.deepest)}"


def forms(model: Path) -> Iterator[str]:
    """An annotated genome against its proteins and its contigs, which Biopython takes from it."""
    genbank, gff = ANY2FASTA / "test.gbk.gz", ANY2FASTA / "test.gff.gz"
    with xopen(genbank) as file:
        contigs = list(SeqIO.parse(file, "genbank"))
    features = (feature.qualifiers for contig in contigs for feature in contig.features)
    coding = [each for each in features if "translation" in each]
    proteins = write_fasta(
        "genome.faa", *([each[key][0] for each in coding] for key in ("translation", "protein_id"))
    )
    annotated, plain = _calls(model, genbank), _calls(model, proteins)
    same = plain.drop(columns="source").equals(annotated[plain.columns].drop(columns="source"))
    yield f"GenBank: {len(annotated):,} proteins; the same table as from its FASTA: {same}"
    bare = write_fasta("genome.fna", (str(c.seq) for c in contigs), (c.id for c in contigs))
    yield f"GenBank: {_recovered(annotated, _calls(model, bare))}"
    with xopen(gff) as file:
        bare.write_text(file.read().partition("##FASTA\n")[2])
    yield f"Prokka's GFF3: {_recovered(_calls(model, gff), _calls(model, bare))}"


def _calls(model: Path, path: Path) -> pd.DataFrame:
    cli("classify", model, path, "-o", RESULTS / "genome.tsv")
    return pd.read_csv(RESULTS / "genome.tsv", sep="\t", dtype=str, na_filter=False)


def _recovered(annotated: pd.DataFrame, bare: pd.DataFrame) -> str:
    """A call is the same if it has the family and the stop codon."""

    def calls(table: pd.DataFrame) -> Counter[tuple[str, str, str]]:
        table = table[table.status == "assigned"]
        stops = table.gene_end.where(table.strand == "+", table.gene_start)
        return Counter(zip(table.contig, stops, table.family, strict=True))

    wanted, found = calls(annotated), calls(bare)
    return (
        f"its bare contigs give {(wanted & found).total() / wanted.total():.3f} of its "
        f"{wanted.total():,} calls, and {(found - wanted).total():,} more"
    )
