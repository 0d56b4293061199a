"""The prover on rates for all T, and what it reads off the steps of a method."""

import json

import pytest
from building import claim
from places import CLAIMS, ROOT

from matchproof.theory.kernel.certificate import replay
from matchproof.theory.language.claim import parse_claim
from matchproof.theory.language.files import load
from matchproof.theory.search.analysis.proof import AnalysisProof
from matchproof.theory.search.analysis.rates import quotients
from matchproof.theory.search.analysis.rates.iteration import Iteration
from matchproof.theory.search.analysis.sequences.invariants import horizons
from matchproof.theory.search.failure import NoProof
from matchproof.theory.search.proof import FUEL, prove

EVERY, PROBLEMS = load(CLAIMS / "potentials.toml", parse_claim)
LET = {"f": "function(d)", "P": "function(d, d)", "z": "vector(d)", "u": "vector(d)"}
LET |= dict.fromkeys("xg", "sequence(vector(d))") | dict.fromkeys(["eta", "G"], "positive")


def expected_to_be(verdict):
    return pytest.mark.parametrize("each", [c for c in EVERY if c.table["expect"] == verdict], ids=lambda c: c.id)


def test_every_claim_for_all_steps_was_read():
    assert EVERY
    assert not PROBLEMS


@expected_to_be("proved")
def test_a_true_rate_is_proved(each):
    assert not replay(each, json.loads(json.dumps(prove(each)))).absurd


@expected_to_be("refuted")
def test_a_false_rate_has_no_proof(each):
    with pytest.raises(NoProof):
        prove(each, fuel=8_000)


@pytest.mark.parametrize(
    "step",
    [
        "x[t+1] == x[t] - eta*g[t]",
        "(x[t] - x[t+1])/eta == g[t]",
        "x[t+1] == P(x[t] - eta*g[t])",
        "norm(x[t+1] - z) <= norm(x[t] - eta*g[t] - z)",
        "forall(u, dot(x[t] - eta*g[t] - x[t+1], u - x[t+1]) <= 0)",
        "subgradient((x[t] - x[t+1])/eta, f, x[t+1])",
    ],
)
def test_each_wording_of_a_step_gives_the_same_method(step):
    stated = claim("f(x[T]) <= f(z)", LET, assume=[f"forall(t, T, {step})", "forall(t, T, norm(g[t]) <= G)"])
    proof = AnalysisProof(stated, FUEL)
    goal, values = proof.meaning(stated.show), proof.meaning.values
    method = Iteration(proof.context, goal, horizons(goal)[0])
    assert (method.step_size, method.comparator) == (values["eta"], values["z"])
    assert method.gradient_bound == values["G"] ** 2


@pytest.mark.parametrize(
    ("long", "short"),
    [("eta*G/eta", "G"), ("G/sqrt(G)", "sqrt(G)"), ("(G^2 - 1)/(G + 1)", "G - 1"), ("1/(1/G + 1)*(G + 1)", "G")],
)
def test_a_coefficient_is_brought_to_lowest_terms(long, short):
    stated = claim(f"{long} >= 0 and {short} >= 0", LET)
    first, second = (p.args[0] for p in AnalysisProof(stated, FUEL).meaning(stated.show).args)
    assert quotients.lowest(first) == second


@pytest.mark.slow
def test_the_manual_shows_the_verdicts_of_the_example_rates(command):
    done = command("check", ROOT / "examples" / "rates.toml")
    assert done.returncode == 0, done.stdout + done.stderr
    shown = (ROOT / "docs" / "rates.md").read_text(encoding="utf-8").splitlines()
    verdicts = [line for line in done.stdout.splitlines() if line.startswith(("proved", "refuted"))]
    assert len(verdicts) == 5
    assert set(verdicts) <= set(shown)
