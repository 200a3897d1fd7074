"""Every reference sequence as a candidate."""

import numpy as np

from protsvm.align.aligner import each_row
from protsvm.base.arrays import Bools
from protsvm.hits.hits import CandidateSearch, Hits
from protsvm.io.encoded import Sequences


class ExhaustiveSearch:
    """Complete rows. With a ``prefilter``, an alignment among the kernel's parts skips the rest."""

    def __init__(self, size: int, prefilter: CandidateSearch | None = None) -> None:
        self._everything, self._prefilter = np.arange(size, dtype=np.int32), prefilter

    def search(self, queries: Sequences, allowed: Bools | None = None) -> Hits:
        """See :class:`CandidateSearch`."""
        row = self._everything if allowed is None else np.where(allowed, self._everything, -1)
        targets = each_row(row, len(queries))
        passed = self._prefilter.search(queries, allowed).targets if self._prefilter else targets
        return Hits(targets, promising=passed)
