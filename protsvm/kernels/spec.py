"""Kernel specs: text such as ``0.5 * mismatch(5, 1) + alignment()``.

Python's parser turns the text into a tree, and the tree is read here. Nothing is evaluated.
"""

import ast
import difflib
import inspect
import warnings
from collections.abc import Callable
from typing import Any

from protsvm.base.errors import UsageError
from protsvm.kernels.algebra import poly, raw, rbf, sigmoid
from protsvm.kernels.base import Kernel
from protsvm.kernels.embedding.kernel import esm
from protsvm.kernels.kmer.kernel import gapped, mismatch, spectrum
from protsvm.kernels.local_alignment import alignment

MAX_SPEC = 10_000
MAX_DEPTH = 64

_FUNCTIONS: dict[str, Callable[..., Kernel]] = {
    function.__name__: function
    for function in (spectrum, mismatch, gapped, alignment, esm, raw, poly, rbf, sigmoid)
}


class _Fault(Exception):
    def __init__(self, message: str, node: ast.expr) -> None:
        self.message, self.node = message, node


def parse_kernel(spec: str | Kernel) -> Kernel:
    """Make the kernel that a spec describes. A bad spec raises ``ProtsvmError``.

    >>> parse_kernel("spectrum(k=3) + 0.5*gapped(5, 3)").gram(["MKVLAT"], normalize=False)
    array([[1.5]])
    """
    if isinstance(spec, Kernel):
        return spec
    if not isinstance(spec, str):
        raise UsageError('a kernel spec is text, such as "mismatch(5,1)"')
    if len(spec) > MAX_SPEC:
        raise UsageError(f"the kernel spec is longer than the limit of {MAX_SPEC:,} characters")
    text = " ".join(spec.splitlines()).strip()
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(text, mode="eval").body
        kernel = _read(tree, 0)
        if not isinstance(kernel, Kernel):
            raise _Fault("expected a kernel, such as mismatch(5,1)", tree)
    except _Fault as fault:
        start, stop = (
            len(text.encode()[:offset].decode())
            for offset in (fault.node.col_offset, fault.node.end_col_offset)
        )
        raise _pointed(fault.message, text, start, stop) from None
    except SyntaxError as error:
        start = (error.offset or len(text) + 1) - 1
        raise _pointed(error.msg, text, start, start + 1) from None
    except (MemoryError, RecursionError):
        raise UsageError(f"the kernel spec is nested more than {MAX_DEPTH} deep") from None
    except ValueError as error:
        raise UsageError(f"bad kernel spec: {error}") from None
    return kernel


def _pointed(message: str, text: str, start: int, stop: int) -> UsageError:
    left = max(0, start - 60)
    marks = " " * (start - left) + "^" * max(1, min(stop, left + 120) - start)
    return UsageError(f"bad kernel spec: {message}\n  {text[left : left + 120]}\n  {marks}")


def _read(node: ast.expr, depth: int) -> Any:
    if depth > MAX_DEPTH:
        raise _Fault(f"nested more than {MAX_DEPTH} deep", node)
    try:
        return _value(node, lambda child: _read(child, depth + 1))
    except UsageError as error:
        raise _Fault(str(error), node) from None


def _value(node: ast.expr, read: Callable[[ast.expr], Any]) -> Any:
    match node:
        case ast.Constant(value=int() | float() | str() | None as value):
            return value
        case ast.UnaryOp(op=ast.USub(), operand=ast.Constant(value=int() | float() as value)):
            return -value
        case ast.Name(id="true" | "false" as word):
            return word == "true"
        case ast.Name(id=name) if name in _FUNCTIONS:
            raise UsageError(f"{name} needs brackets: {_usage(name)}")
        case ast.Name(id=name):
            raise UsageError(f'"{name}" is not a kernel. Text goes in quotation marks.')
        case ast.BinOp(op=ast.Add() | ast.Mult() as operator):
            left, right = read(node.left), read(node.right)
            kernels = [side for side in (left, right) if isinstance(side, Kernel)]
            if isinstance(operator, ast.Add):
                if len(kernels) < 2:
                    raise UsageError("+ needs a kernel on each side")
                return left + right
            if not kernels:
                raise UsageError("* needs a kernel on one side")
            return kernels[0] * (right if kernels[0] is left else left)
        case ast.Call(func=ast.Name(id=name)):
            if name not in _FUNCTIONS:
                close = difflib.get_close_matches(name.lower(), _FUNCTIONS, 1)
                hint = f"Did you mean {close[0]}?" if close else f"Use {', '.join(_FUNCTIONS)}."
                raise _Fault(f'no kernel is called "{name}". {hint}', node.func)
            arguments = [read(argument) for argument in node.args]
            keywords = {str(keyword.arg): read(keyword.value) for keyword in node.keywords}
            if len(keywords) < len(node.keywords):
                raise UsageError("an argument is given twice")
            try:
                inspect.signature(_FUNCTIONS[name]).bind(*arguments, **keywords)
            except TypeError as error:
                raise UsageError(f"{error}. The form is {_usage(name)}") from None
            return _FUNCTIONS[name](*arguments, **keywords)
    raise UsageError("only kernels, numbers, quoted text, + and * are allowed")


def _usage(name: str) -> str:
    parameters = inspect.signature(_FUNCTIONS[name]).parameters.values()
    words = (p.name if p.default is p.empty else f"{p.name}={p.default!r}" for p in parameters)
    return f"{name}({', '.join(words)})"
