"""The folder that ``compare`` writes: the genes of each family in each genome, and their page."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import numpy as np

from protsvm.base.arrays import Ints
from protsvm.base.endings import COMPRESSED, FASTA
from protsvm.base.errors import ProtsvmError, UsageError
from protsvm.base.files import PathLike, output_folder
from protsvm.base.runtime import task
from protsvm.io.calls import EVIDENCE, PLACE, Genome, read_calls
from protsvm.reports.clustering import MAX_LEAVES, cluster
from protsvm.reports.names import distinct, path_parts
from protsvm.reports.page import pack, write_page
from protsvm.reports.tables import write_table

FILES = ("counts.tsv", "report.html")
MAX_CELLS = 30_000_000
MAX_DETAILED = 1_000_000
"""Past so many calls, the page holds only the id and the gene of each."""

_ENDINGS = ".fna .ffn .gb .gbk .gbff .embl .gff .gff3 .zip .tar .tgz .tsv .csv .xlsx"
_ENDING = re.compile(f"({'|'.join(map(re.escape, (*COMPRESSED, *FASTA, *_ENDINGS.split())))})+$")


class Comparison(NamedTuple):
    """The content of ``counts.tsv``."""

    families: list[str]
    genomes: list[str]
    counts: Ints


def write_comparison(tables: Sequence[PathLike], folder: Path) -> Comparison:
    """Read the tables of ``classify`` or ``scan``, and write ``FILES``."""
    if not tables:
        raise UsageError("name the tables of calls to compare")
    with output_folder(folder, "compare", FILES, tables):
        calls = read_calls(tables)
        genomes, families = calls.genomes, sorted(set(chain.from_iterable(calls.labels)))
        if len(genomes) > MAX_LEAVES or len(genomes) * len(families) > MAX_CELLS:
            raise ProtsvmError(
                f"{len(genomes):,} genomes by {len(families):,} families are past the limit of "
                f"{MAX_LEAVES:,} genomes or {MAX_CELLS:,} cells. Compare fewer at a time."
            )
        number = {family: i for i, family in enumerate(families)}
        called = [[number[label] for label in labels] for labels in calls.labels]
        texts = [" ".join(map(str, own)) for own in called]
        shown = EVIDENCE if sum(len(g.calls) for g in genomes) <= MAX_DETAILED else EVIDENCE[:2]
        counts, proteins = np.zeros((len(families), len(genomes)), np.int32), []
        with task("Counting genes", len(genomes)) as advance:
            for genome, column in zip(genomes, counts.T, strict=True):
                cells = genome.evidence()
                column += np.bincount(_members(genome, cells, called), minlength=len(families))
                # The page unpacks a genome's proteins only when it is asked for some.
                own = chain(map(texts.__getitem__, genome.calls), *map(cells.__getitem__, shown))
                proteins.append(pack("\0".join(own)))
                genome.rows.clear()
                advance(1)
        sizes = Counter(genome.table for genome in genomes)
        choices = (_possible_names(genome, sizes[genome.table] == 1) for genome in genomes)
        titles = distinct([["family"], *choices])[1:]
        found = Comparison(families, titles, counts)
        _write_page(folder / "report.html", found, calls.names, proteins, shown)
        lines = ([name, *row.tolist()] for name, row in zip(families, counts, strict=True))
        write_table(folder / "counts.tsv", ["family", *titles], lines)
    return found


def _members(genome: Genome, cells: dict[str, list[str]], called: list[list[int]]) -> Ints:
    """The families of each gene, once, whatever its isoforms and domains. R writes none as NA."""
    if not genome.is_scan and not any(cells["gene"]):
        return np.fromiter(chain.from_iterable(map(called.__getitem__, genome.calls)), np.int64)
    places = zip(*(cells[name] for name in ("id", *PLACE)), strict=True)
    proteins = places if genome.is_scan else range(len(genome.calls))
    genes = map(str.strip, cells["gene"])
    pairs = {
        (protein if gene in ("", "NA") else gene, family)
        for gene, protein, call in zip(genes, proteins, genome.calls, strict=True)
        for family in called[call]
    }
    return np.array([family for _, family in pairs], np.int64)


def _possible_names(genome: Genome, is_alone: bool) -> list[str]:
    """Its file's name, and then what may tell it from others of that name."""
    is_nameless = genome.source in ("", "-", ".") or genome.source.startswith("/dev/")
    name, folder, *above = *path_parts(genome.table if is_nameless else genome.source), ""
    table, *folders = path_parts(genome.table)
    stem, table = (_ENDING.sub("", each) or each for each in (name, table))
    return [stem, name, table * is_alone, folder, table, "".join(folders[:1]), *above]


def _write_page(
    path: Path, found: Comparison, names: dict[str, str], proteins: list[str], shown: Sequence[str]
) -> None:
    families, genomes, counts = found
    rows, columns = cluster(counts > 0), cluster(counts.T > 0)
    data = {
        "families": families,
        "names": [names.get(family, "") for family in families],
        "genomes": genomes,
        "counts": pack(counts.astype("<u4").tobytes()),
        "rows": rows.order.tolist(),
        "columns": columns.order.tolist(),
        "joins": columns.joins.round(4).tolist(),
        "evidence": shown,
    }
    spread = np.count_nonzero(counts, axis=1)
    write_page(
        path,
        "compare.html",
        data,
        proteins=proteins,
        detailed=shown == EVIDENCE,
        genomes=len(genomes),
        families=len(families),
        shared=int((spread == len(genomes)).sum()),
        single=int((spread == 1).sum()),
        empty=[genomes[i] for i in np.flatnonzero(~counts.any(axis=0))],
    )
