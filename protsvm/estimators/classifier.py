"""The whole classifier as a scikit-learn estimator."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from protsvm.annotate.calls import Threshold
from protsvm.annotate.classify import Classifier
from protsvm.annotate.columns import ALIGNMENT_COLUMNS
from protsvm.annotate.engine import Annotator, ranked
from protsvm.annotate.explain import Explainer
from protsvm.annotate.places import placed
from protsvm.annotate.scan import Scanner
from protsvm.annotate.scores import decision_values
from protsvm.annotate.table import TableMaker
from protsvm.base import defaults
from protsvm.base.arrays import Array, Floats, Ints
from protsvm.base.errors import ProtsvmError, UsageError
from protsvm.base.files import PathLike, check_output
from protsvm.estimators.targets import given_names, in_order, read_targets
from protsvm.estimators.transformer import SequenceEstimator
from protsvm.io.encoded import SequenceInput, encode
from protsvm.io.fasta import as_records
from protsvm.io.groups import group_numbers
from protsvm.io.labelled import Labelled
from protsvm.io.marks import fragments_and_gaps
from protsvm.kernels.base import Kernel
from protsvm.kernels.spec import parse_kernel
from protsvm.model.storage import save_model
from protsvm.model.trained import Model
from protsvm.reports.description import model_facts
from protsvm.reports.gff import open_gff
from protsvm.reports.outputs import Outputs
from protsvm.score.calibration import Ranking
from protsvm.svm.estimators import two_class_form
from protsvm.train.migration import open_model
from protsvm.train.settings import Settings
from protsvm.train.training import train


class ProteinClassifier(ClassifierMixin, SequenceEstimator):  # type: ignore[misc]
    """One-vs-rest SVMs on a string kernel, with a confidence for each call.

    ``class_weight`` is ``None`` or ``"balanced"``.
    ``unknown_prior`` is the share of queries that are expected to be in no family, ``"auto"``, or
    ``None`` for the model's own; it affects only the confidence of ``classify`` and ``scan``.
    ``method``, ``label_separator``, ``hierarchy`` and ``sensitive`` are as for ``protsvm train``,
    and so is ``max_memory``, in bytes.

    >>> import protsvm
    >>> model = ProteinClassifier("spectrum(3)").fit(*protsvm.load_sample())
    >>> model.predict(protsvm.load_sample("queries")[0][:1]).tolist()
    ['a.1.1.2']
    """

    def __init__(
        self,
        kernel: str | Kernel = defaults.KERNEL,
        C: float = defaults.C,
        *,
        class_weight: str | None = None,
        unknown_prior: float | str | None = None,
        method: str = "auto",
        label_separator: str | None = None,
        hierarchy: str | None = None,
        sensitive: bool = False,
        max_memory: float | None = None,
    ) -> None:
        self.kernel = kernel
        self.C = C
        self.class_weight = class_weight
        self.unknown_prior = unknown_prior
        self.method = method
        self.label_separator = label_separator
        self.hierarchy = hierarchy
        self.sensitive = sensitive
        self.max_memory = max_memory

    def fit(
        self,
        X: SequenceInput,
        y: Any,
        *,
        background: SequenceInput | None = None,
        groups: Any = None,
        names: Mapping[Any, str] | None = None,
        parents: Mapping[Any, Any] | None = None,
    ) -> Self:
        """Train. ``y`` has a label, or a list of labels, for each sequence.

        ``background`` holds sequences that are known to be in none of the families. ``groups``
        gives related sequences one name, so that they are held out together. ``names`` has
        readable names for labels, or for the nodes above them. ``parents`` gives a tree in the
        place of ``hierarchy``: the node above each label or node.
        """
        if self.class_weight not in (None, "balanced"):
            raise UsageError('class_weight must be None or "balanced"')
        records, kernel = list(as_records(X)), parse_kernel(self.kernel)
        if fault := next((record.fault for record in records if record.fault), None):
            raise ProtsvmError(fault)
        ids = [record.id for record in records]
        labels, numbers = read_targets(y, ids, self.label_separator, self.hierarchy)
        if parents and self.hierarchy:
            raise UsageError("give either parents or a hierarchy")
        labels = replace(labels, parents={str(k): str(v) for k, v in dict(parents or {}).items()})
        data = Labelled(
            ids, encode(records), labels, given_names(names, labels), *fragments_and_gaps(records)
        )
        usable = data.scorable(kernel.min_length)
        data = data.take(usable)
        data.report_conflicts()
        if groups is not None:
            groups = group_numbers(list(in_order(groups, ids, "group")), ids)[usable]
        settings = Settings(
            balanced=bool(self.class_weight),
            background=None if background is None else encode(background),
            method=self.method,
            max_memory=self.max_memory,
            groups=groups,
            sensitive=self.sensitive,
        )
        model = train(data, [kernel], [self.C], settings)
        classes = numbers and [numbers[family] for family in data.families]
        return self._adopt(
            replace(model, training=replace(model.training, classes=classes or None))
        )

    def decision_function(self, X: SequenceInput) -> Floats:
        """The SVMs' decision values. Columns follow ``classes_``; two classes give one column."""
        return two_class_form(decision_values(self._annotator(), encode(X))[:, self._order])

    def predict_proba(self, X: SequenceInput) -> Floats:
        """The probability of each family, supposing that the sequence belongs to one.

        With several labels for a sequence, each has its own, and a row may add up to more than 1.
        """
        ranking, first = self._ranked(X)
        evidence, model = ranking.evidence, self._model
        own = evidence["region"] == evidence["region"][first][evidence["protein"]]
        table = np.zeros((len(first), len(self.classes_)))
        table[evidence["protein"][own], evidence["family"][own]] = ranking.confidence(model.prior)[
            own
        ]
        # The gates have their say among the candidates, and the others share what those leave.
        listed = np.bincount(evidence["protein"], own * ranking.own, len(first))[:, None]
        highest = table.max(axis=1, keepdims=True, initial=1e-300)
        table *= ranking.shares[first, None] / highest
        others = (table == 0) & ~model.tree.inner
        left = (1 - listed).clip(0) / others.sum(axis=1, keepdims=True).clip(1)
        table += others * np.minimum(left, ranking.shares[first, None] / 2)
        if not model.data.labels.separator:
            table /= table.sum(axis=1, keepdims=True).clip(1e-300)
        else:
            np.maximum.at(
                table,
                (evidence["protein"][~own], evidence["family"][~own]),
                ranking.confidence(model.prior)[~own],
            )
        probabilities: Floats = table[:, self._order]
        return probabilities

    def predict(self, X: SequenceInput) -> Array:
        """The most probable family. It never rejects; ``classify`` does."""
        ranking, first = self._ranked(X)
        return np.take(self._labels, ranking.evidence["family"][first])

    def classify(
        self,
        X: SequenceInput,
        min_confidence: float = defaults.MIN_CONFIDENCE,
        *,
        top: int = 0,
        nearest: bool = False,
        alignments: PathLike | None = None,
        report: PathLike | None = None,
        proteins: PathLike | None = None,
        gff3: PathLike | None = None,
    ) -> pd.DataFrame:
        """The table of ``protsvm classify``: a row for each sequence.

        ``alignments`` is a file for those of the calls, and ``report`` one for a page about the
        run. ``attrs`` holds the ``unknown_prior``.
        """
        threshold = Threshold(min_confidence, self.unknown_prior)
        return _frame(
            Classifier(self._annotator(), threshold, top, nearest or bool(alignments)),
            X,
            Outputs(alignments, report, proteins),
            gff3,
            whole=True,
        )

    def scan(
        self,
        X: SequenceInput,
        min_confidence: float = defaults.MIN_CONFIDENCE,
        *,
        alignments: PathLike | None = None,
        report: PathLike | None = None,
        proteins: PathLike | None = None,
        gff3: PathLike | None = None,
    ) -> pd.DataFrame:
        """The table of ``protsvm scan``: a row for each domain."""
        threshold = Threshold(min_confidence, self.unknown_prior)
        scanner = Scanner(self._annotator(), threshold, bool(alignments))
        return _frame(scanner, X, Outputs(alignments, report, proteins), gff3, whole=False)

    def explain(self, sequence: Any, family: Any = None) -> pd.DataFrame:
        """Each residue's contribution to one sequence's score for a family, by default its best.

        ``attrs`` holds the ``family``, the ``score``, the ``bias`` and the ``deciding`` residues.
        """
        annotator, query = self._annotator(), encode([sequence])
        families = annotator.model.data.families
        if query.longest_runs()[0] < annotator.model.kernel.min_length:
            raise ProtsvmError("the sequence is too short to score")
        name = str(self.predict(query.strings())[0] if family is None else family)
        if name not in families:
            raise UsageError(f'the model has no family "{name}"')
        found = Explainer(annotator).explain(query, families.index(name))
        table = pd.DataFrame(
            {
                "position": np.arange(1, len(found.residues) + 1),
                "residue": list(query.strings()[0]),
                "contribution": found.residues,
            }
        )
        table.attrs.update(
            {"family": name, "score": found.score, "bias": found.bias, "deciding": found.deciding}
        )
        return table

    def info(self) -> dict[str, Any]:
        """What ``protsvm info --json`` gives: the settings, the origin and the cross-validation."""
        check_is_fitted(self)
        return model_facts(self._model)

    def save(self, path: PathLike) -> None:
        """Write a model file. It holds the training sequences."""
        check_is_fitted(self)
        save_model(self._model, path)

    def _adopt(self, model: Model) -> Self:
        self._model = model
        self._labels = np.array(model.training.classes or model.data.families)
        self._order = np.argsort(self._labels, kind="stable")
        self._ready: Annotator | None = None
        self.classes_ = self._labels[self._order]
        return self

    def _annotator(self) -> Annotator:
        check_is_fitted(self)
        self._ready = self._ready or Annotator(self._model)
        return self._ready

    def _ranked(self, X: SequenceInput) -> tuple[Ranking, Ints]:
        """The rows of all the sequences, and each one's best."""
        evidence = self._annotator().all_evidence(encode(X))
        ranking = ranked(self._model, evidence)
        return ranking, ranking.best(evidence["protein"], self._model.prior)

    def __getstate__(self) -> dict[str, Any]:
        """What joblib sends between processes: everything but the compiled indexes."""
        return {**super().__getstate__(), "_ready": None}


def load_model(path: PathLike) -> ProteinClassifier:
    """Open a model that ``protsvm train`` or ``ProteinClassifier.save`` wrote."""
    return adopting(open_model(path))


def adopting(model: Model) -> ProteinClassifier:
    """A fitted estimator with the settings that made ``model``."""
    return ProteinClassifier(
        str(model.kernel),
        model.training.C,
        class_weight="balanced" if model.training.balanced else None,
        label_separator=model.data.labels.separator,
        hierarchy=model.data.labels.hierarchy,
        sensitive=model.sensitive,
    )._adopt(model)


def _frame(
    maker: TableMaker, X: SequenceInput, outputs: Outputs, gff3: PathLike | None, whole: bool
) -> pd.DataFrame:
    """Empty cells are NaN among numbers, and "" among text."""
    outputs.check([], gff3)
    if gff3:
        check_output(Path(gff3), [], ["gff3"])
    records = list(as_records(X))
    has_places, has_loci = any(r.gene for r in records), any(r.locus for r in records)
    maker = placed(maker, has_places, has_loci, bool(gff3))
    gff = open_gff(Path(gff3), maker.columns, whole=whole) if gff3 else None
    rows = [row for batch in outputs.written(maker, records, gff) for row in batch]
    table = pd.DataFrame(rows, columns=maker.columns, dtype=object)
    for name in maker.columns:
        if name in ("start", "end", "gene_start", "gene_end"):
            table[name] = table[name].astype("Int64")
        elif name in ("score", "complete", *ALIGNMENT_COLUMNS) or "confidence" in name:
            table[name] = table[name].astype(float)
        else:
            table[name] = table[name].fillna("").astype(str)
    table.attrs["unknown_prior"] = maker.prior.share
    return table
