"""Cheap side conditions: signs by proof, and guesses at them by samples."""

from collections.abc import Sequence
from functools import reduce

from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel import rules
from matchproof.theory.kernel.rules import Theorem, fact, tautology
from matchproof.theory.kernel.terms import Atom, Poly, scalar
from matchproof.theory.library import inference, termwise
from matchproof.theory.search.algebra.factoring import cofactor, factors
from matchproof.theory.search.algebra.rewriting import Rewriter
from matchproof.theory.search.context import Context
from matchproof.theory.search.positivity import cone
from matchproof.theory.sizes import SCALAR


def by_bounds(context: Context, goal: Atom, facts: Sequence[Theorem]) -> Theorem | None:
    """A scalar inequality as a sum of multiples of these relations."""
    plain, strict = Rewriter(context.inverses, context.fuel), goal.op == "pd"
    usable = [t for t in facts if t.conclusion.op in ("zero", "psd", "pd") and not t.poly.lone_atom]
    found = cone.search(context, goal.args[0], usable, plain, strict=strict)
    return found and (found if strict else inference.weakened(found))


def _raising(context: Context, x: Poly) -> list[Theorem]:
    """The known relations that bound a term of x from the side that helps, then those that do so for them."""
    known = [t for t in (*context.inequalities, *context.equations) if t.poly.shape == SCALAR and not t.poly.lone_atom]
    context.fuel.burn(len(known) // 8)
    needs, found = {(atom, c > 0) for (scalars, _), c in x.terms.items() for atom in scalars}, list[Theorem]()
    for _ in range(2):
        for theorem in (t for t in known if t not in found):
            sides = (True, False) if theorem.conclusion.op == "zero" else (True,)
            own = {(s[0], (c > 0) == side) for (s, _), c in theorem.poly.terms.items() for side in sides if len(s) == 1}
            found += [theorem] * bool(own & needs or (len(x.terms) > 1 and set(theorem.poly.atoms) <= set(x.atoms)))
        needs |= {
            (a, c < 0) for t in found for (scalars, _), c in t.poly.terms.items() for a in scalars if a not in x.atoms
        }
    return found


def _cheaply(context: Context, goal: Atom) -> Theorem | None:
    (x,) = goal.args
    if (found := context.prove(goal, 0)) or not x.atoms or not context.first_time(goal, "cheaply"):
        return found
    if context.fails_on_samples(goal):
        return None
    context.learn_laws(x.atoms, 1)
    context.learn_pending()
    for atom in x.atoms if x.lone_atom is None else ():
        of_atom(context, atom)
    facts = _raising(context, x)
    if found := context.prove(goal, 0) or (by_bounds(context, goal, facts) if facts else None):
        context.learn(found)
    return found


def positive(context: Context, x: Poly) -> Theorem | None:
    """x > 0, if it is evident or a sum of known inequalities."""
    return _cheaply(context, f.pd(x))


def nonnegative(context: Context, x: Poly) -> Theorem | None:
    """x ≥ 0, if it is evident or a sum of known inequalities."""
    return _cheaply(context, f.psd(x))


def of_atom(context: Context, atom: Atom) -> Theorem | None:
    """The stronger of those two for an atom."""
    return positive(context, atom.poly) or nonnegative(context, atom.poly)


def of_product(context: Context, x: Poly) -> Theorem | None:
    """x ≥ 0, factor by factor."""
    if (whole := context.prove(f.psd(x), 0)) or not x.atoms:
        return whole
    unit, found = factors(x)
    proofs = [inference.gram(factor ** (k // 2)) for factor, k in found if k > 1]
    for factor in (factor for factor, k in found if k % 2):
        if (sign := _of_factor(context, factor) or _of_factor(context, -factor)) is None:
            return None
        unit *= 1 if sign.poly == factor else -1
        proofs.append(sign)
    return inference.weakened(reduce(inference.times, proofs, rules.number(scalar(unit)))) if unit > 0 else None


def _of_factor(context: Context, x: Poly) -> Theorem | None:
    if (found := nonnegative(context, x)) or (atom := x.lone_atom) is None or atom.op != "inv":
        return found
    # y = 1/x has y = yxy, even at x = 0.
    weak = nonnegative(context, atom.args[0])
    penrose = tautology(f.zero(x * x * atom.args[0] - x), [fact("penrose", [atom.args[0]], [])])
    return weak and inference.plus_zeros(inference.congruent(weak, x), [inference.multiple(penrose, -1)])


def where_positive(context: Context, x: Poly) -> Context:
    """A context that assumes x > 0, and knows what follows for its factors and from each `x == 0 or ...`."""
    inner, assumed = context.assuming(f.pd(x)), rules.assume(f.pd(x))
    unit, found = factors(x)
    for factor, _ in found:
        if weak := nonnegative(context, factor) or nonnegative(context, -factor):
            rest = cofactor(unit if weak.poly == factor else -unit, found, factor)
            vanishes = rules.discharge(
                inference.scaled_equation(rules.assume(f.zero(weak.poly)), rest), f.zero(weak.poly)
            )
            inner.learn(inference.by_trichotomy(f.pd(weak.poly), x, termwise.zero_or_positive(weak), vanishes, assumed))
    for disjunction in list(inner.disjunctions):
        if (guard := _guard(disjunction)) and (sign := inner.prove(f.pd(guard), 0)):
            inner.learn(inference.by_trichotomy(disjunction.conclusion.args[1], guard, disjunction, sign))
    return inner


def _guard(disjunction: Theorem) -> Poly | None:
    """x, if this is `x == 0 or ...` or says that x > 0 implies something."""
    first, *others = disjunction.conclusion.args
    relation = first.args[0] if first.op == "not" else first
    is_guard = len(others) == 1 and relation.op == ("pd" if first.op == "not" else "zero")
    return relation.args[0] if is_guard and relation.args[0].shape == SCALAR else None


def is_guarded_by(disjunction: Theorem, x: Poly) -> bool:
    return _guard(disjunction) == x and disjunction.conclusion.args[1] is not f.pd(x)


def seems(context: Context, p: Atom) -> bool | None:
    """Whether a proposition holds at the samples. None if it does not, but they miss some of the hypotheses."""
    context.fuel.burn(6 + len(p.args[0].terms))
    return context.samples().suggests(p)


def likely_sign(context: Context, x: Poly) -> int:
    """1 or −1 if the samples suggest that x ≥ 0 or x ≤ 0, and otherwise 0."""
    if x.constant is not None:
        return 1 if x.constant > 0 else -1
    return next((side for side in (1, -1) if seems(context, f.psd(x * side))), 0)
