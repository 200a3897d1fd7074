"""The 20 residues, their codes, and reduced alphabets."""

import re
from typing import NamedTuple

from protsvm.base.errors import UsageError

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
_GAP_BITS = bytes(b"01"[byte in b"-."] for byte in range(256))
_FOREIGN = re.compile(r"[^A-Za-z*.-]")
_MESSAGE = re.compile(
    r"(?i:error|forbidden|unauthori[sz]ed|(?:sequence)?unavailable|notfound|none|null|unknown)\.?"
)
_LONGEST_WORD = 20
_BLOCK = 10  # residues, as GenBank and UniProt space them


class Cleaned(NamedTuple):
    """A sequence without its layout, and what was met in it."""

    sequence: str
    gaps: int = 0
    """If it had gaps: in binary a 1, and then a digit for each column that is 1 at a gap."""
    foreign: str | None = None
    """The first character that has no place in a protein, or a line that is in words."""


def clean(text: str) -> Cleaned:
    """Drop spaces, position numbers, gaps and a final stop, and turn to upper case.

    >>> sequence, gaps, _ = clean("1 mk-v..l*")
    >>> sequence, bin(gaps)
    ('MKVL', '0b100101101')
    """
    row = text.replace("\n", "").encode(errors="replace")
    letters = row.removesuffix(b"*")
    if letters.isalpha() and letters.isupper() and len(letters) > _LONGEST_WORD:
        return Cleaned(letters.decode())
    if "\n" in text or len(row) <= _LONGEST_WORD or not row.translate(None, b"-.").isalpha():
        bare = _LAYOUT.sub("", text)
        if foreign := _FOREIGN.search(bare):
            return Cleaned("", foreign=foreign.group())
        if bare in ("nan", "NaN"):  # as one line of many, it could be residues
            return Cleaned("", foreign=bare)
        if words := next(filter(_is_in_words, text.splitlines()), None):
            return Cleaned("", foreign=words.strip()[:60])
        row = bare.encode()
    columns = row.rstrip(b"*-.").ljust(len(row), b"-")  # a final stop leaves its column empty
    has_gaps = b"-" in row or b"." in row[:-1]
    gaps = int(b"1" + columns.translate(_GAP_BITS), 2) if has_gaps else 0
    return Cleaned(columns.translate(None, b"-.").upper().decode(), gaps)


def _is_in_words(line: str) -> bool:
    """Whether a line of letters is a message. Residues are spaced, if at all, in equal blocks.

    >>> [_is_in_words(text) for text in ("Sequence unavailable", "1 mkvlatgghh wepp", "M K U")]
    [True, False, False]
    """
    words = [word for word in line.split() if word.strip("0123456789*")]
    if len(words) < 2 or max(map(len, words)) > _LONGEST_WORD:
        return bool(_MESSAGE.fullmatch("".join(words)))
    size = len(words[0])
    if any(len(word) != size for word in words[:-1]) or len(words[-1]) > size:
        return not line.isupper() or "O" in line or "U" in line
    is_short_english = len(words) < 4 and "o" in line  # pyrrolysine is very rare
    return is_short_english or (words[0].istitle() and size not in (1, _BLOCK))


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
