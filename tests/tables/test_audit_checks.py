"""True figures, once rounded, are never accused. Wrong ones are caught."""

import itertools
from contextlib import suppress
from decimal import ROUND_HALF_DOWN, ROUND_HALF_EVEN, ROUND_HALF_UP, Decimal
from fractions import Fraction

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from matchproof.tables.audit.attainable import attainable
from matchproof.tables.audit.bold import bold_marks
from matchproof.tables.audit.comparing import compare, with_constants
from matchproof.tables.audit.expression import Share, parse
from matchproof.tables.audit.extremes import value_range
from matchproof.tables.audit.table import read_table
from matchproof.theory.language.spelling import ExpressionError

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=150)
# Sixteenths and thousandths often land exactly on a tie.
values = st.builds(Fraction, st.integers(-2000, 2000), st.sampled_from([1, 3, 7, 16, 20, 1000]))
places = st.integers(0, 3)
rules = st.sampled_from([ROUND_HALF_UP, ROUND_HALF_DOWN, ROUND_HALF_EVEN])

FORMULAS = {
    "A - B": lambda a, b, c: a - b,
    "max(A, B) / 100": lambda a, b, c: max(a, b) / 100,
    "A / B": lambda a, b, c: a / b,
    "change(A, B)": lambda a, b, c: 100 * (b - a) / a,
    "100 * (B - A) / A": lambda a, b, c: 100 * (b - a) / a,
    "mean(A, B, C)": lambda a, b, c: (a + b + c) / 3,
    "2 * A * B / (A + B)": lambda a, b, c: 2 * a * b / (a + b),
    "abs(A - B) * -C": lambda a, b, c: abs(a - b) * -c,
    "max(A, B) - min(A, C) + sum(B, C)": lambda a, b, c: max(a, b) - min(a, c) + b + c,
}
formulas = st.sampled_from(sorted(FORMULAS))

TABLE = """
Arm  | Clean    | Noisy | Gap  | Time
Base | 80.0     | 60.0  | 20.0 | 900 ms
Tied | 80.0     | 61.0  | 19.0 | 2 s
Ours | 80.1     | 70.0  | 10.1 | n/a
Tiny | 0.0      | 0.1   | —    | <0.1
"""
OTHER = "Arm | Clean\nOurs | 80.14\nBase | 79.96 ± 0.31"
HALF = "Arm | Clean\nHalf | 0.5"


def rounded(value, digits, rule=ROUND_HALF_EVEN):
    return str((Decimal(value.numerator) / value.denominator).quantize(Decimal(10) ** -digits, rule))


def findings(check, **tables):
    parts = parse(check, {name: read_table(name, rows) for name, rows in tables.items()})
    return [attainable(part) if isinstance(part, Share) else compare(part) for part in parts]


def outcome(formula, printed, rest):
    check = formula.replace("A", "t[x, a]").replace("B", "t[x, b]").replace("C", "t[x, c]")
    (found,) = findings(f"{check} {rest}", t="r|a|b|c\nx|" + "|".join(printed))
    return found.outcome


def true_value(formula, point):
    try:
        return FORMULAS[formula](*point)
    except ZeroDivisionError:
        assume(False)


@seeded
@given(formulas, st.tuples(values, values, values), st.tuples(places, places, places, places), rules)
def test_true_arithmetic_is_never_accused(formula, point, digits, rule):
    *printed, stated = (rounded(x, k, rule) for x, k in zip((*point, true_value(formula, point)), digits, strict=True))
    assert outcome(formula, printed, f"= {stated}") != "inconsistent"


@seeded
@given(formulas, st.tuples(*[st.integers(100, 999)] * 3), st.sampled_from([-1, 1]))
def test_a_figure_just_beyond_rounding_is_caught_and_one_just_within_is_not(formula, tenths, side):
    """The range is found here from the corners of the box, where these formulas take their extremes."""
    assume(len(set(tenths)) == 3)
    corners = itertools.product(*[(Fraction(2 * k - 1, 20), Fraction(2 * k + 1, 20)) for k in tenths])
    edge = (max if side > 0 else min)(FORMULAS[formula](*corner) for corner in corners)
    printed = [f"{k // 10}.{k % 10}" for k in tenths]
    assert outcome(formula, printed, f"= {rounded(edge + Fraction(side, 500_000), 6)}") == "inconsistent"
    assert outcome(formula, printed, f"= {rounded(edge - Fraction(side, 500_000), 6)}") != "inconsistent"


@seeded
@given(formulas, st.tuples(*[st.integers(-3, 3)] * 3), st.tuples(*[st.fractions(-0.5, 0.5, max_denominator=8)] * 3))
def test_the_range_holds_every_value_where_signs_and_orders_change(formula, printed, moves):
    check = formula.replace("A", "t[x, a]").replace("B", "t[x, b]").replace("C", "t[x, c]")
    (part,) = parse(f"{check} = 0", {"t": read_table("t", "r|a|b|c\nx|" + "|".join(map(str, printed)))})
    value = true_value(formula, [x + move for x, move in zip(printed, moves, strict=True)])
    with suppress(ZeroDivisionError):
        found = value_range(with_constants(part.left))
        assert found.low <= value <= found.high


@seeded
@given(values, values, places, places, rules, st.sampled_from(["<", "<=", ">", ">="]))
def test_an_ordering_is_decided_only_as_the_true_values_have_it(a, b, first, second, rule, relation):
    holds = {"<": a < b, "<=": a <= b, ">": a > b, ">=": a >= b}[relation]
    found = outcome("A", [rounded(a, first, rule), rounded(b, second, rule), "0"], f"{relation} t[x, b]")
    assert found in ("undecided", "consistent" if holds else "inconsistent")
    assert found != "undecided" or abs(a - b) <= Fraction(1, 10**first) + Fraction(1, 10**second)


@seeded
@given(values, places, places, rules)
def test_a_quotation_at_any_precision_stands_but_not_with_its_last_digit_changed(value, first, second, rule):
    printed = [rounded(value, first, rule), "0", "0"]
    assert outcome("A", printed, f"= {rounded(value, second, rule)}") != "inconsistent"
    assert outcome("A", printed, f"= {Decimal(printed[0]) + Decimal(10) ** -first}") == "inconsistent"


@seeded
@given(st.data(), st.integers(1, 400), places, rules, st.booleans())
def test_a_true_mean_of_shares_is_attainable(data, size, digits, rule, round_first):
    shares = [Fraction(100 * k, size) for k in data.draw(st.lists(st.integers(0, size), min_size=1, max_size=5))]
    shares = [Fraction(rounded(share, digits, rule)) if round_first else share for share in shares]
    (found,) = findings(f"percent_of({rounded(sum(shares) / len(shares), digits, rule)}, {size}, {len(shares)})")
    assert found.outcome != "inconsistent"


@pytest.mark.parametrize("size", [7, 52, 333, 999, 1000, 2500])
def test_every_percentage_is_judged_as_counting_would(size):
    possible = {
        rounded(Fraction(100 * k, size), 1, r) for k in range(size + 1) for r in (ROUND_HALF_UP, ROUND_HALF_DOWN)
    }
    for text in (f"{k // 10}.{k % 10}" for k in range(1001)):
        expected = "undecided" if size >= 1000 else "consistent" if text in possible else "inconsistent"
        assert findings(f"percent_of({text}, {size})")[0].outcome == expected, text


@seeded
@given(st.lists(values, min_size=2, max_size=6), places, rules, st.sampled_from(["highest", "lowest"]), st.data())
def test_the_true_best_may_be_bold_and_a_plainly_worse_figure_may_not(column, digits, rule, word, data):
    best = column.index((max if word == "highest" else min)(column))
    bold = data.draw(st.integers(0, len(column) - 1))
    printed = [rounded(value, digits, rule) for value in column]
    rows = "r|x\n" + "\n".join(f"r{k}|" + (f"**{x}**" if k == bold else x) for k, x in enumerate(printed))
    (check,) = bold_marks(read_table("t", rows), f"{word} in column", reverse=[], skip=[])
    ties = [Decimal(x) for x in printed].count(Decimal(printed[bold]))
    worse = Decimal(printed[bold]) != Decimal(printed[best])
    assert check.outcome == ("inconsistent" if worse else "undecided" if ties > 1 else "consistent")


@pytest.mark.parametrize(
    ("check", "expected"),
    [
        ("t[*, Clean] − t[*, Noisy] = t[*, Gap]", "ccc"),
        ("t[Ours, Noisy] > t[*, Noisy]", "ccc"),
        ("t[Tied, Clean] > t[*, Clean]", "uic"),
        ("t[Ours, Clean] = max(t[*, Clean])", "c"),
        ("max(t[*, Clean]) = t[Base, Clean]", "i"),
        ("t[Base, Clean] = max(t[Base | Tied, Clean])", "u"),
        ("t[Ours, Noisy] > t[Tied, Noisy] > t[Base, Noisy] > 65", "cci"),
        ("mean(t[*, Clean .. Noisy]) = (70.0, 70.5, 76.0, 0.05)", "cciu"),
        ("mean(t[Base .. Tied, Clean | Noisy]) = 70.25", "c"),
        ("t[*, Clean] = u[*, Clean]", "cc"),
        ("t[Base, Clean | Noisy] = t[Tied | Ours, Clean]", "ci"),
        ("spread(u[Base, Clean]) = 0.3", "c"),
        ("t[#3, #2] = 70%", "c"),
        ("t[ours, noisy] / t['Base', \"Noisy\"] = 1.17×", "c"),
        ("t[Ours, Noisy] = 7.0e1", "c"),
        ("t[Ours, Noisy] ≈ 69", "u"),
        ("t[Ours, Noisy] >= 70", "u"),
        ("t[Ours, Noisy] >= 69.9", "c"),
        # The difference is between 0 and 0.2, so the table cannot confirm a gain.
        ("t[Ours, Clean] - t[Base, Clean] = 0.1", "u"),
        ("t[Ours, Clean] - t[Base, Clean] = 0.4", "i"),
        ("t[Tiny, Noisy] / t[Tiny, Clean] = 3", "u"),
        # x(1 − x) peaks at 1/4 inside the range of x, where no corner shows it.
        ("h[Half, Clean] * (1 - h[Half, Clean]) = 0.249", "c"),
        ("h[Half, Clean] * (1 - h[Half, Clean]) = 0.253", "i"),
        ("t[Ours, Clean] > max(t[*, Clean])", "c"),
        ("max(t[*, Clean]) = 80.2", "i"),
        ("t[Ours, Clean] / 100 = (0.801, 0.802, 0.8)", "cic"),
        ("76 - 71 = 5", "c"),
        ("76 - 71 = 6", "u"),
        ("76 - 71 = 8", "i"),
        ("exact(76 - 71) = 6", "i"),
        ("exact(0.5) * (t[Base, Clean] + t[Base, Noisy]) = 72", "i"),
        ("percent_of(38.5, 52)", "c"),
        ("percent_of(38.5, 500)", "i"),
        ("percent_of(38.5, 100, 2)", "c"),
        ("percent_of(101, 5000)", "i"),
        ("fraction_of(0.385, 5000)", "u"),
    ],
)
def test_checks(check, expected):
    assert "".join(found.outcome[0] for found in findings(check, t=TABLE, u=OTHER, h=HALF)) == expected


@pytest.mark.parametrize(
    ("check", "cause"),
    [
        ("t[Ours, Noisy]", "compares two sides"),
        ("t[Ours, Noisy] =", "ends too early"),
        ("t[Our, Noisy] = 1", "did you mean 'Ours'"),
        ("t[Ours] = 1", "row, column"),
        ("t1[Ours, Noisy] = 1", "no table 't1'"),
        ("t[Ours, Noisy] = t[Ours, Noisy]", "compares nothing"),
        ("t[Ours, Time] = 1", "no figure here"),
        ("t[*, Time] > 0", "holds '<0.1'"),
        ("t[Base, Time] > t[Tied, Time]", "different units"),
        ("t[*, Noisy] = (1, 2)", "4 figures cannot be paired with 2"),
        ("t[Ours, Noisy] = 70,0", "with a point"),
        ("percent_of(38.5, 5,000)", "no comma"),
        ("percent_of(38.5, 0)", "whole numbers"),
        ("percent_of(38.5)", "whole numbers"),
        ("percent_of", "ends too early"),
        ("percent_of(38.5, 52) = 1", "not expected"),
        ("is_bold(3)", "table"),
        ("spread(t[Ours, Noisy]) = 1", "±"),
        ("maen(1, 2) = 1", "did you mean 'mean'"),
        ("change(1) = 1", "old, new"),
        ("(1 + 2 = 3", "missing"),
        ("__import__('os') = 1", "not expected"),
        ("(" * 299, "nested too deeply|ends too early"),
        ("1 + " * 400 + "1 = 2", "too long"),
    ],
)
def test_a_faulty_check_says_why(check, cause):
    with pytest.raises(ExpressionError, match=cause):
        findings(check, t=TABLE)


WORDS = [
    *["t[*, *]", "t[*, Gap]", "t[Tiny, Clean]", "u[*, *]", "t[Ours, Clean .. Gap]", "t[", "]", "0", "1.5", "1e-999"],
    *["(", "(", ")", ")", ", ", "+", "-", "*", "/", "=", "<", "≥", "mean(", "change(", "abs(", "percent_of(", "exact("],
]


@settings(seeded, max_examples=300)
@given(st.lists(st.sampled_from(WORDS), max_size=9))
def test_any_text_is_checked_or_refused(words):
    try:
        assert findings(" ".join(words), t=TABLE.replace("<0.1", "-"), u=OTHER)
    except ExpressionError as error:
        assert error.cause


def marks(rows, rule="highest in column", reverse=(), skip=()):
    return [
        (check.outcome[0], check.doubt) for check in bold_marks(read_table("t", rows), rule, reverse=reverse, skip=skip)
    ]


def test_which_way_is_best():
    rows = "m|Acc|Err ↓|Time\na|**2**|**1**|**1**\nb|1|2|2"
    assert marks(rows) == [("c", ""), ("c", ""), ("i", "")]
    assert marks(rows, reverse=["Time"]) == [("c", "")] * 3
    assert marks(rows, "lowest in column", skip=["Acc"]) == [("c", "")] * 2


def test_blocks_are_ranked_apart_only_if_each_has_a_bold_cell():
    rows = "m|x\nSmall|\na|**2**\nb|1\nLarge|\na|**4**\nb|3"
    assert marks(rows) == [("c", "")] * 2
    assert marks(rows.replace("**4**", "4")) == [("i", "")]


def test_ties_and_near_ties_and_no_mark():
    assert marks("m|x|y|z\na|**2**|**2.0 ± 0.2**|1\nb|**2**|**2.1 ± 0.1**|2") == [
        ("c", ""),
        ("i", "reading"),
        ("u", ""),
    ]
