"""Steps that need a change of variables, a chain of assumptions or an estimate of norms, and their false neighbours."""

import json

import pytest
from building import claim
from places import CLAIMS

from matchproof.numerics.search.counterexamples import CounterexampleSearch
from matchproof.theory.kernel.certificate import replay
from matchproof.theory.language.claim import parse_claim
from matchproof.theory.language.files import load
from matchproof.theory.search.failure import NoProof
from matchproof.theory.search.proof import FUEL, prove
from matchproof.theory.search.prover import Prover

STEPS, PROBLEMS = load(CLAIMS / "wording.toml", parse_claim)
TRUE, FALSE = ([step for step in STEPS if step.table["expect"] == label] for label in ("proved", "refuted"))
SLOW = {"nesterov-strong", "local-drift", "group-threshold"}


def test_every_claim_was_read():
    assert not PROBLEMS
    assert len(TRUE) + len(FALSE) == len(STEPS) > 40


@pytest.mark.parametrize("step", [pytest.param(s, id=s.id, marks=[pytest.mark.slow] * (s.id in SLOW)) for s in TRUE])
def test_a_true_step_is_proved(step):
    assert not replay(step, json.loads(json.dumps(prove(step)))).absurd


@pytest.mark.parametrize("step", FALSE, ids=lambda step: step.id)
def test_a_false_neighbour_is_refuted_and_has_no_proof(step, monkeypatch):
    search = CounterexampleSearch(step, 0)
    search.run(50_000)
    assert search.findings.false_at
    # Samples would stop the search before any tactic had seen the goal.
    monkeypatch.setattr(Prover, "fails_on_samples", lambda *_: False)
    with pytest.raises(NoProof):
        prove(step, fuel=FUEL // 10)


@pytest.mark.parametrize("names", ["abc", "cba", "bca"])
def test_the_names_of_the_vectors_do_not_matter(names):
    x, y, z = names
    step = claim(
        f"norm({x} + 2*{y}) <= 3",
        dict.fromkeys(names, "vector(d)"),
        assume=[f"{y} == {z} - {x}", f"norm({x}) <= 1", f"norm({z}) <= 1"],
    )
    assert not replay(step, prove(step)).absurd
