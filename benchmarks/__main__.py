"""python -m benchmarks [NAME[:CASE]...]: run the benchmarks named, or all of them."""

import sys
from importlib import import_module

from benchmarks.common import RESULTS

NAMES = (
    "gram",
    "solver",
    "throughput",
    "accuracy",
    "regions",
    "profiles",
    "speed",
    "domains",
    "motif",
    "robustness",
    "scale",
    "reading",
    "genomes",
    "update",
    "latency",
    "advice",
    "pages",
    "compare",
    "sensitive",
)

chosen = [word.partition(":")[::2] for word in sys.argv[1:] or NAMES]
for name, case in chosen:
    if name not in NAMES:
        sys.exit(f"no benchmark is called {name}. There are {', '.join(NAMES)}.")
    if case and case not in (cases := getattr(import_module(f"benchmarks.{name}"), "CASES", ())):
        sys.exit(f"{name} has no case {case}. It has {', '.join(cases) or 'none'}.")
RESULTS.mkdir(parents=True, exist_ok=True)
for name, case in chosen:
    title, run = f"{name}-{case}" if case else name, import_module(f"benchmarks.{name}").run
    print(f"# {title}", flush=True)
    with open(RESULTS / f"{title}.txt", "w") as file:
        for line in run([case]) if case else run():
            print(line, flush=True)
            print(line, file=file, flush=True)
