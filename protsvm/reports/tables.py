"""Tables of results: TSV, CSV, a workbook or GFF3, written as they stream."""

import re
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TypeAlias

from protsvm.base.endings import TABLE, format_of
from protsvm.base.errors import ProtsvmError
from protsvm.base.files import PathLike, atomic, printable, read_lines, text_output
from protsvm.base.runtime import warn

Write: TypeAlias = Callable[[Iterable[Sequence[Any]]], None]

_SHEET_ROWS, _SHEET_COLUMNS, _CELL_LENGTH = 1_048_576, 16_384, 32_767
# A cell that starts like a formula, and is neither a number nor a lone sign.
_FORMULA = re.compile(r"[=@].|[-+](?![\d.]*(?:e[-+]?\d+)?$).")
# TSV quotes no more than a reader needs, so that cut and join find the ids as they are.
_NEEDS_QUOTES = {"tsv": re.compile(r'^"|[\t\r\n]'), "csv": re.compile(r'[",\r\n]')}

_GFF_HEADER = "##gff-version 3\n"
_GFF_TAGS = {"Name": "family", "Note": "family_name"}
"""The column that each attribute is taken from."""
# What GFF3 escapes. It allows nothing else to be. The surrogates are bytes that were not UTF-8.
_GFF_SEQID = re.compile(r"[^a-zA-Z0-9.:^*$@!+_?|-]")
_GFF_VALUE = re.compile(r"[\x00-\x1f\x7f%;=&,\udc80-\udcff]")


@contextmanager
def open_table(path: Path | None, columns: Sequence[str]) -> Iterator[Write]:
    """Give a function that writes rows in the format that ``path`` names, or else as TSV."""
    form = format_of(path, TABLE)
    check_size(path, 1, len(columns))
    with _workbook(path) if path and form == "xlsx" else _delimited(path, form) as write:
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


@contextmanager
def _delimited(path: Path | None, form: str) -> Iterator[Write]:
    warned, delimiter = False, "\t" if form == "tsv" else ","
    needs_quotes = _NEEDS_QUOTES[form].search

    def field(cell: Any) -> str:
        nonlocal warned
        if not isinstance(cell, str):
            return "" if cell is None else str(cell)
        if not warned and _FORMULA.match(cell):
            warned = True
            warn(
                f'a spreadsheet would run "{cell[:60]}" in {path or "the output"} as a '
                "formula. Import the columns as text; classify and scan can write OUT.xlsx."
            )
        return '"' + cell.replace('"', '""') + '"' if needs_quotes(cell) else cell

    with text_output(path) as file:
        yield lambda rows: file.writelines(delimiter.join(map(field, row)) + "\n" for row in rows)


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


@contextmanager
def open_gff(path: Path | None, columns: Sequence[str]) -> Iterator[Write]:
    """Give a function that writes the domains among the rows of a ``scan`` table as GFF3."""

    def write(rows: Iterable[Sequence[Any]]) -> None:
        for row in (dict(zip(columns, cells, strict=True)) for cells in rows):
            if row["status"] == "assigned":
                tags = ((tag, row.get(column)) for tag, column in _GFF_TAGS.items())
                attributes = ";".join(
                    f"{tag}={_escape(str(value), _GFF_VALUE)}"
                    for tag, value in tags
                    if value not in (None, "")
                )
                kind = _escape(row["id"], _GFF_SEQID), "protsvm", "polypeptide_domain"
                place = row["start"], row["end"], row["confidence"], ".", "."
                print(*kind, *place, attributes, sep="\t", file=file)

    with text_output(path) as file:
        file.write(_GFF_HEADER)
        yield write


def _escape(text: str, reserved: re.Pattern[str]) -> str:
    return reserved.sub(
        lambda found: "".join(f"%{byte:02X}" for byte in found[0].encode(errors="surrogateescape")),
        text,
    )


def merge_tables(paths: Sequence[PathLike], output: Path | None) -> None:
    """Join TSV, CSV or GFF3 files in order, under their common first line."""
    header = None
    with text_output(output) as file:
        for path in paths:
            lines = read_lines(path)
            first = next(lines, "")
            if not first or first != (header or first):
                raise ProtsvmError(f"{path} is empty, or has other columns than {paths[0]}")
            if header is None:
                form = "gff3" if first == _GFF_HEADER else "tsv" if "\t" in first else "csv"
                format_of(output, [form])
                file.write(header := first)
            for line in lines:
                if not line.endswith("\n"):
                    raise ProtsvmError(f"{path} is cut short: its last line does not end")
                file.write(line)
