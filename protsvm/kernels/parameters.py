"""Checking a kernel's parameters, and writing them into its spec."""

import math
from numbers import Integral, Real
from typing import Any

from protsvm.base.errors import UsageError


def whole(name: str, value: Any, low: int, high: int) -> int:
    """Check a kernel's integer parameter."""
    if isinstance(value, bool) or not isinstance(value, Integral) or not low <= int(value) <= high:
        raise UsageError(f"{name} must be a whole number from {low} to {high}")
    return int(value)


def number(name: str, value: Any, low: float, high: float, *, above: bool = False) -> float:
    """Check a kernel's real parameter. With ``above``, ``low`` itself is not allowed."""
    real = isinstance(value, Real) and not isinstance(value, bool)
    found = float(value) if real and abs(value) < 1e300 else math.nan
    if not low <= found <= high or (above and found == low):
        limits = f"above {low:g} and at most" if above else f"from {low:g} to"
        raise UsageError(f"{name} must be a number {limits} {high:g}")
    return found


def call(name: str, *arguments: object, **keywords: object) -> str:
    """A spec's text for a call."""
    words = [*map(_literal, arguments), *(f"{k}={_literal(v)}" for k, v in keywords.items())]
    return f"{name}({', '.join(words)})"


def _literal(value: object) -> str:
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    if isinstance(value, str) and '"' not in value and "'" not in value:
        return f'"{repr(value)[1:-1]}"'
    return repr(value)
