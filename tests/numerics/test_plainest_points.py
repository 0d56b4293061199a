"""Assumptions that tie functions together are met by identities and constants."""

from building import claim, searched


def test_a_decoder_that_undoes_its_encoder_is_found():
    tied = claim(
        "L**2*E(norm(jacobian(phi, x))**2) >= 1",
        {"phi": "function(d, m)", "h": "function(m)", "v": "vector(d)", "L": "positive"},
        random={"x": "normal(zeros(d), eye(d))"},
        assume=["norm(v) == 1", "differentiable(phi)", "lipschitz(h, L)", "prob(h(phi(x)) == dot(v, x)) == 1"],
    )
    found = searched(tied, 6_000)
    assert found.admissible
    assert not found.false_at
