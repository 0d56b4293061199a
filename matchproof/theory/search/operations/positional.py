"""Tactics for goals about positions that are no scalar relations."""

from collections.abc import Iterator

from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel import rules
from matchproof.theory.kernel.rules import Theorem, fact, tautology
from matchproof.theory.kernel.terms import Atom, Poly, eye, variable
from matchproof.theory.library import inference, magnitudes, termwise
from matchproof.theory.search.context import Context
from matchproof.theory.search.indexed import positions
from matchproof.theory.search.indexed.search import is_about_positions
from matchproof.theory.search.tactic import Cost, Form, Goal, first_of, tactic
from matchproof.theory.search.witnesses import with_witness
from matchproof.theory.sizes import SCALAR


def _is_weak_sign(context: Context, goal: Goal) -> bool:
    parts = goal.proposition.args
    return len(parts) == 2 and parts[0].op == "zero" and parts[1].op == "pd" and parts[0].args == parts[1].args


@tactic(Form.OR, Cost.FREE, "x**2 == 0 or x**2 > 0", when=_is_weak_sign)
def zero_or_positive(context: Context, goal: Goal) -> Theorem | None:
    """Proves x ≥ 0, which is what x·log x needs."""
    x = goal.proposition.args[0].args[0]
    found = context.prove(f.psd(x), goal.effort) if x.shape == SCALAR else None
    return found and termwise.zero_or_positive(found)


def _vectors_to_maximise(i: Atom, wanted: Atom) -> Iterator[Poly]:
    """Those under a maximum in the property, and then what each of its inequalities says is large."""
    atoms = positions.within(wanted)
    yield from (a.args[0] for a in atoms if a.op == "max_entry" and a.args[0].shape == i.shape and i not in a.free)
    for p in (p for p in atoms if p.op in ("psd", "pd") and p.args[0].shape == SCALAR and positions.is_closed(p)):
        moving = Poly(SCALAR, {m: c for m, c in p.args[0].terms.items() if any(i in s.free for s in m[0])})
        yield f.summed(i, moving * i.poly)


@tactic(
    Form.EXISTS,
    Cost.NONLINEAR,
    "exists(i, n, n*u[i] >= sum(u))",
    when=lambda _, goal: positions.is_index(goal.proposition.args[0].detail),
)
def some_position(context: Context, goal: Goal) -> Theorem | None:
    """Tries each position in sight, and one at which some vector is largest."""
    never = goal.proposition.args[0]
    i, body, _ = context.opening(never)
    wanted = f.negation(body)
    wanted = inference.de_morgan(wanted.args[0]) if wanted.op == "not" and wanted.args[0].op == "or" else wanted

    def at(inner: Context, k: Atom) -> Theorem | None:
        found = inner.fuel.try_with_half(inner.prove, f.substitute(wanted, {i: k.poly}), 2)
        instance = rules.discharge(rules.instantiate(rules.assume(never), k.poly), never)
        return found and tautology(goal.proposition, [found, instance])

    def at_largest(v: Poly) -> Theorem | None:
        inner, (bound, attained) = context.branch(), magnitudes.largest_entry(v)
        inner.learn(bound)
        return with_witness(inner, attained, lambda there, _: at(there, there.variables[-1]))

    in_sight = (at(context, k) for k in context.variables if positions.is_index(k) and k.shape == i.shape)
    return first_of(in_sight) or first_of(
        at_largest(v) for v in dict.fromkeys(_vectors_to_maximise(i, wanted)) if v.terms
    )


@tactic(
    Form.MATRIX_INEQUALITY,
    Cost.NONLINEAR,
    "is_psd(diag(softmax(u)) - outer(softmax(u), softmax(u)))",
    when=lambda context, goal: is_about_positions(context, goal.proposition),
    half_fuel=True,
)
def quadratic_form_by_terms(context: Context, goal: Goal) -> Theorem | None:
    """Proves the sign of uᵀMu, which is a sum over positions."""
    m = goal.poly
    if (weak := context.by_lemma("quadratic-form", m)) is None or not goal.strict:
        return weak
    u, inner = context.introducing(variable("", (m.shape[0], 1)))
    nonzero, null = f.negation(f.zero(u.poly)), rules.assume(f.zero(m @ u.poly))
    if (positive := inner.assuming(nonzero).prove(f.pd(u.poly.T @ m @ u.poly), 2)) is None:
        return None
    absurd = inference.contradiction(inference.plus_zeros(positive, [(-u.poly.T, null, eye(1), None)]))
    vanishes = rules.discharge(tautology(f.zero(u.poly), [rules.discharge(absurd, nonzero)]), null.conclusion)
    return fact("psd-invertible", [m], [weak, fact("injective", [m], [rules.generalise(vanishes, u)])])
