"""Proteins that are more than one domain: fusions, inserts and tags, and parts of enzymes."""

import re
from collections.abc import Iterable, Iterator
from functools import cache

import numpy as np
import pandas as pd

import protsvm
from benchmarks.common import data, write_fasta
from benchmarks.tasks import PROTEOME, calls_of, task

PAIRS = 1000
PELB = "MKYLLPTAAAGLLLLAAQPAMA"
ADDED = {
    "the pET-28a leader": ("MGSSHHHHHHSSGLVPRGSHM", ""),
    "a C-terminal His tag": ("", "LEHHHHHH"),
    "the pelB signal peptide": (PELB, ""),
    "that of DsbA": ("MKKIWLALAGLVLAFSASA", ""),
    "a linker and a FLAG tag": ("", "GGGGSGGGGSGGGGSDYKDDDDK"),
}


def calls(command: str, texts: Iterable[str], name: str = "superfamily") -> pd.DataFrame:
    return calls_of(command, task(name).model(), write_fasta("made.fa", texts))[1]


@cache
def pairs() -> list[tuple[pd.Series, pd.Series]]:
    """Test domains of two superfamilies, each of which is called rightly alone."""
    queries, random = task("superfamily").queries, np.random.default_rng(0)
    called = queries[calls("classify", queries.sequence).family == queries.label]
    drawn = (
        (called.iloc[a], called.iloc[b])
        for a, b in random.integers(len(called), size=(2 * PAIRS, 2))
    )
    return [(a, b) for a, b in drawn if a.label != b.label][:PAIRS]


def fusions() -> Iterator[str]:
    found = calls("classify", (a.sequence + b.sequence for a, b in pairs())).families.str.split(";")
    both = np.mean(
        [{a.label, b.label} <= set(own) for (a, b), own in zip(pairs(), found, strict=True)]
    )
    more = sum(
        bool(set(own) - {a.label, b.label, ""}) for (a, b), own in zip(pairs(), found, strict=True)
    )
    yield f"{PAIRS} fusions: {both:.3f} have both labels in families; {more} have another"


def inserts() -> Iterator[str]:
    random = np.random.default_rng(1)
    cuts = [int(len(host.sequence) * random.uniform(0.25, 0.75)) for host, _ in pairs()]
    texts = (
        a.sequence[:at] + b.sequence + a.sequence[at:]
        for (a, b), at in zip(pairs(), cuts, strict=True)
    )
    found = calls("scan", texts).groupby("id").family.apply(list)
    counts = np.array(
        [[found[str(i)].count(each.label) for each in pair] for i, pair in enumerate(pairs())]
    )
    hosts, guests = (counts > 0).mean(axis=0)
    yield (
        f"{PAIRS} inserts: scan finds {(counts > 0).mean():.3f} of the domains (hosts {hosts:.3f}, "
        f"guests {guests:.3f}); {np.mean(counts[:, 0] > 1):.3f} of the hosts are listed twice"
    )


def tags() -> Iterator[str]:
    for name in ("superfamily", "enzyme"):
        texts = task(name).queries.sequence
        plain = calls("classify", texts, name).family
        for title, (before, after) in ADDED.items():
            changed = np.sum(calls("classify", before + texts + after, name).family != plain)
            yield (
                f"{name}, {title}: {changed} queries change, {changed / len(plain):.2%} of all and "
                f"{changed / np.sum(plain != ''):.2%} of the number called"
            )


def parts() -> Iterator[str]:
    """Proteins of E. coli that match a small part of an enzyme, and a signal peptide alone."""
    genes = {
        m[1]: r.sequence
        for r in protsvm.read_fasta(data(PROTEOME))
        if (m := re.search(r"GN=(\S+)", r.description))
    }
    texts = {
        "YcaR": genes["ycaR"],
        "YrdD": genes["yrdD"],
        "Xni": genes["ygdG"],
        "pelB's signal": PELB,
    }
    for name, row in zip(
        texts, calls("classify", texts.values(), "enzyme").itertuples(), strict=True
    ):
        call = f"{row.status}, {row.best_family} at {row.confidence:.3f}"
        yield f"{name}: {call}, complete {row.complete}"
    known = task("enzyme").queries[task("enzyme").known]
    whole = calls("classify", known.sequence, "enzyme").family
    halves = calls("classify", [text[: len(text) // 2] for text in known.sequence], "enzyme")[
        whole != ""
    ]
    same = halves.family == whole[whole != ""]
    yield (
        f"the first halves of {len(halves):,} enzymes that are called: {same.mean():.3f} keep the "
        f"call, and {np.mean(halves.match[same] == 'partial'):.3f} of those are marked partial"
    )


def proteome() -> Iterator[str]:
    for name in ("superfamily", "enzyme"):
        model = task(name).model()
        costs = {
            command: sorted(calls_of(command, model, data(PROTEOME))[0] for _ in range(3))[1]
            for command in ("classify", "scan")
        }
        ratio = costs["scan"].seconds / costs["classify"].seconds
        both = f"classify {costs['classify']}; scan {costs['scan']}"
        yield f"E. coli, {name}: {both}, {ratio:.2f} times"


CASES = {"fusions": fusions, "inserts": inserts, "tags": tags, "parts": parts, "proteome": proteome}


def run(cases: Iterable[str] = CASES) -> Iterator[str]:
    for case in cases:
        yield from CASES[case]()
