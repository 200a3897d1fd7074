"""Labels that lie in the sequences' own files: in headers, table rows and alignments."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from itertools import groupby

from protsvm.base.errors import ProtsvmError, UsageError
from protsvm.base.files import printable
from protsvm.base.runtime import warn
from protsvm.io import columns
from protsvm.io.alignments import STOCKHOLM_TITLES
from protsvm.io.cells import cell
from protsvm.io.entries import locate
from protsvm.io.fasta import Record
from protsvm.io.tables import label_of


def compile_pattern(pattern: str) -> re.Pattern[str]:
    """The regular expression of ``--label-pattern``."""
    try:
        return re.compile(pattern)
    except (re.error, OverflowError, RecursionError) as error:
        raise UsageError(f"--label-pattern is not a regular expression: {error}") from error


def from_headers(records: Sequence[Record], pattern: str) -> list[str | None]:
    """The first group of the match in each header or, if the pattern has none, the whole match."""
    compiled = compile_pattern(pattern)
    headers = (f"{record.id} {record.description}".rstrip() for record in records)
    matches = (compiled.search(header) or compiled.search(f">{header}") for header in headers)
    labels = [match[min(compiled.groups, 1)] if match else None for match in matches]
    if not any(labels):
        first = f"{records[0].id} {records[0].description}".rstrip()
        raise ProtsvmError(f'--label-pattern finds no label in any header, such as "{first[:80]}"')
    return labels


def has_fields(records: Sequence[Record]) -> bool:
    """Whether any record's file says more of it than a header does."""
    return any(record.fields and any(record.fields.cells) for record in records)


def from_fields(records: Sequence[Record], wanted: str | None) -> list[str | None]:
    """The cell of each record's row that has the title or the number ``wanted``, or the label."""
    if not any(record.fields for record in records):
        raise UsageError("--label-column needs --labels, or a table that holds the sequences")
    labels: list[str | None] = []
    for source, group in groupby(records, lambda record: record.source):
        fields = [record.fields for record in group]
        rows = [each.cells for each in fields if each]
        header = next((each.titles for each in fields if each), ())
        column = _column(source, header, rows, wanted) if rows else 0
        labels += [cell(each.cells, column) if each else None for each in fields]
    return labels


def descriptions(records: Sequence[Record]) -> dict[str, str]:
    """What Stockholm alignments call their families at length."""
    alignments = {r.fields for r in records if r.fields and r.fields.titles is STOCKHOLM_TITLES}
    return {
        name: printable(description)
        for _, (*names, description) in alignments
        for name in names
        if name and description
    }


def tidy(
    records: Sequence[Record], texts: Sequence[str | None], separator: str | None
) -> list[str | None]:
    """The labels, checked. With a ``separator``, a record that is repeated has those of all."""
    known: dict[str | None, str | None] = {None: None}
    for record, text in zip(records, texts, strict=True):
        if text is not None and text not in known:
            known[text] = label_of(text, separator, locate(record.source, record.id))
    labels = [known[text] for text in texts]
    counts = Counter(record.id for record in records)
    copies = defaultdict[tuple[str, str], list[int]](list)
    for position, record in enumerate(records):
        if counts[record.id] > 1:
            copies[record.id, record.sequence].append(position)
    for (name, _), positions in copies.items():
        own = sorted({label for position in positions if (label := labels[position])})
        if own[1:] and not separator:
            warn(f"\"{name}\" comes twice, with two labels. For both, add --label-separator ';'")
            break
        for position in positions if separator and own else ():
            labels[position] = str(separator).join(own)
    return labels


def _column(
    source: str, header: Sequence[str], rows: list[Sequence[str]], wanted: str | None
) -> int:
    width = max(len(header), *map(len, rows))
    if wanted:
        return columns.asked_column(source, header, width, wanted)
    filled = [column for column in range(width) if any(cell(row, column) for row in rows)]
    if filled[1:] and filled[0] == 0 and columns.holds_row_numbers(header, rows, 0):
        del filled[0]
    return columns.value_column(source, header, filled, columns.LABEL_TITLES) if filled else 0
