"""Running one method on the splits of a protocol."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from protsvm.annotate.calls import Threshold
from protsvm.base.arrays import Ints
from protsvm.base.runtime import parallel_map, task
from protsvm.evaluation.answers import Answers, answer
from protsvm.evaluation.outcome import Calls, Method, Outcome, Scored
from protsvm.evaluation.protocols import Fold, Protocol
from protsvm.evaluation.tasks import run_task
from protsvm.evaluation.truth import Truth
from protsvm.io.labelled import Labelled
from protsvm.train.settings import Settings
from protsvm.train.training import train
from protsvm.train.training_set import content_order


class Trials:
    """The trainings and tests of one evaluation. Nothing that is fitted sees a test sequence."""

    def __init__(self, data: Labelled, protocol: Protocol, threshold: Threshold) -> None:
        self.truth = Truth(data.labels)
        self._data, self._protocol, self._threshold = data, protocol, threshold

    def run(self, method: Method, settings: Settings) -> Outcome:
        """Train and test on every split."""
        protocol, tasks = self._protocol, self._protocol.tasks or ()
        outcome = Outcome(method.name, skipped=dict(protocol.skipped))
        pieces: dict[str, list[Scored]] = defaultdict(list)
        folds = [*protocol.folds, *filter(None, [protocol.strangers])]
        parts = []
        with task(f"Evaluating {method.name}", len(folds) + len(tasks)) as advance:
            for fold in folds:
                calls, scored = self._run_fold(method, settings, fold, outcome)
                if fold is protocol.strangers:
                    outcome.strangers = calls
                else:
                    parts.append(calls)
                    for each in scored if protocol.tasks is None else ():
                        pieces[each.family].append(each)
                advance(1)
            for result, neighbours, trained in parallel_map(
                lambda each: run_task(method, self._data.sequences, each, settings.balanced),
                tasks,
            ):
                outcome.scored.append(result)
                outcome.neighbours[result.family] = neighbours
                outcome.chosen.append((trained.kernel, trained.C))
                outcome.ridge = max(outcome.ridge, trained.ridge)
                advance(1)
        outcome.calls = Calls.join(parts) if parts else None
        if protocol.tasks is None:
            self._pool(outcome, pieces)
        return outcome

    def _run_fold(
        self, method: Method, settings: Settings, fold: Fold, outcome: Outcome
    ) -> tuple[Calls, Iterator[Scored]]:
        data, protocol, rows = self._data, self._protocol, fold.train
        if protocol.background is not None:
            added = protocol.background[rows]
            others, rows = data.sequences.take(rows[added]), rows[~added]
            settings = (
                replace(settings, background=others)
                if settings.background
                else replace(settings, proteins=others)
            )
        own = data.take(rows)
        rows = rows[content_order(own.ids, own.sequences.parts, own.labels)]
        if protocol.groups is not None:
            settings = replace(settings, groups=protocol.groups[rows])
        model = train(data.take(rows), method.kernels, method.costs, settings)
        if fold is not protocol.strangers:
            outcome.local |= model.training.method == "local"
            outcome.chosen.append((str(model.kernel), model.training.C))
            outcome.ridge = max(outcome.ridge, model.training.ridge)
        answers = answer(model, data.sequences.take(fold.test), self._threshold)
        trained = np.array([self.truth.code_of[family] for family in model.data.families])
        nearest, similarity = answers.neighbours
        calls = Calls(
            fold.test,
            self.truth.known(fold.test, trained),
            self.truth.known_depths(fold.test, trained),
            trained[answers.best],
            answers.confidence,
            np.append(rows, -1)[nearest],
            similarity,
            answers.deepest,
            answers.families,
        )
        return calls, self._rankings(fold.test, answers, trained, model.data.labels.sizes)

    def _rankings(
        self, rows: Ints, answers: Answers, trained: Ints, sizes: Ints
    ) -> Iterator[Scored]:
        """For each family with members on both sides of a fold, those that can be ranked."""
        labels = self._data.labels
        place = np.full(len(labels), -1, np.int32)
        place[rows] = np.arange(len(rows))
        for number, family in enumerate(trained.tolist()):
            members = place[labels.members(family)]
            if not len(members := members[members >= 0]) or self.truth.inner[family]:
                continue
            undecided = place[self.truth.undecided(family)]
            found = answers.scores_of(number)
            kept = ~np.isin(found.queries, undecided)
            missed = np.setdiff1d(members, found.queries)
            listed = rows[np.append(found.queries[kept], missed)]
            last = np.full(len(missed), -np.inf, np.float32)
            yield Scored(
                labels.families[family],
                int(sizes[number]),
                listed,
                labels.holds(listed, np.array(family)),
                np.append(found.scores[kept], last),
                np.append(found.best_hits[kept], last),
                len(rows) - len(listed) - int((undecided >= 0).sum()),
            )

    def _pool(self, outcome: Outcome, pieces: dict[str, list[Scored]]) -> None:
        """Join each family's scores over the folds in which it has members on both sides."""
        labels, protocol = self._data.labels, self._protocol
        tested, trained = np.zeros((2, len(labels)), bool)
        for fold in protocol.folds:
            tested[fold.test] = trained[fold.train] = True
        for code, family in enumerate(labels.families):
            members = labels.members(code)
            if protocol.background is not None and protocol.background[members[0]]:
                continue
            if family in pieces:
                _, counts, *columns, unlisted = zip(*pieces.pop(family), strict=True)
                rows, positive, scores, baseline = map(np.concatenate, columns)
                if sum(unlisted) or not positive.all():
                    size = round(np.mean(counts))
                    outcome.scored.append(
                        Scored(family, size, rows, positive, scores, baseline, sum(unlisted))
                    )
                    continue
                reason = "no negative test sequences"
            elif self.truth.inner[code]:
                reason = "it stops early, and names a group of other families"
            elif not trained[members].any():
                reason = "no training sequences; its members count as unknown"
            elif len(members) == 1:
                reason = "only one member"
            elif not tested[members].any():
                reason = "no test sequences"
            else:
                reason = (
                    "its members are identical or in one group, so no fold has some on each side"
                )
            outcome.skipped[family] = reason
