"""Gram matrices as files: NumPy's format, TSV and LIBSVM's precomputed format."""

import csv
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from protsvm.base.arrays import Floats
from protsvm.base.endings import TABLE, format_of, split_name
from protsvm.base.errors import ProtsvmError
from protsvm.base.files import atomic, is_stream, read_lines, text_output
from protsvm.base.runtime import warn
from protsvm.io.fasta import Record
from protsvm.io.labelled import LabelSource
from protsvm.io.labels import Labels
from protsvm.reports.tables import open_table, unguarded
from protsvm.svm.mercer import checked_gram


def choose_format(path: Path | None, asked: str | None) -> str:
    """``npy``, ``libsvm`` or, for any table, ``tsv``: what the option and the name agree on."""
    if asked:
        form = format_of(path, TABLE if asked == "tsv" else [asked])
    else:
        form = format_of(path, ["npy", *TABLE, "libsvm"]) if path else "tsv"
    return "tsv" if form in TABLE else str(form)


def written(path: Path | None, form: str) -> list[Path]:
    """The matrix's file, then the lists of rows, columns and classes that go beside it."""
    if path is None:
        return []
    sides = {"tsv": (), "npy": ("rows", "columns"), "libsvm": ("rows", "columns", "classes")}
    return [
        path,
        *(path.with_suffix(f".{side}.txt") for side in sides[form] if not is_stream(path)),
    ]


def libsvm_classes(
    source: LabelSource, rows: list[Record], columns: list[Record]
) -> tuple[list[str], list[str]]:
    """The columns' families, and each row's number among them: from 1, or 0 for none.

    Several numbers have commas between, as in LIBSVM's multi-label files.
    """
    records = rows if columns is rows else rows + columns
    if not source.has_labels(records):
        warn("no labels were given, so every row has the class 0")
        return [], ["0"] * len(rows)
    cells = source.labels(records)
    labels = [Labels.of([cell], source.separator)[0] if cell else () for cell in cells]
    families = sorted({label for own in labels[-len(columns) :] for label in own})
    numbers = {family: str(number) for number, family in enumerate(families, 1)}
    known = ([numbers[label] for label in own if label in numbers] for own in labels[: len(rows)])
    return families, [",".join(own) or "0" for own in known]


def write_gram(
    path: Path | None,
    form: str,
    matrix: Floats,
    rows: Sequence[Record],
    columns: Sequence[Record],
    classes: tuple[list[str], list[str]] | None,
) -> None:
    """Write the files that :func:`written` names."""
    row_ids, column_ids = ([record.id for record in side] for side in (rows, columns))
    families, numbers = classes or ([], [])
    if form == "tsv":
        with open_table(path, ["id", *column_ids]) as write:
            for name, values in zip(row_ids, matrix, strict=True):
                write([[name, *values.tolist()]])
    elif form == "libsvm":
        with text_output(path) as file:
            for serial, (number, values) in enumerate(zip(numbers, matrix, strict=True), 1):
                cells = (f"{column}:{value!r}" for column, value in enumerate(values.tolist(), 1))
                file.write(f"{number} 0:{serial} {' '.join(cells)}\n")
    elif path:
        with atomic(path, "wb") as file:
            np.save(file, matrix, allow_pickle=False)
    for side, lines in zip(written(path, form)[1:], (row_ids, column_ids, families), strict=False):
        with atomic(side) as file:
            file.writelines(f"{line}\n" for line in lines)


def read_gram(path: Path, ids: Sequence[str]) -> Floats:
    """A square matrix in the order of ``ids``, from ``.npy`` or from TSV or CSV with ids."""
    try:
        if path.suffix.lower() == ".npy":
            matrix = np.load(path, mmap_mode="r", allow_pickle=False)
        else:
            matrix = _read_table(path, ids)
        if matrix.shape != (len(ids), len(ids)) or matrix.dtype.kind not in "fiu":
            raise ValueError(
                f"it is {matrix.dtype} of shape {matrix.shape}, for {len(ids):,} sequences"
            )
        checked: Floats = checked_gram(matrix)
    except (OSError, EOFError, ValueError, csv.Error) as error:
        cause = getattr(error, "strerror", None) or error
        raise ProtsvmError(f"cannot use {path} as a Gram matrix: {cause}") from error
    return checked


def _read_table(path: Path, ids: Sequence[str]) -> Floats:
    delimiter = "," if split_name(path)[1] == ".csv" else "\t"
    rows = filter(None, csv.reader(filter(str.strip, read_lines(path)), delimiter=delimiter))
    as_id = unguarded if delimiter == "," else str
    titles = list(map(as_id, next(rows, [""])[1:]))
    named = [(as_id(row[0]), np.array(row[1:], np.float64)) for row in rows]
    names = [name for name, _ in named]
    if not names or titles != names or not set(ids) <= set(names):
        raise ValueError("its header and its first column must both list the sequences' ids")
    if any(len(values) != len(names) for _, values in named):
        raise ValueError("some values are missing")
    places = {name: place for place, name in enumerate(names)}
    order = list(range(len(ids))) if names == list(ids) else [places[name] for name in ids]
    return np.array([named[place][1][order] for place in order])
