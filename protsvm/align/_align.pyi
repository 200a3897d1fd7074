from protsvm.base.arrays import Codes, Float32s, Floats, Ints

PATHS: list[str]

class Panel:
    count: int
    def __init__(self, codes: Codes, offsets: Ints, order: Ints) -> None: ...

class Aligner:
    def __init__(
        self, matrix: Floats, open: float, extend: float, beta: float | None, tile: int, path: str
    ) -> None: ...
    def align(
        self,
        query_codes: Codes,
        query_offsets: Ints,
        codes: Codes,
        offsets: Ints,
        targets: Ints,
        stop: bytearray,
    ) -> Float32s: ...
    def screen(
        self, codes: Codes, offsets: Ints, panel: Panel, count: int, stop: bytearray
    ) -> Codes: ...
    def own_best(self, codes: Codes, offsets: Ints) -> Floats: ...
    def trace(
        self, query: Codes, target: Codes, stop: bytearray
    ) -> tuple[int, int, int, Codes]: ...
