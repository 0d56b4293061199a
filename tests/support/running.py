"""Runs blocks in this process."""

from contextlib import contextmanager
from dataclasses import replace
from unittest.mock import patch

import torch

from matchproof.deep.runner import aggregation, engines, grid, shared_start, units
from matchproof.deep.runner.design import Setting
from matchproof.papers.matching import blocks
from matchproof.papers.matching.blocks import departures


@contextmanager
def as_a_worker():
    """A unit sets torch's threads, subnormal numbers and determinism, which other tests must not inherit."""
    threads = torch.get_num_threads()
    units._tasks.cache_clear()
    try:
        yield
    finally:
        units._tasks.cache_clear()
        torch.set_num_threads(threads)
        torch.set_flush_denormal(False)
        torch.use_deterministic_algorithms(False)


def echoing(batch):
    """An engine at half the cost: the second seed, which would run the same lines, gets the first one's outcomes."""
    found = dict(engines.in_process([unit for unit in batch if unit.seed != 2]))
    for unit in batch:
        yield unit, found[replace(unit, seed=1, shows=unit.stage == "final") if unit.seed == 2 else unit]


def smoke_run(name, folder, *, seeds=2, data=None, engine=engines.in_process, device="cpu"):
    with as_a_worker():
        runs = grid.run(
            units.Request(blocks.locate(name), "smoke", data, device, folder), engine, 0, seeds, lambda _: None
        )
    return runs, aggregation.experiment(
        blocks.load(name), "smoke", runs, "", departures.listed(blocks.load(name), "smoke", runs.survey)
    )


def made(name, folder, part="", **options):
    own = blocks.load(name).part(part)
    plan = replace(own.plans["smoke"], options={**own.plans["smoke"].options, **options})
    task = own.task(Setting("smoke", plan, None))
    task.folder, task.name, task.device = folder, part or "main", torch.device("cpu")
    return task


def started(task):
    """Counting the penalty's operations is slow, and only the arm at equal cost needs it."""
    with patch.object(shared_start, "penalty_cost", lambda *_: 1.0):
        task.start(1, "")
    return task.load_start(1)
