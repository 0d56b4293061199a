"""Whether a share can be a count out of n (the GRIM test of Brown and Heathers)."""

import math
from fractions import Fraction

from matchproof.tables.audit.comparing import Finding, described, spots_in, with_constants
from matchproof.tables.audit.expression import Share
from matchproof.tables.audit.extremes import value_range
from matchproof.tables.audit.figures import written
from matchproof.tables.audit.interval import Interval
from matchproof.tables.audit.result import Outcome
from matchproof.tables.audit.terms import shown


def _counts(span: Interval, step: Fraction, total: int) -> range:
    return range(max(math.ceil(span.low / step), 0), min(math.floor(span.high / step), total) + 1)


def _decided(share: Share, span: Interval) -> tuple[Outcome, str]:
    # A mean of counts out of n over s seeds is a count out of n·s.
    total = share.size * share.seeds
    step = Fraction(share.scale, total)
    counts = _counts(span, step, total)
    if counts and span.width >= step:
        return "undecided", f"fits, but so would any figure with so few digits: there are {total} cases"
    if counts:
        return "consistent", f"is {counts[0]}/{total}"
    if span.high < 0 or span.low > share.scale:
        return "inconsistent", f"is not between 0 and {share.scale}"
    if share.seeds > 1 and _counts(Interval.around(span.centre, span.width), step, total):
        return "undecided", f"fits {total} cases only if each seed was rounded before the mean was taken"
    below, places = math.floor(span.centre / step), Fraction(1, 10 ** len(str(int(10 / (span.width or step)))))
    low, high = (f"{k}/{total} = {written(k * step, places)}" for k in (below, below + 1))
    return "inconsistent", f"falls between {low} and {high}"


def attainable(share: Share) -> Finding:
    term = with_constants(share.term)
    try:
        outcome, text = _decided(share, value_range(term))
    except ZeroDivisionError:
        return Finding("attainable", "undecided", f"{shown(term)} divides by a figure that may be 0", spots_in(term))
    return Finding("attainable", outcome, f"{described(term)} {text}", spots_in(term))
