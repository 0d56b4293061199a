"""The benchmark is well formed, and each baseline answers as its method should."""

import subprocess
import sys
from importlib import import_module

import pytest
from building import claim
from places import ROOT

from matchproof.theory.language.claim import parse_claim
from matchproof.theory.language.files import load

BENCHMARKS = ROOT / "benchmarks"

SQUARES = {"A": "matrix(n, n)", "B": "matrix(n, n)"}
FRAME = {"U": "orthonormal(d, r)", "x": "vector(d)"}
PROBE = {"z": "normal(zeros(n), eye(n))"}
CLAIMS = {
    "identity": claim("trace(A @ B) == trace(B @ A)", SQUARES),
    "isometry": claim("norm(U @ U.T @ x)^2 == norm(U.T @ x)^2", FRAME),
    "scalar": claim("x^2 + y^2 >= 2*x*y", {"x": "real", "y": "real"}),
    "negative": claim("x^2 + 1 < 0", {"x": "real"}),
    "commuting": claim("A @ B == B @ A", SQUARES),
    "singular": claim("det(A) != 0", {"A": "psd(n)"}),
    "equation": claim("x == 2", {"x": "real"}, assume="x^2 == 2"),
    "logarithm": claim("log(x) <= x", {"x": "positive"}),
    "mean": claim("E(dot(z, z)^2) == n^2 + 2*n", random=PROBE),
    "wrong-mean": claim("E(dot(z, z)^2) == n^2", random=PROBE),
    "limit": claim("limit(inv(eye(n) + t*A), t, oo) == 0", {"A": "pd(n)", "t": "positive"}),
    "wrong-slope": claim("diff(x^3, x) == 2*x^2", {"x": "positive"}),
    "gibbs": claim("kl(p, q) >= 0", {"p": "simplex(n)", "q": "simplex(n)"}, assume="min(q) > 0"),
    "chain": claim("sum(P @ p) == 1", {"P": "stochastic(n, n)", "p": "simplex(n)"}),
    "gradient": claim("grad(f, x) == 2*x", {"x": "vector(m + n)"}, define={"f(x)": "dot(x, x)"}),
}
ANSWERS = {
    "SymPy": {
        "ESTABLISHED": ["identity", "isometry", "scalar"],
        "REJECTED": ["negative", "wrong-slope"],
        "NONE": ["commuting", "singular", "mean", "gibbs", "gradient"],
    },
    "z3": {
        "ESTABLISHED": ["scalar"],
        "PASSED": ["identity", "gradient"],
        "REJECTED": ["commuting", "singular", "equation", "chain"],
        "NONE": ["logarithm", "gibbs"],
    },
    "NumPy": {
        "PASSED": ["isometry", "singular", "mean", "limit", "gibbs", "gradient"],
        "REJECTED": ["commuting", "wrong-mean", "wrong-slope", "chain"],
        "NONE": ["equation"],
    },
}


@pytest.fixture(scope="module")
def claims():
    loaded = [load(path, parse_claim) for path in sorted((BENCHMARKS / "claims").glob("*.toml"))]
    assert [str(problem) for _, problems in loaded for problem in problems] == []
    return [found for in_file, _ in loaded for found in in_file]


def test_there_are_enough_distinct_claims(claims):
    assert len({found.id for found in claims}) == len(claims) >= 150


def test_about_a_third_are_false(claims):
    labels = [found.table["expect"] for found in claims]
    assert set(labels) == {"holds", "refuted"}
    assert 0.3 <= labels.count("refuted") / len(labels) <= 0.37


def test_no_claim_has_hints(claims):
    assert [found.id for found in claims if found.steps or found.given] == []


@pytest.mark.parametrize("path", sorted((BENCHMARKS / "claims").glob("*.toml")), ids=lambda path: path.stem)
@pytest.mark.slow
def test_every_true_claim_is_proved_and_every_false_one_refuted(command, unhurried, path):
    found = command("check", path, *unhurried).document["claims"]
    right = {"holds": "proved", "refuted": "refuted"}
    assert {entry["id"]: entry["verdict"] for entry in found} == {e["id"]: right[e["expect"]] for e in found}


@pytest.mark.parametrize(
    ("method", "name", "expected"),
    [(method, name, kind) for method, kinds in ANSWERS.items() for kind, names in kinds.items() for name in names],
)
def test_a_baseline_answers_as_its_method_should(monkeypatch, method, name, expected):
    monkeypatch.syspath_prepend(BENCHMARKS)
    baselines = import_module("baselines")
    answers = baselines.job(baselines.MODULES[method], name, CLAIMS[name].table)
    assert [baselines.Answer.NONE, *answers][-1].name == expected


def compare(path, text):
    path.write_text(text, encoding="utf-8")
    command = [sys.executable, BENCHMARKS / "compare.py", path, "--baselines", "NumPy", "--no-advice"]
    return subprocess.run(command, capture_output=True, encoding="utf-8")


@pytest.mark.slow
def test_the_comparison_counts_each_method_against_the_labels(tmp_path):
    text = """
        square = { let = { x = "real" }, show = "x^2 >= 0", expect = "holds" }
        strict = { let = { x = "real" }, show = "x^2 > 0", expect = "refuted" }
        mislabelled = { let = { x = "real" }, show = "x > 0", expect = "holds" }
    """
    lines = compare(tmp_path / "tiny.toml", text).stdout.splitlines()
    assert lines[0] == "| 2 true and 1 false claims | matchproof | NumPy |"
    counts = [tuple(int(cell) for cell in line.split("|")[2:4]) for line in lines[2:10]]
    assert counts == [(1, 0), (0, 1), (1, 1), (0, 0), (1, 0), (0, 1), (0, 0), (0, 0)]
    assert any(line.startswith("| tiny | 1 of 2 | 1 of 1 |") for line in lines)
    assert "True and not proved: `mislabelled` (refuted)." in lines
    assert any(line.startswith("| proof search |") for line in lines)


def test_the_comparison_refuses_a_claim_with_no_label(tmp_path):
    done = compare(tmp_path / "tiny.toml", '[bare]\nshow = "1 > 0"')
    assert (done.returncode, done.stdout) == (2, "")
    assert "[bare] needs expect" in done.stderr
