"""Advice on model-written slips in claims about functions, sequences and laws."""

import json

import pytest
from building import claim

from matchproof.checking import advice, batch, workers
from matchproof.checking.advice import trials, triviality
from matchproof.checking.examination import FUELS, Examination
from matchproof.checking.replay.evidence import confirm
from matchproof.checking.verdict import Advice
from matchproof.reports import report_json
from matchproof.reports.record import Record
from matchproof.theory.search.failure import NoProof
from matchproof.theory.search.proof import prove

LET = {
    "f": "function(d)",
    "a": "sequence(real)",
    "w": "sequence(vector(d))",
    **dict.fromkeys(("x", "y"), "vector(d)"),
    **dict.fromkeys(("L", "eta", "rho", "eps"), "positive"),
    "s": "real",
}
X, SAMPLE = {"X": "law(real)"}, {"X": "law(real)", "Z": "iid(X, n)"}
SMOOTH, DECAY = "smooth(f, L)", "forall(t, T, a[t+1] <= rho*a[t])"
TOO_FLAT = "f(y) <= f(x) + dot(grad(f, x), y - x) + L*norm(y - x)^2/4"


def stated(show, assume, random=None):
    names = claim(show, LET, assume=assume, random=random or {}).whole.free
    return claim(show, {name: LET[name] for name in LET if name in names}, assume=assume, random=random or {})


def failing(parsed):
    examination = Examination(parsed, 0, thorough=False)
    updates = list(examination._search(30_000))
    assert examination.search.findings.false_at or examination.search.findings.undefined_at
    return examination, updates


@pytest.mark.parametrize(
    ("show", "assume", "random", "change"),
    [
        ("f(y) >= f(x) + dot(grad(f, x), y - x)", ["convex(f)"], {}, "assume differentiable(f)"),
        ("f(y) >= f(x) + dot(grad(f, x), y - x)", ["differentiable(f)"], {}, "assume convex(f)"),
        ("f(x - eta*grad(f, x)) <= f(x) - eta/2*norm(grad(f, x))^2", [SMOOTH], {}, "assume eta <= 1/L"),
        ("prob(X >= eps) <= E(X)/eps", [], X, "assume prob(X >= 0) == 1"),
        ("prob(abs(X) >= eps) <= Var(X)/eps^2", [], X, "assume E(X) == 0"),
        ("E(log(X)) <= log(E(X))", [], X, "assume prob(X > 0) == 1"),
        ("prob(X >= eps) <= E(exp(s*(X - eps)))", [], X, "assume s >= 0"),
        ("Var(sum(Z)/n) == Var(X)", [], SAMPLE, "add a factor 1/n"),
        ("a[T] <= rho**(T+1)*a[0]", [DECAY], {}, "put T for T+1"),
        (
            "prob(z >= eps) <= exp(-eps^2)",
            [],
            {"z": "normal(0, 1)"},
            "add a factor 1/2: prob(z >= eps) <= exp(-eps^2/2)",
        ),
        ("sum(1/t, t, T) >= log(T + 1)", [], {}, "put t + 1 for t"),
    ],
)
def test_the_first_repair_is_the_one_that_a_reader_would_make(show, assume, random, change):
    examination, _ = failing(stated(show, assume, random))
    assert next(advice.advise(examination)).suggestions[0].change.startswith(change)


def test_the_best_constant_is_replayed_with_the_failure_beside_it():
    examination, updates = failing(parsed := stated(TOO_FLAT, [SMOOTH]))
    found = next(advice.advise(examination))
    assert "replace 4 by 2" in found.suggestions[0].change
    assert "2 is the best constant" in found.suggestions[0].change
    result, _ = batch._judged(parsed, workers.Done(0, (*updates, found), 0.0), {})
    (entry,) = json.loads(report_json.dumps(Record("check", 0, (result,))))["claims"]
    assert confirm(entry) == ("confirmed", "false at the stored point, 1 suggestion")


@pytest.mark.slow
def test_a_rate_and_a_tail_bound_get_their_textbook_constants():
    steps = [SMOOTH, "convex(f)", "grad(f, x) == 0", "forall(t, T, w[t+1] == w[t] - grad(f, w[t])/L)"]
    rate = stated("f(w[T]) - f(x) <= L*norm(w[0] - x)^2/(6*T + 2)", steps)
    tail = stated("prob(mean(Z) >= E(X) + eps) <= exp(-5*n*eps^2)", ["prob(0 <= X <= 1) == 1"], SAMPLE)
    first, second = (next(advice.advise(failing(each)[0])).suggestions[0].change for each in (rate, tail))
    assert "/(4*T + 2) (4 is the best constant" in first
    assert "exp(-2*n*eps^2) (" in second


@pytest.mark.slow
def test_a_weaker_constant_is_offered_where_the_best_has_no_proof(monkeypatch):
    def all_but_the_best(candidate, **options):
        if candidate.table["show"].endswith(("^2/2", "^2/(3/2)")):
            raise NoProof("withheld")
        return prove(candidate, **options)

    monkeypatch.setattr(trials, "prove", all_but_the_best)
    found = next(advice.advise(failing(stated(TOO_FLAT, [SMOOTH]))[0]))
    assert found.conjecture.change.startswith("replace 4 by 2")
    assert found.suggestions[0].change.startswith("replace 4 by 1:")
    assert "best" not in found.suggestions[0].change


def test_a_hypothesis_that_leaves_a_law_no_choice_is_not_offered():
    examination, _ = failing(stated("E(X^2) <= Var(X)", ["prob(X >= 0) == 1"], X))
    *_, last = Advice(), *advice.advise(examination)
    assert last.suggestions
    assert not any("E(X) == 0" in suggestion.change for suggestion in last.suggestions)


@pytest.mark.parametrize(("bound", "is_idle"), [("exp(eps)", True), ("1/(1 + eps)", False)])
def test_a_bound_of_one_on_a_probability_says_nothing(bound, is_idle):
    parsed = stated(f"prob(X >= eps) <= {bound}", [], X)
    points = trials.Trials(parsed, 0, [], work=0, fuel=0, failures=0).admissible(parsed)
    assert triviality.bounds_a_chance_by_one(parsed, points) == is_idle


def test_a_proved_claim_is_told_what_it_does_not_need():
    examination = Examination(stated("a[T] <= rho**T*a[0]", ["rho < 1", DECAY]), 0, thorough=False)
    list(examination._search(3_000))
    list(examination._prove(FUELS[0]))
    *_, last = advice.advise(examination)
    assert last.unneeded.assumptions == ("rho < 1",)


def test_an_open_claim_is_proved_for_one_step():
    examination = Examination(stated("a[T] <= rho**T*a[0]", [DECAY]), 0, thorough=False)
    list(examination._search(3_000))
    assert next(advice.advise(examination)).special_cases[0].case == "T = 1"
