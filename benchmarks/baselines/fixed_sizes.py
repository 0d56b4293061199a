"""z3 at fixed sizes, on matchproof's own encoding of a claim as real algebra. z3 is taken at its word."""

from collections.abc import Iterator
from itertools import product

from baselines import Answer
from matchproof.numerics.exact.scope import Meter
from matchproof.numerics.solver.queries import ask
from matchproof.theory.language.claim import Claim

# A claim passes once every choice of sizes up to ENOUGH is decided. Larger ones are tried for a counterexample.
ENOUGH, LARGEST = 2, 4
# Sizes that were too hard come round again with more work, so that none starves the others.
BUDGETS = (20_000, 200_000, 20_000_000)


def answers(claim: Claim) -> Iterator[Answer]:
    choices = sorted(product(range(1, LARGEST + 1), repeat=len(claim.sizes)), key=lambda c: (max(c, default=1), sum(c)))
    undecided = {choice for choice in choices if max(choice, default=1) <= ENOUGH}
    for budget in BUDGETS:
        for choice in list(choices):
            found = ask(claim, dict(zip(claim.sizes, choice, strict=True)), "false", budget, Meter())
            if found.candidates:
                yield Answer.REJECTED
                return
            if found.impossible or found.reason.startswith("cannot encode"):
                choices.remove(choice)
            if found.impossible and choice in undecided:
                undecided.remove(choice)
                if not undecided:
                    yield Answer.PASSED if claim.sizes else Answer.ESTABLISHED
