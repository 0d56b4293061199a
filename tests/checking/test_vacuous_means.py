"""A claim speaks only of points at which its means exist, so a proof counts only beside such a point."""

from building import claim, is_provable, searched

from matchproof.numerics.exact.point import Status, outcome
from matchproof.numerics.exact.scope import Meter

LET, RANDOM = {"f": "function(1)"}, {"x": "normal(0, 1)", "y": "normal(0, 1)"}
CAUCHY = claim("E(2*(f(0) + x/y)) == 2*E(f(0) + x/y)", LET, random=RANDOM)
GAUSSIAN = claim("E(2*(f(0) + x*y)) == 2*E(f(0) + x*y)", LET, random=RANDOM)


def test_linearity_on_a_cauchy_mean_is_about_no_point():
    assert is_provable(CAUCHY)
    assert not searched(CAUCHY, 3_000).admissible


def test_a_stored_point_must_have_the_means_of_the_statement():
    point = searched(GAUSSIAN, 3_000).admissible[0]
    found = [outcome(each.conditions, each.show, point, Meter(), means_only=True) for each in (GAUSSIAN, CAUCHY)]
    assert [each.status is Status.HOLDS for each in found] == [True, False]
