"""The comparisons between numbers that a bound on a tail comes down to."""

from collections.abc import Callable, Iterator
from functools import partial

from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel import rules
from matchproof.theory.kernel.rules import Theorem, tautology
from matchproof.theory.kernel.terms import Atom, Poly, Word, product
from matchproof.theory.library import elementary, events, inference, magnitudes, termwise
from matchproof.theory.library.elementary import ONE, Exponential, log
from matchproof.theory.library.replacement import RELATIONS
from matchproof.theory.library.rewriting import rewritten
from matchproof.theory.search.algebra import summation
from matchproof.theory.search.algebra.factoring import factors
from matchproof.theory.search.algebra.monomials import excess, has_negative_term, inside, operators_in, quotient
from matchproof.theory.search.analysis.probability.evaluation import Evaluator
from matchproof.theory.search.analysis.probability.inequalities import Moments, distinct
from matchproof.theory.search.analysis.probability.methods import assumptions
from matchproof.theory.search.analysis.probability.terms import means_in, monomials, parts
from matchproof.theory.search.analysis.setting import Effort
from matchproof.theory.search.tactic import first_of
from matchproof.theory.sizes import SCALAR

Found = Theorem | None


def knowing(means: Evaluator, *theorems: Theorem) -> Evaluator:
    return means.within(means.setting.knowing(*theorems))


def inequalities(theorem: Theorem) -> list[Theorem]:
    """The inequalities between numbers that a relation gives."""
    if theorem.conclusion.op not in RELATIONS or theorem.poly.shape != SCALAR:
        return []
    if theorem.conclusion.op != "zero":
        return [theorem]
    return [inference.as_inequality(inference.scaled_equation(theorem, k)) for k in (1, -1)]


def body_of(mean: Atom) -> Poly:
    """The body of a mean, with its bound variables."""
    body = mean.args[0]
    while body.lone_atom and body.atoms[0].op == "lambda":
        body = body.atoms[0].args[0]
    return body


def is_mean_of(atom: Atom, *ops: str) -> bool:
    """Whether it is the mean of a single call, such as an indicator."""
    return atom.op == "E" and (inner := body_of(atom).lone_atom) is not None and inner.op in ops


def _of_an_atom(means: Evaluator, atom: Atom) -> Found:
    if atom.op == "exp":
        return elementary.exp_positive(atom.args[0])
    if atom.op == "log" and (above := sign(means, atom.args[0] - ONE) or shown(means, f.pd(atom.args[0] - ONE))):
        return inference.plus_zeros(
            elementary.log_rises(elementary.number(1), above), [inference.multiple(termwise.log_of_one())]
        )
    if atom.op == "root" and (inner := sign(means, atom.args[0])):
        return magnitudes.root_sign(inner, atom.detail)
    return None


def sign(means: Evaluator, x: Poly) -> Found:
    """x > 0, or else x ≥ 0, if that is evident or follows from the signs of its factors or of its terms."""
    if (c := x.constant) is not None:
        return elementary.number(c) if c >= 0 else None
    if ("sign", x) not in means.memo:
        means.memo["sign", x] = None
        means.memo["sign", x] = first_of(_signs(means, x))
    return means.memo["sign", x]


def _signs(means: Evaluator, x: Poly) -> Iterator[Found]:
    yield _of_an_atom(means, x.atoms[0]) if x.lone_atom else None
    if not x.lone_atom and operators_in(x) & {"log", "root"}:
        unit, found = factors(x)
        each = [
            sign(means, u) or (sign(means, -u) if len(u.terms) > 1 else None)
            for u, k in found
            for _ in range(k)
            if len(found) > 1 or k > 1 or len(u.terms) == 1
        ]
        whole = elementary.product([elementary.number(abs(unit)), *filter(None, each)])
        yield whole if whole.poly == x else None
        terms = [sign(means, term) for term in monomials(x) if len(x.terms) > 1 and not has_negative_term(x)]
        yield inference.added([*filter(None, terms)]) if terms and all(terms) else None
    yield from (means.setting.plainly(p, Effort.EVIDENT, _assumed(means)) for p in (f.pd(x), f.psd(x)))


def _assumed(means: Evaluator) -> list[Theorem]:
    if "assumptions" not in means.memo:
        means.memo["assumptions"] = assumptions(means)
    return means.memo["assumptions"]


def _undone(means: Evaluator, scalars: Word, atom: Atom) -> tuple[Word, Theorem] | None:
    """Factors that undo each other, and the equation for their product."""
    if atom.op == "root" and scalars.count(atom) >= atom.detail and (inner := sign(means, atom.args[0])):
        return (atom,) * atom.detail, magnitudes.root_power(inner, atom.detail)
    if (
        atom.op == "inv"
        and (x := atom.args[0].lone_atom)
        and x in scalars
        and (nonzero := means.setting.prove(f.negation(f.zero(x.poly))))
    ):
        return (atom, x), inference.cancellations(nonzero, x.poly)[0]
    return None


def cancelled(means: Evaluator, poly: Poly) -> Theorem:
    """poly − other = 0, where the other has no factor beside its own reciprocal, and no square of a root."""
    for c, scalars, _ in map(parts, monomials(poly)):
        for used, equation in filter(None, (_undone(means, scalars, atom) for atom in scalars)):
            step = inference.scaled_equation(equation, product(excess(scalars, used)) * c)
            return inference.chained([step, cancelled(means, poly - step.poly)])
    return rules.number(poly * 0)


def _simpler(means: Evaluator, atom: Atom) -> Found:
    """atom − other = 0, for the length of a unit vector, exp and log of each other, or `cancelled` arguments."""
    if atom.op == "trace" and summation.is_unit(e := atom.args[-1]) and atom.poly == e.poly.T @ e.poly:
        return rules.fact("unit-vector", [e.poly], [])
    if atom.op not in ("max", "exp", "log"):
        return None
    x, inner = atom.args[0], atom.args[0].lone_atom
    if atom.op == "exp" and inner and inner.op == "log" and (positive := means.setting.prove(f.pd(inner.args[0]))):
        return termwise.exp_of_log(positive)
    if atom.op == "log" and len(x.terms) == 1 and _exponentials(x) and (same := as_exponential(means, x)):
        logs = inference.equal_values(log, inference.scaled_equation(same.equation, -1), x)
        return inference.chained([logs, elementary.log_of_exp(same.exponent)])
    for k, argument in enumerate(atom.args):
        if (step := cancelled(means, argument)).poly.terms:
            return inference.equal_values(partial(summation.with_argument, atom, k), step, argument)
    return None


def tidied(means: Evaluator, poly: Poly) -> Theorem:
    """poly − other = 0, where the other has its means and sums in normal form, and is `cancelled`."""
    steps, inside_calls = [], partial(rewritten, rule=partial(_simpler, means))
    for way in (means.normal, summation.simplified, inside_calls, inside_calls, partial(cancelled, means)):
        if (step := way(poly)) and step.poly.terms:
            steps.append(step)
            poly -= step.poly
    return inference.chained(steps) if steps else rules.number(poly * 0)


def _moments(means: Evaluator, goal: Atom, known: list[Theorem]) -> list[Theorem]:
    """The signs and bounds of the means in a goal and in the assumptions."""
    sight = dict.fromkeys(atom for p in (goal, *(t.conclusion for t in known)) for atom in means_in(p))
    own = tuple(atom for atom in sight if not is_mean_of(atom, "exp", "indicator"))
    if ("moments", own) not in means.memo:
        moments = Moments(means, own)
        means.memo["moments", own] = distinct(moments.signs(), moments.sure_bounds(), moments.second_moments())
    return [*means.memo["moments", own], *distinct(Moments(means, (a for a in means_in(goal) if a not in own)).signs())]


def shown(means: Evaluator, goal: Atom, effort: Effort = Effort.ROUTINE) -> Found:
    """A proof of a relation between numbers and means, from the assumptions and the signs of moments."""
    if found := means.setting.known.get(goal):
        return found
    if goal.op not in RELATIONS or goal.args[0].shape != SCALAR:
        return means.setting.prove(goal, min(effort, Effort.ROUTINE))
    step, setting = tidied(means, goal.args[0]), means.setting
    wanted = inference.restated(goal, goal.args[0] - step.poly)
    known, x = _assumed(means) if wanted.free or "size" in operators_in(wanted) else [], wanted.args[0]
    found = setting.plainly(wanted, Effort.EVIDENT, known)
    if not found and operators_in(x) & {"log", "root"} and (each := sign(means, x)):
        found = inference.weakened(each) if goal.op == "psd" else each if each.conclusion is wanted else None
    if not found and effort:
        known = [*known, *(_moments(means, wanted, known) if means_in(wanted) else [])]
        found = means.fuel.try_with(means.fuel.left // 3, setting.plainly, wanted, Effort.ROUTINE, known)
    is_of_a_function = any("apply" in operators_in(a) for a in means_in(x)) and "indicator" not in operators_in(x)
    if not found and effort is Effort.THOROUGH and is_of_a_function and setting.facts("convex", "smooth", "lipschitz"):
        found = means.fuel.try_with_half(setting.prove, wanted, Effort.ROUTINE)
    if not found and effort is Effort.THOROUGH:
        found = means.fuel.try_with(means.fuel.left * 2 // 3, setting.plainly, wanted, effort, known)
    return found and (inference.transferred(found, step, 1) if step.poly.terms else found)


def by_its_sign(
    means: Evaluator, x: Poly, positive: Callable[[Evaluator, Theorem], Found], otherwise: Callable[[Evaluator], Found]
) -> Found:
    """What is proved from x > 0, and also from x ≤ 0 unless x is evidently positive."""
    if known := shown(means, f.pd(x), Effort.EVIDENT):
        return positive(means, known)
    case = rules.assume(f.pd(x))
    if not (found := positive(knowing(means, case), case)):
        return None
    opposite = inference.by_trichotomy(f.psd(-x), x, rules.assume(f.negation(case.conclusion)))
    if other := otherwise(knowing(means, opposite)):
        return events.either_way(case.conclusion, found, other)
    return (known := shown(means, f.pd(x), Effort.THOROUGH)) and cut(found, known)


def cut(theorem: Theorem, premise: Theorem) -> Theorem:
    """The theorem without a hypothesis that is proved."""
    return tautology(theorem.conclusion, [rules.discharge(theorem, premise.conclusion), premise])


def on_its_conditions(means: Evaluator, theorem: Found, values: dict[Atom, Poly] | None = None) -> Found:
    """The theorem at these values of its variables, if what it assumes beyond the setting can be proved there."""
    if theorem is None:
        return None
    granted = frozenset[Atom]().union(*(each.hypotheses for each in means.setting.known.values()))
    conditions, values, proofs = sorted(theorem.hypotheses - granted), values or {}, []
    for p in conditions:
        if (found := shown(means, f.substitute(p, values), Effort.THOROUGH)) is None:
            return None
        proofs.append(found)
    whole = elementary.substituted(elementary.discharged(theorem, conditions), values)
    return inference.by_logic(f.substitute(theorem.conclusion, values), [whole, *proofs])


def _exponentials(term: Poly) -> list[tuple[Atom, Poly, int]]:
    """The factors of a single term that are exp(x) or its reciprocal, each with x and the power."""
    calls = ((a, a.args[0].lone_atom if a.op == "inv" else a) for a in parts(term)[1])
    return [(a, call.args[0], 1 if call is a else -1) for a, call in calls if call and call.op == "exp"]


def as_exponential(means: Evaluator, bound: Poly, *beside: Atom) -> Exponential | None:
    """A positive number as exp(x), where x has its logarithms as the claim writes them."""
    found, rest, powers = list[Exponential](), bound, list[tuple[Poly, int]]()
    if len(bound.terms) == 1:
        own, (c, scalars, _) = _exponentials(bound), parts(bound)
        found, scalars = [Exponential.itself(x) ** k for _, x, k in own], excess(scalars, tuple(a for a, _, _ in own))
        written = {a.args[0] for p in (*beside, *means.setting.known) for a in inside(p) if a.op == "log"}
        for x in sorted(
            (x for x in written if len(x.terms) == len(f.inverse(x).terms) == 1 and x.atoms),
            key=lambda x: (-len(x.atoms), repr(x)),
        ):
            for k, (factor, used, _) in ((1, parts(x)), (-1, parts(f.inverse(x)))):
                while (left := quotient(scalars, used)) is not None:
                    c, scalars = c / factor, left
                    powers.append((x, k))
        rest = product(scalars) * c
    is_small = (
        len(rest.terms) == len(f.inverse(rest).terms) == 1
        and all(a.op == "inv" for a in rest.atoms)
        and 0 < parts(rest)[0] <= 1
    )
    for x, k in [*powers, *([(f.inverse(rest), -1) if is_small else (rest, 1)] if rest != ONE else [])]:
        if not (positive := shown(means, f.pd(x))):
            return None
        found.append(Exponential.of_log(positive) ** k)
    whole = elementary.exp_of_sum(found)
    return whole if whole.value == bound else None
