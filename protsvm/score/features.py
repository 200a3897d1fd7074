"""Evidence as named numbers, each of which gets a weight. None falls as a hit gets stronger."""

from collections.abc import Callable, Iterable

import numpy as np

from protsvm.base.arrays import Floats
from protsvm.score.columns import CLOSE
from protsvm.score.evidence import Evidence


def _score(e: Evidence) -> Floats:
    """The SVM's value. Where a rival is nearly the same, that of the SVM on columns takes over."""
    share = ((e["outside"] - CLOSE) / 0.25).clip(0, 1) * (e["columns"] != 0)
    value = (1 - share) * e["score"] + share * (e["columns"] + 1)
    score: Floats = np.log((value + 1).clip(0, 3) + 0.1)
    return score


def _wholeness(e: Evidence) -> Floats:
    """Under half of a core is a fragment if it is close and the protein ends there."""
    excuse = e["similarity"] * e["complete"] / e["held"].clip(0.01)
    wholeness: Floats = np.log((2 * e["complete"]).clip(0.05, 1)) * (1 - excuse.clip(0, 0.95))
    return wholeness


FEATURES: dict[str, Callable[[Evidence], Floats]] = {
    "constant": lambda e: np.ones(len(e)),
    # The hit:
    "significance": lambda e: e["significance"].clip(-6) + (e["significance"] - 4).clip(0),
    "certainty": lambda e: np.arcsinh(e["significance"] / 4),
    "relation": lambda e: e["significance"].clip(0, 20),
    "nearness": lambda e: -np.log(1.02 - e["similarity"].clip(0, 1)),
    "wholeness": _wholeness,
    "unchanged": lambda e: -e["changed"],
    # The family's other hits, and its rivals':
    "score": _score,
    "value": lambda e: e["score"],
    "pull": lambda e: np.log(e["pull"].clip(1)),
    "vote": lambda e: e["vote"],
    # What is usual in the family:
    "kinship": lambda e: np.log(e["similarity"].clip(0.03) / e["inside"].clip(0.1)).clip(-2, 0.3),
    "diversity": lambda e: -e["inside"],
    "isolation": lambda e: -np.log(e["outside"].clip(0.05)),
    "clusters": lambda e: np.log(e["clusters"].clip(1)),
    "breadth": lambda e: np.log(e["clusters"].clip(1, 12)),  # a huge family has outsiders too
    # The language model, and the first stage before it:
    "excess": lambda e: np.log(e["language_excess"].clip(0.5)),
    "likeness": lambda e: e["language_likeness"],
    "earlier": lambda e: e["earlier"],
    "earlier_related": lambda e: e["earlier_unrelated"].clip(-4, 8),
    "earlier_known": lambda e: e["earlier_novel"].clip(-4, 6),
}


def table_of(evidence: Evidence, names: Iterable[str]) -> Floats:
    """A column for each of some features."""
    return np.stack([FEATURES[name](evidence) for name in names], axis=-1)
