"""A file of sequences, and the format that its first lines show."""

import os
import re
from collections.abc import Callable, Iterator
from enum import Enum, auto
from functools import cached_property
from itertools import chain
from typing import IO, NamedTuple

from protsvm.base.files import MAX_LINE, read_blocks
from protsvm.io.alignments import CLUSTAL_HEADERS
from protsvm.io.cells import is_workbook
from protsvm.io.dna import is_nucleotide
from protsvm.io.entries import content
from protsvm.io.genes import locus_in, place_in

_SAMPLE = 30_000  # characters
_GENBANK = re.compile(r"^(?:LOCUS {2,}\S|ID   .* BP\.)", re.MULTILINE)
_GFF = re.compile(r"^(?:[^\t\n]+\t){3}\d+\t\d+\t[^\t\n]+\t[-+.?]\t[012.]\t", re.MULTILINE)
_NOT_LETTERS = re.compile(r"[^A-Z]+")
_HEADER = re.compile(r">[ \t]*(.*)")


class Kind(Enum):
    """What a file holds."""

    NOTHING = auto()
    PROTEINS = auto()
    DNA = auto()
    STOCKHOLM = auto()
    CLUSTAL = auto()
    GENBANK = auto()
    """Or EMBL."""
    GFF = auto()
    """With its sequence, unless the file is a pipe: then that is not known."""
    BARE_GFF = auto()
    OTHER = auto()
    """A table, if anything."""


class Format(NamedTuple):
    """The kind of a file and, for FASTA, what its first headers say of genes."""

    kind: Kind
    has_places: bool = False
    has_loci: bool = False
    sample: str = ""
    """The start of a file of DNA."""


class File:
    """A file on the disk or in an archive, or a pipe, which can be read only once."""

    def __init__(
        self,
        name: str,
        size: int | None = None,
        opener: Callable[[], IO[bytes]] | None = None,
        position: int = 0,
    ) -> None:
        self.name, self.position, self._opener = name, position, opener
        self.is_pipe = not opener and (name == "-" or not os.path.isfile(name))
        self.size = size or (0 if opener or self.is_pipe else os.path.getsize(name))
        self._begun: Iterator[str] | None = None

    def blocks(self) -> Iterator[str]:
        """The text, from its start."""
        return self._begun or read_blocks(self.name, self._opener)

    @cached_property
    def format(self) -> Format:
        """What the first lines show."""
        if is_workbook(self.name):
            return Format(Kind.OTHER)
        blocks, head, first = self.blocks(), "", ""
        while not first and len(head) <= MAX_LINE and (block := next(blocks, "")):
            head += block
            first = next(filter(content, block.split("\n")), "")
        if self.is_pipe:
            self._begun = chain([head], blocks)
        comments = head[: f"\n{head}\n".index(f"\n{first}\n")] if first else head
        if "# STOCKHOLM" in comments:
            return Format(Kind.STOCKHOLM)
        if (first := content(first)).startswith(">"):
            return _fasta_format(head[len(comments) :][:_SAMPLE])
        if "##gff-version" in comments or _GFF.search(head):
            texts = (f"\n{block}" for block in chain([head], blocks))
            has_sequence = self.is_pipe or any("\n>" in text for text in texts)
            return Format(Kind.GFF if has_sequence else Kind.BARE_GFF)
        if first.startswith(CLUSTAL_HEADERS):
            return Format(Kind.CLUSTAL)
        if _GENBANK.search(head.replace("\xa0", " ")):
            return Format(Kind.GENBANK)
        return Format(Kind.OTHER if first or len(head) > MAX_LINE else Kind.NOTHING)


def _fasta_format(sample: str) -> Format:
    headers = _HEADER.findall(sample)
    letters = "".join(map(content, _HEADER.sub("", sample).split("\n")))
    is_dna = is_nucleotide(_NOT_LETTERS.sub("", letters.upper()))
    return Format(
        Kind.DNA if is_dna else Kind.PROTEINS,
        any(map(place_in, headers)),
        any(map(locus_in, headers)),
        sample * is_dna,
    )
