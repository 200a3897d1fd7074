from protsvm.base.arrays import Floats, Ints

def tally(
    targets: Ints,
    strengths: Floats,
    priorities: Floats,
    scales: Floats,
    labels: tuple[Ints, Ints],
    svms: tuple[Ints, Ints, Floats],
    count: int,
    pull_weight: float,
    width: int,
) -> tuple[Ints, Ints, Floats, Floats]: ...
