"""The commands that use a model on new sequences."""

import shlex
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Context, Option

from protsvm.base import defaults
from protsvm.base.endings import TABLE, format_of
from protsvm.base.errors import UsageError
from protsvm.base.files import check_output, checksum, output_folder
from protsvm.base.version import VERSION
from protsvm.cli import options as o
from protsvm.cli.console import command
from protsvm.cli.folders import open_folder

if TYPE_CHECKING:
    from protsvm.annotate.calls import Row, Threshold
    from protsvm.annotate.table import TableMaker
    from protsvm.io.dna import Reading
    from protsvm.reports.outputs import Outputs

_Inputs = Annotated[
    list[str],
    Argument(
        metavar="INPUT...",
        help="Proteins, genes or contigs in FASTA; GenBank, EMBL or GFF3; an alignment or a table; "
        "a folder or an archive of those; - for stdin.",
        callback=open_folder,
        is_eager=True,
    ),
]
_Report = Annotated[
    Path | None, Option(metavar="FILE", help="Also write one HTML page about the whole run.")
]
_Gff3 = Annotated[
    bool, Option("--gff3", help="Write GFF3. An output named .gff3 or .gff does so too.")
]
_Metagenome = Annotated[
    bool,
    Option("--metagenome", help="The contigs are of many organisms. Call genes on each alone."),
]
_GeneticCode = Annotated[
    int | None,
    Option(metavar="N", help="NCBI's table, for DNA that states none. [default: 11]"),
]
_Proteins = Annotated[
    Path | None, Option(metavar="FILE", help="Also write the proteins, as FASTA.")
]
_Part = Annotated[
    str | None, Option("--part", metavar="I/N", help="Do part I of N, for protsvm merge.")
]


def classify(
    context: Context,
    model: o.ModelFile,
    seqs: _Inputs,
    output: o.OptionalOutput = None,
    gff3: _Gff3 = False,
    min_confidence: o.MinConfidence = defaults.MIN_CONFIDENCE,
    unknown_prior: o.UnknownPrior = None,
    top: Annotated[
        int, Option(metavar="N", help=f"Add the N best families, up to {defaults.MAX_TOP}.")
    ] = 0,
    nearest: Annotated[
        bool, Option("--nearest", help="Name the nearest training sequence for a k-mer model too.")
    ] = False,
    counts: Annotated[
        Path | None, Option(metavar="FILE", help="Also write counts of genes, input by family.")
    ] = None,
    alignments: o.Alignments = None,
    report: _Report = None,
    proteins: _Proteins = None,
    metagenome: _Metagenome = False,
    genetic_code: _GeneticCode = None,
    part: _Part = None,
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
        from protsvm.io.dna import Reading
        from protsvm.reports.outputs import Outputs
        from protsvm.reports.tables import check_size, write_table
        from protsvm.train.migration import open_model

        threshold = Threshold(min_confidence, o.parse_prior(unknown_prior))
        reading = Reading(allow_nucleotides, metagenome, genetic_code)
        outputs = Outputs(alignments, report, proteins, counts)
        run = _Run(context, model, seqs, output, gff3, outputs, threshold, reading, part)
        trained = open_model(model)
        maker = run.placed(
            Classifier(Annotator(trained), threshold, top, nearest or bool(alignments))
        )
        tally = Counts(trained.data.labels, maker.columns, run.queries.sources)
        check_size(counts, 1 + len(run.queries.sources), len(tally.header))
        for rows in run.written(maker, whole=True):
            tally.add(rows)
        if counts:
            write_table(counts, tally.header, tally.rows())
        say(run.summary(maker, f"Assigned {tally.assigned:,} of {tally.total:,} sequences."))


def scan(
    context: Context,
    model: o.ModelFile,
    seqs: _Inputs,
    output: o.OptionalOutput = None,
    gff3: _Gff3 = False,
    min_confidence: o.MinConfidence = defaults.MIN_CONFIDENCE,
    unknown_prior: o.UnknownPrior = None,
    alignments: o.Alignments = None,
    report: _Report = None,
    proteins: _Proteins = None,
    metagenome: _Metagenome = False,
    genetic_code: _GeneticCode = None,
    part: _Part = None,
    allow_nucleotides: o.Nucleotides = False,
    threads: o.Threads = None,
    quiet: o.Quiet = False,
) -> None:
    """Find each domain of whole proteins."""
    with command(threads, quiet) as say:
        from protsvm.annotate.calls import Threshold
        from protsvm.annotate.engine import Annotator
        from protsvm.annotate.scan import Scanner
        from protsvm.io.dna import Reading
        from protsvm.reports.outputs import Outputs
        from protsvm.train.migration import open_model

        threshold = Threshold(min_confidence, o.parse_prior(unknown_prior))
        reading = Reading(allow_nucleotides, metagenome, genetic_code)
        outputs = Outputs(alignments, report, proteins)
        run = _Run(context, model, seqs, output, gff3, outputs, threshold, reading, part)
        maker = run.placed(Scanner(Annotator(open_model(model)), threshold, bool(alignments)))
        domains, bare, start = 0, 0, maker.columns.index("start")
        for rows in run.written(maker, whole=False):
            empty = sum(row[start] is None for row in rows)
            domains, bare = domains + len(rows) - empty, bare + empty
        say(run.summary(maker, f"Found {domains:,} domains; {bare:,} proteins have none."))


class _Run:
    """What ``classify`` and ``scan`` read and write. All of it is checked before any work."""

    def __init__(
        self,
        context: Context,
        model: Path,
        seqs: list[str],
        output: Path | None,
        gff3: bool,
        outputs: "Outputs",
        threshold: "Threshold",
        reading: "Reading",
        part: str | None,
    ) -> None:
        from protsvm.io.queries import Queries

        self._context, self._model, self._output, self._outputs = context, model, output, outputs
        self._threshold, self._reading = threshold, reading
        self._part = o.parse_part(part) if part else None
        if self._part and self._part.total > 1 and threshold.unknown_prior == "auto":
            raise UsageError(
                "with --unknown-prior auto, each part would have a prior of its own. Give every "
                "part the share that a run on a sample estimates."
            )
        self._check([model, *seqs])
        self._is_gff = format_of(output, ["gff3"] if gff3 else [*TABLE, "gff3"]) == "gff3"
        self.queries = Queries(seqs, reading, *self._part or ())
        self._check(self.queries.files)

    def placed(self, maker: "TableMaker") -> "TableMaker":
        """``maker``, with the columns for genes that these inputs need."""
        from protsvm.annotate.places import placed

        return placed(maker, self.queries.has_places, self.queries.has_loci, self._is_gff)

    def written(self, maker: "TableMaker", whole: bool) -> Iterator[list["Row"]]:
        """Write every output but the counts, and yield each batch of rows."""
        from protsvm.reports.gff import open_gff
        from protsvm.reports.parts import Part
        from protsvm.reports.tables import open_table

        part = None
        if self._part:
            facts = VERSION, checksum(self._model), self._threshold, maker.columns
            part = Part.of(*self._part, facts, self.queries.identity())
        opener = partial(open_gff, whole=whole) if self._is_gff else open_table
        table = opener(self._output, maker.columns, part)
        given = "Command", shlex.join(["protsvm", *self._context.obj])
        return self._outputs.written(maker, self.queries, table, given)

    def summary(self, maker: "TableMaker", outcome: str) -> str:
        """What became of the genes, the ``outcome``, and the prior."""
        tally = self._reading.tally
        notes = {
            "contigs": f"Called {tally['called']:,} genes on {tally['contigs']:,} contigs. ",
            "translated": f"Translated {tally['translated']:,} genes. ",
            "pseudogenes": f"Left out {tally['pseudogenes']:,} pseudogenes. ",
        }
        how = "Estimated" if self._threshold.unknown_prior == "auto" else "Supposed"
        before = "".join(note for key, note in notes.items() if tally[key])
        return f"{before}{outcome} {how} share of queries in no family: {maker.prior.share:.3f}."

    def _check(self, inputs: Sequence[Path | str]) -> None:
        check_output(self._output, inputs)
        self._outputs.check(inputs, self._output)


def explain(
    model: o.ModelFile,
    seqs: _Inputs,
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
        from protsvm.reports.explanation import TABLES, WORDS, write_explanations
        from protsvm.train.migration import open_model

        trained = open_model(model)
        if family is not None and family not in trained.data.families:
            raise UsageError(f'{model} has no family "{family}". protsvm info lists them.')
        with output_folder(output, "explain", [*TABLES, WORDS], [model, *seqs]):
            records = list(stream_all(seqs, allow_nucleotides=allow_nucleotides))
            write_explanations(output, Annotator(trained), records, family, pictures)


def merge(
    parts: Annotated[
        list[Path], Argument(metavar="PARTS...", help="The outputs of all the parts of one run.")
    ],
    output: o.OptionalOutput = None,
) -> None:
    """Join the outputs of classify --part or scan --part."""
    with command():
        from protsvm.reports.parts import merge_parts

        check_output(output, parts)
        merge_parts(parts, output)
