"""``train``, and the two commands that do parts of it as separate jobs."""

import json
from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Option

from protsvm.base import defaults
from protsvm.base.endings import OWN
from protsvm.base.errors import UsageError
from protsvm.base.files import check_output
from protsvm.cli import options as o
from protsvm.cli.console import command


def train(
    seqs: o.Seqs,
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="FILE", help="The file to write.")
    ] = None,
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
        Option(
            metavar="SPEC",
            help=f"Repeat it to choose by cross-validation. [default: {defaults.KERNEL}]",
        ),
    ] = None,
    costs: o.Costs = None,
    balanced: o.Balanced = False,
    sensitive: o.Sensitive = False,
    background: o.Background = None,
    groups: o.Groups = None,
    method: o.Method = o.GramMethod.AUTO,
    max_memory: o.MaxMemory = None,
    tiles: o.Tiles = None,
    solutions: Annotated[
        list[Path] | None,
        Option(metavar="PATH", help="A file from protsvm solve, or a folder of *.solution."),
    ] = None,
    provenance: Annotated[
        Path | None,
        Option(metavar="JSON", help="Where the sequences came from, for info to show."),
    ] = None,
    plan_only: Annotated[
        bool, Option("--plan", help="Do not train: print the method, bytes and seconds, as JSON.")
    ] = False,
    allow_nucleotides: o.Nucleotides = False,
    threads: o.Threads = None,
    quiet: o.Quiet = False,
) -> None:
    """Learn families from labelled sequences, and save a model."""
    with command(threads, quiet) as say:
        from protsvm.io.groups import read_groups
        from protsvm.io.labelled import LabelSource, read_sequences
        from protsvm.kernels.spec import parse_kernel
        from protsvm.model.storage import save_model
        from protsvm.reports.description import training_summary
        from protsvm.svm.solver import check_c
        from protsvm.train import folder, parts, training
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
        kernels = [parse_kernel(spec) for spec in kernel or [defaults.KERNEL]]
        costs = [check_c(C) for C in costs or [defaults.C]]
        tiles, solutions = o.stored_parts(tiles, ".tile"), o.stored_parts(solutions, ".solution")
        if solutions and len(kernels) * len(costs) > 1:
            raise UsageError("--solutions are for one kernel and one C")
        inputs = [*seqs, *source.files, background, groups, provenance, *tiles, *solutions]
        if not (output or plan_only):
            raise UsageError("name the model to write with -o")
        check_output(None if plan_only else output, inputs, OWN)
        origin = folder.read_json(provenance) if provenance else {}
        data = source.read(seqs, max(each.min_length for each in kernels), allow_nucleotides)
        outsiders = read_sequences([background], allow_nucleotides) if background else None
        settings = Settings(
            balanced,
            outsiders,
            method,
            max_memory,
            groups=read_groups(groups, data.ids),
            sensitive=sensitive,
        )
        trainings = parts.prepare(data, kernels, settings, tiles)
        if plan_only or not output:
            largest = max((each.plan for each in trainings), key=lambda plan: plan.memory)
            seconds = sum(each.plan.seconds for each in trainings)
            costed = {"memory": round(largest.memory), "seconds": round(seconds)}
            print(json.dumps({"method": largest.method, **costed}))
            return
        families = f"{len(data.families):,} families" if len(data.families) > 1 else "one family"
        say(f"Training on {len(data):,} sequences in {families}.")
        del data  # the trainings hold it in their own order
        for plan, count in Counter(str(each.plan) for each in trainings).items():
            say(f"Plan: {plan}" + (f", for each of {count} kernels." if count > 1 else "."))
        if solutions:
            solved = parts.read_solutions(solutions, trainings[0], costs[0])
            model = trainings[0].finish(costs[0], solved)
        else:
            model = training.best_model(trainings, costs)
        save_model(replace(model, provenance=origin), output)
        say(training_summary(model))


def tile(
    seqs: o.Seqs,
    output: o.Output,
    part: o.PartOption = "1/1",
    kernel: o.OneKernel = defaults.KERNEL,
    sparse: Annotated[
        bool, Option("--sparse", help="For --method local. Give the same labels as to train.")
    ] = False,
    sensitive: Annotated[
        bool, Option("--sensitive", help="Embed a part instead. Give the same labels as to train.")
    ] = False,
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
    """Compute one part of a Gram matrix, or of the embeddings, for --tiles."""
    with command(threads, quiet):
        from protsvm.gram.tiles import write_tile
        from protsvm.io.labelled import LabelSource, read_sequences
        from protsvm.kernels.spec import parse_kernel
        from protsvm.train.parts import write_embedding_tile, write_sparse_tile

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
        parsed, job = parse_kernel(kernel), o.parse_part(part)
        check_output(output, [*seqs, *source.files], OWN)
        if sensitive:
            data = source.read(seqs, parsed.min_length, allow_nucleotides)
            write_embedding_tile(output, data, parsed, *job)
        elif sparse:
            data = source.read(seqs, parsed.min_length, allow_nucleotides)
            write_sparse_tile(output, data, parsed, *job)
        else:
            write_tile(output, parsed, read_sequences(seqs, allow_nucleotides), *job)


def solve(
    seqs: o.Seqs,
    output: o.Output,
    part: o.PartOption = "1/1",
    labels: o.Labels = None,
    label_column: o.LabelColumn = None,
    labels_from_files: o.FromFiles = False,
    label_pattern: o.LabelPattern = None,
    label_separator: o.LabelSeparator = None,
    hierarchy: o.Hierarchy = None,
    label_parents: o.LabelParents = None,
    level: o.Level = None,
    scop_cla: o.ScopCla = None,
    kernel: o.OneKernel = defaults.KERNEL,
    cost: Annotated[float, Option("-C", help="The cost of a margin violation.")] = defaults.C,
    balanced: o.Balanced = False,
    groups: o.Groups = None,
    method: o.Method = o.GramMethod.AUTO,
    max_memory: o.MaxMemory = None,
    tiles: o.Tiles = None,
    allow_nucleotides: o.Nucleotides = False,
    threads: o.Threads = None,
    quiet: o.Quiet = False,
) -> None:
    """Train the SVMs of one group of families, for train --solutions."""
    with command(threads, quiet):
        from protsvm.io.groups import read_groups
        from protsvm.io.labelled import LabelSource
        from protsvm.kernels.spec import parse_kernel
        from protsvm.svm.solver import check_c
        from protsvm.train import parts
        from protsvm.train.settings import Settings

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
            parents=label_parents,
        )
        parsed, job, cost = parse_kernel(kernel), o.parse_part(part), check_c(cost)
        tiles = o.stored_parts(tiles, ".tile")
        check_output(output, [*seqs, *source.files, groups, *tiles], OWN)
        data = source.read(seqs, parsed.min_length, allow_nucleotides)
        settings = Settings(
            balanced, None, method, max_memory, groups=read_groups(groups, data.ids)
        )
        (training,) = parts.prepare(data, [parsed], settings, tiles)
        parts.write_solution(output, training, cost, *job)
