"""The ``protsvm`` command."""

import gc
import io
import shlex
import signal
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

import typer

from protsvm.base.errors import UsageError
from protsvm.base.files import atomic, output_folder
from protsvm.base.version import VERSION
from protsvm.cli import compare, evaluate, models, predict, tools, train, update
from protsvm.cli import options as o
from protsvm.cli.console import command, tell

_app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"protsvm {VERSION}")
        raise typer.Exit


@_app.callback()
def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version and exit.")
    ] = False,
) -> None:
    """Classify proteins into families with string-kernel support vector machines."""


def demo(
    output: o.Folder = Path("protsvm-demo"), threads: o.Threads = None, quiet: o.Quiet = False
) -> None:
    """Train, classify and evaluate on the bundled sample."""
    names = ("train.fa", "queries.fa", "model.protsvm", "calls.tsv", "evaluation")
    training, queries, model, calls, report = (str(output / name) for name in names)
    with command(), output_folder(output, "demo", names[:-1], []):
        from protsvm.io.sample import sample_path

        for name in names[:2]:
            path, sample = output / name, sample_path(Path(name).stem).read_bytes()
            if path.exists() and path.read_bytes() != sample:
                raise UsageError(f"{path} is not the sample, and would be lost. Choose another -o.")
            with atomic(path, "wb") as file:
                file.write(sample)
    shared = ["--quiet"] * quiet + ([] if threads is None else ["--threads", str(threads)])
    kernels = "--kernel", "alignment()", "--kernel", "mismatch(5,1)"
    for step in (
        ["train", training, "-o", model],
        ["classify", model, queries, "-o", calls],
        ["evaluate", training, *kernels, "--folds", "3", "-o", report],
    ):
        if not quiet:
            tell(f"\n$ protsvm {shlex.join(step)}")
        if status := main([*step, *shared]):
            raise typer.Exit(status)


for _function in (
    demo,
    train.train,
    models.build,
    update.update,
    models.export,
    predict.classify,
    predict.scan,
    compare.compare,
    predict.explain,
    evaluate.evaluate,
    tools.gram,
    tools.info,
    tools.datasets,
    train.tile,
    train.solve,
    predict.merge,
):
    _app.command()(_function)


def main(argv: Sequence[str]) -> int:
    """Run a command line, and return its exit status."""
    try:
        _app(list(argv), prog_name="protsvm", obj=list(argv))
    except SystemExit as stop:
        return int(stop.code or 0)
    return 0


def run() -> None:
    """The entry point of the process."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="surrogateescape", newline="")
    # A scheduler's request to stop unwinds like Ctrl-C, so that temporary files are removed.
    signal.signal(signal.SIGTERM, lambda number, frame: sys.exit(128 + number))
    gc.set_threshold(50_000)  # a large set is millions of tuples, none of them in a cycle
    sys.exit(main(sys.argv[1:]))
