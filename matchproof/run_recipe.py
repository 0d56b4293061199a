"""`matchproof recipe` for Python callers."""

import os
import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from matchproof import deep
from matchproof.deep.runner.design import Plan
from matchproof.errors import InputError
from matchproof.numerics.arrays import positive_number, whole_number
from matchproof.numerics.estimation.domains.preflight import DomainPreflight
from matchproof.numerics.estimation.nuisance import Nuisance
from matchproof.numerics.estimation.preflight.paired import Preflight
from matchproof.numerics.statistics import Interval
from matchproof.reports import folder, terminal
from matchproof.reports.record import Record


@dataclass(frozen=True, repr=False, eq=False)
class RecipeResult:
    """The recipe's answers, `helped`, `principle` and `needed`: "yes", "no" or "inconclusive". Printing gives reasons.

    `arms` has each arm's mean of each metric, and `differences` each paired comparison. `model` is the matched
    arm's trained copy at the first seed, with its head, or None if it never trained.
    """

    helped: str
    principle: str
    needed: str
    arms: dict[str, dict[str, Interval]]
    differences: dict[str, Interval]
    cautions: tuple[str, ...]
    nuisance: Nuisance
    preflight: Preflight | DomainPreflight | None
    model: Any
    _record: Record = field(compare=False)

    def save(self, path: str | os.PathLike[str]) -> Path:
        """Writes the report in a folder, or report.json alone to a .json file. Returns that file."""
        return folder.save(self._record, Path(path))

    def __repr__(self) -> str:
        return terminal.summary(self._record)


def recipe(
    model: Any,
    train: Any,
    test: Any,
    *,
    pairs: Any = None,
    target: Any = None,
    nuisance: Nuisance | None = None,
    rank: int | None = None,
    head: Any = None,
    clean_test: Any = None,
    at: str | None = None,
    penalty: Mapping[str, Any] | None = None,
    steps: int = 600,
    batch: int = 64,
    rate: float = 0.003,
    seeds: int = 5,
    seed: int = 0,
    device: str = "auto",
    name: str = "your data",
    out: str | os.PathLike[str] | None = None,
    progress: Callable[[str], None] | None = None,
) -> RecipeResult:
    """Trains copies of `model` with the matched penalty and with every control, and says whether and why it helped.

    `train` is clean, and `test` is held out and under the shift. Each is (inputs, labels), a Dataset or a DataLoader.
    The nuisance is estimated from `pairs=(clean, shifted)` or from unpaired rows of the `target`, or is given.
    docs/recipe.md describes the rest.
    """
    if advice := deep._missing("torch"):
        raise ImportError(advice)
    from matchproof.deep.recipe import answers, planning, running

    seed, seeds = whole_number(seed, "seed", 0), whole_number(seeds, "seeds", 2)
    if not isinstance(penalty or {}, Mapping):
        raise InputError(f"penalty must be a dict of the options of Matched, not {type(penalty).__name__}")
    if out is not None:
        folder.prepare(Path(out).parent if Path(out).suffix == ".json" else Path(out))
    steps, batch = whole_number(steps, "steps"), whole_number(batch, "batch", 2)
    setup = planning.prepare(
        model,
        head,
        {"train": train, "test": test} | ({} if clean_test is None else {"clean_test": clean_test}),
        pairs=pairs,
        target=target,
        nuisance=nuisance,
        rank=rank,
        at=at,
        plan=Plan(steps, batch=batch, rate=positive_number(rate, "rate"), options=penalty or {}),
        seed=seed,
        device=str(device),
    )
    runs = running.run(setup, seed, seeds, progress or (lambda _: None))
    block = answers.result(str(name), setup, runs)
    result = RecipeResult(
        **{answer.id: answer.word for answer in block.answers},
        arms=block.arms,
        differences={c.prediction.id: c.difference for c in block.comparisons},
        cautions=block.cautions,
        nuisance=setup.trial.nuisance,
        preflight=setup.preflight,
        model=runs.model if runs.model is None or head is not None else runs.model.encoder,
        _record=Record("recipe", seed, blocks=(block,)),
    )
    if out is not None:
        try:
            result.save(out)
        except InputError as error:
            # Raising would throw the training away.
            warnings.warn(f"the report was not written, so call .save() on the result: {error}", stacklevel=2)
    return result
