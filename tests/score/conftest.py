import numpy as np
import pytest

from protsvm.score.evidence import LANGUAGE, Evidence


@pytest.fixture(scope="session")
def evidence_of():
    """Makes random evidence. Any field may be given, as what broadcasts to its shape."""

    def make(count, width=3, seed=0, **given):
        random, shape = np.random.default_rng(seed), (count, width)
        fields = {name: random.random(shape) for name in Evidence._fields}
        fields |= {
            "families": np.tile(np.arange(width), (count, 1)),
            "sizes": random.integers(5, 20, shape),
            "clusters": random.integers(1, 5, shape),
            "scores": random.normal(-0.5, 0.5, shape),
            "biases": np.full(shape, -1.0),
            "skew": np.zeros(shape),
            "strength": 40 * fields["strength"],
            "significance": 20 * fields["strength"] - 6,
            "language": np.zeros(shape, LANGUAGE),
            "overlap": np.tile(np.eye(width), (count, 1, 1)),
        }
        fields |= {name: np.broadcast_to(given[name], fields[name].shape) for name in given}
        return Evidence(**fields)

    return make
