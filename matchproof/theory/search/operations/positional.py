"""Tactics for goals about positions that are no scalar relations."""

from collections.abc import Iterator

from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel import rules
from matchproof.theory.kernel.rules import Theorem, fact, tautology
from matchproof.theory.kernel.terms import Atom, Poly, eye, variable
from matchproof.theory.library import inference, magnitudes, termwise
from matchproof.theory.library.lemmas import lemma
from matchproof.theory.search.algebra import summation
from matchproof.theory.search.algebra.monomials import all_atoms, by_power
from matchproof.theory.search.context import Context
from matchproof.theory.search.indexed import positions
from matchproof.theory.search.indexed.bounds import bands, linear_bounds, moving_part
from matchproof.theory.search.indexed.search import is_about_positions
from matchproof.theory.search.indexed.spreading import Spread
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


def _has_bounded_entries(context: Context, goal: Goal) -> bool:
    is_about_lengths = any(map(positions.cuts, all_atoms(goal.poly)))
    return is_about_lengths and not positions.has_positions(goal.poly) and is_about_positions(context, goal.proposition)


@tactic(
    Form.SCALAR_INEQUALITY,
    Cost.THOROUGH,
    "implies(forall(i, n, abs(u[i]) <= 1), norm(A @ u) <= opnorm(A)*sqrt(n))",
    when=_has_bounded_entries,
)
def learn_lengths(context: Context, goal: Goal) -> None:
    """Learns what bounds on the entries of a vector say of its length, for the tactics that know only lengths."""
    for n in dict.fromkeys(t.conclusion.detail.dims[0] for t in positions.over_positions(context)):
        spread = Spread(context, goal.poly, n)
        for low, high in bands(linear_bounds(spread), spread.i):
            radius = low.poly - moving_part(low.poly, spread.i)
            # Where the radius is a norm, an assumed bound on it gives a plainer band.
            caps = [t for t in context.assumed if t.conclusion.op != "zero" and len(t.poly.terms) == 2]
            caps = [t for t in caps if t.poly.shape == SCALAR and len((t.poly + radius).terms) == 1]
            for cap in ([], *([t] for t in caps)):
                both = (inference.added([*cap, side]) for side in (low, high))
                context.learn(rules.sum_terms(inference.times(*both), spread.i))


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


def _largest_eigenvalues(context: Context, goal: Goal) -> list[Atom]:
    """The largest eigenvalues and operator norms in the goal, of matrices that are given by their entries."""
    inner = ((atom, atom.args[0].lone_atom if atom.op == "root" else atom) for atom in goal.poly.atoms)
    return [atom for atom, top in inner if top and top.op == "lambda_max" and positions.holds(top, "sum", "diag")]


@tactic(
    Form.SCALAR_INEQUALITY,
    Cost.FREE,
    "lambda_max(diag(softmax(u)) - outer(softmax(u), softmax(u))) <= 1/2",
    when=lambda context, goal: goal.effort >= 2 and not goal.strict and _largest_eigenvalues(context, goal),
    half_fuel=True,
)
def eigenvalue_by_terms(context: Context, goal: Goal) -> Theorem | None:
    """Proves λ(M) ≤ c from M ⪯ cI, and ‖M‖ ≤ c for a symmetric M from that for M and for −M."""
    atom = _largest_eigenvalues(context, goal)[0]
    parts = by_power(goal.poly, atom)
    if max(parts) != 1 or (k := parts[1].constant) is None or k > 0:
        return None
    c = parts.get(0, goal.poly * 0) * (-1 / k)
    if atom.op == "lambda_max":
        found = context.by_lemma("eigenvalue-bound", atom.args[0], c)
        return found and inference.scaled(-k, found)
    square = atom.args[0].atoms[0].args[0]
    m = next((m for m in context.stated_terms if m == m.T and summation.simpler(m @ m) == square), None)
    sides = [t for side in (1, -1) if m and (t := context.prove(f.psd(c * m**0 + m * side), 2))]
    if m is None or len(sides) < 2 or (sign := context.prove(f.psd(c), 2)) is None:
        return None
    cap = fact("commuting-product", [t.poly for t in sides], [*sides, rules.number(m * 0)])
    bound = lemma("opnorm-bound", [m, c], [sign, cap])
    step = summation.simplified(bound.poly)
    bound = inference.transferred(bound, step, -1) if step else bound
    return inference.scaled(-k, bound) if bound.poly * -k == goal.poly else None
