"""measure.py OUT COMMAND...: run a command, and write its seconds and peak megabytes as JSON.

Snakemake's own benchmark directive samples memory, and so misses the peak of a short job.
"""

import json
import resource
import subprocess
import sys
import time
from pathlib import Path

if __name__ == "__main__":
    started = time.perf_counter()
    status = subprocess.call(sys.argv[2:])
    seconds = time.perf_counter() - started
    unit = 1 if sys.platform == "darwin" else 1024
    megabytes = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * unit / 1e6
    Path(sys.argv[1]).write_text(json.dumps({"seconds": seconds, "megabytes": megabytes}))
    sys.exit(status)
