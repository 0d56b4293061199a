"""Counterexamples with eigenvalues, softmax and gradients: what is shown of them, and that they replay."""

import json

import pytest
from building import claim, searched

import matchproof
from matchproof.checking.replay.evidence import confirm
from matchproof.checking.witness import witness

VECTOR, LAWS = {"x": "vector(n)"}, {"p": "simplex(n)", "q": "simplex(n)"}


def replayed(show, let, path, **more):
    result = matchproof.check(show, let=let, advice=False, **more)
    (entry,) = json.loads(result.save(path / "report.json").read_text())["claims"]
    assert confirm(entry)[0] == "confirmed"
    return entry


@pytest.mark.slow
def test_a_soft_maximum_passes_the_maximum_by_five_from_149_entries(tmp_path):
    entry = replayed("logsumexp(x) <= max(x) + 5", VECTOR, tmp_path)
    assert entry["counterexample"] == {"n": 149, "x": {"shape": [149], "entries": ["0"]}}
    assert entry["values"] == {"left side": "≈5.00394630595", "right side": "5"}


def test_an_eigenvalue_is_shown_by_certified_digits(tmp_path):
    entry = replayed("lambda_max(block([[1, 1, 0], [1, 0, 1], [0, 1, 0]])) <= 1.8", {}, tmp_path)
    # It is 2 cos(π/7).
    assert entry["values"] == {"left side": "≈1.80193773580", "right side": "9/5"}


def test_pi_may_be_the_value_of_a_variable(tmp_path):
    entry = replayed("t < 3.14", {"t": "real"}, tmp_path, assume="t == pi")
    assert entry["counterexample"] == {"t": "pi"}


@pytest.mark.parametrize(
    ("show", "let", "define", "reason"),
    [
        ("entropy(x) >= 0", VECTOR, {}, "the argument of entropy is not in the simplex"),
        ("kl(p, 2*q) >= -1", LAWS, {}, "the second argument of kl is not in the simplex"),
        ("kl(p, q) >= 0", LAWS, {}, "where q is not positive and p is not 0"),
        ("f(-A) <= 0", {"A": "psd(n)"}, {"f(A)": "trace(A)"}, "the argument A of f is not positive semidefinite"),
        ("norm(grad(f, x)) <= 1", VECTOR, {"f(x)": "max(x)"}, "a derivative at a kink"),
    ],
)
def test_an_undefined_point_names_its_cause(show, let, define, reason):
    parsed = claim(show, let, define=define)
    assert reason in witness(parsed, searched(parsed, 3_000).undefined_at).reason
