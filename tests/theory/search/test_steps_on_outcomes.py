"""Steps about what is almost sure, and lemmas that are applied at random values."""

import pytest
from building import claim, is_provable

from matchproof.theory.kernel.certificate import replay
from matchproof.theory.kernel.rules import Established
from matchproof.theory.search.failure import NoProof
from matchproof.theory.search.proof import prove

CHAIN = {"phi": "function(d, m)", "h": "function(m)", "z": "vector(d)", "u": "vector(d)"}
TRUE = {
    "a square as written": claim(
        "E(norm(J @ u)**2) <= E(norm(J)**2)",
        {"u": "vector(d)"},
        random={"J": "law(matrix(m, d))"},
        assume="norm(u) == 1",
        steps=["prob(norm(J - J @ u @ u.T)**2 >= 0) == 1"],
    ),
    "the chain rule in a mean": claim(
        "E(dot(grad(f, x), u)) == E(dot(grad(h, phi(x)), jacobian(phi, x) @ u))",
        CHAIN,
        random={"x": "law(vector(d))"},
        define={"f(z)": "h(phi(z))"},
        assume=["differentiable(phi)", "differentiable(h)"],
    ),
    "independent matrices in a trace": claim(
        "E(norm(A @ B.T)**2) == trace(E(A.T @ A) @ E(B.T @ B))",
        random={"A": "law(matrix(m, d))", "B": "law(matrix(m, d))"},
    ),
    "equal parameters": claim(
        "implies(a == b, E(f(x + a)) == E(f(x + b)))",
        {"f": "function(d)", "a": "vector(d)", "b": "vector(d)"},
        random={"x": "law(vector(d))"},
    ),
}


@pytest.mark.parametrize("name", TRUE)
def test_it_is_proved(name):
    assert is_provable(TRUE[name])


def test_a_lemma_about_matrices_is_applied_at_each_outcome():
    point = claim(
        "K**2*indicator(opnorm(B) > K) <= norm(B)**2",
        {"B": "matrix(m, n)", "K": "positive"},
        steps=["opnorm(B) <= norm(B)"],
    )
    tail = claim(
        "K**2*prob(opnorm(Y) > K) <= E(norm(Y)**2)",
        {"K": "positive"},
        random={"Y": "law(matrix(d, d))"},
        steps=["prob(K**2*indicator(opnorm(Y) > K) <= norm(Y)**2) == 1"],
    )
    assert replay(point, certificate := prove(point))
    assert prove(tail, lemmas=[Established(point, certificate)])["steps"] == [0]


def test_what_is_sure_only_on_average_is_not_proved():
    with pytest.raises(NoProof):
        prove(claim("prob(x >= 0) == 1", random={"x": "law(real)"}, assume="E(x) >= 0"), fuel=4_000)
