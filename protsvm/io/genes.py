"""Where a protein's gene lies."""

from typing import NamedTuple


class Gene(NamedTuple):
    """Positions count from 1 and are inclusive, and ``start`` is the lower on either strand."""

    contig: str
    start: int
    end: int
    strand: str
    """``+`` or ``-``."""
    pieces: tuple[tuple[int, int], ...] = ()
    """The coding stretches in the order of translation, unless the whole gene is the only one."""
    cut: bool = False
    """Whether the gene runs off its contig, or its file marks it as partial."""
