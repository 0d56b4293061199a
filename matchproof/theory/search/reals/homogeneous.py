"""Makes a polynomial goal homogeneous, by a fact H = L or H ≥ L between two forms of different degrees."""

from matchproof.theory.kernel.rules import Theorem
from matchproof.theory.kernel.terms import Poly, total
from matchproof.theory.library import elementary, inference
from matchproof.theory.search.algebra.factoring import Ring
from matchproof.theory.search.reals.functions import is_function
from matchproof.theory.search.reals.scope import Goal, Scope, first
from matchproof.theory.sizes import SCALAR

MAX_DEGREE = 24


def forms(poly: Poly) -> dict[int, Poly]:
    """The homogeneous parts, by rising degree."""
    degrees = sorted({len(scalars) for scalars, _ in poly.terms})
    return {k: Poly(SCALAR, {m: c for m, c in poly.terms.items() if len(m[0]) == k}) for k in degrees}


def _by_powers(scope: Scope, goal: Goal, theorem: Theorem, step: int) -> Theorem | None:
    """Where the degrees are of two kinds, compares the powers of the two parts, whose degrees are of one kind."""
    kinds: dict[int, Poly] = {}
    for k, form in forms(goal.poly).items():
        kinds[k % step] = kinds.get(k % step, form * 0) + form
    larger = next((part for part in kinds.values() if scope.points.sign(part) > 0), None)
    if len(kinds) != 2 or larger is None or max(forms(goal.poly)) * step > MAX_DEGREE:
        return None
    smaller = larger - goal.poly
    level = scope.prove(Goal(larger, False, goal.level))
    powers = level and _by_fact(scope, goal.about(larger**step - smaller**step), theorem)
    return level and powers and inference.from_powers(level, smaller, step, goal.weakened(powers))


def _by_fact(scope: Scope, goal: Goal, theorem: Theorem) -> Theorem | None:
    (m, low), (k, high) = forms(theorem.poly).items()
    parts, step, side = forms(goal.poly), k - m, scope.points.sign(low)
    bottom, top = min(parts), max(parts)
    if any((j - bottom) % step for j in parts):
        return _by_powers(scope, goal, theorem, step)
    n, scale = (top - bottom) // step, scope.positive(low * side)
    if scale is None or top + n * m > MAX_DEGREE:
        return None
    # Each part is multiplied by a power of high/low, which the fact compares with 1.
    raised = (
        part * (-high * side) ** ((top - j) // step) * scale.poly ** ((j - bottom) // step) for j, part in parts.items()
    )
    form, scale = total(SCALAR, raised), elementary.product([scale] * n)
    ring = Ring(sorted({*goal.poly.atoms, *theorem.poly.atoms}))
    weight = ring.term(ring.of(scale.poly * goal.poly - form) / ring.of(theorem.poly))
    scope.fuel.burn(len(form.terms) * (2 + n))
    is_equation = theorem.conclusion.op == "zero"
    if not (is_equation or scope.points.allow(weight)) or (found := scope.prove(goal.about(form))) is None:
        return None
    if is_equation:
        return inference.divided(inference.plus_zeros(found, [inference.multiple(theorem, weight)]), scale, goal.poly)
    sign = scope.prove(Goal(weight, False, goal.level))
    return sign and inference.divided(inference.added([found, inference.times(sign, theorem)]), scale, goal.poly)


def by_homogenising(scope: Scope, goal: Goal) -> Theorem | None:
    atoms = goal.poly.atoms
    if len(atoms) < 3 or any(map(is_function, atoms)) or len(forms(goal.poly)) < 2:
        return None
    facts = [theorem for theorem in scope.facts if theorem.poly.atoms == atoms and len(forms(theorem.poly)) == 2]
    facts.sort(key=lambda theorem: theorem.conclusion.op != "zero")
    return first(scope.fuel.try_with(scope.fuel.left * 4 // 5, _by_fact, scope, goal, each) for each in facts[:1])
