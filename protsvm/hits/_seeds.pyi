from protsvm.base.arrays import Codes, Floats, Ints

def layout(lengths: Ints) -> Ints: ...
def build(codes: Codes, offsets: Ints) -> tuple[Codes, Ints, Ints, Ints]: ...

class Index:
    def __init__(
        self,
        letters: Codes,
        starts: Ints,
        places: Ints,
        prints: Ints,
        lengths: Ints,
        matrix: Floats,
    ) -> None: ...

class Search:
    def __init__(self, index: Index, allowed: Codes) -> None: ...
    def run(
        self,
        codes: Codes,
        offsets: Ints,
        barred: Ints,
        width: int,
        tuning: tuple[int, int, int],
        stop: bytearray,
    ) -> tuple[Ints, Ints, Ints]: ...
