"""Rebuild scop_sample/ from Debian's hmmer-examples and python-biopython-doc."""

import hashlib
from pathlib import Path

from Bio import SeqIO
from xopen import xopen

HMMER = Path("/usr/share/doc/hmmer/examples")
BIOPYTHON = Path("/usr/share/doc/python-biopython-doc/Tests/Stockholm")
FAMILIES = [
    ("a.1.1.2", "Globins", HMMER / "tutorial/globins45.fa"),
    ("a.74.1.1", "Cyclin_N", BIOPYTHON / "pfam8.seed.txt.gz"),
    ("b.1.2.1", "fn3", HMMER / "tutorial/fn3.sto"),
    ("c.37.1.12", "SMC_N", HMMER / "testsuite/SMC_N.sto.gz"),
    ("d.58.7.1", "RRM_1", HMMER / "testsuite/RRM_1.sto.gz"),
    ("d.144.1.7", "Pkinase", HMMER / "tutorial/Pkinase.sto"),
    ("f.41.1.1", "SecY", HMMER / "easel/demotic/examples/example-single.sto.gz"),
]
OUTSIDERS = [
    ("Caudal_act", HMMER / "testsuite/Caudal_act.sto.gz"),
    ("LuxC", HMMER / "testsuite/LuxC.sto.gz"),
]


def distinct(path: Path) -> list[tuple[str, str]]:
    """The ids and ungapped sequences of a file, ordered by the SHA-256 of the id."""
    with xopen(path, encoding="latin-1") as file:
        records = SeqIO.parse(file, "fasta" if path.suffix == ".fa" else "stockholm")
        ids = {"".join(filter(str.isalpha, str(r.seq))).upper(): r.id for r in records}
    pairs = ((name, sequence) for sequence, name in ids.items())
    return sorted(pairs, key=lambda pair: hashlib.sha256(pair[0].encode()).hexdigest())


def main() -> None:
    train, queries = [], []
    for code, family, path in FAMILIES:
        for rank, (name, sequence) in enumerate(distinct(path)[:60], 1):
            (train if rank % 6 else queries).append(f">{name} {code} {family}\n{sequence}\n")
    for family, path in OUTSIDERS:
        queries += [f">{name} none {family}\n{sequence}\n" for name, sequence in distinct(path)[:4]]
    folder = Path(__file__).parent / "scop_sample"
    (folder / "train.fa").write_text("".join(train))
    (folder / "queries.fa").write_text("".join(queries))


if __name__ == "__main__":
    main()
