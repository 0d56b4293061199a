"""Arms, and the plan that they are trained by."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

# The methods whose strength is the weight decay, and the decay of all others.
DECAYED, DEFAULT_DECAY = ("plain", "projection", "replacement"), 0.01
# Every method has one setting to tune, and as many candidates for it as any other.
KNOBS = {
    **dict.fromkeys(DECAYED, ("weight decay", (DEFAULT_DECAY, 0.3, 3.0))),
    **dict.fromkeys(("penalty", "consistency", "views and consistency"), ("weight", (0.3, 2.0, 12.0))),
    "coral": ("weight", (0.03, 0.3, 3.0)),
    "views": ("weight of the second view", (0.3, 1.0, 3.0)),
    "augmentation": ("scale of the noise", (0.5, 1.0, 2.0)),
    "vat": ("radius", (0.03, 0.15, 0.7)),
    "untrained": ("", (0.0,)),
}


@dataclass(frozen=True)
class Arm:
    """One way to train. `along` names a nuisance or, for methods that take a second view, that view.

    An arm that `follows` another takes its strength untuned. With `equal_cost`, it trains for as many more steps as
    use the arithmetic of the matched arm.
    """

    method: str
    along: str = ""
    equal_cost: bool = False
    follows: str = ""
    knob: tuple[str, tuple[float, ...]] | None = None

    @property
    def tuning(self) -> tuple[str, tuple[float, ...]]:
        """The name of the setting that is tuned, and its candidates."""
        return self.knob or KNOBS[self.method]


EQUAL_COST = "augmentation, equal cost"
STANDARD = {
    "plain": Arm("plain"),
    "matched": Arm("penalty", "matched"),
    "isotropic": Arm("penalty", "isotropic"),
    "wrong-W": Arm("penalty", "wrong"),
    "wrong-W redrawn": Arm("penalty", "redrawn"),
    "signal-W": Arm("penalty", "signal"),
    "augmentation": Arm("augmentation", "matched"),
    EQUAL_COST: Arm("augmentation", "matched", equal_cost=True),
    "projection": Arm("projection", "matched"),
}
# Tuning for the shift can cost plain training its clean score. Predictions about that score are set against this arm.
BASELINE = {"plain, untuned": Arm("plain", knob=("weight decay", (0.01,)))}
# Where the nuisance is isotropic, that arm would repeat the matched one, and there is no subspace to remove.
WITHOUT_SUBSPACE = {name: arm for name, arm in STANDARD.items() if name not in ("isotropic", "projection")}
CONTROLS = ("isotropic", "wrong-W", "wrong-W redrawn", "signal-W")


@dataclass(frozen=True)
class Plan:
    """The settings that all arms share. `options` are the task's own, and are read as `plan[name]`.

    The arms of a seed go on from `shared` steps of plain training. With `in_epochs`, both counts are epochs.
    The penalty is taken on one step in `every`. `rows` and `tested` cap the training and the test rows. Unless
    the plan `is_tuned`, each arm takes its middle candidate.
    """

    steps: int = 0
    shared: int = 0
    batch: int = 64
    rate: float = 1e-3
    in_epochs: bool = False
    every: int = 2
    cap: float = 3.0
    is_tuned: bool = True
    rows: int | None = None
    tested: int | None = None
    options: Mapping[str, Any] = field(default_factory=dict)

    def __getitem__(self, name: str) -> Any:
        return self.options[name]


@dataclass(frozen=True)
class Setting:
    """What a task is made from. `data` is None where a smoke run invents its own."""

    scale: str
    plan: Plan
    data: Path | None
