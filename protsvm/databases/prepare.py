"""From a database's name to a training set, and the record of where it came from."""

import tempfile
from pathlib import Path
from typing import Any

from protsvm.base.download import download, is_web_page
from protsvm.base.endings import COMPRESSED
from protsvm.base.errors import ProtsvmError, UsageError, name_some
from protsvm.base.files import checksum
from protsvm.databases import enzymes, pfam, scope
from protsvm.databases.catalogue import Published, find
from protsvm.io.labelled import Labelled

_READERS: dict[str, Any] = {"enzymes": enzymes.read, "scope": scope.read, "pfam": pfam.read}


def prepare(
    name: str, downloads: Path | None = None, mirror: str | None = None
) -> tuple[Labelled, dict[str, Any]]:
    """A database's sequences and labels, and their provenance.

    The files that ``downloads`` lacks are fetched into it, from their publishers or from
    ``mirror``. Without that folder they are fetched anew, and not kept.
    """
    database = find(name)
    if mirror is not None and not mirror.startswith(("http://", "https://")):
        raise UsageError("the mirror must be an http or https address. For a folder: --downloads")
    with tempfile.TemporaryDirectory(prefix="protsvm-") as scratch:
        paths = [_obtain(file, downloads or Path(scratch), mirror) for file in database.files]
        data, release = _READERS[name](*paths)
        provenance = {
            "source": database.title,
            "release": release,
            "licence": database.licence,
            "credit": database.credit,
            "sha256": {path.name: checksum(path) for path in paths},
        }
    return data, provenance


def _obtain(file: Published, folder: Path, mirror: str | None) -> Path:
    if path := _find_copy(file, folder):
        with path.open("rb") as copy:
            if is_web_page(copy.read(1000)):
                raise ProtsvmError(f"{path} is a web page, not the data. Remove it, and try again.")
        return path
    folder.mkdir(parents=True, exist_ok=True)
    try:
        download(
            (mirror.rstrip("/") + "/" if mirror else file.site) + file.name, folder / file.name
        )
    except ProtsvmError as error:
        advice = "If you can get a copy in another way, put it in a folder and give --downloads."
        raise ProtsvmError(f"{error} {advice}") from error
    return folder / file.name


def _find_copy(file: Published, folder: Path) -> Path | None:
    """The file under its own name, packed or not, or else the only one that can stand in for it."""
    for ending in ("", *COMPRESSED):
        if (path := folder / (file.name.removesuffix(".gz") + ending)).is_file():
            return path
    others = sorted(folder.glob(file.pattern)) if file.pattern else []
    if len(others) > 1:
        names = name_some(path.name for path in others)
        raise ProtsvmError(f"{folder} holds {names}. Keep only the one to use in that folder.")
    return others[0] if others else None
