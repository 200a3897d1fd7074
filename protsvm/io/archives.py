"""The files in zip and tar archives, read where they lie. Nothing is unpacked to the disk."""

import errno
import posixpath
import re
import tarfile
import weakref
import zipfile
from collections.abc import Iterator
from contextlib import ExitStack
from functools import partial
from typing import IO, Any, cast

from protsvm.base.errors import ProtsvmError
from protsvm.io.formats import File

MAX_UNPACKED = 64_000_000_000  # bytes
MAX_MEMBERS = 200_000

_OUTSIDE = re.compile(r"^/|^[A-Za-z]:|(?:^|/)\.\.(?:/|$)")


class Archives:
    """Keeps one archive open at a time, so that there may be thousands."""

    def __init__(self) -> None:
        self._path, self._stack = "", ExitStack()
        self._archive: Any = None
        weakref.finalize(self, self._stack.close)

    def files(self, path: str) -> dict[str, File]:
        """An archive's files in the order in which they are stored, by their paths within it."""
        found, total = {}, 0
        try:
            for position, (member, name, size, target) in enumerate(self._members(path), 1):
                name, total = name.replace("\\", "/"), total + size
                if _OUTSIDE.search(name) or _OUTSIDE.search(posixpath.normpath(target)):
                    raise ProtsvmError(f'{path}: "{name[:200]}" points outside the archive')
                if total > MAX_UNPACKED or position > MAX_MEMBERS:
                    raise ProtsvmError(
                        f"{path} unpacks to more than the limit of {MAX_UNPACKED:,} bytes or "
                        f"{MAX_MEMBERS:,} files. Unpack it yourself, and give the folder."
                    )
                if member:
                    name, opener = posixpath.normpath(name), partial(self._open, path, member)
                    found[name] = File(f"{path}/{name}", size, opener, position)
        except ProtsvmError:
            raise
        except Exception as error:  # each decompressor has an error class of its own
            cause = getattr(error, "strerror", None)
            cause = cause or "it is truncated, damaged or no archive. Copy or download it again."
            raise ProtsvmError(f"cannot read {path}: {cause}") from error
        return found

    def _members(self, path: str) -> Iterator[tuple[Any, str, int, str]]:
        """What opens each member if it is a file, its name and size, and where it links to."""
        archive = self._opened(path)
        if isinstance(archive, zipfile.ZipFile):
            for info in archive.infolist():
                if info.flag_bits & 1:
                    raise ProtsvmError(f"{path} has a password. Unpack it, and give the folder.")
                yield None if info.is_dir() else info, info.filename, info.file_size, ""
            return
        for member in archive:
            base = posixpath.dirname(member.name) if member.issym() else ""
            is_file = member.isfile() or member.issym() or member.islnk()
            target = posixpath.join(base, member.linkname)
            yield member if is_file else None, member.name, member.size, target
        # tarfile takes a cut or damaged header for the end, and stops before gzip's checksum.
        rest = archive.fileobj.read(2**24)
        if len(rest) < tarfile.BLOCKSIZE or rest.strip(b"\0"):
            raise EOFError

    def _open(self, path: str, member: Any) -> IO[bytes]:
        archive = self._opened(path)
        if isinstance(archive, zipfile.ZipFile):
            return archive.open(member)
        if not (file := archive.extractfile(member)):
            raise OSError(errno.EISDIR, "it is a link to a folder")
        file.raw.name = (
            member.name
        )  # and not the archive's, whose ending would be taken for its own
        return cast(IO[bytes], file)

    def _opened(self, path: str) -> Any:
        if path != self._path:
            self._stack.close()
            opener = zipfile.ZipFile if path.lower().endswith(".zip") else tarfile.open
            self._archive, self._path = self._stack.enter_context(opener(path)), path
        return self._archive


def is_archive(path: str) -> bool:
    """Whether a file is named as one."""
    return path.lower().endswith((".zip", ".tar", ".tgz", ".tar.gz", ".tar.bz2", ".tar.xz"))
