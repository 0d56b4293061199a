"""What the public strategies promise is checked on the floats themselves, in exact arithmetic."""

from fractions import Fraction

import hypothesis
import numpy as np
import pytest
from building import claim
from hypothesis import strategies as st

from matchproof import InputError, strategies
from matchproof.numerics.exact.field import mapped
from matchproof.numerics.exact.point import Point, Status, judge

EXACT = {
    "vector": ({"A": "vector(n)"}, "A == A"),
    "symmetric": ({"A": "symmetric(n)"}, "A == A.T"),
    "psd": ({"A": "psd(n)"}, "is_psd(A)"),
    "pd": ({"A": "pd(n)"}, "is_pd(A)"),
    "simplex": ({"A": "vector(n)"}, "min(A) >= 0 and sum(A) == 1"),
    "stochastic": ({"A": "matrix(n, n)"}, "min(vec(A)) >= 0 and A @ ones(n) == ones(n)"),
    "covering_pair": ({"A": "psd(n)", "B": "psd(n)"}, "covers(A, B)"),
    "commuting_pair": ({"A": "symmetric(n)", "B": "symmetric(n)"}, "A @ B == B @ A"),
    "loewner_pair": ({"A": "psd(n)", "B": "psd(n)"}, "is_psd(B - A)"),
}
SEEDED = {"database": None, "deadline": None, "derandomize": True}


def examples(strategy, count=40):
    found = []

    @hypothesis.settings(max_examples=count, suppress_health_check=[hypothesis.HealthCheck.too_slow], **SEEDED)
    @hypothesis.given(strategy)
    def collect(value):
        found.append(value)

    collect()
    return found


def smallest(strategy, condition):
    return hypothesis.find(strategy, condition, settings=hypothesis.settings(max_examples=500, **SEEDED))


def reaches(strategy, condition):
    settings = hypothesis.settings(max_examples=2000, phases=[hypothesis.Phase.generate], **SEEDED)
    return condition(hypothesis.find(strategy, condition, settings=settings))


def holds(show, let, values, assume=()):
    values = {name: np.array(value.tolist(), dtype=float) for name, value in values.items()}
    exact = {name: mapped(Fraction, v.reshape(len(v) if v.ndim else 1, -1)) for name, v in values.items()}
    point = Point({"n": max(map(len, exact.values()))}, exact)
    return judge(claim(show, let, assume=list(assume)), point).status is Status.HOLDS


def assert_exact(name, strategy, dtype, count):
    let, show = EXACT[name]
    for drawn in examples(strategy, count):
        values = dict(zip(let, drawn if isinstance(drawn, tuple) else [drawn], strict=True))
        assert all(value.dtype == dtype for value in values.values())
        assert holds(show, let, values), values


@pytest.mark.parametrize("dtype", [np.float16, np.float64])
@pytest.mark.parametrize("name", EXACT)
def test_the_property_holds_exactly_in_the_floats(name, dtype):
    assert_exact(name, getattr(strategies, name)(st.sampled_from([1, 2, 3, 5, 9]), dtype=dtype), dtype, 30)


@pytest.mark.parametrize("name", EXACT)
def test_it_holds_for_tensors_with_eight_bits_too(name):
    torch = pytest.importorskip("torch", reason="needs the deep extra")
    from matchproof.deep import strategies as tensors

    assert all(getattr(tensors, name).__doc__ for name in strategies.__all__)
    assert_exact(name, getattr(tensors, name)(dtype=torch.bfloat16, device="cpu"), torch.bfloat16, 20)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_frames_projectors_and_definite_matrices_meet_their_stated_precision(dtype):
    sizes, eps = st.sampled_from([1, 2, 3, 7, 100]), np.finfo(dtype).eps
    for frame in examples(strategies.orthonormal(sizes, dtype=dtype)):
        u = frame.astype(float)
        assert abs(u.T @ u - np.eye(u.shape[1])).max() <= 4 * len(u) * eps
    for projector in examples(strategies.projector(sizes, dtype=dtype)):
        p = projector.astype(float)
        assert (p == p.T).all()
        assert abs(p @ p - p).max() <= 4 * len(p) * eps
    for a in examples(strategies.pd(sizes, dtype=dtype)):
        assert np.linalg.eigvalsh(a)[0] > 0


def test_hard_cases_are_reached_and_can_be_left_out():
    rank, spectrum = np.linalg.matrix_rank, np.linalg.eigvalsh
    assert all(reaches(strategies.psd(4), lambda a, k=k: rank(a) == k) for k in range(5))
    assert reaches(strategies.psd(4), lambda a: np.triu(a, 1).any() and spectrum(a)[-2] > (1 - 1e-12) * spectrum(a)[-1])
    assert reaches(strategies.psd(4), lambda a: 0 < a.max() < 1e-8)
    assert reaches(strategies.psd(4), lambda a: a.max() > 1e8)
    assert reaches(strategies.pd(4), lambda a: np.linalg.cond(a) > 1e9)
    assert reaches(strategies.covering_pair(3), lambda pair: (rank(pair[0]), rank(pair[1])) == (2, 1))
    assert all(np.linalg.cond(a) < 66 and a.max() < 100 for a in examples(strategies.pd(4, extreme=False)))


def test_probabilities_reach_the_boundary_and_shrink_to_a_plain_case():
    assert reaches(strategies.simplex(4), lambda p: p.max() == 1)
    assert reaches(strategies.simplex(4), lambda p: 0 < p.min() < 1e-6)
    assert all(p[p > 0].min() >= 2**-7 for p in examples(strategies.stochastic(2, 4, extreme=False)))
    assert smallest(strategies.simplex(), lambda p: len(p) > 1).tolist() == [0.5, 0.5]


@pytest.mark.parametrize("dtype", [np.float16, np.float64])
def test_points_lie_exactly_on_the_simplex_however_it_is_written(dtype):
    let = {"p": "simplex(n)", "P": "stochastic(n, n)", "q": "vector(n)"}
    assume = ["min(q) > 0", "sum(q) == 1", "P.T @ p == p"]
    drawn = examples(strategies.points(let=let, assume=assume, dtype=dtype), 20)
    assert all(holds("0 == 0", let, values, assume[:2]) for values in drawn)
    assert any(len(set(values["q"])) > 1 for values in drawn)


def test_failures_shrink_to_plain_cases():
    assert smallest(strategies.pd(), lambda a: len(a) > 1).tolist() == [[1, 0], [0, 1]]
    assert smallest(strategies.orthonormal(3, 2), lambda u: True).tolist() == [[1, 0], [0, 1], [0, 0]]
    skew = smallest(strategies.matrix(2, 2), lambda a: (a != a.T).any())
    assert abs(skew).sum() == 1
    # Squaring does not keep the Loewner order.
    a, b = smallest(strategies.loewner_pair(), lambda p: np.linalg.eigvalsh(p[1] @ p[1] - p[0] @ p[0])[0] < -0.01)
    assert set(abs(np.hstack([a, b])).flat) <= {0, 1, 2, 3}
    assert len(a) == 2


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_points_meet_the_assumptions_exactly(dtype):
    let, assume = {"A": "psd(n)", "S": "psd(n)", "v": "vector(n)", "x": "positive"}, ["covers(A, S)", "x < 1"]
    points = strategies.points(let=let, assume=assume, show="is_pd(A)", dtype=dtype)
    drawn = examples(points)
    assert all(holds("0 == 0", let, values, assume) for values in drawn)
    assert {(values["v"].ndim, values["A"].dtype.type, type(values["x"])) for values in drawn} == {(1, dtype, dtype)}
    assert reaches(points, lambda at: at["S"].any() and np.linalg.matrix_rank(at["A"]) < len(at["A"]))


def test_points_meet_equations_to_rounding():
    let = {"U": "orthonormal(d, r)", "x": "real", "i": "index(d)"}
    for at in examples(strategies.points(let=let, assume="3*x == 1"), 20):
        assert at["x"] == 1 / 3
        assert np.allclose(at["U"].T @ at["U"], np.eye(at["U"].shape[1]), rtol=0, atol=1e-15)
        assert at["i"] in range(len(at["U"]))


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: strategies.psd(0), "a size must be a whole number from 1, not 0"),
        (lambda: strategies.vector(2.5), "not 2.5"),
        (lambda: examples(strategies.psd(st.just(-1))), "not -1"),
        (lambda: strategies.orthonormal(2, 3), "more columns than rows"),
        (lambda: strategies.pd(dtype=int), "dtype must be"),
        (lambda: strategies.points(let={"A": "psd(d)"}, assume="A > 0"), r"points: assume\[1\]"),
    ],
)
def test_bad_input_is_named(make, message):
    with pytest.raises(InputError, match=message):
        make()
