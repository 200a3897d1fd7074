"""The kernel values behind the SVMs' scores, kept for those who ask."""

import numpy as np

from protsvm.base.arrays import Floats, Ints


class Terms:
    """A sparse row for each search of a region. Evidence gives its number as ``search``."""

    def __init__(self) -> None:
        self.rows: list[tuple[Ints, Floats]] = []
        """The SVMs' points that were compared with it, and their normalised values."""

    def add(self, targets: Ints | None, values: Floats) -> int:
        """Keep some rows, which without ``targets`` are complete. Gives the first's number."""
        for row, own in enumerate(values):
            listed = np.arange(len(own)) if targets is None else targets[row]
            points, once = np.unique(listed, return_index=True)
            self.rows.append((points[points >= 0], own[once[points >= 0]]))
        return len(self.rows) - len(values)
