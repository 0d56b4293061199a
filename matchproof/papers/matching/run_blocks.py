"""`matchproof run` for the thirteen blocks: where the data and the runs are, and which engine does the work."""

import os
import shlex
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

from matchproof.deep.runner import ranks
from matchproof.errors import InputError, InternalError
from matchproof.papers.matching import blocks, scoreboard
from matchproof.papers.matching.blocks import departures
from matchproof.reports.record import Record

_NEEDED = ("torch", "sklearn", "transformers", "peft", "PIL", "h5py")
_FOR_SPEECH = ("jiwer", "soundfile")


@dataclass(frozen=True)
class Options:
    scale: str = "cpu"
    data: Path | None = None
    out: Path | None = None
    seed: int = 0
    seeds: int | None = None
    device: str = "auto"
    jobs: int | None = None
    slurm: Mapping[str, str] | None = None


def _data(options: Options) -> Path | None:
    """The data's folder, or None for a smoke run that was given none and so invents its own."""
    named = options.data or os.environ.get("MATCHPROOF_DATA")
    if options.scale == "smoke" and not options.data:
        return None
    return Path(named or "data").expanduser().absolute()


def _command(name: str, options: Options, seeds: int) -> str:
    """The command that repeats the run. It has no path in it, so that a report can be shared."""
    words = ["matchproof", "run", name, "--scale", options.scale, "--seeds", str(seeds)]
    return shlex.join(
        words + ["--seed", str(options.seed)] * bool(options.seed) + ["--data", "DATA"] * bool(_data(options))
    )


@contextmanager
def _alone(root: Path, name: str) -> Iterator[None]:
    """Holds the lock on this block's runs. It goes when its holder does, however that ends."""
    from filelock import FileLock, Timeout

    lock = FileLock(root / f".{name}.lock")

    def acquire() -> None:
        try:
            root.mkdir(parents=True, exist_ok=True)
            lock.acquire(blocking=False)
        except Timeout:
            raise InputError(
                f"{root}: another command is running {name} there; wait for it, or use another --out"
            ) from None
        except OSError as error:
            raise InputError(
                f"{root}: cannot keep the runs there: {error.strerror}; name a folder with --out"
            ) from None

    if ranks.index() == 0:
        acquire()
    try:
        yield
    finally:
        lock.release()


def run(names: Sequence[str], options: Options, progress: Callable[[str], None]) -> Record:
    needed = _NEEDED + _FOR_SPEECH * ("T6A" in names) + ("submitit",) * (options.slurm is not None)
    if missing := [package for package in needed if find_spec(package) is None]:
        raise InputError(f'the blocks need {", ".join(missing)}: in the matchproof folder, run pip install ".[blocks]"')
    from matchproof.deep.runner import aggregation, engines, grid
    from matchproof.deep.runner.units import Request

    if ranks.count() > 1 and (options.slurm is not None or options.jobs):
        raise InputError("under torchrun all processes train one run together; leave out --slurm and --jobs")
    with ExitStack() as stack:
        home = options.out or Path()
        if options.scale == "smoke" and not options.out and options.slurm is None and ranks.count() == 1:
            home = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        root, found, faults, notes = home.absolute() / "runs", [], list[str](), list[str]()
        engine = engines.in_process if ranks.count() > 1 else engines.local(options.jobs, options.device)
        if options.slurm is not None:
            from matchproof.deep.runner import slurm

            engine = slurm.engine(root / "slurm", options.slurm, options.jobs)
        for name in names:
            block = blocks.load(name)
            request = Request(blocks.locate(name), options.scale, _data(options), options.device, root)
            seeds = options.seeds or (2 if options.scale == "smoke" else block.seeds)
            try:
                with _alone(root, f"{name}-{options.scale}"):
                    runs = grid.run(request, engine, options.seed, seeds, progress)
            except InputError as error:
                if len(names) == 1:
                    raise
                notes.append(f"{name} was not run: {error}")
                continue
            except InternalError as error:
                if len(names) == 1 or ranks.count() > 1:
                    raise
                faults.append(str(error))
                continue
            if options.data and request.data and not request.data.exists():
                notes.append(f"{options.data} does not exist, so {name} used data that is installed.")
            command, differences = _command(name, options, seeds), departures.listed(block, options.scale, runs.survey)
            found.append(aggregation.experiment(block, options.scale, runs, command, differences))
            faults += [
                f"{crash}\nThe other runs are kept. The same command tries this one again."
                for crash in runs.crashes[:3]
            ]
            if ranks.index() == 0:
                scoreboard.save(found[-1], root)
        if not found:
            raise (InternalError if faults else InputError)("\n".join(faults + notes))
        if _data(options) is None:
            notes.append(
                "The data was invented. For real data, pass --data; without --scale smoke, a block says what to get."
            )
        board = scoreboard.board(scoreboard.latest(root, *found))
    return Record(
        "run", options.seed, notes=tuple(notes), faults=tuple(faults), experiments=tuple(found), scoreboard=board
    )
