"""The layout of a table that names sequences.

The sequences' ids settle what a table alone leaves open. The first lines that hold an id are a
sample, from which come the delimiter, the id column and the header. Then the table is read through.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, takewhile
from typing import NamedTuple, Self

from protsvm.base.errors import ProtsvmError, name_some
from protsvm.base.files import PathLike
from protsvm.base.runtime import warn
from protsvm.io.cells import (
    DELIMITERS,
    Row,
    cell,
    filled_width,
    plain,
    read_sheets,
    split_rows,
)
from protsvm.io.columns import holds_row_numbers, id_shape, is_id_title, titled_columns
from protsvm.io.ids import IdIndex

MAX_TABLE = 500_000_000  # characters
MAX_ROWS = 5_000_000

_SAMPLE = 200  # lines
_SAMPLE_SIZE = 200_000  # characters
_BLOCK = 1000
_LIST = re.compile(r"[\s,;]+")
_WORD = re.compile(r"\w[\w./:-]*", re.ASCII).fullmatch
_COMMENT = ("# ", "#\t", "##", "#-")


class Sheet(NamedTuple):
    """The lines of a table, and the ids that it should name."""

    where: str
    lines: list[str]
    ids: IdIndex

    @classmethod
    def open(cls, path: PathLike, ids: Sequence[str]) -> Self:
        """A text file, or the first sheet of a workbook that has an id beside something else."""
        sheets, index = read_sheets(path), IdIndex(ids)
        for where, text in sheets.items():
            sheet = cls(where, bounded(where, text), index)
            if len(sheets) == 1:
                return sheet
            if any("\t" in line.strip() for line in sheet.lines_with_ids()):
                warn(f"{where} is read, as the first that names a sequence; the others are not")
                return sheet
        return cls(str(path), [], index)

    def lines_with_ids(self) -> Iterator[str]:
        """Those that may hold one."""
        for start in range(0, len(self.lines), _BLOCK):
            block = self.lines[start : start + _BLOCK]
            for line in block if self.ids.may_be_in(plain("".join(block))) else ():
                if not line.startswith(_COMMENT) and self.ids.may_be_in(plain(line)):
                    yield line


class KeyedTable:
    """A table whose rows each name one sequence, or list several."""

    def __init__(
        self,
        path: PathLike | Sheet,
        ids: Sequence[str],
        titles: Sequence[str] = (),
        value_column: int | None = None,
        separator: str | None = None,
    ) -> None:
        """``titles`` and ``value_column`` tell of the values. ``separator`` may occur in one."""
        sheet = path if isinstance(path, Sheet) else Sheet.open(path, ids)
        self.where, self.lines, self.index = sheet
        sample, self.is_sampled = _sample(sheet.lines_with_ids())
        self.delimiter = max(DELIMITERS, key=lambda each: self._merit(sample, each, separator))
        if not (rows := self._rows_with_ids(sample, self.delimiter)):
            raise ProtsvmError(
                f"{self.where}: no row names one of the sequences, whose ids are "
                f"{name_some(ids, 3)}. It needs an id and a value in each row, with tabs, commas "
                "or spaces between."
            )
        found = self._ids_by_column(rows)
        self.id_column = max(sorted(found), key=lambda column: len(found[column]))
        self.sample = [cells for cells in rows if self._ids_in(cell(cells, self.id_column))]
        """The first rows that name a sequence."""
        self.lead = list(islice(takewhile(self._is_lead, self._rows()), _SAMPLE))
        """The rows above those."""
        self.header_line, self.header = self._find_header(titles)
        self._written_header = self.header
        self._align_header(found)
        self._choose_id_column(found, rows, {*titled_columns(self.header, titles), value_column})
        self.columns_with_ids = set(found)
        self.is_wide = self._is_wide(found, rows)
        """Whether the ids go on from ``id_column`` to the end of the row."""
        if self.is_wide:
            self.id_column, self.sample = min(found), rows

    @property
    def lists_members(self) -> bool:
        """Whether a row stands for a family, and not for a sequence."""
        texts = (cell(cells, self.id_column) for cells in self.sample)
        return self.is_wide or any(len(self._names(text)) > 1 for text in texts)

    def matches(self, value_column: int | None = None) -> Iterator[tuple[int, str, list[str]]]:
        """Yield a line number, an id and the cells, for each sequence that a row names."""
        return self.index.matched(self.where, lambda: self._named(value_column))

    def _named(self, value_column: int | None) -> Iterator[tuple[int, str, list[str]]]:
        known, column, wide = self.index.known, self.id_column, self.is_wide
        titles = {number for number, cells in self.lead if _count_filled(cells) < 2}
        header, nameless, described = list(map(plain, self._written_header)), [], []
        title, start = cell(header, column), max(titles, default=0)
        for number, cells in split_rows(self.lines, self.delimiter):
            text = cells[column].strip() if column < len(cells) else ""
            if number <= self.header_line or not cells:
                continue
            if cells[0][:1] == "#" and (_is_comment(cells) or text not in known):
                continue
            if not wide and (text in known or (text != title and _WORD(text) and number > start)):
                yield number, text, cells
            elif number in titles or (header and list(map(plain, cells)) == header):
                continue
            elif wide:
                for place in range(column, len(cells)):
                    for name in self._names(plain(cells[place])) if place != value_column else ():
                        yield number, name, cells
            elif names := self._names(text := plain(text)):
                if names[1:] and self._is_fasta_header(text, names[0]):
                    if self.delimiter != "\t" and not header:
                        raise ProtsvmError(
                            f"{self.where}, line {number}: both spaces and {self.delimiter!r} "
                            "follow the id. Put a tab between the id and its value."
                        )
                    described += [number] * bool(self.index.find(names[0]))
                    del names[1:]
                for name in names:
                    yield number, name, cells
            elif value_column is not None and cell(cells, value_column):
                nameless.append(str(number))
        if described:
            warn(f"{self.where}: in {len(described):,} rows, the id is the first word of its cell")
        if nameless:
            warn(f"{self.where}: {len(nameless):,} rows have no id: lines {name_some(nameless)}")

    def _rows(self) -> Iterator[Row]:
        return (row for row in split_rows(self.lines, self.delimiter) if filled_width(row[1]))

    def _names(self, text: str) -> list[str]:
        """The names in a cell, which is a list unless it is an id."""
        known = self.index.known
        if text in known:
            return [text]
        if text[:1] == ">" and text[1:] in known:
            return [text[1:]]
        if "|" in text and known.issuperset(text.split("|")):
            return text.split("|")
        words = (word.strip("[]'\"") for word in _LIST.split(text.removeprefix(">")))
        return [word for word in words if word and word != "-"]

    def _is_fasta_header(self, text: str, first: str) -> bool:
        rest = text.removeprefix(">").removeprefix(first)
        return rest[:1] == " " and not self.index.may_be_in(rest)

    def _ids_in(self, text: str) -> list[str]:
        return [found[0] for name in self._names(text) if (found := self.index.find(name))]

    def _rows_with_ids(self, lines: list[str], delimiter: str) -> list[list[str]]:
        rows = (cells for line in lines for _, cells in split_rows([line], delimiter))
        return [
            cells
            for cells in rows
            if len(cells) > 1 and any(self._ids_in(plain(text)) for text in cells)
        ]

    def _merit(self, sample: list[str], delimiter: str, separator: str | None) -> tuple[float, ...]:
        """The lines in which a delimiter parts an id from something else, and how cleanly."""
        rows = self._rows_with_ids(sample, delimiter)
        widths = {len(cells) for cells in rows}
        texts = (plain(text) for cells in rows for text in cells)
        whole = sum(self._names(text) == [text] and bool(self._ids_in(text)) for text in texts)
        firsts = (self._names(plain(cells[0])) for cells in rows)
        buried = sum(
            any(map(self.index.find, names[1:])) and not self.index.find(names[0])
            for names in firsts
        )
        weight = 1.0
        if delimiter == " ":  # spaces also occur inside values
            weight, whole = 1 if widths == {2} else 0.5, 0
        return weight * len(rows), delimiter == "\t", delimiter != separator, -buried, whole

    def _ids_by_column(self, rows: Iterable[list[str]]) -> dict[int, set[str]]:
        found = defaultdict[int, set[str]](set)
        for cells in rows:
            for column, text in enumerate(cells):
                if ids := self._ids_in(plain(text)):
                    found[column].update(ids)
        return dict(found)

    def _is_lead(self, row: Row) -> bool:
        cells = row[1]
        named = self._ids_in(cell(cells, self.id_column))
        return not named or _is_comment(cells) or _count_filled(cells) < 2

    def _find_header(self, titles: Sequence[str]) -> Row:
        """The header, told from title rows above it and rows of absent sequences below it."""
        widths = {len(cells) for cells in self.sample}
        shapes = {id_shape(cell(cells, self.id_column)) for cells in self.sample}
        rows = []
        for number, cells in self.lead:
            if self.delimiter == " " and cells[0].startswith("#"):
                cells = cells[cells[0] == "#" :]
                if widths != {len(cells)} or cells[0].startswith("#-"):
                    continue  # titles with spaces in them, as HMMER's, fit no column
            name = cell(cells, self.id_column)
            if not (id_shape(name) in shapes and id_shape(name) != name):
                rows.append((number, cells))
        for number, cells in reversed(rows):
            named = titled_columns(cells, titles) or any(map(is_id_title, cells))
            if named and _count_filled(cells) >= min(2, min(widths) - 1):
                return number, cells
        values = {each for cells in self.sample for each in enumerate(map(plain, cells)) if each[1]}
        number, cells = max(rows, key=lambda row: _count_filled(row[1]), default=(0, []))
        is_full = _count_filled(cells) >= max(2, max(map(filled_width, self.sample)) - 1)
        if (is_full or not cell(cells, 0)) and values.isdisjoint(enumerate(map(plain, cells))):
            return number, cells
        return 0, []

    def _align_header(self, found: dict[int, set[str]]) -> None:
        """R writes no title over its row names, so that the header is one cell short."""
        short = len(self.header) + 1
        lengths, widths = (set(map(measure, self.sample)) for measure in (len, filled_width))
        if not self.header or lengths != {short} or max(widths) <= filled_width(self.header):
            return
        is_quoted = self.lines[self.header_line - 1].startswith('"')
        if self.id_column or 1 in found or is_quoted or not is_id_title(self.header[0]):
            self.header = ["", *self.header]

    def _choose_id_column(
        self, found: dict[int, set[str]], rows: list[list[str]], values: set[int | None]
    ) -> None:
        """Row numbers and other numbers may match as many ids as the true column does."""
        counts = {c: len(found[c]) for c in sorted(found) if c not in values or len(found) == 1}
        titled = {column: is_id_title(cell(self.header, column)) for column in counts}
        most = max(counts.values(), default=0)
        rivals = [c for c, count in counts.items() if count >= most * (0.25 if titled[c] else 0.8)]
        if not rivals:
            return
        ranks = {c: (titled[c], not holds_row_numbers(self.header, rows, c)) for c in rivals}
        best = [column for column in rivals if ranks[column] == max(ranks.values())]
        if best[1:] and self.is_sampled:
            named = {
                (column, own)
                for _, cells in self._rows()
                for column in best
                for own in self._ids_in(cell(cells, column))
            }
            counts = Counter(column for column, _ in named)
        self.id_column = max(best, key=lambda column: counts[column])
        self.sample = [cells for cells in rows if self._ids_in(cell(cells, self.id_column))]
        by_chance = all(map(str.isdecimal, found[self.id_column]))
        if rivals[1:] and by_chance and (best[1:] or not titled[self.id_column]):
            warn(
                f"{self.where}: the numbers in {len(rivals)} columns match the ids; column "
                f'{self.id_column + 1} is used. If that is wrong, title only the right one "id".'
            )

    def _is_wide(self, found: dict[int, set[str]], rows: list[list[str]]) -> bool:
        """A row for each family, with members in more than one column."""
        everywhere = set().union(*found.values())
        if len(everywhere) == len(found[self.id_column]) or all(map(str.isdecimal, everywhere)):
            return False
        if 0 in found:  # a column of best hits looks the same, unless both hold lists
            return sum(any(self._ids_in(cell(row, c))[1:] for row in rows) for c in found) > 1
        is_titled = sum(is_id_title(cell(self.header, column)) for column in found) == 1
        return not is_titled and len({plain(cells[0]) for cells in rows}) == len(rows)


def _sample(lines: Iterable[str]) -> tuple[list[str], bool]:
    """The first lines, and whether there may be more."""
    sample, size = [], 0
    for line in lines:
        sample.append(line)
        size += len(line)
        if len(sample) == _SAMPLE or (size > _SAMPLE_SIZE and len(sample) > 2):
            return sample, True
    return sample, False


def _count_filled(cells: list[str]) -> int:
    return sum(map(bool, map(plain, cells)))


def _is_comment(cells: list[str]) -> bool:
    return not cells or cells[0].strip() == "#" or cells[0].startswith(_COMMENT)


def bounded(where: str, lines: Iterator[str]) -> list[str]:
    """The lines of a table that is within the limits."""
    kept: list[str] = []
    size = 0
    while block := list(islice(lines, 100)):
        kept += block
        size += sum(map(len, block))
        if size > MAX_TABLE or len(kept) > MAX_ROWS:
            raise ProtsvmError(
                f"{where}: larger than the limit for a table, {MAX_ROWS:,} lines or "
                f"{MAX_TABLE:,} characters. Keep only the rows and columns that you need."
            )
    return kept
