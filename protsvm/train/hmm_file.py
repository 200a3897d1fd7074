"""A model's families as a file of HMMER's profiles."""

from collections import Counter
from pathlib import Path
from typing import BinaryIO, cast

import numpy as np

from protsvm.base.files import atomic
from protsvm.base.runtime import tracked_map
from protsvm.hits.clusters import find_clusters
from protsvm.hits.graph import Edges
from protsvm.model.trained import Model
from protsvm.regions.cores import Cores
from protsvm.train.profiles import aligned_groups, hmm_of


def write_hmms(model: Model, path: Path) -> None:
    """Every family has at least one. Its name is the label as one word, with a number if needed."""
    data = model.data
    if targets := model.targets:
        clusters, cores = targets.clusters, targets.cores
        links = targets.library.significant(Edges.from_arrays(model.graph, len(cores)))
    else:
        clusters = find_clusters(data.sequences, data.labels.set_numbers)
        cores = Cores.whole(data, clusters.representatives)
        links = np.zeros(0, np.int32), np.zeros(0, np.int32)
    found = aligned_groups(data, clusters, cores, links, range(len(data.families)), every=True)
    groups, names = [group for own in found for group in own], Counter[str]()
    built = tracked_map(
        lambda group: hmm_of(group.rows, calibrated=True), groups, "Making profiles"
    )
    with atomic(path, "wb") as file:
        for group, hmm in zip(groups, built, strict=True):
            if hmm is None:
                hmm = hmm_of([group.rows[0].replace("-", "")], calibrated=True)
                assert hmm is not None
            label = data.families[group.family]
            names[word := "_".join(label.split())] += 1
            hmm.name = word + f".{names[word]}" * (names[word] > 1)
            hmm.description = " ".join(data.descriptions.get(label, label).split())
            hmm.command_line = hmm.creation_time = None
            hmm.write(cast(BinaryIO, file))
