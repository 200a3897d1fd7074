"""Tables keyed by sequence id: labels, groups and Liao & Noble membership tables."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import lru_cache

import numpy as np

from protsvm.base.arrays import Ints
from protsvm.base.errors import ProtsvmError, name_some
from protsvm.base.files import PathLike, printable
from protsvm.base.runtime import warn
from protsvm.io import columns
from protsvm.io.cells import cell, filled_width, plain
from protsvm.io.keyed import KeyedTable, Sheet
from protsvm.io.tools import tool_labels

LABEL_TITLES, GROUP_TITLES = columns.LABEL_TITLES, columns.GROUP_TITLES

_NONE = ("", "-", "\N{EN DASH}", "\N{EM DASH}")


def label_of(text: str, separator: str | None, where: str) -> str | None:
    """A cell as a label, or as labels with ``separator`` between. A dash or nothing is none.

    >>> label_of(" a; -; b;", ";", ""), label_of("-", None, "")
    ('a;b', None)
    """
    if text != printable(text):
        raise ProtsvmError(f'{where}: "{printable(text)}" is not UTF-8. Save it as UTF-8.')
    text = unicodedata.normalize("NFC", text)
    parts = [plain(part) for part in (text.split(separator) if separator else [text])]
    if any(character in part for part in parts for character in "\t\r\n"):
        raise ProtsvmError(f"{where}: a tab or a line break inside {text.strip()[:60]!r}")
    return (separator or "").join(part for part in parts if part not in _NONE) or None


def read_column(
    path: PathLike,
    ids: Sequence[str],
    column: str | None = None,
    titles: Sequence[str] = LABEL_TITLES,
    separator: str | None = None,
) -> list[str | None]:
    """The text that a table gives for each id, or ``None``.

    Among several columns, the one with the title or the number ``column`` is read, or else one of
    ``titles``. With a ``separator``, the values of an id's rows are joined by it.
    """
    sheet = Sheet.open(path, ids)
    values: dict[str, str] = {}
    further = defaultdict[str, set[str]](set)
    for line, name, value in _values(sheet, ids, column, titles, separator):
        if value is not None and (first := values.setdefault(name, value)) != value:
            if not separator:
                several = ", or allow several labels with --label-separator ';'"
                raise ProtsvmError(
                    f'{sheet.where}, line {line}: "{name}" is both "{first}" and "{value}". '
                    f"Keep one row for each id{several * (titles is LABEL_TITLES)}."
                )
            further[name].add(value)
    for name, more in further.items():
        values[name] = str(separator).join([values[name], *sorted(more)])
    return list(map(values.get, ids))


def _values(
    sheet: Sheet,
    ids: Sequence[str],
    column: str | None,
    titles: Sequence[str],
    separator: str | None,
) -> Iterator[tuple[int, str, str | None]]:
    if (hits := tool_labels(sheet, column)) is not None:
        for line, name, text in sheet.ids.matched(sheet.where, lambda: hits):
            yield line, name, label_of(text, separator, f"{sheet.where}, line {line}")
        return
    number = columns.column_number(column or "")
    named = [columns.title(column)] if column and number is None else []
    table = KeyedTable(sheet, ids, [*titles, *named], number, separator)
    reader = _ValueReader(table, column, titles, separator)
    for line, name, cells in table.matches(reader.index):
        yield line, name, reader.value(line, cells)


class _ValueReader:
    """Takes the value from each row, and checks that the row's cells have not slipped."""

    def __init__(
        self, table: KeyedTable, wanted: str | None, titles: Sequence[str], separator: str | None
    ) -> None:
        self._table, self._separator = table, separator
        self._seen: dict[str, str | None] = {}
        lengths = [len(cells) for cells in table.sample]
        self._width = len(table.header) or min(lengths)
        # "a;x;y", where the delimiter also parts the labels
        self._runs_on = separator == table.delimiter and not table.is_wide
        self._runs_on &= bool(table.header) or (min(lengths) == 2 and not wanted)
        if wanted:
            width = max(len(table.header), *lengths)
            self.index = columns.asked_column(table.where, table.header, width, wanted)
            if self.index == table.id_column:
                raise ProtsvmError(f'{table.where}: the column "{wanted}" holds the ids')
        elif self._runs_on and not table.header and table.id_column == 0:
            self.index = 1
        else:
            self.index = _value_column(table, titles)
        is_last = self.index == self._width - 1
        self._runs_on &= is_last
        after_text = self.index > 1 and bool(table.header) and table.delimiter != "\t"
        is_by_number = columns.column_number(wanted or "") is not None
        self._may_slip = (
            ((is_last and (bool(table.header) or self._width == 2)) or after_text)
            and (min(lengths) <= self._width or not is_by_number)
            and not table.is_wide
        )

    def value(self, number: int, cells: list[str]) -> str | None:
        text = cells[self.index] if self.index < len(cells) else ""
        if len(cells) > self._width:
            if self._runs_on:
                text = self._table.delimiter.join(cells[self.index :])
            elif self._may_slip and cell(cells, self._width):
                raise ProtsvmError(
                    f"{self._table.where}, line {number}: more cells than expected. Put a "
                    f"value that holds {self._table.delimiter!r} in quotation marks, and give "
                    "each column a title."
                )
        if text not in self._seen:
            self._seen[text] = self._checked(text, number)
        return self._seen[text]

    def _checked(self, text: str, number: int) -> str | None:
        table, where = self._table, f"{self._table.where}, line {number}"
        is_open = (
            text[:1] == '"' and table.lines[number - 1].count('"') % 2 and text.count('"') == 1
        )
        if is_open and table.delimiter != "\t":
            raise ProtsvmError(f"{where}: {text[:60]!r}. Is a quotation mark left open?")
        if table.is_wide:
            text = text.removesuffix(":")  # OrthoFinder's and OrthoMCL's "OG1: a b c"
        return label_of(text, self._separator, where)


def _value_columns(table: KeyedTable, titles: Sequence[str] = ()) -> list[int]:
    """The columns that hold something, apart from ids and row numbers."""
    header, rows = table.header, table.sample
    width = (table.is_wide and table.id_column) or max(len(header), *map(filled_width, rows))
    titled = columns.titled_columns(header, titles)
    found = [
        column
        for column in range(width)
        if any(cell(cells, column) not in _NONE for cells in rows)
        or (table.is_sampled and cell(header, column))
    ]
    found = sorted(
        {*found, *titled} - (table.columns_with_ids if table.is_wide else {table.id_column})
    )
    while found[1:] and found[0] < table.id_column and found[0] not in titled:
        if not columns.holds_row_numbers(header, rows, found[0]):
            break
        del found[0]
    return found


def _value_column(table: KeyedTable, titles: Sequence[str]) -> int:
    found = _value_columns(table, titles)
    if not found:
        raise ProtsvmError(f"{table.where}: the table has ids but no values beside them")
    if table.lists_members and not columns.titled_columns(table.header, titles):
        before = [column for column in found if column < table.id_column] or found
        sizes = [c for c in before[1:] if all(cell(row, c).isdecimal() for row in table.sample)]
        found = [column for column in before if column not in sizes]
    if table.header or len(found) == 1:
        return columns.value_column(table.where, table.header, found, titles)
    for column in found if titles is GROUP_TITLES else ():
        if any(table.index.find(cell(cells, column)) for cells in table.sample):
            return column  # a cluster table names each group after one of its members
    spaces = " Put a tab before a value that holds spaces." * (table.delimiter == " ")
    option = ", or pick it with --label-column N" * (titles is LABEL_TITLES and not spaces)
    raise ProtsvmError(
        f"{table.where}: several columns, and no header row to say which is meant.{spaces} "
        f'Title one "{titles[0]}"{option}.'
    )


@lru_cache(64)
def _code(text: str) -> int:
    """A membership code, however the number is written, or -1."""
    try:
        return [0.0, 1.0, 2.0, 3.0, 4.0].index(float(text))
    except ValueError:
        return -1


def read_membership(path: PathLike, ids: Sequence[str]) -> tuple[list[str], Ints]:
    """Read a Liao & Noble table: the families, and a code for each sequence and family.

    0 is unused, 1 positive train, 2 negative train, 3 positive test and 4 negative test.
    """
    table = KeyedTable(path, ids)
    filled = _value_columns(table)
    coded = [c for c in filled if any(_code(cell(cells, c)) >= 0 for cells in table.sample)]
    if not coded:
        raise ProtsvmError(f"{path}: no column holds membership codes, 0 to 4")
    if others := [str(column + 1) for column in filled if column not in coded]:
        warn(f"{path}: columns with no membership code are ignored: {name_some(others)}")
    families = [cell(table.header, column) for column in coded]
    if not all(families):
        raise ProtsvmError(f"{path}: a header row must name the family of each column")
    if len(set(families)) < len(families):
        raise ProtsvmError(f"{path}, line {table.header_line}: two columns have the same family")
    roles: dict[str, list[int]] = {}
    for number, name, cells in table.matches():
        codes = [_code(cell(cells, column)) for column in coded]
        if -1 in codes:
            text = cell(cells, coded[codes.index(-1)])
            raise ProtsvmError(f"{path}, line {number}: {text!r} is not a membership code, 0 to 4")
        if roles.setdefault(name, codes) != codes:
            raise ProtsvmError(f'{path}, line {number}: a second row for "{name}"')
    if absent := [name for name in ids if name not in roles]:
        warn(f"{len(absent):,} sequences are not in {path}, and are unused: {name_some(absent)}")
    unused = [0] * len(coded)
    return families, np.array([roles.get(name, unused) for name in ids], np.int8)
