"""The cost of a margin violation for each sequence of a two-class problem."""

import numpy as np

from protsvm.base.arrays import Bools, Floats


def signed_limits(
    positive: Bools, costs: Floats, balanced: bool, total: int | None = None
) -> Floats:
    """``costs`` with the sign of the class. A cost of zero leaves a sequence out.

    ``balanced`` gives the two classes the same total cost, as scikit-learn does. ``total`` is
    then the size of the whole problem, if these sequences are only a part of it.
    """
    if not balanced:
        return np.where(positive, costs, -costs)
    used = total or int(np.count_nonzero(costs))
    members = int(np.count_nonzero(costs[positive]))
    limits: Floats = costs * np.where(
        positive, used / (2 * max(members, 1)), -used / (2 * max(used - members, 1))
    )
    return limits
