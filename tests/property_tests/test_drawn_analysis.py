"""Hypothesis draws functions, sequences and laws."""

import numpy as np
import pytest
from building import claim
from hypothesis import find, given, settings

import matchproof
from matchproof import strategies
from matchproof.errors import InputError
from matchproof.property_tests import runner

DESCENT = strategies.points(
    let={"f": "function(d)", "x": "sequence(vector(d))", "L": "positive"},
    assume=["convex(f)", "smooth(f, L)", "forall(t, T, x[t+1] == x[t] - grad(f, x[t])/L)"],
    extreme=False,
)
STANDARD = strategies.points(random={"X": "law(vector(2))"}, assume=["E(X) == 0", "Cov(X) == eye(2)"], extreme=False)


@settings(max_examples=15)
@given(DESCENT)
def test_a_sequence_follows_the_function(values):
    f, x = values["f"], values["x"]
    assert x[1:] == pytest.approx(x[:-1] - f.gradient(x[:-1]) / values["L"], abs=1e-9)
    assert (np.diff(f(x)) <= 1e-9).all()
    assert f.formula in repr(f)
    with pytest.raises(InputError, match="f takes vectors of size"):
        f(np.zeros(9))


@settings(max_examples=15)
@given(STANDARD)
def test_a_law_has_its_moments(values):
    law = values["X"]
    assert law.weights @ law.atoms == pytest.approx(0, abs=1e-9)
    assert law.atoms.T * law.weights @ law.atoms == pytest.approx(np.eye(2))
    assert law.sample(5, 0).shape == (5, 2)


def test_a_function_of_a_scalar_takes_scalars():
    f = find(strategies.points(let={"f": "function(1)"}), lambda values: values["f"](1.0) != 0)["f"]
    assert f(np.zeros(3)).shape == f.gradient(np.zeros(3)).shape == (3,)


def test_the_property_run_reaches_skewed_laws_and_kinks():
    jensen = claim(
        "f(E(X)) <= E(f(X))", {"f": "function(1)"}, random={"X": "law(real)"}, assume=["convex(f)", "Var(X) == 1"]
    )
    found, faults = runner.run(jensen, 0)
    assert found.admissible > found.cases / 2
    assert {"skewed", "kinked"} <= found.reached.keys()
    assert faults == []


def test_a_formula_to_match_takes_no_function():
    with pytest.raises(InputError, match="f is a function"):
        matchproof.assert_matches(lambda f, x: x, "f(x)", let={"f": "function(1)", "x": "real"})
