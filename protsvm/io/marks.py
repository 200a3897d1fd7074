"""What records say of their sequences beyond the residues: fragments, and an alignment."""

from collections.abc import Sequence

import numpy as np

from protsvm.base.arrays import Bools
from protsvm.base.endings import split_name
from protsvm.io.alignments import STOCKHOLM_TITLES
from protsvm.io.gaps import Gaps
from protsvm.io.records import Record


def fragments_and_gaps(records: Sequence[Record]) -> tuple[Bools | None, Gaps | None]:
    """Those two fields of ``Labelled``."""
    marks = ("(Fragment)" in r.description or "(Fragments)" in r.description for r in records)
    fragments = np.fromiter(marks, bool, len(records))
    return fragments if fragments.any() else None, _gaps(records)


def _gaps(records: Sequence[Record]) -> Gaps | None:
    """Rows are an alignment if all those of their file, or of their Stockholm block, are as wide.

    One with no gaps may be a column short, having lost a final stop.
    """
    widths = {_alignment(r): r.gaps.bit_length() - 1 for r in records if r.gaps}
    widths = {key: width for key, width in widths.items() if split_name(key[0])[1] != ".a3m"}
    for record in records if widths else ():
        if (width := widths.get(key := _alignment(record))) is not None:
            own = record.gaps.bit_length() - 1 if record.gaps else len(record.sequence)
            if own != width and (record.gaps or own != width - 1):
                del widths[key]

    def row(record: Record) -> str:
        width = widths.get(_alignment(record), 0)
        if width and record.gaps:
            return f"{record.gaps:b}"[1:].replace("1", "-")
        return f"{record.sequence}-" if width > len(record.sequence) else ""

    return Gaps.of(map(row, records)) if widths else None


def _alignment(record: Record) -> tuple[str, int]:
    fields = record.fields
    return record.source, id(fields) if fields and fields.titles is STOCKHOLM_TITLES else 0
