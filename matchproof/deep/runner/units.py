"""The units of work that an engine hands out. Each leaves its result in the run folder."""

import hashlib
import json
import os
import platform
import time
import traceback
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from functools import cache, lru_cache
from importlib import metadata
from pathlib import Path
from typing import Any

import torch

from matchproof.deep.penalty.divergence import Diverged
from matchproof.deep.runner import devices, ranks, store
from matchproof.deep.runner.block import Location
from matchproof.deep.runner.design import Setting
from matchproof.deep.runner.task import Job, Task
from matchproof.errors import InputError
from matchproof.version import __version__

_PACKAGE = Path(__file__).parents[2]
# The code that decides a run's numbers, beside the block's own. What a block declares is hashed by value, so that
# its words may change.
_CODE = ("deep/**/*.py", "numerics/estimation/**/*.py", "numerics/arrays.py")
_NOT_RUN = (
    "deep/recipe/*.py",
    *(f"deep/runner/{name}.py" for name in ("aggregation", "answers", "intervals", "judging", "results")),
)
_LIBRARIES = ("torch", "transformers", "numpy", "scikit-learn", "peft")


@dataclass(frozen=True)
class Request:
    """A block to run, whose run folder goes under `root`."""

    block: Location
    scale: str
    data: Path | None
    device: str
    root: Path


@dataclass(frozen=True)
class Unit:
    """One piece of work. `stage` is survey, start, trial or final. The survey finds the `folder` for the others."""

    request: Request
    stage: str
    folder: Path
    part: str = ""
    seed: int = 0
    arm: str = ""
    strength: float = 0.0
    shows: bool = False
    threads: int = field(default=1, compare=False)
    gpus: int = field(default=0, compare=False)

    @property
    def label(self) -> str:
        name = " ".join(filter(None, (self.request.block.name, self.part, self.arm or self.stage)))
        return name if self.stage == "survey" else f"{name}, seed {self.seed}"

    @property
    def file(self) -> Path:
        name = f"{self.stage} {self.arm} {self.strength:g} {self.seed}" if self.arm else f"{self.stage} {self.seed}"
        return self.folder / store.slug(self.part or "main") / f"{store.slug(name)}.json"


@lru_cache(maxsize=1)
def _tasks(request: Request) -> dict[str, Task]:
    if request.device != "cpu":
        os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")
    device, found = ranks.join(devices.choose_device(request.device)), {}
    devices.make_current(device)
    if device.type != "cpu":
        torch.use_deterministic_algorithms(True, warn_only=True)
    # Subnormal numbers, which confident networks make, slow a CPU many times over.
    torch.set_flush_denormal(True)
    for part in request.block.load().parts:
        found[part.name] = part.task(Setting(request.scale, part.plans[request.scale], request.data))
        found[part.name].device = device
    return found


def _code(block: Location) -> str:
    """A digest of the code that decides the block's numbers."""
    files = {file for pattern in _CODE for file in _PACKAGE.glob(pattern) if not any(map(file.match, _NOT_RUN))}
    files |= {file for folder in block.code for file in folder.rglob("*.py")}
    text = "".join(file.read_text(encoding="utf-8") for file in sorted(files))
    return hashlib.sha256(text.encode()).hexdigest()


def _processor() -> str:
    with suppress(OSError, StopIteration):
        lines = Path("/proc/cpuinfo").read_text().splitlines()
        return next(line.partition(":")[2].strip() for line in lines if line.startswith("model name"))
    return platform.processor() or platform.machine()


def _survey(unit: Unit) -> dict[str, Any]:
    """The block's survey, and its `folder`, whose name is a digest of whatever changes a run's numbers."""
    request, tasks = unit.request, _tasks(unit.request)
    device = next(iter(tasks.values())).device
    if (batch := min(task.plan.batch for task in tasks.values())) < 2 * ranks.count():
        raise InputError(
            f"{request.block.name} has batches of {batch} at this scale, so use at most {batch // 2} processes"
        )
    configuration = {
        "block": request.block.name,
        "parts": {
            part.name: {
                "plan": asdict(part.plans[request.scale]),
                "arms": {name: [asdict(arm), arm.tuning] for name, arm in part.arms.items()},
                "data": tasks[part.name].origin.digest,
            }
            for part in request.block.load().parts
        },
        "device": device.type + ", bfloat16" * devices.has_bfloat16(device),
        "processes": ranks.count(),
        "code": _code(request.block),
        "versions": {"matchproof": __version__} | {name: metadata.version(name) for name in _LIBRARIES},
    }
    digest = hashlib.sha256(json.dumps(configuration, sort_keys=True).encode()).hexdigest()[:12]
    folder = request.root / f"{request.block.name}-{request.scale}-{digest}"

    def surveyed() -> dict[str, Any]:
        if found := store.read(folder / "survey.json"):
            return found
        began, parts = time.monotonic(), {}
        for name, task in tasks.items():
            task.folder = folder
            about = {"origin": asdict(task.origin), "measure": task.measure, "sweep": task.sweep}
            parts[name] = task.survey() | about
        hardware = devices.describe(device) if device.type != "cpu" else _processor()
        about = {"configuration": configuration, "parts": parts, "hardware": hardware}
        store.write(folder / "survey.json", about | {"wall": (time.monotonic() - began) * unit.threads})
        # As the next command will read it, with lists for tuples.
        return surveyed()

    return ranks.on_first(surveyed) | {"folder": str(folder)}


def gpus(device: str) -> int:
    """How many GPUs the runs may be spread over."""
    return torch.cuda.device_count() if devices.resolved(device) == "cuda" else 0


@cache
def _claim_gpu(root: Path, count: int) -> tuple[int, object]:
    """The first GPU that no other local worker holds, and the lock that keeps it while this one lives."""
    from filelock import FileLock, Timeout

    for index in range(count):
        with suppress(Timeout):
            lock = FileLock(root / f".gpu-{index}.lock")
            lock.acquire(blocking=False)
            return index, lock
    return os.getpid() % count, None


def perform(unit: Unit) -> dict[str, Any]:
    """The unit's result, which is also written to its file."""
    torch.set_num_threads(unit.threads)
    if unit.gpus > 1:
        torch.cuda.set_device(_claim_gpu(unit.request.root, unit.gpus)[0])
    if unit.stage == "survey":
        return _survey(unit)
    task, began = _tasks(unit.request)[unit.part], time.monotonic()
    task.folder, task.name, checkpoint = unit.folder, unit.file.parent.name, unit.file.with_suffix(".checkpoint")
    try:
        if unit.stage == "start":
            found = task.start(unit.seed, unit.label)
        else:
            arm = unit.request.block.load().part(unit.part).arms[unit.arm]
            found = task.run(
                Job(unit.label, arm, unit.strength, unit.seed, unit.stage == "final", checkpoint, unit.shows)
            )
    except Diverged as error:
        found = {"failure": f"diverged {error}"}
    found["wall"] = (time.monotonic() - began) * unit.threads
    ranks.on_first(lambda: store.write(unit.file, found))
    checkpoint.unlink(missing_ok=True)
    return found


def as_job(unit: Unit) -> Iterator[dict[str, Any] | InputError]:
    """Yields the unit's result to a worker. Bad input is a value too, so that it reaches the user with no traceback."""
    try:
        yield perform(unit)
    except InputError as error:
        yield error
    except RuntimeError:
        if torch.cuda.is_initialized():
            # After a failed check on the device, nothing more can run in this process.
            traceback.print_exc()
            os._exit(1)
        raise
