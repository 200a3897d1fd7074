"""What the reader of each format yields, and the readers of FASTA's and Stockholm's lines."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import NamedTuple

from protsvm.base.endings import split_name
from protsvm.base.errors import ProtsvmError, name_some
from protsvm.base.runtime import warn
from protsvm.io.alphabet import MAX_LENGTH, clean

MAX_HEADER = 100_000
STOCKHOLM_TITLES = ("family", "ID", "AC", "DE")

_MAX_RECORD = 10 * MAX_LENGTH  # characters, with gaps, spaces and position numbers
_PIR = re.compile(r"(?:P1|F1|D[1LC]|R[LC]|N[13]|XX);")
_PIR_RESIDUES = re.compile(r"[A-Z*.-]{30,}|[A-Z.-]+\*")
_PIR_NOTE = re.compile(r"[A-Z];")
_A3M_ANNOTATION = re.compile(r"(?:ss_(?:pred|conf|dssp|cons)|sa_dssp|aa_(?:dssp|pred))(?!\S)")
_STOCKHOLM_GAPS = str.maketrans("", "", ".-_~")


class Fields(NamedTuple):
    """What a file says of a sequence, apart from its header: a table's row, or its alignment."""

    titles: Sequence[str]
    cells: Sequence[str]


class Entry(NamedTuple):
    """A sequence as it is written."""

    header: str
    lines: list[str]
    fields: Fields | None = None
    header_is_id: bool = False
    """Whether spaces in the header belong to the id, as in a table's cell."""


def fasta_entries(source: str, lines: Iterable[str]) -> Iterator[Entry]:
    """The proteins of FASTA, and of the formats that look like it: PIR, A3M and MMseqs2's."""
    entries = _grouped(source, lines)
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


def stockholm_entries(source: str, lines: Iterable[str]) -> Iterator[Entry]:
    """The rows of each alignment. Its ``ID`` or ``AC``, or else the file, names their family.

    Biopython's ``AlignIO`` drops those two, and ``Bio.Align`` reads no interleaved blocks.
    """
    rows: dict[str, list[str]] = {}
    features: dict[str, str] = {}
    descriptions: dict[str, str] = {}
    count = 0
    for number, line in enumerate(lines, 1):
        mark, *words = line.replace("\ufeff", "").replace("\x1a", "").split() or ["#"]
        if mark == "//":
            count += 1
            name = split_name(source)[0] + (f"-{count}" if count > 1 else "")
            known = [features.get(key, "") for key in STOCKHOLM_TITLES[1:]]
            fields = Fields(STOCKHOLM_TITLES, (known[0] or known[1] or name, *known))
            for own, parts in rows.items():
                text = "".join(parts).translate(_STOCKHOLM_GAPS)
                yield Entry(f"{own} {descriptions.get(own, '')}", [text], fields)
            rows, features, descriptions = {}, {}, {}
        elif mark == "#=GF" and words:
            features.setdefault(words[0], " ".join(words[1:]))
        elif mark == "#=GS" and words[1:2] == ["DE"]:
            descriptions.setdefault(words[0], " ".join(words[2:]))
        elif mark == "#" and words[:1] == ["STOCKHOLM"] and rows:
            break
        elif mark[0] != "#":
            if len(words) != 1:
                raise ProtsvmError(f"{source}, line {number}: not a name and an aligned sequence")
            rows.setdefault(mark, []).append(words[0])
    if rows:
        raise ProtsvmError(f'{source}: no "//" ends alignment {count + 1}. Is the file cut short?')


def locate(source: str, header: str) -> str:
    """The file and the record, for a message."""
    name = "".join(header.split()[:1])
    return f'{source}, record "{name[:200]}"'


def too_long(source: str, header: str) -> ProtsvmError:
    """The error for a sequence that is over the limit."""
    return ProtsvmError(
        f"{locate(source, header)}: longer than the limit of {MAX_LENGTH:,} residues. "
        "Is it a genome or a contig?"
    )


def content(line: str) -> str:
    """A line without its padding, or nothing if it is a comment."""
    line = line.strip().strip("\ufeff\x1a")  # the marks that joined Windows files keep
    return "" if line[:1] in ";#" else line


def _grouped(source: str, raw_lines: Iterable[str]) -> Iterator[Entry]:
    """Yield each header with its sequence lines. The first line with content is a header.

    Biopython's parsers drop or misname records after a comment or a byte order mark, and hold a
    record of any size, so the lines are grouped here.
    """
    header: str | None = None
    lines: list[str] = []
    size = title_line = 0
    is_pir = said_pir = False
    for number, raw in enumerate(raw_lines, 1):
        line = content(raw)
        if number == title_line and header and not _PIR_RESIDUES.fullmatch(line) and raw[0] != ">":
            header, is_pir = f"{header[3:]} {line}", True
            if not said_pir:
                said_pir = True
                warn(f"{source} is read as PIR: the line after a header is its title")
            continue
        if not line or (is_pir and _PIR_NOTE.match(line)):
            continue
        if line[0] == ">":
            if header is not None:
                yield Entry(header, lines)
            if len(line) > MAX_HEADER:
                raise ProtsvmError(
                    f"{source}, line {number}: the header is longer than the limit of "
                    f"{MAX_HEADER:,} characters"
                )
            header, lines, size, is_pir = line[1:].lstrip(), [], 0, False
            title_line = number + 1 if _PIR.match(header) else 0
            continue
        if ">" in line and clean(*lines, line.partition(">")[0]).foreign is None:
            raise ProtsvmError(
                f'{locate(source, header or "")}: ">" inside a sequence line. '
                "Were two files joined without a final newline?"
            )
        size += len(line)
        if size > _MAX_RECORD:
            raise too_long(source, header or "")
        lines.append(line)
    if header is not None:
        yield Entry(header, lines)


def _opens_cluster(entry: Entry, following: Entry) -> bool:
    """MMseqs2 writes a representative's id alone, and then the representative."""
    if entry.lines or len(entry.header.split()) != 1 or not following.lines:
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
