"""``gram``, ``info`` and ``datasets``."""

import json
from enum import StrEnum
from typing import Annotated

from typer import Argument, Option

from protsvm.base import defaults
from protsvm.base.errors import UsageError
from protsvm.base.files import check_output
from protsvm.cli import options as o
from protsvm.cli.console import command


class GramFormat(StrEnum):
    """The values of ``--format``."""

    NPY = "npy"
    TSV = "tsv"
    LIBSVM = "libsvm"


def gram(
    seqs: o.Seqs,
    output: o.OptionalOutput = None,
    against: Annotated[
        list[str] | None,
        Option(metavar="SEQS", help="The columns. [default: the same as the rows]"),
    ] = None,
    kernel: o.OneKernel = defaults.KERNEL,
    raw: Annotated[bool, Option("--raw", help="Do not normalise.")] = False,
    fit: Annotated[
        bool, Option("--fit", help="Fit the kernel to the columns first, as training would.")
    ] = False,
    form: Annotated[
        GramFormat | None,
        Option("--format", help="[default: by the output's ending, or tsv on stdout]"),
    ] = None,
    labels: o.Labels = None,
    label_column: o.LabelColumn = None,
    labels_from_files: o.FromFiles = False,
    label_pattern: o.LabelPattern = None,
    label_separator: o.LabelSeparator = None,
    hierarchy: o.Hierarchy = None,
    level: o.Level = None,
    scop_cla: o.ScopCla = None,
    allow_nucleotides: o.Nucleotides = False,
    threads: o.Threads = None,
    quiet: o.Quiet = False,
) -> None:
    """Write a kernel's matrix. Labels serve only the LIBSVM format."""
    with command(threads, quiet):
        import numpy as np

        from protsvm.base.machine import require_memory
        from protsvm.io.encoded import encode
        from protsvm.io.fasta import read_all
        from protsvm.io.labelled import LabelSource
        from protsvm.kernels.spec import parse_kernel
        from protsvm.reports import gram_files
        from protsvm.reports.tables import check_size

        source = LabelSource(
            labels,
            label_column,
            labels_from_files,
            level,
            scop_cla,
            None,
            label_pattern,
            label_separator,
            hierarchy,
        )
        inputs = [*seqs, *(against or ()), *source.files]
        check_output(output, inputs)
        parsed, chosen = parse_kernel(kernel), gram_files.choose_format(output, form)
        if chosen == "npy" and not output:
            raise UsageError("the npy format needs --output")
        for path in gram_files.written(output, chosen)[1:]:
            check_output(path, inputs)
        rows = read_all(seqs, allow_nucleotides=allow_nucleotides)
        columns = read_all(against, allow_nucleotides=allow_nucleotides) if against else rows
        classes = gram_files.libsvm_classes(source, rows, columns) if chosen == "libsvm" else None
        if chosen == "tsv":
            check_size(output, 1 + len(rows), 1 + len(columns))
        require_memory(
            8 * len(rows) * len(columns), "the matrix", "Make it in parts, with --against."
        )
        x, y = encode(rows), encode(columns) if against else None
        matrix = (parsed.fit(columns) if fit else parsed).matrix(x, y, np.float64, not raw)
        gram_files.write_gram(output, chosen, matrix, rows, columns, classes)


def info(
    model: o.ModelFile,
    as_json: Annotated[bool, Option("--json", help="Write JSON.")] = False,
) -> None:
    """Describe a model."""
    with command():
        from protsvm.reports.description import model_facts, model_text
        from protsvm.train.migration import open_model

        trained = open_model(model)
        print(json.dumps(model_facts(trained), indent=1) if as_json else model_text(trained))


def datasets(
    name: Annotated[str | None, Argument(help="The set to fetch. Its folder is printed.")] = None,
) -> None:
    """List the public benchmark sets, or fetch one."""
    with command():
        from protsvm.io.datasets import DATASETS, fetch, locate

        if name is not None:
            print(fetch(name))
            return
        print("name\tdescription\tfolder")
        for each, dataset in DATASETS.items():
            print(each, dataset.description, locate(each) or "not fetched", sep="\t")
