"""Real genomes from Debian's any2fasta-examples and kleborate-examples, in each form of input."""

import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path

import pandas as pd
from Bio import SeqIO
from xopen import xopen

import protsvm
from benchmarks.common import ENZYME_MODEL, RESULTS, THREADS, cli, timed, train_enzymes, write_fasta

CASES = ("forms", "calling")
ANY2FASTA = Path("/usr/share/doc/any2fasta/examples")
KLEBORATE = Path("/usr/share/doc/kleborate/examples/data")


def run(cases: Iterable[str] = CASES) -> Iterator[str]:
    if not (ANY2FASTA.is_dir() and KLEBORATE.is_dir()):
        sys.exit("install Debian's any2fasta-examples and kleborate-examples")
    if not ENZYME_MODEL.exists():
        train_enzymes()
    if "forms" in cases:
        yield from forms(ENZYME_MODEL)
    if "calling" in cases:
        for path in sorted(KLEBORATE.glob("*.fna.xz")):
            with protsvm.use_threads(THREADS):
                seconds, records = timed(lambda path=path: protsvm.read_proteins(path))
            cost = cli("classify", ENZYME_MODEL, path, "-o", RESULTS / "genome.tsv")
            yield f"{path.name}: {len(records):,} genes in {seconds:.1f} s; with classify, {cost}"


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
