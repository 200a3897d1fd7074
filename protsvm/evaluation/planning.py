"""How each method is trained: locally, or on matrices that all the splits share."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from protsvm.base.errors import UsageError
from protsvm.base.machine import require_memory
from protsvm.evaluation.outcome import Method
from protsvm.evaluation.setup import Study
from protsvm.gram.tiles import memoise
from protsvm.train.plan import Size, choose_plan
from protsvm.train.settings import Settings
from protsvm.train.training_set import TrainingSet


def prepare(study: Study, methods: Sequence[Method], settings: Settings) -> list[Settings]:
    """The settings of each method. The matrices are computed, and given to the kernels.

    A fold is trained locally if ``train`` would so train the whole set, which is a little larger.
    """
    kernels = list({id(each): each for method in methods for each in method.kernels}.values())
    local: set[int] = set()
    if study.protocol.tasks is not None:
        if settings.method == "local":
            raise UsageError(
                "--splits and --remote-homology use the exact kernel, and not --method local"
            )
    elif settings.method != "auto" or any(kernel.centred for kernel in kernels):
        rows = np.unique(np.concatenate([fold.train for fold in study.protocol.folds]))
        size = Size.of(TrainingSet.of(study.data.take(rows[rows < len(study.labelled)])))
        local = {
            id(kernel)
            for kernel in kernels
            if choose_plan(kernel.simplified(), size, settings.method, None).method == "local"
        }
    whole = [kernel for kernel in kernels if id(kernel) not in local]
    if whole:
        tables = {base.table_name() for each in whole for base in each.bases() if not base.memo}
        require_memory(
            4 * len(study.labelled) ** 2 * (len(tables) + 1),
            f"evaluating {len(study.labelled):,} sequences",
            "Evaluate a sample of them, or the kernel alignment() with --method local.",
        )
        memoise(whole, study.labelled)
    return [
        replace(settings, method="local") if set(map(id, method.kernels)) <= local else settings
        for method in methods
    ]
