"""Candidates by their best ungapped score, which is worked out for every target."""

import numpy as np

from protsvm.align.aligner import Aligner, Profiles, panel_of
from protsvm.base.arrays import Bools, Codes, Ints
from protsvm.hits import _choose
from protsvm.io.encoded import Sequences

_BARRED = 511


def background_scores(
    aligner: Aligner, targets: Sequences | Profiles, background: Sequences
) -> Codes:
    """Each target's median ungapped score against ``background``."""
    order, scores = np.argsort(targets.lengths), np.zeros(len(targets.lengths), np.uint8)
    scores[order] = np.median(aligner.screen(background, panel_of(targets, order)), axis=0)
    return scores


class Screen:
    """The ``chosen`` targets, in order of length and laid out for the vector code.

    ``chance`` has the :func:`background_scores` of all.
    """

    def __init__(
        self, aligner: Aligner, targets: Sequences | Profiles, chosen: Ints, chance: Codes
    ) -> None:
        self.order = chosen[np.argsort(targets.lengths[chosen], kind="stable")].astype(np.int32)
        self.chance = chance[self.order].astype(np.int16)
        self._aligner, self._panel = aligner, panel_of(targets, self.order)

    def best(
        self, queries: Sequences, count: int, allowed: Bools | None = None, first: int | None = None
    ) -> tuple[Ints, Ints]:
        """For each query, the ``count`` targets that most exceed chance or -1, and by how much.

        Only the ``first`` targets in the order are looked at.
        """
        scores, chance = self._aligner.screen(queries, self._panel, first), self.chance
        if allowed is not None:
            chance = np.where(allowed[self.order], chance, _BARRED)
        picked = _choose.choose(scores, chance, min(count, scores.shape[1]))
        excess = np.take_along_axis(scores, picked, axis=1) - chance[picked]
        return np.where(chance[picked] == _BARRED, -1, self.order[picked]), excess
