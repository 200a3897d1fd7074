"""Genes on bare contigs, called by Prodigal's method."""

from collections.abc import Iterable, Iterator
from copy import copy
from itertools import groupby
from typing import Any, NamedTuple, cast

import pyrodigal

from protsvm.base.errors import ProtsvmError, name_some
from protsvm.base.runtime import parallel_map, warn
from protsvm.io.dna import Reading
from protsvm.io.entries import Entry
from protsvm.io.genes import Gene

MAX_GENOME = 20_000_000  # bases; the largest bacteria have about 16 million

# A long contig is shared among threads. A window sees so far past its ends that it gives the genes
# that the whole contig would, and it keeps those whose stop codon it holds.
_WINDOW, _MARGIN = 1_000_000, 100_000
_LONG_GENE = 450  # bases; few exons are as long, and few open frames by chance
_DENSE, _SPARSE, _BARE = 0.6, 0.4, 0.2  # shares of a sequence that lie in long genes
_JUDGED_CONTIG, _JUDGED_FILE = 20_000, 3000  # bases
_MOLLICUTE_CODE, _MOLLICUTE_GC = 4, 0.45


class _Contig(NamedTuple):
    name: str
    size: int
    """Its known bases."""
    genes: list[tuple[Gene, str, str]]
    """The place, Prodigal's mark of the ends that are cut, and the protein."""

    @property
    def coding(self) -> int:
        spans = (gene.end - gene.start + 1 for gene, _, _ in self.genes)
        return sum(span for span in spans if span >= _LONG_GENE)


def called_genes(source: str, contigs: Iterable[Entry], reading: Reading) -> Iterator[Entry]:
    """The proteins, under the headers that Prodigal would give them."""
    size = coding = count = 0
    sparse = []
    for contig in (
        _metagenome(contigs, reading) if reading.metagenome else _genome(source, contigs, reading)
    ):
        for number, (gene, partial, protein) in enumerate(contig.genes, 1):
            place = f"{gene.start} # {gene.end} # {gene.strand.strip('+')}1 # partial={partial}"
            yield Entry(f"{contig.name}_{number} # {place}", protein, gene=gene)
        reading.tally.update(contigs=1, called=len(contig.genes))
        size, coding, count = size + contig.size, coding + contig.coding, count + 1
        if contig.size >= _JUDGED_CONTIG and contig.coding < _BARE * contig.size:
            sparse.append(contig.name)
    if size >= max(_JUDGED_FILE, 2 * _LONG_GENE * count) and coding < _SPARSE * size:
        doubt = (
            f"only {coding / size:.0%} of the bases lie in long genes, against 70 to 90% usually"
        )
    elif sparse:
        doubt = f"{len(sparse):,} contigs hold few long genes: {name_some(sparse)}"
    else:
        return
    warn(
        f"{source}: {doubt}. Genes are called as in bacteria, so one with introns comes in pieces "
        "or not at all. For a eukaryote, give its proteins or its annotation."
    )


def _genome(source: str, contigs: Iterable[Entry], reading: Reading) -> Iterable[_Contig]:
    """Learn from the genome itself, if there is enough of it."""
    held, size = [], 0
    for contig in contigs:
        held.append(contig)
        if (size := size + len(contig.text)) > MAX_GENOME:
            raise ProtsvmError(
                f"{source}: over {MAX_GENOME:,} bases, the limit for one prokaryote's genome. For "
                "several, add --metagenome. For a eukaryote, whose genes have introns, give its "
                "proteins or its annotation."
            )
    known = size - sum(contig.text.count("N") for contig in held)
    if known < pyrodigal.IDEAL_SINGLE_GENOME:
        return _metagenome(held, reading)

    def with_code(code: int) -> tuple[list[_Contig], float, float]:
        finder = pyrodigal.GeneFinder(mask=True)
        texts = [contig.text for contig in held]
        (learned,) = parallel_map(
            lambda table: finder.train(*texts, translation_table=table), [cast(Any, code)]
        )
        found = list(_find(finder, held))
        return found, sum(contig.coding for contig in found) / known, learned.gc

    found, density, gc = with_code(reading.code)
    if reading.genetic_code is None and density < _DENSE and gc < _MOLLICUTE_GC:
        others, better, _ = with_code(_MOLLICUTE_CODE)
        if better > max(_DENSE, density + 0.15):
            warn(f"{source} is read with genetic code 4, as TGA ends few of its genes")
            return others
    return found


def _metagenome(contigs: Iterable[Entry], reading: Reading) -> Iterator[_Contig]:
    """Take for each contig the best of the models that Prodigal brings."""
    bins = None
    if reading.genetic_code:
        models = [copy(each.training_info) for each in pyrodigal.METAGENOMIC_BINS]
        for model in models:
            model.translation_table = cast(Any, reading.genetic_code)
        bins = pyrodigal.MetagenomicBins(pyrodigal.MetagenomicBin(model, "") for model in models)
    return _find(pyrodigal.GeneFinder(meta=True, metagenomic_bins=bins, mask=True), contigs)


def _find(finder: pyrodigal.GeneFinder, contigs: Iterable[Entry]) -> Iterator[_Contig]:
    def search(window: tuple[int, Entry, int]) -> tuple[int, _Contig]:
        number, (header, dna, *_), start = window
        name = "".join(header.split()[:1]) or f"unnamed{number}"
        offset, stop, genes = max(start - _MARGIN, 0), min(start + _WINDOW, len(dna)), []
        for gene in finder.find_genes(dna[offset : stop + _MARGIN]) if dna else ():
            begin, end, forward = gene.begin + offset, gene.end + offset, gene.strand > 0
            if start < (end if forward else begin) <= stop:
                partial = f"{gene.partial_begin:d}{gene.partial_end:d}"
                place = Gene(name, begin, end, "+" if forward else "-", cut=partial != "00")
                genes.append((place, partial, gene.translate(include_stop=False)))
        return number, _Contig(name, stop - start - dna.count("N", start, stop), genes)

    windows = (
        (number, contig, start)
        for number, contig in enumerate(contigs, 1)
        for start in range(0, len(contig.text) or 1, _WINDOW)
    )
    for _, group in groupby(parallel_map(search, windows), lambda found: found[0]):
        names, sizes, genes = zip(*(part for _, part in group), strict=True)
        yield _Contig(names[0], sum(sizes), sorted(gene for some in genes for gene in some))
