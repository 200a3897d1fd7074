"""``evaluate``."""

import shlex
from contextlib import ExitStack
from functools import partial
from pathlib import Path
from typing import Annotated

from typer import Context, Option

from protsvm.base import defaults
from protsvm.base.errors import UsageError
from protsvm.base.files import output_folder
from protsvm.cli import options as o
from protsvm.cli.console import command


def evaluate(
    context: Context,
    seqs: o.Seqs,
    output: o.Folder,
    labels: o.Labels = None,
    label_column: o.LabelColumn = None,
    labels_from_files: o.FromFiles = False,
    label_pattern: o.LabelPattern = None,
    label_separator: o.LabelSeparator = None,
    hierarchy: o.Hierarchy = None,
    level: o.Level = None,
    scop_cla: o.ScopCla = None,
    scop_des: o.ScopDes = None,
    label_names: o.LabelNames = None,
    label_parents: o.LabelParents = None,
    kernel: Annotated[
        list[str] | None,
        Option(metavar="SPEC", help=f"Repeat it to compare kernels. [default: {defaults.KERNEL}]"),
    ] = None,
    gram: Annotated[
        list[Path] | None,
        Option(metavar="FILE", help="Add a matrix computed elsewhere: .npy, or TSV with ids."),
    ] = None,
    tune_kernel: Annotated[
        bool, Option("--tune-kernel", help="Also let each training set choose among the kernels.")
    ] = False,
    costs: o.Costs = None,
    balanced: o.Balanced = False,
    sensitive: o.Sensitive = False,
    background: o.Background = None,
    method: o.Method = o.GramMethod.AUTO,
    folds: Annotated[
        int | None, Option(metavar="N", help=f"Folds to make. [default: {defaults.FOLDS}]")
    ] = None,
    groups: o.Groups = None,
    cluster: Annotated[
        float | None,
        Option(metavar="T", help="Keep sequences with a similarity of T or more in one fold."),
    ] = None,
    remote_homology: Annotated[
        bool, Option("--remote-homology", help="Hold out each SCOP family from its superfamily.")
    ] = False,
    splits: Annotated[
        Path | None, Option(metavar="TABLE", help="Use a Liao & Noble membership table.")
    ] = None,
    test: Annotated[
        list[str] | None, Option(metavar="SEQS", help="Train on all of SEQS, and test on this.")
    ] = None,
    seed: Annotated[int, Option(metavar="N", min=0, help="For the splits.")] = 0,
    min_confidence: o.MinConfidence = defaults.MIN_CONFIDENCE,
    unknown_prior: Annotated[
        float,
        Option(metavar="P", help="The share of queries in no family, for which to give advice."),
    ] = defaults.UNKNOWN_PRIOR,
    tiles: o.Tiles = None,
    allow_nucleotides: o.Nucleotides = False,
    threads: o.Threads = None,
    quiet: o.Quiet = False,
) -> None:
    """Measure how well each family is recognised, and write a report."""
    with command(threads, quiet) as say, ExitStack() as stack:
        from protsvm.annotate.calls import Threshold
        from protsvm.evaluation import summary
        from protsvm.evaluation.setup import Splitting, make_methods
        from protsvm.gram.tiles import read_tiles
        from protsvm.io.encoded import encode
        from protsvm.io.fasta import read_all
        from protsvm.io.labelled import LabelSource
        from protsvm.kernels.external import Precomputed
        from protsvm.kernels.spec import parse_kernel
        from protsvm.reports.conclusion import headline
        from protsvm.reports.description import evaluation_summary
        from protsvm.reports.evaluation_files import FILES, write_evaluation
        from protsvm.reports.gram_files import read_gram
        from protsvm.svm.solver import check_c
        from protsvm.train.settings import Settings

        source = LabelSource(
            labels,
            label_column,
            labels_from_files,
            level,
            scop_cla,
            scop_des,
            label_pattern,
            label_separator,
            hierarchy,
            label_names,
            label_parents,
        )
        splitting = Splitting(
            source, folds, groups, cluster, remote_homology, splits, bool(test), seed
        )
        specs = kernel or ([] if gram else [defaults.KERNEL])
        kernels = {" ".join(spec.split()): parse_kernel(spec) for spec in specs}
        costs = [check_c(C) for C in costs or [defaults.C]]
        threshold, tiles = Threshold(min_confidence, unknown_prior), o.stored_parts(tiles, ".tile")
        named = [*seqs, *(test or ()), *source.files, groups, splits, background, *(gram or ())]
        inputs = [Path(path) for path in named if path]
        stack.enter_context(output_folder(output, "evaluate", FILES, inputs))
        min_length = max((each.min_length for each in kernels.values()), default=1)
        read = partial(read_all, allow_nucleotides=allow_nucleotides)
        others = read([background]) if background else None
        study = splitting.split(read(seqs), min_length, test=read(test or ()), background=others)
        if tiles:
            read_tiles(tiles, list(kernels.values()), study.labelled)
        if gram and study.protocol.background is not None:
            raise UsageError("--gram needs at least two families: it has no rows for a background")
        for path in gram or ():
            matrix = read_gram(path, [record.id for record in study.records])
            kernels[str(path)] = Precomputed(str(path), encode(study.records), matrix)
        settings = Settings(
            balanced, encode(others) if others else None, method, sensitive=sensitive
        )
        methods = make_methods(kernels, costs, tune_kernel)
        results = summary.evaluate(study, methods, settings, threshold)
        write_evaluation(output, results, shlex.join(["protsvm", *context.obj]), inputs)
        say(f"{evaluation_summary(results.summary)}\n{headline(results.summary)}")
        say(f"The report is {output / 'report.html'}")
