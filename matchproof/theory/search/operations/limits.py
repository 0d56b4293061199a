"""Limits as x grows, of polynomials in x, 1/x and inverses, and of continuous functions of those.

Substituting each inverse's expansion often enough leaves the limit, plus a bounded term over x.
"""

from functools import partial
from typing import Any

from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel import rules
from matchproof.theory.kernel.calculus import regular
from matchproof.theory.kernel.rules import Theorem
from matchproof.theory.kernel.terms import Atom, Poly, product, scalar, total, variable
from matchproof.theory.library import inference
from matchproof.theory.library.lemmas import lemma, premises_of
from matchproof.theory.search import equality
from matchproof.theory.search.algebra import summation
from matchproof.theory.search.algebra.monomials import all_atoms, with_letter
from matchproof.theory.search.algebra.rewriting import Rewriter
from matchproof.theory.search.context import Context
from matchproof.theory.search.operations import rates, resolvents
from matchproof.theory.search.operations.exponentials import exp, log
from matchproof.theory.search.reals.functions import grouped
from matchproof.theory.search.tactic import Cost, Form, Goal, tactic
from matchproof.theory.sizes import SCALAR

MAX_GROWTH = 4
_CONTINUOUS = ("exp", "log", "root", "det", "max", "inv")


def _for_large(context: Context, binder: Atom) -> tuple[Atom, Any, Context]:
    """A binder opened in a context where its variable, and each rising P + xQ that is inverted, is large."""
    x, body, inner = context.opening(binder)
    thresholds, indefinite = [f.pd(x.poly)], []
    for part in all_atoms(body):
        parts = resolvents.powers(part.args[0], x) if part.op in ("inv", "zero", "det") else None
        slope = resolvents.multiple_of_identity(parts[1]) if parts and parts.keys() == {0, 1} else None
        if parts and slope and not context.prove(f.pd(parts[0]), 0) and context.prove(f.pd(slope), 1):
            p = parts[0]
            if p.shape != SCALAR and p == p.T and not context.prove(f.psd(p), 1):
                indefinite.append((p, slope))
            else:
                offset = p if p.shape == SCALAR else scalar(0)
                thresholds.append(f.pd(x.poly + (offset - scalar(1)) * f.inverse(slope)))
    if context.thorough and any(
        part.op in ("exp", "log", "root", "pd", "psd") and x in part.free for part in all_atoms(body)
    ):
        thresholds.append(rates.threshold(x, body))
    floors = [f.pd(x.poly - ((p @ p).trace() + scalar(2)) * f.inverse(slope)) for p, slope in indefinite]
    large = inner.assuming(*thresholds, *floors)
    for p, slope in indefinite:
        shift = slope * x.poly - scalar(1)
        if room := large.prove_cheaply(premises_of("large-shift-is-definite", [p, shift])[0], 2):
            large.learn(lemma("large-shift-is-definite", [p, shift], [room]))
    return x, body, large


def _varying(poly: Poly, x: Atom) -> list[Atom]:
    """The scalars and letters that depend on x, but for x and 1/x."""
    letters = (letter for atom in poly.atoms for letter in (atom.args if atom.op == "trace" else (atom,)))
    return [
        letter
        for letter in dict.fromkeys(letters)
        if x in letter.free and letter is not x and letter.poly != f.inverse(x.poly)
    ]


def _replaced(poly: Poly, atom: Atom, equation: Theorem) -> Theorem:
    """That poly stays the same when the atom gives way to its value, from atom − value = 0."""
    return inference.equal_values(partial(with_letter, poly, atom), equation, atom.poly)


def _by_expansion(context: Context, binder: Atom) -> Theorem | None:
    """The limit of a polynomial in x, 1/x and inverses."""
    x, term, large = _for_large(context, binder)
    (reciprocal,) = f.inverse(x.poly).atoms
    unsummed = summation.simplified(term)
    current, multiples = (term - unsummed.poly, [inference.multiple(unsummed)]) if unsummed else (term, [])
    if any(atom.op != "inv" for atom in _varying(current, x)):
        return None
    large.learn_laws([*current.atoms, reciprocal], 2)
    cancelling = Rewriter(large.inverses, context.fuel)

    def replace(atom: Atom, equation: Theorem) -> Poly:
        step = _replaced(current, atom, equation)
        context.fuel.burn(len(step.poly.terms))
        multiples.append(inference.multiple(step))
        return current - step.poly

    for atom in _varying(current, x):
        if equation := resolvents.rescaled(large, atom, x):
            current = replace(atom, equation)
    varying = _varying(current, x)
    expanded = [resolvents.expand(large, atom, x) for atom in dict.fromkeys([*varying, *(atom.T for atom in varying)])]
    found = [resolvent for resolvent in expanded if resolvent]
    growth = max([0, *(scalars.count(x) - scalars.count(reciprocal) for scalars, _ in current.terms)])
    if len(found) < len(expanded) or growth > MAX_GROWTH:
        return None
    for resolvent in found * (growth + 1):
        current = replace(resolvent.atom, resolvent.expansion)
    current, cancelled = cancelling.reduce(current)
    growing = Poly(term.shape, {m: c for m, c in current.terms.items() if x in m[0]})
    steady = Poly(term.shape, {m: c for m, c in current.terms.items() if x not in m[0] and reciprocal not in m[0]})
    vanishes = large.prove(f.zero(growing), 2 if context.thorough else 1)
    if vanishes is None or x in steady.free:
        return None
    # x·(term − steady) differs from x·rest by equations, and x·rest has no x left once x/x cancels.
    rest = cancelling.reduce((current - growing - steady) * x.poly)[1]
    multiples = [*multiples, *cancelled, inference.multiple(vanishes)]
    equation = rules.combine([*inference.scaled_multiples(multiples, x.poly), *rest])
    return rules.tends(x, term, steady, equation, [(r.atom.poly, r.bound) for r in found])


def _by_continuity(context: Context, binder: Atom) -> Theorem | None:
    """The limit of continuous functions of parts that have limits. A template has a hole for each part."""
    x, term, _ = context.opening(binder)
    holes: dict[Poly, Atom] = {}

    def hole(part: Poly) -> Poly:
        if x in part.free and part not in holes:
            holes[part] = f.fresh(
                variable("", part.shape), frozenset([*context.variables, *term.free, *holes.values()])
            )
        return holes[part].poly if part in holes else part

    def is_function(atom: Atom) -> bool:
        is_resolvent = atom.op == "inv" and resolvents.powers(atom.args[0], x)
        return atom.op in _CONTINUOUS and x in atom.free and not is_resolvent

    groups: dict[tuple[Atom, ...], list[Poly]] = {}
    for (scalars, word), c in term.terms.items():
        rest = Poly(term.shape, {(tuple(s for s in scalars if not is_function(s)), word): c})
        groups.setdefault(tuple(filter(is_function, scalars)), []).append(rest)
    template = term * 0
    for functions, rests in groups.items():
        piece = hole(total(term.shape, rests))
        for atom in functions:
            piece *= f.build(atom.op, [hole(arg) for arg in atom.args], atom.detail)
        template += piece
    parts = []
    for part, name in holes.items():
        if part == term or (theorem := _evaluate(context, f.limit(x, part).atoms[0])) is None:
            return None
        parts.append((name, part, f.limit(x, part) - theorem.conclusion.args[1].args[0], theorem))
    needed = regular(template, frozenset(holes.values()), smooth=False)
    domain = context.prove(f.substitute(needed, {name: value for name, _, value, _ in parts}), 2)
    return domain and rules.continuity(x, template, parts, domain)


def _decaying(context: Context, binder: Atom) -> Theorem | None:
    """That exp(p − ax) tends to 0 for a > 0: x times it is exp(log x + p − ax), which is at most exp(p)/a."""
    x, term, large = _for_large(context, binder)
    atom = term.lone_atom
    parts = resolvents.powers(atom.args[0], x) if atom and atom.op == "exp" else None
    rate = context.prove(f.pd(-parts[1]), 1) if parts and parts.keys() - {0} == {1} else None
    if not (atom and parts and rate):
        return None
    rise, start, grown = rate.poly * x.poly, exp(parts.get(0, scalar(0))), exp(log(x.poly) + atom.args[0])
    large.learn_laws([*grown.atoms, *start.atoms, *exp(rise).atoms, atom, *f.inverse(rate.poly).atoms], 1)
    large.learn(rules.fact("exp-sum", [log(x.poly), atom.args[0]], []))
    large.learn(rules.fact("exp-sum", [rise, atom.args[0]], []))
    ceiling = start * f.inverse(rate.poly)
    below = inference.times(large.known[f.pd(atom.poly)], inference.parts(rules.fact("exponential", [rise], []))[1])
    below = inference.times(inference.reciprocal(rate), inference.added([below, large.known[f.pd(atom.poly)]]))
    gap, both = equality.rewritten_to(large, below, ceiling - grown), large.prove(f.psd(ceiling + grown), 1)
    equation = equality.by_rewriting(large, x.poly * atom.poly - grown)
    if not (gap and both and equation):
        return None
    return rules.tends(x, atom.poly, scalar(0), equation, [(grown, inference.weakened(inference.times(gap, both)))])


def _by_rate(context: Context, binder: Atom) -> Theorem | None:
    x, term, large = _for_large(context, binder)
    return rates.by_rate(large, x, term)


def _by_terms(context: Context, binder: Atom) -> Theorem | None:
    """The limit of a sum or a multiple, from those of its products of factors that vary."""
    x, term, _ = context.opening(binder)
    template, parts = term * 0, list[tuple[Atom, Poly, Poly, Theorem]]()
    for factors, c in grouped(term, lambda atom: x in atom.free).items():
        part, hole = (
            product(factors),
            f.fresh(variable("", SCALAR), frozenset([*context.variables, x]), "_", len(parts)),
        )
        if factors:
            if part == term or (theorem := _evaluate(context, f.limit(x, part).atoms[0])) is None:
                return None
            parts.append((hole, part, f.limit(x, part) - theorem.conclusion.args[1].args[0], theorem))
        template += c * hole.poly if factors else c
    return rules.continuity(x, template, parts, rules.tautology(f.TRUE, [])) if parts else None


def _evaluate(context: Context, binder: Atom) -> Theorem | None:
    """That the limit exists, and its value."""
    found = _by_expansion(context, binder) or _decaying(context, binder) or _by_continuity(context, binder)
    if found or not context.thorough or binder.shape != SCALAR or not context.first_time(binder, "rate"):
        return found
    return _by_terms(context, binder) or context.fuel.try_with_half(_by_rate, context, binder)


def law(context: Context, atom: Atom, effort: int) -> bool:
    if found := _evaluate(context, atom):
        context.learn(found)
    return found is not None


@tactic(Form.CONVERGES, Cost.FREE, "limit(1/x, x, oo) == 0")
def convergence(context: Context, goal: Goal) -> Theorem | None:
    context.learn_laws(f.limit(goal.proposition.detail, goal.proposition.args[0]).atoms, 1)
    return context.known.get(goal.proposition)


@tactic(Form.EVENTUALLY, Cost.FREE, "limit(x/(x - 1), x, oo) == 1")
def large_value(context: Context, goal: Goal) -> Theorem | None:
    x, body, large = _for_large(context, goal.proposition)
    found = large.prove(body, goal.effort)
    return found and rules.beyond(found, x)
