"""Labels from the tables of KofamScan, dbCAN, HMMER, InterProScan and CD-HIT.

Each reader knows which rows its tool itself accepts.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple, TypeAlias

from protsvm.base.errors import ProtsvmError, name_some
from protsvm.base.runtime import warn
from protsvm.io.cells import cell, plain, split_rows
from protsvm.io.columns import asked_column, title
from protsvm.io.ids import IdIndex
from protsvm.io.keyed import Sheet

Rows: TypeAlias = Iterator[tuple[int, list[str]]]
Hit: TypeAlias = tuple[int, str, list[str] | None]
"""A line number, an id, and its labels unless the tool rejects them."""

_HEAD = 50  # lines, among which a tool's table shows itself
_VOTES = re.compile(r"(?i:# ?of ?tools)")
_COMMENT = re.compile(f"(?!{_VOTES.pattern})#(?!Gene ID)").match
_NUMBER = r"-?\d+(?:[.,]\d+)?(?:[eE][-+]?\d+)?"
_KOFAM = re.compile(r"(?:(\*)\t)?([^\t]+)\t(K\d{5})\t")
_TBLOUT = re.compile(rf"(?:\S+\t){{4}}{_NUMBER}\t((?:{_NUMBER}\t){{6}}(?:\d+\t){{7}})?")
_DOMTBLOUT = re.compile(rf"(?:\S+\t\S+\t\d+\t){{2}}(?:{_NUMBER}\t){{16}}")
_INTERPROSCAN = re.compile(rf"(?:[^\t]*\t){{6}}(?:{_NUMBER}\t){{2}}[^\t]*\t[T?]\t")
_CD_HIT = re.compile(r"\d+\t\d+aa,\t>(\S+)\.\.\.\t")
_CD_HIT_NAME = 19  # characters that it keeps of an id, without -d 0
_HMMER_INCLUDES = 0.01  # its default E-value, for sequences and for domains
_NO_FAMILIES = ("coils", "mobidb", "phobius", "signalp", "tmhmm", "deeptmhmm", "tmbed", "antifam")
_DBCAN_LABELS = ("recommend results", "hmmer", "dbcan_hmm")


class _Table(NamedTuple):
    where: str
    rows: Rows
    ids: IdIndex
    wanted: str | None
    """The user's choice of a column."""

    def column(self, titles: Sequence[str], usual: int) -> int:
        if self.wanted:
            return asked_column(self.where, titles, len(titles), self.wanted)
        return usual

    def fitting(self, shape: re.Pattern[str]) -> Rows:
        """The rows of a shape. Any other may be a title or a note, unless it names a sequence."""
        for number, cells in self.rows:
            if shape.match(_joined(cells)):
                yield number, cells
            elif any(word in self.ids.known for text in cells for word in text.split()):
                raise ProtsvmError(
                    f"{self.where}, line {number}: unlike the other rows. Is it cut?"
                )


def tool_labels(sheet: Sheet, wanted: str | None) -> list[tuple[int, str, str]] | None:
    """Line numbers, names and labels, or ``None`` if none of the tools wrote the table."""
    for delimiter in "\t ,;":
        head = [_joined(cells) for _, cells in split_rows(sheet.lines[:_HEAD], delimiter)]
        for shows, read, why in _TOOLS:
            if any(map(re.compile(shows).match, head)):
                rows = _rows(sheet.lines, delimiter)
                hits = list(read(_Table(sheet.where, rows, sheet.ids, wanted)))
                if not any(sheet.ids.find(name) for _, name, labels in hits if labels):
                    some = name_some(sorted(sheet.ids.known), 3)
                    raise ProtsvmError(f"{sheet.where}: no row that counts names an id like {some}")
                if rejected := sum(labels is None for _, _, labels in hits):
                    warn(f"{sheet.where}: {rejected:,} of {len(hits):,} rows give no label: {why}")
                return [(line, name, each) for line, name, labels in hits for each in labels or ()]
    return None


def _rows(lines: list[str], delimiter: str) -> Rows:
    rows = ((number, list(map(plain, cells))) for number, cells in split_rows(lines, delimiter))
    return ((number, cells) for number, cells in rows if any(cells) and not _COMMENT(cells[0]))


def _joined(cells: list[str]) -> str:
    return "\t".join(map(plain, cells)) + "\t"


def _kofamscan(table: _Table) -> Iterator[Hit]:
    """The formats ``detail`` and ``detail-tsv``, where a star marks a hit over its threshold."""
    column = table.column(["", "gene name", "KO"], 2)
    for number, cells in table.rows:
        if found := _KOFAM.match(_joined(list(filter(None, cells)))):
            yield number, found[2], [found[column + 1]] if found[1] else None
        elif cells[0].startswith("*"):
            raise ProtsvmError(f"{table.where}, line {number}: unlike the other rows. Is it cut?")


def _dbcan(table: _Table) -> Iterator[Hit]:
    """The overview. Its authors advise keeping what two of its tools found, if two were run."""
    header = next((cells for _, cells in table.rows if any(map(_VOTES.match, cells))), [])
    titles, rows = list(map(title, header)), [row for row in table.rows if row[1] != header]
    usual = next((titles.index(name) for name in _DBCAN_LABELS if name in titles), None)
    if "gene id" not in titles or (usual is None and not table.wanted):
        raise ProtsvmError(f'{table.where}: dbCAN\'s overview needs "Gene ID" and "HMMER"')
    key, column = titles.index("gene id"), table.column(header, usual or 0)
    votes = next(place for place, text in enumerate(header) if _VOTES.match(text))
    counts = [re.match(r"\d", cell(cells, votes)) for _, cells in rows]
    needed = min(max((count[0] for count in counts if count), default="1"), "2")
    for (number, cells), count in zip(rows, counts, strict=True):
        if count:
            text = re.sub(r"\([^()]*\)|:\d+", "", cell(cells, column))  # ranges, and EC's counts
            labels = [label for label in re.split("[+|;]", text) if label != "N"]
            yield number, cell(cells, key), labels if count[0] >= needed else None
        elif cell(cells, key) in table.ids.known:
            raise ProtsvmError(f"{table.where}, line {number}: no number of tools. Is it cut?")


def _hmmer(table: _Table, shape: re.Pattern[str] = _TBLOUT, query: int = 2) -> Iterator[Hit]:
    """``--tblout`` counts the domains that are included. Without that, the E-values tell."""
    rows = list(table.fitting(shape))
    titles = [*["target name", "accession", "tlen"][:query], "query name", "accession"]
    asked, evalues = table.column(titles, -1), (4,) if shape is _TBLOUT else (6, 11)
    sides = [side for side in (0, query) if asked not in (side, side + 1)]
    key = max(sides, key=lambda side: sum(bool(table.ids.find(row[side])) for _, row in rows))
    for number, cells in rows:
        if (found := shape.match(_joined(cells))) and found.lastindex:
            included = cells[17] != "0"
        else:
            included = all(float(cells[i].replace(",", ".")) <= _HMMER_INCLUDES for i in evalues)
        label = cells[asked if table.wanted else query - key]
        yield number, cells[key], [label] if included else None


def _interproscan(table: _Table) -> Iterator[Hit]:
    """The TSV format. Some of its analyses find a helix or a signal, and not a family."""
    column = table.column([""] * 15, 4)
    for number, cells in table.fitting(_INTERPROSCAN):
        counts = cells[9] == "T" and not cells[3].lower().startswith(_NO_FAMILIES)
        yield number, cells[0], cell(cells, column).split("|") if counts else None


def _cd_hit(table: _Table) -> Iterator[Hit]:
    """The ``.clstr`` file, in which long ids are cut short."""
    whole: dict[str, list[str]] = {}
    for own in table.ids.known:
        if len(own) >= _CD_HIT_NAME:
            whole.setdefault(own[:_CD_HIT_NAME], []).append(own)
    cluster = ""
    for number, cells in table.rows:
        if cells[0] == ">Cluster":
            cluster = f"Cluster_{cell(cells, 1)}"
        elif (found := _CD_HIT.match(_joined(cells))) and cluster:
            name, *others = whole.get(found[1], [found[1]])
            if others:
                raise ProtsvmError(
                    f'{table.where}, line {number}: several ids start with "{found[1]}". '
                    "Run CD-HIT with -d 0, which keeps them whole."
                )
            yield number, name, [cluster]
        elif cluster:
            raise ProtsvmError(f"{table.where}, line {number}: not a member of a cluster")


_TOOLS: list[tuple[str | re.Pattern[str], Callable[[_Table], Iterator[Hit]], str]] = [
    (r"\*\t[^\t]+\tK\d{5}\t|.*\tKO\tthrshld\t", _kofamscan, "KofamScan gives them no star"),
    (rf"(?:.*\t)?{_VOTES.pattern}\t", _dbcan, "only one of dbCAN's tools found them"),
    (_DOMTBLOUT, lambda table: _hmmer(table, _DOMTBLOUT, 3), "HMMER does not include them"),
    (
        _TBLOUT.pattern.removesuffix("?") + r"|#\ttarget\tname\taccession\tquery\tname\t",
        _hmmer,
        "HMMER does not include them",
    ),
    (_INTERPROSCAN, _interproscan, "InterProScan found a coil, a signal or the like"),
    (_CD_HIT, _cd_hit, ""),
]
"""A row that tells each tool's table, its reader, and why it may reject a row."""
