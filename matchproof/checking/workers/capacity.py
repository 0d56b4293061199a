"""How many workers suit this machine. Two that share a core each use more processor time."""

import math
import os
from contextlib import suppress
from pathlib import Path

# Every core is used up to this many. Beyond it every second one is, since two often share the hardware.
ALL_CORES = 4
MAX_WORKERS = 16
BYTES_PER_WORKER = 2**29


def capacity(groups: Path = Path("/sys/fs/cgroup")) -> int:
    """The number of workers to run. A container sees all of its host; `groups` holds what it may really use."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    limits: list[float] = [max(min(cores, ALL_CORES), cores // 2), MAX_WORKERS]
    for files in (("cpu.max",), ("cpu/cpu.cfs_quota_us", "cpu/cpu.cfs_period_us")):
        if len(quota := _numbers(groups, *files)) == 2:
            limits.append(math.ceil(quota[0] / quota[1]))
    memory = [*_numbers(groups, "memory.max"), *_numbers(groups, "memory/memory.limit_in_bytes")]
    with suppress(AttributeError, ValueError, OSError):
        memory.append(os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE"))
    return max(int(min(limits + [size / BYTES_PER_WORKER for size in memory if size > 0])), 1)


def _numbers(folder: Path, *files: str) -> list[int]:
    """The positive numbers in the files. No limit is written as max or -1."""
    with suppress(OSError):
        words = [word for file in files for word in (folder / file).read_bytes().split()]
        return [int(word) for word in words if word.isdigit() and int(word)]
    return []
