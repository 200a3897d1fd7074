"""Embeddings kept on disk, so that no sequence is embedded twice and a stopped run resumes."""

import hashlib
import json
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing

from protsvm.base.errors import ProtsvmError
from protsvm.base.files import cache_dir
from protsvm.base.runtime import parallel_map, task
from protsvm.io.encoded import Sequences
from protsvm.kernels.embedding.inference import one_blas_thread


def embeddings(
    texts: Iterable[str],
    embed: Callable[[Sequences], list[bytes]],
    recipe: Sequence[str],
    residues: int,
    *,
    on_disk: bool = True,
) -> Iterator[tuple[str, bytes]]:
    """Each distinct sequence with its bytes, in any order. Several processes may share the store.

    Those that it lacks are embedded and saved, about ``residues`` at a time. The ``recipe`` must
    name everything that changes an embedding.
    """

    def embed_block(block: list[str]) -> list[tuple[str, bytes]]:
        return list(zip(block, embed(Sequences.from_clean(block)), strict=True))

    name = hashlib.sha256(json.dumps(recipe).encode()).hexdigest()[:24]
    path, missing = cache_dir("esm") / f"{name}.sqlite" if on_disk else ":memory:", []
    try:
        with closing(sqlite3.connect(path, timeout=600)) as store:
            store.execute("CREATE TABLE IF NOT EXISTS vectors (key BLOB PRIMARY KEY, vector BLOB)")
            for text in dict.fromkeys(texts):
                query = "SELECT vector FROM vectors WHERE key = ?"
                if row := store.execute(query, (_key(text),)).fetchone():
                    yield text, row[0]
                else:
                    missing.append(text)
            if not missing:
                return
            with task("Embedding", sum(map(len, missing))) as advance, one_blas_thread():
                for done in parallel_map(embed_block, _blocks(sorted(missing, key=len), residues)):
                    with store:
                        rows = [(_key(text), value) for text, value in done]
                        store.executemany("INSERT OR REPLACE INTO vectors VALUES (?, ?)", rows)
                    advance(sum(len(text) for text, _ in done))
                    yield from done
    except sqlite3.Error as error:
        raise ProtsvmError(
            f"cannot use the cache of embeddings, {path}: {error}. Delete it, or set "
            "PROTSVM_CACHE to another folder."
        ) from error


def _key(sequence: str) -> bytes:
    return hashlib.sha256(sequence.encode()).digest()


def _blocks(texts: list[str], residues: int) -> list[list[str]]:
    blocks: list[list[str]] = []
    room = 0
    for text in texts:
        if len(text) >= room:
            blocks.append([])
            room = residues
        blocks[-1].append(text)
        room -= len(text)
    return blocks
