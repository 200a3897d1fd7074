"""All one-vs-rest SVMs of the superfamily task, against scikit-learn's SVC for each family."""

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from sklearn.svm import SVC

import protsvm
from benchmarks.common import THREADS, superfamily_task, timed

SPEC = "mismatch(5,1)"


def against_svc() -> str:
    task = superfamily_task()
    train, test = task[task.role == "train"], task[task.role == "test"][::10]
    labels = train.superfamily.to_numpy()
    transformer = protsvm.KernelTransformer(SPEC)
    gram, rows = transformer.fit_transform(train.sequence), transformer.transform(test.sequence)
    ours, model = timed(lambda: protsvm.OneVsRestSVM(C=10).fit(gram, labels), 3)

    def one(family: str) -> SVC:
        return SVC(kernel="precomputed", C=10).fit(gram, labels == family)

    with ThreadPoolExecutor(THREADS) as pool:  # libsvm lets go of the GIL
        theirs, svms = timed(lambda: list(pool.map(one, model.classes_)))
    expected = np.column_stack([machine.decision_function(rows) for machine in svms])
    gap = np.abs(model.decision_function(rows) - expected).max()
    return (
        f"{SPEC}, {len(svms)} families: SVC {theirs:.1f} s; protsvm {ours:.2f} s, "
        f"{theirs / ours:.1f} times faster; decision values differ by at most {gap:.1e}"
    )


def run() -> Iterator[str]:
    with protsvm.use_threads(THREADS):
        yield against_svc()
