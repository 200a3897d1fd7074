import sys

import psutil
import pytest

from protsvm.base import machine
from protsvm.base.runtime import thread_count


@pytest.fixture
def groups(tmp_path, monkeypatch):
    """Stand in for the control groups of a machine with 64 cores."""

    def make(own, files):
        for name, text in {"own": own, **files}.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text + "\n")
        machine._cpu_quotas.cache_clear()

    monkeypatch.setattr(machine, "_OWN_GROUPS", tmp_path / "own")
    monkeypatch.setattr(machine, "_GROUPS", tmp_path)
    monkeypatch.setattr("os.sched_getaffinity", lambda _: range(64), raising=False)
    for name in ("CPUS_PER_TASK", "CPUS_ON_NODE", "MEM_PER_NODE", "MEM_PER_CPU"):
        monkeypatch.delenv(f"SLURM_{name}", raising=False)
    monkeypatch.delenv("NSLOTS", raising=False)
    yield make
    machine._cpu_quotas.cache_clear()


@pytest.mark.parametrize(
    ("own", "files", "threads"),
    [
        ("0::/", {"cpu.max": "200000 100000"}, 2),
        ("0::/", {"cpu.max": "max 100000"}, 64),
        ("0::/", {"cpu.max": "20000 100000"}, 1),
        ("0::/", {"cpu.max": "9900000 100000"}, 64),
        ("0::/pod/box", {"pod/cpu.max": "250000 100000", "pod/box/cpu.max": "max 100000"}, 3),
        ("0::/mine", {"other/cpu.max": "100000 100000"}, 64),
        (
            "4:cpu,cpuacct:/docker/1f",
            {"cpu/cpu.cfs_quota_us": "200000", "cpu/cpu.cfs_period_us": "50000"},
            4,
        ),
        ("4:cpu:/", {"cpu/cpu.cfs_quota_us": "-1", "cpu/cpu.cfs_period_us": "100000"}, 64),
    ],
)
def test_the_default_threads_follow_a_cpu_quota(groups, own, files, threads):
    groups(own, files)
    assert thread_count() == threads


@pytest.mark.parametrize(
    ("own", "files"),
    [
        ("0::/job/step", {"job/memory.max": "1000000", "job/step/memory.max": "max"}),
        ("5:memory:/job\n4:cpu:/", {"memory/job/memory.limit_in_bytes": "1000000"}),
    ],
)
def test_the_memory_follows_the_tightest_group(groups, own, files):
    groups(own, files)
    assert machine.available_memory() == 1e6


@pytest.mark.parametrize(
    ("variables", "threads", "mebibytes"),
    [
        ({"SLURM_CPUS_PER_TASK": "3", "SLURM_MEM_PER_NODE": "100"}, 3, 100),
        ({"SLURM_CPUS_PER_TASK": "3", "SLURM_CPUS_ON_NODE": "6", "SLURM_MEM_PER_CPU": "10"}, 3, 30),
        ({"SLURM_CPUS_ON_NODE": "6", "SLURM_MEM_PER_CPU": "10"}, 8, 60),
        ({"NSLOTS": "5"}, 5, 200),
        ({"SLURM_CPUS_PER_TASK": "16", "SLURM_MEM_PER_NODE": "4000"}, 8, 200),
        ({"SLURM_CPUS_PER_TASK": "", "NSLOTS": "many", "SLURM_MEM_PER_NODE": "0"}, 8, 200),
    ],
)
def test_a_scheduler_can_only_lower_the_limits(groups, monkeypatch, variables, threads, mebibytes):
    groups("0::/", {"cpu.max": "800000 100000", "memory.max": str(200 * 2**20)})
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    assert (thread_count(), machine.available_memory()) == (threads, mebibytes * 2**20)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces ulimit -v")
def test_the_memory_is_what_ulimit_leaves(groups):
    process = psutil.Process()
    before, used = process.rlimit(psutil.RLIMIT_AS), process.memory_info()
    process.rlimit(psutil.RLIMIT_AS, (used.vms + 10**8, before[1]))
    try:
        found = machine.available_memory()
    finally:
        process.rlimit(psutil.RLIMIT_AS, before)
    assert found == pytest.approx(used.rss + 10**8, abs=10**7)
