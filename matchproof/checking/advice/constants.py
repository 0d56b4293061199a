"""Finds the constant that a claim should have had: solved for in an equation, bisected in an inequality."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from fractions import Fraction
from math import ceil, e, floor, log, log10, sqrt

from matchproof.checking.advice import hypotheses, statements
from matchproof.checking.advice.formulas import Edit
from matchproof.checking.advice.sites import Site, numeral
from matchproof.checking.advice.trials import GLANCE, SEARCH, Spent, Trials
from matchproof.checking.verdict import Sharpness
from matchproof.numerics.exact.field import Undecided, Undefined
from matchproof.numerics.exact.point import LargePoint, Point, exactly
from matchproof.numerics.exact.scope import Meter
from matchproof.theory.language.claim import Claim

BISECTIONS = 8
# How near, as a share of the constant, a failure must lie for the constant to be called the best.
NEAR, NEARER = Fraction(1, 100), Fraction(1, 1000)
# A constant that is off by this factor, and only at a size of twice that, is taken for a lost size.
FAR = Fraction(5, 2)
_IRRATIONAL = {"sqrt(2)": sqrt(2), "sqrt(3)": sqrt(3), "exp(1)": e, "log(2)": log(2)}
_IRRATIONAL |= {f"1/{text}": 1 / value for text, value in _IRRATIONAL.items()}


def _magnitude(value: Fraction) -> int:
    """The place of the first digit. The value may be beyond the range of floats."""
    return floor(log10(abs(value.numerator)) - log10(value.denominator))


def is_neat(value: Fraction) -> bool:
    """Whether a constant is one that a slip is likely to have lost."""
    return 0 < abs(value.numerator) * value.denominator <= 16


def _is_short(value: Fraction) -> bool:
    return abs(value.numerator) * value.denominator <= 50


def irrational(site: Site, value: Fraction) -> Iterator[Edit]:
    """Edits with the well-known constants that lie near a threshold in the statement."""
    for text, near in _IRRATIONAL.items() if site.formula.section != "assume" else ():
        if abs(value / Fraction(near) - 1) <= 3 * NEAR:
            yield site.times(text) if site.literal is None else site.becoming(text)


def _residuals(claim: Claim, point: Point) -> list[Fraction]:
    left, right = claim.show.args
    return [Fraction(str(x)) for x in exactly(point, Meter(), lambda at: at.value(left) - at.value(right)).flat]


def solutions(site: Site, trials: Trials) -> Iterator[Edit]:
    """Edits that solve an equation for the constant by a secant, exact if it is affine; then near values."""
    start = site.start
    values = [start + 1, start - 1, 2 * start, start / 2]
    # Irrational values are no fractions, and end the attempt.
    with suppress(Undefined, Undecided, ValueError):
        moved = trials.parsed(site.at(start + 1).table) if trials.claim.show.op == "==" else None
        point = trials.failure(trials.claim)
        pairs = zip(_residuals(trials.claim, point), _residuals(moved, point), strict=True) if moved and point else ()
        roots = {start - a / (b - a) for a, b in pairs if a != b}
        values = [root for root in roots if len(roots) == 1 and abs(root.numerator) * root.denominator < 10**4] + values
    return (site.at(value) for value in dict.fromkeys(values) if value or site.is_bound)


def _roundest(a: Fraction, b: Fraction) -> Fraction:
    """A number between the two, ends included, that a person would write."""
    low, high = sorted((a, b))
    if low <= 0 <= high:
        return Fraction(0)
    middle = (low + high) / 2
    # A very small number is written as a decimal, as a large one is; the rest as fractions.
    first = _magnitude(middle)
    for digits in range(first, 0 if first >= -4 else first - 12, -1):
        if low <= (value := round(middle, -digits)) <= high:
            return value
    if abs(middle) < 1:
        return 1 / _roundest(1 / low, 1 / high)
    denominator = 1
    while not low <= middle.limit_denominator(denominator) <= high:
        denominator += 1 + denominator // 16
    return middle.limit_denominator(denominator)


def _whole_or_unit(value: Fraction, direction: Fraction) -> Fraction:
    """The first whole number, or reciprocal of one, from the value on in this direction."""
    if 0 < abs(value) < 1:
        return 1 / _whole_or_unit(1 / value, -direction)
    return Fraction(ceil(value) if direction > 0 else floor(value))


def _within(value: Fraction, step: Fraction) -> Fraction:
    """A short decimal that is most of a step from the value."""
    unit = Fraction(10) ** (_magnitude(step) - 1)
    return (floor if step > 0 else ceil)((value + step) / unit) * unit


def _ladder(site: Site, direction: int) -> list[Fraction]:
    """Round values, ever farther from the one that failed."""
    start = site.start
    values = {Fraction(floor(start) + 1), Fraction(ceil(start) - 1)}
    scaled = (start * Fraction(k) ** power for k in (2, 5, 32) for power in (1, -1))
    values |= {_roundest(x * Fraction(4, 5), x * Fraction(6, 5)) for x in scaled}
    if site.is_bound:
        values |= {Fraction(k) for k in (-16, -1, 0, 1, 16)}
    allowed = (x for x in values if (x - start) * direction > 0 and (site.is_bound or x * start > 0))
    return sorted(allowed, key=lambda x: abs(x - start))


class Threshold:
    """The value nearest to a failing constant at which no failure is found."""

    def __init__(self, site: Site, trials: Trials) -> None:
        self.site, self.trials = site, trials
        self.failures: dict[Fraction, tuple[Claim, Point]] = {}
        # Values that are ever nearer to the failures than the first candidate, to try once that one is proved.
        self.sharper: list[Fraction] = []

    def _survives(self, value: Fraction, work: int = GLANCE) -> bool:
        candidate = self.trials.parsed(self.site.at(value).table)
        if candidate and (point := self.trials.failure(candidate, work)):
            self.failures[value] = candidate, point
            return False
        return candidate is not None

    @property
    def grows(self) -> bool:
        """Whether it took a large size to refute some value, which suggests that the best one depends on the size."""
        moved = (point for value, (_, point) in self.failures.items() if value != self.site.start)
        if self.trials.claim.is_about_matrices:
            return any(isinstance(point, LargePoint) for point in moved)
        # Here the sharp constant of a rate may show only at a large size too, but it is near the one that was written.
        start = self.site.start
        far = (point for value, (_, point) in self.failures.items() if start and not 1 / FAR < value / start < FAR)
        return any(max([0, *point.sizes.values()]) >= 2 * FAR for point in far)

    def _bracket(self) -> tuple[Fraction, Fraction] | None:
        for direction in (1, -1):
            bad = self.site.start
            for value in _ladder(self.site, direction):
                # The long search goes to large sizes, where no constant can stand in for a size.
                if self._survives(value) and self._survives(value, SEARCH):
                    return bad, value
                bad = value
        return None

    def candidates(self) -> Iterator[tuple[Fraction, Edit]]:
        """The sharpest first. Just short of the threshold the search can miss, so rounder values follow."""
        if (bracket := self._bracket()) is None:
            return
        bad, good = bracket
        survivors = [good]
        for _ in range(BISECTIONS):
            if abs(good - bad) <= NEAR * abs(good):
                break
            middle = _roundest(bad + (good - bad) / 4, good - (good - bad) / 4)
            if self._survives(middle):
                survivors.append(good := middle)
            else:
                bad = middle
        away = (1 if good > bad else -1) * abs(good)
        snapped = [_roundest(bad, good + share * away) for share in (NEAR, 10 * NEAR)]
        if not self.trials.claim.is_about_matrices and (best := snapped[0]) != self.site.start:
            # Proofs are dear here, and a search may stop well short of a constant that is only a limit.
            nearer = () if _whole_or_unit(best, away) == best else (_roundest(bad, good + away / 4), best)
            farther = best * Fraction(3, 2) ** (1 if away * best > 0 else -1)
            snapped = [_whole_or_unit(x, away) for x in (best, farther)]
            self.sharper = [x for x in dict.fromkeys(nearer) if x not in snapped and _is_short(x)]
        # If the author's own constant is the threshold, the fault lies elsewhere.
        for value in dict.fromkeys([*snapped, survivors[0]]) if snapped[0] != self.site.start else ():
            if self._survives(value, SEARCH):
                yield value, replace(self.site.at(value), needs_proof=self.grows)
            elif value in self.failures:
                yield from ((value, edit) for edit in self._at_the_edge(value))

    def weaker(self, value: Fraction) -> list[Fraction]:
        """Round values that are still farther from the one that failed, the farthest first."""
        power = 1 if (value - self.site.start) * value > 0 else -1
        moved = (value * Fraction(k) ** power for k in ("4", "2", "4/3")) if value else ()
        return [_roundest(x * Fraction(9, 10), x * Fraction(11, 10)) for x in moved]

    def _at_the_edge(self, value: Fraction) -> Iterator[Edit]:
        """The threshold itself may fail only for want of a strict assumption, or of an equality in the statement."""
        edit, (claim, _) = self.site.at(value), self.failures[value]
        for further in (*statements.non_strict(claim), *hypotheses.stricter(claim)):
            is_elsewhere = further.change.startswith("make") != (self.site.formula.section == "assume")
            first = edit.change if is_elsewhere or self.site.formula.section == "define" else edit.change.split(":")[0]
            yield replace(further, change=f"{first}, and {further.change}")

    def sharpness(self, value: Fraction) -> tuple[str, Sharpness] | None:
        """What shows that a proved value cannot be moved back: the nearest value at which the claim fails."""
        self.trials.grant(3 * SEARCH)
        back = (1 if self.site.start > value else -1) * (abs(value) or 1)
        with suppress(Spent):
            self._survives(self.site.start)
            if not self._survives(_within(value, NEAR * back), SEARCH):
                self._survives(_within(value, NEARER * back))
        beyond = [x for x in self.failures if (x - value) * back > 0]
        if not beyond:
            return None
        nearest = min(beyond, key=lambda x: abs(x - value))
        claim, point = self.failures[nearest]
        evidence = f"with {numeral(nearest)} the claim fails at an exact point"
        if share := next((share for share in (NEARER, NEAR) if abs(nearest - value) <= share * abs(value)), None):
            evidence = f"{numeral(value)} is the best constant to within {float(100 * share):g}%: {evidence}"
        return evidence, Sharpness(claim.table, point.as_json(claim))
