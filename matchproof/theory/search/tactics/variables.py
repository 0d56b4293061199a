"""Tactics that change the variables of a goal: divide out a factor, choose other units, or name a root."""

from collections.abc import Callable, Iterator
from functools import cache, lru_cache, partial
from typing import Any

from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel.rules import Theorem
from matchproof.theory.kernel.terms import Atom, Poly, scalar
from matchproof.theory.search import equality, restating
from matchproof.theory.search.algebra import scaling
from matchproof.theory.search.algebra.monomials import all_atoms
from matchproof.theory.search.context import Context
from matchproof.theory.search.operations import roots
from matchproof.theory.search.tactic import Cost, Form, Goal, mentions, tactic

RELATIONS = ("zero", "psd", "pd")


@tactic(
    Form.RELATION,
    Cost.LINEAR,
    "implies(trace(A) >= x + 1, trace(A)/n >= x/n)",
    when=lambda context, goal: scaling.positive_factor(goal.poly, context.inequality),
    decides=True,
)
def without_a_factor(context: Context, goal: Goal) -> Theorem | None:
    """Divides the goal by the sizes and positive variables that all its terms share."""
    positive, rest = scaling.positive_factor(goal.poly, context.inequality) or (None, goal.poly)
    found = context.prove(goal.about(rest), goal.effort)
    return positive and found and scaling.multiplied(found, positive)


@lru_cache(maxsize=20_000)
def _length(term: Atom | Poly) -> int:
    """How many atoms, and numbers other than ±1, it takes to write a term. A reciprocal counts as its base."""
    if isinstance(term, Poly):
        return sum((abs(c) != 1) + sum(map(_length, s + w)) for (s, w), c in term.terms.items())
    return sum(map(_length, term.args)) + (term.op != "inv")


def _cancelled(term: Any, values: dict[Atom, Poly]) -> Any:
    """A polynomial or a proposition with values for some atoms, and each x·inv(x) struck out, at any depth."""

    @cache
    def of(part: Any) -> Any:
        if isinstance(part, Poly):
            return scaling.cancelled(f.rebuilt(part, of))
        if part in values:
            return values[part]
        if not part.args:
            return part if part.shape is None else part.poly
        return f.build(part.op, [of(arg) for arg in part.args], part.detail)

    return of(term)


def _bare(context: Context, p: Atom) -> Atom:
    """The proposition with no positive factor on its relations."""
    if p.op in RELATIONS:
        poly = (scaling.positive_factor(p.args[0], context.inequality) or p.args)[-1]
        return f.build(p.op, [poly * (1 / poly.content)])
    return f.build(p.op, [_bare(context, q) for q in p.args]) if p.op in ("not", "and", "or") else p


def _in_units(context: Context, term: Any, x: Atom, unit: Poly) -> Any:
    """The term with x in place of unit · x. Nothing is proved of it."""
    if x not in term.free:
        return term
    context.fuel.burn(1 + _length(term) // 8)
    term = _cancelled(term, {x: x.poly * f.inverse(unit)})
    return _bare(context, term) if isinstance(term, Atom) else term


def _units(context: Context, goal: Atom) -> Iterator[tuple[Atom, Poly]]:
    """Each variable with the factors that it may always have: sizes, reciprocals of sizes, and numbers."""
    for atom in all_atoms(goal):
        for (scalars, word), c in (term for arg in atom.args if isinstance(arg, Poly) for term in arg.terms.items()):
            factors = [s for s in scalars if not s.free and scaling.positive_atom(s, context.inequality)]
            for x in (x for x in context.variables if x.detail[1] != "index"):
                if any(x in each.free for each in scalars + word):
                    yield from ((x, s.poly) for s in factors)
                if scalars + word == (x,) and atom.shape and abs(c) != 1:
                    yield x, scalar(abs(c))


def _is_simpler(context: Context, statements: list[Atom], x: Atom, unit: Poly) -> bool:
    """Whether the new unit shortens the first statement and lengthens none."""
    gains = (_length(_bare(context, p)) - _length(_in_units(context, p, x, unit)) for p in statements if x in p.free)
    return next(gains) > 0 and all(gain >= 0 for gain in gains)


@tactic(
    Form.RELATION | Form.INVERTIBLE,
    Cost.FREE,
    "implies(rank(A/n) == n, det(A.T @ A/n**2) != 0)",
    when=partial(restating.is_first_try, "units"),
)
def rescale_a_variable(context: Context, goal: Goal) -> Theorem | None:
    """Proves the goal for all x, where it and the hypotheses speak only of c·x."""
    p, units = goal.proposition, dict.fromkeys(_units(context, goal.proposition))
    x, unit = next((pair for pair in units if _is_simpler(context, [p, *context.hypotheses], *pair)), (None, None))
    if x is None or unit is None:
        return None
    return _in_general(context, goal, partial(_in_units, context, x=x, unit=unit), {x: x.poly * unit})


def _in_general(context: Context, goal: Goal, changed: Callable[[Any], Any], value: dict[Atom, Poly]) -> Theorem | None:
    """The goal, from the `changed` goal under the changed hypotheses, which say the same at this value."""
    known = [*context.hypotheses, *(theorem.conclusion for theorem in context.premises)]
    inner, general = context.blank().assuming(*dict.fromkeys(map(changed, known))), changed(goal.proposition)
    restating.change_hints(inner, changed, general)
    if (found := inner.prove(general, goal.effort)) is None:
        return None
    back = context.assuming()
    for p in (p for p in known if p.op in RELATIONS and changed(p) in found.hypotheses):
        poly = f.substitute(changed(p), value).args[0]
        back.learn_laws(poly.atoms, 1)
        if same := equality.rewritten_to(back, context.known.get(p), poly):
            back.remember(same)
    if (found := restating.instance(found, value, back)) is None:
        return None
    back.learn(found)
    back.learn_pending()
    is_alike = goal.proposition.op in RELATIONS
    return (equality.rewritten_to(back, found, goal.poly) if is_alike else None) or back.prove_cheaply(
        goal.proposition, 1
    )


def _unrooted(term: Any, x: Atom, root: Atom) -> Any:
    """The term with x in place of the root of c·x, and so with x²/c in place of x. Nothing is proved of it."""
    square = x.poly * x.poly * f.inverse(scaling.without(root.args[0], (x,)))
    return _cancelled(term, {root: x.poly, x: square}) if x in term.free and term is not f.pd(x.poly) else term


def _roots_of_parameters(context: Context, goal: Goal) -> Iterator[tuple[Atom, Atom]]:
    """Each (x, root) with x among the positive atoms whose product is under the root, and under no other function."""
    atoms = list(dict.fromkeys(atom for p in (goal.proposition, *context.hypotheses) for atom in all_atoms(p)))
    for root in (a for a in atoms if a.op == "root" and a.detail == 2 and len(a.args[0].terms) == 1):
        ((scalars, _),) = root.args[0].terms
        if max(root.args[0].terms.values()) > 0 and all(scaling.positive_atom(s, context.inequality) for s in scalars):
            for x in (x for x in scalars if x.op == "var" and sum(x in s.free for s in scalars) == 1):
                inside = {x, *f.inverse(x.poly).atoms}
                others = (a for a in atoms if a.shape and a is not root and a not in inside)
                if not any(inside & set(arg.atoms) for a in others for arg in a.args if isinstance(arg, Poly)):
                    yield x, root


@tactic(
    Form.SCALAR_INEQUALITY,
    Cost.FREE,
    "implies(a > 0, a*dot(u, u) + dot(v, v) >= 2*sqrt(a)*dot(u, v))",
    when=lambda context, goal: mentions("trace")(context, goal) and restating.is_first_try("roots", context, goal),
    half_fuel=True,
)
def name_a_root(context: Context, goal: Goal) -> Theorem | None:
    """Takes the root of a parameter for the parameter, as √κ in accelerated rates."""
    for x, root in _roots_of_parameters(context, goal):
        context.learn_laws([root], 1)
        roots.learn_sign(context, root)
        return _in_general(context, goal, partial(_unrooted, x=x, root=root), {x: root.poly})
    return None
