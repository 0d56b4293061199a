"""A tree that is printed in the claim language reads back with the same meaning."""

import pytest
from building import claim

from matchproof.theory.kernel.meaning import Meaning
from matchproof.theory.language.printer import Printer, read_in

LET = {"A": "psd(n)", "B": "matrix(n, m)", "u": "vector(n)", "p": "simplex(n)", "x": "real", "y": "real"}


@pytest.mark.parametrize(
    "show",
    [
        "x - (y - x) == -(x*y)/(x/y) + (-x)^2*0.25",
        "(x^2)^3 < x^(y + 1) <= 2^(-1)",
        "(A^2).T @ (A @ u) == x*A @ u",
        "not (x > 0 or y > 0) and (x == 1 or y != 1)",
        "iff(is_psd(A - eye(n)), implies(u != 0, lambda_min(A) >= 1))",
        "forall(i, n, exists(j, m, B[i, j] == norm(B[i], oo) + dot(unit(i), u)))",
        "forall(x, sum(u[i]*x, i, n) <= prod(p[i], i, n) + max(stack(u[j], j, n)))",
        "det(block([[A, B], [0, eye(m)]])) == trace(ones(m + n, m + n)) + norm(u, 1)",
        "kl(p, softmax(u)) >= entropy(p) - min(log(p)) + pi",
        "limit(1/x, x, oo) == diff(x^2, x) + E(z^2)",
        "grad(f, u) == hessian(f, 2*u) @ u*f(u) + w",
    ],
)
def test_a_statement_is_printed_as_it_was_typed(show):
    define = {"f(u)": "dot(u, A @ u)", "w": "A @ A @ A @ u"}
    parsed = claim(show, LET, define=define, random={"z": "normal(0, 1)"})
    assert Printer.of(parsed).text(parsed.show) == show


def test_a_call_that_the_user_hides_is_printed_in_another_case():
    parsed = claim("DET(A) == det(x)", LET, define={"det(x)": "2*x"})
    text, meaning = Printer.of(parsed).text(parsed.show), Meaning.of(parsed.variables)
    assert text == "Det(A) == det(x)"
    assert meaning(read_in(parsed, text)) is meaning(parsed.show)
