"""Inequalities with exp and log: replace one by a tangent, or take exp or log of the whole."""

from collections.abc import Iterator
from functools import partial

from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel.rules import Theorem, fact
from matchproof.theory.kernel.terms import Atom, Poly, scalar
from matchproof.theory.library import inference
from matchproof.theory.library.lemmas import lemma
from matchproof.theory.search import equality
from matchproof.theory.search.algebra.monomials import all_atoms, by_power
from matchproof.theory.search.context import Context
from matchproof.theory.search.operations import exponentials
from matchproof.theory.search.operations.exponentials import exp
from matchproof.theory.search.tactic import Cost, Form, Goal, first_of, mentions, tactic
from matchproof.theory.sizes import SCALAR

OPS = ("exp", "log")
exp_log_tactic = partial(tactic, Form.SCALAR_INEQUALITY, Cost.THOROUGH, when=mentions(*OPS), half_fuel=True)


def _exp_tangent(x: Poly, a: Poly) -> Theorem:
    """eˣ ≥ eᵃ(1 + x − a), with 1 in place of e⁰."""
    return lemma("exp-tangent", [x, a], []) if a.terms else inference.parts(fact("exponential", [x], []))[1]


def _log_tangent(context: Context, x: Poly, a: Poly) -> Theorem | None:
    """log x ≤ log a + x/a − 1"""
    positive = [found for p in (x, a) if (found := context.prove_cheaply(f.pd(p), 2))]
    if len(positive) < 2:
        return None
    found = fact("log-det", [x, a], positive)
    zero_at_one = inference.parts(fact("log-product", [x, x], positive[:1] * 2))[-1]
    return inference.plus_zeros(found, [inference.multiple(zero_at_one, -1 if a.constant == 1 else x.constant == 1)])


def _bounds(context: Context, atom: Atom, goal: Poly, *, below: bool) -> Iterator[Theorem | None]:
    """Inequalities atom − bound ≥ 0 or bound − atom ≥ 0, as far as the equations go."""
    x = atom.args[0]
    others = [a.args[0] for a in goal.atoms if a.op == atom.op and a is not atom]
    if atom.op == "log":
        for a in (*others, scalar(1), *(b.poly for b in all_atoms(x) if b.op == "exp")):
            yield _log_tangent(context, a, x) if below else _log_tangent(context, x, a)
    elif below:
        logs = [a.poly for a in goal.atoms if a.op == "log"]
        yield from (_exp_tangent(x, a) for a in (*others, *logs, scalar(0)))
    else:
        for a in (*others, scalar(0)):
            context.learn(inference.parts(fact("exp-sum", [a, a], []))[1])
            if ordered := context.prove_cheaply(f.psd(a - x), 2):
                yield lemma("exp-monotone", [x, a], [ordered])
        if room := context.prove_cheaply(f.pd(scalar(1) - x), 1):
            context.learn_laws(f.inverse(room.poly).atoms, 1)
            yield lemma("exp-below-reciprocal", [x], [room])


def _reduced(context: Context, goal: Goal, poly: Poly) -> Theorem | None:
    """The goal's relation for this polynomial, once log and exp have undone each other."""
    context.learn_laws(poly.atoms, 1)
    for atom in (a for a in all_atoms(poly) if a.op == "exp" and exponentials.log(a.poly).atoms[0] in poly.atoms):
        context.learn(fact("exp-sum", [atom.args[0], scalar(0)], []))
    rest, multiples = context.rewriter().reduce(poly)
    found = context.prove(goal.about(rest), 2)
    return found and inference.plus_zeros(found, multiples)


@exp_log_tactic("exp((x + y)/2) <= (exp(x) + exp(y))/2")
def tangent_line(context: Context, goal: Goal) -> Theorem | None:
    """Replaces one exp or log by a bound on it, and proves the rest."""
    poly = goal.poly
    for atom in (a for a in reversed(poly.atoms) if a.op in OPS and a in context.atoms_with_laws):
        parts = by_power(poly, atom)
        if max(parts) == 1 and (sign := first_of(context.prove_cheaply(f.psd(parts[1] * s), 1) for s in (1, -1))):
            for bound in filter(None, _bounds(context, atom, poly, below=sign.poly == parts[1])):
                used = inference.times(sign, bound)
                if rest := _reduced(context, goal, poly - used.poly):
                    return inference.added([used, rest])
    return None


@exp_log_tactic("implies(x > 0, log(1 + x**2) >= log(2*x))")
def exponentiation(context: Context, goal: Goal) -> Theorem | None:
    """Proves g ≥ 0 from e⁻ᵍ ≤ 1, or else with each exp and log split into a few simple ones."""
    poly, atoms = goal.poly, [a for a in all_atoms(goal.poly) if a.op in OPS]
    logs = [by_power(poly, atom) for atom in poly.atoms if atom.op == "log"]
    if logs and all(max(parts) == 1 and parts[1].constant for parts in logs):
        inner, power = context.assuming(), exp(-poly * (1 / min(parts[1].content for parts in logs)))
        exponentials.learn(inner, [*power.atoms, *(a for a in atoms if a.op == "exp")])
        inner.learn_pending()
        rest = inner.normal(scalar(1) - power)
        if not any(a.op == "log" for a in all_atoms(rest)) and (found := inner.prove(goal.about(rest), 2)):
            (exponent,) = power.atoms[0].args
            whole = equality.rewritten_to(inner, inference.added([found, _exp_tangent(exponent, scalar(0))]), -exponent)
            return whole and inference.scaled(poly.content / exponent.content, whole)
    inner = context.assuming()
    exponentials.learn(inner, atoms)
    inner.learn_pending()
    rest = inner.normal(poly)
    return equality.rewritten_to(inner, inner.prove(goal.about(rest), 2), poly) if rest != poly else None


@exp_log_tactic("implies(trace(P) <= n, det(P) <= 1)", when=mentions("det", but_not="log"))
def logarithms(context: Context, goal: Goal) -> Theorem | None:
    """Compares two positive products by their logarithms: a − b ≥ b(log a − log b)."""
    a, b = (Poly(SCALAR, {m: c * side for m, c in goal.poly.terms.items() if c * side > 0}) for side in (1, -1))
    positive = [found for side in (a, b) if len(side.terms) == 1 and (found := context.prove_cheaply(f.pd(side), 1))]
    if len(positive) < 2:
        return None
    inner, gap = context.assuming(), exponentials.log(a) - exponentials.log(b)
    inner.learn_laws([*gap.atoms, *f.inverse(b).atoms], 1)
    exponentials.learn(inner, gap.atoms)
    found = _reduced(inner, goal, gap)
    whole = found and inference.times(positive[1], inference.added([found, fact("log-det", [a, b], positive)]))
    return equality.rewritten_to(inner, whole, goal.poly)
