"""Threads, progress and warnings: the settings that every layer shares.

They are held in context variables, so that no function needs to pass them on. Work started by
:func:`parallel_map` runs with one thread and no progress, so that pools never nest.
"""

import warnings
from collections import deque
from collections.abc import Callable, Collection, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from typing import TypeAlias, TypeVar

from protsvm.base.errors import ProtsvmWarning, UsageError
from protsvm.base.machine import available_cores

Advance: TypeAlias = Callable[[float], None]
Reporter: TypeAlias = Callable[[str, float | None], AbstractContextManager[Advance]]

MAX_THREADS = 1024

_T = TypeVar("_T")
_R = TypeVar("_R")
_threads: ContextVar[int | None] = ContextVar("threads", default=None)
_reporter: ContextVar[Reporter | None] = ContextVar("reporter", default=None)
_stop: ContextVar[bytearray | None] = ContextVar("stop", default=None)


def thread_count() -> int:
    """The threads to use here: by default, the cores that this process may use."""
    return _threads.get() or available_cores()


@contextmanager
def use_threads(count: int | None) -> Iterator[None]:
    """Use ``count`` threads inside the ``with`` block. ``None`` changes nothing."""
    if count is None:
        yield
        return
    if not 1 <= count <= MAX_THREADS:
        raise UsageError(f"threads must be from 1 to {MAX_THREADS}, not {count}")
    import numpy  # noqa: F401  (its BLAS must be loaded before it can be limited)
    from threadpoolctl import threadpool_limits

    token = _threads.set(count)
    try:
        with threadpool_limits(count):
            yield
    finally:
        _threads.reset(token)


@contextmanager
def report_progress(reporter: Reporter | None) -> Iterator[None]:
    """Send the tasks started inside the ``with`` block to ``reporter``."""
    token = _reporter.set(reporter)
    try:
        yield
    finally:
        _reporter.reset(token)


def task(description: str, total: float | None) -> AbstractContextManager[Advance]:
    """Announce long work. The context gives a function to call with each amount done."""
    reporter = _reporter.get()
    return reporter(description, total) if reporter else nullcontext(lambda amount: None)


def warn(message: str) -> None:
    """Tell the user something, and go on."""
    warnings.warn(message, ProtsvmWarning, stacklevel=3)


def stop_flag() -> bytearray:
    """One byte that compiled loops poll. It turns to 1 when their result is no longer wanted."""
    return _stop.get() or bytearray(1)


def parallel_map(function: Callable[[_T], _R], items: Iterable[_T]) -> Iterator[_R]:
    """Yield ``function(item)`` in order, reading only a few items ahead.

    The caller's thread only waits, even with one worker, so that Ctrl-C reaches it at once.
    """
    if _stop.get() is not None:
        yield from map(function, items)
        return
    workers = thread_count()
    stop = bytearray(1)

    def enter() -> None:
        _threads.set(1)
        _stop.set(stop)

    pool = ThreadPoolExecutor(workers, initializer=enter)
    pending: deque[Future[_R]] = deque()
    try:
        for item in items:
            pending.append(pool.submit(function, item))
            if len(pending) > 3 * workers:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        stop[0] = 1
        pool.shutdown(cancel_futures=True)


def tracked_map(
    function: Callable[[_T], _R], items: Collection[_T], description: str
) -> Iterator[_R]:
    """:func:`parallel_map` as a task."""
    with task(description, len(items)) as advance:
        for result in parallel_map(function, items):
            yield result
            advance(1)


def for_blocks(
    function: Callable[[int, int], object], count: int, size: int, description: str
) -> None:
    """Call ``function(start, stop)`` over ``range(count)`` in parallel, ``size`` at a time."""
    size = max(1, min(size, -(-count // thread_count())))

    def run(start: int) -> int:
        stop = min(start + size, count)
        function(start, stop)
        return stop - start

    with task(description, count) as advance:
        for done in parallel_map(run, range(0, count, size)):
            advance(done)
