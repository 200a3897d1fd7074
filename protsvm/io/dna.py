"""Bases: telling them from residues and genes from contigs, and translating them."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from protsvm.base.errors import ProtsvmError, UsageError, name_some
from protsvm.base.runtime import warn
from protsvm.io.entries import Entry, locate, split_fasta

MAX_CONTIG = 1_000_000_000  # characters
BACTERIAL_CODE = 11

_FEWEST_BASES = 100
_LONG_GAP = 10_000  # bases, with which a scaffold may start
_BASES = b"ACGTRYKMSWBDHVN"
_TO_DNA = bytes.maketrans(b"UX", b"TN")
_LAYOUT = b" \t\n\f0123456789-.*"
_FRAME = re.compile(r"\[frame=([123])\]")


@dataclass(frozen=True)
class Reading:
    """What to do with DNA, and a tally of what was done."""

    allow_nucleotides: bool = False
    metagenome: bool = False
    genetic_code: int | None = None
    translates: bool = True
    """Whether a FASTA file of DNA gives proteins, and not an error."""
    tally: Counter[str] = field(default_factory=Counter, repr=False)

    def __post_init__(self) -> None:
        if self.genetic_code is not None:
            from pyrodigal import TRANSLATION_TABLES

            if self.genetic_code not in TRANSLATION_TABLES:
                known = ", ".join(map(str, sorted(TRANSLATION_TABLES)))
                raise UsageError(f"the genetic code must be one of {known}")

    @property
    def code(self) -> int:
        """The genetic code, where a file states none."""
        return self.genetic_code or BACTERIAL_CODE


def is_nucleotide(text: str) -> bool:
    """Nearly all bases, and some of each: poly-A and (GA)n are proteins."""
    counts = [text.count(base) for base in "ACG"] + [text.count("T") + text.count("U")]
    return (
        len(text) >= _FEWEST_BASES
        and sum(counts) + text.count("N") >= 0.95 * len(text)
        and (min(counts) >= 0.03 * sum(counts) > 0 or text.count("N") >= _LONG_GAP)
    )


def not_proteins(source: str) -> ProtsvmError:
    """The error for DNA where it is not translated."""
    return ProtsvmError(
        f"{source} looks like DNA or RNA, and proteins are needed here. classify, scan and "
        "read_proteins translate it, from FASTA. Pass --allow-nucleotides if these are proteins."
    )


def dna_entries(source: str, blocks: Iterable[str]) -> Iterator[Entry]:
    """The records of a FASTA file of DNA or RNA, as :func:`bases`."""
    for header, text, *_ in split_fasta(source, blocks, MAX_CONTIG, f"{MAX_CONTIG:,} bases"):
        yield Entry(header, bases(locate(source, header), text))


def bases(where: str, text: str) -> str:
    """DNA in upper case, without its layout."""
    found = text.replace("\ufeff", "").replace("\xa0", "").encode(errors="replace")
    found = found.upper().translate(_TO_DNA, _LAYOUT)
    if foreign := found.translate(None, _BASES):
        raise ProtsvmError(
            f"{where}: {chr(foreign[0])!r} is not a base. A file holds DNA or proteins, not both."
        )
    return found.decode()


def translate(dna: str, code: int, has_start: bool = True) -> str:
    """The protein, without a final stop. A gene's start codon is M, whichever it is."""
    from Bio.Data.CodonTable import unambiguous_dna_by_id
    from Bio.Seq import translate as translated

    protein: str = translated(dna[: len(dna) // 3 * 3], code).removesuffix("*")
    is_start = has_start and dna[:3] in unambiguous_dna_by_id[code].start_codons
    return "M" + protein[1:] if is_start else protein


def are_genes(entries: Iterable[Entry], code: int) -> bool:
    """Whether most bases are in records that are one open reading frame each.

    A whole gene may hold TGA, so that those of another genetic code get a warning of their own.
    """
    balance = 0
    for entry in entries:
        dna = entry.text
        is_whole = dna.startswith("ATG") and dna.endswith(("TAA", "TAG")) and not len(dna) % 3
        is_open = any("*" not in translate(dna, each) for each in [code, *[4] * is_whole])
        balance += (len(dna) - dna.count("N")) * (1 if is_open else -1)
    return balance > 0


def translated_genes(entries: Iterable[Entry], reading: Reading) -> Iterator[Entry]:
    """The protein of each gene. One that lacks its start is read in its most open frame."""
    for entry in entries:
        if "[pseudo=true]" in entry.header:
            reading.tally["pseudogenes"] += 1
            continue
        reading.tally["translated"] += 1
        stated = _FRAME.search(entry.header)
        frame = int(stated[1]) - 1 if stated else 0
        protein = translate(entry.text[frame:], reading.code, not frame)
        if "*" in protein and not stated:
            others = (translate(entry.text[shift:], reading.code, False) for shift in (1, 2))
            protein = next((other for other in others if "*" not in other), protein)
        yield entry._replace(text=protein)


def watch_stops(source: str, entries: Iterable[Entry]) -> Iterator[Entry]:
    """Pass translated genes on, and name those that hold a stop."""
    stopped = []
    for entry in entries:
        if "*" in entry.text[:-1]:
            stopped += entry.header.split()[:1]
        yield entry
    if stopped:
        warn(
            f"{source}: {len(stopped):,} genes have a stop codon inside: {name_some(stopped)}. "
            "Are they RNA genes or pseudogenes, or is another --genetic-code needed?"
        )
