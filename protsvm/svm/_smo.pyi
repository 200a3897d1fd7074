from typing import Any

from protsvm.base.arrays import Floats

class Gram:
    ridge: float
    def __init__(self, matrix: Any, ridge: float = 0) -> None: ...

class Solver:
    def __init__(self, gram: Gram, capacity: int) -> None: ...
    def solve(
        self, limits: Floats, tolerance: float, max_steps: int, stop: bytearray
    ) -> tuple[Floats, float, bool, int]: ...
