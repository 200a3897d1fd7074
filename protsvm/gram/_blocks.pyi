from protsvm.base.arrays import Floats, Ints

def block(
    starts: Ints, columns: Ints, values: Floats, chosen: Ints
) -> tuple[Floats, Ints, Ints]: ...
