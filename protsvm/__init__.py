"""Classify proteins into families with string-kernel support vector machines.

The names in ``__all__`` and the module ``protsvm.plots`` are the public interface. Every other
module is internal, and may change in any release.
"""

from importlib import import_module
from typing import TYPE_CHECKING

from protsvm.base.version import VERSION as __version__

if TYPE_CHECKING:
    from protsvm.base.errors import ProtsvmError, ProtsvmWarning
    from protsvm.base.runtime import use_threads
    from protsvm.estimators.classifier import ProteinClassifier, load_model
    from protsvm.estimators.comparison import compare
    from protsvm.estimators.evaluation import evaluate
    from protsvm.estimators.models import build_model, export_model, update_model
    from protsvm.estimators.transformer import KernelTransformer
    from protsvm.io.fasta import Record, read_fasta, read_proteins
    from protsvm.io.sample import load_sample
    from protsvm.kernels.algebra import poly, raw, rbf, sigmoid
    from protsvm.kernels.base import Kernel
    from protsvm.kernels.embedding.kernel import esm
    from protsvm.kernels.external import custom, weighted
    from protsvm.kernels.kmer.kernel import gapped, mismatch, spectrum
    from protsvm.kernels.local_alignment import alignment
    from protsvm.kernels.spec import parse_kernel
    from protsvm.svm.estimators import NearestClassMean, OneVsRestSVM
    from protsvm.svm.mercer import check_mercer

__all__ = [
    "Kernel",
    "KernelTransformer",
    "NearestClassMean",
    "OneVsRestSVM",
    "ProteinClassifier",
    "ProtsvmError",
    "ProtsvmWarning",
    "Record",
    "__version__",
    "alignment",
    "build_model",
    "check_mercer",
    "compare",
    "custom",
    "esm",
    "evaluate",
    "export_model",
    "gapped",
    "load_model",
    "load_sample",
    "mismatch",
    "parse_kernel",
    "poly",
    "raw",
    "rbf",
    "read_fasta",
    "read_proteins",
    "sigmoid",
    "spectrum",
    "update_model",
    "use_threads",
    "weighted",
]

# Each name is imported on first use, so that the command line starts quickly.
_HOMES = {
    "base.errors": "ProtsvmError ProtsvmWarning",
    "kernels.algebra": "poly raw rbf sigmoid",
    "kernels.base": "Kernel",
    "kernels.embedding.kernel": "esm",
    "kernels.external": "custom weighted",
    "kernels.kmer.kernel": "gapped mismatch spectrum",
    "kernels.local_alignment": "alignment",
    "kernels.spec": "parse_kernel",
    "estimators.classifier": "ProteinClassifier load_model",
    "estimators.models": "build_model export_model update_model",
    "estimators.comparison": "compare",
    "estimators.evaluation": "evaluate",
    "estimators.transformer": "KernelTransformer",
    "base.runtime": "use_threads",
    "io.fasta": "Record read_fasta read_proteins",
    "io.sample": "load_sample",
    "svm.estimators": "NearestClassMean OneVsRestSVM",
    "svm.mercer": "check_mercer",
}


def __getattr__(name: str) -> object:
    for module, names in _HOMES.items():
        if name in names.split():
            return getattr(import_module(f"protsvm.{module}"), name)
    raise AttributeError(f"module 'protsvm' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
