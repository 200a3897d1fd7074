"""Embeddings kept on disk, so that no sequence is embedded twice and a stopped run resumes."""

import hashlib
import json
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager

from protsvm.base.errors import ProtsvmError
from protsvm.base.files import cache_dir


class Store:
    """Bytes by sequence. Several processes may share a store."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection

    def get(self, sequence: str) -> bytes | None:
        """What was put for ``sequence``."""
        query = "SELECT vector FROM vectors WHERE key = ?"
        row = self._connection.execute(query, (_key(sequence),)).fetchone()
        return row[0] if row else None

    def put(self, items: Iterable[tuple[str, bytes]]) -> None:
        """Keep all of ``items``, or none."""
        rows = [(_key(sequence), value) for sequence, value in items]
        with self._connection:
            self._connection.executemany("INSERT OR REPLACE INTO vectors VALUES (?, ?)", rows)


@contextmanager
def open_store(*recipe: str, on_disk: bool = True) -> Iterator[Store]:
    """The store of one ``recipe``, which must name everything that changes an embedding."""
    name = hashlib.sha256(json.dumps(recipe).encode()).hexdigest()[:24]
    path = cache_dir("esm") / f"{name}.sqlite" if on_disk else ":memory:"
    try:
        with closing(sqlite3.connect(path, timeout=600)) as connection:
            connection.execute(
                "CREATE TABLE IF NOT EXISTS vectors (key BLOB PRIMARY KEY, vector BLOB)"
            )
            yield Store(connection)
    except sqlite3.Error as error:
        raise ProtsvmError(
            f"cannot use the cache of embeddings, {path}: {error}. Delete it, or set "
            "PROTSVM_CACHE to another folder."
        ) from error


def _key(sequence: str) -> bytes:
    return hashlib.sha256(sequence.encode()).digest()
