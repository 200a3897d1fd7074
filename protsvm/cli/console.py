"""What surrounds each command: threads, progress bars, warnings, errors and exit codes."""

import os
import sys
import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from typer import Exit

from protsvm.base.errors import ProtsvmError, ProtsvmWarning, UsageError
from protsvm.base.runtime import Advance, report_progress, use_threads

_BAR_DELAY = 0.5  # seconds before a task gets a bar
_LOG_EVERY = 30  # seconds between lines of progress, where there is no terminal


def tell(text: str) -> None:
    """Write to standard error. Control characters in users' text are shown, not obeyed."""
    shown = "".join(c if c.isprintable() or c in "\n\t" else ascii(c)[1:-1] for c in text)
    print(shown, file=sys.stderr, flush=True)


@contextmanager
def command(threads: int | None = None, quiet: bool = True) -> Iterator[Callable[[str], None]]:
    """Run a command's body. It is given a function for the messages that ``--quiet`` hides."""
    started = time.perf_counter()
    said = set()

    def show_warning(message: Warning | str, *_: Any, **__: Any) -> None:
        if str(message) not in said:
            said.add(str(message))
            tell(f"warning: {message}")

    try:
        with ExitStack() as stack:
            stack.enter_context(warnings.catch_warnings(action="always", category=ProtsvmWarning))
            warnings.showwarning = show_warning
            stack.enter_context(use_threads(threads))
            if not quiet:
                bars = _Bars() if sys.stderr.isatty() else _log_progress
                stack.enter_context(report_progress(bars))
            yield (lambda text: None) if quiet else tell
            sys.stdout.flush()
    except BrokenPipeError:
        _abandon_stdout()
        raise Exit(141) from None
    except ProtsvmError as error:
        tell(f"error: {error}")
        raise Exit(2 if isinstance(error, UsageError) else 1) from None
    except OSError as error:
        tell(f"error: {error.filename or 'the output'}: {error.strerror or error}")
        _abandon_stdout()
        raise Exit(1) from None
    except MemoryError:
        tell("error: out of memory. Use fewer sequences or, for train, a lower --max-memory.")
        raise Exit(1) from None
    if not quiet:
        tell(f"Done in {time.perf_counter() - started:.1f} s{_peak_memory()}.")


def _abandon_stdout() -> None:
    """Keep Python from trying again, as it exits, to write what could not be written."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _peak_memory() -> str:
    if sys.platform == "win32":
        return ""
    import resource

    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return f", with {peak / 1e6 * (1 if sys.platform == 'darwin' else 1024):,.0f} MB of memory"


@contextmanager
def _log_progress(description: str, total: float | None) -> Iterator[Advance]:
    started = last = time.monotonic()
    done = 0.0

    def advance(amount: float) -> None:
        nonlocal last, done
        done += amount
        if time.monotonic() - last > _LOG_EVERY:
            last = time.monotonic()
            left = (last - started) * ((total or 0) - done) / max(done, 1e-9)
            state = f"{done / total:.0%}, about {left:,.0f} s left" if total else f"{done:,.0f}"
            tell(f"{description}: {state}")

    yield advance


class _Bars:
    """A bar for each task that turns out to be long."""

    def __init__(self) -> None:
        self._progress: Any = None

    @contextmanager
    def __call__(self, description: str, total: float | None) -> Iterator[Advance]:
        started, done, bar = time.monotonic(), 0.0, None

        def advance(amount: float) -> None:
            nonlocal done, bar
            done += amount
            if bar is None and time.monotonic() - started > _BAR_DELAY:
                bar = self._started().add_task(description, total=total)
            if bar is not None:
                self._progress.update(bar, completed=done)

        try:
            yield advance
        finally:
            if bar is not None:
                self._progress.remove_task(bar)
                if not self._progress.tasks:
                    self._progress.stop()
                    self._progress = None

    def _started(self) -> Any:
        from rich import progress
        from rich.console import Console

        if self._progress is None:
            self._progress = progress.Progress(
                progress.TextColumn("{task.description}", markup=False),
                progress.BarColumn(),
                progress.TaskProgressColumn(text_format_no_percentage="{task.completed:,.0f}"),
                progress.TimeElapsedColumn(),
                progress.TimeRemainingColumn(),
                console=Console(stderr=True),
                transient=True,
                redirect_stdout=sys.stdout.isatty(),
            )
            self._progress.start()
        return self._progress
