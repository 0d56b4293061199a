"""Sends units to Slurm through submitit, as one job array for each stage."""

import os
import shutil
import subprocess
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

import submitit

from matchproof.deep.runner import units
from matchproof.deep.runner.engines import Crash, Engine, Outcome
from matchproof.deep.runner.units import Unit
from matchproof.errors import InputError

# How often a job may reach its time limit and go on. Pre-emptions are not counted.
TIME_LIMITS = 100
# A shared file system may show a result this many seconds after the job has left the queue.
PATIENCE = float(os.environ.get("MATCHPROOF_SLURM_PATIENCE") or 30)
ARRAY, DEFAULTS = 1000, {"time": "240", "cpus-per-task": "1"}


class _Requeued:
    """A job that submitit requeues on Slurm's warning, by asking for `checkpoint`. It resumes from the run folder."""

    def __call__(self, unit: Unit) -> Outcome:
        return next(units.as_job(replace(unit, threads=int(os.environ.get("SLURM_CPUS_PER_TASK", "1")))))

    def checkpoint(self, unit: Unit) -> Any:
        return submitit.helpers.DelayedSubmission(self, unit)


def _queued() -> set[str] | None:
    """The ids of the queued jobs, or None if Slurm did not answer. `sacct` would need an accounting database."""
    listing = subprocess.run(["squeue", "--me", "--noheader", "--array", "--format=%i"], capture_output=True, text=True)
    return None if listing.returncode else set(listing.stdout.split())


def _outcome(job: Any) -> Outcome:
    kind, value = submitit.core.utils.pickle_load(job.paths.result_pickle)
    return value if kind == "success" else Crash(str(value))


def engine(folder: Path, options: Mapping[str, str], jobs: int | None) -> Engine:
    """An engine that submits to Slurm. `options` are sbatch's long options, such as partition, time or gpus."""
    if not shutil.which("sbatch"):
        raise InputError("--slurm needs sbatch, which is not on the PATH; run this on a login node")
    chosen = DEFAULTS | dict(options)
    if not chosen["time"].isdecimal():
        raise InputError(f"--slurm time={chosen['time']}: give the time limit in minutes, such as time=240")
    executor = submitit.SlurmExecutor(folder, max_num_timeout=TIME_LIMITS)
    executor.update_parameters(
        job_name="matchproof",
        time=int(chosen.pop("time")),
        array_parallelism=jobs or 256,
        stderr_to_stdout=True,
        signal_delay_s=20,
        additional_parameters=chosen,
    )

    def run(batch: Sequence[Unit]) -> Iterator[tuple[Unit, Outcome]]:
        waiting: dict[Any, Unit] = {}
        gone: dict[Any, float] = {}
        try:
            for start in range(0, len(batch), ARRAY):
                try:
                    some = batch[start : start + ARRAY]
                    waiting |= zip(executor.map_array(_Requeued(), some), some, strict=True)
                except submitit.core.utils.FailedJobError as error:
                    raise InputError(f"Slurm refused the jobs: {' '.join(str(error).split())[:300]}") from None
            pause = 0.5
            while waiting:
                time.sleep(pause := min(pause * 1.1, 30))
                queued, now = _queued(), time.monotonic()
                for job in list(waiting):
                    if job.paths.result_pickle.exists():
                        yield waiting.pop(job), _outcome(job)
                    elif queued is None or job.job_id in queued:
                        gone.pop(job, None)
                    elif now - gone.setdefault(job, now) > PATIENCE:
                        yield waiting.pop(job), Crash(f"job {job.job_id} ended with no result; see {job.paths.stdout}")
        finally:
            if waiting:
                with suppress(OSError):
                    subprocess.run(["scancel", *(job.job_id for job in waiting)], capture_output=True)

    return run
