"""The reach of the proof search, and its solvers."""

import json
from fractions import Fraction

import pytest
from building import claim, is_provable
from places import CLAIMS

from matchproof.theory.kernel.certificate import replay
from matchproof.theory.kernel.meaning import Meaning
from matchproof.theory.kernel.terms import Refusal
from matchproof.theory.language.claim import parse_claim
from matchproof.theory.language.files import load
from matchproof.theory.search.failure import NoProof
from matchproof.theory.search.fuel import Fuel
from matchproof.theory.search.positivity import orthant, semidefinite
from matchproof.theory.search.proof import prove, prove_absurd
from matchproof.theory.search.samples import Samples

PROVABLE, PROBLEMS = load(CLAIMS / "provable.toml", parse_claim)


def test_every_claim_was_read():
    assert not PROBLEMS
    assert len(PROVABLE) > 100


@pytest.mark.parametrize("true", PROVABLE, ids=lambda true: true.id)
def test_a_true_claim_is_proved_and_needs_its_last_step(true):
    certificate = json.loads(json.dumps(prove(true)))
    assert not replay(true, certificate).given
    with pytest.raises(Refusal):
        replay(true, certificate | {"nodes": certificate["nodes"][:-1]})


@pytest.mark.parametrize(
    "assume",
    [
        ["x^2 + x + 1 <= 0"],
        ["x^2 + y^2 <= 1", "x*y >= 1"],
        ["exp(x) < 1 + x"],
        ["dot(u, v)^2 > dot(u, u)*dot(v, v)"],
        ["is_psd(eye(d) - A)", "trace(A) > d"],
        ["A @ u == 0", "u != 0"],
    ],
)
def test_contradictory_assumptions_are_exposed(assume):
    parsed = claim(
        "x == y", {"x": "real", "y": "real", "u": "vector(d)", "v": "vector(d)", "A": "pd(d)"}, assume=assume
    )
    assert replay(parsed, prove_absurd(parsed)).absurd


def test_less_fuel_proves_less():
    hard = next(true for true in PROVABLE if true.id == "kalman-update-is-concave")
    assert is_provable(hard)
    with pytest.raises(NoProof, match="could not prove") as starved:
        prove(hard, fuel=100)
    with pytest.raises(NoProof) as hopeless:
        prove(claim("x > 0", {"x": "real"}))
    assert (starved.value.out_of_fuel, hopeless.value.out_of_fuel) == (True, False)


def expanded(squares):
    terms = {}
    for weight, outside, half in squares:
        assert weight > 0
        for a, x in (half or {(0, 0): 1}).items():
            for b, y in (half or {(0, 0): 1}).items():
                powers = tuple(map(sum, zip(outside, a, b, strict=True)))
                terms[powers] = terms.get(powers, 0) + weight * x * y
    return {powers: c for powers, c in terms.items() if c}


@pytest.mark.parametrize(
    "terms",
    [
        # Interior; tight at (1, 1) and (−1, −1); tight along the line 7x = 3y.
        {(2, 0): 1, (1, 1): 1, (0, 2): 1},
        {(4, 0): 1, (0, 4): 1, (1, 1): -4, (0, 0): 2},
        {(2, 0): 49, (1, 1): -42, (0, 2): 9},
    ],
)
def test_squares_add_up_exactly(terms):
    terms = {powers: Fraction(c) for powers, c in terms.items()}
    assert expanded(orthant.squares(terms, [False, False], None, Fuel(10**6))) == terms


@pytest.mark.parametrize(
    ("terms", "strict"),
    [
        # Motzkin's polynomial, a form that is negative by less than the solver's tolerance, and a square as "> 0".
        ({(4, 2): 1, (2, 4): 1, (2, 2): -3, (0, 0): 1}, None),
        ({(2, 0): 1, (1, 1): -2 - Fraction(1, 10**14), (0, 2): 1}, None),
        ({(2, 0): 1, (1, 0): -2, (0, 0): 1}, [(0, 0)]),
    ],
)
def test_what_is_no_sum_of_squares_gets_none(terms, strict):
    terms = {powers: Fraction(c) for powers, c in terms.items()}
    assert not orthant.squares(terms, [False, False], strict, Fuel(10**6))


def test_numbers_beyond_floats_lose_the_proof_quietly():
    block = {(0, 0): {"a": Fraction(1)}, (0, 1): {"b": Fraction(2)}, (1, 1): {"c": Fraction(1)}}
    assert (
        semidefinite.solve({"a": Fraction(10**400), "b": Fraction(1), "c": Fraction(1)}, [block], Fuel(10**6)) is None
    )


@pytest.mark.parametrize(
    ("show", "is_false"),
    [
        ("is_psd(A @ B)", True),
        ("trace(B) <= trace(A)", True),
        ("x <= 5.5", True),
        ("is_psd(inv(A) - inv(B))", False),
        ("A @ inv(A) == eye(d)", False),
        ("pinv(A - A @ inv(B) @ B) == 0", False),
        ("sqrt((x - 5)^2) == x - 5", False),
    ],
)
def test_samples_refute_what_is_false_and_are_not_misled_by_rounding(show, is_false):
    parsed = claim(show, {"A": "pd(d)", "B": "pd(d)", "x": "real"}, assume=["is_psd(B - A)", "5 < x < 6"])
    meaning = Meaning.of(parsed.variables)
    variables = [value.atoms[0] for value in meaning.values.values()]
    samples = Samples(variables, [meaning(condition) for condition in parsed.conditions])
    assert samples.refute(meaning(parsed.show)) == is_false


def test_a_zero_that_is_assumed_positive_is_never_divided_by():
    parsed = claim("x == 0", {"x": "real"}, assume="0*(-1 - x) > 0")
    assert replay(parsed, prove_absurd(parsed)).absurd
    assert is_provable(parsed)
