"""Data, files and clocks for the benchmarks."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterable
from contextlib import nullcontext
from pathlib import Path
from typing import NamedTuple, TypeVar

import pandas as pd

from protsvm.io.datasets import DATASETS, fetch

ROOT = Path(__file__).parent.parent
RESULTS = ROOT / "results" / "benchmarks"
IMAGES = ROOT / "docs" / "images"
THREADS = 2
PROTSVM = [sys.executable, "-m", "protsvm"]

_T = TypeVar("_T")


class Cost(NamedTuple):
    """What a whole process took."""

    seconds: float
    cpu_seconds: float
    megabytes: float

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s, {self.cpu_seconds:.1f} CPU s, {self.megabytes:,.0f} MB"


def data(name: str) -> Path:
    """A path under PROTSVM_DATA."""
    if "PROTSVM_DATA" not in os.environ:
        sys.exit("set PROTSVM_DATA to the folder of benchmark data")
    return Path(os.environ["PROTSVM_DATA"], name)


def public(name: str) -> list[Path]:
    """The files of a public set, its FASTA file first."""
    return [fetch(name) / file for file in DATASETS[name].files]


def write_fasta(name: str, sequences: Iterable[str], ids: Iterable[str] | None = None) -> Path:
    """Write a file among the results. The ids are by default numbers."""
    pairs = enumerate(sequences) if ids is None else zip(ids, sequences, strict=True)
    with open(RESULTS / name, "w") as file:
        file.writelines(f">{header}\n{sequence}\n" for header, sequence in pairs)
    return RESULTS / name


def labelled(name: str, rows: pd.DataFrame) -> list[object]:
    """The arguments that give a command these sequences and their labels."""
    rows[["id", "label"]].to_csv(RESULTS / f"{name}.tsv", sep="\t", index=False)
    return [write_fasta(f"{name}.fa", rows.sequence, rows.id), "--labels", RESULTS / f"{name}.tsv"]


def timed(function: Callable[[], _T], repeats: int = 1) -> tuple[float, _T]:
    """The median time of a call, and its result."""
    times = []
    for _ in range(repeats):
        result = None  # lets go of the last one
        started = time.perf_counter()
        result = function()
        times.append(time.perf_counter() - started)
    return sorted(times)[repeats // 2], result


def measure(*command: object, log: Path | None = None) -> Cost:
    """Run a process. Its messages go to the log, if there is one."""
    script, out = ROOT / "workflows/benchmark/scripts/measure.py", RESULTS / "cost.json"
    words = [sys.executable, script, out, *map(str, command)]
    with log.open("w") if log else nullcontext() as messages:
        if subprocess.call(words, stdout=subprocess.DEVNULL, stderr=messages):
            sys.exit(f"failed: {' '.join(words[3:])}\n{log.read_text() if log else ''}")
    return Cost(**json.loads(out.read_text()))


def cli(*arguments: object) -> Cost:
    """Run a command of protsvm on the benchmarks' cores."""
    return measure(*PROTSVM, *arguments, "--threads", THREADS, "--quiet")
