"""Runs a block: one job for each seed, then the comparisons."""

from collections.abc import Callable
from importlib import import_module

from matchproof import deep
from matchproof.checking import workers
from matchproof.deep import comparison
from matchproof.deep.comparison import BlockResult
from matchproof.errors import InputError, InternalError
from matchproof.papers.matching import blocks

# Each holds its own copy of torch, and they may share one GPU.
TRAINERS = 4


def unavailable() -> str | None:
    """Why training cannot run here, and what to do about it."""
    return deep._missing("torch", "sklearn")


def run_block(name: str, *, seed: int, seeds: int, device: str, progress: Callable[[str], None]) -> BlockResult:
    if reason := unavailable():
        raise InputError(reason)
    block = import_module(f"{blocks.__name__}.{name}")
    jobs = [workers.Job(block.run_seed, (seed * 1000 + k, device), lives=2) for k in range(seeds)]
    finished = {}
    for done in workers.run(jobs, most=TRAINERS):
        if done.fault or done.stopped:
            raise InternalError(f"training failed: {done.fault or done.stopped}")
        if isinstance(done.values[0], InputError):
            raise done.values[0]
        finished[done.position] = done.values
        progress(f"{name}: trained seed {len(finished)} of {seeds}")
    runs = tuple(run for k in range(seeds) for run in finished[k][1:])
    summary, comparisons = comparison.summarise(runs), comparison.compare(runs, block.PREDICTIONS)
    return BlockResult(name, block.PROTOCOL, finished[0][0], runs, summary, comparisons)
