"""A change to a model, from the files that ``update`` is given."""

import re
from collections.abc import Sequence
from dataclasses import replace

from protsvm.base.errors import ProtsvmError, UsageError, name_some
from protsvm.base.files import PathLike
from protsvm.base.runtime import warn
from protsvm.io.cells import plain, read_sheets
from protsvm.io.columns import is_id_title
from protsvm.io.fasta import Record, read_all
from protsvm.io.ids import IdIndex
from protsvm.io.keyed import KeyedTable
from protsvm.io.labelled import LabelSource, require_unique_ids
from protsvm.io.names import read_names
from protsvm.io.scop import LEVELS, scop_codes
from protsvm.io.tables import read_column
from protsvm.model.trained import Model
from protsvm.train.changes import Change, Revised, revise

_SCOP_NODE = re.compile(r"[a-z](\.\d+){0,3}")
_HEADER, _CELLS = re.compile(r">\s*\S").match, re.compile(r"[\s,;]").search


def read_revision(
    model: Model,
    source: LabelSource,
    paths: Sequence[PathLike],
    remove: PathLike | None,
    remove_families: Sequence[str],
    allow_nucleotides: bool,
) -> Revised:
    """A table labels the new sequences, and relabels those of the model that it names."""
    records = read_all(paths, allow_nucleotides=allow_nucleotides)
    names, source = source.names, _like_the_model(source, model, records)
    relabelled: dict[str, str] = {}
    if source.table:
        require_unique_ids(records)
        new = [record.id for record in records]
        old = sorted(set(model.data.ids).difference(new))
        cells = read_column(source.table, new + old, source.column, separator=source.separator)
        labels = cells[: len(new)]
        relabelled = {name: cell for name, cell in zip(old, cells[len(new) :], strict=True) if cell}
    else:
        labels = source.labels(records) if records else []
    if records and not any(labels):
        raise ProtsvmError(f"none of the {len(records):,} sequences to add has a label")
    added = source.attach(records, labels, model.kernel.min_length)[0] if records else None
    removed = read_ids(remove, list(model.data.ids)) if remove else []
    revised = revise(model.data, Change(added, relabelled, removed, remove_families))
    if names:
        revised.data.descriptions.update(read_names(names, revised.data.labels))
    return revised


def _like_the_model(source: LabelSource, model: Model, records: Sequence[Record]) -> LabelSource:
    """Labels are read with the model's separators and, from SCOP's codes, at its level."""
    own = model.data.labels
    for flag, given, had in (
        ("--label-separator", source.separator, own.separator),
        ("--hierarchy", source.hierarchy, own.hierarchy),
    ):
        if given not in (None, had):
            raise UsageError(
                f"the model was not trained with {flag} {given!r}. To change that, export it, "
                "and train on the folder with that option."
            )
    source = replace(source, separator=own.separator, hierarchy=own.hierarchy, names=None)
    if source.table or source.column or source.from_files or source.pattern or source.level:
        return source
    depths = {name.count(".") if _SCOP_NODE.fullmatch(name) else -1 for name in own.families}
    if len(depths) == 1 and -1 not in depths and (source.cla or any(scop_codes(records))):
        return replace(source, level=LEVELS[depths.pop()])
    return source


def read_ids(path: PathLike, ids: Sequence[str]) -> list[str]:
    """Those of a model's ``ids`` that a list or a table names. Any other name is reported."""
    index, first_sheet = IdIndex(ids), next(iter(read_sheets(path).values()))
    lines = [line for line in map(plain, first_sheet) if line]
    if any(line.startswith(">") for line in lines):  # FASTA, or its headers alone
        lines = [line[1:].strip().split(maxsplit=1)[0] for line in lines if _HEADER(line)]
    names = [line if line in index.known else line.strip('",;\t ') for line in lines]
    rest = [name for name in names if name not in index.known and not name.startswith("#")]
    if any(_CELLS(name) and index.may_be_in(name) for name in rest):
        table = KeyedTable(path, ids)
        if len(table.columns_with_ids) > 1 and not table.is_wide:
            warn(f"{table.where}: several columns hold ids. Column {table.id_column + 1} is used.")
        return [name for _, name, _ in table.matches()]
    found = [name for name in names if name in index.known]
    rest = [name for name in rest if name and not is_id_title(name)]
    if not found and not any(map(index.find, rest)):
        raise ProtsvmError(
            f"the model has none of the ids to remove: {name_some(rest) or f'{path} is empty'}"
        )
    return [*found, *index.match(str(path), rest, set(found)).values()]
