"""The prior of a run: the model's own, the user's, or one estimated from the queries."""

import json
import random
import tempfile
from collections.abc import Iterable, Iterator
from typing import IO

from protsvm.annotate.calls import AUTO, Batch, Threshold
from protsvm.annotate.scorer import Scorer
from protsvm.io.fasta import Record
from protsvm.score.prior import Prior, estimate_prior

_SAMPLE = 5000


def fixed_prior(scorer: Scorer, threshold: Threshold) -> Prior:
    """The prior that is known before the queries are seen."""
    share = threshold.unknown_prior
    return scorer.model.prior if share is None or isinstance(share, str) else Prior.of_share(share)


def settle_prior(
    scorer: Scorer, threshold: Threshold, records: Iterable[Record]
) -> tuple[Prior, Iterable[Record]]:
    """The prior, and the records again.

    An estimate is made from a random sample of them, while all wait in a temporary file.
    """
    prior = fixed_prior(scorer, threshold)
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
    queries = Batch.of(sample, scorer.model.kernel.min_length).sequences
    if len(queries):
        ranking = scorer.score_all(queries).ranking
        prior = estimate_prior(ranking.unrelated, ranking.novel, prior)
    return prior, _read_back(waiting)


def _read_back(file: IO[str]) -> Iterator[Record]:
    with file:
        file.seek(0)
        yield from (Record(*json.loads(line)) for line in file)
