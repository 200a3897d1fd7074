"""Labels that are probably not what was meant. They are kept as they are, and named."""

import re
from collections import defaultdict
from unicodedata import normalize

from protsvm.base.errors import name_some
from protsvm.base.runtime import warn
from protsvm.io.labels import Labels

_MISSING = {"na", "n/a", "#n/a", "<na>", "nan", "none", "null", "\\n", ".", "?"}


def report_doubts(labels: Labels) -> None:
    """Warn of lists, stand-ins for no label, two spellings of a label, and a tree of one level."""
    families = labels.families
    known = set(families)
    for mark in "" if labels.separator else ";,|+".replace(labels.hierarchy or " ", ""):
        if lists := [name for name in families if _is_list(name, mark, known)]:
            warn(
                f"{len(lists):,} labels look like lists, and each is taken as one family: "
                f"{name_some(lists, 3)}. To split them, add --label-separator '{mark}'"
            )
            break
    if missing := [name for name in families if name.casefold() in _MISSING]:
        warn(f'{name_some(missing)} is taken as a family. For no label, write nothing or "-".')
    spellings = defaultdict[str, list[str]](list)
    for name in families:
        spellings["".join(normalize("NFKC", name).casefold().split()).rstrip(".")].append(name)
    if twins := [name for names in spellings.values() if names[1:] for name in names]:
        warn(f"families differ only in case or spaces or a dot: {name_some(twins, 6)}")
    if labels.hierarchy and families and not any(labels.hierarchy in name for name in families):
        warn(f"no label holds {labels.hierarchy!r}, so --hierarchy makes a tree of one level")


def _is_list(label: str, mark: str, known: set[str]) -> bool:
    """Semicolons are seldom in a name. Other marks must part labels, or codes of one form."""
    parts = [part.strip() for part in label.split(mark)]
    if len(parts) < 2 or mark == ";":
        return len(parts) > 1
    forms = {re.sub(r"\d+", "0", part) for part in parts}
    return known.issuperset(parts) or (len(forms) == 1 and "0" in forms.pop())
