"""Tables of results: TSV, CSV or a workbook, written as they stream."""

import re
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import islice
from pathlib import Path
from typing import Any, TypeAlias

from protsvm.base.endings import TABLE, format_of
from protsvm.base.errors import ProtsvmError
from protsvm.base.files import atomic, printable
from protsvm.reports.parts import Part, signed_output

Write: TypeAlias = Callable[[Iterable[Sequence[Any]]], None]

_BATCH = 256  # rows
_SHEET_ROWS, _SHEET_COLUMNS, _CELL_LENGTH = 1_048_576, 16_384, 32_767
# A cell that starts like a formula, and is neither a number nor a lone sign. Apostrophes before it
# are passed over, so that the one which guards it can always be taken off again.
_FORMULA = re.compile(r"'*\s*(?:[=@].|[-+](?![\d.]*(?:e[-+]?\d+)?\Z).)", re.DOTALL)
# TSV quotes no more than a reader needs, so that cut and join find the ids as they are.
_NEEDS_QUOTES = {"tsv": re.compile(r'^"|[\t\r\n]'), "csv": re.compile(r'[",\r\n]')}


@contextmanager
def open_table(
    path: Path | None, columns: Sequence[str], part: Part | None = None
) -> Iterator[Write]:
    """Give a function that writes rows in the format that ``path`` names, or else as TSV."""
    form = format_of(path, TABLE)
    check_size(path, 1, len(columns))
    with _workbook(path) if path and form == "xlsx" else _delimited(path, form, part) as write:
        write([columns])
        yield write


def write_table(path: Path | None, columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """Write a whole table."""
    with open_table(path, columns) as write:
        write(rows)


def check_size(path: Path | None, rows: int, columns: int) -> None:
    """Refuse a table that is too large for the workbook that ``path`` names."""
    if format_of(path, TABLE) == "xlsx" and (rows > _SHEET_ROWS or columns > _SHEET_COLUMNS):
        raise ProtsvmError(
            f"{path}: a sheet holds {_SHEET_ROWS:,} rows and {_SHEET_COLUMNS:,} columns, and this "
            f"table needs {rows:,} and {columns:,}. Write TSV instead."
        )


def unguarded(cell: str) -> str:
    """A cell of one of these CSV files, without the apostrophe that kept it from being a formula.

    >>> unguarded("'=1+1"), unguarded("'quoted'")
    ('=1+1', "'quoted'")
    """
    return cell.removeprefix("'") if _FORMULA.match(cell) else cell


@contextmanager
def _delimited(path: Path | None, form: str, part: Part | None) -> Iterator[Write]:
    delimiter, needs_quotes = "\t" if form == "tsv" else ",", _NEEDS_QUOTES[form].search

    def field(cell: Any) -> str:
        if not isinstance(cell, str):
            return "" if cell is None else str(cell)
        text = f"'{cell}" if form == "csv" and _FORMULA.match(cell) else cell
        return '"' + text.replace('"', '""') + '"' if needs_quotes(text) else text

    def text_of(rows: list[Sequence[Any]]) -> str:
        if form == "tsv":  # nearly always no cell needs quotes, and one look at them all tells
            lines = ["\t".join(["" if cell is None else f"{cell}" for cell in row]) for row in rows]
            text = "\n".join(lines) + "\n"
            breaks = text.count("\t") + text.count("\n")
            if breaks == sum(map(len, rows)) and '"' not in text and "\r" not in text:
                return text
        return "".join(delimiter.join(map(field, row)) + "\n" for row in rows)

    def write(rows: Iterable[Sequence[Any]]) -> None:
        rows = iter(rows)
        while batch := list(islice(rows, _BATCH)):
            write_text(text_of(batch))

    with signed_output(path, part) as write_text:
        yield write


@contextmanager
def _workbook(path: Path) -> Iterator[Write]:
    import xlsxwriter
    from xlsxwriter.exceptions import FileCreateError

    count = 0

    def write(rows: Iterable[Sequence[Any]]) -> None:
        nonlocal count
        for row in rows:
            if count == _SHEET_ROWS or any(len(str(cell)) > _CELL_LENGTH for cell in row):
                raise ProtsvmError(
                    f"{path}: a sheet holds {_SHEET_ROWS:,} rows, and a cell {_CELL_LENGTH:,} "
                    "characters. Write TSV instead."
                )
            for column, cell in enumerate(row):
                if isinstance(cell, str):
                    sheet.write_string(count, column, printable(cell))
                elif cell is not None:
                    sheet.write_number(count, column, cell)
            count += 1

    with atomic(path, "wb") as file, tempfile.TemporaryDirectory() as folder:
        options = {
            "constant_memory": True,
            "tmpdir": folder,
            "use_zip64": True,
            "nan_inf_to_errors": True,
        }
        book = xlsxwriter.Workbook(file, options)
        sheet = book.add_worksheet()
        sheet.freeze_panes(1, 0)
        yield write
        try:
            book.close()
        except FileCreateError as error:
            raise error.args[0] from error
