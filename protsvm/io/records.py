"""A protein as it was read, from a file or from a Python caller."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import chain
from numbers import Integral
from typing import Any, cast

from protsvm.io.alphabet import MAX_LENGTH, clean
from protsvm.io.dna import Reading, is_nucleotide, not_proteins
from protsvm.io.encoded import SequenceInput, as_items, text_of
from protsvm.io.entries import Fields, locate, too_long
from protsvm.io.folders import Input
from protsvm.io.genes import Gene
from protsvm.io.readers import entries_of

_NUCLEOTIDE_SAMPLE = 5000


@dataclass(slots=True, unsafe_hash=True)  # a frozen one takes several times as long to make
class Record:
    """One protein. ``sequence`` is in upper case, without gaps or a final stop."""

    id: str
    sequence: str
    description: str = ""
    """The header after the id."""
    source: str = ""
    """The file that held the record, or the genome if that came in several files."""
    fault: str | None = None
    """Why the record is not a protein. ``read_fasta`` raises an error instead."""
    fields: Fields | None = field(default=None, repr=False, compare=False)
    """The rest of its row in a table, or the names of its alignment or cluster. Internal."""
    subfolder: str = field(default="", repr=False, compare=False)
    """Where its file lay within a folder that was given. Internal."""
    gene: Gene | None = field(default=None, repr=False, compare=False)
    """Its place on a contig, if the file gave one."""
    locus: str = field(default="", repr=False, compare=False)
    """What the isoforms of one gene share, if the file says so. Internal."""
    gaps: int = field(default=0, repr=False, compare=False)
    """Where its row had gaps, as in ``Cleaned``. Internal."""


def records_of(given: Input, reading: Reading) -> Iterator[Record]:
    """Every record of an input, those with a ``fault`` too, in bounded memory."""
    records, head, size = _records(given, reading), [], 0
    for record in records:
        head.append(record)
        if (size := size + len(record.sequence) + 1) > _NUCLEOTIDE_SAMPLE:
            break
    if not reading.allow_nucleotides and is_nucleotide("".join(each.sequence for each in head)):
        raise not_proteins(given.file.name)
    return chain(head, records)


def as_records(sequences: SequenceInput) -> Iterator[Record]:
    """Records from a Python caller's container.

    An id is the key in a dict or the index in pandas, else a record's own, else the position.
    Where an index is of integers, a record's own id comes first: those are row numbers.
    """
    items = as_items(sequences)
    keys: Iterable[Any] = range(len(items))
    if isinstance(sequences, Mapping):
        keys = sequences
    elif hasattr(sequences, "iloc"):
        keys = cast(Any, sequences).index
    for position, (key, item) in enumerate(zip(keys, items, strict=True)):
        name = str(getattr(item, "id", key) if isinstance(key, Integral) else key)
        sequence, gaps, foreign = clean(text_of(item, position))
        if len(sequence) > MAX_LENGTH:
            raise too_long("the input", name)
        fault = foreign and _fault(f'sequence "{name}"', foreign)
        if isinstance(item, Record):
            fault, gaps = fault or item.fault, gaps or item.gaps
            yield replace(item, id=name, sequence=sequence, fault=fault, gaps=gaps)
        else:
            description, source = str(getattr(item, "description", "")), getattr(item, "source", "")
            yield Record(name, sequence, description, source, fault, gaps=gaps)


def _records(given: Input, reading: Reading) -> Iterator[Record]:
    source, subfolder = given.source, given.subfolder
    for header, text, fields, header_is_id, gene, locus in entries_of(given, reading):
        words = [header] if header_is_id else header.strip().split(None, 1) or [""]
        sequence, gaps, foreign = clean(text)
        if len(sequence) > MAX_LENGTH:
            raise too_long(given.file.name, header)
        fault = foreign and _fault(locate(given.file.name, header), foreign)
        name, rest = words[0], words[1] if len(words) > 1 else ""
        yield Record(name, sequence, rest, source, fault, fields, subfolder, gene, locus, gaps)


def _fault(where: str, foreign: str) -> str:
    return f"{where}: {foreign!r} is {'text, not a protein' if foreign[1:] else 'not a residue'}"
