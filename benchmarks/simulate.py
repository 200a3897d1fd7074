"""Simulated sequences, made from real domains."""

import numpy as np
from Bio.Align import substitution_matrices

LETTERS = np.array(list("ACDEFGHIKLMNPQRSTVWY"))


def shuffled(sequence: str, random: np.random.Generator) -> str:
    """The same residues in a random order."""
    return "".join(random.permutation(list(sequence)))


def relatives(parents: list[str], random: np.random.Generator) -> list[str]:
    """A relative of each: 20 to 60% of its residues changed by BLOSUM62's odds, and a few gaps."""
    blosum, everything = substitution_matrices.load("BLOSUM62"), "".join(parents)
    odds = np.array([[2 ** (blosum[a, b] / 2) * (a != b) for b in LETTERS] for a in LETTERS])
    odds *= [everything.count(letter) + 1 for letter in LETTERS]
    steps = np.cumsum(odds / odds.sum(axis=1, keepdims=True), axis=1)[:, :-1]
    children = []
    for parent in parents:
        codes = np.searchsorted(LETTERS, list(parent)).clip(max=19)
        changed = (random.random((len(codes), 1)) > steps[codes]).sum(axis=1)
        codes = np.where(random.random(len(codes)) < random.uniform(0.2, 0.6), changed, codes)
        for _ in range(random.poisson(len(codes) / 70)):
            at, size = random.integers(len(codes)), random.geometric(0.4)
            inserted = random.random() < 0.5 or len(codes) < 20 + size
            middle = random.choice(changed, size * inserted)
            codes = np.concatenate([codes[:at], middle, codes[at + size * (not inserted) :]])
        children.append("".join(LETTERS[codes]))
    return children
