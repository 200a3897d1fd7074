"""Reading text, and writing files whole or not at all."""

import hashlib
import os
import secrets
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import IO, Any, TypeAlias

from protsvm.errors import ProtsvmError, UsageError

PathLike: TypeAlias = str | os.PathLike[str]

MAX_LINE = 1_000_000


def read_lines(path: PathLike) -> Iterator[str]:
    """Yield the lines of a UTF-8 file, plain or compressed. ``-`` is standard input.

    Bytes that are not UTF-8 pass through as lone surrogates, and are written back as they came.
    """
    from xopen import xopen

    try:
        with xopen(path, "rt", threads=0, encoding="utf-8-sig", errors="surrogateescape") as file:
            for number, line in enumerate(iter(partial(file.readline, MAX_LINE + 1), ""), 1):
                if "\0" in line:
                    raise ProtsvmError(
                        f"{path}, line {number}: zero bytes. Is the file UTF-16, a workbook or "
                        "another binary format? Save it as plain UTF-8 text."
                    )
                if len(line) > MAX_LINE:
                    raise ProtsvmError(
                        f"{path}, line {number}: longer than the limit of {MAX_LINE:,} characters"
                    )
                yield line
    except ProtsvmError:
        raise
    except Exception as error:  # each decompressor has an error class of its own
        if reason := getattr(error, "strerror", None):
            raise ProtsvmError(f"cannot read {path}: {reason}") from error
        raise ProtsvmError(
            f"{path}: the archive is truncated or damaged ({error}). Copy or download it again."
        ) from error


def printable(text: str) -> str:
    """``text`` with the bytes that were not UTF-8 replaced, for formats that need Unicode."""
    return text.encode(errors="surrogateescape").decode(errors="replace")


def checksum(path: PathLike) -> str:
    """The SHA-256 of a file, in hex."""
    with open(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def cache_dir(name: str) -> Path:
    """A folder for what can be fetched or computed again. ``PROTSVM_CACHE`` moves it."""
    from platformdirs import user_cache_dir

    folder = Path(os.environ.get("PROTSVM_CACHE") or user_cache_dir("protsvm"), name)
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def check_output(path: PathLike, inputs: Iterable[PathLike | None]) -> None:
    """Refuse an output that is one of the inputs or cannot be written."""
    target = Path(path)
    if target.is_dir():
        raise UsageError(f"cannot write {path}: it is a folder. Name a file.")
    if target.exists():
        if not target.is_file():
            return
        if any(each and os.path.exists(each) and target.samefile(each) for each in inputs):
            raise UsageError(f"{path} is also an input. Choose another name for the output.")
        if not os.access(target, os.W_OK):
            raise UsageError(f"cannot write {path}: it is read-only")
    probe = _temporary(target.resolve())
    try:
        probe.touch()
        probe.unlink()
    except OSError as error:
        raise UsageError(f"cannot write {path}: {error.strerror}") from error


def check_output_folder(
    folder: Path, names: Iterable[str], inputs: Iterable[PathLike | None]
) -> None:
    """Make ``folder``, and check each file that will be written there."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise UsageError(f"cannot make the folder {folder}: {error.strerror}") from error
    inputs = list(inputs)
    for name in names:
        check_output(folder / name, inputs)


@contextmanager
def atomic(path: PathLike, mode: str = "w") -> Iterator[IO[Any]]:
    """Open a file that takes the name ``path`` only when the ``with`` block has succeeded."""
    text: dict[str, Any] = {"encoding": "utf-8", "errors": "surrogateescape", "newline": ""}
    options = {} if "b" in mode else text
    if os.path.exists(path) and not os.path.isfile(path):  # a pipe or a device
        with open(path, mode, **options) as file:
            yield file
        return
    target = Path(path).resolve()
    temporary = _temporary(target)
    try:
        with temporary.open(mode, **options) as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        if target.exists():
            temporary.chmod(target.stat().st_mode)
        temporary.replace(target)
    except OSError as error:
        raise OSError(error.errno, error.strerror or str(error), os.fspath(path)) from error
    finally:
        temporary.unlink(missing_ok=True)


def _temporary(target: Path) -> Path:
    return target.with_name(f".protsvm-{secrets.token_hex(6)}.tmp")
