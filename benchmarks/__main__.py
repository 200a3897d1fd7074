"""python -m benchmarks [NAME...]: run the benchmarks named, or all of them."""

import sys
from importlib import import_module

from benchmarks.common import RESULTS

NAMES = ("gram", "solver", "throughput", "latency", "domains", "motif", "robustness", "scale")

if unknown := set(sys.argv[1:]) - set(NAMES):
    sys.exit(f"no benchmark is called {', '.join(unknown)}. There are {', '.join(NAMES)}.")
RESULTS.mkdir(parents=True, exist_ok=True)
for name in sys.argv[1:] or NAMES:
    print(f"# {name}", flush=True)
    with open(RESULTS / f"{name}.txt", "w") as file:
        for line in import_module(f"benchmarks.{name}").run():
            print(line, flush=True)
            print(line, file=file, flush=True)
