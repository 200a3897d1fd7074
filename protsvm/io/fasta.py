"""Records from FASTA files, as people save them, and from the formats that stand in for it."""

import os
from collections import deque
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain, islice, repeat
from numbers import Integral
from typing import Any, cast

from protsvm.base.errors import ProtsvmError, UsageError
from protsvm.base.files import PathLike, read_lines
from protsvm.base.runtime import warn
from protsvm.io.alphabet import MAX_LENGTH, clean
from protsvm.io.cells import is_workbook, read_sheets
from protsvm.io.encoded import SequenceInput, as_items, text_of
from protsvm.io.entries import (
    Entry,
    Fields,
    content,
    fasta_entries,
    locate,
    stockholm_entries,
    too_long,
)
from protsvm.io.folders import sequence_files
from protsvm.io.genes import Gene
from protsvm.io.sequence_tables import table_entries

_COMMENTS_KEPT = 10  # a table's header may be the last of them
# Clustal, MSF and GenBank, whose lines could pass for a table's rows
_OTHER_FORMATS = ("CLUSTAL", "MUSCLE", "PileUp", "!!", "LOCUS  ")
_NUCLEOTIDE_SAMPLE = 5000
_NUCLEOTIDE_MINIMUM = 100


@dataclass(frozen=True, slots=True)
class Record:
    """One FASTA record. ``sequence`` is in upper case, without gaps or a final stop."""

    id: str
    sequence: str
    description: str = ""
    """The header after the id."""
    source: str = ""
    """The file that held the record."""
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


def read_fasta(path: PathLike, *, allow_nucleotides: bool = False) -> list[Record]:
    """Read the proteins of a FASTA file, plain or compressed. ``-`` is standard input.

    Stockholm, PIR, A3M and a table with a column of sequences are read too. Raises
    ``ProtsvmError``, with the file, the record and the cause, for anything else.
    """
    return _proteins(stream_fasta(path, allow_nucleotides=allow_nucleotides))


def _proteins(stream: Iterable[Record]) -> list[Record]:
    records = []
    for record in stream:
        if record.fault:
            raise ProtsvmError(record.fault)
        records.append(record)
    return records


def read_all(paths: Iterable[PathLike], *, allow_nucleotides: bool = False) -> list[Record]:
    """Read several files and folders. No file may be empty."""
    records: list[Record] = []
    for path, subfolder in sequence_files(paths):
        found = _proteins(stream_fasta(path, subfolder, allow_nucleotides=allow_nucleotides))
        if not found:
            raise ProtsvmError(f"{path} is empty: it holds no sequences")
        records += found
    return records


def stream_fasta(
    path: PathLike, subfolder: str = "", *, allow_nucleotides: bool = False
) -> Iterator[Record]:
    """Yield every record, those with a ``fault`` too, in bounded memory."""
    records = _records(str(path), subfolder)
    head: list[Record] = []
    size = 0
    for record in records:
        head.append(record)
        size += len(record.sequence) + 1
        if size > _NUCLEOTIDE_SAMPLE:
            break
    if not allow_nucleotides and _is_nucleotide("".join(record.sequence for record in head)):
        raise ProtsvmError(
            f"{path} looks like DNA or RNA, and protsvm needs proteins. Translate it first, "
            "or pass --allow-nucleotides if these really are proteins."
        )
    yield from chain(head, records)


def stream_all(
    paths: Sequence[str], part: int = 0, parts: int = 1, *, allow_nucleotides: bool = False
) -> Iterator[Record]:
    """Stream the records of several files, or share ``part`` (from 0) of ``parts`` of them."""
    paths = [path for path, _ in sequence_files(paths)]
    for path in paths:
        if set(path) & set("\t\r\n"):
            raise UsageError(f"{path!r}: a name with a tab or a line break cannot go in a table")
        if path != "-" and not os.path.exists(path):
            raise ProtsvmError(f"cannot read {path}: No such file or directory")
        if parts > 1 and not os.path.isfile(path):
            raise UsageError(f"--part reads its input twice, so {path} must be a file")

    def records() -> Iterator[Record]:
        for path in paths:
            found = stream_fasta(path, allow_nucleotides=allow_nucleotides)
            if first := next(found, None):
                yield from chain([first], found)
            else:
                warn(f"{path} is empty: it holds no sequences")

    if parts == 1:
        return records()
    count = sum(1 for path in paths for _ in _entries(path))
    stop = None if part + 1 == parts else count * (part + 1) // parts
    return islice(records(), count * part // parts, stop)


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
        sequence, _, foreign = clean(text_of(item, position))
        if len(sequence) > MAX_LENGTH:
            raise too_long("the input", name)
        fault = foreign and _fault(f'sequence "{name}"', foreign)
        description = str(getattr(item, "description", ""))
        yield Record(name, sequence, description, getattr(item, "source", ""), fault)


def _is_nucleotide(text: str) -> bool:
    """Nearly all bases, and some of each: poly-A and (GA)n are proteins."""
    counts = [text.count(base) for base in "ACG"] + [text.count("T") + text.count("U")]
    return (
        len(text) >= _NUCLEOTIDE_MINIMUM
        and sum(counts) + text.count("N") >= 0.95 * len(text)
        and min(counts) >= 0.03 * sum(counts) > 0
    )


def _records(source: str, subfolder: str) -> Iterator[Record]:
    gaps_reported = False
    for header, lines, fields, header_is_id in _entries(source):
        name, *rest = [header] if header_is_id else header.split(maxsplit=1) or [""]
        sequence, had_gaps, foreign = clean(*lines)
        if len(sequence) > MAX_LENGTH:
            raise too_long(source, header)
        if had_gaps and not gaps_reported:
            gaps_reported = True
            warn(f"{locate(source, header)}: alignment gaps were removed, here and further on")
        fault = foreign and _fault(locate(source, header), foreign)
        yield Record(name, sequence, "".join(rest).strip(), source, fault, fields, subfolder)


def _fault(where: str, foreign: str) -> str:
    return f"{where}: {foreign!r} is {'text, not a protein' if foreign[1:] else 'not a residue'}"


def _entries(source: str) -> Iterator[Entry]:
    """The entries of a file in any format, which its first line with content tells."""
    if is_workbook(source):
        return _workbook_entries(source)
    lines = read_lines(source)
    comments, number = deque[str](maxlen=_COMMENTS_KEPT), 0
    for number, raw in enumerate(lines, 1):  # noqa: B007
        if content(raw) or raw.lstrip().startswith("# STOCKHOLM"):
            break
        comments.append(raw)
    else:
        return iter(())
    lines = chain(repeat("\n", number - 1 - len(comments)), comments, [raw], lines)
    first = content(raw)
    if not first:
        return stockholm_entries(source, lines)
    if first[0] == ">":
        return fasta_entries(source, lines)
    if first[0] == "@":
        raise ProtsvmError(f"{source} looks like FASTQ. protsvm needs proteins in FASTA format.")
    if first.startswith(_OTHER_FORMATS) or not (entries := table_entries(source, lines)):
        raise ProtsvmError(
            f'{source}, line {number}: text before the first ">" header: {first[:40]!r}. '
            'Is this FASTA, Stockholm, or a table with a column "sequence"?'
        )
    return entries


def _workbook_entries(source: str) -> Iterator[Entry]:
    sheets = read_sheets(source)
    for where, lines in sheets.items():
        if entries := table_entries(where, lines):
            if len(sheets) > 1:
                warn(f"{where} is read, as the first that holds sequences; the others are not")
            return entries
    raise ProtsvmError(f'{source}: no sheet has a column of proteins, titled "sequence"')
