"""Puts the cases of a claim to z3, and turns its models into exact points."""

from collections.abc import Iterator
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import z3
from flint import fmpq, fmpq_poly

from matchproof.clock import after_computing
from matchproof.numerics.exact.field import Undecided, mapped
from matchproof.numerics.exact.point import Point
from matchproof.numerics.exact.scope import Meter
from matchproof.numerics.radicals import radicals
from matchproof.numerics.solver.encoding import Case, Goal, cases
from matchproof.numerics.solver.formulas import TooLarge
from matchproof.theory.language.claim import Claim

# z3's resource count for one unit of work, and the work to set up a query.
RESOURCES, QUERY = 16, 400
# The usual work on polynomials before they prove too large.
WASTED = 8_000
# z3 does not count its arithmetic on algebraic numbers, so processor time stands behind the count.
BACKSTOP, SECONDS_PER_WORK = 0.3, 3e-5


@dataclass(frozen=True)
class Answer:
    """`impossible` is z3's word that no point meets the goal. `candidates` still have to be judged exactly."""

    impossible: bool = False
    candidates: tuple[Point, ...] = ()
    reason: str = ""


def ask(claim: Claim, sizes: dict[str, int], goal: Goal, budget: int, meter: Meter) -> Answer:
    """z3's answer on whether a point of these sizes is false, undefined or just admissible."""
    end, reason = meter.spent + budget, ""
    try:
        for case in cases(claim, sizes, goal, meter):
            meter.spent += 50 + len(str(case.formula)) // 20
            if meter.spent >= end:
                return Answer(reason="z3 ran out of work")
            if case.formula is False:
                continue
            # A hard case leaves some work for those after it.
            result, model = _check(case, (end - meter.spent) * 2 // 3 + 1, meter)
            if model is not None:
                return Answer(candidates=tuple(_points(case, sizes, model)))
            reason = reason or ("" if result == z3.unsat else "z3 ran out of work")
    except Undecided as error:
        meter.spent += WASTED * isinstance(error, TooLarge)
        return Answer(reason=f"cannot encode: {error}")
    except z3.Z3Exception as error:
        return Answer(reason=f"z3 failed: {error}")
    return Answer(impossible=not reason, reason=reason)


def _check(case: Case, budget: int, meter: Meter) -> tuple[Any, Any]:
    # A context of its own keeps the answer independent of earlier queries.
    context = z3.Context()
    solver = z3.Tactic("qfnra-nlsat", ctx=context).solver()
    solver.set(rlimit=RESOURCES * budget, ctrl_c=False)
    declared = "".join(f"(declare-const x{k} Real)" for k in range(case.unknowns))
    solver.from_string(f"{declared}(assert {'true' if case.formula is True else case.formula})")
    with after_computing(BACKSTOP + SECONDS_PER_WORK * budget, solver.interrupt):
        result = solver.check()
    used = solver.statistics().get_key_value("rlimit count") // RESOURCES
    meter.spent += QUERY + (budget if result == z3.unknown else used)
    return result, solver.model() if result == z3.sat else None


def _points(case: Case, sizes: dict[str, int], model: Any) -> Iterator[Point]:
    """The model if it is rational. Otherwise its roundings, and then the model in radicals."""

    def solved(entry: str) -> Any:
        if not entry.startswith("x"):
            return Fraction(entry)
        x = model.eval(z3.Real(entry, model.ctx), model_completion=True)
        return x if z3.is_algebraic_value(x) else x.as_fraction()

    values = {name: mapped(solved, entries) for name, entries in case.entries.items()}

    def point(convert: Any) -> Point:
        def entry(x: Any) -> Any:
            return x if isinstance(x, Fraction) else convert(x)

        return Point(sizes, {name: mapped(entry, value) for name, value in values.items()})

    for digits in (1, 3, 8, 20) if not Point(sizes, values).is_rational else (0,):
        yield point(lambda x, digits=digits: x.approx(45).as_fraction().limit_denominator(10**digits))
    if not Point(sizes, values).is_rational:
        yield point(_in_radicals)


def _in_radicals(x: Any) -> Any:
    near = x.approx(45).as_fraction()
    polynomial = fmpq_poly([fmpq(*c.as_fraction().as_integer_ratio()) for c in x.poly()])
    roots = [root for factor, _ in polynomial.factor()[1] if factor.degree() > 1 for root in radicals(factor)]
    return next((root for root in roots if abs(root.evalf(50) - near) < 1e-40), near)
