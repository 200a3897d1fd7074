"""From a database's name to a training set, and the record of where it came from."""

import os
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from protsvm.base.download import NotThere, download, is_web_page
from protsvm.base.endings import COMPRESSED
from protsvm.base.errors import ProtsvmError, UsageError, name_some
from protsvm.base.files import PathLike, checksum, read_lines
from protsvm.base.runtime import warn
from protsvm.databases import amr, enzymes, pfam, scope
from protsvm.databases.catalogue import Database, Published, find
from protsvm.io.labelled import Labelled

_READERS: dict[str, Any] = {"enzymes": enzymes, "scope": scope, "pfam": pfam, "amr": amr}


def prepare(
    name: str,
    downloads: Path | None = None,
    mirror: str | None = None,
    families: PathLike | Iterable[str] | None = None,
) -> tuple[Labelled, dict[str, Any]]:
    """A database's sequences and labels, and their provenance.

    The files that ``downloads`` lacks are fetched into it, from their publishers or from
    ``mirror``. Without that folder they are fetched anew, and not kept. ``families`` chooses some
    of Pfam's, as a list or a file of lines.
    """
    if families is not None and name != "pfam":
        raise UsageError("only pfam can be built for a list of families")
    database, chosen = find(name), {} if families is None else {"wanted": _listed(families)}
    if mirror is not None and not mirror.startswith(("http://", "https://")):
        raise UsageError("the mirror must be an http or https address. For a folder: --downloads")
    with tempfile.TemporaryDirectory(prefix="protsvm-") as scratch:
        paths = _obtain(database, downloads or Path(scratch), mirror)
        data, release = _READERS[name].read(*paths, **chosen)
        provenance = {
            "source": database.title + (" (some families only)" if chosen else ""),
            "release": release,
            "licence": database.licence,
            "credit": database.credit,
            "sha256": {path.name: checksum(path) for path in paths if path},
        }
    return data, provenance


def _listed(families: PathLike | Iterable[str]) -> list[str]:
    lines = read_lines(families) if isinstance(families, str | os.PathLike) else map(str, families)
    if names := [name for line in lines if (name := line.partition("#")[0].strip())]:
        return names
    raise ProtsvmError("the list of families is empty")


def _obtain(database: Database, folder: Path, mirror: str | None) -> list[Path | None]:
    paths = {file: _find_copy(file, folder) for file in database.files}
    # An optional file that was fetched now might describe another release than that of the copies.
    begun = any(paths.values())
    for file in [each for each, path in paths.items() if not (path or (begun and each.optional))]:
        folder.mkdir(parents=True, exist_ok=True)
        site = mirror.rstrip("/") + "/" if mirror else file.site
        try:
            download(site + file.name, folder / file.name)
            paths[file] = folder / file.name
        except ProtsvmError as error:
            if not (file.optional and isinstance(error, NotThere)):
                addresses = "".join(f"\n  {each.site}{each.name}" for each in database.files)
                raise ProtsvmError(
                    f"{error}\nA site may turn scripts away and still serve a browser. Save these "
                    f"files in one folder, and run again with --downloads FOLDER:{addresses}"
                ) from None
            warn(f"{error} The build can do without it.")
    return list(paths.values())


def _find_copy(file: Published, folder: Path) -> Path | None:
    """The file under its own name, packed or not, or else the only one that can stand in for it."""
    own = (folder / (file.name.removesuffix(".gz") + ending) for ending in ("", *COMPRESSED))
    found = [path for path in own if path.is_file()][:1]
    if not found and file.pattern:
        found = sorted(folder.glob(file.pattern))
    if len(found) > 1:
        names = name_some(path.name for path in found)
        raise ProtsvmError(f"{folder} holds {names}. Keep only the one to use in that folder.")
    for path in found:
        with path.open("rb") as copy:
            if is_web_page(copy.read(1000)):
                raise ProtsvmError(f"{path} is a web page, not the data. Remove it, and try again.")
    return found[0] if found else None
