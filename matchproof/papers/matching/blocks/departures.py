"""How a run of a block departs from the paper."""

from collections.abc import Mapping
from typing import Any

from matchproof.deep.runner.block import Block

# How every block departs from the paper.
EVERY_BLOCK = (
    "Each arm picks one setting from three candidates on validation rows, with a seed of its own. The paper fixes "
    "the penalty's weight by its cap.",
    "The paper has no augmentation with the same Σ and no projection, and runs its controls in only some blocks.",
)
TRAINED = (
    "The penalty is the squared movement between a clean and a displaced view, over the batch's spread, so that "
    "shrinking the encoder wins nothing. The paper uses several surrogates, and does not specify them.",
    "The optimiser is AdamW with a cosine decay. Settings that the paper does not give are ours.",
)


def listed(block: Block, scale: str, survey: Mapping[str, Any]) -> list[str]:
    found = []
    for about in survey["parts"].values():
        origin = about["origin"]
        found += [] if origin["is_original"] else [f"The data is {origin['name']}, and not the paper's."]
        found += origin["notes"]
    plans = [part.plans[scale] for part in block.parts]
    if scale == "smoke":
        found.append("This is a smoke run: tiny networks with random weights, a few steps, and no tuning.")
    found += [*block.departures.get(scale, ()), *block.departures.get("", ()), *EVERY_BLOCK[scale == "smoke" :]]
    found += TRAINED if any(plan.steps for plan in plans) else ()
    if any(plan.steps and plan.every > 1 for plan in plans):
        found.append("Regularisers are taken on every second step, at twice the weight.")
    if any(plan.shared for plan in plans):
        found.append("The arms of a seed go on from one network that was trained plainly.")
    return list(dict.fromkeys(found))
