"""What a page calls a file. People publish the pages, so they hold no path and no credential."""

import re
import shlex
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import pairwise, zip_longest
from pathlib import PureWindowsPath

_TEXT_OPTIONS = ("--hierarchy", "--label-column", "--label-pattern", "--label-separator")
_ADDRESS = re.compile(r"(?!file:)\b([a-z][a-z\d]{1,9}://)(?:\S*@)?([^\s?]*)(?:\?\S*)?", re.I)
_QUOTED = re.compile(r"""(["'])((?:\\.|[^\\])*?)\1""")
# The folders of a path that starts at a root, and so may hold spaces, or that ends like a file.
_FOLDERS = re.compile(
    r"""(?<![^\s"'(=,;])(?:(?:~\w*|\.\.?|[a-z]:|file:)?[/\\](?=\S)(?:[^",;]*[/\\])?"""
    r"""|(?![a-z\d]+://)[^\s"'(=]*[/\\](?=[^\s/\\]+\.[a-z]))""",
    re.I,
)


def path_parts(path: str) -> list[str]:
    """A file's name, and then those of its folders from the nearest up, as any system writes them.

    >>> path_parts("/data/run 1/a.faa"), path_parts("C:\\\\run\\\\a.faa")
    (['a.faa', 'run 1', 'data'], ['a.faa', 'run'])
    """
    parsed = PureWindowsPath(_ADDRESS.sub(r"\2", path))
    return list(parsed.parts[bool(parsed.anchor) :][::-1]) or [""]


def file_name(path: str) -> str:
    """The last part of a path or an address."""
    return path_parts(path)[0]


def file_names(paths: Iterable[str]) -> dict[str, str]:
    """The name of each path. Those that several files share are numbered."""
    paths = list(dict.fromkeys(paths))
    return dict(zip(paths, distinct([file_name(path)] for path in paths), strict=True))


def method_name(text: str) -> str:
    """A kernel spec, or the path of a matrix, with only the names of its files.

    >>> method_name('2 * alignment(matrix="/my data/M1")'), method_name("runs/k.npy")
    ('2 * alignment(matrix="M1")', 'k.npy')
    """
    return file_name(_QUOTED.sub(lambda found: found[1] + file_name(found[2]) + found[1], text))


def public(text: str) -> str:
    """A command line, a kernel spec or prose, without folders or the secret parts of an address.

    >>> public("protsvm train /home/me/a.fa --label-separator / --labels=in/b.tsv -oout/m")
    'protsvm train a.fa --label-separator / --labels=b.tsv -om'
    >>> public("UniProtKB/Swiss-Prot, /home/A B/x.dat, in/y.dat, https://me:pw@a.org/b.gz?key=1")
    'UniProtKB/Swiss-Prot, x.dat, y.dat, https://a.org/b.gz'
    """
    if text.startswith("protsvm "):
        try:
            return shlex.join(_word(*pair) for pair in pairwise(["", *shlex.split(text)]))
        except ValueError:  # an open quotation mark, so prose after all
            pass
    if re.fullmatch(r"[\w( .*+]+\(.*\)", text):
        text = _QUOTED.sub(lambda found: method_name(found[0]), text)
    return _FOLDERS.sub("", _ADDRESS.sub(r"\1\2", text))


def _word(before: str, word: str) -> str:
    flag, value = re.findall(r"^(--[\w-]+=|-\w|)(.*)", word, re.DOTALL)[0]
    is_text = (flag.rstrip("=") or before) in _TEXT_OPTIONS
    return word if is_text else flag + (method_name(value) or value[:1])


def distinct(choices: Iterable[Sequence[str]]) -> list[str]:
    """Of each list, the first name that tells it from the others; else its first, numbered.

    >>> distinct([["a"], ["p", "x"], ["p", "y"], ["p", "y"]])
    ['a', 'x', 'p', 'p (2)']
    """
    choices = list(choices)
    chosen, found = dict[int, str](), dict[str, None]()
    for level in zip_longest(*choices):
        left = {i: name for i, name in enumerate(level) if name and i not in chosen}
        counts = Counter(left.values())
        chosen |= {i: name for i, name in left.items() if counts[name] == 1}
    for i, names in enumerate(choices):
        name = own = chosen.get(i, names[0])
        number = 1
        while own in found:
            own = f"{name} ({(number := number + 1)})"
        found[own] = None
    return list(found)
