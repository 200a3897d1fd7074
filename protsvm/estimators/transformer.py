"""Sequences to kernel rows, for scikit-learn's estimators with ``kernel="precomputed"``."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from protsvm.base import defaults
from protsvm.base.arrays import Array, Floats
from protsvm.base.errors import ProtsvmError
from protsvm.io.encoded import SequenceInput, encode
from protsvm.kernels.base import Kernel
from protsvm.kernels.spec import parse_kernel
from protsvm.svm.mercer import ridge_for


class SequenceEstimator(BaseEstimator):  # type: ignore[misc]
    """An estimator whose samples are sequences."""

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.one_d_array = tags.input_tags.string = True
        tags.input_tags.two_d_array = False
        return tags


class KernelTransformer(TransformerMixin, SequenceEstimator):  # type: ignore[misc]
    """Turns each sequence into its kernel values against the training sequences.

    If the kernel is indefinite, ``fit_transform`` adds ``ridge_`` to the diagonal of the training
    matrix, which makes it semidefinite once centred. ``transform`` never does.

    >>> KernelTransformer("spectrum(2)").fit(["ACDE", "KLMN"]).transform(["ACD"]).round(2)
    array([[0.82, 0.  ]])
    """

    def __init__(self, kernel: str | Kernel = defaults.KERNEL, *, normalize: bool = True) -> None:
        self.kernel = kernel
        self.normalize = normalize

    def fit(self, X: SequenceInput, y: Any = None) -> Self:
        """Fit the kernel, and keep the sequences."""
        self._reference = encode(X)
        if not len(self._reference):
            raise ProtsvmError("there are no sequences to fit")
        self.kernel_ = parse_kernel(self.kernel).fitted(self._reference)
        return self

    def transform(self, X: SequenceInput) -> Floats:
        """A row for each sequence, and a column for each training sequence."""
        check_is_fitted(self)
        return self.kernel_.matrix(encode(X), self._reference, np.float64, self.normalize)

    def fit_transform(self, X: SequenceInput, y: Any = None) -> Floats:
        """Fit, and return the training Gram matrix."""
        self.fit(X)
        gram = self.kernel_.matrix(self._reference, None, np.float64, self.normalize)
        self.ridge_ = 0.0 if self.kernel_.definite else ridge_for(gram)
        gram[np.diag_indices_from(gram)] += self.ridge_
        return gram

    def get_feature_names_out(self, input_features: Any = None) -> Array:
        """``k0``, ``k1`` and so on: one for each training sequence."""
        check_is_fitted(self)
        return np.array([f"k{i}" for i in range(len(self._reference))], object)
