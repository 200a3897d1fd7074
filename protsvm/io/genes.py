"""Where a protein's gene lies."""

import re
from typing import NamedTuple

_PRODIGAL = re.compile(r"(\S+)_\d+ # (\d{1,12}) # (\d{1,12}) # (-?)1 # \S*partial=([01]{2})")
# A gene's symbol would not do: a genome may have many genes called tnpA.
_LOCUS = re.compile(
    r"(?: gene:| gene=(?=WBGene)| parent=(?=FBgn)| locus=(?=\S+ ID=)|\[locus_tag=|GeneID[:=])"
    r"([^\s,;\]]+)"
)


class Gene(NamedTuple):
    """Positions count from 1 and are inclusive, and ``start`` is the lower on either strand."""

    contig: str
    start: int
    end: int
    strand: str
    """``+`` or ``-``."""
    pieces: tuple[tuple[int, int], ...] = ()
    """The coding stretches in the order of translation, unless the whole gene is the only one."""
    cut: bool = False
    """Whether the gene runs off its contig, or its file marks it as partial."""

    def stretches(self, first: int, last: int) -> list[tuple[int, int]]:
        """Where the codons of some residues lie, in the order of translation.

        >>> Gene("c", 11, 50, "-", ((41, 50), (11, 30))).stretches(2, 5)
        [(41, 47), (26, 30)]
        """
        found, begin, stop = [], 3 * (first - 1), 3 * last
        for low, high in self.pieces or [(self.start, self.end)]:
            a, b = max(begin, 0), min(stop, high - low + 1) - 1
            if a <= b:
                found.append((high - b, high - a) if self.strand == "-" else (low + a, low + b))
            begin, stop = begin - (high - low + 1), stop - (high - low + 1)
        return found


def gene_of(contig: str, strand: str, parts: list[tuple[int, int]], phase: int, cut: bool) -> Gene:
    """From the parts in the order of translation. ``phase`` bases come before the first codon."""
    (low, high), *rest = parts
    pieces = ((low, high - phase) if strand == "-" else (low + phase, high), *rest)
    start, end = min(low for low, _ in parts), max(high for _, high in parts)
    return Gene(contig, start, end, strand, pieces if phase or rest else (), cut)


def protein_name(protein_id: str, locus_tag: str) -> str:
    """A protein's accession. Prokka and Bakta only make one up from the locus tag."""
    return "" if locus_tag and locus_tag in protein_id else protein_id


def place_in(header: str) -> Gene | None:
    """The place that Prodigal writes in a header.

    >>> place_in("c_1_7 # 3 # 95 # -1 # ID=1_7;partial=10")
    Gene(contig='c_1', start=3, end=95, strand='-', pieces=(), cut=True)
    """
    if not (found := _PRODIGAL.match(header)):
        return None
    contig, start, end, minus, partial = found.groups()
    return Gene(contig, int(start), int(end), minus or "+", cut=partial != "00")


def locus_in(header: str) -> str:
    """The gene that Ensembl, NCBI, WormBase, FlyBase or Phytozome names in a header.

    >>> [locus_in(text) for text in ("p1 pep gene:ENSG01.4", "p2 [gene=tnpA] [locus_tag=b7]")]
    ['ENSG01.4', 'b7']
    """
    return found[1] if (found := _LOCUS.search(header)) else ""
