"""`matchproof run`."""

from argparse import Namespace

from matchproof import console
from matchproof.cli.outcome import finish
from matchproof.deep.runner import ranks
from matchproof.errors import InputError
from matchproof.papers.matching import run_blocks
from matchproof.papers.matching.blocks import BLOCKS, THIRTEEN
from matchproof.papers.matching.digits.experiment import run_digits
from matchproof.papers.matching.digits.protocol import SEEDS
from matchproof.reports import folder
from matchproof.reports.record import Record
from matchproof.theory.language.spelling import nearest


def _named(given: str | None) -> str:
    known = {name.lower(): name for name in (*BLOCKS, "all")}
    if given is None or given.lower() not in known:
        cause = f"there is no block '{given}'{nearest(given, BLOCKS) or '.'}" if given else "name a block."
        raise InputError(f"{cause} The blocks are: {', '.join(BLOCKS)}")
    return known[given.lower()]


def _digits(options: Namespace) -> Record:
    if options.slurm is not None or options.scale == "paper" or ranks.count() > 1:
        raise InputError("digits is small and runs here; --scale paper, --slurm and torchrun are for T1 to T7B")
    seeds = options.seeds or (2 if options.scale == "smoke" else SEEDS)
    block = run_digits(seed=options.seed, seeds=seeds, device=options.device, progress=console.progress)
    return Record("run", options.seed, blocks=(block,))


def main(options: Namespace) -> int:
    if options.list:
        print("\n".join(f"{name:<6}  {about}" for name, about in BLOCKS.items()))
        return 0
    name = _named(options.block)
    if options.out:
        folder.prepare(options.out)
    if name == "digits":
        return finish(_digits(options), options)
    slurm = None if options.slurm is None else dict(options.slurm)
    chosen = run_blocks.Options(
        options.scale, options.data, options.out, options.seed, options.seeds, options.device, options.jobs, slurm
    )
    is_first = ranks.index() == 0
    progress = console.progress if is_first else lambda message: None
    record = run_blocks.run(list(THIRTEEN) if name == "all" else [name], chosen, progress)
    status = finish(record, options) if is_first else 0
    return status or 2 * (name == "all" and len(record.experiments) < len(THIRTEEN))
