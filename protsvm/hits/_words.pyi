from protsvm.base.arrays import Codes, Ints

SKETCH_BYTES: int

def sketch(codes: Codes, offsets: Ints) -> Codes: ...
def closest(
    ours: Ints, theirs: Ints, rows: Ints, firsts: Ints, stops: Ints, allowed: Codes
) -> tuple[Ints, Ints]: ...
def fingerprints(codes: Codes, offsets: Ints) -> Ints: ...
def cluster(
    codes: Codes,
    offsets: Ints,
    order: Ints,
    settled: int,
    share: float,
    fewest: int,
    length_ratio: float,
    stop: bytearray,
) -> Ints: ...
