from protsvm.base.arrays import Floats, Ints

def decision_values(
    rows: Floats, starts: Ints, support: Ints, coefficients: Floats, biases: Floats
) -> Floats: ...
def by_column(
    starts: Ints, support: Ints, coefficients: Floats, size: int
) -> tuple[Ints, Ints, Floats]: ...
