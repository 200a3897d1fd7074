"""The prior of a run: the model's own, the user's, or one estimated from the queries."""

import json
import random
import tempfile
from collections.abc import Iterable, Iterator
from typing import IO

import numpy as np

from protsvm.annotate.calls import AUTO, Threshold
from protsvm.annotate.engine import Annotator, ranked
from protsvm.io.encoded import Sequences
from protsvm.io.fasta import Record
from protsvm.model.trained import Model
from protsvm.score.prior import Prior, estimate_prior

_SAMPLE = 5000


def fixed_prior(model: Model, threshold: Threshold) -> Prior:
    """The prior that is known before the queries are seen."""
    share = threshold.unknown_prior
    return model.prior if share is None or isinstance(share, str) else Prior.of_share(share)


def settle_prior(
    annotator: Annotator, threshold: Threshold, records: Iterable[Record]
) -> tuple[Prior, Iterable[Record]]:
    """The prior, and the records again.

    An estimate is made from a random sample of them, while all wait in a temporary file.
    """
    model = annotator.model
    prior = fixed_prior(model, threshold)
    if threshold.unknown_prior != AUTO:
        return prior, records
    waiting = tempfile.TemporaryFile("w+", encoding="ascii")  # noqa: SIM115
    sample: list[Record] = []
    chance = random.Random(0)
    for count, record in enumerate(records):
        cells = record.id, record.sequence, record.description, record.source, record.fault
        print(json.dumps(cells), file=waiting)
        if count < _SAMPLE:
            sample.append(record)
        elif (place := chance.randrange(count + 1)) < _SAMPLE:
            sample[place] = record
    queries = Sequences.from_clean(record.sequence for record in sample)
    queries = queries.take(np.flatnonzero(queries.longest_runs() >= model.kernel.min_length))
    if len(queries):
        ranking = ranked(model, annotator.all_evidence(queries))
        _, unrelated, novel = -ranking.logits[
            ranking.best(ranking.evidence["protein"], prior), :3
        ].T
        prior = estimate_prior(unrelated, novel, prior)
    return prior, _read_back(waiting)


def _read_back(file: IO[str]) -> Iterator[Record]:
    with file:
        file.seek(0)
        yield from (Record(*json.loads(line)) for line in file)
