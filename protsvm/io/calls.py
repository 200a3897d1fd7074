"""The calls of each genome, from the tables that ``classify`` and ``scan`` write."""

import os
import re
from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import accumulate, chain, islice
from operator import itemgetter
from typing import NamedTuple

from protsvm.base.errors import ProtsvmError, UsageError
from protsvm.base.files import PathLike
from protsvm.base.runtime import task
from protsvm.io.cells import plain, read_sheets, split_rows

MAX_CALLS = 10_000_000
PLACE = ("contig", "gene_start", "gene_end", "strand", "gene_cut")
EVIDENCE = ("id", "gene", "confidence", "match", "changed", *PLACE)

_NEEDED = ("id", "status", "family", "source")
_STATUSES = {"assigned", "unassigned", "too_short", "invalid"}
_HEADER_WITHIN = 50  # lines
_MOST_PARTS = 20  # of one label that holds the separator
_LONG_SEPARATOR = re.compile(r"\W+| \w+ ")
_ESCAPE = re.compile(r"\0'(?='*\s*[-+=@])")  # keeps a cell of a CSV from running as a formula


@dataclass
class Genome:
    """The assigned rows of one ``source`` in one table."""

    table: str
    source: str
    is_scan: bool
    delimiter: str
    calls: list[int] = field(default_factory=list)
    """For each row, a number that those with the same ``family`` and ``families`` share."""
    rows: list[str] = field(default_factory=list)
    """The cells of ``EVIDENCE``, joined by zero bytes, which takes a fraction of the memory."""

    def evidence(self) -> dict[str, list[str]]:
        """By column. Those that the table lacks are blank."""
        cells = _split(self.rows, self.delimiter)
        return {name: cells[i :: len(EVIDENCE)] for i, name in enumerate(EVIDENCE)}


class Calls(NamedTuple):
    """The content of some tables."""

    genomes: list[Genome]
    labels: list[list[str]]
    """What each of the numbers in ``Genome.calls`` stands for, best first."""
    names: dict[str, str]


def read_calls(paths: Sequence[PathLike]) -> Calls:
    """Each source of each table is a genome, and so is a table with no rows."""
    seen: dict[tuple[int, int], PathLike] = {}
    for path in filter(os.path.exists, paths):
        if (identity := (os.stat(path).st_dev, os.stat(path).st_ino)) in seen:
            raise UsageError(f"{seen[identity]} and {path} are the same table. Give it once.")
        seen[identity] = path
    reader, tables = _Reader(), []
    with task("Reading the calls", len(paths)) as advance:
        for path in paths:
            tables.append(reader.read(path))
            advance(1)
    names = {family: name for family, _, name, _ in reader.cells if name}
    known = {label for family, _, _, runner_up in reader.cells for label in (family, runner_up)}
    known.discard("")
    labels = [[first] if first else [] for first, *_ in reader.cells]
    several = {n for n, (first, cell, _, _) in enumerate(reader.cells) if cell not in (first, "")}
    for genomes in tables:  # each may be of another model, with another separator
        own = several.intersection(chain.from_iterable(genome.calls for genome in genomes))
        joined = {n: (reader.cells[n][0], reader.cells[n][1]) for n in own}
        mark = _separator(joined.values(), known)
        for n, (first, cell) in joined.items():
            labels[n] = split_labels(cell, first, mark, known)
    return Calls([genome for genomes in tables for genome in genomes], labels, names)


def _split(joined: Sequence[str], delimiter: str) -> list[str]:
    text = "\0".join(["", *joined]).replace("\n", "")
    return (text if delimiter == "\t" else _ESCAPE.sub("\0", text)).split("\0")[1:]


def _titles(cells: Sequence[str]) -> list[str]:
    """The titles in a header row. Any other row has none."""
    titles = [plain(cell).strip('#" ').lower() for cell in cells]
    return titles if set(_NEEDED) <= set(titles) else []


def _open(path: PathLike) -> tuple[str, Iterator[tuple[int, list[str]]], str]:
    """Where the table is, its rows from the header on, and its delimiter."""
    for where, lines in read_sheets(path).items():
        for number, line in enumerate(islice(lines, _HEADER_WITHIN)):
            for delimiter in "\t,;":
                if _titles(line.split(delimiter)):
                    rows = split_rows(chain("\n" * number, [line], lines), delimiter)
                    return where, islice(rows, number, None), delimiter
    raise ProtsvmError(
        f"{path} has no header with the columns {', '.join(_NEEDED)}. "
        "Give the tables that protsvm classify or scan wrote, as TSV, CSV or .xlsx."
    )


class _Reader:
    def __init__(self) -> None:
        self.cells: list[list[str]] = []
        """For each distinct call: ``family``, ``families``, the former's name, and a runner-up."""
        self._numbers = defaultdict[str, dict[tuple[str, ...], int]](dict)
        self._count = 0

    def read(self, path: PathLike) -> list[Genome]:
        where, rows, delimiter = _open(path)
        numbers, genomes = self._numbers[delimiter], dict[str, Genome]()
        width = status = source = -1
        for line, cells in rows:
            if len(cells) != width or cells[status] not in _STATUSES:
                if titles := _titles(cells):  # tables that were joined each have a header
                    width, is_scan = len(titles), "best_family" not in titles
                    at = defaultdict(lambda: -1, {name: i for i, name in enumerate(titles)})
                    status, source = at["status"], at["source"]
                    call_of = itemgetter(at["family"], at["families"])
                    name = at["family_name" if is_scan else "best_family_name"]
                    notes_of = itemgetter(name, at["runner_up"])
                    evidence_of = itemgetter(*(at[title] for title in EVIDENCE))
                    continue
                if not (cells := _mended(cells, width, status, source, f"{where}, line {line}")):
                    continue
            cells.append("")  # at -1, for the columns that are not there
            if not (genome := genomes.get(own := cells[source].strip())):
                shown = _split([own], delimiter)[0]
                genome = genomes[own] = Genome(str(path), shown, is_scan, delimiter)
            if cells[status] == "assigned":
                if (number := numbers.get(call := call_of(cells))) is None:
                    number = numbers[call] = len(self.cells)
                    self.cells.append([*map(plain, _split(call + notes_of(cells), delimiter))])
                genome.calls.append(number)
                genome.rows.append("\0".join(evidence_of(cells)))
                self._count += 1
                if self._count > MAX_CALLS:
                    raise ProtsvmError(
                        f"{where}: the tables hold more than the limit of {MAX_CALLS:,} calls. "
                        "Compare fewer genomes at a time."
                    )
        return list(genomes.values()) or [Genome(str(path), "", False, delimiter)]


def _mended(given: list[str], width: int, status: int, source: int, where: str) -> list[str]:
    """A row that is not as protsvm writes it, at its full width. A blank or comment gives none."""
    cells = [plain(cell) for cell in given] + [""] * (width - len(given))
    if cells[0].startswith("# protsvm part "):
        raise ProtsvmError(
            f"{where}: this is one part of a run. Join the parts with protsvm merge."
        )
    cells[status] = cells[status].lower()
    if not any(cells) or (cells[0].startswith("#") and cells[status] not in _STATUSES):
        return []
    if len(given) <= source or (len(given) < width and not given[-1].endswith("\n")):
        fault = "the row is cut short"
    elif any(cells[width:]):
        fault = "more cells than the header has"
    elif cells[status] not in _STATUSES:
        fault = f'"{cells[status][:60]}" is not a status'
    else:
        return cells
    raise ProtsvmError(f"{where}: {fault}. Give the table as protsvm wrote it.")


def _separator(cells: Collection[tuple[str, str]], known: Collection[str]) -> str:
    """What joins the labels, from pairs of ``family`` and the ``families`` that start with it.

    It is one mark, with its repeats and the blanks around it, unless a longer one leaves more
    cells that are made of ``known`` labels alone.

    >>> [_separator([("a", cell)], "ab") for cell in ("a || c", "a;=c", "a and b", "a")]
    [' || ', ';', ' and ', ';']
    """
    rests = [cell[len(first) :] for first, cell in cells if first and cell.startswith(first)]
    sample = min(filter(None, rests), default=";")[:10]
    usual = re.findall(r"^(\s*([^\w\s])\2*\s*|.)", sample, re.DOTALL)[0][0]
    return max(
        [str(usual), *filter(_LONG_SEPARATOR.fullmatch, accumulate(sample))],
        key=lambda mark: sum(all(part in known for part in r.split(mark)[1:]) for r in rests),
    )


def split_labels(cell: str, first: str, separator: str, known: Collection[str]) -> list[str]:
    """The labels in a cell of ``families``. ``first``, and those ``known``, may hold the separator.

    >>> split_labels("a;b;c;d;e", "a;b", ";", {"d;e"})
    ['a;b', 'c', 'd;e']
    """
    labels = [first] if first and (cell + separator).startswith(first + separator) else []
    parts, at = cell[len(first) if labels else 0 :].split(separator), 0
    while at < len(parts):
        sizes = range(min(_MOST_PARTS, len(parts) - at), 1, -1)
        size = next((n for n in sizes if separator.join(parts[at : at + n]) in known), 1)
        labels.append(separator.join(parts[at : at + size]).strip())
        at += size
    return list(dict.fromkeys(filter(None, labels)))
