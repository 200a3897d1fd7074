"""The folder that ``explain`` writes."""

import re
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

from protsvm.annotate.calls import Threshold
from protsvm.annotate.classify import Classifier
from protsvm.annotate.columns import label_column_names
from protsvm.annotate.engine import Annotator
from protsvm.annotate.explain import Explainer, Explanation, Supporter
from protsvm.base.files import atomic
from protsvm.base.runtime import task, warn
from protsvm.io.encoded import Sequences
from protsvm.io.fasta import Record
from protsvm.reports import plots
from protsvm.reports.tables import open_table, write_table

TABLES = {
    "summary.tsv": ("id", "status", "family", "confidence", "score", "bias", "picture"),
    "contributions.tsv": ("id", "family", "position", "residue", "contribution"),
    "supporters.tsv": ("id", "family", *Supporter._fields),
}
WORDS = "kmers.tsv"

_TOP_WORDS = 20


def write_explanations(
    folder: Path, annotator: Annotator, records: Sequence[Record], family: str | None, pictures: int
) -> None:
    """Explain each record's score for ``family``, or else for its best family."""
    explainer, families = Explainer(annotator), annotator.model.data.families
    classifier = Classifier(annotator, Threshold())
    rows = (row for batch in classifier.stream(records) for row in batch)
    calls = [dict(zip(classifier.columns, row, strict=True)) for row in rows]
    added = [*label_column_names(annotator.model), "changed", "deciding"]
    if len(records) > pictures > 0:
        warn(f"drawing {pictures:,} of {len(records):,} queries. Raise --pictures for more.")
    with ExitStack() as stack:
        summary, residues, supporters = (
            stack.enter_context(
                open_table(folder / name, (*columns, *added * (name == "summary.tsv")))
            )
            for name, columns in TABLES.items()
        )
        advance = stack.enter_context(task("Explaining", len(records)))
        for number, (record, call) in enumerate(zip(records, calls, strict=True), 1):
            advance(1)
            status, confidence, best = call["status"], call["confidence"], call["best_family"]
            if best is None:
                summary([[record.id, status, *[None] * (5 + len(added))]])
                continue
            name = family or best
            if name != best:
                status, confidence, call["changed"] = "unassigned", None, None
            found = explainer.explain(Sequences.from_clean([record.sequence]), families.index(name))
            picture, call["deciding"] = None, found.deciding
            if number <= pictures:
                picture = f"{number:04}-{re.sub(r'[^A-Za-z0-9_-]', '_', record.id)[:60]}.png"
                _draw(folder / picture, record, name, found)
            cells = name, confidence, found.score, found.bias, picture
            summary([[record.id, status, *cells, *map(call.get, added)]])
            pairs = enumerate(zip(record.sequence, found.residues.tolist(), strict=True), 1)
            residues([record.id, name, position, *pair] for position, pair in pairs)
            supporters([record.id, name, *each] for each in found.supporters)
        if words := list(explainer.top_words(_TOP_WORDS)):
            write_table(folder / WORDS, ("family", "kmer", "weight", "members"), words)


def _draw(path: Path, record: Record, family: str, found: Explanation) -> None:
    aligned = bool(found.supporters) and not found.by_window
    figure = Figure((9, 5 if aligned else 2.8), layout="constrained")
    top, *lower = figure.subplots(1 + aligned, sharex=True, squeeze=False)[:, 0]
    table = pd.DataFrame({"residue": list(record.sequence), "contribution": found.residues})
    title = (
        f"{record.id} as {family}: score {found.score:.2f}, of which the bias is {found.bias:.2f}"
    )
    title += f"\nDeciding residues: {found.deciding}" if found.deciding else ""
    plots.contributions(table, title, ax=top)
    for ax in lower:
        top.set_xlabel("")
        plots.alignments(found.supporters, ax)
    with atomic(path, "wb") as file:
        file.write(plots.render(top, "png"))
