"""scikit-learn classifiers that take Gram matrices."""

from collections.abc import Mapping
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, column_or_1d, validate_data

from protsvm.base.arrays import Array, Floats, Ints
from protsvm.base.errors import ProtsvmError, UsageError
from protsvm.base.runtime import parallel_map
from protsvm.svm.mercer import checked_gram
from protsvm.svm.solver import MAX_STEPS, TOLERANCE, Solution, Solver, check_c, gathered
from protsvm.svm.weights import signed_limits


def encode_classes(y: Any, count: int, fewest: int = 2) -> tuple[Array, Ints]:
    """The sorted classes, and each label's position among them."""
    labels = column_or_1d(y)
    if len(labels) != count:
        raise ProtsvmError(f"there are {count:,} sequences but {len(labels):,} labels")
    if labels.dtype == object and any(each is None or each != each for each in labels):
        raise ProtsvmError("some labels are missing (None or NaN). Leave those sequences out.")
    if labels.dtype.kind == "f":
        check_classification_targets(labels)
    classes, codes = np.unique(labels, return_inverse=True)
    if len(classes) < fewest:
        wanted = ("one class", "two classes, and has only one class")[len(classes)]
        raise ProtsvmError(f"training needs at least {wanted}")
    return classes, codes


def two_class_form(scores: Floats) -> Floats:
    """With two classes, scikit-learn wants one column: the evidence for the second."""
    return (scores[:, 1] - scores[:, 0]) / 2 if scores.shape[1] == 2 else scores


class _GramClassifier(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    classes_: Array
    n_features_in_: int

    def _start(self, K: Any, y: Any) -> tuple[Floats, Ints]:
        gram = checked_gram(self._checked(K))
        self.classes_, codes = encode_classes(column_or_1d(y, warn=True), len(gram))
        return gram, codes

    def _scores(self, rows: Floats) -> Floats:
        raise NotImplementedError

    def _rows(self, K: Any) -> Floats:
        check_is_fitted(self)
        return self._checked(K, reset=False, ensure_min_samples=0)

    def _checked(self, K: Any, **options: Any) -> Floats:
        try:
            rows: Floats = validate_data(self, K, dtype=[np.float64, np.float32], **options)
        except ValueError as error:
            raise ProtsvmError(f"not a kernel's values on the training set: {error}") from error
        return rows

    def decision_function(self, K: Any) -> Floats:
        """Scores for kernel rows against the training set. Columns follow ``classes_``."""
        return two_class_form(self._scores(self._rows(K)))

    def predict(self, K: Any) -> Array:
        """The class with the highest score."""
        best = self._scores(self._rows(K)).argmax(axis=1)
        labels: Array = self.classes_[best]
        return labels

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = True
        return tags


class OneVsRestSVM(_GramClassifier):
    """A soft-margin SVM for each class against the rest, all on one Gram matrix.

    ``class_weight`` is ``"balanced"``, or a dict that multiplies ``C`` for the members of a class.
    The solver stops at ``tol``, or with a warning after ``max_iter`` steps for one class.

    >>> OneVsRestSVM().fit(np.eye(3), ["a", "b", "c"]).predict([[0.1, 0.9, 0.0]]).tolist()
    ['b']
    """

    def __init__(
        self,
        C: float = 10,
        *,
        class_weight: str | Mapping[Any, float] | None = None,
        tol: float = TOLERANCE,
        max_iter: int = MAX_STEPS,
    ) -> None:
        self.C = C
        self.class_weight = class_weight
        self.tol = tol
        self.max_iter = max_iter

    def fit(self, K: Any, y: Any) -> Self:
        """Train on a symmetric matrix, with a label for each row."""
        if not self.tol > 0 or self.max_iter < 1:
            raise UsageError("tol and max_iter must be positive")
        gram, codes = self._start(K, y)
        costs = check_c(self.C) * self._weights()[codes]
        balanced = self.class_weight == "balanced"
        solver = Solver(np.ascontiguousarray(gram, np.float32))

        def solve(code: int) -> Solution:
            limits = signed_limits(codes == code, costs, balanced)
            return solver.solve(limits, self.tol, self.max_iter)

        solutions = list(parallel_map(solve, range(len(self.classes_))))
        self._svms, self.n_iter_ = gathered(solutions), max(each.steps for each in solutions)
        first = 1 if len(self.classes_) == 2 else 0
        self.intercept_ = self._svms.biases[first:]
        self.support_ = np.unique(self._svms.support)
        return self

    @property
    def dual_coef_(self) -> Floats:
        """y * alpha: a row for each entry of ``intercept_``, a column for each of ``support_``."""
        svms = range(len(self.classes_) - len(self.intercept_), len(self.classes_))
        size = self.n_features_in_
        return np.array([self._svms.weights(each, size)[self.support_] for each in svms])

    def _scores(self, rows: Floats) -> Floats:
        return self._svms.decide(rows)

    def _weights(self) -> Floats:
        chosen = self.class_weight
        if chosen is None or chosen == "balanced":
            return np.ones(len(self.classes_))
        if not isinstance(chosen, Mapping) or not all(0 < w < np.inf for w in chosen.values()):
            raise UsageError('class_weight must be "balanced", or a dict of positive weights')
        if not set(chosen) & set(self.classes_.tolist()):
            raise UsageError("class_weight names none of the classes")
        return np.array([chosen.get(label, 1) for label in self.classes_.tolist()], np.float64)


class NearestClassMean(_GramClassifier):
    """A baseline: the class whose mean in feature space is nearest.

    A score is minus the squared distance to that mean, plus k(x, x), which all classes share.
    """

    def fit(self, K: Any, y: Any) -> Self:
        """Train on a symmetric matrix, with a label for each row."""
        gram, codes = self._start(K, y)
        members = codes[:, None] == np.arange(len(self.classes_))
        self._means = members / members.sum(axis=0)
        self._squares = (self._means * (gram @ self._means)).sum(axis=0)
        return self

    def _scores(self, rows: Floats) -> Floats:
        scores: Floats = 2 * rows @ self._means - self._squares
        return scores
