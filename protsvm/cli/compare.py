"""``compare``."""

from pathlib import Path
from typing import Annotated

from typer import Argument

from protsvm.cli import options as o
from protsvm.cli.console import command


def compare(
    calls: Annotated[
        list[Path],
        Argument(metavar="CALLS...", help="Tables from classify or scan. Each source is a genome."),
    ],
    output: o.Folder,
    threads: o.Threads = None,
    quiet: o.Quiet = False,
) -> None:
    """Count each family in each genome, and write a page that compares them."""
    with command(threads, quiet) as say:
        from protsvm.reports.comparison import write_comparison
        from protsvm.reports.wording import counted

        families, genomes, counts = write_comparison(calls, output)
        found = counted(len(families), "family", "families")
        say(f"{found} in {counted(len(genomes), 'genome')}; {counts.all(axis=1).sum():,} in all.")
        say(f"The report is {output / 'report.html'}")
