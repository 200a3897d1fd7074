"""The residues of a query that a biologist will ask about: those changed, and those that decide."""

import numpy as np

from protsvm.align.aligner import standard_aligner
from protsvm.base.arrays import Ints, best_within, bounds_of, highest_of, owners_of, ranges
from protsvm.io.alphabet import RESIDUES, UNKNOWN
from protsvm.io.encoded import Sequences
from protsvm.model.trained import Model
from protsvm.score.columns import on_columns
from protsvm.score.evidence import SIGNIFICANT, Evidence

_MOST_DECIDING, _DECIDING_SHARE = 5, 0.3  # of the heaviest one's weight
_BAND = 48  # diagonals, beyond those of an alignment's ends


def residue_columns(
    model: Model, proteins: Sequences, evidence: Evidence
) -> dict[str, list[str | None]]:
    """``changed`` and ``deciding``, for some rows."""
    changed: list[str | None] = [None] * len(evidence)
    deciding = changed.copy()
    if not (targets := model.targets):
        return {"changed": changed, "deciding": deciding}
    differs = (evidence["changed"] > 0) & (evidence["exact"] == 0)
    rows = np.flatnonzero(
        (evidence["significance"] >= SIGNIFICANT) & (differs | (evidence["columns"] != 0))
    )
    own, library = evidence[rows], targets.library.sequences
    queries, lengths = (
        proteins.cut(own["protein"], own["start"], own["stop"]),
        library.lengths[own["target"]],
    )
    ends = np.sort([-own["head"] * lengths, queries.lengths - (1 - own["tail"]) * lengths], axis=0)
    band, every = (ends[0] - _BAND, ends[1] + _BAND), np.arange(len(rows))
    places = standard_aligner().project(queries, library, every, own["target"], band)[1]
    residues = ranges(library.offsets[own["target"]], lengths)
    marked = np.flatnonzero(targets.invariant[residues])
    pairs, usual = owners_of(bounds_of(lengths))[marked], library.codes[residues[marked]]
    found = on_columns(queries, pairs, places[marked])
    kept = (found != usual) & (np.maximum(found, usual) < UNKNOWN) & differs[rows[pairs]]
    numbers = own["start"][pairs] + places[marked] + 1
    cells = zip(usual[kept].tolist(), numbers[kept].tolist(), found[kept].tolist(), strict=True)
    _spread(changed, rows[pairs[kept]], [f"{RESIDUES[a]}{n}{RESIDUES[b]}" for a, n, b in cells])
    if targets.columns:
        pairs, places, weights = targets.columns.terms(
            queries, every, own["target"], lengths, places
        )
        found = on_columns(queries, pairs, places)
        weights *= (found < UNKNOWN) & (own["columns"] != 0)[pairs]
        heavy = np.flatnonzero(
            weights > _DECIDING_SHARE * highest_of(pairs, weights, len(rows))[pairs]
        )
        heavy = heavy[best_within(pairs[heavy], weights[heavy], _MOST_DECIDING)]
        numbers = own["start"][pairs[heavy]] + places[heavy] + 1
        words = [
            f"{RESIDUES[a]}{n}"
            for a, n in zip(found[heavy].tolist(), numbers.tolist(), strict=True)
        ]
        _spread(deciding, rows[pairs[heavy]], words)
    return {"changed": changed, "deciding": deciding}


def _spread(cells: list[str | None], rows: Ints, words: list[str]) -> None:
    for row, word in zip(rows.tolist(), words, strict=True):
        cells[row] = f"{cells[row]} {word}" if cells[row] else word
