"""Tactics for relations between matrices that hold roots, eigenvalues and norms."""

from collections.abc import Iterator
from itertools import permutations

from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel import rules
from matchproof.theory.kernel.rules import Theorem
from matchproof.theory.kernel.terms import Atom, Poly, chain, eye, scalar
from matchproof.theory.library import eigenvalues, inference, matrix_roots, singular_values
from matchproof.theory.library.equations import between
from matchproof.theory.library.norm_bounds import Norm
from matchproof.theory.search import equality
from matchproof.theory.search.algebra.monomials import all_atoms, letters, words
from matchproof.theory.search.algebra.rewriting import Rewriter
from matchproof.theory.search.context import Context
from matchproof.theory.search.spectra import abstraction, eigenpairs, forms, laws, reading
from matchproof.theory.search.spectra.abstraction import Problem
from matchproof.theory.search.tactic import Cost, Form, Goal, tactic
from matchproof.theory.sizes import SCALAR


def at_eigenvalues(context: Context, goal: Atom) -> Theorem | None:
    """A relation for a function of one symmetric matrix, from the same relation at each eigenvalue."""
    m = goal.args[0]
    pair = eigenpairs.of_function(context, m) if m.shape[0] == m.shape[1] else None
    if pair is None or (image := pair.image(m)) is None:
        return None
    value, equation = image
    problem = Problem(inference.restated(goal, value), forms.scalar_facts(pair.context, value + m.trace()))
    problem = forms.Forms(pair.context, value, [pair]).problem(problem)
    found = abstraction.prove(context, problem, thorough=False) or abstraction.prove(context, problem, thorough=True)
    if found is None:
        return None
    if goal.op == "zero":
        each = rules.combine([inference.multiple(equation), inference.multiple(found, pair.u)])
        return eigenvalues.zero_at_eigenvectors(m, pair.pivot, pair.for_all(each))
    return pair.at_each(
        m, inference.plus_zeros(found, [between(pair.u.T, equation), inference.multiple(pair.unit, value)])
    )


@tactic(
    Form.MATRIX_EQUATION | Form.MATRIX_INEQUALITY,
    Cost.NONLINEAR,
    "is_psd(S + eye(n) - 2*sqrtm(S)) and sqrtm(4*S) == 2*sqrtm(S)",
    when=lambda context, goal: laws.in_sight(context) and len(context.open_goals) < 2,
    half_fuel=True,
)
def functional_calculus(context: Context, goal: Goal) -> Theorem | None:
    return at_eigenvalues(context, goal.proposition)


def _roots(poly: Poly) -> list[Atom]:
    return [atom for atom in all_atoms(poly) if atom.op == "sqrtm" and atom.shape != SCALAR]


def _has_roots(context: Context, goal: Goal) -> bool:
    return laws.in_sight(context) and len(context.open_goals) < 2 and bool(_roots(goal.poly))


def _isolated(poly: Poly) -> Iterator[tuple[Atom, Poly, int]]:
    """(√M, R, side) such that the polynomial is a positive number times side·(√M − R)."""
    for root in _roots(poly):
        if (c := poly.terms.get(((), (root,)))) and root not in (rest := root.poly - poly * (1 / c)).atoms:
            yield root, rest, 1 if c > 0 else -1


def _semidefinite(context: Context, m: Poly) -> Theorem | None:
    """M ⪰ 0. Two letters that commute are tried first."""
    word = next(iter(m.terms))[1] if len(m.terms) == 1 else ()
    is_pair = len(word) == 2 and m == chain(word, 1) and word[0].shape == m.shape
    found = context.by_lemma("commuting-product", word[0].poly, word[1].poly, effort=1) if is_pair else None
    return found or context.prove(f.psd(m), 2)


@tactic(Form.MATRIX_EQUATION, Cost.NONLINEAR, "implies(S @ S == T, sqrtm(T) == S)", when=_has_roots, half_fuel=True)
def uniqueness_of_the_root(context: Context, goal: Goal) -> Theorem | None:
    for root, rest, _ in _isolated(goal.poly):
        if (square := context.prove(f.zero(rest @ rest - root.args[0]), 2)) and (sign := _semidefinite(context, rest)):
            found = matrix_roots.root_unique([root.args[0], rest], [sign, square])
            return inference.scaled_equation(found, goal.poly.terms[(), (root,)])
    return None


@tactic(
    Form.MATRIX_INEQUALITY,
    Cost.NONLINEAR,
    "is_psd(sqrtm(S + T) - sqrtm(S))",
    when=lambda context, goal: not goal.strict and _has_roots(context, goal),
    half_fuel=True,
)
def order_of_squares(context: Context, goal: Goal) -> Theorem | None:
    """Isolates a root, and compares the squares of the two sides."""
    for root, rest, side in _isolated(goal.poly):
        p, n = (root.poly, rest)[::side]
        if rest == rest.T and (sign := context.prove_cheaply(f.psd(p), 1)):
            squares = context.prove_cheaply(f.psd(p @ p - n @ n), 1)
            if squares:
                found = matrix_roots.order_of_squares([p, n], [sign, squares])
                return inference.scaled(abs(goal.poly.terms[(), (root,)]), found)
    return None


def _conjugated(context: Context, goal: Goal) -> tuple[Poly, Poly] | None:
    """Q and N, if the assumed equations make the goal QᵀNQ for a letter Q, with a diagonal matrix in N."""
    if all(atom.op != "diag" for atom in goal.poly.atoms):
        return None
    assumed = (t for t in context.assumed if t.conclusion.op == "zero" and t.poly.shape != SCALAR)
    poly = Rewriter({}, context.fuel, *assumed).normal(goal.poly)
    ends = {(word[0].T, word[-1]) if len(word) > 2 else None for _, word in poly.terms}
    if len(ends) != 1 or not (pair := ends.pop()) or pair[0] is not pair[1] or pair[0].op == "diag":
        return None
    return pair[0].poly, Poly((pair[0].dims[0],) * 2, {(s, word[1:-1]): c for (s, word), c in poly.terms.items()})


@tactic(
    Form.MATRIX_EQUATION,
    Cost.NONLINEAR,
    "implies(A.T @ A == eye(n), (A @ diag(u) @ A.T)**2 == A @ diag(hadamard(u, u)) @ A.T)",
    when=_conjugated,
    half_fuel=True,
)
def in_the_eigenbasis(context: Context, goal: Goal) -> Theorem | None:
    """Proves QᵀNQ = 0 from N = 0."""
    q, n = _conjugated(context, goal) or (None, goal.poly)
    found = context.prove(f.zero(n), goal.effort)
    return equality.rewritten_to(context, rules.combine([between(q.T, found, q)]), goal.poly) if q and found else None


def _value(context: Context, m: Poly) -> Theorem | None:
    """The value of √M, if M is the square of a semidefinite matrix or the inverse of a definite one."""
    if (x := reading.gram_factor(context, m)) and x.shape == m.shape:
        return context.by_lemma("root-unique", m, x, effort=1)
    is_inverse = m.lone_atom and m.lone_atom.op == "inv"
    return context.by_lemma("root-of-inverse", m.atoms[0].args[0], effort=1) if is_inverse else None


def _learn_of_roots(context: Context, poly: Poly) -> None:
    """Learns the value of each root of a square or an inverse, what commutes with it, and how two of them compare."""
    roots = [(root, sign) for root in sorted(_roots(poly)) if (sign := context.prove(f.psd(root.args[0]), 0))]
    for root, _ in roots:
        if value := _value(context, root.args[0]):
            context.learn(value)
    # A root commutes with another once it commutes with the argument, so the inner letters come first.
    alphabet = sorted({letter for p in (poly, *(root.args[0] for root, _ in roots)) for letter in letters(p)})
    for (root, sign), (other, of_other) in ((a, b) for a in roots for b in roots):
        a, c = root.args[0], other.args[0]
        for b in (*(letter.poly for letter in alphabet), eye(a.shape[0])):
            if b.shape == (c.shape[0], a.shape[0]) and context.normal(b @ root.poly - other.poly @ b).terms:
                context.fuel.burn(10)
                if commute := equality.by_rewriting(context, b @ a - c @ b):
                    context.learn(matrix_roots.root_commutes([a, c, b], [sign, of_other, commute]))
        if root is not other and a.shape == c.shape and (ordered := context.prove_cheaply(f.psd(c - a), 1)):
            context.learn(matrix_roots.root_monotone([a, c], [sign, ordered]))


@tactic(
    Form.RELATION,
    Cost.NONLINEAR,
    "implies(A @ S == S @ A, A @ sqrtm(S) == sqrtm(S) @ A)",
    when=lambda context, goal: _has_roots(context, goal) and context.first_time("roots", *_roots(goal.poly)),
    half_fuel=True,
)
def learn_about_roots(context: Context, goal: Goal) -> Theorem | None:
    before = len(context.known)
    _learn_of_roots(context, goal.poly)
    return context.prove_cheaply(goal.proposition, 1) if len(context.known) > before else None


@tactic(
    Form.INEQUALITY,
    Cost.NONLINEAR,
    "lambda_max(inv(P + S)) <= lambda_max(inv(P))",
    when=lambda context, goal: laws.in_sight(context) and not context.open_goals,
    half_fuel=True,
)
def learn_order_of_inverses(context: Context, goal: Goal) -> None:
    inverted = [atom.args[0] for atom in all_atoms(goal.poly) if atom.op == "inv" and atom.shape != SCALAR]
    for low, high in permutations(inverted[:4], 2):
        is_new = low.shape == high.shape and words(high - low) and context.first_time("inverses", low, high)
        if is_new and (found := context.by_lemma("inverse-reverses-order", low, high, effort=1)):
            context.learn(found)


@tactic(
    Form.INVERTIBLE,
    Cost.NONLINEAR,
    "implies(opnorm(A) < 1, det(eye(n) - A) != 0)",
    when=lambda context, goal: any(reading.is_spectral(t.poly) for t in context.assumed) and not context.open_goals,
    half_fuel=True,
)
def near_an_invertible_matrix(context: Context, goal: Goal) -> Theorem | None:
    """Finds L such that LM or ML is within distance 1 of the identity."""
    m = goal.poly.atoms[0].args[0]
    known = [a.poly for t in context.assumed for a in all_atoms(t.poly) if a.op == "inv" and a.shape == m.shape]
    for left in dict.fromkeys([*known, m**0, -(m**0)]):
        for a, b in dict.fromkeys([(left, m), (m, left)]):
            gap, inner = m**0 - a @ b, context.branch()
            inner.stated_terms.append(gap)
            if small := inner.prove_cheaply(f.pd(scalar(1) - Norm.OPERATOR.of(gap)), 2):
                return singular_values.neumann([b, a], [small])
    return None
