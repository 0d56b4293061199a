"""A certificate that was tampered with is refused, and never crashes the kernel."""

import copy
import json
import random
from functools import cache

import pytest
from building import claim, paper_claims
from random_foundations import Foundations

from matchproof.theory.kernel.certificate import replay
from matchproof.theory.kernel.rules import RULES
from matchproof.theory.kernel.terms import Refusal
from matchproof.theory.search.proof import prove, prove_absurd

FRAME = {"random": {"U": "haar(d, r)"}}
# A true statement, a change that makes it false, and the rest of the claim.
CLAIMS = {
    "ridge": ("is_psd(eye(d) - inv(eye(d) + A))", ("is_psd", "is_pd"), {"let": {"A": "psd(d)"}}),
    "limit": ("limit(max(1/x, 1), x, oo) == 1", ("== 1", "== 0"), {}),
    "resolvent": ("limit(inv(eye(d) + x*A), x, oo) == 0", ("+ x*A", "+ 0*A"), {"let": {"A": "pd(d)"}}),
    "slope": ("exp(x) >= 1 + x + x**2/2", ("/2", ""), {"let": {"x": "positive"}}),
    "moment": ("E(dot(v, U @ U.T @ v)**2) == r*(r + 2)/(d*(d + 2))*dot(v, v)**2", ("r + 2", "r + 1"),
               {"let": {"v": "vector(d)"}, **FRAME}),
    "frame": ("E(trace(U.T @ U)**2) == r**2", ("== r", "== d"), FRAME),
    "projector": ("E(U @ U.T) == r/d*eye(d)", ("r/d", "1/d"), FRAME),
    "entries": ("forall(i, d, v[i] <= sum(v[j], j, d))", ("<=", "<"),
                {"let": {"v": "vector(d)"}, "assume": "forall(i, d, v[i] >= 0)"}),
    "sum": ("sum(v[i]**2, i, d) + v[0]**2 >= 0", (">=", ">"), {"let": {"v": "vector(d)"}}),
    "instance": ("dot(v, A @ v) >= 0", (">=", ">"),
                 {"let": {"A": "matrix(d, d)", "u": "vector(d)", "v": "vector(d)"},
                  "assume": "forall(u, dot(u, A @ u) >= 0)"}),
    "sums": ("sum(sum(v[i]*exp(v[j])*A[i, j], j, d), i, d) == dot(v, A @ exp(v))", ("A @", "A.T @"),
             {"let": {"v": "vector(d)", "A": "matrix(d, d)"}}),
    "root": ("sqrt(x*x) >= x", (">=", "<="), {"let": {"x": "real"}}),
    "equals": ("exp(x) == exp(y)", ("exp(y)", "y"), {"let": {"x": "real", "y": "real"}, "assume": "x == y"}),
    "decay": ("a[T] <= a[0]", ("<=", "<"), {"let": {"a": "sequence(real)"}, "assume": "forall(t, T, a[t+1] <= a[t])"}),
    "markov": ("prob(X >= 1) <= E(X)", ("X >= 1", "X >= 0"), {"random": {"X": "law(positive)"}}),
    "midpoint": ("2*f(0) <= f(1) + f(-1)", ("<=", "<"), {"let": {"f": "function(1)"}, "assume": "convex(f)"}),
}  # fmt: skip
JUNK = ["-3/7", "1/0", "psd", "d", "", 0, 1, -1, 1.5, None, [], [[]], {}, True, {"at": -1}, {"at": "0"}, {"at": 10**9}]


@cache
def proved(name):
    """The true claim, the false one, and the certificate as it is after storage."""
    show, change, rest = CLAIMS[name]
    true = claim(show, **rest)
    return true, claim(show.replace(*change), **rest), json.loads(json.dumps(prove(true)))


def is_accepted(of, certificate):
    try:
        return bool(replay(of, certificate))
    except Refusal:
        return False


def places(holder):
    for k, item in enumerate(holder):
        yield holder, k
        if isinstance(item, list):
            yield from places(item)


def with_node(certificate, position, node):
    return certificate | {"nodes": [*certificate["nodes"][:position], node, *certificate["nodes"][position + 1 :]]}


def test_these_proofs_use_every_rule():
    used = {node[1] for name in CLAIMS for node in proved(name)[2]["nodes"] if node[0] == "rule"}
    # The rest have certificates in test_coordinates.py, test_lemma_certificates.py and test_foundation_statements.py.
    assert used >= RULES.keys() - {"every_term", "coordinates", "leibniz", "use", *vars(Foundations)}
    assert used >= {"induction", "linearity", "monotonicity", "indicator_values"}


@pytest.mark.parametrize("name", CLAIMS)
def test_a_corrupted_certificate_is_refused(name):
    (true, false, certificate), rng, accepted = proved(name), random.Random(0), 0
    nodes, kinds = certificate["nodes"], {}
    assert is_accepted(true, certificate)
    assert not is_accepted(false, certificate)
    for position, node in enumerate(nodes):
        kinds.setdefault(node[1] if node[0] in ("rule", "apply") else node[0], []).append(position)
    for _ in range(60):
        # Each kind of node is as likely as any other, so that a rule used once is reached.
        position = rng.choice(rng.choice(list(kinds.values())))
        node = copy.deepcopy(nodes[position])
        holder, k = rng.choice(list(places(node)))
        other, junk = {"at": rng.randrange(position + 1)}, rng.choice(JUNK)
        holder[k : k + 1] = rng.choice([[other], [other], [junk], [junk], [], [holder[k], other]])
        damaged = with_node(certificate, position, node)
        assert not is_accepted(false, damaged), node
        accepted += json.dumps(node) != json.dumps(nodes[position]) and is_accepted(true, damaged)
    # A change can leave a sound proof: a further premise, or a size that the terms already fix.
    assert accepted <= 6


def test_a_certificate_proves_only_its_own_claim():
    certificate = prove(paper_claims()["a1-sufficiency"])
    assert replay(paper_claims()["a1-sufficiency"], certificate).steps == (0, 1)
    with pytest.raises(Refusal, match="something else"):
        replay(paper_claims()["a1-necessity"], certificate | {"steps": []})
    for change in ({"steps": [7]}, {"steps": [0]}, {"nodes": certificate["nodes"][:-9]}):
        assert not is_accepted(paper_claims()["a1-sufficiency"], certificate | change)


@pytest.mark.parametrize("key", ["format_version", "absurd", "steps", "given", "nodes"])
def test_a_changed_header_is_refused(key):
    true, _, certificate = proved("ridge")
    for value in (*JUNK, 1.0, 2, [0], [True]):
        assert json.dumps(value) == json.dumps(certificate[key]) or not is_accepted(true, certificate | {key: value})
    assert not is_accepted(true, {name: value for name, value in certificate.items() if name != key})


def test_a_contradiction_proves_no_steps():
    absurd = claim("x > 0", {"x": "real"}, assume=["x > 1", "x < 1"], steps=["x > 2"])
    assert is_accepted(absurd, certificate := prove_absurd(absurd))
    assert not is_accepted(absurd, certificate | {"steps": [0]})


def test_a_position_counted_from_the_end_is_refused():
    true, _, certificate = proved("ridge")
    last = len(certificate["nodes"]) - 1
    node = copy.deepcopy(certificate["nodes"][last])
    node[2][0]["at"] -= last
    with pytest.raises(Refusal, match="earlier ones"):
        replay(true, with_node(certificate, last, node))


@pytest.mark.parametrize(
    ("extra", "cause"),
    [
        (["rule", "fact", ["identity", [], [], ["d"]]], "does not use"),
        (["size", [2, 2], "d"], "this form"),
        (["basis", ["d", "d"], 0], "this form"),
        (["apply", "inv", [{"at": 0}, {"at": 0}], None], "malformed"),
        (["apply", "det", [{"at": 0}], 7], "binds no variable"),
    ],
)
def test_a_stray_node_is_refused(extra, cause):
    true, _, certificate = proved("ridge")
    *nodes, last = certificate["nodes"]
    with pytest.raises(Refusal, match=cause):
        replay(true, certificate | {"nodes": [*nodes, extra, last]})


def test_a_theorem_is_no_factor_of_a_term():
    true, _, certificate = proved("ridge")
    nodes = [["rule", "fact", ["identity", [], [], [1]]], ["poly", [1, 1], [["1", [{"at": 0}], []]]]]
    with pytest.raises(Refusal, match="product of atoms"):
        replay(true, certificate | {"nodes": nodes})
