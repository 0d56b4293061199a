"""Short ways to write a block's plans and predictions."""

import re
from typing import Any

from matchproof.deep.runner.block import Part
from matchproof.deep.runner.design import CONTROLS, Plan
from matchproof.deep.runner.results import Prediction

# The options of a smoke run on a frozen ResNet.
TINY_BACKBONE = {"model": (8, 8, 8, 8), "frozen": {1: 4, 2: 4}, "width": 8, "rank": 2, "estimated": 16}


def smoke(**options: Any) -> Plan:
    """A plan with just enough to run every line."""
    return Plan(steps=4, shared=4, batch=8, rate=3e-3, is_tuned=False, rows=32, tested=20, options=options)


def epochs(count: int, **settings: Any) -> Plan:
    """A plan that counts in epochs and takes the penalty at every step, as the paper's do."""
    return Plan(count, in_epochs=True, every=1, **settings)


def _id(part: Part, *words: str) -> str:
    return re.sub(r"[^a-z0-9]+", "-", " ".join((part.name, *words)).lower()).strip("-")


def _start(part: Part, text: str) -> str:
    return f"{part.name}: {text}" if part.name else text[0].upper() + text[1:]


def beats(part: Part, winner: str, loser: str, source: str, metric: str = "", lower: bool | None = None) -> Prediction:
    """The prediction that one arm beats another: on the headline, unless another metric is named."""
    arms = (loser, winner) if (part.lower if lower is None else lower) else (winner, loser)
    name, text = _id(part, winner, "beats", loser, metric), _start(part, f"{winner} beats {loser}")
    return Prediction(name, text, source, metric or part.headline, *arms, part=part.name)


def equals(part: Part, first: str, second: str, margin: float, source: str, metric: str = "") -> Prediction:
    text = _start(part, f"{first} is within {margin:.0%} of {second}")
    name = _id(part, first, "equals", second, metric)
    return Prediction(name, text, source, metric or part.headline, first, second, margin, part.name)


def standard(part: Part, source: str) -> tuple[Prediction, ...]:
    """The predictions that §7.1 calls a genuine match, and those about the rivals that the paper leaves out."""
    found = [beats(part, "matched", arm, source) for arm in ("plain", *CONTROLS) if arm in part.arms]
    if "isotropic" in part.arms:
        found.append(equals(part, "wrong-W", "isotropic", 0.05, "§7.1"))
    found.append(beats(part, "plain", "signal-W", "§7.1"))
    return (*found, *(beats(part, "matched", arm, "ours") for arm in (part.rival, "projection") if arm in part.arms))
