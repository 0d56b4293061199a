"""Floats mean what exact numbers mean, and rounding keeps the structure that equations need."""

import random
from fractions import Fraction

import numpy as np
import pytest
from building import claim
from random_claims import LET, RANDOM, expression

from matchproof.numerics.descent.evaluator import Clock, Floats, is_evaluable
from matchproof.numerics.exact.draws import eye
from matchproof.numerics.exact.field import Undecided
from matchproof.numerics.exact.scope import Meter
from matchproof.numerics.search import rounding
from matchproof.numerics.search.affine import rational_value
from matchproof.numerics.search.points import Sampler
from matchproof.theory.operators.stacks import inverse, pseudo_inverse

CALCULUS = ["limit(inv(eye(d) + t*A) @ v, t, oo)", "E(dot(n, B @ n)**2)", "E(g**5)", "diff(diff(x**3/t, t), x)"]


def test_a_stack_of_floats_agrees_with_exact_values():
    rng, compared = random.Random(0), []
    for text in [*CALCULUS, *(expression(rng, rng.choice("svm"), 2) for _ in range(150))]:
        parsed = claim(f"{text} == 0", LET, random=RANDOM)
        node, sampler, points = parsed.show.args[0], Sampler(parsed), []
        for _ in range(2):
            palette = sampler.palette(rng.randrange)
            palette.mood, palette.scalar = "generic", lambda: Fraction(1 + rng.randrange(30), 7)
            points.append(sampler.draw_at({"d": 3, "k": 2}, palette, Meter()))
        exact = [rational_value(point, node, Meter()) for point in points]
        if any(value is None for value in exact) or not is_evaluable(node):
            continue
        stacks = {name: np.array([p.values[name] for p in points], dtype=float) for name in points[0].values}
        with np.errstate(all="ignore"):
            found = Floats(points[0].sizes, {}, Clock(0)).binding(stacks).value(node)
        expected = np.array(exact, dtype=float)
        assert np.abs(found - expected).max() <= 1e-5 * (1 + np.abs(expected).max()), text
        compared.append(text)
    assert len(compared) > 100
    assert set(CALCULUS) <= set(compared)


def test_one_bad_matrix_does_not_spoil_its_stack():
    stack = np.array([np.diag([2.0, 4]), np.zeros((2, 2)), np.full((2, 2), np.nan)])
    with np.errstate(all="ignore"):
        inverses, pseudo = inverse(stack), pseudo_inverse(stack)
    assert inverses[0].tolist() == pseudo[0].tolist() == [[0.5, 0], [0, 0.25]]
    assert np.isnan(inverses[1:]).all()
    assert not pseudo[1].any()
    assert np.isnan(pseudo[2]).all()


@pytest.mark.parametrize("tolerance", [0.1, 1e-6])
def test_rounding_keeps_nested_projectors_an_eigenpair_and_an_orthogonal_matrix_exact(tolerance):
    rng = np.random.default_rng(0)
    frame, rotation = (np.linalg.qr(rng.standard_normal((4, 4)))[0] for _ in range(2))
    spectra = ([1, 0, 0, 0], [1, 1, 0, 0], [3, 0.5, -2, 7])
    floats = [*((frame * spectrum) @ frame.T for spectrum in spectra), frame[:, [2]], rotation]
    p, q, a, v, r = rounded = rounding.spectrally(floats, tolerance)
    for left, right in [(p @ p, p), (q @ q, q), (q @ p, p), (a @ v, -2 * v), (v.T @ v, 1), (r.T @ r, eye(4))]:
        assert (left == right).all()
    for exact, value in zip(rounded, floats, strict=True):
        assert np.abs(exact.astype(float) - value).max() < 5 * tolerance * np.abs(value).max()


def test_a_stack_too_large_for_memory_is_refused():
    parsed = claim("E(norm(outer(z, z))**2) >= x", {"x": "real"}, random={"z": "normal(zeros(64), x*eye(64))"})
    at = Floats({}, {}, Clock(0)).binding({"x": np.ones((16, 1, 1))})
    with pytest.raises(Undecided, match="memory"):
        at.value(parsed.show.args[0])
