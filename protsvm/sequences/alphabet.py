"""The 20 residues, their codes, and reduced alphabets."""

import re
from typing import NamedTuple

from protsvm.errors import UsageError

RESIDUES = "ACDEFGHIKLMNPQRSTVWY"
UNKNOWN = 20
"""The code of X, B, Z, J and an inner stop."""

MAX_LENGTH = 100_000

ENCODE = bytes(
    RESIDUES.index(letter) if letter in RESIDUES else UNKNOWN
    for letter in ({"U": "C", "O": "K"}.get(chr(byte), chr(byte)) for byte in range(256))
)
DECODE = RESIDUES.encode().ljust(256, b"X")

REDUCED = {
    "murphy15": "LVIM,C,A,G,S,T,P,FY,W,E,D,N,Q,KR,H",
    "murphy10": "LVIM,C,A,G,ST,P,FYW,EDNQ,KR,H",
    "murphy8": "LVIMC,AG,ST,P,FYW,EDNQ,KR,H",
    "murphy4": "LVIMC,AGSTP,FYW,EDNQKRH",
    "dayhoff6": "AGPST,C,DENQ,FWY,HKR,ILMV",
    "sdm12": "A,D,KER,N,TSQ,YF,LIVM,C,W,H,G,P",
    "gbmr4": "ADKERNTSQ,YFLIVMCWH,G,P",
    "hp2": "AGTSNQDEHRKP,CMFILVWY",
}

_LAYOUT = re.compile(r"[\s0-9\ufeff\u200b]+")
_GAPS = re.compile(r"[-.]+")
_FOREIGN = re.compile(r"[^A-Za-z*]")


class Cleaned(NamedTuple):
    """A sequence without its layout, and what was met in it."""

    sequence: str
    had_gaps: bool = False
    foreign: str | None = None
    """The first character that has no place in a protein."""


def clean(text: str) -> Cleaned:
    """Drop spaces, position numbers, gaps and a final stop, and turn to upper case."""
    if text.isascii() and text.isalpha():
        return Cleaned(text.upper())
    text = _LAYOUT.sub("", text).removesuffix(".")
    sequence = _GAPS.sub("", text)
    if foreign := _FOREIGN.search(sequence):
        return Cleaned("", foreign=foreign.group())
    return Cleaned(sequence.rstrip("*").upper(), had_gaps=len(sequence) < len(text))


def residue_groups(alphabet: str) -> list[str]:
    """The groups of a reduced alphabet, given by name or as in ``"AG,ST,ILMV"``.

    A residue that is in no group stands alone.
    """
    groups = REDUCED.get(alphabet.lower(), alphabet).replace(",", " ").split()
    listed = "".join(groups)
    if not listed or not set(listed) <= set(RESIDUES):
        raise UsageError(
            f'alphabet "{alphabet}" is neither groups of residues, such as "AG,ST,ILMV", '
            f"nor one of {', '.join(REDUCED)}"
        )
    if len(set(listed)) < len(listed):
        raise UsageError(f'alphabet "{alphabet}" has a residue in two groups')
    groups += [residue for residue in RESIDUES if residue not in listed]
    if len(groups) < 2:
        raise UsageError(f'alphabet "{alphabet}" needs at least two groups')
    return groups
