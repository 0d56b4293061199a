"""Where units of work run: in this process, in local workers, or on Slurm."""

import traceback
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from matchproof.checking import workers
from matchproof.checking.workers.capacity import capacity
from matchproof.deep.runner import devices, ranks, units
from matchproof.deep.runner.units import Unit
from matchproof.errors import InputError


@dataclass(frozen=True)
class Crash:
    """A unit that ended with no result. Unlike one that diverged, it is tried again by the next command."""

    cause: str


Outcome = dict[str, Any] | InputError | Crash
Engine = Callable[[Sequence[Unit]], Iterator[tuple[Unit, Outcome]]]


def in_process(batch: Sequence[Unit]) -> Iterator[tuple[Unit, Outcome]]:
    """Runs the units in this process. Under torchrun all processes do so in step, so one that fails ends them all."""
    for unit in batch:
        try:
            yield unit, units.perform(unit)
        except InputError as error:
            yield unit, error
        except Exception:
            if ranks.count() > 1:
                raise
            yield unit, Crash(traceback.format_exc())


def local(jobs: int | None, device: str) -> Engine:
    """An engine of local workers.

    A worker has one thread, so its numbers do not depend on how many run. GPUs take one unit each.
    A run on a GPU always gets a worker, since a failed check on the device spoils its whole process.
    """
    gpus, is_cpu = units.gpus(device), devices.resolved(device) == "cpu"
    most = jobs or gpus or (None if is_cpu else 1)
    if most == 1 and is_cpu:
        return lambda batch: in_process(
            [replace(unit, threads=capacity()) if unit.stage == "survey" else unit for unit in batch]
        )

    def run(batch: Sequence[Unit]) -> Iterator[tuple[Unit, Outcome]]:
        work = [replace(unit, threads=capacity() if unit.stage == "survey" else 1, gpus=gpus) for unit in batch]
        for done in workers.run([workers.Job(units.as_job, (unit,)) for unit in work], most=most, keep=True):
            yield batch[done.position], done.values[0] if done.values else Crash(done.fault or done.stopped)

    return run
