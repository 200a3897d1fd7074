"""Tables that hold the sequences themselves, as UniProt's downloads do."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from statistics import median

from protsvm.base.errors import ProtsvmError, name_some
from protsvm.base.runtime import warn
from protsvm.io.alphabet import clean
from protsvm.io.cells import DELIMITERS, Row, cell, filled_width, plain, read_sheets, split_rows
from protsvm.io.columns import (
    LABEL_TITLES,
    holds_row_numbers,
    id_shape,
    is_id_title,
    title,
    titled_columns,
)
from protsvm.io.entries import Entry, Fields

_SAMPLE = 200  # lines
_SEQUENCE_TITLE = re.compile(
    r"(?:(?:aa|amino.acids?|protein|peptide|prot)[ _.-]?)?seq(?:uence)?s?(?:[ _.-]?\(?aa\)?)?"
    r"|translation"
)
_USUAL_LENGTH = 20  # the least, for a column that no title marks as sequences


def table_entries(where: str, lines: Iterable[str]) -> Iterator[Entry] | None:
    """An entry for each row, or ``None`` if the lines are not a table with sequences in it."""
    lines = iter(lines)
    head = list(islice(lines, _SAMPLE))
    if any(line.startswith(">") for line in head):
        return None  # FASTA, below something else
    for delimiter in DELIMITERS:
        sample = list(_filled(split_rows(head, delimiter)))
        if layout := _layout(where, sample):
            spaced = median(len(cells) for _, cells in sample) * (delimiter == " ")
            rows = _filled(split_rows(chain(head, lines), delimiter))
            return _entries(where, rows, len(layout[1]) or spaced, *layout)
    return None


def workbook_entries(source: str) -> Iterator[Entry]:
    """Those of the first sheet that has any."""
    sheets = read_sheets(source)
    for where, lines in sheets.items():
        if entries := table_entries(where, lines):
            if len(sheets) > 1:
                warn(f"{where} is read, as the first that holds sequences; the others are not")
            return entries
    raise ProtsvmError(f'{source}: no sheet has a column of proteins, titled "sequence"')


def _filled(rows: Iterable[Row]) -> Iterator[Row]:
    return (row for row in rows if filled_width(row[1]))


def _is_protein(text: str) -> bool:
    sequence = clean(text).sequence
    return len(sequence) > len(text) / 2 or (bool(sequence) and not re.search(r"\d", text))


def _layout(where: str, rows: list[Row]) -> tuple[int, list[str], int | None, int] | None:
    """The first row's line, the titles, and the columns of the ids and of the sequences."""
    start, header, found = _titled(rows) or _untitled(where, rows)
    body = [cells for _, cells in rows[start:] if not cells[0].startswith("#")]
    if not found or not body:
        return None
    if len(found) > 1:
        listed = name_some(cell(header, column) or str(column + 1) for column in found)
        raise ProtsvmError(
            f'{where}: the columns {listed} all look like sequences. Title only one "sequence".'
        )
    labels = titled_columns(header, LABEL_TITLES)
    others = [c for c in range(max(map(len, body))) if c not in (*found, *labels)]
    keys = [c for c in others if _could_be_ids([cell(cells, c) for cells in body], header, c)]
    ranks = {
        column: (is_id_title(cell(header, column)), not holds_row_numbers(header, body, column))
        for column in keys
    }
    return rows[start][0], header, max(keys, key=ranks.__getitem__, default=None), found[0]


def _could_be_ids(texts: list[str], header: list[str], column: int) -> bool:
    words = [text for text in texts if text]
    if is_id_title(cell(header, column)):
        return bool(words)
    return len(set(words)) == len(texts) and 2 * sum(" " in word for word in words) < len(words)


def _titled(rows: list[Row]) -> tuple[int, list[str], list[int]] | None:
    """The first row of data, the header, and the proteins' columns, by a header that names them."""
    for start, (_, cells) in enumerate(rows[:20], 1):
        below = [row for _, row in rows[start:]]
        if below and all(len(row) == len(cells) + 1 == filled_width(row) for row in below):
            cells = ["", *cells]  # R writes no title over its row names
        named = [c for c, text in enumerate(cells) if _SEQUENCE_TITLE.fullmatch(title(text))]
        found = [c for c in named if 2 * sum(_is_protein(cell(r, c)) for r in below) > len(below)]
        if found:
            return start, list(map(plain, cells)), found
    return None


def _untitled(where: str, rows: list[Row]) -> tuple[int, list[str], list[int]]:
    """The same, by the look of the cells: long words."""

    def holds(cells: list[str], column: int) -> bool:
        text = cell(cells, column)
        return (
            (text.isupper() or len(text) >= _USUAL_LENGTH) and " " not in text and _is_protein(text)
        )

    table = [cells for _, cells in rows if len(cells) > 1]
    found = [
        column
        for column in range(min(map(len, table[len(table) // 2 :]), default=0))
        if 2 * sum(holds(cells, column) for cells in table) >= len(table)
        and median(len(cell(cells, column)) for cells in table if holds(cells, column))
        >= _USUAL_LENGTH
    ]
    if len(found) != 1:
        return 0, [], found
    column = found[0]
    sure = [
        i
        for i, (_, cells) in enumerate(rows)
        if holds(cells, column) and len(cell(cells, column)) >= _USUAL_LENGTH
    ]
    # The rows above the first sure one are data too, up to a header or a line of prose.
    shapes = {each for i in sure for each in enumerate(map(id_shape, map(plain, rows[i][1])))}
    for start in range(sure[0], 0, -1):
        number, cells = rows[start - 1]
        texts, own = list(map(plain, cells)), cell(cells, column)
        alike = any("\0" in s and (c, s) in shapes for c, s in enumerate(map(id_shape, texts)))
        has_titles = any(map(is_id_title, texts)) or titled_columns(texts, LABEL_TITLES)
        is_alone = not own and sum(map(bool, texts)) == 1
        if texts[0].startswith("#") and not has_titles:
            continue
        if alike or len(clean(own).sequence) >= _USUAL_LENGTH:
            continue
        is_prose = " " in "".join(texts) or len(cells) == 1
        if is_prose if is_alone else has_titles or own.istitle():
            return start, texts if own else [], found
        if own and not (own.isupper() and _is_protein(own)):
            raise ProtsvmError(
                f'{where}, line {number}: "{own[:60]}" could be a title or a sequence. Give the '
                'table a header, with the title "sequence".'
            )
    return 0, [], found


def _entries(
    where: str,
    rows: Iterable[Row],
    width: float,
    first: int,
    header: list[str],
    key: int | None,
    column: int,
) -> Iterator[Entry]:
    if key is None:
        warn(f"{where}: no column holds ids, so each sequence is named by its line")
    shared: dict[str, str] = {}
    for number, cells in rows:
        if number < first or cells[0].startswith("#"):
            continue
        texts = list(map(plain, cells))
        if texts == header:
            continue
        if filled_width(texts) > width > 0:
            raise ProtsvmError(
                f"{where}, line {number}: more cells than expected. Put a value that holds the "
                "delimiter in quotation marks."
            )
        name = (key is not None and cell(texts, key)) or str(number)
        rest = [
            "" if place in (key, column) else shared.setdefault(text, text)
            for place, text in enumerate(texts)
        ]
        name = " ".join(name.removeprefix(">").split())
        yield Entry(name, cell(texts, column), Fields(header, rest), True)
