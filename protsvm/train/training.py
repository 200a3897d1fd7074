"""From labelled sequences to a model: cores, kernel values, the SVMs, then the confidence."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from protsvm.annotate.engine import Annotator
from protsvm.annotate.whole import with_significance
from protsvm.base.arrays import Bools, Ints
from protsvm.base.errors import UsageError
from protsvm.base.runtime import task, warn
from protsvm.gram.disk import on_disk
from protsvm.io.labelled import Labelled
from protsvm.kernels.base import Kernel
from protsvm.kernels.index import Index
from protsvm.model.record import Review, TrainingRecord, Trial
from protsvm.model.trained import Language, Model
from protsvm.score.calibration import Calibration
from protsvm.score.evidence import SIGNIFICANT, firsts_of
from protsvm.score.fitting import FEWEST_MEMBERS, Examples, calibrate
from protsvm.score.prior import Prior
from protsvm.svm.solver import TOLERANCE, SVMSet, check_c
from protsvm.train.examples import Calibrating, Gatherer
from protsvm.train.folds import CalibrationFold, calibration_folds, views_of
from protsvm.train.plan import Size, choose_plan
from protsvm.train.problems import Costs, LocalProblems, Problems, WholeProblems
from protsvm.train.review import review
from protsvm.train.sensitive import MOST_UNRELATED, SecondStage, unsure_examples, with_second_stage
from protsvm.train.settings import Settings
from protsvm.train.targets import TargetTraining
from protsvm.train.training_set import TrainingSet

_FOLD_TOLERANCE = 4 * TOLERANCE
_SMALL = 300_000  # residues of the cores, up to which profiles are always tried
_WEAK_SHARE = 0.13  # of the held-out members, with no significant hit, from which they are too


class Training:
    """One kernel on one training set. Its kernel values serve every C and every fold."""

    def __init__(self, training_set: TrainingSet, kernel: Kernel, settings: Settings) -> None:
        self.training_set, self.data, self.settings = training_set, training_set.data, settings
        kernel = kernel.simplified()
        size = Size.of(training_set)
        self.plan = choose_plan(kernel, size, settings.method, settings.max_memory)
        self.local = self.plan.method == "local"
        self.unfitted_kernel = kernel.quickened() if self.plan.seeded else kernel
        if settings.sensitive:
            if not kernel.aligner() or kernel.closed:
                raise UsageError(
                    "--sensitive starts from alignment, so the kernel needs alignment()"
                )
            self.plan = with_second_stage(self.plan, size, settings.max_memory)

    @cached_property
    def kernel(self) -> Kernel:
        """The kernel, fitted to the training set."""
        return self.unfitted_kernel.fitted(self.data.sequences)

    @cached_property
    def index(self) -> Index | None:
        """The kernel bound to the training set, unless the method is local."""
        return None if self.local else self.kernel.index(self.data.sequences)

    @cached_property
    def folds(self) -> list[CalibrationFold]:
        """What is held out to calibrate on."""
        return self.targets.folds if self.targets else self.plain_folds

    @cached_property
    def plain_folds(self) -> list[CalibrationFold]:
        """Those that need no graph."""
        return calibration_folds(self.training_set, self.plan.held_out)

    @cached_property
    def targets(self) -> TargetTraining | None:
        """For a kernel with an alignment in it."""
        if not self.kernel.aligner():
            return None
        return TargetTraining(self.training_set, self.kernel, self.plan, self.plain_folds)

    @cached_property
    def second(self) -> SecondStage | None:
        """With ``--sensitive``."""
        return (
            SecondStage(self.training_set, self.targets)
            if self.targets and self.settings.sensitive
            else None
        )

    @property
    def points(self) -> Ints:
        """The sequence that each point of the SVMs is of."""
        local = self.targets if self.local else None
        return local.learnt.cores.members if local else np.arange(len(self.data))

    @cached_property
    def problems(self) -> Problems:
        """The families' two-class problems."""
        if not self.index:
            assert self.targets is not None
            return LocalProblems(self.targets.edges, self.targets.learnt.cores.labels)
        normalize, on_file = self.kernel.normalizable, self.plan.method == "disk"
        gram = (
            on_disk(self.index, normalize) if on_file else self.index.square(np.float32, normalize)
        )
        return WholeProblems(gram, self.data.labels, self.kernel.definite)

    def solve(self, C: float, families: range) -> list[SVMSet]:
        """Some families' SVMs: on all the sequences, then in each fold."""
        views = [seen[self.points] for seen in self._views]
        return self._solved(self.problems, C, families, views)

    def _solved(
        self, problems: Problems, C: float, families: range, views: list[Bools]
    ) -> list[SVMSet]:
        costs, found = Costs(check_c(C), self.settings.balanced, TOLERANCE), []
        with task("Training", len(views)) as advance:
            for seen in views:
                found.append(problems.learn(families, seen, costs))
                costs = costs._replace(tolerance=_FOLD_TOLERANCE)
                advance(1)
        return found

    @property
    def _views(self) -> list[Bools]:
        return views_of(self.data, self.folds)

    def draft(self, C: float, svms: SVMSet, view: int = 0, profiles: bool = False) -> Model:
        """The model of a view, with the shipped confidence."""
        kind, tree = "alignment" if self.targets else "similarity", self.training_set.tree
        count, background = len(self.data.families), len(self.settings.background or ())
        unchecked = Review(None, None, [0] * count, [0] * count, [])
        method, ridge = self.plan.method, self.problems.ridge
        return Model(
            self.data,
            self.kernel,
            self.index,
            svms,
            self.targets.view(view, profiles) if self.targets else None,
            Calibration.shipped(kind, int(tree.open_depths.max())),
            Prior.of_model(None, count, bool(tree.open_depths.any())),
            TrainingRecord(
                C, self.settings.balanced, method, ridge, background, False, [], unchecked
            ),
            graph=self.targets.edges.arrays() if self.targets else {},
            extras=self.settings.extras(self.training_set.related),
        )

    def gathered(
        self, C: float, solutions: Sequence[SVMSet], profiles: bool
    ) -> tuple[Model, Calibrating]:
        """A draft and the evidence to calibrate it on, given :meth:`solve` for all families."""
        model = self.draft(C, solutions[0], 0, profiles)
        views = (
            (fold, Annotator(self.draft(C, svms, view, profiles), fold.seen))
            for view, (fold, svms) in enumerate(zip(self.folds, solutions[1:], strict=True), 1)
        )
        everything = Annotator(model, np.ones(len(self.data), bool))
        found = self._gatherer.gather(everything, views)
        if not self.targets:
            model = replace(model, unit=_unit(found.examples))
            for sample in found.examples.samples.values():
                with_significance(sample.evidence, model.unit)
        return model, found

    def first_stage(self, C: float, solutions: Sequence[SVMSet]) -> Model:
        """Fit the confidence, and keep profiles if they help."""
        draft, found = self.gathered(float(C), solutions, False)
        model = self._calibrated(draft, found)
        if not model.training.confidence_fitted:
            warn(
                f"only {len(found.held_out)} sequences could be cross-validated, too few to fit "
                "the confidence. It uses fixed, conservative weights."
            )
        if not self.may_gain_by_profiles(found.examples):
            return model
        other = self._calibrated(*self.gathered(float(C), solutions, True))
        return min(other, model, key=lambda each: each.training.cross_validation.log_loss or 0)

    def finish(self, C: float, solutions: Sequence[SVMSet]) -> Model:
        """The whole model, given :meth:`solve` for all the families."""
        model = self.first_stage(C, solutions)
        if not self.second:
            return model
        draft, found = self.cascade(model, solutions)
        assert draft.language is not None
        calibration = calibrate(unsure_examples(found.examples), "language")
        model = replace(draft, language=replace(draft.language, calibration=calibration))
        return replace(
            model, training=replace(model.training, cross_validation=review(model, found))
        )

    def cascade(self, first: Model, solutions: Sequence[SVMSet]) -> tuple[Model, Calibrating]:
        """A first stage with a draft of the second, and the evidence that the two give."""
        second, C = self.second, first.training.C
        assert second is not None
        assert first.targets is not None
        points, profiles = first.targets.cores.members, bool(first.targets.profiles)
        embedded = np.isin(np.arange(len(points)), second.embedded)
        views = [seen[points] & embedded for seen in self._views]
        later = self._solved(second.problems, C, range(len(self.data.families)), views)
        shipped = Calibration.shipped("language", len(first.calibration.kinship))

        def annotator(view: int) -> Annotator:
            draft = self.draft(C, solutions[view], view, profiles) if view else first
            language = Language(second.index, later[view], shipped)
            model = replace(
                draft, calibration=first.calibration, prior=first.prior, language=language
            )
            return Annotator(model, self._views[view])

        whole, folds = annotator(0), ((f, annotator(view)) for view, f in enumerate(self.folds, 1))
        return whole.model, replace(self._gatherer, most=MOST_UNRELATED).gather(whole, folds)

    def _calibrated(self, draft: Model, found: Calibrating) -> Model:
        calibration = calibrate(found.examples, "alignment" if self.targets else "similarity")
        model = replace(draft, calibration=calibration, prior=found.prior)
        record = replace(
            model.training,
            confidence_fitted=len(found.held_out) >= FEWEST_MEMBERS,
            cross_validation=review(model, found),
        )
        return replace(model, training=record)

    def may_gain_by_profiles(self, examples: Examples) -> bool:
        """Whether they are cheap to try, or many members have no significant hit without them."""
        if not self.targets:
            return False
        if len(self.targets.library.sequences.codes) > _SMALL and "members" in examples.samples:
            evidence, weights, right, _ = examples.samples["members"]
            found = np.maximum.reduceat(evidence["significance"] * right, firsts_of(evidence))
            if np.average(found < SIGNIFICANT, weights=weights) < _WEAK_SHARE:
                return False
        return bool(self.targets.groups)

    @cached_property
    def _gatherer(self) -> Gatherer:
        settings = self.settings
        return Gatherer(self.training_set, self.kernel, settings.background, settings.proteins)


def _unit(examples: Examples) -> float:
    """A strength that few unrelated sequences reach, and that is not tiny beside the members'."""
    best = {
        kind: np.maximum.reduceat(each.evidence["strength"], firsts_of(each.evidence))
        for kind, each in examples.samples.items()
    }
    real = np.median(best.get("members", 0))
    noise = np.quantile(best["unrelated"], 0.97) if "unrelated" in best else real / 4
    return float(max(noise, real / 40, 1e-6))


def train(
    data: Labelled, kernels: Sequence[Kernel], costs: Sequence[float], settings: Settings
) -> Model:
    """Train with each kernel and each C, and keep the model that cross-validates best."""
    training_set = TrainingSet.of(data, settings.groups)
    return best_model([Training(training_set, kernel, settings) for kernel in kernels], costs)


def best_model(trainings: list[Training], costs: Sequence[float]) -> Model:
    """:func:`train`, once planned. It empties the list, to hold one Gram matrix at a time."""
    best, trials = None, []
    while trainings:
        training = trainings.pop(0)
        for C in costs:
            model = training.finish(C, training.solve(C, range(len(training.data.families))))
            trials.append(
                Trial(str(model.kernel), float(C), model.training.cross_validation.recall)
            )
            best = max(best or model, model, key=_merit)
    assert best is not None
    return replace(best, training=replace(best.training, trials=trials))


def _merit(model: Model) -> tuple[float, float]:
    checked = model.training.cross_validation
    return checked.recall or 0, -(checked.log_loss or 0)
