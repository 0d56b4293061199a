"""Reads what is known of a function: its conditions, its subgradients and its lower bounds."""

from collections.abc import Iterator
from itertools import islice

from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel import lambdas, rules
from matchproof.theory.kernel.rules import Theorem
from matchproof.theory.kernel.terms import Atom, Poly
from matchproof.theory.library import inference
from matchproof.theory.search.algebra.monomials import all_atoms, inside
from matchproof.theory.search.analysis.functions.parts import coefficient
from matchproof.theory.search.analysis.setting import Setting
from matchproof.theory.sizes import SCALAR

CONDITIONS = ("convex", "smooth", "lipschitz")


def functions_in(term: Atom | Poly) -> list[Atom]:
    """The variables for functions, and for sequences at a position that is a number."""
    values = (a for a in inside(term) if a.op == "apply")
    kept = (a for a in values if not f.has_sort(a.args[1], "natural") or a.args[1].constant is not None)
    return list(dict.fromkeys(a.args[0].atoms[0] for a in kept))


def over_values(p: Atom) -> bool:
    """Whether it is a `forall` over numbers, vectors or matrices."""
    return p.op == "forall" and p.detail.sort == "any"


def known_functions(setting: Setting) -> list[Poly]:
    """Each function of which a condition is known."""
    return list(dict.fromkeys(t.conclusion.args[0] for t in setting.facts(*CONDITIONS, "differentiable")))


def conditions(setting: Setting, op: str, function: Poly) -> list[tuple[Poly, Theorem]]:
    """The constant and the theorem of each known condition of this kind on the function."""
    found = [(t.conclusion.args[1], t) for t in setting.facts(op) if t.conclusion.args[0] == function]
    # A modulus that is not negative says more than plain convexity.
    is_strong = op == "convex" and any(c.terms and setting.prove(f.psd(c)) for c, _ in found)
    return [(c, t) for c, t in found if c.terms or not is_strong]


def _minorants(setting: Setting, function: Poly) -> Iterator[tuple[Atom, Poly, Theorem]]:
    """(y, m, the theorem) for each known f(y) ≥ m or f(y) > m for all y."""
    for theorem in setting.facts("forall") if function.shape == SCALAR else ():
        y, body = theorem.conclusion.detail, theorem.conclusion.args[0]
        if y.sort == "any" and y.dims == lambdas.parameter(function).dims and inference.opposite_order(body):
            yield y, lambdas.applied(function, y.poly) - body.args[0], theorem


def subgradients(setting: Setting, function: Poly) -> Iterator[tuple[Poly, Poly, Theorem]]:
    """(g, x, the theorem) for each known `subgradient(g, f, x)`. At a minimiser, g is 0."""
    for y, line, theorem in _minorants(setting, function):
        if (g := coefficient(line, y)) is not None:
            taken = [a.args[1] for a in all_atoms(line) if a.op == "apply"]
            taken += [a.poly for a in inside(line) if a.op in ("var", "apply") and a.sort == "any"]
            fitting = (
                x for x in taken if x.shape == y.dims and lambdas.subgradient(g, function, x) is theorem.conclusion
            )
            yield from ((g, x, theorem) for x in islice(fitting, 1))


def floors(setting: Setting, function: Poly) -> Iterator[tuple[Poly, Theorem]]:
    """c and the theorem that f(y) ≥ c for all y, for each known lower bound."""
    for y, c, theorem in _minorants(setting, function):
        if y not in c.free:
            x, _ = setting.introducing(y)
            is_weak = theorem.conclusion.args[0].op == "psd"
            yield c, theorem if is_weak else rules.generalise(inference.weakened(rules.instantiate(theorem, x.poly)), x)
