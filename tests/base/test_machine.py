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
