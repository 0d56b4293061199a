"""Guesses which signs and bounds of a first term hold of all terms, and keeps those that each step preserves."""

from collections.abc import Iterator
from functools import partial

from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel import rules
from matchproof.theory.kernel.rules import Theorem, tautology
from matchproof.theory.kernel.terms import Atom, Poly
from matchproof.theory.library.elementary import discharged
from matchproof.theory.library.induction import ONE, ZERO, at, following
from matchproof.theory.search.algebra.monomials import inside
from matchproof.theory.search.analysis.sequences.instances import is_term
from matchproof.theory.search.analysis.sequences.reading import from_step, heads, potential_in
from matchproof.theory.search.analysis.sequences.recursions import counts_of, has_recursion
from matchproof.theory.search.analysis.sequences.steps import Steps, settled
from matchproof.theory.search.analysis.setting import Effort, Setting, method
from matchproof.theory.sizes import SCALAR

# The most work for one guess.
GUESS = 4_000


def _guesses(steps: Steps) -> Iterator[Atom]:
    """What is known of the first term of a recursive sequence, and its sign."""
    k = steps.k
    later = {a for t in steps.facts for a in inside(t.poly) if is_term(a) and a.args[1] == k.poly + ONE}
    for p in steps.outer.known:
        is_first = all(not a.args[1].terms for a in inside(p) if is_term(a))
        is_value = p.op == "zero" and any(map(is_term, p.args[0].atoms))
        if is_first and not is_value and heads(p) & {a.args[0] for a in later}:
            yield from_step(p, k)
    for fact in (t for t in steps.facts if t.conclusion.op == "zero" and t.poly.shape == SCALAR):
        # A counter, which grows by the same amount at each step.
        if (w := potential_in(fact.poly, k)) and (gain := following(w, k) - w - fact.poly).terms and k not in gain.free:
            yield f.zero(w - at(w, k, ZERO) - k.poly * gain)
    for term in (at(a.poly, k, k.poly - ONE) for a in sorted(later) if a.dims[0] == a.dims[1]):
        yield from (f.pd(term), f.psd(term), *[f.psd(term - at(term, k, ZERO))] * (term.shape != SCALAR))


def _invariants(setting: Setting, count: Poly) -> list[Theorem]:
    """The largest set of new guesses that each step keeps, as one `forall`."""
    steps, fuel = Steps(setting, count), setting.fuel
    new = (p for p in dict.fromkeys(_guesses(steps)) if not steps.inner.prove(p))
    kept = [p for p in new if fuel.try_with(GUESS, steps.base, p, Effort.ROUTINE)]
    while kept:
        inner = steps.inner.assuming(*kept)
        proofs = [fuel.try_with(GUESS, settled, inner, following(p, steps.k), Effort.ROUTINE) for p in kept]
        held = [p for p, proof in zip(kept, proofs, strict=True) if proof]
        if held == kept:
            break
        kept = held
    if not kept:
        return []
    whole = rules.assume(f.both(*kept))
    step = tautology(following(whole.conclusion, steps.k), [whole, *(discharged(t, kept) for t in proofs if t)])
    return list(filter(None, [steps.throughout(whole.conclusion, Effort.ROUTINE, lambda *_: step)]))


@method(Effort.ROUTINE, has_recursion, share=0.4)
def learn_invariants(setting: Setting, goal: Atom, effort: Effort) -> None:
    """Learns, for the methods after it, which signs and bounds of the first terms hold of all later ones."""
    for count in counts_of(setting, goal):
        if setting.first_time("invariants", count):
            stated = tuple(p for p in setting.known if not any(x.sort == "natural" for x in p.free))
            found = setting.remembered((count, stated), frozenset(), partial(_invariants, setting, count))
            for theorem in found:
                setting.learn(theorem)
