"""The spectral theorem: a function of one symmetric matrix is semidefinite if it is so at each eigenvalue."""

from collections.abc import Iterator
from fractions import Fraction
from functools import reduce
from itertools import islice

from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel import rules
from matchproof.theory.kernel.rules import Theorem, fact, tautology
from matchproof.theory.kernel.terms import Atom, Poly, Word, chain, eye, product, scalar, size, total, variable
from matchproof.theory.library import inference
from matchproof.theory.library.lemmas import lemma, premises_of
from matchproof.theory.search import equality, signs
from matchproof.theory.search.algebra.monomials import all_atoms, around, excess, letters, rotations_at, words
from matchproof.theory.search.algebra.rewriting import Rewriter
from matchproof.theory.search.context import Context
from matchproof.theory.search.positivity import forms
from matchproof.theory.search.tactic import Cost, Form, Goal, first_of, mentions, tactic
from matchproof.theory.search.tactics import logic
from matchproof.theory.sizes import SCALAR, Size


def _pivots(goal: Poly) -> list[Poly]:
    """Symmetric matrices of which the goal might be a function."""
    inverted = [a.args[0] for a in all_atoms(goal) if a.op == "inv" and a.shape != SCALAR]
    plain = [a for poly in (goal, *inverted) for a in letters(poly) if a.op in ("var", "T")]
    found = [a.poly if a is a.T else a.poly @ a.T.poly for a in plain]
    found += [Poly(m.shape, {((), w): c for (_, w), c in m.terms.items() if w}) for m in inverted]
    return [p for p in dict.fromkeys(found) if p.shape == goal.shape and p == p.T and p.terms]


@tactic(Form.MATRIX_INEQUALITY, Cost.THOROUGH, "is_pd(S**2 - S + eye(n))", half_fuel=True)
def eigenvalues(context: Context, goal: Goal) -> Theorem | None:
    return _by_any_pivot(context, goal, goal.poly)


@tactic(
    Form.MATRIX_INEQUALITY,
    Cost.THOROUGH,
    "implies(is_psd(T @ T - S @ S), is_psd(T - S))",
    when=lambda _, goal: words(goal.poly),
)
def own_eigenvalues(context: Context, goal: Goal) -> Theorem | None:
    """Derives a contradiction from an eigenvalue of the goal that has the wrong sign."""
    return _by_pivot(context, goal, goal.poly, goal.poly)


def _by_any_pivot(context: Context, goal: Goal, m: Poly) -> Theorem | None:
    return first_of(_by_pivot(context, goal, m, pivot) for pivot in _pivots(m))


def _by_pivot(context: Context, goal: Goal, m: Poly, pivot: Poly) -> Theorem | None:
    """The goal's relation for M, at each eigenvector of a matrix that commutes with M. That may be M itself."""
    name = "spectral-pd" if goal.strict else "spectral-psd"
    commute, each = premises_of(name, [m, pivot])
    if context.fails_on_samples(goal.about(m)) or (commuting := context.prove(commute, 1)) is None:
        return None
    u, inner = context.introducing(variable("", (m.shape[0], 1)))
    a, inner = inner.introducing(variable("", SCALAR))
    unit, eigen = f.zero(u.poly.T @ u.poly - scalar(1)), f.zero(pivot @ u.poly - u.poly * a.poly)
    inner = inner.assuming()
    inner.hypotheses += [unit, eigen]
    _learn_bounds(inner, u, pivot, rules.assume(unit), rules.assume(eigen), everything=pivot == m)
    value = u.poly.T @ m @ u.poly
    if pivot != m and u in inner.normal(value).free:
        return None
    reduced, multiples = inner.rewriter().reduce(value)
    if pivot == m:
        found = logic.by_contradiction(inner, goal.about(value))
    else:
        found = inner.prove(goal.about(reduced), 2)
        found = found and inference.plus_zeros(found, multiples)
    if found is None:
        return None
    body = f.implication(f.both(unit, eigen), goal.about(value))
    found = reduce(rules.generalise, (a, u), tautology(body, [reduce(rules.discharge, (unit, eigen), found)]))
    return fact(name, [m, pivot], [commuting, found]) if found.conclusion is each else None


def _learn_bounds(context: Context, u: Atom, pivot: Poly, unit: Theorem, eigen: Theorem, *, everything: bool) -> None:
    """Learns what known inequalities say of the eigenvalue, and then the two equations, which are divided by it."""
    scratch = Rewriter(context.inverses, context.fuel, unit, eigen, fact("transpose-zero", [eigen.poly], [eigen]))
    is_nonzero = lemma("unit-is-nonzero", [u.poly], [unit])
    centres = [t for t in context.known.values() if t.conclusion.op in ("psd", "pd") and t.poly.shape == pivot.shape]
    later = []
    for centre in (*centres, *filter(None, [signs.evident(context, pivot, strict=False)])):
        form = forms.at_nonzero(centre, u.poly, is_nonzero)
        if u in (reduced := scratch.reduced(form)).poly.free:
            later.append(form)
        else:
            context.learn(reduced)
    signs.learn_from_bounds(context, eigen.poly.atoms)
    context.learn(unit)
    context.learn(eigen)
    for form in later:
        if everything or u not in context.normal(form.poly).free:
            context.learn(context.rewriter().reduced(form))


def _as_traces(context: Context, poly: Poly) -> Iterator[tuple[Theorem, Poly]]:
    """(H ⪰ 0, M) such that the scalar is tr(HM), modulo the equations."""
    sizes = dict.fromkeys(z.dims[0] for z in letters(poly))
    weights: list[tuple[Word, list[Theorem]]] = [((), [inference.identity(n)]) for n in sizes if n != 1]
    for z in (z for z in letters(poly) if z.dims[0] != 1 and z.op in ("var", "T")):
        shifts = [q for q in context.stated_terms if q.shape == z.shape and abs(q.terms.get(((), (z,)), 0)) == 1]
        weights.append(((z, z.T), [inference.gram(q.T) for q in (z.poly, *shifts)]))
        weights += [((z,), [known])] if z.dims[0] == z.dims[1] and (known := context.inequality(z.poly)) else []
    for pattern, theorems in weights:
        m = _multiplying(context, poly, pattern, theorems[0].poly.shape[0])
        if m and m.terms:
            yield from islice(
                ((h, m) for h in theorems if equality.by_rewriting(context, poly - (h.poly @ m).trace())), 1
            )


def _multiplying(context: Context, poly: Poly, pattern: Word, n: Size) -> Poly | None:
    """The symmetric matrix that multiplies the pattern inside the polynomial's traces."""
    parts = []
    for (scalars, _), c in poly.terms.items():
        for atom in (s for s in scalars if s.op == "trace"):
            if rests := list(around(atom.args, pattern)) if pattern else rotations_at(atom.args, n):
                parts.append(chain(rests[0], n) * product(excess(scalars, (atom,))) * c)
                break
        else:
            if not pattern:
                context.learn_laws(f.inverse(size(n)).atoms, 1)
                parts.append(eye(n) * product(scalars) * f.inverse(size(n)) * c)
    m = total((n, n), parts)
    is_nonlinear = not pattern and any(atom.op == "trace" for atom in m.atoms)
    return None if is_nonlinear or any(letter.dims[1] == 1 for letter in letters(m)) else (m + m.T) * Fraction(1, 2)


@tactic(
    Form.SCALAR_INEQUALITY,
    Cost.THOROUGH,
    "trace(inv(S + eye(n))) + trace(S) >= n",
    when=lambda context, goal: words(context.normal(goal.poly)),
    half_fuel=True,
)
def trace_by_eigenvalues(context: Context, goal: Goal) -> Theorem | None:
    """Writes the goal as tr(HM) with H ⪰ 0, and proves the relation for M by its eigenvalues."""
    # Reducing hides the vectors' places, but it is what turns the squares of norms into forms.
    poly = context.normal(goal.poly) if mentions("root", "rank", "max")(context, goal) else goal.poly
    denied = [(t.conclusion.args[0].args[0], t) for t in context.denials if t.conclusion.args[0].op == "zero"]
    for weight, m in _as_traces(context, poly):
        nonzero = next(((z, theorem) for z, theorem in denied if z @ z.T == weight.poly), None)
        if goal.strict and weight.poly.atoms and not nonzero:
            continue
        if found := _by_any_pivot(context, goal, context.normal(m)):
            found = inference.plus_zeros(found, context.rewriter().reduce(m)[1])
            if not weight.poly.atoms:
                whole = inference.traced(found)
            elif goal.strict and nonzero:
                whole = forms.at_nonzero(found, *nonzero)
            else:
                whole = inference.trace_of_product(weight, found)
            return equality.rewritten_to(context, equality.rewritten_to(context, whole, poly), goal.poly)
    return None
