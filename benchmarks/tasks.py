"""The tasks that accuracy is measured on, and how calls on them are judged."""

import hashlib
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

import protsvm
from benchmarks.common import RESULTS, Cost, cli, data, labelled, public, write_fasta
from protsvm.evaluation import metrics
from protsvm.io.scop import at_level, scop_codes

PROTEOME = "ecoli/UP000000625_83333.fasta"
UNKNOWN = ("unknown", "novel", "none")
"""The roles of the queries that have no label of the training set."""


class Task(NamedTuple):
    """Each table has the columns id, label, role and sequence."""

    name: str
    train: pd.DataFrame
    queries: pd.DataFrame
    separator: str | None = None
    hierarchy: str | None = None

    def training_words(self) -> list[object]:
        """The arguments of ``protsvm train``, whose files this writes."""
        options = {"--label-separator": self.separator, "--hierarchy": self.hierarchy}
        given = [word for pair in options.items() if pair[1] for word in pair]
        return [*labelled(self.name, self.train), *given]

    def query_file(self) -> Path:
        return write_fasta(f"{self.name}-queries.fa", self.queries.sequence, self.queries.id)

    @property
    def model_file(self) -> Path:
        return RESULTS / f"{self.name}.protsvm"

    def model(self) -> Path:
        """``model_file``, trained with the defaults unless it is there."""
        if not self.model_file.exists():
            cli("train", *self.training_words(), "-o", self.model_file)
        return self.model_file

    def trained(self, **options: object) -> "protsvm.ProteinClassifier":
        records = [protsvm.Record(row.id, row.sequence) for row in self.train.itertuples()]
        options = {"label_separator": self.separator, "hierarchy": self.hierarchy} | options
        return protsvm.ProteinClassifier(**options).fit(records, self.train.label.tolist())

    def right(self, called: pd.Series) -> np.ndarray:
        """Whether each query has the label that it is called."""
        pairs = zip(called, self.queries.label, strict=True)
        return self.known & [name in str(truth).split(";") for name, truth in pairs]

    @property
    def known(self) -> np.ndarray:
        return ~self.queries.role.isin(UNKNOWN).to_numpy()

    def ranked(self, called: pd.Series, merit: pd.Series) -> str:
        """Top-1 for each role, and the recall at 1% error."""
        right, roles = self.right(called), self.queries.role.to_numpy()
        tops = ", ".join(
            f"{r} {right[roles == r].mean():.4f}" for r in np.unique(roles[self.known])
        )
        ones = np.ones(len(right))
        recall = metrics.recall_at_error(right, self.known, merit.to_numpy(float), ones)
        return f"top-1 {tops}; recall at 1% error {recall:.4f}"

    def by_best_hit(self, hits: pd.DataFrame) -> str:
        """The same for a peer's hits, the best first, with sequences or with families."""
        best = hits.drop_duplicates("id").set_index("id").reindex(self.queries.id)
        labels = best.target.map(self.train.drop_duplicates("id").set_index("id").label)
        called = labels.fillna(best.target).fillna("").str.split(";").str[0]
        return self.ranked(called, -best.evalue.fillna(1e9))

    def called(self, calls: pd.DataFrame) -> str:
        """The calls of ``classify`` at its threshold, and their calibration."""
        right, assigned = self.right(calls.best_family), (calls.status == "assigned").to_numpy()
        confidence = calls.confidence.fillna(0).to_numpy(float)
        error = metrics.calibration(right, confidence, np.ones(len(right)))[0]
        return (
            f"{np.sum(right & assigned):,} right calls and {np.sum(~right & assigned):,} wrong, "
            f"calibration error {error:.3f}"
        )


def calls_of(command: str, model: Path, queries: Path, *flags: object) -> tuple[Cost, pd.DataFrame]:
    """Run ``classify`` or ``scan``."""
    cost = cli(command, model, queries, *flags, "-o", RESULTS / "calls.tsv")
    texts = dict.fromkeys(("id", "family", "best_family", "families", "deepest", "changed"), str)
    calls = pd.read_csv(RESULTS / "calls.tsv", sep="\t", dtype=texts, low_memory=False)
    return cost, calls.fillna({name: "" for name in texts if name in calls} | {"confidence": 0})


def _table(labels: str, fasta: Path, role: str | None = None) -> pd.DataFrame:
    table = pd.read_csv(data(labels), sep="\t", na_filter=False)
    table.columns = ["id", "label", "role"][: table.shape[1]]
    sequences = {r.id.partition("|")[0]: r.sequence for r in protsvm.read_fasta(fasta)}
    return table.assign(sequence=table.id.map(sequences), **({"role": role} if role else {}))


@cache
def task(name: str) -> Task:
    """superfamily, family, fold, all-folds, gpcr, amr, pfam, enzyme."""
    if name in ("pfam", "enzyme"):
        train = _table(f"{name}-task/train.tsv.xz", data(f"{name}-task/train.fa.xz"), "train")
        queries = _table(f"{name}-task/queries.tsv", data(f"{name}-task/queries.fa"))
        return Task(name, train, queries, *((";", ".") if name == "enzyme" else ()))
    if "fold" in name:
        table = _folds(*((4, 6) if name == "fold" else (2, 8)), every=name == "all-folds")
    elif name == "gpcr":
        table = _table("gpcr/split.tsv", data("gpcr/gpcr.fa"))
    else:
        fasta = data("amr-task/AMRProt.fa.xz") if name == "amr" else public("scope-2.06")[0]
        table = _table(f"{name}-task/split.tsv", fasta)
    queries = table[table.role != "train"].reset_index(drop=True)
    return Task(
        name, table[table.role == "train"], queries, None, "." if name == "family" else None
    )


def _folds(period: int, most: int, every: bool) -> pd.DataFrame:
    """SCOPe's folds. Each superfamily gives its first ``most`` domains, by SHA-256.

    Of a fold's superfamilies, one in ``period`` is tested. The smaller folds are trained on too
    with ``every``. Without it, 300 of those with one superfamily give an unknown query each.
    """

    def hashed(names: pd.Series) -> pd.Series:
        return names.map(lambda name: hashlib.sha256(name.encode()).hexdigest())

    records = protsvm.read_fasta(public("scope-2.06")[0])
    table = pd.DataFrame([(r.id, r.sequence) for r in records], columns=["id", "sequence"])
    for column, level in (("label", "fold"), ("group", "superfamily")):
        table[column] = [at_level(code, level) for code in scop_codes(records)]
    table = table.sort_values(["group", "id"], key=hashed).groupby("group").head(most)
    groups = table.groupby("label").group
    count, place = groups.transform("nunique"), groups.transform(lambda own: own.factorize()[0])
    table["role"] = np.where(place % period == period - 1, "test", "train")
    if every:
        return table
    unknown = table[count == 1].groupby("label").head(1)[:300].assign(role="unknown")
    return pd.concat([table[count >= period], unknown], ignore_index=True)
