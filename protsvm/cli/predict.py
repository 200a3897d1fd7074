"""The commands that use a model on new sequences."""

import shlex
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Context, Option

from protsvm.base import defaults
from protsvm.base.endings import TABLE, format_of
from protsvm.base.errors import UsageError
from protsvm.base.files import check_output, output_folder, text_output
from protsvm.cli import options as o
from protsvm.cli.console import command

if TYPE_CHECKING:
    from protsvm.annotate.calls import Row
    from protsvm.annotate.table import TableMaker
    from protsvm.io.fasta import Record
    from protsvm.reports.tables import Write

_Report = Annotated[
    Path | None, Option(metavar="FILE", help="Also write one HTML page about the whole run.")
]


def classify(
    context: Context,
    model: o.ModelFile,
    seqs: o.Seqs,
    output: o.OptionalOutput = None,
    min_confidence: o.MinConfidence = defaults.MIN_CONFIDENCE,
    unknown_prior: o.UnknownPrior = None,
    top: Annotated[
        int, Option(metavar="N", help=f"Add the N best families, up to {defaults.MAX_TOP}.")
    ] = 0,
    nearest: Annotated[
        bool, Option("--nearest", help="Name the nearest training sequence for a k-mer model too.")
    ] = False,
    counts: Annotated[
        Path | None, Option(metavar="FILE", help="Also write counts, input file by family.")
    ] = None,
    alignments: o.Alignments = None,
    report: _Report = None,
    part: o.PartOption = "1/1",
    allow_nucleotides: o.Nucleotides = False,
    threads: o.Threads = None,
    quiet: o.Quiet = False,
) -> None:
    """Say which family each sequence belongs to, if any, and how surely."""
    with command(threads, quiet) as say:
        from protsvm.annotate.calls import Threshold
        from protsvm.annotate.classify import Classifier
        from protsvm.annotate.counts import Counts
        from protsvm.annotate.engine import Annotator
        from protsvm.io.fasta import stream_all
        from protsvm.model.storage import read_model
        from protsvm.reports.tables import check_size, open_table, write_table

        threshold = Threshold(min_confidence, o.parse_prior(unknown_prior))
        for path in (output, counts or output):
            check_output(path, [model, *seqs], TABLE)
        _check_more_outputs(output, counts, alignments, report, [model, *seqs])
        records = stream_all(seqs, *o.parse_part(part), allow_nucleotides=allow_nucleotides)
        scorer = Annotator(read_model(model))
        classifier = Classifier(scorer, threshold, top, nearest or bool(alignments))
        tally = Counts(scorer.model, classifier.columns, [s for s in seqs if not Path(s).is_dir()])
        check_size(counts, 1 + len(seqs), len(tally.header))
        opener = partial(open_table, output)
        for rows in _written(classifier, records, opener, alignments, report, context):
            tally.add(rows)
        if counts:
            write_table(counts, tally.header, tally.rows())
        say(f"Assigned {tally.assigned:,} of {tally.total:,} sequences. {_prior_note(classifier)}")


def scan(
    context: Context,
    model: o.ModelFile,
    seqs: o.Seqs,
    output: o.OptionalOutput = None,
    gff3: Annotated[
        bool, Option("--gff3", help="Write GFF3. An output named .gff3 or .gff does so too.")
    ] = False,
    min_confidence: o.MinConfidence = defaults.MIN_CONFIDENCE,
    unknown_prior: o.UnknownPrior = None,
    alignments: o.Alignments = None,
    report: _Report = None,
    part: o.PartOption = "1/1",
    allow_nucleotides: o.Nucleotides = False,
    threads: o.Threads = None,
    quiet: o.Quiet = False,
) -> None:
    """Find each domain of whole proteins."""
    with command(threads, quiet) as say:
        from protsvm.annotate.calls import Threshold
        from protsvm.annotate.engine import Annotator
        from protsvm.annotate.scan import Scanner
        from protsvm.io.fasta import stream_all
        from protsvm.model.storage import read_model
        from protsvm.reports.tables import open_gff, open_table

        threshold = Threshold(min_confidence, o.parse_prior(unknown_prior))
        check_output(output, [model, *seqs])
        gff3 = format_of(output, ["gff3"] if gff3 else [*TABLE, "gff3"]) == "gff3"
        _check_more_outputs(output, None, alignments, report, [model, *seqs])
        records = stream_all(seqs, *o.parse_part(part), allow_nucleotides=allow_nucleotides)
        scanner = Scanner(Annotator(read_model(model)), threshold, bool(alignments))
        domains, bare, start = 0, 0, scanner.columns.index("start")
        opener = partial(open_gff if gff3 else open_table, output)
        for rows in _written(scanner, records, opener, alignments, report, context):
            empty = sum(row[start] is None for row in rows)
            domains, bare = domains + len(rows) - empty, bare + empty
        say(f"Found {domains:,} domains; {bare:,} proteins have none. {_prior_note(scanner)}")


def _check_more_outputs(
    output: Path | None,
    counts: Path | None,
    alignments: Path | None,
    report: Path | None,
    inputs: list[Path | str],
) -> None:
    if alignments:
        check_output(alignments, inputs, ["text"])
    if report:
        check_output(report, inputs, ["html"])
    named = [path.resolve() for path in (output, counts, alignments, report) if path]
    if len(set(named)) < len(named):
        raise UsageError("--output, --counts, --alignments and --report need different names")


def _written(
    maker: "TableMaker",
    records: Iterable["Record"],
    open_output: Callable[[list[str]], AbstractContextManager["Write"]],
    alignments: Path | None,
    report: Path | None,
    context: Context,
) -> Iterator[list["Row"]]:
    """Write the table, the alignments and the page, and yield each batch of rows."""
    with text_output(alignments) if alignments else nullcontext() as text:
        write_text = text.write if text else None
        if report:
            from protsvm.reports.run_page import reported

            given = "Command", shlex.join(["protsvm", *context.obj])
            batches = reported(maker, records, write_text, report, given)
        else:
            batches = maker.stream(records, write_text)
        first = next(batches, [])  # so that a file that is not FASTA gets no header
        with open_output(maker.columns) as write:
            for rows in chain([first], batches):
                write(rows)
                yield rows


def _prior_note(maker: "TableMaker") -> str:
    how = "Estimated" if maker.threshold.unknown_prior == "auto" else "Supposed"
    return f"{how} share of queries in no family: {maker.prior.share:.3f}."


def explain(
    model: o.ModelFile,
    seqs: o.Seqs,
    output: o.Folder,
    family: Annotated[
        str | None, Option(metavar="LABEL", help="The score to explain. [default: the best]")
    ] = None,
    pictures: Annotated[int, Option(metavar="N", min=0, help="Draw the first N queries.")] = 100,
    allow_nucleotides: o.Nucleotides = False,
    threads: o.Threads = None,
    quiet: o.Quiet = False,
) -> None:
    """Show which residues and training sequences a score rests on."""
    with command(threads, quiet):
        from protsvm.annotate.engine import Annotator
        from protsvm.io.fasta import stream_all
        from protsvm.model.storage import read_model
        from protsvm.reports.explanation import TABLES, WORDS, write_explanations

        trained = read_model(model)
        if family is not None and family not in trained.data.families:
            raise UsageError(f'{model} has no family "{family}". protsvm info lists them.')
        with output_folder(output, "explain", [*TABLES, WORDS], [model, *seqs]):
            records = list(stream_all(seqs, allow_nucleotides=allow_nucleotides))
            write_explanations(output, Annotator(trained), records, family, pictures)


def merge(
    parts: Annotated[
        list[Path], Argument(metavar="PARTS...", help="Outputs of classify or scan, in order.")
    ],
    output: o.OptionalOutput = None,
) -> None:
    """Join the outputs of classify --part or scan --part."""
    with command():
        from protsvm.reports.tables import merge_tables

        check_output(output, parts)
        merge_tables(parts, output)
