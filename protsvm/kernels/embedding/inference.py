"""The language model of ``--sensitive``: where its weights come from, and what runs it."""

import importlib.util
import os
import shutil
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from pathlib import Path

import numpy as np

from protsvm.align.aligner import vector_path
from protsvm.base.arrays import Float32s
from protsvm.base.errors import ProtsvmError, UsageError
from protsvm.base.runtime import stop_flag
from protsvm.io.encoded import Sequences
from protsvm.kernels.embedding import _steps, embedder
from protsvm.kernels.embedding.network import Network
from protsvm.kernels.embedding.windows import windows

MODEL = "facebook/esm2_t12_35M_UR50D"
COMMIT = "6fbf070e65b0b7291e7bbcd451118c216cff79d8"
LAYER = 6
WIDTH = 480

_DIGEST = "63d33f3f8476370d634f41831da79b72f4a5d2b3cb2ea37766fbad256e0d68de"
_FILES = ("config.json", "vocab.txt", "model.safetensors")
_LOCK = threading.Lock()


def arithmetic() -> str:
    """Of "gpu", "int8" and "float32", the fastest here, or the one that ``PROTSVM_ESM`` names."""
    usable = ["int8", "float32"] if _paths()[0].int8 else ["float32"]
    wanted = os.environ.get("PROTSVM_ESM")
    if wanted not in usable and _has_gpu():
        usable.insert(0, "gpu")
    if wanted and wanted not in usable:
        raise UsageError(f'PROTSVM_ESM is "{wanted}"; this machine has {", ".join(usable)}')
    return wanted or usable[0]


def steps() -> _steps.Path:
    """The compiled code to use."""
    floats = arithmetic() == "float32"
    return next(path for path in _paths() if not (floats and path.int8))


def states(sequences: Sequences) -> Iterator[Float32s]:
    """For each sequence, the output of ``LAYER`` with a row for each residue."""
    with _LOCK:
        folder = weights()
    if arithmetic() == "gpu":
        parts: list[list[Float32s]] = [[] for _ in range(len(sequences))]
        for i, rows in embedder.kept_states(str(folder), _DIGEST, sequences.strings(), LAYER):
            parts[i].append(rows)
        yield from map(np.concatenate, parts)
        return
    with _LOCK:
        network = _network(folder, steps())
    for i in range(len(sequences)):
        codes = sequences[i]
        found = np.zeros((len(codes), WIDTH), np.float32)
        for window in windows(len(codes)):
            if not stop_flag()[0]:
                rows = network.states(codes[window.start : window.stop])
                found[window.keep_start : window.keep_stop] = rows[window.kept]
        yield found


def weights() -> Path:
    """The model's folder: ``PROTSVM_ESM_FOLDER``, or a download that is made once."""
    if not all(map(importlib.util.find_spec, ("safetensors", "huggingface_hub"))):
        raise ProtsvmError(
            "--sensitive needs safetensors and huggingface_hub. In a clone of protsvm, run: "
            'pip install ".[sensitive]"'
        )
    return _folder(os.environ.get("PROTSVM_ESM_FOLDER"))


class _OneBlasThread:
    """Holds NumPy to one thread, a setting of the whole process, while any thread asks for it."""

    def __init__(self) -> None:
        self._users, self._limit, self._lock = 0, ExitStack(), threading.Lock()

    @contextmanager
    def __call__(self) -> Iterator[None]:
        from threadpoolctl import threadpool_limits

        with self._lock:
            if not self._users:
                self._limit.enter_context(threadpool_limits(1, "blas"))
            self._users += 1
        try:
            yield
        finally:
            with self._lock:
                self._users -= 1
                if not self._users:
                    self._limit.close()


one_blas_thread = _OneBlasThread()
_PATHS = [_steps.Path(name) for name in _steps.PATHS]


def _paths() -> list[_steps.Path]:
    """The compiled paths that ``PROTSVM_SIMD`` allows, the fastest first."""
    widest = vector_path()
    if widest.startswith("avx512"):
        return _PATHS
    return [path for path in _PATHS if path.name.startswith((widest, "portable"))]


@cache
def _has_gpu() -> bool:
    """PyTorch takes seconds to import, so it is asked only where a GPU's driver is installed."""
    if not any(map(shutil.which, ("nvidia-smi", "rocm-smi"))):
        return False
    if not all(map(importlib.util.find_spec, ("torch", "transformers"))):
        return False
    import torch

    return bool(torch.cuda.is_available())


@cache
def _folder(chosen: str | None) -> Path:
    advice = f"{', '.join(_FILES)} from https://huggingface.co/{MODEL}"
    if chosen:
        folder = Path(chosen)
        if (
            not all((folder / name).is_file() for name in _FILES)
            or embedder.digest(folder) != _DIGEST
        ):
            raise ProtsvmError(f'PROTSVM_ESM_FOLDER is "{chosen}", which must hold {advice}')
        return folder
    from huggingface_hub import hf_hub_download

    try:
        paths = [hf_hub_download(MODEL, name, revision=COMMIT) for name in _FILES]
    except Exception as error:  # the hub's client has many error classes
        cause = str(error).strip().partition("\n")[0]
        raise ProtsvmError(
            f"cannot download the language model ({cause}). Without a network, set "
            f"PROTSVM_ESM_FOLDER to a folder that holds {advice}"
        ) from error
    return Path(paths[0]).parent


@cache
def _network(folder: Path, path: _steps.Path) -> Network:
    return Network(folder, LAYER, path)
