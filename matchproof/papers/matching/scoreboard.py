"""The latest result of each of the thirteen blocks: from a report's folder, or as recorded for this release."""

from dataclasses import asdict
from pathlib import Path

from matchproof.deep.runner import results, store
from matchproof.deep.runner.results import Experiment
from matchproof.errors import InputError
from matchproof.papers.matching.blocks import SCALES, THIRTEEN
from matchproof.reports.record import Scoreboard

RECORDED = Path(__file__).parent / "blocks" / "recorded"
_CAVEAT = (
    "The controls are isotropic, wrong-W and signal-W. The paper's figures come from other data and models, so "
    "compare their direction and not their size."
)


def save(experiment: Experiment, folder: Path) -> None:
    store.write(folder / f"{experiment.block}-{experiment.scale}.json", asdict(experiment))


def _read(path: Path) -> Experiment | None:
    entry = store.read(path)
    try:
        return None if entry is None else results.from_json(entry)
    except (KeyError, TypeError, AttributeError) as error:
        raise InputError(f"{path} is not a block's result ({error!r}); move it away, and run the block again") from None


def latest(folder: Path, *fresh: Experiment) -> tuple[Experiment, ...]:
    """For each block, the `fresh` result if there is one, and otherwise that of the largest scale."""
    found = {experiment.block: experiment for experiment in fresh}
    for block in THIRTEEN:
        for scale in reversed(SCALES):
            if block not in found and (stored := _read(folder / f"{block}-{scale}.json")):
                found[block] = stored
    return tuple(found[block] for block in THIRTEEN if block in found)


def board(results: tuple[Experiment, ...], *, is_recorded: bool = False) -> Scoreboard:
    return Scoreboard("the thirteen blocks", THIRTEEN, _CAVEAT, results, is_recorded)
