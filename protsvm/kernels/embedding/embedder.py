"""One vector per protein from any ESM-2 model, by Transformers.

The vector is the mean, over residues and over the upper half of the layers, of the hidden states.
"""

import hashlib
import re
import threading
from collections.abc import Iterator, Sequence
from functools import cache, cached_property
from pathlib import Path
from typing import Any

import numpy as np

from protsvm.base.arrays import Float32s
from protsvm.base.errors import ProtsvmError
from protsvm.base.files import checksum
from protsvm.base.runtime import task, thread_count
from protsvm.kernels.embedding.store import open_store
from protsvm.kernels.embedding.windows import Window, windows

_BATCH_RESIDUES = {"cpu": 2048, "cuda": 32768, "mps": 8192}
_SAVE_EVERY = 64  # sequences; an interrupted run keeps what it has embedded
_LOADING = threading.Lock()


class Embedder:
    """An ESM-2 model, by its Hugging Face name or its folder. It is loaded when first needed."""

    def __init__(self, model: str, revision: str | None = None) -> None:
        self._name = model
        self._wanted_revision = revision

    @cached_property
    def revision(self) -> str:
        """The one asked for; else the hub's commit, or for a folder the SHA-256 of its weights."""
        if self._wanted_revision:
            return self._wanted_revision
        return digest(Path(self._name)) if Path(self._name).is_dir() else self._commit

    @cached_property
    def identity(self) -> str:
        """Text that only embedders with the same vectors share."""
        if not Path(self._name).is_dir():
            return f"{self._name} {self._commit}"
        settings = (Path(self._name, name) for name in ("config.json", "vocab.txt"))
        return " ".join([self.revision, *(checksum(path) for path in settings if path.exists())])

    @cached_property
    def _commit(self) -> str:
        """The hub's commit. A revision such as "main" names different ones over time."""
        if self._wanted_revision and re.fullmatch(
            "[0-9a-f]{40}|[0-9a-f]{64}", self._wanted_revision
        ):
            return self._wanted_revision
        _require_extra()
        from huggingface_hub import hf_hub_download

        try:
            config = hf_hub_download(self._name, "config.json", revision=self._wanted_revision)
        except Exception as error:  # the hub's client has many error classes
            raise _unavailable(self._name, error) from error
        return Path(config).parent.name

    def embed(self, sequences: Sequence[str]) -> Float32s:
        """Return a row per sequence. There must be at least one."""
        with open_store("upper-half mean", self.identity) as store:
            found = {sequence: store.get(sequence) or b"" for sequence in sequences}
            missing = sorted((sequence for sequence in found if not found[sequence]), key=len)
            with task("Embedding", sum(map(len, missing))) as advance:
                for start in range(0, len(missing), _SAVE_EVERY):
                    texts = missing[start : start + _SAVE_EVERY]
                    new = dict(
                        zip(texts, map(np.ndarray.tobytes, self._compute(texts)), strict=True)
                    )
                    store.put(new.items())
                    found |= new
                    advance(sum(map(len, texts)))
        return np.stack([np.frombuffer(found[sequence], np.float32) for sequence in sequences])

    def _compute(self, sequences: Sequence[str]) -> Float32s:
        revision = self.revision if Path(self._name).is_dir() else self._commit
        sums: dict[int, Any] = {}
        for i, states in kept_states(self._name, revision, sequences, None):
            sums[i] = sums.get(i, 0) + states.sum(axis=0).astype(np.float64)
        return np.array(
            [sums[i] / max(1, len(text)) for i, text in enumerate(sequences)], np.float32
        )


def kept_states(
    name: str, revision: str, sequences: Sequence[str], layer: int | None
) -> Iterator[tuple[int, Float32s]]:
    """For each window in turn, its sequence's number and the states of the residues that count.

    The states are the output of ``layer``, or without one the mean of the upper half.
    """
    with _LOADING:
        tokenizer, network = _load(name, revision, layer)
    import torch

    torch.set_num_threads(thread_count())
    pieces = [(i, w) for i, sequence in enumerate(sequences) for w in windows(len(sequence))]
    for batch in _batches(pieces, _BATCH_RESIDUES.get(network.device.type, 8192)):
        texts = [sequences[i][window.start : window.stop] for i, window in batch]
        tokens = tokenizer(texts, padding=True, return_tensors="pt").to(network.device)
        with torch.inference_mode():
            layers = network(**tokens, output_hidden_states=True).hidden_states
            states = torch.stack(layers[layer or (len(layers) - 1) // 2 :]).mean(dim=0)
        for (i, window), rows in zip(batch, states.cpu().numpy(), strict=True):
            yield i, rows[1:][window.kept]  # row 0 is the start token


@cache
def _load(name: str, revision: str, layers: int | None = None) -> tuple[Any, Any]:
    """The tokenizer, and the network or its first ``layers``, on the GPU if there is one."""
    _require_extra()
    import torch
    import transformers

    folder = Path(name).is_dir()
    if folder and revision != digest(Path(name)):
        raise ProtsvmError(
            f'the weights in "{name}" are not revision {revision}. Restore them, or train again.'
        )
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    source = {} if folder else {"revision": revision}
    try:
        tokenizer = transformers.EsmTokenizer.from_pretrained(name, **source)
        network = transformers.EsmModel.from_pretrained(
            name, add_pooling_layer=False, use_safetensors=True, **source
        )
    except Exception as error:
        raise _unavailable(name, error) from error
    if layers:
        del network.encoder.layer[layers:]
        network.encoder.emb_layer_norm_after = None
    device = torch.accelerator.current_accelerator(check_available=True) or "cpu"
    return tokenizer, network.eval().to(device)


def _unavailable(name: str, error: Exception) -> ProtsvmError:
    cause = str(error).strip().partition("\n")[0]
    return ProtsvmError(
        f'cannot load the language model "{name}" ({cause}). Give a folder, or a Hugging Face '
        'name such as "facebook/esm2_t12_35M_UR50D".'
    )


def _batches(pieces: list[tuple[int, Window]], residues: int) -> Iterator[list[tuple[int, Window]]]:
    """Group windows, which come in order of length, so that a padded batch fits ``residues``."""
    batch: list[tuple[int, Window]] = []
    for piece in pieces:
        if batch and (len(batch) + 1) * (piece[1].stop - piece[1].start) > residues:
            yield batch
            batch = []
        batch.append(piece)
    yield batch


def digest(folder: Path) -> str:
    """A checksum of the weights in a folder."""
    sums = [checksum(path) for path in sorted(folder.glob("*.safetensors"))]
    return hashlib.sha256("".join(sums).encode()).hexdigest()


def _require_extra() -> None:
    try:
        import torch  # noqa: F401
        import transformers  # noqa: F401
    except ImportError as error:
        raise ProtsvmError(
            'esm() needs PyTorch and Transformers. In a clone of protsvm, run: pip install ".[esm]"'
        ) from error
