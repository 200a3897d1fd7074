from protsvm.base.arrays import Codes, Ints

def shared(
    query_codes: Codes,
    query_offsets: Ints,
    codes: Codes,
    offsets: Ints,
    targets: Ints,
    starts: Ints,
) -> Ints: ...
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
