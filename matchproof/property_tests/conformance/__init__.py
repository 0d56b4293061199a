"""Tests a NumPy or torch function against a formula of the claim language."""

import random
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from matchproof.errors import InputError, Mismatch
from matchproof.numerics.arrays import positive_number, whole_number
from matchproof.numerics.exact.draws import Choose
from matchproof.numerics.exact.point import Point
from matchproof.numerics.exact.scope import Meter
from matchproof.numerics.rounding.format import Format, array_format
from matchproof.numerics.rounding.nearest import MODERATE, arguments, representable, within
from matchproof.numerics.search.assumptions import typed_too
from matchproof.numerics.search.points import Sampler
from matchproof.numerics.search.shrink import complexity
from matchproof.property_tests.conformance.calling import caller
from matchproof.property_tests.conformance.simpler import simpler
from matchproof.property_tests.conformance.trial import Agreed, Failed, Skipped, Trial
from matchproof.theory.keywords import located, read_setting
from matchproof.theory.language.claim import Claim, declarations
from matchproof.theory.language.parser import Parser
from matchproof.theory.language.spelling import ExpressionError, read

# For each case asked for: how many points may be drawn, and how much exact work may be done.
DRAWS, WORK = 10, 2_000
# The work after which a search that has found nothing to compare gives up.
PATIENCE = 150_000
SHRINKING = 3_000


def assert_matches(
    function: Callable[..., Any],
    formula: str,
    *,
    let: Mapping[str, str] | None = None,
    define: Mapping[str, str] | None = None,
    assume: str | Sequence[str] | None = None,
    dtype: Any = np.float64,
    device: Any = None,
    max_size: int = 4,
    extreme: bool = True,
    rtol: float | None = None,
    cases: int = 300,
    seed: int = 0,
    **keys: Any,
) -> int:
    """Calls `function` at points that meet `let` and `assume`, and compares it with the exact value of `formula`.

    The function gets arrays, or tensors if `dtype` is torch's. It may be off by what rounding can do to the formula
    as written, plus `rtol` times the size of its terms: by default, half of the dtype's digits. Raises `Mismatch`
    with the smallest failing input found, or if nothing could be tested. Returns the number of points at which an
    error of 10% would have been caught.

        assert_matches(lambda A, b: np.linalg.solve(A, b), "inv(A) @ b", let={"A": "pd(d)", "b": "vector(d)"})
    """
    __tracebackhide__ = True
    claim = _claim(formula, {"let": let, "define": define, "assume": assume, **keys})
    call, form = caller(function, claim), _format(dtype, device)
    rtol = rtol if rtol is None or rtol == 0 else positive_number(rtol, "rtol")
    trial = Trial(call, claim, claim.show.args[0], form, rtol, Meter())
    cases, largest = whole_number(cases, "cases"), whole_number(max_size, "max_size")
    choose = random.Random(whole_number(seed, "seed", 0)).randrange
    agreed, skipped, seen = Counter[Agreed](), Counter[str](), set[Any]()
    # Moderate points come first, so that a wrong formula is told apart from one that loses precision.
    for harsh, wanted in ((False, (cases + 1) // 2), (bool(extreme), cases)):
        start = trial.meter.spent
        for point in _points(trial, choose, largest, DRAWS * cases, extreme=harsh):
            if trial.meter.spent - start > PATIENCE + WORK * cases * bool(agreed):
                break
            if point is None or point.key in seen:
                continue
            seen.add(point.key)
            match found := trial.run(point):
                case Failed():
                    found = _smallest(trial, found, choose, extreme=harsh)
                    raise _mismatch(trial, formula, found, agreed.total() * harsh) from found.raised
                case Skipped():
                    skipped[found.reason] += 1
                case _:
                    agreed[found] += 1
            if agreed.total() >= wanted:
                break
    # Agreeing where the formula is 0 says little, unless it is always 0.
    is_zero = all(found.is_zero for found in agreed)
    if not agreed[Agreed(is_sharp=True, is_zero=is_zero)] or (is_zero and skipped.total() > agreed.total()):
        raise Mismatch(f"nothing was tested against {formula}: {_obstacle(form, agreed.total(), skipped)}")
    return sum(count for found, count in agreed.items() if found.is_sharp)


def _claim(formula: str, keys: dict[str, Any]) -> Claim:
    """The claim that the formula equals itself, which has just the variables that a test needs."""
    if not isinstance(formula, str):
        raise InputError(f"assert_matches: expected the formula as a string, not {type(formula).__name__}")
    names = declarations(read_setting("assert_matches", keys).table)
    try:
        source = read("formula", formula)
        names.find_sizes(source)
        if Parser(names, source).expression().shape is None:
            raise source.error("expected a number, a vector or a matrix, but got a condition", source.root)
    except ExpressionError as error:
        raise located("assert_matches", error) from None
    claim = read_setting("assert_matches", keys, f"({formula}) == ({formula})")
    if v := next((v for v in claim.variables if v.of), None):
        raise InputError(f"assert_matches: {v.name} is a {v.kind}; only scalars, vectors and matrices can be arguments")
    return typed_too(claim)


def _format(dtype: Any, device: Any) -> Format:
    if type(dtype).__module__ == "torch":
        from matchproof.property_tests.tensors import tensor_format

        return tensor_format(dtype, device)
    if device is not None:
        raise InputError("assert_matches: a device needs a torch dtype, such as dtype=torch.float32")
    return array_format(dtype)


def _points(trial: Trial, choose: Choose, largest: int, draws: int, *, extreme: bool) -> Iterator[Point | None]:
    """Admissible points, and None for each draw that gave none."""
    sampler = Sampler(trial.claim)
    for k in range(draws):
        palette = sampler.palette(choose)
        palette.mood = "wild" if extreme and k % 3 == 0 else palette.mood
        drawn = sampler.draw(palette, min(2 + k % (largest + 1), largest), trial.meter)
        yield drawn and representable(trial.claim, drawn, trial.form, trial.meter, extreme=extreme)


def _smallest(trial: Trial, failed: Failed, choose: Choose, *, extreme: bool) -> Failed:
    claim, tried = trial.claim, {failed.point.key}

    def moves(point: Point) -> Iterator[Point]:
        yield from simpler(claim, point)
        # Deleting coordinates cannot reach every smaller failure, so some are drawn afresh.
        yield from filter(None, _points(trial, choose, max(point.sizes.values(), default=1), 100, extreme=False))

    def improved(point: Point) -> Failed | None:
        cost = complexity(point)
        for move in moves(point):
            if len(tried) > SHRINKING or move.key in tried or complexity(move) >= cost:
                continue
            tried.add(move.key)
            near = representable(claim, move, trial.form, Meter(), extreme=extreme)
            if near and complexity(near) < cost and isinstance(found := trial.run(near), Failed):
                return found
        return None

    while better := improved(failed.point):
        failed = better
    return failed


def _mismatch(trial: Trial, formula: str, failed: Failed, agreed_before: int) -> Mismatch:
    def line(name: str, value: Any) -> str:
        # Every digit, so that the input can be pasted back.
        return f"  {name} = {value.tolist() if hasattr(value, 'tolist') else value!r}"

    inputs = failed.point.sizes | arguments(trial.claim, failed.point, trial.form)
    lines = [f"the function does not match {formula}: {failed.cause}", "The smallest failing input found:"]
    lines += [line(name, value) for name, value in inputs.items()] + ["There:", line("expected", failed.expected)]
    lines += [line("returned", failed.returned)] * (failed.raised is None)
    if agreed_before and not within(failed.point, MODERATE):
        lines.append("It agreed at moderate values, so it may be right but unstable. extreme=False tests only those.")
    elif failed.share < 1e-3:
        lines.append("The error is small. If the function is meant to be approximate, raise rtol.")
    return Mismatch("\n".join(lines), inputs=inputs, expected=failed.expected, returned=failed.returned)


def _obstacle(form: Format, agreed: int, skipped: Counter[str]) -> str:
    if not agreed and not skipped:
        return f"no point in {form.name} was found that meets the assumptions"
    reasons = [f"at {count} points {reason}" for reason, count in skipped.most_common(3)]
    return "; ".join([f"at {agreed} points the value was 0 or the tolerance over 10% of it"] * bool(agreed) + reasons)
