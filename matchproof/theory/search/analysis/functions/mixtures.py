"""Jensen's inequality for a convex function, at a point that is a weighted mean of others."""

from collections.abc import Iterator, Sequence
from itertools import permutations

from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel import lambdas, rules
from matchproof.theory.kernel.rules import Theorem
from matchproof.theory.kernel.terms import Atom, Poly, chain, product, total
from matchproof.theory.library import convexity, inference
from matchproof.theory.library.calculus import ONE
from matchproof.theory.library.convexity import Share
from matchproof.theory.search.analysis.functions.regularity import name_of
from matchproof.theory.search.analysis.setting import Effort, Setting
from matchproof.theory.sizes import SCALAR

MAX_NUMBERS = 5
# A weight, a point, the branch in which the weight is to be positive, and what they are summed over.
Candidate = tuple[Poly, Poly, Setting, Atom | None, Poly | None]


def _opened(setting: Setting, atom: Atom) -> tuple[Poly, Setting, Atom | None, Poly | None]:
    """The general term of a sum or a series with its range. Any other atom is its own only term."""
    if atom.op not in ("sum", "series"):
        return atom.poly, setting, None, None
    k, term, inner = setting.opening(atom if atom.op == "sum" else atom.args[0].atoms[0])
    return (
        (term, inner, k, None)
        if atom.op == "sum"
        else (term, inner.assuming(lambdas.below(k.poly, atom.args[1])), k, atom.args[1])
    )


def _shares(candidates: list[Candidate]) -> list[Share]:
    """Those whose weights are evidently not negative."""
    return [Share(sign, q, k, n) for weight, q, inner, k, n in candidates if (sign := inner.prove(f.psd(weight)))]


def of_a_mean(setting: Setting, convex: Theorem, sign: Theorem, centre: Poly) -> Iterator[Theorem]:
    """Σ w·f(q) − f(centre) ≥ 0, if the vector is written as Σ w·q with weights that add up to 1."""
    candidates: list[Candidate] = []
    for (scalars, word), c in sorted(centre.terms.items()) if centre.shape != SCALAR else ():
        term, inner, k, count = (
            _opened(setting, word[0]) if len(word) == 1 else (chain(word, centre.shape[0]), setting, None, None)
        )
        (((own, letters), _),) = term.terms.items()
        weight, point = product(scalars + own) * c, chain(letters, centre.shape[0])
        # The weight 1 − s of a point comes as two terms.
        if same := next((each for each in candidates if k is None and each[3] is None and each[1] == point), None):
            candidates.remove(same)
            weight += same[0]
        candidates.append((weight, point, inner, k, count))
    if not candidates or (len(candidates) == 1 and candidates[0][3] is None):
        return
    if any(count is None and k is None and weight == ONE for weight, _, _, k, count in candidates):
        return
    shares = _shares(candidates)
    mass = total(SCALAR, (share.total(ONE) for share in shares))
    if len(shares) == len(candidates) and (whole := setting.prove(f.zero(mass - ONE))):
        found = convexity.mixture(convex, sign, centre, shares, inference.scaled_equation(whole, -centre))
        yield inference.plus_zeros(
            found, [inference.multiple(whole, lambdas.applied(convex.conclusion.args[0], centre))]
        )


def for_a_goal(setting: Setting, convex: Theorem, sign: Theorem, goal: Poly) -> Iterator[Theorem]:
    """Σ w·f(q) − (Σ w)·f(centre) ≥ 0, with the weights that the values of f have in the goal."""
    name, weights, candidates = name_of(convex.conclusion.args[0]), dict[Atom, Poly](), list[Candidate]()
    for (scalars, _), c in sorted(goal.terms.items()):
        if atom := next((a for a in scalars if name in a.free and a.op in ("apply", "sum", "series")), None):
            weights[atom] = weights.get(atom, ONE * 0) + product(a for a in scalars if a is not atom) * c
    for atom, weight in weights.items():
        term, inner, k, count = _opened(setting, atom)
        if value := next((a for a in term.atoms if a.op == "apply" and a.args[0].lone_atom is name), None):
            others = product(a for a in next(iter(term.terms))[0] if a is not value)
            candidates.append((weight * others, value.args[1], inner, k, count))
    # A mixture has two points or a sum of them, besides its centre.
    if len(candidates) < 3 and all(k is None for _, _, _, k, _ in candidates):
        return
    shares = _shares(candidates)
    centres = [q for _, q, _, k, _ in candidates if k is None and all(q != share.point for share in shares)]
    for centre in centres if len(shares) > 1 or any(share.over for share in shares) else ():
        if balanced := setting.plainly(f.zero(convexity.imbalance(centre, shares)), Effort.ROUTINE):
            yield convexity.mixture(convex, sign, centre, shares, balanced)


def of_numbers(setting: Setting, convex: Theorem, sign: Theorem, points: Sequence[Poly]) -> Iterator[Theorem]:
    """(c − b)·f(a) + (b − a)·f(c) − (c − a)·f(b) ≥ 0, for each three numbers that are evidently in order."""
    numbers = [x for x in points if x.shape == SCALAR][:MAX_NUMBERS]
    gaps = {(a, b): setting.prove(f.psd(b - a)) for a, b in permutations(numbers, 2) if len(numbers) > 2}
    for a, b, c in permutations(numbers, 3):
        if (first := gaps[a, b]) and (second := gaps[b, c]):
            yield convexity.mixture(convex, sign, b, [Share(second, a), Share(first, c)], rules.number(ONE * 0))
