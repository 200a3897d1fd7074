"""Kills, Ctrl-C, and input past each limit under a cap on memory."""

import gzip
import random
import resource
import signal
import subprocess
import time
import zipfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import protsvm
from benchmarks.common import PROTSVM, RESULTS, cli, public, write_fasta
from protsvm.io.sample import sample_path

TRAIN, MODEL = sample_path("train"), RESULTS / "robust.protsvm"


def start(*words: object, cap: int | None = None) -> subprocess.Popen[str]:
    def limit() -> None:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        if cap:
            resource.setrlimit(resource.RLIMIT_AS, (cap, cap))

    command = [*PROTSVM, *map(str, words), "--quiet"]
    return subprocess.Popen(
        command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True, preexec_fn=limit
    )


def kills(words: list[object], output: Path) -> str:
    """Half of the kills come at a random time, and half just after the output was opened."""
    seconds, whole, chance = (
        cli(*words, "-o", output).seconds,
        output.read_bytes(),
        random.Random(0),
    )
    found = Counter[str]()
    for number in range(100):
        output.write_bytes(b"earlier")
        process = start(*words, "-o", output)
        if number % 2:
            time.sleep(chance.uniform(0, 1.1 * seconds))
        else:
            time.sleep(0.2)  # past the check that the folder can be written to
            while process.poll() is None and not any(RESULTS.glob(".protsvm-*")):
                pass
            time.sleep(chance.uniform(0, 0.003))
        process.kill()
        process.communicate()
        found[{b"earlier": "earlier", whole: "new"}.get(output.read_bytes(), "PARTIAL")] += 1
        for leftover in RESULTS.glob(".protsvm-*"):
            found["of which mid-write"] += 1
            leftover.unlink()
    return f"100 kills of {words[0]} left: {dict(found)}"


def interrupts() -> Iterator[str]:
    fasta, out = public("scope-2.06")[0], RESULTS / "interrupted"
    giants = write_fasta("giants.fa", ["".join(random.choices("ACDEFGHIKL", k=90_000))] * 4)
    for words in (
        ["train", fasta, "--level", "fold"],
        ["train", fasta, "--level", "fold", "--kernel", "spectrum(2)", "-C", 1e6],
        ["gram", fasta, "--kernel", "mismatch(10,3)"],
        ["gram", giants],
    ):
        process = start(*words, "-o", out)
        time.sleep(5)
        started = time.perf_counter()
        process.send_signal(signal.SIGINT)
        process.communicate()
        name = " ".join(getattr(word, "stem", str(word))[:14] for word in words)
        seconds = time.perf_counter() - started
        yield f"Ctrl-C in {name}: exit {process.returncode} after {seconds:.2f} s"


def bomb(name: str, head: bytes, filler: bytes) -> Path:
    """A small file that unpacks to 4 GB."""
    member = gzip.compress(filler * (2**24 // len(filler)))
    (RESULTS / name).write_bytes(gzip.compress(head) + member * 256)
    return RESULTS / name


def limits() -> Iterator[str]:
    huge = RESULTS / "huge.protsvm"
    with zipfile.ZipFile(huge, "w") as archive:
        archive.writestr("manifest.json", "{}")
        archive.getinfo("manifest.json").file_size = 2**40
    train = ["train", TRAIN, "-o", RESULTS / "refused"]
    cases = {
        "one endless line": ["classify", MODEL, bomb("line.gz", b">a\n", b"MKV")],
        "an endless record": ["classify", MODEL, bomb("record.gz", b">a\n", b"MKVL" * 15 + b"\n")],
        "an endless header": ["classify", MODEL, bomb("header.gz", b">", b"name")],
        "an endless table": [*train, "--labels", bomb("table.gz", b"", b"a\tb\n")],
        "too many masks": [*train, "--kernel", "gapped(30,10)"],
        "too large a k": [*train, "--kernel", "spectrum(1000000)"],
        "a deep spec": [*train, "--kernel", "rbf(" * 500 + "spectrum(3)" + ")" * 500],
        "a long spec": [*train, "--kernel", "+".join(["spectrum(3)"] * 5000)],
        "a huge model": ["classify", huge, TRAIN],
        "too little memory": [*train, "--max-memory", "10M"],
    }
    for name, words in cases.items():
        started = time.perf_counter()
        process = start(*words, cap=2 * 10**9)
        message = process.communicate()[1].replace(str(RESULTS), "").partition("\n")[0]
        seconds = time.perf_counter() - started
        yield f"{name}: exit {process.returncode} in {seconds:.2f} s, {message[:90]}"


def run() -> Iterator[str]:
    yield kills(["train", TRAIN, "--kernel", "spectrum(3)"], MODEL)
    cli("train", TRAIN, "--kernel", "spectrum(3)", "-o", MODEL)
    queries = write_fasta("many.fa", [record.sequence for record in protsvm.read_fasta(TRAIN)] * 60)
    yield kills(["classify", MODEL, queries], RESULTS / "killed.tsv")
    yield from interrupts()
    yield from limits()
