"""Proves inequalities that are linear in values and inner products, with coefficients that depend on parameters."""

from collections.abc import Sequence
from contextlib import suppress
from fractions import Fraction

from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel import rules
from matchproof.theory.kernel.rules import Theorem, tautology
from matchproof.theory.kernel.terms import Atom, Poly, Refusal, eye
from matchproof.theory.library import inference
from matchproof.theory.search.analysis.rates import problem, samples
from matchproof.theory.search.analysis.rates.elimination import Elimination, Fact
from matchproof.theory.search.analysis.rates.programme import Block, Programme
from matchproof.theory.search.analysis.setting import Setting
from matchproof.theory.search.positivity import facial
from matchproof.theory.search.positivity.semidefinite import MARK, Square
from matchproof.theory.sizes import SCALAR

# How far the degree of a certificate may exceed that of the premises.
MAX_EXTRA_DEGREE = 3
MAX_NESTED_CASES = 4
Solution = tuple[Programme, list[Block], list[Square]]


def prove(setting: Setting, goal: Atom, premises: Sequence[Theorem]) -> Theorem | None:
    """A theorem that concludes just the goal: a scalar inequality, or an equation between scalars or vectors.

    It is a sum of the premises, each times a non-negative multiplier, and of squares. Premises that are not linear
    in values and inner products are ignored. The setting gives only fuel and the signs of parameters.
    """
    if not problem.is_usable(goal):
        return None
    poly = goal.args[0]
    if goal.op == "zero" and poly.shape != SCALAR:
        short, one = prove(setting, f.psd(-f.squared_norm(poly)), premises), inference.identity(poly.shape[0])
        return short and rules.fact("null-form", [eye(poly.shape[0]), poly], [inference.weakened(one), short])
    if goal.op == "zero":
        above = prove(setting, f.psd(poly), premises)
        below = above and prove(setting, f.psd(-poly), premises)
        return above and below and inference.by_trichotomy(goal, poly, above, below)
    denial = (f.pd if goal.op == "psd" else f.psd)(-poly)
    # Numbers that are too large for floats cannot be searched.
    with suppress(Refusal, OverflowError):
        found = _absurd(setting, rules.assume(denial), premises, MAX_NESTED_CASES)
        return found and inference.refuting(denial, found)
    return None


def multipliers(setting: Setting, poly: Poly, premises: Sequence[Theorem]) -> dict[Theorem, Poly] | None:
    """The factor with which each inequality among the premises enters a proof of poly ≥ 0. It proves nothing."""
    denial, evident = rules.assume(f.pd(-poly)), problem.evidence(setting, premises)
    theorems = next(problem.variants(denial, premises, evident), [])
    if denial not in theorems:
        return None
    elimination, facts = problem.reduced(theorems, setting, evident)
    facts = facts and problem.relevant(elimination.ring, facts)
    if not facts or not (solved := _solved(elimination, Programme(elimination, facts), facts)):
        return None
    signs, _ = solved[0].multipliers(*solved[1:])
    found = {fact.theorems: inference.added(each).poly for fact, each in signs.items() if fact}
    if (own := found.get((denial,))) is None:
        return None
    return {each[0]: factor * f.inverse(own) for each, factor in found.items() if len(each) == 1}


def _absurd(setting: Setting, denial: Theorem, premises: Sequence[Theorem], depth: int) -> Theorem | None:
    """FALSE, from the denial of a goal and the premises."""

    def in_case(case: Atom) -> Theorem | None:
        if not depth or any(case is each.conclusion for each in premises):
            return None
        found = _absurd(setting, denial, [*premises, rules.assume(case)], depth - 1)
        return found and rules.discharge(found, case)

    def by_cases(cases: list[Atom], known: list[Theorem]) -> Theorem | None:
        for case in cases:
            if (found := in_case(case)) is None:
                return None
            known.append(found)
        return tautology(f.FALSE, known)

    evident = problem.evidence(setting, premises)
    for theorems in problem.variants(denial, premises, evident):
        elimination, facts = problem.reduced(theorems, setting, evident)
        if not facts:
            continue
        if empty := next((each for each in facts if each.is_strict and not each.terms), None):
            return elimination.absurd(empty.theorems)
        programme = Programme(elimination, facts := problem.relevant(elimination.ring, facts))
        if top := _maximum(programme, facts[0]):
            return by_cases([f.zero(top.poly - part) for part in top.args], [rules.fact("maximum", [*top.args], [])])
        if solved := _solved(elimination, programme, facts):
            # Where a weak sign is zero the sum says nothing, and that is a case of its own.
            found, weak = solved[0].absurd(*solved[1:])
            for sign in weak:
                found = rules.discharge(found, f.pd(sign.poly))
            laws = [rules.fact("trichotomy", [sign.poly], []) for sign in weak]
            return by_cases([f.zero(sign.poly) for sign in weak], [found, *weak, *laws]) if weak else found
    return None


def _maximum(programme: Programme, denial: Fact) -> Atom | None:
    """The outermost maximum of which lower bounds are not enough: a parameter, or one that the goal bounds above."""
    places = [*programme.parameters, *(k for m, c in denial.terms.items() for k in m if c > 0 or m.count(k) > 1)]
    return max((atom for k in places if (atom := programme.ring.atoms[k]).op == "max"), default=None)


def _solved(elimination: Elimination, whole: Programme, facts: list[Fact]) -> Solution | None:
    """A solution from the facts that sample parameters need, or else from all."""
    programmes = [whole]
    if whole.parameters:
        if (needed := samples.needed(whole)) is None:
            return None
        few = [facts[0], *(each for each in facts[1:] if each not in whole.facts or needed.issuperset(each.theorems))]
        if len(few) < len(facts):
            programmes.insert(0, Programme(elimination, problem.relevant(elimination.ring, few)))
    for programme in programmes:
        for extra in range(MAX_EXTRA_DEGREE + 1 if programme.degrees([tuple(programme.parameters)])[-1] else 1):
            if (blocks := programme.blocks(extra)) is None:
                break
            if squares := facial.solve({MARK: Fraction(1)}, programme.entries(blocks), elimination.fuel):
                return programme, blocks, squares
    return None
