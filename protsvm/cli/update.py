"""``update``."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from protsvm.base.endings import OWN
from protsvm.base.errors import UsageError
from protsvm.base.files import check_output
from protsvm.cli import options as o
from protsvm.cli.console import command


def update(
    model: o.ModelFile,
    output: o.Output,
    seqs: Annotated[
        list[str] | None, Argument(metavar="[SEQS...]", help="Sequences to add, as for train.")
    ] = None,
    labels: Annotated[
        Path | None,
        Option(metavar="TABLE", help="Ids and labels: of SEQS, or of the model's own, to relabel."),
    ] = None,
    label_column: o.LabelColumn = None,
    labels_from_files: o.FromFiles = False,
    label_pattern: o.LabelPattern = None,
    label_separator: o.LabelSeparator = None,
    hierarchy: o.Hierarchy = None,
    level: o.Level = None,
    scop_cla: o.ScopCla = None,
    scop_des: o.ScopDes = None,
    label_names: o.LabelNames = None,
    remove: Annotated[
        Path | None, Option(metavar="IDS", help="The ids to remove: a list, a table or FASTA.")
    ] = None,
    remove_family: Annotated[
        list[str] | None, Option(metavar="LABEL", help="A family to remove. It may be repeated.")
    ] = None,
    max_memory: o.MaxMemory = None,
    allow_nucleotides: o.Nucleotides = False,
    threads: o.Threads = None,
    quiet: o.Quiet = False,
) -> None:
    """Add, relabel or remove sequences, and save the result as a new model."""
    with command(threads, quiet) as say:
        if not (seqs or labels or label_names or remove or remove_family):
            raise UsageError("give sequences to add, --labels, --remove or --remove-family")
        from protsvm.io.labelled import LabelSource
        from protsvm.model.storage import save_model
        from protsvm.train import change_files, changes
        from protsvm.train.migration import open_model
        from protsvm.train.update import update as updated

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
        )
        check_output(output, [model, *(seqs or ()), *source.files, remove], OWN)
        earlier = open_model(model)
        revised = change_files.read_revision(
            earlier, source, seqs or [], remove, remove_family or [], allow_nucleotides
        )
        say(changes.describe(earlier.data, revised))
        result = updated(earlier, revised, max_memory)
        save_model(result.model, output)
        say("Trained from scratch." if result.retrained else "The confidence is as before.")
