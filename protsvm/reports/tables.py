"""Tables of results: TSV, a workbook or GFF3, written as they stream."""

import re
import sys
import tempfile
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any, TypeAlias
from urllib.parse import quote

from protsvm.errors import ProtsvmError
from protsvm.files import PathLike, atomic, printable, read_lines
from protsvm.runtime import warn

Write: TypeAlias = Callable[[Iterable[Sequence[Any]]], None]

_SHEET_ROWS, _CELL_LENGTH = 1_048_576, 32_767
_COMPRESSED = (".gz", ".bz2", ".xz")
# A cell that starts like a formula, and is neither a number nor a lone sign.
_FORMULA = re.compile(r"[\t\n]([=@][^\t\n]+|[-+](?![\d.]*(?:e[-+]?\d+)?[\t\n])[^\t\n]+)")


@contextmanager
def text_output(path: PathLike | None) -> Iterator[IO[str]]:
    """Standard output, or a file that is compressed if its name says so."""
    if path is None:
        yield sys.stdout
        sys.stdout.flush()
    elif (suffix := Path(path).suffix.lower()) in _COMPRESSED:
        from xopen import xopen

        options: dict[str, Any] = {"format": suffix[1:], "errors": "surrogateescape", "newline": ""}
        with atomic(path, "wb") as raw, xopen(raw, "wt", threads=0, **options) as file:
            yield file
    else:
        with atomic(path) as file:
            yield file


@contextmanager
def open_table(path: PathLike | None, columns: Sequence[str]) -> Iterator[Write]:
    """Give a function that writes rows: to a workbook if ``path`` ends in .xlsx, else as TSV."""
    workbook = path is not None and Path(path).suffix.lower() == ".xlsx"
    with _workbook(path) if path and workbook else _tsv(path) as write:
        write([columns])
        yield write


def write_table(
    path: PathLike | None, columns: Sequence[str], rows: Iterable[Sequence[Any]]
) -> None:
    """Write a whole table."""
    with open_table(path, columns) as write:
        write(rows)


def write_counts(
    path: PathLike,
    sources: Sequence[str],
    families: Sequence[str],
    tally: Counter[tuple[str, str, str | None]],
) -> None:
    """A row for each input file, from counts of source, status and family."""
    statuses = ("unassigned", "too_short", "invalid")
    keys = [*(("assigned", family) for family in families), *((each, None) for each in statuses)]
    rows = ([source, *(tally[source, *key] for key in keys)] for source in dict.fromkeys(sources))
    write_table(path, ["source", *families, *statuses], rows)


@contextmanager
def _tsv(path: PathLike | None) -> Iterator[Write]:
    warned = False

    def write(rows: Iterable[Sequence[Any]]) -> None:
        nonlocal warned
        text = "".join(
            "\t".join(["" if cell is None else str(cell) for cell in row]) + "\n" for row in rows
        )
        if not warned and (formula := _FORMULA.search("\n" + text)):
            warned = True
            warn(
                f'a spreadsheet would run "{formula[1][:60]}" in {path or "the output"} as a '
                "formula. Import the columns as text; classify and scan can write OUT.xlsx."
            )
        file.write(text)

    with text_output(path) as file:
        yield write


@contextmanager
def _workbook(path: PathLike) -> Iterator[Write]:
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
        options = {"constant_memory": True, "tmpdir": folder, "use_zip64": True}
        book = xlsxwriter.Workbook(file, options)
        sheet = book.add_worksheet()
        sheet.freeze_panes(1, 0)
        yield write
        try:
            book.close()
        except FileCreateError as error:
            raise error.args[0] from error


@contextmanager
def open_gff(path: PathLike | None) -> Iterator[Write]:
    """Give a function that writes the domains among the rows of a ``scan`` table as GFF3."""

    def write(rows: Iterable[Sequence[Any]]) -> None:
        for name, status, family, confidence, start, end, _, *note in rows:
            if status == "assigned":
                tags = [("Name", family), *(("Note", text) for text in note if text)]
                attributes = ";".join(f"{tag}={_escape(text, ' :/()|+<>$^')}" for tag, text in tags)
                kind = _escape(name, ".:^*$@!+?|"), "protsvm", "polypeptide_domain"
                print(*kind, start, end, confidence, ".", ".", attributes, sep="\t", file=file)

    with text_output(path) as file:
        file.write("##gff-version 3\n")
        yield write


def _escape(text: str, safe: str) -> str:
    return quote(text, safe, errors="surrogateescape")


def merge_tables(paths: Sequence[PathLike], output: PathLike | None) -> None:
    """Join TSV or GFF3 files in order, under their common first line."""
    header = None
    with text_output(output) as file:
        for path in paths:
            lines = read_lines(path)
            first = next(lines, "")
            if not first or first != (header or first):
                raise ProtsvmError(f"{path} is empty, or has other columns than {paths[0]}")
            if header is None:
                file.write(header := first)
            for line in lines:
                if not line.endswith("\n"):
                    raise ProtsvmError(f"{path} is cut short: its last line does not end")
                file.write(line)
