"""From a text table or a workbook to rows of cells."""

import csv
import re
import warnings
import zipfile
from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import islice
from typing import Any, TypeAlias

from protsvm.base.endings import split_name
from protsvm.base.errors import ProtsvmError
from protsvm.base.files import PathLike, read_lines

Row: TypeAlias = tuple[int, list[str]]
"""A line number, and the cells as they are written."""

DELIMITERS = "\t,; "
"""A space stands for any run of blanks."""
MAX_WORKBOOK = 2_000_000_000  # bytes, unpacked

_MAX_CELL_LINES = 2000  # enough for the longest sequence, wrapped
_MERGED = re.compile(rb"mergeCell\s+ref=.([A-Z]+\d+:[A-Z]+\d+)")
_INVISIBLE = dict.fromkeys(map(ord, "\x1a\xad\u200b\u200c\u200d\u200e\u200f\u2060\ufeff"))
_BLANKS = dict.fromkeys((0xA0, *range(0x2000, 0x200B), 0x202F, 0x205F, 0x3000), " ")
_PLAIN = _INVISIBLE | _BLANKS


def plain(text: str) -> str:
    """Text without blanks around it, or the odd spaces and invisible marks of a web page."""
    return (text if text.isascii() else text.translate(_PLAIN)).strip().strip("\x1a")


def cell(cells: Sequence[str], column: int) -> str:
    """The plain text in a column, which a short row may lack."""
    return plain(cells[column]) if column < len(cells) else ""


def filled_width(cells: list[str]) -> int:
    """The number of cells, less the empty ones at the end."""
    return next((i + 1 for i in reversed(range(len(cells))) if plain(cells[i])), 0)


def is_workbook(path: PathLike) -> bool:
    """Whether a file is named as an Excel workbook."""
    return split_name(str(path))[1] in (".xlsx", ".xlsm")


def read_sheets(path: PathLike) -> dict[str, Iterator[str]]:
    """The lines of a text file or, as TSV, of each sheet of a workbook, by where they are."""
    if not is_workbook(path):
        return {str(path): read_lines(path)}
    import openpyxl

    try:
        with zipfile.ZipFile(path) as archive:
            size = sum(member.file_size for member in archive.infolist())
        if size > MAX_WORKBOOK:
            raise ValueError(f"unpacked, it is over the limit of {MAX_WORKBOOK:,} bytes")
        with warnings.catch_warnings(action="ignore", category=UserWarning):  # about styles
            sheets = openpyxl.load_workbook(path, read_only=True, data_only=True).worksheets
    except Exception as error:  # openpyxl passes on whatever its parsers raise
        raise _unreadable(path, error) from error
    return {
        f'{path}, sheet "{sheet.title}"' if sheets[1:] else str(path): _sheet_lines(path, sheet)
        for sheet in sheets
    }


def split_rows(lines: Iterable[str], delimiter: str) -> Iterator[Row]:
    """Split lines into cells. A quotation mark that does not enclose a whole cell is text."""
    numbered, ahead = enumerate(lines, 1), deque[tuple[int, str]]()
    by = None if delimiter == " " else delimiter
    for entry in numbered:
        if '"' not in entry[1]:
            yield entry[0], entry[1].split(by)
            continue
        ahead.append(entry)
        while ahead:
            number, line = ahead.popleft()
            cells = _quoted_cells([line], delimiter) if '"' in line else line.split(by)
            if cells is None:
                ahead.extend(islice(numbered, _MAX_CELL_LINES - len(ahead)))
                cells = _wrapped_cells(line, ahead, delimiter) or _loose_cells(line, delimiter)
            yield number, cells


def _quoted_cells(lines: list[str], delimiter: str) -> list[str] | None:
    """The one row that these lines hold, if its quoting is in order."""
    if delimiter == " ":
        if '\\"' in lines[0]:
            return None  # R's escape, which would end the cell here if a space followed
        lines = [line.replace("\t", " ").strip() for line in lines]
    try:
        cells = next(csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True))
    except csv.Error:
        return None
    if "NA" in cells and lines[0].startswith('"') and '"NA"' not in "".join(lines):
        return ["" if each == "NA" else each for each in cells]  # R quotes all text, but not NA
    return cells


def _wrapped_cells(line: str, ahead: deque[tuple[int, str]], delimiter: str) -> list[str] | None:
    """A row with line breaks in a quoted cell. It may not swallow a line that looks like a row."""
    if delimiter == " " or line.startswith("#") or not line.count('"') % 2:
        return None
    lines = [line]
    for _, following in ahead:
        lines.append(following)
        closes = following.count('"') % 2
        inside = following.partition('"')[0]
        if 0 < line.rpartition('"')[0].count(delimiter) <= inside.count(delimiter) or (
            delimiter == "\t" and "\t" in inside
        ):
            return None
        if closes:
            cells = _quoted_cells(lines, delimiter)
            for _ in lines[1:] if cells else ():
                ahead.popleft()
            return cells
    return None


def _loose_cells(line: str, delimiter: str) -> list[str]:
    line = " ".join(line.split()) if delimiter == " " else line.rstrip("\r\n")
    return [
        re.sub(r'["\\]"', '"', quoted) or bare
        for quoted, bare in _loose_cell(delimiter).findall(delimiter + line)
    ]


@cache
def _loose_cell(delimiter: str) -> re.Pattern[str]:
    """A cell in quotation marks, which may hold doubled or escaped ones, or else any text."""
    quoted = rf' *"((?:\\"|""|[^"])*+)" *?(?={delimiter}|$)'
    return re.compile(rf"{delimiter}(?:{quoted}|([^{delimiter}]*))")


def _sheet_lines(path: PathLike, sheet: Any) -> Iterator[str]:
    sheet.reset_dimensions()  # some programs state them wrongly
    try:
        merged, held = _merged_down(sheet), dict[int, tuple[int, str]]()
        for row, values in enumerate(sheet.values, 1):
            texts = ["" if value is None else " ".join(str(value).split()) for value in values]
            held |= {column: (last, cell(texts, column)) for column, last in merged.get(row, ())}
            for column, (last, text) in held.items():
                if row <= last:
                    texts += [""] * (column + 1 - len(texts))
                    texts[column] = text
            cells = ('"{}"'.format(t.replace('"', '""')) if '"' in t else t for t in texts)
            yield "\t".join(cells) + "\n"
    except Exception as error:
        raise _unreadable(path, error) from error


def _merged_down(sheet: Any) -> dict[int, list[tuple[int, int]]]:
    """By its first row, the column and the last row of each merged cell.

    openpyxl gives them only for a sheet that it holds whole in memory.
    """
    from openpyxl.utils import range_boundaries

    found, rest = defaultdict(list), b""
    with sheet._get_source() as xml:
        while block := xml.read(2**20):
            whole, _, rest = (rest + block).rpartition(b"<")
            for reference in _MERGED.findall(whole):
                column, first, _, last = range_boundaries(reference.decode())
                found[first].append((column - 1, last))
            rest = rest[:100]
    return found


def _unreadable(path: PathLike, error: Exception) -> ProtsvmError:
    if reason := getattr(error, "strerror", None):
        return ProtsvmError(f"cannot read {path}: {reason}")
    return ProtsvmError(f"cannot read {path} as a workbook: {error}. Save it as .xlsx or as TSV.")
