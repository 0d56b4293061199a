"""The forms of sums: each keeps the value, is a fixed point, and is the same for each way to write a term."""

import random

import numpy as np
import pytest
from building import claim

from matchproof.theory.kernel import functions as f
from matchproof.theory.kernel.meaning import Meaning
from matchproof.theory.search import repairs
from matchproof.theory.search.algebra import summation
from matchproof.theory.search.fuel import Fuel
from matchproof.theory.search.indexed.normal_form import NormalForm, normal
from matchproof.theory.search.proof import FUEL, ClaimProof
from matchproof.theory.search.samples import COUNT, Samples

LET = {"x": "vector(n)", "y": "vector(n)", "u": "vector(d)", "A": "matrix(n, n)", "X": "matrix(n, d)", "c": "real"}
LAWS = {"p": "simplex(n)", "q": "simplex(n)", "P": "stochastic(n, n)", "k": "index(n)"}


class Formulas(random.Random):
    """Random scalars and vectors of size n, as text, in which these indices may stand."""

    def vector(self, depth, indices):
        if not depth:
            return self.choice(
                ["x", "y", "ones(n)", "(X @ u)", *(f"unit({i})" for i in indices), *(f"A[{i}]" for i in indices)]
            )
        i = f"i{len(indices)}"
        v, w = (self.vector(depth - 1, indices) for _ in range(2))
        entry = self.scalar(depth - 1, [*indices, i])
        plain = [f"({v} - {w})", f"hadamard({v}, {w})", f"(A @ {v})", f"(diag({v}) @ {w})", f"abs({v})", f"exp({v})"]
        return self.choice([*plain, f"stack({entry}, {i}, n)", f"sum({entry}*A[{i}], {i}, n)", f"softmax({v})"])

    def scalar(self, depth, indices):
        if not depth:
            entries = [f"x[{i}]" for i in indices] + [f"A[{i}, {j}]" for i in indices for j in indices]
            return self.choice(["c", *entries * 2])
        i = f"i{len(indices)}"
        v, w = (self.vector(depth - 1, indices) for _ in range(2))
        a, b = (self.scalar(depth - 1, [*indices, i]) for _ in range(2))
        plain = [f"dot({v}, {w})", f"dot({v}, A @ {w})", f"max({v})", f"trace(diag({v}) @ A)", f"logsumexp({v})"]
        return self.choice(
            [*plain, f"sum({a}*{b}, {i}, n)", f"sum({a} - {b}, {i}, n)", *(f"{v}[{j}]" for j in indices)]
        )


def read(text, let=LET, **more):
    """The context of a claim with these variables, and the term."""
    whole = claim(f"{text} == 0", let, **more)
    proof = ClaimProof(whole, FUEL)
    proof.context.learn_pending()
    return proof.context, proof.meaning(whole.show).args[0]


def random_term(seed):
    formulas = Formulas(seed)
    return read(formulas.vector(2, []) if seed % 3 == 0 else formulas.scalar(2 + seed % 2, []))


def agree(context, a, b):
    samples = Samples(context.variables, [])
    return not samples.refute(f.zero(a - b)) and samples.suggests(f.zero(a - b))


@pytest.mark.parametrize("fully", [False, True])
def test_simplifying_keeps_the_value_and_reaches_a_fixed_point(fully):
    for seed in range(60):
        context, term = random_term(seed)
        step = summation.simplified(term, fully=fully)
        simpler = summation.simpler(term, fully=fully)
        assert step is None or not step.hypotheses
        assert agree(context, term, simpler), seed
        assert summation.simplified(simpler, fully=fully) is None, seed


def test_the_normal_form_keeps_the_value_and_is_a_fixed_point():
    for seed in range(40):
        context, term = random_term(seed)
        form = normal(context, term)
        assert agree(context, term, form), seed
        assert NormalForm(context.assuming()).of(form) is None, seed


@pytest.mark.parametrize(
    "wordings",
    [
        [
            "dot(x, y)",
            "sum(x[i]*y[i], i, n)",
            "sum(hadamard(y, x))",
            "trace(diag(x) @ diag(y))",
            "dot(ones(n), diag(x) @ y)",
        ],
        ["dot(x, A @ y)", "sum(sum(x[i]*A[i, j]*y[j], i, n), j, n)", "sum(x[i]*dot(A[i], y), i, n)"],
        ["norm(sum(X[i], i, n))^2", "sum(sum(dot(X[i], X[j]), j, n), i, n)", "norm(X.T @ ones(n))^2"],
        ["dot(exp(x), A @ abs(y))", "sum(sum(exp(x[i])*A[i, j]*abs(y[j]), i, n), j, n)", "dot(A.T @ exp(x), abs(y))"],
        ["sum(sum(abs(X[i, j])*u[j], j, d), i, n)", "sum(u[j]*sum(abs(X[i, j]), i, n), j, d)"],
        ["X.T @ diag(x) @ X", "sum(x[i]*outer(X[i], X[i]), i, n)"],
        ["A @ x", "stack(dot(A[i], x), i, n)", "sum(x[j]*A.T[j], j, n)", "diag(ones(n)) @ A @ x"],
    ],
    ids=lambda wordings: wordings[0],
)
def test_rewordings_have_one_form(wordings):
    assert len({summation.simpler(read(text)[1], fully=True) for text in wordings}) == 1


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("softmax(x + c*ones(n))", "softmax(x)"),
        ("log(softmax(x))[k]", "x[k] - logsumexp(x)"),
        ("sum(exp(x[i] - max(x)), i, n)", "sum(exp(x))/exp(max(x))"),
        ("sum(xlogy(p[i], p[i]*exp(x[i])), i, n)", "dot(p, x) - entropy(p)"),
        ("sum(P.T @ P.T @ p)", "1"),
        ("sum(sum(p[i]*P[i, j]*x[i], i, n), j, n)", "dot(p, x)"),
        ("norm(2*c*x, 1)", "2*abs(c)*sum(abs(x[i]), i, n)"),
        ("norm(sqrt(p) - sqrt(q))^2", "2 - 2*sum(sqrt(p[i]*q[i]), i, n)"),
        ("log(prod(exp(x)))", "sum(x)"),
    ],
)
def test_what_is_known_gives_two_terms_one_normal_form(first, second):
    context, gap = read(f"{first} - ({second})", LET | LAWS)
    assert not normal(context, gap).terms


def repaired(*assume, let=LET | LAWS):
    whole = claim("c == c", let, assume=list(assume))
    meaning = Meaning.of(whole.variables)
    variables = [value.atoms[0] for value in meaning.values.values()]
    return repairs.sampled(variables, list(map(meaning, whole.conditions)), None, Fuel(FUEL))


@pytest.mark.parametrize(
    "assume",
    [
        ["min(x) > 0", "min(y) > 0", "min(u) > 0"],
        ["forall(i, n, 0 <= x[i] <= 1)", "norm(y, 1) <= 1"],
        ["x[k] == max(x)", "sum(y) == 0"],
        ["P.T @ p == p"],
        ["0 <= c < 1", "y == x + c*P @ y"],
        ["exists(i, n, x[i] == c)", "forall(i, n, x[i] <= c)"],
    ],
    ids=str,
)
def test_repaired_samples_meet_hypotheses_on_positions(assume):
    samples = repaired(*assume)
    assert samples.holds(f.both(*samples.hypotheses)).sum() >= COUNT // 8


def test_a_symmetric_matrix_with_no_negative_entry_is_drawn_symmetric():
    samples = repaired("forall(i, n, forall(j, n, W[i, j] >= 0))", let={"W": "symmetric(n)", "c": "real"})
    values = samples.value(samples.variables[0])
    assert np.array_equal(values, values.mT)
    assert (values >= 0).all()


def test_samples_take_no_tiny_determinant_for_zero():
    context, gap = read("prod(exp(-x[i]^2), i, n) - exp(-dot(x, x))")
    assert not context.fails_on_samples(f.zero(gap))


def test_samples_say_when_they_miss_a_hypothesis():
    samples = repaired("sum(exp(x)) == 0")
    x = samples.variables[0].poly
    assert samples.suggests(f.psd(x.T @ x)) is True
    assert samples.suggests(f.psd(-x.T @ x)) is None
