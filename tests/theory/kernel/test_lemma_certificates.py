"""A certificate that rests on other claims holds theirs too, and the kernel replays them all."""

import json
from contextlib import contextmanager

import pytest
from notation import m, refuses, shows

from matchproof.theory.kernel import rules
from matchproof.theory.kernel.certificate import replay
from matchproof.theory.kernel.goals import goal
from matchproof.theory.kernel.rules import Established
from matchproof.theory.kernel.terms import Refusal
from matchproof.theory.language.claim import parse_claim
from matchproof.theory.library import inference
from matchproof.theory.search.certificates import write

CITED = {"name": "A theorem", "cite": "A book", "show": "x > 1 and (x > 0 or not x > 1)"}
LEMMAS = {
    "size": {"show": "trace(eye(n)) >= 1"},
    "middle": {"show": "trace(eye(d)) >= 1", "use": ["size"]},
    "cited": {"let": {"x": "real"}, "given": [CITED], "show": "x > 0"},
    "empty": {"let": {"x": "real"}, "assume": ["x > 0", "not x > 0"], "show": "x < 0"},
}


def claim(show, *use, **rest):
    return parse_claim("test", {"show": show, "use": list(use), "lemmas": LEMMAS, **rest})


def stored(theorem, **header):
    return json.loads(json.dumps(write(theorem, **{"steps": [], "given": [], "absurd": False} | header)))


def chain():
    """A claim that uses one which uses another, and its certificate."""
    top = claim("trace(eye(2*r)) >= 1", "middle")
    size = Established(top.all_lemmas["size"], stored(rules.fact("size", [], [], ["n"])))
    middle = Established(top.all_lemmas["middle"], stored(rules.use(size, ["d"])))
    return top, stored(rules.use(middle, [m("eye(2*r)").shape[0]]))


def test_a_claim_holds_at_any_sizes():
    lemma = Established(parse_claim("lemma", {"let": {"A": "matrix(n, k)"}, "show": "norm(A)^2 >= n - k"}), {})
    assert shows(rules.use(lemma, ["d", "d"]), "norm(A)^2 >= 0")
    assert all(refuses(rules.use, lemma, sizes) for sizes in (["d", 0], [None, "d"]))
    assert refuses(rules.use, lemma.claim, ["d", "d"])
    with pytest.raises(ValueError, match="zip"):
        rules.use(lemma, ["d"])


def test_it_holds_in_the_reading_that_was_proved():
    power = parse_claim("lemma", {"let": {"x": "real"}, "show": "x**n == x**n", "assume": "n >= trace(eye(n))"})
    readings = [rules.use(Established(power, header), ["n"]).conclusion for header in ({"powers": "det"}, {})]
    assert readings == [goal(power, powers="det"), goal(power)] and readings[0] is not readings[1]


def test_every_lemma_is_replayed_under_the_ceiling():
    (top, certificate), entered = chain(), []

    @contextmanager
    def ceiling():
        entered.append(True)
        yield

    checked = replay(top, certificate, ceiling)
    assert checked.lemmas == {"size": (), "middle": ()} and checked.rules.keys() == {"size", "use"}
    assert not checked.assumes_citations and checked.citations(top) == [] and len(entered) == 3
    assert "lemmas" not in certificate["lemmas"]["middle"]


@pytest.mark.parametrize("name", ["size", "middle"])
def test_a_lemma_with_a_wrong_or_missing_certificate_is_refused(name):
    top, certificate = chain()
    wrong = certificate["lemmas"] | {name: stored(rules.number(m("0")))}
    with pytest.raises(Refusal, match=f"lemma {name}: the certificate proves something else"):
        replay(top, certificate | {"lemmas": wrong})
    missing = {key: value for key, value in certificate["lemmas"].items() if key != name}
    assert refuses(replay, top, certificate | {"lemmas": missing})
    assert refuses(replay, top, certificate | {"lemmas": 3})


def test_the_statement_of_a_lemma_is_the_claims_own():
    top, certificate = chain()
    stronger = LEMMAS | {"size": {"show": "trace(eye(n)) >= 2"}}
    assert refuses(replay, parse_claim("test", {**top.table, "lemmas": stronger}), certificate)
    assert refuses(replay, claim(top.table["show"]), certificate)


def test_a_lemma_that_the_proof_does_not_use_is_refused():
    top, certificate = chain()
    direct = stored(rules.fact("size", [], [], [m("eye(2*r)").shape[0]]))
    assert not replay(top, direct).assumes_citations
    assert refuses(replay, top, direct | {"lemmas": certificate["lemmas"]})


def by_logic(of, **header):
    return stored(rules.tautology(goal(of, **header), []), **header)


def test_citations_are_inherited():
    own = {"name": "Mine", "cite": "", "yields": "x > 2"}
    top = claim("x > 0", "cited", let={"x": "real"}, given=[own])
    (lemma,) = top.lemmas
    theorem = inference.by_logic(goal(top), [rules.use(Established(lemma, by_logic(lemma, given=[0])), [])])
    checked = replay(top, stored(theorem))
    assert checked.lemmas == {"cited": (0,)} and checked.assumes_citations
    assert [given.name for given in checked.citations(top)] == ["Mine", "A theorem"]
    assert replay(lemma, by_logic(lemma, given=[0])).assumes_citations


def test_those_of_every_lemma_are():
    top = claim("0 == 0", "cited", "size")
    cited, size = top.lemmas
    steps = [rules.use(Established(cited, by_logic(cited, given=[0])), []), rules.number(m("0"))]
    steps.append(rules.use(Established(size, stored(rules.fact("size", [], [], ["n"]))), [1]))
    checked = replay(top, stored(rules.tautology(goal(top), steps)))
    assert checked.lemmas == {"cited": (0,), "size": ()} and checked.assumes_citations


def test_a_contradiction_is_no_lemma():
    top = claim("0 == 0", "empty")
    (lemma,) = top.lemmas
    steps = [rules.use(Established(lemma, by_logic(lemma, absurd=True)), []), rules.number(m("0"))]
    with pytest.raises(Refusal, match="contradict"):
        replay(top, stored(rules.tautology(goal(top), steps)))
