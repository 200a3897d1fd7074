"""What a table's columns are for, told by their titles."""

import re
from collections.abc import Sequence

from protsvm.base.errors import ProtsvmError, name_some
from protsvm.io.cells import cell, plain

LABEL_TITLES = ("label", "family", "superfamily", "subfamily", "class")
GROUP_TITLES = ("group", "cluster", "representative")

_ID_TITLE = re.compile(
    r"(?:.*[ _.-])?(?:id|identifier|acc|accession|entry|query)s?"
    r"|(?:q?seq|sequence|protein|gene|target|query|member)s?[ _.-]?(?:id|name)?|name|header"
)
_ROW_TITLES = re.compile(r"|x|n|no\.?|nr|row|index|unnamed: 0|\.\.\.1")


def title(text: str) -> str:
    """A title as it is compared: in lower case, without a comment mark."""
    return " ".join(plain(text).lstrip("#").split()).casefold()


def is_id_title(text: str) -> bool:
    """Whether a title is one that a column of ids would have.

    >>> [is_id_title(text) for text in ("#query", "protein_id", "Entry", "protein_family")]
    [True, True, True, False]
    """
    return len(text) < 100 and bool(_ID_TITLE.fullmatch(title(text)))


def id_shape(name: str) -> str:
    """What ids that differ only in their numbers share."""
    return re.sub(r"\d+", "\0", name)


def holds_row_numbers(header: Sequence[str], rows: Sequence[Sequence[str]], column: int) -> bool:
    """Whether a column is of rising whole numbers, or of distinct ones without a real title."""
    texts = [cell(cells, column) for cells in rows]
    if not all(text.isdecimal() and len(text) < 12 for text in texts):
        return False
    numbers = list(map(int, texts))
    untitled = bool(header) and _ROW_TITLES.fullmatch(title(cell(header, column)))
    return len(set(numbers)) == len(numbers) and bool(untitled or numbers == sorted(numbers))


def column_number(wanted: str) -> int | None:
    """The column, from 0, that an option's value stands for if it is a number."""
    return int(wanted) - 1 if re.fullmatch("[0-9]{1,9}", wanted) else None


def asked_column(where: str, header: Sequence[str], width: int, wanted: str) -> int:
    """The column that has the title ``wanted``, or else that number, from 1."""
    titled = [column for column, text in enumerate(header) if title(text) == title(wanted)]
    if len(titled) == 1:
        return titled[0]
    if not titled and (column := column_number(wanted)) is not None:
        if not 0 <= column < width:
            raise ProtsvmError(f"{where}: no column {wanted}. They are numbered from 1 to {width}.")
        return column
    if not header:
        raise ProtsvmError(
            f'{where}: no header row names the column "{wanted}". '
            "Give its number with --label-column."
        )
    count = "more than one" if titled else "no"
    listed = name_some(filter(None, map(plain, header)), 20)
    raise ProtsvmError(
        f'{where}: {count} column "{wanted}" among {listed}. --label-column takes a number too.'
    )


def titled_columns(header: Sequence[str], titles: Sequence[str]) -> list[int]:
    """The columns that have one of the titles."""
    return [column for column, text in enumerate(header) if title(text) in titles]


def value_column(
    where: str, header: Sequence[str], columns: list[int], titles: Sequence[str]
) -> int:
    """The only one of ``columns``, or the only one that has one of the titles."""
    chosen = [each for each in titled_columns(header, titles) if each in columns] or columns
    if len(chosen) == 1:
        return chosen[0]
    listed = name_some((cell(header, column) or str(column + 1) for column in chosen), 20)
    option = ", or pick it with --label-column" if titles is LABEL_TITLES else ""
    raise ProtsvmError(
        f'{where}: any of the columns {listed} could be meant. Title one "{titles[0]}"{option}.'
    )
