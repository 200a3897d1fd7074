"""``protsvm compare``, for Python."""

import os
from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from protsvm.base.files import PathLike
from protsvm.reports.comparison import write_comparison


def compare(calls: PathLike | Iterable[PathLike], output: PathLike) -> pd.DataFrame:
    """Write ``counts.tsv`` and ``report.html`` to a folder, and return the counts.

    ``calls`` are the files of one or more tables from ``classify`` or ``scan``. Each ``source`` in
    a table is a genome. The counts are of genes, with a row for each family and a column for each
    genome.
    """
    tables = [calls] if isinstance(calls, str | os.PathLike) else list(calls)
    families, genomes, counts = write_comparison(tables, Path(output))
    return pd.DataFrame(counts, pd.Index(families, name="family"), genomes)
