"""Made-up queries to calibrate on: sequences of no family, and pieces of real ones."""

import numpy as np

from protsvm.base.arrays import Codes
from protsvm.io.alphabet import ENCODE, UNKNOWN
from protsvm.io.encoded import Sequences

_HEPTAD_CORE = np.frombuffer(b"LLLLIVMA".translate(ENCODE), np.uint8)
_HEPTAD_SURFACE = np.frombuffer(b"EEEEKKKQQRRAADSNL".translate(ENCODE), np.uint8)
_LONGEST = 1000
_SHORTEST_FRAGMENT = 30


def shuffled_decoys(training: Sequences, count: int) -> Sequences:
    """Training sequences with their residues in a random order. A third are fragments."""
    random = np.random.default_rng(1)
    parts = []
    for source in random.integers(len(training), size=count):
        letters = random.permutation(training[source])[:_LONGEST]
        if random.random() < 1 / 3:
            letters = letters[: max(12, int(len(letters) * random.random()))]
        parts.append(letters.tobytes())
    return Sequences.from_parts(parts)


def biased_decoys(training: Sequences, count: int) -> Sequences:
    """Low-complexity sequences, short repeats and coiled coils, as long as the training set's."""
    random = np.random.default_rng(2)

    def few_letters(length: int) -> Codes:
        shares = random.dirichlet(np.full(UNKNOWN, random.uniform(0.03, 0.4)))
        return random.choice(UNKNOWN, length, p=shares).astype(np.uint8)

    def repeat(length: int) -> Codes:
        letters = np.resize(random.choice(training.codes, random.integers(1, 8)), length)
        return np.where(
            random.random(length) < 0.15, random.choice(training.codes, length), letters
        )

    def coiled_coil(length: int) -> Codes:
        core = np.isin(np.arange(length) % 7, (0, 3))
        inside, outside = (random.choice(each, length) for each in (_HEPTAD_CORE, _HEPTAD_SURFACE))
        return np.where(core, inside, outside)

    makers = (few_letters, repeat, coiled_coil)
    lengths = np.clip(random.choice(training.lengths, count), 30, _LONGEST)
    return Sequences.from_parts([makers[i % 3](n).tobytes() for i, n in enumerate(lengths)])


def pieces(sequences: Sequences, random: np.random.Generator) -> Sequences:
    """Of each sequence a fragment or, for one in three, the whole between unrelated residues."""
    parts = []
    for own in map(sequences.__getitem__, range(len(sequences))):
        if random.random() < 1 / 3:
            flanks = (random.choice(sequences.codes, size) for size in random.integers(200, size=2))
            parts.append(np.concatenate([next(flanks), own, next(flanks)]).tobytes())
        else:
            size = min(len(own), max(_SHORTEST_FRAGMENT, int(len(own) * random.uniform(0.2, 0.7))))
            start = random.integers(len(own) - size + 1)
            parts.append(own[start : start + size].tobytes())
    return Sequences.from_parts(parts)
