"""HMMER and DIAMOND, as whole processes on the benchmarks' cores.

HMMER runs through pyhmmer, which gives each core a query of its own. On these small databases that
is quicker than the programs' own threads.
"""

import sys
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

import pyhmmer
from pyhmmer import easel, plan7

if TYPE_CHECKING:  # a search must not pay for what only its caller needs
    import pandas as pd

THREADS = 2
AMINO = easel.Alphabet.amino()
HIT_COLUMNS = ["id", "target", "evalue", "bits"]


def profile_of(name: str, sequences: Iterable[str]) -> plan7.HMM:
    """hmmbuild's, of FAMSA's alignment, both at their defaults."""
    import pyfamsa

    rows = [pyfamsa.Sequence(b"%d" % i, text.encode()) for i, text in enumerate(sequences)]
    rows = pyfamsa.Aligner(threads=THREADS).align(rows) if len(rows) > 1 else rows
    named = [easel.TextSequence(name=r.id.decode(), sequence=r.sequence.decode()) for r in rows]
    msa = easel.TextMSA(name=name, sequences=named).digitize(AMINO)
    return plan7.Builder(AMINO).build_msa(msa, plan7.Background(AMINO))[0]


def write_profiles(train: "pd.DataFrame", path: Path) -> Path:
    """One for each label, unless the file is there."""
    if not path.exists():
        with open(path.with_suffix(".part"), "wb") as file:
            for label, members in train.groupby("label"):
                profile_of(str(label), members.sequence).write(file)
        path.with_suffix(".part").rename(path)
    return path


def hmmer_words(tool: str, targets: Path, queries: Path, out: Path, *flags: str) -> list[object]:
    """The command of phmmer or hmmsearch. It writes ``HIT_COLUMNS``. The one flag is --max."""
    return [sys.executable, __file__, tool, targets, queries, out, *flags]


def diamond_words(index: Path, queries: Path, out: Path, *flags: str) -> list[object]:
    """The same for DIAMOND."""
    words = ["diamond", "blastp", "-d", index, "-q", queries, "-o", out, "-p", THREADS, "--quiet"]
    return [*words, "--outfmt", 6, "qseqid", "sseqid", "evalue", "bitscore", *flags]


def hits_in(path: Path) -> "pd.DataFrame":
    """The best first."""
    import pandas as pd

    hits = pd.read_csv(path, sep="\t", names=HIT_COLUMNS, dtype={"id": str, "target": str})
    return hits.sort_values(["evalue", "bits"], ascending=[True, False], kind="stable")


def _digital(path: str) -> easel.DigitalSequenceBlock:
    with easel.SequenceFile(path, digital=True, alphabet=AMINO) as file:
        return file.read_block()


def _search(tool: str, targets: str, queries: str, out: str, *flags: str) -> None:
    options = {"F1": 1, "F2": 1, "F3": 1, "bias_filter": False} if "--max" in flags else {}
    with open(out, "w") as file:
        if tool == "phmmer":
            for hits in pyhmmer.phmmer(_digital(queries), _digital(targets), cpus=THREADS):
                for hit in hits.reported:
                    print(hits.query.name, hit.name, hit.evalue, hit.score, sep="\t", file=file)
            return
        for hits in pyhmmer.hmmsearch(
            plan7.HMMFile(targets), _digital(queries), cpus=THREADS, **options
        ):
            for hit in hits.reported:
                print(hit.name, hits.query.name, hit.evalue, hit.score, sep="\t", file=file)


if __name__ == "__main__":
    _search(*sys.argv[1:])
