"""``build`` and ``export``: a model from a public database, and one taken apart."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from protsvm.base import defaults
from protsvm.base.endings import OWN
from protsvm.base.errors import UsageError
from protsvm.base.files import check_output
from protsvm.cli import options as o
from protsvm.cli.console import command
from protsvm.databases.catalogue import DATABASES, find


def build(
    name: Annotated[
        str | None, Argument(help=f"{', '.join(DATABASES)}. With none, they are listed.")
    ] = None,
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="MODEL", help="The file to write.")
    ] = None,
    downloads: Annotated[
        Path | None,
        Option(
            metavar="DIR",
            help="Use the database's files that are in this folder, and fetch the rest into it. "
            "[default: fetch all, and keep none]",
        ),
    ] = None,
    mirror: Annotated[
        str | None,
        Option(
            metavar="URL", envvar="PROTSVM_MIRROR", help="Fetch every file from under this address."
        ),
    ] = None,
    families: Annotated[
        Path | None,
        Option(metavar="FILE", help="Build only these of Pfam's: a name or accession a line."),
    ] = None,
    prepare_only: Annotated[
        bool, Option("--prepare", help="Do not train: -o names a folder, for protsvm train DIR.")
    ] = False,
    method: o.Method = o.GramMethod.AUTO,
    max_memory: o.MaxMemory = None,
    threads: o.Threads = None,
    quiet: o.Quiet = False,
) -> None:
    """Fetch a public database and train on it, or list the databases."""
    with command(threads, quiet or name is None) as say:
        if name is None:
            if output:
                raise UsageError(f"name the database to build: {', '.join(DATABASES)}")
            _list_databases()
            return
        find(name)
        if not output:
            raise UsageError("name what to write with -o")
        from protsvm.databases.prepare import prepare
        from protsvm.kernels.spec import parse_kernel
        from protsvm.model.storage import save_model
        from protsvm.reports.description import training_summary
        from protsvm.train import folder, parts, training
        from protsvm.train.settings import Settings

        if not prepare_only:
            check_output(output, [families], OWN)
        data, provenance = prepare(name, downloads, mirror, families)
        say(f"{provenance['release']}: {len(data):,} sequences in {len(data.families):,} families.")
        if prepare_only:
            folder.write_folder(output, data, provenance, inputs=[families] if families else [])
            return
        settings = Settings(method=method, max_memory=max_memory)
        trainings = parts.prepare(data, [parse_kernel(defaults.KERNEL)], settings, [])
        del data  # the training holds it in its own order
        say(f"Plan: {trainings[0].plan}.")
        model = training.best_model(trainings, [defaults.C])
        save_model(replace(model, provenance=provenance), output)
        say(training_summary(model))


def _list_databases() -> None:
    print("name", "description", "download_mb", "licence", "files", sep="\t")
    for name, each in DATABASES.items():
        addresses = " ".join(file.site + file.name for file in each.files)
        print(name, each.title, each.megabytes, each.licence, addresses, sep="\t")


def export(
    model: o.ModelFile,
    output: o.Folder,
    hmm: Annotated[bool, Option("--hmm", help="Also write profiles.hmm, for HMMER.")] = False,
    threads: o.Threads = None,
    quiet: o.Quiet = False,
) -> None:
    """Write a model's sequences, labels and settings, as a folder that train takes back."""
    with command(threads, quiet) as say:
        from protsvm.train import folder
        from protsvm.train.migration import open_model

        trained = open_model(model)
        folder.export(trained, output, [model], hmm)
        say(f"Wrote {len(trained.data):,} sequences. To train on them: protsvm train {output} ...")
