from protsvm.base.arrays import Codes, Float32s, Floats, Ints

PATHS: list[str]

class Panel:
    count: int
    def __init__(self, codes: Codes, offsets: Ints, profiles: bool, order: Ints) -> None: ...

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
    def locate(
        self,
        query_codes: Codes,
        query_offsets: Ints,
        codes: Codes,
        offsets: Ints,
        profiles: bool,
        pairs: Ints,
        marks: Codes,
        places: Ints,
        stop: bytearray,
    ) -> Ints: ...
