"""Maxima: of two numbers by cases, and of a vector at a position where it is attained."""

from collections.abc import Iterator
from dataclasses import replace

from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel import rules
from matchproof.theory.kernel.rules import Theorem, fact, tautology
from matchproof.theory.kernel.terms import Atom, Poly, eye, total
from matchproof.theory.library import inference, magnitudes, termwise
from matchproof.theory.library.lemmas import lemma
from matchproof.theory.search.algebra import summation
from matchproof.theory.search.algebra.monomials import all_atoms, by_power
from matchproof.theory.search.context import Context
from matchproof.theory.search.indexed import positions, signs
from matchproof.theory.search.indexed.problem import Problem
from matchproof.theory.search.knowledge import index_over
from matchproof.theory.search.witnesses import with_witness
from matchproof.theory.sizes import SCALAR

_RISING = ("exp", "log", "root")


def slope(poly: Poly, atom: Atom) -> Poly:
    """The derivative in an atom, as if the others did not hold it."""
    return total(SCALAR, (part * atom.poly ** (k - 1) * k for k, part in by_power(poly, atom).items() if k))


def _directions(context: Context, poly: Poly, op: str, side: int = 1) -> Iterator[tuple[Atom, int]]:
    """Each atom of an operator, with 1 where the polynomial rises with it, −1 where it falls, and else 0."""
    for atom in (atom for atom in reversed(poly.atoms) if positions.holds(atom, op)):
        own = side and side * signs.likely_sign(context, slope(poly, atom))
        if atom.op == op:
            yield atom, own
        if atom.op in (*_RISING, "inv") and atom.shape == SCALAR:
            yield from _directions(context, atom.args[0], op, own if atom.op in _RISING else -own)
        elif atom.op == "max" and not positions.is_magnitude(atom):
            yield from (found for arg in atom.args for found in _directions(context, arg, op, own))
        else:
            inner = positions.within(atom)[:-1]
            yield from ((a, 0) for a in inner if a.op == op and positions.is_closed(a) and a in all_atoms(atom))


def _bounded_above(problem: Problem, op: str, *, surely: bool) -> list[Atom]:
    """The atoms on which the goal needs an upper bound, `surely` or perhaps."""
    found: dict[Atom, set[int]] = {}
    for atom, side in _directions(problem.context, problem.poly, op, int(problem.relation != "zero")):
        found.setdefault(atom, set()).add(side)
    return [atom for atom, sides in found.items() if (sides == {-1} if surely else sides != {1})]


def _split(problem: Problem, atom: Atom) -> Theorem | None:
    x, y = atom.args
    gap, proofs = (x - y) * (1 / (x - y).content), []
    for larger, side in ((x, gap), (y, -gap)):
        ordered = inference.scaled((x - y).content, rules.assume(f.psd(side)))
        step = positions.replacing(problem.poly, atom, magnitudes.larger(larger, ordered))
        if (found := problem.solve(problem.poly - step.poly, context=problem.context.assuming(f.psd(side)))) is None:
            return None
        proofs.append(inference.transferred(found, step, 1))
    return termwise.by_cases(inference.by_trichotomy(f.either(f.psd(gap), f.psd(-gap)), gap), proofs)


def by_signs(problem: Problem) -> Theorem | None:
    """Splits at a maximum of two numbers, such as an absolute value; first at one that needs an upper bound."""
    atoms = [*_bounded_above(problem, "max", surely=False), *(a for a in all_atoms(problem.poly) if a.op == "max")]
    return _split(problem, atoms[0]) if atoms else None


def by_signs_of_sums(problem: Problem) -> Theorem | None:
    """Splits at one that holds a sum or a largest entry, if it needs an upper bound."""
    for atom in _bounded_above(problem, "max", surely=True):
        if any(positions.ranges(a) or a.op == "max_entry" for a in all_atoms(atom)):
            return _split(problem, atom)
    return None


def by_vanishing_factor(problem: Problem) -> Theorem | None:
    """Splits a product of non-negative entries into the case that all are positive and the case that it is zero."""
    context = problem.context
    for atom in (atom for atom in all_atoms(problem.poly) if atom.op == "det"):
        if (found := summation.as_diagonal(atom.args[0])) is None:
            continue
        (v, equation), (i, inner) = found, context.introducing(index_over(atom.args[0].shape[0]))
        if (weak := inner.prove(f.psd(i.poly.T @ v), 1)) is None:
            continue
        every, none = f.forall(i, f.pd(weak.poly)), f.zero(atom.poly)
        # With vᵢ = 0 the matrix sends eᵢ to zero.
        column = [
            (eye(v.shape[0]), fact("diagonal-entry", [v, i.poly], []), eye(1), None),
            (eye(v.shape[0]), equation, i.poly, None),
        ]
        null = rules.combine([*column, (i.poly, rules.assume(f.zero(weak.poly)), eye(1), None)])
        absurd = lemma("cancel-left", [atom.args[0], i.poly], [rules.assume(f.negation(none)), null])
        known = [rules.discharge(absurd, f.zero(weak.poly)), termwise.zero_or_positive(weak)]
        each = tautology(
            f.pd(weak.poly), [*known, lemma("unit-is-nonzero", [i.poly], [fact("unit-vector", [i.poly], [])])]
        )
        cases = tautology(f.either(none, every), [rules.discharge(rules.generalise(each, i), f.negation(none))])
        step = positions.replacing(problem.poly, atom, rules.assume(none))
        at_zero = replace(problem, context=context.assuming()).after(step)
        elsewhere = at_zero and problem.solve(problem.poly, context=context.assuming(every))
        return at_zero and elsewhere and termwise.by_cases(cases, [at_zero, elsewhere])
    return None


def _at_witness(problem: Problem, atoms: list[Atom]) -> Theorem | None:
    atom = next((atom for atom in atoms if ("attained", atom) not in problem.context.done), None)
    if atom is None:
        return None

    def prove(inner: Context, attained: Theorem) -> Theorem | None:
        inner.done.add(("attained", atom))
        step = positions.replacing(problem.poly, atom, inference.scaled_equation(attained, -1))
        found = problem.solve(problem.poly - step.poly, context=inner)
        return found and inference.transferred(found, step, 1)

    return with_witness(problem.context, magnitudes.largest_entry(atom.args[0])[1], prove)


def at_the_maximum(problem: Problem) -> Theorem | None:
    """Replaces a maximum that needs an upper bound by the entry that attains it."""
    return _at_witness(problem, _bounded_above(problem, "max_entry", surely=True))


def at_any_maximum(problem: Problem) -> Theorem | None:
    """The same for a maximum on which the goal is not monotone, or that an assumption bounds from below."""
    if problem.relation == "zero":
        return None
    atoms, context = _bounded_above(problem, "max_entry", surely=False), problem.context
    for theorem in (t for t in context.assumed if t.poly.shape == SCALAR and t.poly.free & problem.poly.free):
        if not any(map(positions.is_index, theorem.poly.free)):
            sides = _directions(context, theorem.poly, "max_entry", int(theorem.conclusion.op != "zero"))
            atoms += [atom for atom, side in sides if side >= 0]
    return _at_witness(problem, atoms)
