"""The best hit of a search tool, as a classifier.

peers.py build PEER THREADS DATABASE TRAIN.fa LABELS.tsv
peers.py search PEER THREADS DATABASE QUERIES.fa OUT.tsv
"""

import csv
import io
import shutil
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import chdir
from itertools import islice
from pathlib import Path
from typing import Any

MAX_EVALUE = 100

Hit = tuple[str, str, float, float]  # query, training sequence, E-value, bits


def run(*words: object, text: str | None = None) -> str:
    command = [str(word) for word in words]
    done = subprocess.run(command, input=text, capture_output=True, text=True, check=False)
    if done.returncode:
        sys.exit(f"{command[0]} failed:\n{done.stderr}")
    return done.stdout


def read_labels(path: Path) -> dict[str, str]:
    with path.open(newline="") as file:
        return {row["id"]: row["label"] for row in csv.DictReader(file, delimiter="\t")}


def digital(path: Path) -> Any:
    from pyhmmer import easel

    with easel.SequenceFile(path, digital=True, alphabet=easel.Alphabet.amino()) as file:
        return file.read_block()


def build(peer: str, threads: int, sequences: Path, labels: Path) -> None:
    train, index = shutil.copyfile(sequences, "train.fa"), "index"
    shutil.copyfile(labels, "labels.tsv")
    commands = {
        "blastp": ["makeblastdb", "-dbtype", "prot", "-in", train, "-out", index],
        "mmseqs2": ["mmseqs", "createdb", train, index],
        "diamond": ["diamond", "makedb", "--in", train, "-d", index],
    }
    if peer in commands:
        run(*commands[peer])
    elif peer == "profile-hmms":
        build_profiles(threads)


def build_profiles(threads: int) -> None:
    """One HMM for each family, from MAFFT's alignment, named after its first member."""
    from pyhmmer import easel, plan7

    labels, families, amino = (
        read_labels(Path("labels.tsv")),
        defaultdict(list),
        easel.Alphabet.amino(),
    )
    for each in digital(Path("train.fa")):
        families[labels[each.name]].append((each.name, each.textize().sequence))

    def profile(members: list[tuple[str, str]]) -> Any:
        text = "".join(f">{name}\n{sequence}\n" for name, sequence in members)
        if len(members) > 1:
            text = run("mafft", "--auto", "--amino", "--anysymbol", "--quiet", "-", text=text)
        with easel.MSAFile(io.BytesIO(text.encode()), "afa", digital=True, alphabet=amino) as file:
            alignment = file.read()
        alignment.name = members[0][0]
        return plan7.Builder(amino).build_msa(alignment, plan7.Background(amino))[0]

    with ThreadPoolExecutor(threads) as pool, open("profiles.hmm", "wb") as file:
        for hmm in pool.map(profile, families.values()):
            hmm.write(file, binary=True)


def hits(peer: str, threads: int, queries: Path) -> Iterator[Hit]:
    if peer in ("phmmer", "profile-hmms"):
        import pyhmmer

        if peer == "phmmer":
            search, targets = pyhmmer.phmmer, digital(Path("train.fa"))
        else:
            search, targets = pyhmmer.hmmscan, list(pyhmmer.plan7.HMMFile("profiles.hmm"))
        for found in search(digital(queries), targets, cpus=threads, E=MAX_EVALUE):
            yield from (
                (found.query.name, hit.name, hit.evalue, hit.score) for hit in islice(found, 1)
            )
        return
    with tempfile.TemporaryDirectory() as folder:
        out = Path(folder, "hits")
        commands = {
            "blastp": ["blastp", "-query", queries, "-db", "index", "-outfmt", 6, "-out", out,
                       "-evalue", MAX_EVALUE, "-num_threads", threads, "-mt_mode", 1],
            "mmseqs2": ["mmseqs", "easy-search", queries, "index", out, Path(folder, "work"),
                        "-s", 7.5, "-e", MAX_EVALUE, "--threads", threads],
            "diamond": ["diamond", "blastp", "-q", queries, "-d", "index", "-o", out,
                        "--very-sensitive", "-e", MAX_EVALUE, "-p", threads],
        }  # fmt: skip
        run(*commands[peer])
        for query, target, *_, evalue, bits in map(str.split, out.read_text().splitlines()):
            yield query, target, float(evalue), float(bits)


def search(peer: str, threads: int, queries: Path, output: Path) -> None:
    best: dict[str, tuple[float, float, str]] = {}
    for query, target, evalue, bits in hits(peer, threads, queries):
        if query not in best or (evalue, -bits) < best[query][:2]:
            best[query] = evalue, -bits, target
    labels = read_labels(Path("labels.tsv"))
    rows = (f"{query}\t{labels[target]}\t{evalue}\n" for query, (evalue, _, target) in best.items())
    output.write_text("id\tbest_family\tevalue\n" + "".join(rows))


if __name__ == "__main__":
    step, peer, threads, database, *paths = sys.argv[1:]
    files = [Path(path).resolve() for path in paths]
    Path(database).mkdir(exist_ok=True)
    with chdir(database):  # BLAST reads a space in a database's path as a separator
        (build if step == "build" else search)(peer, int(threads), *files)
