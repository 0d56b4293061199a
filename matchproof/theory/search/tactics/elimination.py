"""Tactics that eliminate what enters a goal simply: numbers that enter linearly, and vectors that enter as squares."""

from collections.abc import Callable, Iterator
from fractions import Fraction
from functools import cache, partial
from itertools import islice, product

from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel import rules
from matchproof.theory.kernel.rules import Theorem, tautology
from matchproof.theory.kernel.terms import Atom, Poly, total
from matchproof.theory.kernel.terms import product as product_of
from matchproof.theory.library import inference
from matchproof.theory.search import denominators, restating, signs
from matchproof.theory.search.algebra import scaling
from matchproof.theory.search.algebra.factoring import from_ring, in_ring
from matchproof.theory.search.algebra.monomials import by_power, excess
from matchproof.theory.search.algebra.rewriting import Rewriter
from matchproof.theory.search.context import Context
from matchproof.theory.search.knowledge import related
from matchproof.theory.search.magnitudes.sources import assumptions
from matchproof.theory.search.tactic import Cost, Form, Goal, first_of, tactic
from matchproof.theory.sizes import SCALAR

MAX_FACTS, MAX_CHAINS = 14, 4
# The work that the sign of one coefficient is worth.
SIGN_FUEL = 3_000

# A goal, the facts that are left for it, and how its proof gives that of the first goal.
Chain = tuple[Atom, list[Theorem], Callable[[Theorem], Theorem]]


def _without_maxima(context: Context, theorem: Theorem, goal: Poly) -> list[Theorem]:
    """An inequality, with each side in turn for a maximum that it bounds from above and that the goal lacks."""
    for atom in (atom for atom in theorem.poly.atoms if atom.op == "max" and atom not in goal.atoms):
        parts = by_power(theorem.poly, atom)
        if max(parts) == 1 and (weight := signs.evident(context, -parts[1], strict=False)):
            sides = (tautology(f.psd(atom.poly - x), [rules.fact("maximum", atom.args, [])]) for x in atom.args)
            sums = (inference.added([theorem, inference.times(weight, side)]) for side in sides)
            return [each for whole in sums for each in _without_maxima(context, whole, goal)]
    return [theorem]


def _facts(context: Context, goal: Poly) -> list[Theorem]:
    return [each for theorem in assumptions(context) for each in _without_maxima(context, theorem, goal)]


def _linear(context: Context, polys: list[Poly]) -> list[Atom]:
    """The real variables that stand in these scalars only to the first power. A positive one is a parameter."""
    atoms = dict.fromkeys(atom for poly in polys for atom in poly.atoms)
    inside = frozenset[Atom]().union(*(atom.free for atom in atoms if atom.op != "var"))
    plain = (x for x in atoms if x.op == "var" and x not in inside and not signs.strictness(context, ((x,), ()), 1))
    return [x for x in plain if all(max(by_power(poly, x), default=0) <= 1 for poly in polys)]


class _Elimination:
    """Fourier and Motzkin's elimination, with coefficients whose signs must be proved."""

    def __init__(self, context: Context, unknowns: list[Atom]) -> None:
        self.context, self.unknowns = context, unknowns
        self.sign = cache(self._sign)
        scalars = (t for t in context.assumed if all(x.shape == SCALAR for x in t.poly.free))
        self._on_parameters = [t for t in scalars if t.poly.free.isdisjoint(unknowns)]

    def _sign(self, c: Poly) -> tuple[int, Theorem] | None:
        """(s, s·c > 0), or else (s, s·c ≥ 0), for a coefficient that holds no unknown."""
        if c.free.isdisjoint(self.unknowns):
            self.context.learn_laws(c.atoms, 1)
            for effort, relation, side in product((0, 2), (f.pd, f.psd), (1, -1)):
                if found := self.context.prove_cheaply(relation(c * side), effort):
                    return side, found
            inner = restating.knowing_only(self.context, self._on_parameters)
            inner.done.add("eliminated")
            for side in (1, -1):
                if found := inner.fuel.try_with(min(SIGN_FUEL, inner.fuel.left // 4), inner.prove, f.psd(c * side), 2):
                    return side, found
        return None

    def _bounds(self, facts: list[Theorem], x: Atom, side: int) -> list[tuple[Theorem, Theorem]]:
        """Each fact in which side·x has a positive coefficient, with the proof of that."""
        found = ((fact, self.sign(by_power(fact.poly, x)[1])) for fact in facts if x in fact.poly.atoms)
        return [(fact, sign[1]) for fact, sign in found if sign and sign[0] == side and inference.is_strict(sign[1])]

    def chains(self, goal: Atom, facts: list[Theorem]) -> Iterator[Chain]:
        """Each way to put bounds in place of the goal's unknowns. An unknown with few bounds goes first."""
        poly, options = goal.args[0], []
        self.context.fuel.burn(5 + len(poly.terms))
        for x in (x for x in self.unknowns if x in poly.atoms):
            if (own := self.sign(by_power(poly, x)[1])) and (bounds := self._bounds(facts, x, own[0])):
                options.append((own[1], bounds))
        if not options:
            yield goal, self.projected(facts, poly), lambda found: found
            return
        weight, bounds = min(options, key=lambda option: len(option[1]))
        steps = [(fact, scale, inference.times(weight, fact)) for fact, scale in bounds]
        for fact, scale, used in sorted(steps, key=lambda step: len((poly * step[1].poly - step[2].poly).terms)):
            rest = (f.psd if goal.op == "psd" or inference.is_strict(used) else f.pd)(poly * scale.poly - used.poly)
            for last, left, back in self.chains(rest, [t for t in facts if t is not fact]):
                yield last, left, partial(_undone, back, used, scale, poly)

    def projected(self, facts: list[Theorem], goal: Poly) -> list[Theorem]:
        """What the facts say once the unknowns that the goal lacks are eliminated, as far as that keeps them few."""
        for x in (x for x in self.unknowns if x not in goal.atoms):
            own = [fact for fact in facts if x in fact.poly.atoms]
            lower, upper = (self._bounds(own, x, side) for side in (1, -1))
            if len(lower) + len(upper) == len(own) and len(facts) - len(own) + len(lower) * len(upper) <= MAX_FACTS:
                self.context.fuel.burn(10 * len(lower) * len(upper))
                sums = (
                    inference.added([inference.times(b, low), inference.times(a, high)])
                    for (low, a), (high, b) in product(lower, upper)
                )
                facts = [*(fact for fact in facts if fact not in own), *(t for t in sums if t.poly.terms)]
        return facts


def _undone(back: Callable[[Theorem], Theorem], used: Theorem, scale: Theorem, goal: Poly, last: Theorem) -> Theorem:
    return inference.divided(inference.added([back(last), used]), scale, goal)


def _has_linear_unknowns(context: Context, goal: Goal) -> bool:
    if not (context.thorough and restating.is_main(context, goal)) or "eliminated" in context.done:
        return False
    polys = [theorem.poly for theorem in _facts(context, goal.poly)]
    return any(sum(x in poly.atoms for poly in (goal.poly, *polys)) > 1 for x in _linear(context, [goal.poly, *polys]))


@tactic(
    Form.SCALAR_INEQUALITY,
    Cost.NONLINEAR,
    "implies(x <= y + 2*dot(u, v) and y <= z - 3*dot(v, v), x <= z + dot(u, u))",
    when=_has_linear_unknowns,
    half_fuel=True,
)
def chain_the_assumptions(context: Context, goal: Goal) -> Theorem | None:
    """Adds up assumptions until the numbers that enter linearly are gone, and proves the rest from what bears on it."""
    facts = _facts(context, goal.poly)
    unknowns = _linear(context, [goal.poly, *(theorem.poly for theorem in facts)])
    facts += filter(None, (context.inequality(x.poly * side) for x in unknowns for side in (1, -1)))
    others = [t for t in context.assumed if t.poly.shape != SCALAR or t.poly.lone_atom]
    others = [t for t in others if t.poly.free.isdisjoint(unknowns)]
    denials = [t for t in context.denials if t.conclusion.free.isdisjoint(unknowns)]
    for last, left, back in islice(_Elimination(context, unknowns).chains(goal.proposition, facts), MAX_CHAINS):
        inner = restating.knowing_only(context, [*others, *denials, *related(last.args[0], left)])
        inner.done.add("eliminated")
        if found := context.fuel.try_with_half(inner.prove, last, goal.effort):
            return back(found)
    return None


def _divisible(context: Context, goal: Goal) -> list[tuple[Theorem, Atom, Theorem]]:
    """Each assumed inequality with a factor that is in the goal and is non-negative, that factor, and its sign."""
    known = assumptions(context) if context.thorough and restating.is_main(context, goal) else []
    pairs = ((t, x) for t in known for x in dict.fromkeys(scaling.common_scalars(t.poly)) if x in goal.poly.atoms)
    return [(t, x, sign) for t, x in pairs if (sign := context.inequality(x.poly)) and not inference.is_strict(sign)]


@tactic(
    Form.SCALAR_INEQUALITY,
    Cost.NONLINEAR,
    "implies(x >= 0 and a >= 0 and x**2 <= a*x, x <= a)",
    when=_divisible,
    half_fuel=True,
)
def divide_an_assumption(context: Context, goal: Goal) -> Theorem | None:
    """Divides an assumption by a factor where that is positive, and proves the goal apart where it is zero."""
    theorem, x, sign = _divisible(context, goal)[0]
    positive, vanishing = context.assuming(f.pd(x.poly)), context.assuming(f.zero(x.poly))
    positive.learn(inference.divided(theorem, rules.assume(f.pd(x.poly)), scaling.without(theorem.poly, (x,))))
    one = positive.prove_cheaply(goal.proposition, 2)
    other = one and vanishing.prove_cheaply(goal.proposition, 2)
    if not (one and other):
        return None
    cases = rules.discharge(one, f.pd(x.poly)), rules.discharge(other, f.zero(x.poly))
    return inference.by_trichotomy(goal.proposition, x.poly, sign, *cases)


def _is_product(atom: Atom) -> bool:
    """Whether the atom is an inner product of two vector variables."""
    return atom.op == "trace" and [letter.op for letter in atom.args] == ["T", "var"] and atom.args[0].dims[0] == 1


def _is_free_form(context: Context, goal: Goal) -> bool:
    """Whether the goal is a quadratic form with parameters, in vectors of which nothing is assumed."""
    products = [atom for atom in goal.poly.atoms if _is_product(atom)]
    vectors = frozenset[Atom]().union(*(atom.free for atom in products))
    others = [atom for atom in goal.poly.atoms if atom not in products]
    is_form = all(sum(map(_is_product, scalars)) == 1 for scalars, _ in goal.poly.terms)
    is_free = all(vectors.isdisjoint(each.free) for each in (*others, *context.hypotheses))
    return not goal.strict and bool(products and others) and is_form and is_free


@tactic(
    Form.SCALAR_INEQUALITY,
    Cost.THOROUGH,
    "implies(a > 0 and b >= 1/a, a*dot(u, u) + b*dot(v, v) >= 2*dot(u, v))",
    when=_is_free_form,
    half_fuel=True,
)
def complete_the_squares(context: Context, goal: Goal) -> Theorem | None:
    """Completes the square in one vector after another, which leaves inequalities between the parameters."""
    return denominators.by_numerator(
        context, goal.poly, Rewriter(context.inverses, context.fuel), partial(_by_squares, context), strict=False
    )


def _by_squares(context: Context, form: Poly) -> Theorem | None:
    rest, multiples = context.rewriter().reduce(form)
    context.fuel.burn(len(rest.terms))
    if not rest.terms:
        return inference.plus_zeros(inference.zero_is_psd(SCALAR), multiples)
    squares = [atom for atom in rest.atoms if _is_product(atom) and len(atom.free) == 1]
    pivots = sorted(((by_power(rest, atom)[1], atom.args[1]) for atom in squares), key=lambda pair: len(pair[0].terms))
    found = first_of(_without(context, rest, a, z) for a, z in pivots[:2])
    return found and inference.plus_zeros(found, multiples)


def _without(context: Context, form: Poly, a: Poly, z: Atom) -> Theorem | None:
    """The form a‖z‖² + 2bᵀz + c, from a·form = ‖az + b‖² + (ac − ‖b‖²)."""
    parts = []
    for (scalars, _), k in form.terms.items():
        atom = next(filter(_is_product, scalars))
        if z in atom.free and len(atom.free) == 2:
            parts.append(next(y for y in atom.free if y is not z).poly * product_of(excess(scalars, (atom,))) * k)
    b = total(z.dims, parts) * Fraction(1, 2)
    # The form may be a times a square, and then a may be zero.
    whole = _quotient(b, a)
    if whole is not None:
        sign, square = context.prove(f.psd(a), 2), inference.gram(z.poly + whole)
        rest = sign and _by_squares(context, form - a * square.poly)
        return inference.added([inference.times(sign, square), rest]) if sign and rest else None
    sign, square = context.prove(f.pd(a), 2), inference.gram(z.poly * a + b)
    rest = sign and _by_squares(context, form * a - square.poly)
    return inference.divided(inference.added([square, rest]), sign, form) if sign and rest else None


def _quotient(b: Poly, a: Poly) -> Poly | None:
    """b/a, if the scalar divides the coefficient of each vector."""
    atoms = sorted({*a.atoms, *(atom for atom in b.atoms if atom.shape == SCALAR)})
    if not atoms:
        return b * f.inverse(a)
    convert, parts = in_ring(atoms)[1], []
    for word in dict.fromkeys(word for _, word in b.terms):
        whole, rest = divmod(
            convert(Poly(SCALAR, {(s, ()): c for (s, w), c in b.terms.items() if w == word})), convert(a)
        )
        if rest != 0:
            return None
        parts.append(from_ring(atoms, whole) * word[0].poly)
    return total(b.shape, parts)
