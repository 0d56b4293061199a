"""Means that are no polynomials: a certified integral, a certified divergence, or no answer."""

import random
from fractions import Fraction

import pytest
from building import claim, point
from flint import acb, arb

from matchproof.numerics.exact import integrand
from matchproof.numerics.exact.evaluator import Evaluator
from matchproof.numerics.exact.field import Undecided, filled
from matchproof.numerics.exact.integrand import Integrand, Integrands
from matchproof.numerics.exact.point import Status, exactly, judge
from matchproof.numerics.exact.rational import RationalField, precise
from matchproof.numerics.exact.scope import Meter

RANDOM = {
    "z": "normal(0, 1)", "y": "normal(0, 1)", "x": "normal(3, 4)", "c": "normal(2, 0)", "w": "normal(v, outer(v, v))",
    "n": "normal(0, eye(2) + outer(v, v))", "U": "haar(3, 1)",
}  # fmt: skip
ROOT = (2 * arb.pi()).sqrt()


def at_a_point(show):
    parsed = claim(show, {"v": "vector(2)"}, random=RANDOM)
    return parsed, point(parsed, v=[3, 4])


@pytest.mark.parametrize(
    ("body", "value"),
    [
        ("abs(z)", 2 / ROOT),
        ("max(z, 0)^3", 2 / ROOT),
        ("min(z, 1)", -(-arb(0.5)).exp() / ROOT + (1 / arb(2).sqrt()).erfc() / 2),
        ("exp(x)", arb(5).exp()),
        ("exp(20*z)", arb(200).exp()),
        ("2^z", (arb(2).log() ** 2 / 2).exp()),
        ("exp(z^2/4)", arb(2).sqrt()),
        ("exp(-(x - 3)^2)", arb(1) / 3),
        ("exp(-1000000*z^2)", 1 / arb(2000001).sqrt()),
        ("1/(1 + exp(-z))", arb(0.5)),
        ("1/(1 + z^2)", arb(0.5).exp() * ROOT / 2 * (1 / arb(2).sqrt()).erfc()),
        ("log(1 + exp(x)) - log(1 + exp(-x))", arb(3)),
        ("abs(z)^(1/2)", arb(2).root(4) * arb(0.75).gamma() / arb.pi().sqrt()),
        ("norm(w - v)", 10 / ROOT),
        ("abs(n[0])", 2 * arb(10).sqrt() / ROOT),
        ("abs(z - E(abs(c)) + 2)", 2 / ROOT),
        # Functions of one linear form, times a polynomial, and sums of those. Here v·n has the variance 650.
        ("max(z, y)", 1 / arb.pi().sqrt()),
        ("relu(dot(v, n))", arb(650).sqrt() / ROOT),
        ("relu(dot(v, n))*n[1]", arb(52)),
        ("exp(z - x/2)*y^2*x", (-arb(0.5)).exp()),
        ("softmax(block([[z], [y]]))[1]", arb(0.5)),
        ("logsumexp(block([[z], [x]])) - logsumexp(block([[-z], [-x]]))", arb(3)),
        ("norm(n, 1)/2", (arb(10).sqrt() + arb(17).sqrt()) / ROOT),
    ],
)
def test_an_integral_holds_the_true_value_and_little_else(body, value):
    parsed, where = at_a_point(f"E({body}) == 0")
    found = exactly(where, Meter(), lambda at: at.value(parsed.show.args[0])[0, 0])
    assert found.overlaps(value)
    assert found.rad() < 1e-9 * value.abs_upper()


@pytest.mark.parametrize(
    "body",
    ["exp(z^2)", "exp(z^2/2)", "exp(z^2/2)/(1 + abs(z))", "exp(z^3)", "exp(exp(z))", "1/z", "1/z^2", "1/abs(x - 1/7)",
     "exp(x)/(x - 100)", "z/y", "z*exp(y^2)", "n[1]/y", "log(x)", "sqrt(z + 50)", "log(z^2 - 2)", "1/(c - 2)",
     "1/max(z, 0)", "exp(1/z)"],
)  # fmt: skip
def test_a_mean_that_does_not_exist_is_undefined(body):
    assert judge(*at_a_point(f"E({body}) <= 1000000")).status is Status.UNDEFINED


@pytest.mark.parametrize(
    "body",
    # The first five exist and the others do not.
    ["z/z", "log(abs(z))", "1/sqrt(abs(z))", "exp(z^2/2)/(1 + z^2)", "1/norm(n)", "1/(z^2 - 2)", "1/(z - y)",
     "exp(z*y)", "1/norm(n)^2", "1/U[0]"],
)  # fmt: skip
def test_a_mean_that_may_not_exist_is_unsettled(body):
    found = judge(*at_a_point(f"E({body}) <= 1000000"))
    assert (found.status, found.is_unsettled) == (Status.UNDECIDED, True)


@pytest.mark.parametrize(
    "body", ["max(z, y, 0)", "norm(n)", "log(exp(z) + exp(x))", "abs(U[0])", "exp(abs(z*y)^(1/2))"]
)
def test_a_mean_that_exists_in_several_dimensions_is_left_to_monte_carlo(body):
    found = judge(*at_a_point(f"E({body}) <= 1000000"))
    assert (found.status, found.is_unsettled) == (Status.UNDECIDED, False)


def _function(rng, depth):
    if depth == 0:
        return rng.choice(["z", "z", "z", "2", "-1/3", "(z - 1)", "(1 + z^2)"])
    forms = ["({} + {})", "({} - {})", "({}*{})", "({}/{})", "({})^2", "sqrt({})", "({})^(5/2)", "log({})", "exp({})"]
    forms += ["abs({})", "max({}, {})", "min({}, {})", "-({})", "({})^({})"]
    return rng.choice(forms).format(_function(rng, depth - 1), _function(rng, rng.randrange(depth)))


def test_a_function_is_defined_and_within_its_envelopes_everywhere():
    rng, tested = random.Random(0), 0
    for _ in range(600):
        text = _function(rng, rng.choice([2, 3, 4]))
        parsed = claim(f"{text} + z == 0", {"z": "real"})
        node = parsed.show.args[0].args[0]
        with precise():
            try:
                values = {"z": filled(1, 1, Integrand.variable())}
                f = Integrand.of(Evaluator(Integrands(RationalField()), {}, values, Meter()).value(node)[0, 0])
            except Undecided:
                continue
            except Exception as error:
                # A constant part has no value, so that there is none anywhere.
                assert judge(parsed, point(parsed, z=1)).status is Status.UNDEFINED, (text, error)
                continue
            tested += 1
            for z in (0, 1, -1, 2, -3, 7, -20):
                value = exactly(
                    point(parsed, z=Fraction(z)), Meter(), lambda at, n=node: integrand.ball(at.value(n)[0, 0])
                )
                assert not (value > f.above.at(abs(z)) or -value > f.below.at(abs(z))), (text, z)
                assert f.inverse is None or not abs(value) * f.inverse.at(abs(z)) < 1, (text, z)
                assert integrand.value(integrand.in_order(f), acb(z), False).real.overlaps(value), (text, z)
    assert tested >= 250


@pytest.mark.parametrize("body", ["exp((z + y)^2/2)", "exp(z^2) + abs(y)", "1/(z + y) + abs(x)", "log(z + y)*x"])
def test_one_linear_form_or_one_term_gives_no_value_to_a_mean_that_has_none(body):
    assert judge(*at_a_point(f"E({body}) <= 1000000")).status in (Status.UNDEFINED, Status.UNDECIDED)


def test_an_integral_may_be_the_coefficient_of_a_quantified_variable():
    assert judge(*at_a_point("forall(v, E(v[0]^2*exp(z)) >= 1.6*v[0]^2)")).status is Status.HOLDS
    assert judge(*at_a_point("forall(v, E(v[0]^2*exp(z)) >= 1.7*v[0]^2)")).status is Status.FAILS
