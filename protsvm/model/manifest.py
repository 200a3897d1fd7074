"""JSON values from a file, checked against the types that they are to become."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import MISSING, fields, is_dataclass
from itertools import pairwise
from types import UnionType
from typing import Any, Self, get_args, get_origin, overload

import numpy as np

from protsvm.base.archive import stored, stored_starts
from protsvm.base.arrays import Array, Codes, Ints


def parsed(value: Any, form: Any, name: str) -> Any:
    """``value`` as ``form``: a plain type, a union of those, a list, a mapping or a dataclass."""
    origin, inner = get_origin(form), get_args(form)
    if is_dataclass(form) and isinstance(form, type):
        present = parsed(value, dict, name)
        wanted = (
            each
            for each in fields(form)
            if each.name in present or (each.default is each.default_factory is MISSING)
        )
        return form(**{f.name: parsed(present[f.name], f.type, f.name) for f in wanted})
    if origin is UnionType:
        if value is None and type(None) in inner:
            return None
        return parsed(value, float if float in inner else inner[0], name)
    if origin is list:
        return [parsed(item, inner[0], name) for item in parsed(value, list, name)]
    if origin is Mapping:
        return {
            key: parsed(item, inner[1], name) for key, item in parsed(value, dict, name).items()
        }
    if not isinstance(value, int | float if form is float else form):
        raise ValueError(f'"{name}" has the wrong type')
    if form is float and not (math.isfinite(value) and abs(value) < 1e100):
        raise ValueError(f'"{name}" is out of range')
    return float(value) if form is float else value


class Texts(Sequence[str]):
    """Many strings in two arrays, each decoded when it is asked for."""

    def __init__(self, text: Codes, starts: Ints) -> None:
        self._text, self._starts = text, starts

    @classmethod
    def of(cls, strings: Sequence[str]) -> Self:
        """Bytes that were not UTF-8 are kept."""
        encoded = [each.encode(errors="surrogateescape") for each in strings]
        starts = np.cumsum([0, *map(len, encoded)], dtype=np.int64)
        return cls(np.frombuffer(b"".join(encoded), np.uint8), starts)

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array], count: int) -> Self:
        """Check and take the :meth:`arrays` of ``count`` strings."""
        text = stored(arrays, "text", np.uint8, None)
        return cls(text, stored_starts(arrays, "starts", count, len(text)))

    def arrays(self) -> dict[str, Array]:
        """The content, for a file."""
        return {"text": self._text, "starts": self._starts}

    def __len__(self) -> int:
        return len(self._starts) - 1

    def __iter__(self) -> Iterator[str]:
        text, bounds = self._text.tobytes(), pairwise(self._starts.tolist())
        return (text[start:stop].decode(errors="surrogateescape") for start, stop in bounds)

    @overload
    def __getitem__(self, index: int) -> str: ...
    @overload
    def __getitem__(self, index: slice) -> list[str]: ...
    def __getitem__(self, index: int | slice) -> str | list[str]:
        chosen = range(len(self))[index]
        if isinstance(chosen, range):
            return [self[i] for i in chosen]
        text = self._text[self._starts[chosen] : self._starts[chosen + 1]]
        return text.tobytes().decode(errors="surrogateescape")
