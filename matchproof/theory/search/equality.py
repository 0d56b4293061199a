"""Proofs of equations that many tactics and laws call on."""

from itertools import combinations

from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel import rules
from matchproof.theory.kernel.rules import Theorem, fact
from matchproof.theory.kernel.terms import Atom, Poly, chain
from matchproof.theory.library import inference
from matchproof.theory.library.lemmas import lemma, premises_of
from matchproof.theory.search import denominators
from matchproof.theory.search.algebra.monomials import leading
from matchproof.theory.search.context import Context
from matchproof.theory.sizes import SCALAR


def by_rewriting(context: Context, poly: Poly, depth: int = 0) -> Theorem | None:
    """poly = 0, by reducing it and clearing its denominators."""
    remainder = context.normal(poly)
    if not remainder.terms:
        return inference.sum_of_zeros(context.rewriter().reduce(poly)[1], poly)
    y = denominators.outermost(context, remainder)
    if y is None or depth > 10:
        return None
    step = denominators.clear(context, remainder, y)
    found = by_rewriting(context, step.numerator, depth + 1)
    multiples = context.rewriter().reduce(poly)[1] if found else []
    return found and rules.combine([inference.multiple(found, y.poly**step.k), step.back, *multiples])


def rewritten_to(context: Context, theorem: Theorem | None, poly: Poly) -> Theorem | None:
    """The theorem's relation for this polynomial, if the known equations make it equal to the theorem's own."""
    if theorem is None or (gap := by_rewriting(context, poly - theorem.poly)) is None:
        return None
    return inference.plus_zeros(theorem, [inference.multiple(gap)] if gap.poly.terms else [])


def by_penrose(context: Context, poly: Poly) -> Theorem | None:
    """pinv(M) − P = 0, since P meets the Penrose equations."""
    for (scalars, word), c in poly.terms.items():
        if not scalars and len(word) == 1 and word[0].op == "pinv":
            values = [word[0].args[0], word[0].poly - poly * (1 / c)]
            proofs = [by_rewriting(context, premise.args[0]) for premise in premises_of("penrose-unique", values)]
            if all(proofs):
                return inference.scaled_equation(fact("penrose-unique", values, list(filter(None, proofs))), c)
    return None


def invertible(context: Context, m: Poly) -> Theorem | None:
    """det(M) ≠ 0, if that takes little effort."""
    return context.prove_cheaply(f.negation(f.zero(f.det(m))), 1)


def by_inverse(context: Context, poly: Poly, atom: Atom) -> Theorem | None:
    """P = 0 from PM = 0 or MP = 0, where the atom is inv(M)."""
    (m,), (rows, columns) = atom.args, poly.shape
    if m.shape == SCALAR or (regular := invertible(context, m)) is None:
        return None
    if m.shape[0] == columns and (found := by_rewriting(context, poly @ m)):
        return lemma("cancel-right", [m, poly], [regular, found])
    if m.shape[0] == rows and (found := by_rewriting(context, m @ poly)):
        return lemma("cancel-left", [m, poly], [regular, found])
    return None


def learn_equal_values(context: Context, goal: Poly) -> None:
    """Learns that each function near the goal takes one value at equal arguments."""
    atoms = context.related_atoms(goal, "inv", "pinv", "exp", "log", "root", "det", "rank")
    atoms = [a for a in atoms if a.op != "inv" or a.shape == SCALAR]
    pairs = [(a, b.args[0]) for a, b in combinations(atoms[:24], 2) if (a.op, a.detail) == (b.op, b.detail)]
    pairs += [(a, value) for a in atoms if (value := context.normal(a.args[0])).constant is not None]
    for atom, other in pairs:
        (m,) = atom.args
        if m.shape == other.shape and m != other and (equal := same_value(context, atom.op, m, other, atom.detail)):
            context.learn(equal)
    if any(atom.op == "log" for atom in atoms):
        one = inference.identity(1)
        context.learn(fact("log-product", [one.poly, one.poly], [one, one]))


def same_value(context: Context, op: str, m: Poly, n: Poly, detail: int | None = None) -> Theorem | None:
    """op(M) = op(N), if M rewrites to N."""
    equal = by_rewriting(context, m - n)
    return equal and inference.equal_values(lambda hole: f.build(op, [hole], detail), equal, m)


def monic(context: Context, equation: Theorem) -> Theorem:
    """An equivalent equation whose leading word has a number as its coefficient, if the scalars allow it."""
    given, among = equation, None if equation.poly.shape == SCALAR else denominators.is_of_a_sum
    # A power of a root keeps its value: n²·root(x/n²)² = x would rewrite nothing.
    if among is None and equation.poly.terms and {atom.op for atom in leading(equation.poly)[0]} == {"root"}:
        return equation
    while y := denominators.outermost(context, equation.poly, among):
        step = denominators.clear(context, equation.poly, y)
        equation = rules.combine([inference.multiple(equation, y.args[0] ** step.k), step.forth])
    word = leading(equation.poly)[1] if equation.poly.terms else ()
    coefficient = Poly(SCALAR, {(s, ()): c for (s, w), c in equation.poly.terms.items() if w == word})
    if not word or coefficient.constant is not None:
        return equation
    if leading(given.poly) == ((), word):
        return given
    is_nonzero = context.prove(f.negation(f.zero(coefficient)), 0)
    if is_nonzero is None:
        return equation
    context.learn(is_nonzero)
    context.learn_laws(f.inverse(coefficient).atoms, 0)
    cancels = inference.multiple(inference.cancellations(is_nonzero, coefficient)[0], -chain(word, 1))
    return rules.combine([inference.multiple(equation, f.inverse(coefficient)), cancels])
