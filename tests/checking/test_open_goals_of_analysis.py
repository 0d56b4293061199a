"""The goal that stays open in a claim about functions, sequences or laws, in the claim's own words."""

import pytest
from building import claim

from matchproof.checking.goals.obstacle import explained
from matchproof.checking.verdict import Evidence, Result
from matchproof.reports import terminal
from matchproof.theory.search.failure import NoProof
from matchproof.theory.search.proof import prove

LET = {"f": "function(d)", "x": "sequence(vector(d))", "u": "vector(d)", "v": "vector(T)", "c": "real"}
RANDOM = {"X": "law(real)", "z": "normal(0, 1)", "B": "bernoulli(c)"}
STEPS = "forall(t, T, x[t+1] == x[t] - grad(f, x[t]))"


@pytest.mark.parametrize(
    ("show", "assume", "line"),
    [
        ("grad(f, u) == u", [], "differentiable(f)  (a side condition of the statement)"),
        ("x[T] == u", [STEPS], "differentiable(f)  (a side condition of assumption 1)"),
        ("smooth(f, c)", [], "c >= 0  (a side condition of the statement)"),
        (
            "sum(v[t+1], t, T) == 0",
            [],
            "forall(t, T, t + 1 < T)  (a side condition of the statement: a position is in range)",
        ),
        ("E(log(X)) <= 0", [], "prob(X > 0) == 1  (a side condition of the statement)"),
        ("E(B) == c", ["c >= 0"], "c <= 1  (a side condition of the statement)"),
        ("1 + E(exp(z^2)) > 0", [], "that E(exp(z^2)) exists  (a mean of the statement)"),
        ("sum(E(exp(t*z^2)), t, T) > 0", [], "that sum(E(exp(t*z^2)), t, T) is defined  (a term of the statement)"),
        ("Var(X) >= 0 and prob(X >= c) <= E(X)", [], "prob(X >= c) <= E(X)  (part 2 of 2)"),
        ("c**T == c**T and convex(f)", [], "convex(f)  (part 2 of 2)"),
    ],
)
def test_the_open_goal_is_named(show, assume, line):
    parsed = claim(show, LET, random=RANDOM, assume=assume)
    with pytest.raises(NoProof) as raised:
        prove(parsed, fuel=1_000)
    why, goals = explained(parsed, raised.value)
    said = terminal.of_claim(Result(parsed, "supported", "", Evidence(no_proof=why, goals=goals), 0.0))
    assert f"  could not show {line}" in said.splitlines()
