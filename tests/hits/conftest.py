from typing import NamedTuple

import numpy as np
import pytest
from simulated import Evolution

from protsvm.io.encoded import Sequences, encode


class Database(NamedTuple):
    reference: Sequences
    families: np.ndarray
    queries: Sequences
    """One of each family, in order, and then some unrelated ones."""


@pytest.fixture(scope="session")
def database():
    """Twenty families, each of three clusters of three sequences."""
    evolution = Evolution(3)
    roots = [evolution.protein(length) for length in range(70, 170, 5)]
    members = [
        member
        for root in roots
        for founder in evolution.relatives(root, 0.3, 3)
        for member in evolution.relatives(founder, 0.04, 3)
    ]
    queries = [evolution.relative(root, 0.1 + 0.1 * (i % 3)) for i, root in enumerate(roots)]
    queries += [evolution.protein(length) for length in (3, 50, 400)]
    return Database(encode(members), np.arange(180) // 9, encode(queries))
