"""Tries one goal in passes of rising effort."""

from collections.abc import Sequence
from contextlib import suppress

from matchproof.theory.kernel.rules import Theorem
from matchproof.theory.kernel.terms import Atom, Refusal
from matchproof.theory.search.algebra.monomials import all_atoms
from matchproof.theory.search.fuel import OutOfFuel
from matchproof.theory.search.indexed.search import is_about_positions
from matchproof.theory.search.knowledge import with_simple_sums
from matchproof.theory.search.prover import Prover
from matchproof.theory.search.reals import tactics as reals
from matchproof.theory.search.tactics.logic import has_cases

# The effort of each pass, whether it is thorough, and its share of the work.
PASSES = ((2, False, 0.3), (2, True, 1.0), (3, False, 0.2), (3, True, 0.5))
# Where there are cases to try or facts to add up, those come first.
PASSES_BY_CASES = ((3, False, 0.5), (4, False, 0.5), (3, True, 0.7), (2, True, 0.3))
# Where there are sums over positions, their general terms come before all else.
PASS_BY_TERMS = (2, False, 1.5)
# The search over the reals takes its own cases.
PASSES_FOR_NUMBERS = ((2, False, 0.1), (2, True, 1.0), (3, False, 0.3), (4, False, 0.4), (3, True, 0.5))


def by_passes(context: Prover, goal: Atom, fuel: int) -> tuple[Prover, Theorem | None]:
    """The context to go on in, and a proof if one of the passes finds it."""
    plain = with_simple_sums(goal)
    has_parts = context.universals or any(atom.op in ("max", "sum", "forall") for atom in all_atoms(plain))
    passes: Sequence[tuple[int, bool, float]] = PASSES_BY_CASES if has_parts or has_cases(context, goal) else PASSES
    if passes is PASSES_BY_CASES and not context.universals and reals.is_about_numbers(goal):
        passes = PASSES_FOR_NUMBERS
    for effort, thorough, share in (PASS_BY_TERMS, *passes) if is_about_positions(context, plain) else passes:
        context.fuel.left = int(fuel * share)
        inner = context.branch()
        inner.thorough = thorough
        if thorough and effort > 2 and goal.op in ("zero", "psd", "pd") and not has_cases(inner, goal):
            continue
        with suppress(OutOfFuel, Refusal, RecursionError):
            found = inner.prove(goal, effort)
            # What the thorough methods learn would slow down all that follows.
            context = context if thorough else inner
            if found:
                return context, found
    return context, None
