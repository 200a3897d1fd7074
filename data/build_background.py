"""Make protsvm/train/proteins/proteins.fa.xz: python data/build_background.py $PROTSVM_DATA

Three fifths are non-enzymes, and the others enzymes with a different EC number each. None is close
to a query of the enzyme task or to a protein of E. coli.
"""

import lzma
import random
import sys
from pathlib import Path

import protsvm
from protsvm.base.files import read_lines

COUNT, ENZYMES, LONGEST, WORD = 1000, 400, 600, 15


def words(sequence: str) -> set[str]:
    return {sequence[i : i + WORD] for i in range(len(sequence) - WORD + 1)}


def main(data: Path) -> None:
    task, chance = data / "enzyme-task", random.Random(0)
    tested = protsvm.read_fasta(task / "queries.fa")
    tested += protsvm.read_fasta(data / "ecoli/UP000000625_83333.fasta")
    barred = set().union(*(words(record.sequence) for record in tested))
    numbers = dict(line.split() for line in read_lines(task / "train.tsv.xz"))
    chosen: list[protsvm.Record] = []
    for name, count in (("train.fa.xz", ENZYMES), ("background.fa", COUNT - ENZYMES)):
        records, kept = protsvm.read_fasta(task / name), {}
        for record in chance.sample(records, len(records)):
            usable = len(kept) < count and len(record.sequence) <= LONGEST
            if usable and barred.isdisjoint(words(record.sequence)):
                kept.setdefault(numbers.get(record.id, record.id), record)
        chosen += kept.values()
    chance.shuffle(chosen)
    text = "".join(f">{record.id}\n{record.sequence}\n" for record in chosen)
    (Path(__file__).parent.parent / "protsvm/train/proteins/proteins.fa.xz").write_bytes(
        lzma.compress(text.encode())
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
