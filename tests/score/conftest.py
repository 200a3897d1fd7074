import numpy as np
import pytest

from protsvm.score.evidence import FIELDS, blank


@pytest.fixture(scope="session")
def evidence_of():
    """Makes random regions of equal width. A field that is given is broadcast to that shape."""

    def make(count, width=3, seed=0, **given):
        random, shape = np.random.default_rng(seed), (count, width)
        fields = {name: random.random(shape) for name in FIELDS.names if FIELDS[name].kind == "f"}
        fields |= {
            "region": np.arange(count)[:, None],
            "family": np.arange(width),
            "target": np.arange(width),
            "clusters": random.integers(1, 5, shape),
            "score": random.normal(-0.5, 0.5, shape),
            "significance": 20 * fields["strength"] - 6,
            "pull": 9 * fields["pull"],
        }
        flat = {
            name: np.broadcast_to(each, shape).ravel() for name, each in (fields | given).items()
        }
        return blank(count * width, **flat)

    return make
