"""What records say of their sequences beyond the residues: fragments, and an alignment."""

from collections.abc import Sequence

import numpy as np

from protsvm.base.arrays import Bools
from protsvm.base.endings import split_name
from protsvm.io.gaps import Gaps
from protsvm.io.records import Record


def fragments_and_gaps(records: Sequence[Record]) -> tuple[Bools | None, Gaps | None]:
    """Those two fields of ``Labelled``."""
    marks = ("(Fragment)" in r.description or "(Fragments)" in r.description for r in records)
    fragments = np.fromiter(marks, bool, len(records))
    return fragments if fragments.any() else None, _gaps(records)


def _gaps(records: Sequence[Record]) -> Gaps | None:
    """The rows of A3M are no alignment until their insertions are given room."""
    aligned = {r.source for r in records if r.gaps}
    aligned = {source for source in aligned if split_name(source)[1] != ".a3m"}
    rows = (f"{r.gaps:b}"[1:].replace("1", "-") if r.source in aligned else "" for r in records)
    return Gaps.of(rows) if aligned else None
