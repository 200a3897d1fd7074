"""From labelled sequences to a model: kernel values, the SVMs, then the confidence."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from protsvm.base.archive import prefixed, section, stored
from protsvm.base.arrays import Array, Floats, Ints
from protsvm.base.errors import ProtsvmError, UsageError
from protsvm.base.runtime import task, warn
from protsvm.gram.disk import on_disk
from protsvm.gram.lookup import StoredPairs
from protsvm.hits.graph import Edges, find_edges
from protsvm.hits.prefilter import DEFAULT_CANDIDATES, Prefilter, SearchSetup, set_up_search
from protsvm.io.encoded import Sequences
from protsvm.io.labelled import Labelled
from protsvm.kernels.base import Kernel
from protsvm.kernels.embedding.summary import Summaries
from protsvm.kernels.index import Index
from protsvm.model.record import TrainingRecord, Trial
from protsvm.model.trained import Model, Stage
from protsvm.score.cascade import Triage, rank_stages
from protsvm.score.fitting import FEWEST_MEMBERS, calibrate
from protsvm.score.prior import Prior
from protsvm.score.sources import EvidenceSource, Reference, choose_source
from protsvm.score.weights import Calibration
from protsvm.svm.solver import TOLERANCE, check_c
from protsvm.train.examples import Allowance, Calibrating, Gatherer
from protsvm.train.folds import CalibrationFold, calibration_folds
from protsvm.train.plan import Size, choose_plan
from protsvm.train.problems import Costs, Learned, LocalProblems, Problems, WholeProblems, learn
from protsvm.train.review import review
from protsvm.train.sensitive import SecondStage
from protsvm.train.training_set import TrainingSet

_FOLD_TOLERANCE = 4 * TOLERANCE


@dataclass(frozen=True)
class Settings:
    """The choices of training, other than the kernel and C."""

    balanced: bool = False
    background: Sequences | None = None
    """Known non-members."""
    method: str = "auto"
    max_memory: float | None = None
    candidates: int | None = None
    """The size of the prefilter that is calibrated for. By default, that of the search."""
    groups: Ints | None = None
    """A number for each sequence, which related ones share."""
    proteins: Sequences | None = None
    """Stands in for the bundled proteins, where an evaluation keeps some of them back."""
    sensitive: bool = False
    """Whether a language model has a second look at the queries that alignment leaves unsure."""

    @classmethod
    def of(cls, model: Model) -> "Settings":
        """Those that made a model. One of format 1 lacks its background."""
        outsiders, size = section(model.extras, "background"), len(model.data)
        try:
            background = Sequences.from_arrays(outsiders) if outsiders else None
            related = "groups" in model.extras
            groups = stored(model.extras, "groups", np.int64, size) if related else None
        except (KeyError, ValueError) as error:
            raise ProtsvmError(f"the model is damaged ({error}). Copy or make it again.") from error
        record, search = model.training, model.search
        if record.background and not background:
            warn("the model is of format 1, which does not hold its background proteins")
        is_usual = model.format_version == 1 or search.candidates == DEFAULT_CANDIDATES[search.kind]
        candidates = None if is_usual else search.candidates
        return cls(
            record.balanced,
            background,
            record.method,
            None,
            candidates,
            groups,
            sensitive=model.sensitive,
        )


class Training:
    """One kernel on one training set. Its kernel values serve every C and every fold.

    ``edges`` is the neighbour graph of the local method, and ``summaries`` are the
    representatives' embeddings, if they are known already.
    """

    def __init__(
        self,
        training_set: TrainingSet,
        kernel: Kernel,
        settings: Settings,
        edges: Edges | None = None,
        summaries: Summaries | None = None,
    ) -> None:
        if settings.candidates is not None and settings.candidates < 0:
            raise UsageError("candidates must be 0, for the exact kernel, or more")
        self.training_set, self.data, self.settings = training_set, training_set.data, settings
        kernel = kernel.simplified()
        self.plan = choose_plan(kernel, Size.of(training_set), settings.method, settings.max_memory)
        self.local = self.plan.method == "local"
        self.unfitted_kernel = kernel.quickened() if self.plan.seeded else kernel
        self._edges = edges
        self.second = SecondStage(training_set, kernel, summaries) if settings.sensitive else None
        if self.second:
            self.plan = self.second.added_to(self.plan, settings.max_memory)

    @cached_property
    def kernel(self) -> Kernel:
        """The kernel, fitted to the training set."""
        return self.unfitted_kernel.fitted(self.data.sequences)

    @cached_property
    def index(self) -> Index:
        """The kernel, bound to the training set."""
        return self.kernel.index(self.data.sequences)

    @cached_property
    def folds(self) -> list[CalibrationFold]:
        """What is held out to calibrate on."""
        return calibration_folds(self.training_set, self.plan.held_out)

    @cached_property
    def prefilter(self) -> Prefilter:
        """The search that queries will meet."""
        aligning, sequences = self.index.aligning, self.data.sequences
        if not aligning:
            return Prefilter(SearchSetup("exhaustive", 0, None, {}), sequences, None)
        setup = set_up_search(
            "seeded" if self.plan.seeded else "ungapped",
            self.settings.candidates,
            sequences,
            self.training_set.clusters if self.local else None,
            aligning.aligner,
            aligning.background,
        )
        return Prefilter(setup, sequences, aligning.aligner)

    @cached_property
    def gram(self) -> Floats:
        """The whole normalised float32 matrix, held as the plan says."""
        if self.plan.method == "disk":
            return on_disk(self.index, self.kernel.normalizable)
        return self.index.square(np.float32, self.kernel.normalizable)

    @cached_property
    def edges(self) -> Edges:
        """The neighbour graph of the local method."""
        return self._edges or self.edges_part(0, 1)

    def edges_part(self, part: int, parts: int) -> Edges:
        """One job's share of the neighbour graph."""
        aligning = self.index.aligning
        assert aligning is not None
        return find_edges(
            self.prefilter.neighbours(aligning.background), aligning.among, part, parts
        )

    @cached_property
    def problems(self) -> Problems:
        """The families' two-class problems."""
        if self.local:
            return LocalProblems(self.edges, self.training_set)
        alone = np.count_nonzero(~self.training_set.tree.inner) == 1
        return WholeProblems(self.gram, self.kernel.definite, bool(alone))

    def solve(self, C: float, families: range, problems: Problems | None = None) -> list[Learned]:
        """Some families' SVMs: on all the sequences, then in each fold."""
        problems = problems or self.problems
        costs = Costs(check_c(C), self.settings.balanced, TOLERANCE)
        solutions = []
        with task("Training", len(self.folds) + 1) as advance:
            for seen in (np.ones(len(self.data), bool), *(fold.seen for fold in self.folds)):
                solutions.append(learn(problems, self.training_set, families, seen, costs))
                costs = costs._replace(tolerance=_FOLD_TOLERANCE)
                advance(1)
        return solutions

    @cached_property
    def reference(self) -> Reference:
        """The training set as queries will meet it."""
        centred = self.kernel.centred
        search = self.prefilter.search(self.prefilter.setup.candidates, sparse=centred)
        labels, composition = self.data.labels, self.training_set.composition
        return Reference(self.index, centred, search, labels, composition)

    def examples(self, solutions: Sequence[Learned]) -> Calibrating:
        """Evidence to calibrate on, given :meth:`solve` for all the families."""
        return self._gather(choose_source(self.reference, *learned) for learned in solutions)

    def cascade_examples(
        self, C: float, solutions: Sequence[Learned], calibration: Calibration, prior: Prior
    ) -> tuple[Learned, Calibrating]:
        """The second stage's SVMs, and the evidence of both stages, given the first."""
        assert self.second is not None
        later = self.solve(C, range(len(self.data.families)), self.second.problems)
        triage = Triage(calibration, prior, self.training_set.tree.inner)
        sources = (
            self.second.source(self.reference, triage, *each)
            for each in zip(solutions, later, strict=True)
        )
        return later[0], self._gather(sources, self.second.allowance)

    def _gather(
        self, sources: Iterator[EvidenceSource], allowance: Allowance | None = None
    ) -> Calibrating:
        gatherer = Gatherer(
            self.training_set,
            self.kernel,
            self.index.aligning is not None,
            None if self.local else partial(StoredPairs, self.gram, self.index),
            self.settings.background,
            self.settings.proteins,
            allowance,
        )
        return gatherer.gather(next(sources), self.folds, sources)

    def finish(self, C: float, solutions: Sequence[Learned]) -> Model:
        """Fit the confidence, given :meth:`solve` for all the families."""
        examples, held_out, _ = gathered = self.examples(solutions)
        calibration = calibrate(examples, "alignment" if self.index.aligning else "similarity")
        if len(held_out) < FEWEST_MEMBERS:
            warn(
                f"only {len(held_out)} sequences could be cross-validated, too few to fit the "
                "confidence. It uses fixed, conservative weights."
            )
        prior = gathered.prior
        stages = [Stage(self.kernel, list(self.index.statistics()), *solutions[0], calibration)]
        if self.second:
            learned, (examples, _, _) = self.cascade_examples(C, solutions, calibration, prior)
            stages.append(self.second.stage(learned, examples))
        ranking = examples.members and rank_stages(
            [stage.calibration for stage in stages],
            examples.members.evidence.take(np.arange(len(held_out))),
            examples.family_count,
        )
        record = TrainingRecord(
            C=float(C),
            balanced=self.settings.balanced,
            method=self.plan.method,
            ridge=self.problems.ridge,
            background=len(self.settings.background or ()),
            confidence_fitted=len(held_out) >= FEWEST_MEMBERS,
            trials=[],
            cross_validation=review(self.data, held_out, ranking),
        )
        return Model(
            self.data,
            self.training_set.composition,
            self.prefilter.setup,
            tuple(stages),
            prior,
            record,
            self.edges.arrays() if self.local else {},
            self._extras(),
        )

    def _extras(self) -> dict[str, Array]:
        background, related = self.settings.background, self.training_set.related
        extras = prefixed(background.arrays(), "background") if background else {}
        return extras | ({} if related is None else {"groups": related.astype(np.int64)})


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
