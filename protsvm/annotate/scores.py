"""Every family's decision value, for those who ask for a whole table."""

import numpy as np

from protsvm.annotate.engine import Annotator, ranked
from protsvm.annotate.terms import Terms
from protsvm.base.arrays import Floats, spans
from protsvm.base.runtime import tracked_map
from protsvm.io.encoded import Sequences


def decision_values(annotator: Annotator, queries: Sequences) -> Floats:
    """Each family's in its best region or, if it is no candidate, in the query's best."""
    model = annotator.model
    size = max(len(model.target_labels), len(model.data))
    stages = [
        (each.svms.biases, *each.svms.by_column(size)) for each in (model, model.language) if each
    ]

    def table(batch: Sequences) -> Floats:
        terms, found = Terms(), np.empty((len(batch), len(model.svms)))
        evidence = annotator.evidence(batch, terms)
        order = ranked(model, evidence).best(evidence["protein"], model.prior, len(evidence))
        first = evidence[order[np.unique(evidence["protein"][order], return_index=True)[1]]]
        for row, (search, asked) in zip(found, first[["search", "asked"]].tolist(), strict=True):
            (points, values), (biases, starts, families, weights) = (
                terms.rows[search],
                stages[asked],
            )
            entries, bounds = spans(starts, points)
            row[:] = biases + np.bincount(
                families[entries], weights[entries] * values.repeat(np.diff(bounds)), len(row)
            )
        last = evidence[order[::-1]]
        found[last["protein"], last["family"]] = last["score"]
        return found

    def whole(batch: Sequences) -> Floats:
        assert model.index is not None
        return model.svms.decide(
            model.index.compare(batch, np.float32, model.kernel.normalizable).values
        )

    parts = tracked_map(table if model.targets else whole, list(queries.batches(64)), "Scoring")
    return np.concatenate([np.zeros((0, len(model.svms))), *parts])
