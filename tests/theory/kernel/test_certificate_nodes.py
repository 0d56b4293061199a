"""What a certificate may hold, on proofs that are small enough to need no search."""

import json
from contextlib import contextmanager

import pytest
from notation import m, refuses

from matchproof.theory.kernel import rules
from matchproof.theory.kernel.certificate import Checked, replay
from matchproof.theory.kernel.goals import goal
from matchproof.theory.kernel.terms import Refusal
from matchproof.theory.language.claim import parse_claim
from matchproof.theory.search.certificates import write

LET = {"x": "real", "y": "real", "v": "vector(d)", "k": "vector(3)", "A": "matrix(d, d)", "U": "matrix(d, r)"}


def claim(show, **rest):
    return parse_claim("test", {"let": LET, "show": show, **rest})


def stored(theorem, *, steps=(), given=(), absurd=False):
    return json.loads(json.dumps(write(theorem, steps=[*steps], given=[*given], absurd=absurd)))


def by_logic(of, *premises, **header):
    return stored(rules.tautology(goal(of, **header), premises), **header)


def at(position):
    return {"at": position}


TRIVIAL = claim("0 == 0")
# The proof of TRIVIAL.
NODES = [["poly", [1, 1], []], ["rule", "number", [at(0)]]]
PLAIN = {"format_version": 1, "absurd": False, "steps": [], "given": [], "nodes": NODES}


def test_the_stored_form():
    assert stored(rules.number(m("0"))) == PLAIN
    assert replay(TRIVIAL, PLAIN) == Checked(False, (), (), {"number": "The sign of a rational number"}, 1)


@pytest.mark.parametrize(
    "statement",
    [
        "-2*x*y*U.T @ A/3 == U.T",
        "k[2] + v[0] > d",
        "is_psd(pinv(A) + diag(v))",
        "forall(x, max(x, y) > sum(v[i], i, d))",
    ],
)
def test_each_kind_of_node_is_read_as_it_was_written(statement):
    repeated = claim(statement, assume=statement)
    assert replay(repeated, by_logic(repeated, rules.number(m("1")))).inferences == 2


def test_a_replay_names_each_rule_and_fact_once_and_in_order():
    identity = rules.fact("identity", [], [], ["d"])
    same = rules.equals_for_equals(rules.number(m("0")), m("y"), m("x").lone_atom, m("x"))
    definite = claim("is_pd(eye(d))")
    checked = replay(definite, by_logic(definite, identity, same, rules.tautology(identity.conclusion, [identity])))
    assert [*checked.rules] == ["equals-for-equals", "identity", "number", "tautology"]
    assert (checked.rules["identity"], checked.inferences) == ("The identity is positive definite", 5)


def test_a_deep_proof_is_written_and_replayed():
    theorem = rules.number(m("0"))
    for _ in range(400):
        theorem = rules.tautology(theorem.conclusion, [theorem])
    assert replay(TRIVIAL, stored(theorem)).inferences == 401


def test_a_certificate_must_end_in_the_goal_and_assume_nothing():
    false = claim("x > 0")
    assert refuses(replay, false, PLAIN)
    assert refuses(replay, false, stored(rules.assume(goal(false))))
    assert refuses(replay, TRIVIAL, PLAIN | {"nodes": NODES[:1]})
    assert refuses(replay, TRIVIAL, PLAIN | {"nodes": []})
    assert refuses(replay, TRIVIAL, PLAIN | {"nodes": [NODES[0], *NODES]})


def test_the_header_says_which_goal_is_meant():
    cited = [{"name": "Lemma", "cite": "a book", "show": "x > 0 and y > 0 and x > y"}]
    found = claim("x > 1 or y > 0", steps=["x > 0", "x > y"], given=cited)
    certificate = by_logic(found, steps=[0, 1], given=[0])
    checked = replay(found, certificate)
    assert (checked.absurd, checked.steps, checked.given) == (False, (0, 1), (0,))
    for steps in ([], [0], [0, -1], [0, 2], [0, True], [0, 1, 1], (0, 1)):
        assert refuses(replay, found, certificate | {"steps": steps}), steps
    for given in ([], [-1], [False], [0, 0], (0,)):
        assert refuses(replay, found, certificate | {"given": given}), given
    assert refuses(replay, TRIVIAL, PLAIN | {"steps": "", "given": ""})


def test_a_contradiction_is_marked_as_one():
    absurd = claim("y > 0", assume=["x > 0", "not x > 0"], steps=["y > 1"])
    certificate = by_logic(absurd, absurd=True)
    assert replay(absurd, certificate).absurd
    for change in ({"absurd": False}, {"absurd": 1}, {"steps": [0]}):
        assert refuses(replay, absurd, certificate | change), change


@pytest.mark.parametrize("version", [0, 2, True, 1.0, "1"])
def test_another_format_is_refused(version):
    assert refuses(replay, TRIVIAL, PLAIN | {"format_version": version})


def mentioning(*nodes):
    """A proof of TRIVIAL that also uses the last of these nodes, a term. It is sound whatever the term is."""
    k = len(nodes)
    rest = [
        ["apply", "zero", [at(k - 1)], None],
        ["rule", "assume", [at(k)]],
        ["rule", "discharge", [at(k + 1), at(k)]],
        ["poly", [1, 1], []],
        ["rule", "number", [at(k + 3)]],
        ["apply", "zero", [at(k + 3)], None],
        ["rule", "tautology", [at(k + 5), [at(k + 2), at(k + 4)]]],
    ]
    return PLAIN | {"nodes": [*nodes, *rest]}


X = ["var", [1, 1], ["x", "any"]]


def number(text):
    return ["poly", [1, 1], [[text, [], []]]]


WELL_FORMED = {
    "the largest size": [["var", [1000, "d"], ["M", "any"]]],
    "the longest coefficient": [number("1".ljust(100_000))],
    "a power": [X, ["poly", [1, 1], [["-1/2", [at(0), at(0)], []]]]],
}
ILL_FORMED = {
    "a size that is too large": [["var", [1001, 1], ["v", "any"]]],
    "a size of zero": [["var", [0, 1], ["v", "any"]]],
    "a zero matrix of size zero": [["poly", [0, 1], []]],
    "a position with no size": [["basis", [None, 1], 0]],
    "a size that is a list": [["var", [[], 1], ["v", "any"]]],
    "a size that is a node": [X, ["var", [at(0), 1], ["v", "any"]]],
    "three sizes": [["var", [2, 2, 2], ["M", "any"]]],
    "a name that is a number": [["var", [1, 1], [7, "any"]]],
    "a size that is no scalar": [["size", [2, 1], "d"]],
    "a position that is no vector": [["basis", [3, 2], 0]],
    "a position that is a truth value": [["basis", [3, 1], True]],
    "a coefficient that is too long": [number("1".ljust(100_001))],
    "a coefficient that is a decimal": [number("0.5")],
    "a division by zero": [number("1/0")],
    "a term of the wrong shape": [["var", [2, 2], ["M", "any"]], ["poly", [2, 3], [["1", [], [at(0)]]]]],
    "a theorem as a scalar": [*NODES, ["poly", [1, 1], [["1", [at(1)], []]]]],
    "a theorem as a letter": [*NODES, ["poly", [1, 1], [["1", [], [at(1)]]]]],
    "an atom that is not in normal form": [number("2"), ["apply", "inv", [at(0)], None]],
    "a node of no known kind": [["matrix", [1, 1], []]],
    "an unknown operation": [X, ["apply", "sin", [at(0)], None]],
    "a reference from the end": [X, ["apply", "exp", [at(-1)], None]],
    "a reference to itself": [X, ["apply", "exp", [at(1)], None]],
    "a reference that is a truth value": [X, ["apply", "exp", [at(False)], None]],
}


@pytest.mark.parametrize("name", WELL_FORMED | ILL_FORMED)
def test_only_a_well_formed_node_is_read(name):
    assert refuses(replay, TRIVIAL, mentioning(*(WELL_FORMED | ILL_FORMED)[name])) is (name in ILL_FORMED)


@pytest.mark.parametrize(
    ("nodes", "cause"),
    [
        ([["matrix"]], "node 0: a node of kind 'matrix'"),
        ([X, ["apply", "exp", [at(1)], None]], "node 1: a node refers only to earlier ones"),
        ([X, ["apply", "exp", [at(-1)], None]], "node 1: a node refers only to earlier ones"),
        ([number("2"), ["apply", "inv", [at(0)], None]], "node 1: an atom is not in normal form"),
        ([number("1/0")], "node 0: the certificate is malformed"),
        ([], "the certificate is malformed"),
        ([X], "the proof ends with open hypotheses"),
    ],
)
def test_a_refusal_names_the_node_and_the_cause(nodes, cause):
    with pytest.raises(Refusal, match=f"^{cause}"):
        replay(TRIVIAL, PLAIN | {"nodes": nodes})


def test_the_nodes_are_made_under_the_ceiling():
    @contextmanager
    def ceiling():
        yield
        raise Refusal("too slow")

    assert refuses(replay, TRIVIAL, PLAIN, ceiling)


@pytest.mark.parametrize("factors", [[[at(1)], []], [[], [at(1)]]])
def test_a_theorem_is_neither_a_scalar_nor_a_letter(factors):
    with pytest.raises(Refusal, match="product of atoms"):
        replay(TRIVIAL, PLAIN | {"nodes": [*NODES, ["poly", [1, 1], [["1", *factors]]]]})
