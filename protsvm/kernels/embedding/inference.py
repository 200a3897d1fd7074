"""What runs the language model on this machine, and the model of ``--sensitive``."""

import importlib.util
import os
import shutil
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager
from functools import cache
from pathlib import Path

import numpy as np

from protsvm.align.aligner import vector_path
from protsvm.base.arrays import Codes, Float32s
from protsvm.base.errors import ProtsvmError, UsageError
from protsvm.base.runtime import stop_flag
from protsvm.io.encoded import Sequences
from protsvm.kernels.embedding import _steps
from protsvm.kernels.embedding.checkpoint import Checkpoint, require_extra
from protsvm.kernels.embedding.network import Network
from protsvm.kernels.embedding.windows import windows

MODEL = "facebook/esm2_t12_35M_UR50D"
COMMIT = "6fbf070e65b0b7291e7bbcd451118c216cff79d8"
LAYER = 6
WIDTH = 480

_DIGEST = "63d33f3f8476370d634f41831da79b72f4a5d2b3cb2ea37766fbad256e0d68de"
_ADVICE = (
    "PROTSVM_ESM_FOLDER, which serves without a network, must hold config.json, vocab.txt and "
    f"model.safetensors from https://huggingface.co/{MODEL}"
)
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
    return _path(floats=arithmetic() == "float32")


def states(sequences: Sequences) -> Iterator[Float32s]:
    """For each sequence, the output of ``LAYER`` with a row for each residue."""
    gpu = arithmetic() == "gpu"
    with _LOCK:
        network = _network(weights(), LAYER, _path(floats=True) if gpu else steps(), gpu)
    return (_by_windows(network.states, sequences[i]) for i in range(len(sequences)))


def upper_means(model: Checkpoint, sequences: Sequences) -> Iterator[Float32s]:
    """For each sequence, the mean state of any model's upper half, in float32."""
    with _LOCK:
        network = _network(
            model.folder, None, _path(floats=True), arithmetic() == "gpu", model.identity
        )
    for i in range(len(sequences)):
        rows = _by_windows(network.upper_states, sequences[i])
        yield (rows.sum(axis=0, dtype=np.float64) / max(1, len(rows))).astype(np.float32)


def weights() -> Path:
    """The model's folder: ``PROTSVM_ESM_FOLDER``, or a download that is made once."""
    require_extra()
    return _folder(os.environ.get("PROTSVM_ESM_FOLDER"))


def _by_windows(function: Callable[[Codes], Float32s], codes: Codes) -> Float32s:
    parts = []
    for window in windows(len(codes)):
        if stop_flag()[0]:  # an error, so that no part of a result reaches the cache
            raise CancelledError
        parts.append(function(codes[window.start : window.stop])[window.kept])
    return np.concatenate(parts)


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


def _path(floats: bool) -> _steps.Path:
    return next(path for path in _paths() if not (floats and path.int8))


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
    if not importlib.util.find_spec("torch"):
        return False
    import torch

    return bool(torch.cuda.is_available())


@cache
def _folder(chosen: str | None) -> Path:
    if chosen and not Path(chosen).is_dir():
        raise ProtsvmError(f'"{chosen}" is not a folder. {_ADVICE}')
    return Checkpoint(chosen or MODEL, _DIGEST if chosen else COMMIT, _ADVICE).folder


@cache
def _network(
    folder: Path, layers: int | None, path: _steps.Path, gpu: bool, identity: str = ""
) -> Network:
    """``identity`` tells apart the models that one folder has held."""
    return Network(folder, layers, path, gpu)
