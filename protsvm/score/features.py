"""Evidence as named numbers, each of which gets a weight. None falls as a hit gets stronger."""

from collections.abc import Callable, Iterable

import numpy as np

from protsvm.base.arrays import Floats
from protsvm.score.evidence import Evidence


def _margin(e: Evidence) -> Floats:
    """How much of the way from the best hit's nearest rival to a perfect match the region has come."""
    share = (e["similarity"] - e["outside"]) / (1.02 - e["outside"].clip(None, 1))
    margin: Floats = np.log(share.clip(0) + 0.05)
    return margin


def _unchanged(e: Evidence) -> Floats:
    """Minus the differences at invariant positions, as a share of what any position would have."""
    share: Floats = -e["changed"] / (e["invariant"] * e["size"] * e["difference"] + 2)
    return share


FEATURES: dict[str, Callable[[Evidence], Floats]] = {
    "constant": lambda e: np.ones(len(e)),
    "significance": lambda e: np.maximum(e["significance"], -6),
    "certainty": lambda e: np.arcsinh(e["significance"] / 4),
    "pull": lambda e: np.log(np.maximum(e["pull"], 1)),
    "score": lambda e: np.log((e["score"] + 1).clip(0, 3) + 0.1),
    "vote": lambda e: e["vote"],
    "nearness": lambda e: -np.log(1.02 - e["similarity"]),
    "margin": _margin,
    "kinship": lambda e: np.log(e["similarity"].clip(0.03) / e["inside"].clip(0.03)).clip(-2, 0),
    "diversity": lambda e: -e["inside"],
    "clusters": lambda e: np.log(e["clusters"].clip(1)),
    "columns": lambda e: e["columns"].clip(-3, 0.5) * e["outside"].clip(0, 1) ** 3,
    "unchanged": _unchanged,
    "complete": lambda e: e["complete"],
}


def table_of(evidence: Evidence, names: Iterable[str]) -> Floats:
    """A column for each of some features."""
    return np.stack([FEATURES[name](evidence) for name in names], axis=-1)
