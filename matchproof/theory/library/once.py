"""Derived rules that are derived once for each choice of shapes, of variables, and then instantiated."""

from collections.abc import Callable
from functools import lru_cache, reduce, wraps

from matchproof.theory.kernel import rules
from matchproof.theory.kernel.rules import Theorem, tautology
from matchproof.theory.kernel.terms import Atom, Poly, variable
from matchproof.theory.library.inference import weakened
from matchproof.theory.library.record import domain, over
from matchproof.theory.sizes import Shape

# The shape of a term, and of its argument if it is a function.
Signature = tuple[tuple[Shape, Shape | None], ...]


def once(derive: Callable[..., Theorem]) -> Callable[..., Theorem]:
    """A decorator for a derivation that takes terms, functions among them, and makes its premises with `assume`.

    The rule takes the terms, and then theorems that give those premises by logic. It concludes no disjunction.
    Unlike a lemma it has no statement, and so serves functions of a matrix too.
    """

    @lru_cache(maxsize=64)
    def general(signature: Signature) -> tuple[list[Atom], Theorem]:
        names = [
            variable(f"{derive.__name__}:{k}", shape, "function any" if argument else "any")
            for k, (shape, argument) in enumerate(signature)
        ]
        found = derive(*(over(argument, x.poly) for x, (_, argument) in zip(names, signature, strict=True)))
        return names, reduce(rules.discharge, sorted(found.hypotheses), found)

    @lru_cache(maxsize=512)
    def instance(signature: Signature, values: tuple[Poly, ...]) -> Theorem:
        """The rule at its first values. Instances that agree in those share these steps."""
        names, theorem = general(signature)
        if not values:
            return theorem
        before, x = instance(signature, values[:-1]), names[len(values) - 1]
        return rules.instantiate(_generalised(before, x), values[-1]) if x in before.conclusion.free else before

    @wraps(derive)
    def rule(*arguments: Poly | Theorem) -> Theorem:
        values = tuple(each for each in arguments if isinstance(each, Poly))
        given = [each for each in arguments if isinstance(each, Theorem)]
        premises = dict.fromkeys([*given, *map(weakened, given)])
        whole = instance(tuple((value.shape, domain(value)) for value in values), values)
        return tautology(whole.conclusion.args[-1], [whole, *premises]) if whole.conclusion.op == "or" else whole

    return rule


_generalised = lru_cache(maxsize=512)(rules.generalise)
