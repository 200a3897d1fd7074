"""A tree of labels, from a table of labels and their parents."""

from protsvm.base.errors import ProtsvmError
from protsvm.base.files import PathLike
from protsvm.io.cells import DELIMITERS, cell, filled_width, read_sheets, split_rows
from protsvm.io.columns import title
from protsvm.io.keyed import bounded
from protsvm.io.tables import label_of


def read_parents(path: PathLike) -> dict[str, str]:
    """The node above each label or node that has one."""
    for where, text in read_sheets(path).items():
        lines = bounded(where, text)
        for delimiter in DELIMITERS:
            for start, cells in split_rows(lines[:50], delimiter):
                if {"label", "parent"} <= set(titles := list(map(title, cells))):
                    return _parents(where, lines, delimiter, start, titles)
    raise ProtsvmError(f'{path}: no header row has the titles "label" and "parent"')


def _parents(
    where: str, lines: list[str], delimiter: str, start: int, titles: list[str]
) -> dict[str, str]:
    found: dict[str, str] = {}
    columns = titles.index("label"), titles.index("parent")
    for number, cells in split_rows(lines, delimiter):
        if number <= start or cell(cells, 0).startswith("#") or list(map(title, cells)) == titles:
            continue
        line = f"{where}, line {number}"
        if filled_width(cells) > len(titles):
            raise ProtsvmError(f"{line}: more cells than titles. Put tabs between the columns.")
        label, parent = (label_of(cell(cells, column), None, line) for column in columns)
        if label and parent and parent != label and found.setdefault(label, parent) != parent:
            raise ProtsvmError(f'{line}: "{label}" lies under "{found[label]}" and "{parent}"')
    return found
