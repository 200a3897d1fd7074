"""The weights that fitting starts from and is drawn back to.

Those of the ``alignment`` and ``language`` features are in ``FILES``, which
``python -m benchmarks.shipped`` makes. Those of the ``similarity`` features are set by hand,
to be conservative.
"""

import json
from functools import cache
from importlib.resources import files
from typing import NamedTuple, TypeAlias

from protsvm.score.weights import ANOTHER_FAMILY


class Belief(NamedTuple):
    """What is held of one weight before a training set is seen."""

    weight: float
    spread: float
    """How far the data may be expected to move it."""
    floor: float | None = None


Beliefs: TypeAlias = dict[str, Belief]

FILES = {"alignment": "shipped.json", "language": "language.json"}

_GATE = {
    "constant": Belief(-4, 2),
    "score": Belief(2, 2, 0),
    "weak_match": Belief(2, 1, 0.5),
    "match": Belief(4, 2, 0),
    "strong_match": Belief(2, 2, 0),
    "similarity": Belief(0, 4, 0),
    "plain_match": Belief(2, 2, 0),
    "plain_composition": Belief(3, 5, 0),
    "size": Belief(0, 0.3),
}
_SIMILARITY = {
    "ranker": {
        "score": Belief(3, 3, 0),
        "match": Belief(2, 3, 0),
        "strong_match": Belief(1, 3, 0),
        "similarity": Belief(0, 10, 0),
        "size": Belief(0, 0.5),
        ANOTHER_FAMILY: Belief(0, 5),
    },
    "unrelated": _GATE,
    "novel": _GATE,
    "kinship": _GATE | {"match": Belief(2, 2, 0)},
}


@cache
def shipped(features: str) -> dict[str, Beliefs]:
    """The beliefs of ``ranker``, ``unrelated``, ``novel`` and ``kinship``."""
    if features == "similarity":
        return _SIMILARITY
    parts = json.loads(files(__package__).joinpath(FILES[features]).read_text())
    return {
        part: {name: Belief(**belief) for name, belief in beliefs.items()}
        for part, beliefs in parts.items()
    }
