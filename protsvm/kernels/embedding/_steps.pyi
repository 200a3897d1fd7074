from protsvm.base.arrays import Array, Codes, Float32s, Ints

PATHS: list[str]
ROTATION: int
TILE: int
RESIDUE_BYTES: int
WIDEST_HEAD: int
AVX2_LIMITS: tuple[int, int]

def aligned(size: int) -> Codes: ...

class Path:
    def __init__(self, name: str) -> None: ...
    @property
    def name(self) -> str: ...
    @property
    def int8(self) -> bool: ...
    def normalise(self, rows: Float32s, epsilon: float, out: Float32s) -> None: ...
    def gelu(self, rows: Float32s) -> None: ...
    def attend(self, rows: Float32s, turns: Float32s, out: Float32s) -> None: ...
    def multiply(self, rows: Float32s, weights: Array, terms: Float32s, out: Float32s) -> None: ...
    def align(
        self,
        letters: Float32s,
        gap_open: float,
        gap_extend: float,
        query_vectors: Array,
        query_codes: Codes,
        vectors: Array,
        codes: Codes,
        starts: Ints,
        stops: Ints,
        stop: bytearray,
    ) -> Float32s: ...

def span(
    letters: Float32s,
    gap_open: float,
    gap_extend: float,
    query_vectors: Array,
    query_codes: Codes,
    vectors: Array,
    codes: Codes,
    stop: bytearray,
) -> tuple[float, int, int, int, int]: ...
