"""Losses that use functions and the operators on spectra and blocks: a true claim, or a refusal with its cause."""

import pytest
from building import searched

from matchproof.theory.derivation.loss import derive, parse_loss
from matchproof.theory.language.claim import parse_claim
from matchproof.theory.language.spelling import ExpressionError

LET = {"w": "vector(d)", "y": "vector(d)", "A": "psd(d)"}
DEFINE = {"r": "A @ w - y", "f(w)": "norm(r)^2", "g(y)": "dot(w, y)"}


def derived(loss):
    table = {"let": LET, "define": DEFINE, "random": {"z": "normal(0, A)"}, "minimise": "w"}
    return list(derive(parse_loss("m", table | {"loss": f"norm(w)^2 + {loss}"})))


@pytest.mark.parametrize(
    "loss",
    ["f(w) + f(w - y)", "norm(w - ones(d))^2", "(pi + max(y))*dot(y, sqrtm(A) @ w)",
     "norm(block([[A], [eye(d)]]) @ w - vstack(y, y))^2"],
)  # fmt: skip
def test_the_derived_minimiser_is_one(loss):
    (found,) = derived(loss)
    findings = searched(parse_claim(found.id, found.table), 4_000)
    assert findings.admissible_count >= 3
    assert (findings.false_at, findings.undefined_at) == (None, None)


@pytest.mark.parametrize(
    ("loss", "cause"),
    [
        ("g(y)", r"g uses the unknown w, which is not one of its parameters; define g\(y, w\)"),
        ("norm(w, 1)", "w stands inside a sum over entries"),
        ("norm(kron(w, y))^2", "w stands inside kron"),
        ("E(norm(kron(z, z))^2)*dot(w, y)", "a mean through kron.*declare that part as a variable"),
    ],
)
def test_a_refusal_names_what_stands_in_the_way(loss, cause):
    with pytest.raises(ExpressionError, match=cause):
        derived(loss)
