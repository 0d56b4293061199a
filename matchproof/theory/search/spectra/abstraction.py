"""Proves a relation between numbers in a context of its own, where each eigenvalue, norm or trace is a variable.

There the scalar tactics see only the facts that were chosen for them, and no norm is rewritten to its definition.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import reduce

from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel import rules
from matchproof.theory.kernel.rules import Theorem
from matchproof.theory.kernel.terms import Atom, Monomial, Poly, variable
from matchproof.theory.library import inference
from matchproof.theory.library.generic import substituted
from matchproof.theory.search.algebra import summation
from matchproof.theory.search.algebra.monomials import by_power
from matchproof.theory.search.context import Context
from matchproof.theory.search.knowledge import related
from matchproof.theory.search.spectra import numbers_alone
from matchproof.theory.search.spectra.reading import is_function, numbers, poly_of, replaced, simplified
from matchproof.theory.search.tactic import first_of
from matchproof.theory.sizes import SCALAR

_HOLE = variable("hole'", SCALAR)


@dataclass(frozen=True)
class Problem:
    """A scalar goal, and facts that are scalar relations or their negations.

    Each of the `values` is an atom with the equation atom − value = 0, and they are put in in that order. The `closed`
    roots are variables, whatever is known of their arguments.
    """

    goal: Atom
    facts: list[Theorem]
    values: list[tuple[Atom, Theorem]] = field(default_factory=list)
    closed: frozenset[Atom] = frozenset()


def substitution(poly: Poly, atom: Atom, equation: Theorem, closed: Iterable[Atom] = ()) -> Theorem | None:
    """poly − other = 0, where the other has the value of the atom in its place. None if nothing changes."""
    if atom not in numbers(poly):
        return None
    template = replaced(poly, {root: root.poly for root in closed} | {atom: _HOLE.poly})
    return rules.equals_for_equals(equation, atom.poly, _HOLE, template) if _HOLE in template.free else None


def _in_turn(problem: Problem) -> tuple[list[tuple[Atom, Theorem]], list[Theorem]]:
    """The values, each rewritten by those before it; and the equations that this leaves no longer solved."""
    solved, others = list[tuple[Atom, Theorem]](), []
    for atom, given in problem.values:
        equation = _with_values(given, solved, problem.closed)
        if atom in numbers(replaced(atom.poly - equation.poly, dict.fromkeys(problem.closed, _HOLE.poly))):
            others.append(given)
        else:
            solved.append((atom, equation))
    return solved, others


def _with_values(theorem: Theorem, values: list[tuple[Atom, Theorem]], closed: frozenset[Atom]) -> Theorem:
    for atom, equation in values:
        if step := substitution(poly_of(theorem.conclusion), atom, equation, closed):
            theorem = inference.transferred(theorem, step, -1)
    return theorem


def prove(context: Context, given: Problem, *, thorough: bool) -> Theorem | None:
    """The goal of the problem, from its facts alone."""
    closed = frozenset(atom for root in given.closed for atom in summation.simpler(root.poly).atoms)
    values = [(summation.simpler(atom.poly).lone_atom or atom, simplified(each)) for atom, each in given.values]
    values, others = _in_turn(replace(given, values=values, closed=closed))
    kept, facts = {root: root.poly for root in closed}, dict[Atom, Theorem]()

    def rewritten(p: Atom) -> Atom:
        poly = summation.simpler(poly_of(p))
        for atom, equation in values:
            poly = replaced(poly, kept | {atom: atom.poly - equation.poly}) if atom in numbers(poly) else poly
        context.fuel.burn(len(poly.terms) + len(values))
        return inference.restated(p, poly)

    # Most facts are not used, so the step from each to its rewritten form is proved only afterwards.
    for theorem in _distinct([*given.facts, *others]):
        facts.setdefault(rewritten(theorem.conclusion), theorem)
    goal = rewritten(given.goal)
    problems = (
        Problem(goal, list(map(rules.assume, facts)), [], each) for each in _closures(goal, list(facts), closed)
    )
    if (found := first_of(_in_own_context(context, problem, thorough) for problem in problems)) is None:
        return None
    used = [p for p in facts if p in found.hypotheses]
    denied = _with_values(simplified(rules.assume(f.negation(given.goal))), values, closed)
    proofs = [reduce(rules.discharge, used, found), rules.discharge(denied, f.negation(given.goal))]
    return rules.tautology(given.goal, [*proofs, *(_with_values(simplified(facts[p]), values, closed) for p in used)])


def _closures(goal: Atom, facts: list[Atom], closed: frozenset[Atom]) -> list[frozenset[Atom]]:
    """The sets of roots to take for variables. All of the goal's are worth a try if each has a bound of its own."""
    roots = {atom for atom in numbers(poly_of(goal), closed) if atom.op == "root"} - closed
    bounded = {atom for p in facts if len((poly := poly_of(p)).terms) > 1 for atom in poly.atoms}
    return [closed | roots, closed] if roots and roots <= bounded else [closed]


def _distinct(facts: Iterable[Theorem]) -> list[Theorem]:
    """The facts less those that are trivial, and those that another one implies as it stands."""
    found: dict[tuple[Poly, bool, bool], Theorem] = {}
    for theorem in facts:
        poly, op = poly_of(theorem.conclusion), theorem.conclusion.op
        key = poly * (1 / poly.content), op == "zero", op == "not"
        is_trivial = poly.constant is not None and (poly.constant > 0 if op in ("pd", "not") else poly.constant == 0)
        is_square = op == "psd" and len(poly.terms) == 1 and _is_square(*next(iter(poly.terms.items())))
        if not (is_trivial or is_square) and (key not in found or op == "pd"):
            found[key] = theorem
    return list(found.values())


def _is_square(monomial: Monomial, c: Fraction) -> bool:
    return c > 0 and all(monomial[0].count(atom) % 2 == 0 for atom in monomial[0])


def _is_plain(atom: Atom) -> bool:
    return atom.op in ("var", "size", "pi")


def _projected(problem: Problem) -> list[Theorem]:
    """The facts after Fourier-Motzkin elimination of each atom that the goal lacks, where that leaves few of them."""
    facts, closed, wanted = (
        _distinct(problem.facts),
        problem.closed,
        set(numbers(poly_of(problem.goal), problem.closed)),
    )

    def is_spare(atom: Atom, kept: set[Atom]) -> bool:
        if is_function(atom) and atom not in closed:
            return atom.op == "root" and _is_of_matrices(atom.args[0]) and wanted.isdisjoint(numbers(atom.poly))
        return atom not in kept and atom.op != "size"

    while True:
        atoms = dict.fromkeys(atom for theorem in facts for atom in poly_of(theorem.conclusion).atoms)
        inner = (arg for atom in atoms if is_function(atom) and atom not in closed for arg in atom.args)
        kept = wanted.union(*(numbers(arg, closed) for arg in inner))
        attempts = (method(atom, facts) for method in (_solved, _without) for atom in atoms if is_spare(atom, kept))
        if (fewer := next((found for found in attempts if found is not None), None)) is None:
            return facts
        facts = _distinct(fewer)


def _solved(atom: Atom, facts: list[Theorem]) -> list[Theorem] | None:
    """The facts with the atom's value from an equation in its place, if each is linear in the atom."""
    slopes = {t: by_power(poly_of(t.conclusion), atom) for t in facts if atom in poly_of(t.conclusion).atoms}
    equation = next((t for t in slopes if t.conclusion.op == "zero" and slopes[t].get(1, atom.poly).constant), None)
    if equation is None or any(max(parts) > 1 for parts in slopes.values()):
        return None
    unit = inference.scaled_equation(equation, f.inverse(slopes[equation][1]))
    return [
        inference.transferred(t, inference.scaled_equation(unit, slopes[t][1]), -1) if t in slopes else t for t in facts
    ]


def _without(atom: Atom, facts: list[Theorem]) -> list[Theorem] | None:
    lower, upper, others = list[tuple[Theorem, Fraction]](), list[tuple[Theorem, Fraction]](), []
    for theorem in facts:
        poly = poly_of(theorem.conclusion)
        if atom not in poly.atoms:
            others.append(theorem)
            continue
        parts = by_power(poly, atom)
        if theorem.conclusion.op not in ("psd", "pd") or max(parts) > 1 or (c := parts[1].constant) is None:
            return None
        (lower if c > 0 else upper).append((theorem, 1 / abs(c)))
    if len(lower) * len(upper) > len(lower) + len(upper) + 2:
        return None
    sums = (inference.added([inference.scaled(c, a), inference.scaled(d, b)]) for a, c in lower for b, d in upper)
    return [*others, *sums]


def _is_of_matrices(poly: Poly) -> bool:
    return any(not _is_plain(atom) and not is_function(atom) for atom in poly.atoms)


def _unknowns(problem: Problem) -> list[Atom]:
    """The atoms that become variables. A norm is one, unless something besides a sign is known of what is under it."""
    polys = [poly_of(p) for p in (problem.goal, *(theorem.conclusion for theorem in problem.facts))]
    roots = [atom for poly in polys for atom in numbers(poly) if atom.op == "root" and _is_of_matrices(atom.args[0])]
    domains = {root.args[0] * (1 / root.args[0].content) for root in roots}

    def outside(poly: Poly, stops: Sequence[Atom] | frozenset[Atom]) -> list[Atom]:
        functions = [atom for atom in poly.atoms if is_function(atom) and atom not in stops]
        inner = [a for atom in functions for arg in atom.args for a in outside(arg, stops)]
        return [*(atom for atom in poly.atoms if atom not in functions), *inner]

    telling = [polys[0], *(p for p in polys[1:] if not p.lone_atom and p * (1 / p.content) not in domains)]
    bare = {atom for poly in telling for atom in outside(poly, roots) if not _is_plain(atom)}
    closed = problem.closed | {root for root in roots if bare.isdisjoint(root.args[0].atoms)}
    return list(dict.fromkeys(atom for poly in polys for atom in outside(poly, closed)))


def _in_own_context(context: Context, problem: Problem, thorough: bool) -> Theorem | None:
    context.fuel.burn(30 + sum(6 + 2 * len(poly_of(theorem.conclusion).terms) for theorem in problem.facts))
    problem = replace(problem, facts=_projected(problem))
    atoms = _unknowns(problem)
    names = {atom: variable(f"t'{k}", SCALAR) for k, atom in enumerate(atoms) if not _is_plain(atom)}
    # The variable of λmax(−A) is λmin(A), whose sign is more often positive.
    sides = {atom: -1 if _is_least(atom) else 1 for atom in names}
    values = {atom: x.poly * sides[atom] for atom, x in names.items()}

    def abstract(p: Atom) -> Atom:
        return inference.restated(p, replaced(poly_of(p), values))

    goal, facts = abstract(problem.goal), {abstract(theorem.conclusion): theorem for theorem in problem.facts}
    marks = {rules.assume(f.zero(poly_of(p))): p for p in facts}
    hypotheses = [marks[mark] for mark in related(poly_of(goal), marks)]
    variables = [*sorted(atom for atom in atoms if atom.op == "var"), *names.values()]
    if (found := numbers_alone.prove(context, variables, hypotheses, goal, thorough)) is None:
        return None
    used = [p for p in hypotheses if p in found.hypotheses]
    found = substituted(
        reduce(rules.discharge, used, found), [(x, atom.poly * sides[atom]) for atom, x in names.items()]
    )
    return inference.by_logic(problem.goal, [found, *(facts[p] for p in used)])


def _is_least(atom: Atom) -> bool:
    return atom.op == "lambda_max" and all(c < 0 for c in atom.args[0].terms.values())
