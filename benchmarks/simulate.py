"""Simulated sequences, made from real domains."""

from collections.abc import Iterable, Sequence
from functools import cache

import numpy as np
from Bio.Align import substitution_matrices

LETTERS = "ARNDCQEGHILKMFPSTWYV"
SHARES = np.array([83, 55, 41, 55, 14, 39, 67, 71, 23, 59, 96, 58, 24, 39, 47, 66, 54, 11, 29, 69])
GAPS = 0.04  # for each changed residue
BATCH = 20_000  # sequences


def shuffled(sequence: str, random: np.random.Generator) -> str:
    """The same residues in a random order."""
    return "".join(random.permutation(list(sequence)))


@cache
def _replacements() -> np.ndarray:
    """For each byte, 256 equally likely letters to replace it, by BLOSUM62's odds."""
    blosum, codes = substitution_matrices.load("BLOSUM62"), np.frombuffer(LETTERS.encode(), "u1")
    table = np.repeat(np.arange(256, dtype=np.uint8), 256).reshape(256, 256)
    for old, code in zip(LETTERS, codes, strict=True):
        odds = np.cumsum(SHARES * [2 ** (blosum[old, new] / 2) * (old != new) for new in LETTERS])
        table[code] = codes[np.searchsorted(odds / odds[-1], (np.arange(256) + 0.5) / 256)]
    return table


def relatives(
    parents: Sequence[str], random: np.random.Generator, least: float = 0.2, most: float = 0.6
) -> list[str]:
    """A relative of each, with ``least`` to ``most`` of its residues changed, and a few gaps."""
    children = []
    for start in range(0, len(parents), BATCH):
        batch = parents[start : start + BATCH]
        text = np.frombuffer(bytearray("\n".join([*batch, ""]).encode()), np.uint8)
        lengths = np.array([len(parent) + 1 for parent in batch])
        rates = (256 * random.uniform(least, most, len(batch))).astype(np.uint8)
        noise = np.frombuffer(random.bytes(len(text)), np.uint8)
        places = np.flatnonzero(noise < np.repeat(rates, lengths))
        draws = np.frombuffer(random.bytes(len(places)), np.uint8)
        text[places] = _replacements()[text[places], draws]
        gaps = random.choice(places, (2, int(GAPS / 2 * len(places))))
        children += _with_gaps(text, *gaps, random).tobytes().decode().splitlines()
    return children


def _with_gaps(
    text: np.ndarray, inserted: np.ndarray, deleted: np.ndarray, random: np.random.Generator
) -> np.ndarray:
    """Lines of text, with a short run inserted or deleted at each of some places."""
    sizes = random.geometric(0.4, len(deleted))
    runs = np.repeat(deleted - np.cumsum(sizes), sizes) + np.arange(sizes.sum())
    runs = runs[runs >= 0]
    text[runs[text[runs] != ord("\n")]] = 0
    places = np.repeat(inserted, random.geometric(0.4, len(inserted)))
    letters = np.frombuffer(LETTERS.encode(), np.uint8)
    text = np.insert(text, places, random.choice(letters, len(places), p=SHARES / SHARES.sum()))
    return text[text != 0]


def redundant_families(
    domains: Sequence[str], count: int, families: int, random: np.random.Generator
) -> tuple[list[str], np.ndarray]:
    """Full-length sequences in random order, and the number of each one's family.

    A family's root is one to three real domains, or for a third of them a relative of another
    root. Sizes are log-normal. A family has a founder for each eight members, 25 to 50% away from
    the root, and its members lie 2 to 25% away from founders that are unevenly popular.
    """
    picks = (random.integers(len(domains), size=n) for n in random.integers(1, 4, families))
    roots = ["".join(domains[i] for i in pick) for pick in picks]
    sisters = families // 3
    sources = random.integers(sisters, families, sisters)
    roots[:sisters] = relatives([roots[i] for i in sources], random, 0.3, 0.5)
    weights = random.lognormal(0, 1.5, families)
    sizes = 2 + random.multinomial(count - 2 * families, weights / weights.sum())
    clusters = -(-sizes // 8)
    founders = relatives(
        [roots[i] for i in np.repeat(range(families), clusters)], random, 0.25, 0.5
    )
    owners = random.permutation(np.repeat(np.arange(families), sizes))
    within = (random.random(count) ** 2 * clusters[owners]).astype(int)
    parents = (np.cumsum(clusters) - clusters)[owners] + within
    return relatives([founders[i] for i in parents.tolist()], random, 0.02, 0.25), owners


def scrambled_families(
    real: Iterable[list[str]], families: int, count: int, random: np.random.Generator
) -> list[tuple[str, str]]:
    """Sequences and labels in random order, of families that are as diverse as the real ones.

    Each is a real family's alignment, with blocks of three columns in an order of its own. So it
    is related to no other. Members beyond the real ones lie 30 to 50% away from one of those.
    """
    import pyfamsa

    tables, aligner = [], pyfamsa.Aligner(refine=False)
    for texts in real:
        rows = aligner.align(pyfamsa.Sequence(b"%d" % i, t.encode()) for i, t in enumerate(texts))
        tables.append(np.array([np.frombuffer(row.sequence, np.uint8) for row in rows]))
    weights = np.resize([len(table) for table in tables], families)
    found = []
    for number, size in enumerate(
        2 + random.multinomial(count - 2 * families, weights / weights.sum())
    ):
        table = tables[number % len(tables)]
        blocks = random.permutation(table.shape[1])[np.arange(table.shape[1]) // 3]
        rows = table[:size, np.argsort(blocks, kind="stable")]
        texts = [row.tobytes().decode().replace("-", "") for row in rows]
        parents = random.integers(len(texts), size=size - len(texts))
        texts += relatives([texts[i] for i in parents], random, 0.3, 0.5)
        found += [(text, f"f{number}") for text in texts]
    return [found[i] for i in random.permutation(count)]
