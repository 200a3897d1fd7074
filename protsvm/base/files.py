"""Reading text, and writing files whole or not at all."""

import hashlib
import io
import json
import os
import secrets
import shutil
import stat
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any, TypeAlias

from protsvm.base.endings import format_of, split_name
from protsvm.base.errors import ProtsvmError, UsageError

PathLike: TypeAlias = str | os.PathLike[str]

MAX_LINE = 1_000_000

_BLOCK = 2**17  # characters
_MAX_LINKS = 40
_TEXT: dict[str, Any] = {"encoding": "utf-8", "errors": "surrogateescape", "newline": ""}
_watchers: dict[Path, set[Path]] = {}
"""The files written so far, for each output folder that is open."""


def read_lines(path: PathLike) -> Iterator[str]:
    """Yield the lines of a UTF-8 file, plain or compressed. ``-`` is standard input."""
    return split_lines(path, read_blocks(path))


def split_lines(path: PathLike, blocks: Iterable[str]) -> Iterator[str]:
    """The lines of :func:`read_blocks`."""
    count = 0
    for block in blocks:
        lines = io.StringIO(block).readlines()
        if lines and len(lines[-1]) > MAX_LINE:
            raise ProtsvmError(
                f"{path}, line {count + len(lines)}: longer than the limit of {MAX_LINE:,} "
                "characters"
            )
        count += len(lines)
        yield from lines


def read_blocks(path: PathLike, opener: Callable[[], IO[bytes]] | None = None) -> Iterator[str]:
    """Yield a file's text in blocks. Each ends with a line, unless that is over ``MAX_LINE``.

    Bytes that are not UTF-8 pass through as lone surrogates, and are written back as they came.
    ``opener`` gives the bytes of a file that lies in an archive.
    """
    from xopen import xopen

    try:
        source = opener() if opener else path
        with xopen(source, "rt", threads=0, encoding="utf-8-sig", errors="surrogateescape") as file:
            while block := file.read(_BLOCK):
                block += file.readline(MAX_LINE + 1)
                if "\0" in block:  # ColabFold and MMseqs2 put one between alignments
                    block = block.replace("\n\0", "\n").removeprefix("\0")
                if "\0" in block:
                    raise ProtsvmError(
                        f"{path} is a zip file. Unpack it, or name it *.xlsx if it is a workbook."
                        if block.startswith("PK\3\4")
                        else f"{path} holds zero bytes. Is it UTF-16, or a binary format? "
                        "Save it as plain UTF-8 text."
                    )
                yield block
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


def is_stream(path: PathLike) -> bool:
    """Whether an output is a pipe, a device or an open descriptor, and so cannot be replaced."""
    return _descriptor(path) is not None or (os.path.exists(path) and not os.path.isfile(path))


def check_output(
    path: Path | None, inputs: Iterable[PathLike | None], formats: Sequence[str] = ()
) -> None:
    """Refuse an output that is an input, cannot be written, or is named for none of ``formats``.

    ``None`` is standard output.
    """
    if path and path.is_dir():
        raise UsageError(f"cannot write {path}: it is a folder. Name a file.")
    if (own := _identity(path or "-", 1)) and any(_identity(each, 0) == own for each in inputs):
        raise UsageError(
            f"{path or 'the output'} is also an input. Choose another name for the output."
        )
    if formats:
        format_of(path, formats)
    if path is None or is_stream(path):
        return
    if path.exists() and not os.access(path, os.W_OK):
        raise UsageError(f"cannot write {path}: it is read-only")
    probe = _temporary(path.resolve())
    try:
        probe.touch()
        probe.unlink()
    except OSError as error:
        raise UsageError(f"cannot write {path}: {error.strerror}") from error


@contextmanager
def output_folder(
    folder: Path, command: str, names: Iterable[str], inputs: Iterable[PathLike | None]
) -> Iterator[None]:
    """Make ``folder`` and check ``names`` in it. After the block, remove an earlier run's files.

    A hidden file lists what ``command`` wrote there through :func:`atomic`, with checksums. So a
    file of the user's is never removed, and nor is one that was edited since, or is an input.
    """
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise UsageError(f"cannot make the folder {folder}: {error.strerror}") from error
    root, inputs, listing = folder.resolve(), list(inputs), folder / f".protsvm.{command}.json"
    for name in (*names, listing.name):
        check_output(folder / name, inputs)
    earlier, written, finished = _read_listing(listing), set[Path](), False
    _watchers[listing] = written
    try:
        yield
        finished = True
    finally:
        del _watchers[listing]
        inside = sorted(path for path in written if path.is_relative_to(root) and path.is_file())
        current = {path.relative_to(root).as_posix(): checksum(path) for path in inside}
        if finished:
            read = {_identity(each, 0) for each in inputs}
            for name in earlier.keys() - current.keys():
                if _identity(root / name, 0) not in read:
                    _remove_unchanged(root, name, earlier.pop(name))
        if current:
            with atomic(listing) as file:
                json.dump(earlier | current, file, indent=1)


@contextmanager
def atomic(path: PathLike, mode: str = "w") -> Iterator[IO[Any]]:
    """Open a file that takes the name ``path`` only when the ``with`` block has succeeded."""
    if is_stream(path):
        with _stream(path, mode) as file:
            yield file
        return
    target = Path(path).resolve()
    temporary = _temporary(target)
    try:
        with temporary.open(mode, **({} if "b" in mode else _TEXT)) as file:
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
    for written in _watchers.values():
        written.add(target)


@contextmanager
def text_output(path: PathLike | None) -> Iterator[IO[str]]:
    """Standard output, or a file that is compressed if its name says so."""
    if path is None:
        yield sys.stdout
        sys.stdout.flush()
    elif suffix := split_name(str(path))[2]:
        from xopen import xopen

        options: dict[str, Any] = {"format": suffix[1:], "errors": "surrogateescape", "newline": ""}
        with atomic(path, "wb") as raw, xopen(raw, "wt", threads=0, **options) as file:
            yield file
    else:
        with atomic(path) as file:
            yield file


@contextmanager
def _stream(path: PathLike, mode: str) -> Iterator[IO[Any]]:
    """Write on from where a stream stands. To open ``/dev/stdout`` anew would empty its file."""
    descriptor = _descriptor(path)
    target = path if descriptor is None else os.dup(descriptor)
    if "b" not in mode:
        with open(target, mode, **_TEXT) as file:
            yield file
        return
    with open(target, mode) as file, tempfile.TemporaryFile() as whole:  # zip and npy seek
        yield whole
        whole.seek(0)
        shutil.copyfileobj(whole, file)


def _descriptor(path: PathLike) -> int | None:
    """The open file that an output such as ``-``, ``/dev/stdout`` or ``/dev/fd/3`` stands for."""
    if str(path) == "-":
        return 1
    link = Path(path)
    for _ in range(_MAX_LINKS):
        if link.name.isdecimal() and link.parent.resolve() == Path("/dev/fd").resolve():
            return int(link.name)
        if not link.is_symlink():
            break
        link = link.parent / link.readlink()
    return None


def _identity(path: PathLike | None, dash: int) -> tuple[int, int] | None:
    """What all the names of one regular file share. ``-`` is the descriptor ``dash``."""
    try:
        found = os.stat(dash if str(path) == "-" else path or "")
    except OSError:
        return None
    return (found.st_dev, found.st_ino) if stat.S_ISREG(found.st_mode) else None


def _read_listing(path: Path) -> dict[str, str]:
    try:
        listed = json.loads(path.read_bytes())
    except (FileNotFoundError, ValueError):
        return {}
    return listed if isinstance(listed, dict) else {}


def _remove_unchanged(root: Path, name: str, expected: str) -> None:
    """Remove a file under ``root`` that still has its checksum, and the folders that it empties."""
    path = root / name
    inside = path.is_file() and path.resolve() == path and path.is_relative_to(root)
    if inside and checksum(path) == expected:
        path.unlink()
        while (path := path.parent) != root and not any(path.iterdir()):
            path.rmdir()


def _temporary(target: Path) -> Path:
    return target.with_name(f".protsvm-{secrets.token_hex(6)}.tmp")
