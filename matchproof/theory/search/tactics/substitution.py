"""Tactics that put a known value in place of a variable or an inverse, where rewriting would not reach or find it."""

from fractions import Fraction
from functools import partial

from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel.rules import Theorem
from matchproof.theory.kernel.terms import Atom, Poly, variable
from matchproof.theory.library import inference
from matchproof.theory.library.lemmas import lemma
from matchproof.theory.search import equality, restating
from matchproof.theory.search.algebra.monomials import all_atoms, letters, operators_in, with_letter
from matchproof.theory.search.context import Context
from matchproof.theory.search.tactic import Cost, Form, Goal, tactic


def _is_under_a_function(x: Atom, statements: list[Atom]) -> bool:
    atoms = (atom for p in statements for atom in all_atoms(p) if atom.shape and atom.op not in ("var", "T", "trace"))
    return any(x in atom.free for atom in atoms)


def _definition(context: Context, goal: Goal) -> tuple[Atom, Theorem] | None:
    """A variable that stands under a function, out of rewriting's reach, with an assumed equation x − value = 0."""
    found, statements = [], [goal.proposition, *context.hypotheses]
    for equation in (t for t in context.assumed if t.conclusion.op == "zero"):
        for x in (x for x in equation.poly.atoms if x.op == "var" and x.detail[1] != "index"):
            c = equation.poly.terms.get(next(iter(x.poly.terms))) if x.shape == equation.poly.shape else None
            if c and x not in (equation.poly - x.poly * c).free and _is_under_a_function(x, statements):
                # The variable that the author defined is seldom in other equations, and often alone on its side.
                beside = sum(k * c > 0 for k in equation.poly.terms.values())
                found.append(
                    (
                        (sum(x in t.poly.free for t in context.equations), beside),
                        x,
                        inference.scaled_equation(equation, 1 / c),
                    )
                )
    return min(found, key=lambda each: each[0])[1:] if found else None


def _step(poly: Poly, x: Atom, equation: Theorem) -> Theorem:
    """That the polynomial stays the same when x gives way to its value, from x − value = 0."""
    return inference.equal_values(lambda hole: f.substitute(poly, {x: hole}), equation, x.poly)


def _premises(context: Context) -> list[Theorem]:
    return [part for premise in context.premises for part in inference.parts(premise)]


def _relation(p: Atom) -> Poly | None:
    """The term of a relation or of its denial."""
    p = p.args[0] if p.op == "not" else p
    return p.args[0] if p.op in ("zero", "psd", "pd") else None


def _carried(theorem: Theorem, x: Atom, equation: Theorem) -> Theorem | None:
    """A relation or its denial with x replaced by its value, if it has x."""
    poly = _relation(theorem.conclusion)
    return inference.transferred(theorem, _step(poly, x, equation), -1) if poly and x in poly.free else None


@tactic(
    Form.RELATION,
    Cost.NONLINEAR,
    "implies(u == v + w and norm(w) <= 1, norm(u - v) <= 1)",
    when=partial(restating.is_first_try, "solve"),
    half_fuel=True,
)
def solve_for_a_variable(context: Context, goal: Goal) -> Theorem | None:
    """Puts the value of a variable in its place, in the goal and in the assumptions."""
    if (definition := _definition(context, goal)) is None:
        return None
    x, equation = definition
    inner = restating.knowing_only(
        context, [_carried(theorem, x, equation) or theorem for theorem in _premises(context)]
    )
    step = _step(goal.poly, x, equation)
    simpler = goal.about(goal.poly - step.poly)
    restating.change_hints(inner, lambda term: f.substitute(term, {x: x.poly - equation.poly}), simpler)
    found = inner.prove(simpler, goal.effort)
    return found and inference.transferred(found, step, 1)


def _assumed_symmetric(context: Context, goal: Goal) -> Theorem | None:
    """X − Xᵀ = 0, for a variable of the goal whose type does not say so, and of which only relations are assumed."""
    for x in (x for x in sorted(goal.poly.free) if x.dims[0] == x.dims[1] and x.T is not x):
        # What was only derived, such as a condition for being defined, may be left behind.
        hypotheses = (p for whole in context.hypotheses for p in (whole.args if whole.op == "and" else [whole]))
        if all(_relation(p) or x not in p.free for p in hypotheses):
            for sign in (1, -1):
                if known := context.known.get(f.zero((x.poly - x.T.poly) * sign)):
                    return inference.scaled_equation(known, sign)
    return None


def _is_due_for_symmetry(context: Context, goal: Goal) -> bool:
    """The tactics on spectra need the type to say so, and do not wait for a thorough pass."""
    if not _assumed_symmetric(context, goal):
        return False
    is_spectral = restating.is_main(context, goal) and "lambda_max" in operators_in(goal.poly)
    return is_spectral or restating.is_first_try("symmetric", context, goal)


@tactic(
    Form.RELATION | Form.INVERTIBLE,
    Cost.FREE,
    "implies(is_psd(A), is_pd(A**2 - A + eye(n)))",
    when=_is_due_for_symmetry,
)
def symmetric_by_type(context: Context, goal: Goal) -> Theorem | None:
    """Proves the goal for all symmetric matrices, whose transposes need no rewriting, and takes (X + Xᵀ)/2 = X."""
    symmetric = _assumed_symmetric(context, goal)
    assert symmetric is not None
    (x,), equation = symmetric.poly.free, inference.scaled_equation(symmetric, Fraction(1, 2))
    s = f.fresh(variable("", x.dims, "symmetric"), frozenset(context.variables), x.detail[0] + "'")
    changed = partial(f.substitute, values={x: s.poly})
    carried = (t for t in _premises(context) if _relation(t.conclusion) or x not in t.conclusion.free)
    premises = {changed(theorem.conclusion): theorem for theorem in carried}
    inner, back = context.blank(), context.branch()
    inner.variables = [s if y is x else y for y in context.variables]
    inner, general = inner.assuming(*premises), changed(goal.proposition)
    restating.change_hints(inner, changed, general)
    if (found := inner.prove(general, goal.effort)) is None:
        return None
    for theorem in (premises[p] for p in sorted(found.hypotheses)):
        back.remember(_carried(theorem, x, equation) or theorem)
    found = restating.instance(found, {s: x.poly - equation.poly}, back)
    return found and inference.transferred(found, _step(goal.poly, x, equation), 1)


def _conjugated(m: Poly) -> tuple[Poly, Poly, Poly] | None:
    """(L, N, R) such that m is LNR once LR = I: each word starts with the square letter L and ends with R."""
    ends = {(word[0], word[-1]) if len(word) > 2 else None for _, word in m.terms if word}
    pair = ends.pop() if len(ends) == 1 else None
    if not pair or pair[0].shape != m.shape or pair[1].shape != m.shape:
        return None
    return pair[0].poly, Poly(m.shape, {(s, word[1:-1]): c for (s, word), c in m.terms.items()}), pair[1].poly


def _similar_inverses(context: Context, goal: Goal) -> list[tuple[Atom, Poly, Poly, Poly]]:
    inverses = [a for a in letters(goal.poly) if a.op == "inv"] if restating.is_main(context, goal) else []
    found = [(atom, *parts) for atom in inverses if (parts := _conjugated(atom.args[0]))]
    return [each for each in found if context.normal(each[1] @ each[3]).constant == 1]


@tactic(
    Form.RELATION,
    Cost.FREE,
    "implies(A.T @ A == eye(n), trace(inv(A.T @ S @ A + eye(n))**2) == trace(inv(S + eye(n))**2))",
    when=_similar_inverses,
)
def conjugate_an_inverse(context: Context, goal: Goal) -> Theorem | None:
    """Puts L·N⁻¹·R for the inverse of LNR, where R undoes L."""
    for atom, left, middle, right in _similar_inverses(context, goal):
        (m,), value = atom.args, left @ f.inverse(middle) @ right
        context.learn_laws(f.inverse(middle).atoms, 1)
        context.learn_pending()
        invertible, undoes = equality.invertible(context, m), equality.by_rewriting(context, value @ m - m**0)
        if invertible and undoes:
            same = lemma("left-inverse", [m, value], [invertible, undoes])
            step = inference.equal_values(partial(with_letter, goal.poly, atom), same, atom.poly)
            found = context.prove(goal.about(goal.poly - step.poly), goal.effort) if step.poly.terms else None
            return found and inference.transferred(found, step, 1)
    return None
