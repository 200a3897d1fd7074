"""What the reader of each format yields, and the reader of FASTA's text."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import NamedTuple

from protsvm.base.errors import ProtsvmError, name_some
from protsvm.base.runtime import warn
from protsvm.io.alphabet import MAX_LENGTH, clean
from protsvm.io.genes import Gene

MAX_HEADER = 100_000

_MAX_RECORD = 11 * MAX_LENGTH  # characters, with the header, gaps, spaces and position numbers
_HEADER_MARK = re.compile(r"\n[ \t\f\xa0\ufeff\x1a]*+>")
_PIR = re.compile(r"(?:P1|F1|D[1LC]|R[LC]|N[13]|XX);")
_PIR_RESIDUES = re.compile(r"[A-Z*.-]{30,}|[A-Z.-]+\*")
_PIR_NOTE = re.compile(r"[A-Z];")
_A3M_ANNOTATION = re.compile(r"(?:ss_(?:pred|conf|dssp|cons)|sa_dssp|aa_(?:dssp|pred))(?!\S)")


class Fields(NamedTuple):
    """What a file says of a sequence, apart from its header: a table's row, or its alignment."""

    titles: Sequence[str]
    cells: Sequence[str]


class Entry(NamedTuple):
    """A sequence as it is written."""

    header: str
    text: str
    fields: Fields | None = None
    header_is_id: bool = False
    """Whether spaces in the header belong to the id, as in a table's cell."""
    gene: Gene | None = None
    locus: str = ""


def fasta_entries(source: str, blocks: Iterable[str]) -> Iterator[Entry]:
    """The proteins of FASTA, and of the formats that look like it: PIR, A3M and MMseqs2's."""
    entries = split_fasta(source, blocks, _MAX_RECORD, f"{MAX_LENGTH:,} residues")
    head = list(islice(entries, 2))
    entries = chain(head, entries)
    if len(head) == 2 and _opens_cluster(*head):
        entries = _clustered(source, entries)
    skipped = []
    for entry in entries:
        if annotation := _A3M_ANNOTATION.match(entry.header):
            skipped.append(annotation[0])
        else:
            yield entry
    if skipped:
        warn(f"{source}: {len(skipped):,} A3M annotations are skipped: {name_some(skipped)}")


def split_fasta(source: str, blocks: Iterable[str], most: int, limit: str) -> Iterator[Entry]:
    """Each header with its lines, of ``most`` characters at most. The first must be a header.

    Biopython's parsers drop or misname records after a comment or a byte order mark, and hold a
    record of any size, so the text is split here.
    """
    waiting: list[str] = []
    size, newline, said_pir = 0, "\n", False
    for block in chain(blocks, ["\n>"]):
        rest, *records = _HEADER_MARK.split(newline + block)
        newline = "\n" if block.endswith("\n") else ""
        if waiting:
            waiting.append(rest.removeprefix("\n") if waiting[-1].endswith("\n") else rest)
            if (size := size + len(rest)) > most:
                raise too_long(source, waiting[0][:MAX_HEADER], limit)
        if not records:
            continue
        records[:0] = ["".join(waiting)] if waiting else []
        waiting = [records.pop()]
        size = len(waiting[0])
        for record in records:
            header, _, text = record.partition("\n")
            if len(header := header.strip()) >= MAX_HEADER:
                raise ProtsvmError(
                    f"{locate(source, header)}: the header is longer than the limit of "
                    f"{MAX_HEADER:,} characters"
                )
            if header[2:3] == ";" and _PIR.match(header) and (pir := _pir_entry(header, text)):
                if not said_pir:
                    said_pir = True
                    warn(f"{source} is read as PIR: the line after a header is its title")
                header, text = pir
            if ";" in text or "#" in text or ">" in text or "\x1a" in text:
                text = _without_comments(source, header, text)
            yield Entry(header, text)


def locate(source: str, header: str) -> str:
    """The file and the record, for a message."""
    name = "".join(header.split(maxsplit=1)[:1])
    return f'{source}, record "{name[:200]}"'


def too_long(source: str, header: str, limit: str = f"{MAX_LENGTH:,} residues") -> ProtsvmError:
    """The error for a sequence that is over the limit."""
    return ProtsvmError(f"{locate(source, header)}: longer than the limit of {limit}")


def content(line: str) -> str:
    """A line without its padding, or nothing if it is a comment."""
    line = line.strip().strip("\ufeff\x1a")  # the marks that joined Windows files keep
    return "" if line[:1] in ";#" else line


def _pir_entry(header: str, text: str) -> tuple[str, str] | None:
    title, *lines = map(content, text.split("\n"))
    if _PIR_RESIDUES.fullmatch(title) or not text:
        return None
    return f"{header[3:]} {title}", "\n".join(line for line in lines if not _PIR_NOTE.match(line))


def _without_comments(source: str, header: str, text: str) -> str:
    text = "\n".join(map(content, text.split("\n")))
    if ">" in text and clean(text.partition(">")[0]).foreign is None:
        raise ProtsvmError(
            f'{locate(source, header)}: ">" inside a sequence line. '
            "Were two files joined without a final newline?"
        )
    return text


def _opens_cluster(entry: Entry, following: Entry) -> bool:
    """MMseqs2 writes a representative's id alone, and then the representative."""
    if entry.text.strip() or len(entry.header.split()) != 1 or not following.text.strip():
        return False
    name, first = entry.header.split()[0], "".join(following.header.split()[:1])
    return name == first or name in first.split("|")


def _clustered(source: str, entries: Iterator[Entry]) -> Iterator[Entry]:
    fields, count, entry = None, 0, next(entries)
    for following in entries:
        if _opens_cluster(entry, following):
            fields, count = Fields(("cluster",), entry.header.split()[:1]), count + 1
        else:
            yield entry._replace(fields=fields)
        entry = following
    yield entry._replace(fields=fields)
    warn(f"{source}: {count:,} empty records are taken as the names of MMseqs2's clusters")
