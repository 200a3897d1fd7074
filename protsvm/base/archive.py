"""Plain arrays and JSON in one checked file: the container of models, tiles and solutions.

It is a zip file. ``manifest.json`` holds the kind, the format version, the facts and, for each
array, its type, shape and CRC-32. Each array is a member of little-endian bytes in C order,
which starts at a multiple of 64 bytes, so that it can be mapped where it lies.

Every array is checked as the file is opened, which takes hardly longer than mapping it.
"""

import hashlib
import json
import math
import mmap
import shutil
import struct
import tempfile
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from typing import IO, Any

import numpy as np
from zlib_ng.zlib_ng import crc32

from protsvm.base.arrays import Array
from protsvm.base.errors import ProtsvmError
from protsvm.base.files import PathLike, atomic
from protsvm.base.version import VERSION

MAX_UNPACKED = 16 * 2**30
MAX_MANIFEST = 256 * 2**20

_ALIGNMENT, _HEADER, _ZIP64_FIELD, _PADDING_FIELD = 64, 30, 20, 0xD935
_MANIFEST = "manifest.json"
_TYPES = ("|u1", "|i1", "<i4", "<i8", "<f2", "<f4", "<f8")


def write_archive(
    path: PathLike, kind: str, version: int, facts: Mapping[str, Any], arrays: Mapping[str, Array]
) -> None:
    """Write the file whole or not at all. The same content always gives the same bytes."""
    listed = {}
    with atomic(path, "wb") as file, zipfile.ZipFile(file, "w") as archive:
        for name, array in arrays.items():
            plain = np.ascontiguousarray(array, array.dtype.newbyteorder("<"))
            content = plain.reshape(-1).view(np.uint8).data
            listed[name] = {
                "dtype": plain.dtype.str,
                "shape": plain.shape,
                "crc32": crc32(content),
            }
            member = zipfile.ZipInfo(name)
            room = -(archive.start_dir + _HEADER + len(name) + _ZIP64_FIELD + 4) % _ALIGNMENT
            member.extra = struct.pack("<HH", _PADDING_FIELD, room) + bytes(room)
            with archive.open(member, "w", force_zip64=True) as stream:
                stream.write(content)
        manifest = {"format": f"protsvm {kind}", "format_version": version, "written_by": VERSION}
        text = json.dumps({**manifest, **facts, "arrays": listed}, allow_nan=False)
        size = len(text) + sum(array.nbytes for array in arrays.values())
        if len(text) > MAX_MANIFEST or size > MAX_UNPACKED:
            raise ProtsvmError(
                f"this {kind} could not be read back: the limits are {MAX_UNPACKED >> 30} GiB, and "
                f"{MAX_MANIFEST >> 20} MiB for ids and labels. Split the work, or thin it out."
            )
        archive.writestr(zipfile.ZipInfo(_MANIFEST), text)


@contextmanager
def read_archive(
    path: PathLike, kind: str, version: int
) -> Iterator[tuple[dict[str, Any], dict[str, Array]]]:
    """Give the manifest and the arrays. An error in the ``with`` block means a damaged file."""
    try:
        with ExitStack() as stack:
            file = _seekable(path, kind, stack)
            archive = stack.enter_context(zipfile.ZipFile(file))
            manifest = _manifest(archive, path, kind, version)
            mapped = memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))
            arrays = {
                name: _array(archive, mapped, name, entry)
                for name, entry in manifest["arrays"].items()
            }
        yield manifest, arrays
    except (_Refusal, MemoryError):
        raise
    except Exception as error:  # zip, zlib, JSON and every check of the content
        cause = f"{error} is missing" if isinstance(error, KeyError) else str(error)
        raise ProtsvmError(
            f"{path}: the {kind} is truncated or damaged ({cause[:200]}). Copy or make it again."
        ) from error


class _Refusal(ProtsvmError):
    """The file is not damaged, and yet cannot be used."""


def _seekable(path: PathLike, kind: str, stack: ExitStack) -> IO[bytes]:
    """The file or, for a pipe, a copy that lasts as long as it is mapped."""
    try:
        file = stack.enter_context(open(path, "rb"))  # noqa: SIM115
        if file.read(2) != b"PK":
            raise _Refusal(f"{path} is not a protsvm {kind}")
        if file.seekable():
            return file
        copy = stack.enter_context(tempfile.TemporaryFile())  # noqa: SIM115
        copy.write(b"PK")
        shutil.copyfileobj(file, copy)
        copy.flush()
    except OSError as error:
        raise _Refusal(f"cannot read {path}: {error.strerror}") from error
    return copy


def _manifest(archive: zipfile.ZipFile, path: PathLike, kind: str, version: int) -> dict[str, Any]:
    members = archive.infolist()
    if sum(member.file_size for member in members) > MAX_UNPACKED:
        raise _Refusal(f"{path} unpacks to more than the limit of {MAX_UNPACKED >> 30} GiB")
    if any(
        each.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for each in members
    ):
        raise ValueError("an unknown kind of compression")
    if _MANIFEST not in archive.namelist():
        raise _Refusal(f"{path} is not a protsvm {kind}: it has no {_MANIFEST}")
    if archive.getinfo(_MANIFEST).file_size > MAX_MANIFEST:
        raise _Refusal(f"{path}: {_MANIFEST} is over the limit of {MAX_MANIFEST >> 20} MiB")
    manifest = json.loads(_member(archive, _MANIFEST))
    if not isinstance(manifest, dict) or manifest.get("format") != f"protsvm {kind}":
        raise _Refusal(f"{path} is not a protsvm {kind}")
    if type(manifest["format_version"]) is not int or manifest["format_version"] < 1:
        raise ValueError('"format_version" is not a version')
    if manifest["format_version"] > version:
        raise _Refusal(
            f"{path} has the newer format version {manifest['format_version']}, and protsvm "
            f"{VERSION} reads up to {version}. Upgrade protsvm."
        )
    return manifest


def _member(archive: zipfile.ZipFile, name: str) -> bytes:
    with archive.open(name) as member:
        return member.read(archive.getinfo(name).file_size)


def _array(
    archive: zipfile.ZipFile, mapped: memoryview, name: str, entry: Mapping[str, Any]
) -> Array:
    if entry["dtype"] not in _TYPES:
        raise ValueError(f'"{name}" has an unknown type')
    dtype = np.dtype(entry["dtype"])
    member = archive.getinfo(name)
    if member.file_size != math.prod(map(int, entry["shape"])) * dtype.itemsize:
        raise ValueError(f'"{name}" has the wrong size')
    content: memoryview | bytes = _in_place(mapped, member) or _member(archive, name)
    if (
        crc32(content) != entry["crc32"]
        if "crc32" in entry
        else hashlib.sha256(content).hexdigest() != entry["sha256"]  # formats 1 and 2
    ):
        raise ValueError(f'"{name}" fails its checksum')
    array = np.frombuffer(content, dtype).reshape(entry["shape"])
    return array.astype(dtype.newbyteorder("="), copy=False)


def _in_place(mapped: memoryview, member: zipfile.ZipInfo) -> memoryview | None:
    """A large member's bytes, unless they are compressed or not aligned."""
    if member.compress_type != zipfile.ZIP_STORED or member.file_size < mmap.PAGESIZE * 64:
        return None
    start = member.header_offset + _HEADER
    start += sum(struct.unpack("<HH", mapped[start - 4 : start]))
    return None if start % 8 else mapped[start : start + member.file_size]


def stored(arrays: Mapping[str, Array], name: str, dtype: Any, *shape: int | None) -> Array:
    """An array from a file, checked. ``None`` in the shape stands for any size."""
    array = arrays[name]
    fits = array.ndim == len(shape) and all(
        wanted in (None, found) for wanted, found in zip(shape, array.shape, strict=True)
    )
    if (
        array.dtype != dtype
        or not fits
        or (array.dtype.kind == "f" and not np.isfinite(array).all())
    ):
        raise ValueError(f'the array "{name}" has the wrong type, shape or values')
    return array


def stored_indices(arrays: Mapping[str, Array], name: str, dtype: Any, limit: int) -> Array:
    """A list of numbers from a file, each from 0 to ``limit - 1``."""
    array = stored(arrays, name, dtype, None)
    if array.size and not 0 <= array.min() <= array.max() < limit:
        raise ValueError(f'the array "{name}" points out of range')
    return array


def stored_starts(arrays: Mapping[str, Array], name: str, count: int | None, total: int) -> Array:
    """The bounds of ``count`` slices that cover ``total`` entries in order."""
    starts = stored(arrays, name, np.int64, None if count is None else count + 1)
    if not len(starts) or starts[0] or starts[-1] != total or (starts[1:] < starts[:-1]).any():
        raise ValueError(f'the array "{name}" points out of range')
    return starts


def section(arrays: Mapping[str, Array], prefix: str) -> dict[str, Array]:
    """The arrays under ``prefix/``, without it."""
    start = f"{prefix}/"
    return {n.removeprefix(start): array for n, array in arrays.items() if n.startswith(start)}


def prefixed(arrays: Mapping[str, Array], prefix: str) -> dict[str, Array]:
    """The reverse of :func:`section`."""
    return {f"{prefix}/{name}": array for name, array in arrays.items()}
