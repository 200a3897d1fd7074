"""The errors and the warning that protsvm raises on purpose."""

from collections.abc import Iterable


class ProtsvmError(ValueError):
    """Input that protsvm cannot use. The message says what is wrong, where, and what to do."""


class UsageError(ProtsvmError):
    """A request that is wrong whatever the data: a bad kernel spec, or options that conflict."""


class ProtsvmWarning(UserWarning):
    """Something that the user should know about a run that goes on."""


def name_some(names: Iterable[str], most: int = 5) -> str:
    """The first few names, quoted, for a message."""
    names = list(names)
    shown = ", ".join(f'"{name[:60]}"' for name in names[:most])
    return shown + (f" and {len(names) - most:,} more" if len(names) > most else "")
