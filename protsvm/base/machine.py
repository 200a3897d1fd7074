"""The cores and the memory that this process may use, in a container or a cluster job too."""

import math
import os
import sys
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from protsvm.base.errors import ProtsvmError

_OWN_GROUPS = Path("/proc/self/cgroup")
_GROUPS = Path("/sys/fs/cgroup")


def available_cores() -> int:
    """The cores that this process may run on, or fewer if a quota or a scheduler says so."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return min([cores or 1, *_cpu_quotas(), *_granted("SLURM_CPUS_PER_TASK", "NSLOTS")])


def available_memory() -> float:
    """The bytes that the machine, control groups, Slurm and ``ulimit -v`` all allow."""
    import psutil

    limits = _limits("memory", "memory.max") + _limits("memory", "memory.limit_in_bytes")
    allowed = [psutil.virtual_memory().total, *(limit for (limit,) in limits)]
    cores, *_ = *_granted("SLURM_CPUS_PER_TASK", "SLURM_CPUS_ON_NODE"), 1
    allowed += [2**20 * size for size in _granted("SLURM_MEM_PER_NODE")]
    allowed += [2**20 * size * cores for size in _granted("SLURM_MEM_PER_CPU")]
    if sys.platform == "linux":
        process = psutil.Process()
        if (space := process.rlimit(psutil.RLIMIT_AS)[0]) != psutil.RLIM_INFINITY:
            used = process.memory_info()  # libraries and stacks take addresses that they never fill
            allowed.append(space - (used.vms - used.rss))
    return float(min(allowed))


def require_memory(needed: float, what: str, advice: str) -> None:
    """Refuse work that the system would otherwise kill halfway."""
    if needed > (limit := available_memory()):
        raise ProtsvmError(
            f"{what} needs {needed / 1e9:.1f} GB of memory, and there are {limit / 1e9:.1f}. "
            + advice
        )


def _granted(*variables: str) -> list[int]:
    """The numbers that a scheduler has put in these variables. Zero is no limit."""
    values = (os.environ.get(name, "") for name in variables)
    return [int(value) for value in values if value.isdecimal() and int(value)]


@cache
def _cpu_quotas() -> list[int]:
    shares = _limits("cpu", "cpu.max") + _limits("cpu", "cpu.cfs_quota_us", "cpu.cfs_period_us")
    return [math.ceil(quota / period) for quota, period in shares]


def _limits(controller: str, *names: str) -> list[list[int]]:
    """The numbers in these files, for each group that sets them. No limit is "max" or -1."""
    found = []
    for folder in _group_folders(controller):
        try:
            words = [word for name in names for word in (folder / name).read_text().split()]
        except OSError:
            continue
        if words and all(word.isdigit() for word in words):
            found.append([int(word) for word in words])
    return found


def _group_folders(controller: str) -> Iterator[Path]:
    """This process's control group and those above it, in version 2 and in version 1."""
    for line in _OWN_GROUPS.read_text().splitlines() if _OWN_GROUPS.exists() else ():
        _, controllers, path = line.split(":", 2)
        if not controllers or controller in controllers.split(","):
            root, group = _GROUPS / (controllers and controller), Path(path.lstrip("/"))
            yield from (root / folder for folder in (group, *group.parents))
